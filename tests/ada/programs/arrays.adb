-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Text_IO; use Ada.Text_IO;

procedure Arrays is
   type Vector is array (Integer range <>) of Integer;
   type Matrix is array (Positive range <>, Positive range <>) of Integer;

   function "*" (A, B : Matrix) return Matrix is
      C : Matrix (A'Range (1), B'Range (2)) := (others => (others => 0));
   begin
      for I in C'Range (1) loop
         for J in C'Range (2) loop
            for K in A'Range (2) loop
               C (I, J) := C (I, J) + A (I, K) * B (K, J);
            end loop;
         end loop;
      end loop;
      return C;
   end "*";

   procedure Show (V : Vector) is
   begin
      Put (V'First'Image & " .." & V'Last'Image & ":");
      for X of V loop
         Put (X'Image);
      end loop;
      New_Line;
   end Show;

   V : Vector (-3 .. 6) := (-3 => 9, 0 .. 2 => 5, others => 1);
   M : constant Matrix := ((1, 2, 3), (4, 5, 6)) * ((1, 0), (2, 1), (0, 3));
   N : Integer := 0;
begin
   V (-2 .. 5) := V (-3 .. 4);
   V (-3 .. 0) := V (-1 .. 2);
   Show (V);
   Show (V (4 .. 3));
   Show (V (5 .. 6) & 7 & V (-3 .. -2));
   Put_Line (M (2, 2)'Image & Boolean'Image (V (0 .. 1) < V (3 .. 4)));
   loop
      N := N + V (N);
      Put_Line (N'Image);
   end loop;
end Arrays;
