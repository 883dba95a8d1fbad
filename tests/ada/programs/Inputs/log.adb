with Ada.Text_IO;

package body Log is
   Count : Integer := Integer'Value ("100");
   function Note (Text : String) return Integer is separate;
   overriding procedure Finalize (G : in out Guard) is
   begin
      Count := Note ("finalized");
   end Finalize;
begin
   Count := Note ("Log's body");
end Log;
