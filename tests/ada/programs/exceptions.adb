-- RUN: %like-gnatmake %s
with Ada.Exceptions; use Ada.Exceptions;
with Ada.Text_IO;    use Ada.Text_IO;

procedure Exceptions is
   First, Second : exception;
   Saved : Exception_Occurrence;

   procedure Dive (Depth : Natural) is
   begin
      if Depth = 0 then
         raise First with "at the bottom";
      end if;
      Dive (Depth - 1);
   exception
      when E : First =>
         Put_Line ("first at" & Depth'Image);
         if Depth = 2 then
            Save_Occurrence (Saved, E);
            Raise_Exception (Second'Identity, "instead of " & Exception_Message (E));
         end if;
         raise;
      when Program_Error | Storage_Error =>
         Put_Line ("never");
   end Dive;
begin
   begin
      Dive (4);
   exception
      when E : others =>
         Put_Line (Exception_Information (E));
         begin
            Put_Line (Integer'Value ("x")'Image);
         exception
            when Inner : Constraint_Error => Put_Line (Exception_Message (Inner));
         end;
         Put_Line (Exception_Name (E));
   end;
   Reraise_Occurrence (Saved);
end Exceptions;
