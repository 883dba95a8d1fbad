-- RUN: %like-gnatmake %s -gnatp
with Ada.Exceptions; use Ada.Exceptions;
with Ada.Text_IO;    use Ada.Text_IO;

--  With the checks off, the processor's traps become exceptions.
procedure Signals is
   function Endless (N : Integer) return Integer is (Endless (N + 1) + 1);
   function Ratio (A, B : Integer) return Integer is (A / B);
   Nowhere : access Integer with Volatile;
begin
   begin
      Put_Line (Endless (0)'Image);
   exception
      when Storage_Error => Put_Line ("the stack ran out");
   end;
   begin
      Put_Line (Ratio (1, Integer'Value ("0"))'Image);
   exception
      when E : Constraint_Error => Put_Line (Exception_Message (E));
   end;
   begin
      Nowhere.all := 1;
   exception
      when E : others => Put_Line (Exception_Name (E));
   end;
end Signals;
