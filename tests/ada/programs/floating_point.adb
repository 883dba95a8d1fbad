-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Float_Text_IO;
with Ada.Numerics.Long_Elementary_Functions; use Ada.Numerics.Long_Elementary_Functions;
with Ada.Text_IO;                            use Ada.Text_IO;

procedure Floating_Point is
   type Unit is digits 6 range 0.0 .. 1.0;
   X : Long_Float := -3.5;
   L : Long_Long_Float := 1.0;
   U : Unit := 0.25;
begin
   while X < 4.0 loop
      Put_Line (Integer (X)'Image & Long_Float'Floor (X)'Image & Long_Float'Truncation (X)'Image
                & Sqrt (abs X)'Image & Sin (X)'Image & Long_Float'Max (X, 0.5)'Image);
      Ada.Float_Text_IO.Put (Float (X)**3, Fore => 4, Aft => 3, Exp => 0);
      L := L / 3.0 + Long_Long_Float (X);
      Put_Line (L'Image & Long_Float'Succ (X)'Image);
      X := X + 0.75;
   end loop;
   loop
      U := U * 2.0;
      Put_Line (U'Image);
   end loop;
end Floating_Point;
