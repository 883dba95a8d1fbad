-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Text_IO; use Ada.Text_IO;
with Interfaces;  use Interfaces;

procedure Modular_Bits is
   type Five is mod 2**5;
   X : Unsigned_32 := 16#DEAD_BEEF#;
   Y : Unsigned_8 := 16#93#;
   Z : Unsigned_128 := 3;
   F : Five := 19;
begin
   for I in 0 .. 40 loop
      Put_Line (Shift_Left (X, I)'Image & Shift_Right (X, I)'Image
                & Shift_Right_Arithmetic (X, I)'Image & Rotate_Left (X, I)'Image
                & Rotate_Right (Y, I)'Image & F'Image & Z'Image);
      X := X * 1_664_525 + 1_013_904_223;
      Y := -Y xor Unsigned_8'Mod (X);
      Z := Rotate_Left (Z * 12_345, I);
      F := (F * 3 + 1) xor (not F and 6);
   end loop;
end Modular_Bits;
