-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Text_IO; use Ada.Text_IO;

procedure Fixed_Point is
   type Volts is delta 0.125 range -100.0 .. 100.0;
   type Money is delta 0.01 digits 12;
   type Rate is delta 0.0001 digits 6;
   package Money_IO is new Decimal_IO (Money);
   V : Volts := -1.375;
   M : Money := 1_000.00;
   R : Rate := 0.0375;
begin
   for Year in 1 .. 12 loop
      M := M + Money'Round (M * R);
      R := -R + 0.01;
      Money_IO.Put (M);
      Put_Line (Money'Image (M / 7) & Money'Round (M / Money (Year))'Image & Integer (M)'Image);
   end loop;
   loop
      V := Volts (V * V) + 0.5;
      Put_Line (V'Image & Float (V)'Image & Duration (V)'Image);
   end loop;
end Fixed_Point;
