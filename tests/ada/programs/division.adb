-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Text_IO; use Ada.Text_IO;

procedure Division is
   type Wide is range -2**127 .. 2**127 - 1;
   type Odd is mod 13;
   X : Wide := 1;
   M : Odd := 5;
begin
   for A in -7 .. 7 loop
      for B in -3 .. 3 loop
         if B /= 0 then
            Put (Integer'Image (A / B) & Integer'Image (A mod B) & Integer'Image (A rem B));
         end if;
      end loop;
      New_Line;
   end loop;
   for I in 1 .. 100 loop
      M := M * M - 7;
      X := X * (-3);
      Put_Line (X'Image & Wide'Image (X mod 1_000_000_007) & M'Image & Odd'Image (not M));
   end loop;
end Division;
