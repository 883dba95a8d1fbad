-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Exceptions; use Ada.Exceptions;
with Ada.Text_IO;    use Ada.Text_IO;

procedure Integer_Checks is
   type Tiny is range -100 .. 100;
   subtype Digit is Integer range 0 .. 9;
   function Same (X : Integer) return Integer is (Integer'Value (X'Image));
   Big : constant Integer := Same (Integer'Last);
   D   : Digit := 0;
begin
   for Test in 1 .. 9 loop
      begin
         case Test is
            when 1 => Put_Line (Integer'Image (Big + Same (1)));
            when 2 => Put_Line (Integer'Image (-Big - Same (2)));
            when 3 => Put_Line (Integer'Image (Big * Same (2)));
            when 4 => Put_Line (Integer'Image (Big / Same (0)));
            when 5 => D := Same (10);
            when 6 => Put_Line (Tiny'Image (Tiny (Same (101))));
            when 7 => Put_Line (Integer'Image (abs (-Big - Same (1))));
            when 8 => Put_Line (Integer'Image ((-Big - 1) / Same (-1)));
            when 9 => Put_Line (Integer'Image (Same (2)**Same (31)));
         end case;
         Put_Line ("no exception" & D'Image);
      exception
         when E : Constraint_Error => Put_Line (Exception_Message (E));
      end;
   end loop;
end Integer_Checks;
