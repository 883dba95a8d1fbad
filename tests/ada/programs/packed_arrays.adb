-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Text_IO; use Ada.Text_IO;

procedure Packed_Arrays is
   type Bits is array (Positive range <>) of Boolean with Pack;
   type Triple is mod 8;
   type Triples is array (0 .. 29) of Triple with Component_Size => 3;
   type Holder is record
      Tag  : Triple;
      Some_Bits : Bits (1 .. 11);
      More : Bits (1 .. 70);
   end record with Pack;

   procedure Show (B : Bits) is
   begin
      for X of B loop
         Put (if X then '1' else '0');
      end loop;
      New_Line;
   end Show;

   Sieve : Bits (1 .. 100) := (1 => False, others => True);
   T     : Triples := (others => 5);
   H     : Holder := (3, (others => True), (2 | 69 => True, others => False));
begin
   for I in 2 .. 10 loop
      for J in 2 .. 100 / I loop
         Sieve (I * J) := False;
      end loop;
   end loop;
   Show (Sieve);
   H.Some_Bits := Sieve (3 .. 13);
   H.More := H.More xor Sieve (11 .. 80);
   Show (not H.Some_Bits & H.More);
   for I in 1 .. T'Last loop
      T (I) := T (I - 1) * 3 + Triple'Mod (I);
      Put (T (I)'Image);
   end loop;
   Put_Line (H.Tag'Image & Boolean'Image (H.Some_Bits = Sieve (3 .. 13)));
end Packed_Arrays;
