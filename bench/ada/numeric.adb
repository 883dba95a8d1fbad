--  Loops over arrays, with all of Ada's checks on: a sieve, a matrix product, a sort and a table.
with Ada.Text_IO; use Ada.Text_IO;

procedure Numeric is
   type Word is mod 2**32;
   type Numbers is array (Positive range <>) of Integer;
   type Matrix is array (Positive range <>, Positive range <>) of Long_Float;
   Seed : Word := 1;

   function Random return Integer is
   begin
      Seed := Seed * 1_664_525 + 1_013_904_223;
      return Integer (Seed / 2**12);
   end Random;

   function Primes (Limit : Positive) return Natural is
      type Flags is array (2 .. Limit) of Boolean;
      Prime : constant access Flags := new Flags'(others => True);
      Count : Natural := 0;
   begin
      for I in Prime'Range loop
         if Prime (I) then
            Count := Count + 1;
            for J in 2 .. Limit / I loop
               Prime (I * J) := False;
            end loop;
         end if;
      end loop;
      return Count;
   end Primes;

   procedure Multiply (A, B : Matrix; C : in out Matrix) is
   begin
      for I in A'Range (1) loop
         for K in A'Range (2) loop
            for J in B'Range (2) loop
               C (I, J) := C (I, J) + A (I, K) * B (K, J);
            end loop;
         end loop;
      end loop;
   end Multiply;

   procedure Sort (V : in out Numbers) is
      Low   : Integer := V'First;
      High  : Integer := V'Last;
      Pivot : constant Integer := V (Low + (High - Low) / 2);
      Held  : Integer;
   begin
      while Low <= High loop
         while V (Low) < Pivot loop
            Low := Low + 1;
         end loop;
         while V (High) > Pivot loop
            High := High - 1;
         end loop;
         if Low <= High then
            Held := V (Low);
            V (Low) := V (High);
            V (High) := Held;
            Low := Low + 1;
            High := High - 1;
         end if;
      end loop;
      if V'First < High then
         Sort (V (V'First .. High));
      end if;
      if Low < V'Last then
         Sort (V (Low .. V'Last));
      end if;
   end Sort;

   function Distance (A, B : String) return Natural is
      Row            : Numbers (1 .. B'Length + 1);
      Diagonal, Next : Natural;
   begin
      for J in Row'Range loop
         Row (J) := J - 1;
      end loop;
      for I in A'Range loop
         Diagonal := Row (1);
         Row (1) := Diagonal + 1;
         for J in 1 .. B'Length loop
            Next := Integer'Min (Integer'Min (Row (J), Row (J + 1)) + 1,
                                 Diagonal + Boolean'Pos (A (I) /= B (B'First + J - 1)));
            Diagonal := Row (J + 1);
            Row (J + 1) := Next;
         end loop;
      end loop;
      return Row (Row'Last);
   end Distance;

   Size    : constant Positive := Integer'Value ("400");
   A, B, C : constant access Matrix := new Matrix'(1 .. Size => (1 .. Size => 0.5));
   V       : constant access Numbers := new Numbers'(1 .. Size * 2_000 => Random);
   Text    : constant String := (1 .. Size * 25 => Character'Val (97 + Random mod 4));
begin
   Multiply (A.all, B.all, C.all);
   Multiply (C.all, B.all, A.all);
   Sort (V.all);
   Put_Line (Primes (Size * 20_000)'Image & A (7, 9)'Image & V (1_000)'Image
             & Distance (Text (1 .. Size * 12), Text (Size * 13 .. Text'Last))'Image);
end Numeric;
