-- RUN: %like-gnatmake %s -gnat2022
-- UNSUPPORTED: sanitized
with Ada.Numerics.Big_Numbers.Big_Integers; use Ada.Numerics.Big_Numbers.Big_Integers;
with Ada.Text_IO;                           use Ada.Text_IO;

procedure Modern is
   type Point is record
      X, Y : Integer;
   end record;
   type Squares is array (1 .. 6) of Integer;
   S : constant Squares := [for I in Squares'Range => I * I];
   P : Point := (1, 2);
   F : Big_Integer := 1;
begin
   P := (P with delta Y => S (5));
   P.X := @ + (declare Twice : constant Integer := 2 * P.Y; begin Twice + 1);
   for I in 1 .. 30 when I mod 7 /= 0 loop
      F := @ * To_Big_Integer (I);
   end loop;
   Put_Line (P'Image & S'Image & F'Image);
end Modern;
