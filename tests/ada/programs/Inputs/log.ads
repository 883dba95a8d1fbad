with Ada.Finalization;

package Log with Elaborate_Body is
   function Note (Text : String) return Integer;
   type Guard is new Ada.Finalization.Limited_Controlled with null record;
   overriding procedure Finalize (G : in out Guard);
end Log;
