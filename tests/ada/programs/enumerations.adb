-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Text_IO; use Ada.Text_IO;
with Ada.Unchecked_Conversion;

procedure Enumerations is
   type Colour is (Red, Green, Blue, Black);
   for Colour use (Red => -4, Green => 1, Blue => 8, Black => 100);
   type Byte is range -128 .. 127 with Size => 8;
   function To_Colour is new Ada.Unchecked_Conversion (Byte, Colour);
   function Kind (N : Long_Integer) return String is
     (case N is
        when Long_Integer'First .. -1 => "negative", when 0 | 2 | 4 => "even",
        when 5 .. 20 => "few", when 21 .. 1_000_000 => "many", when others => "other");
   N : Long_Integer := -2;
begin
   for C in Colour loop
      Put_Line (C'Image & Colour'Pos (C)'Image & Colour'Enum_Rep (C)'Image);
   end loop;
   for B in Byte range -5 .. 9 loop
      declare
         C : constant Colour := To_Colour (B);
      begin
         Put (C'Valid'Image & ' ');
      end;
   end loop;
   while N < 10_000_000 loop
      Put_Line (Kind (N));
      N := N + 1 + abs N / 3;
   end loop;
   Put_Line (Colour'Succ (Colour'Value ("blue"))'Image);
   Put_Line (Colour'Val (N)'Image);
end Enumerations;
