-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Text_IO; use Ada.Text_IO;

--  Knuth's "man or boy" test: each closure must reach the frame that made it.
procedure Nested is
   type Thunk is access function return Integer;
   function A (K : Integer; X1, X2, X3, X4, X5 : access function return Integer) return Integer is
      M : Integer := K;
      function B return Integer is
      begin
         M := M - 1;
         return A (M, B'Access, X1, X2, X3, X4);
      end B;
   begin
      return (if M <= 0 then X4.all + X5.all else B);
   end A;
   Unit : Integer := 1;
   function One return Integer is (Unit);
   function Minus return Integer is (-Unit);
   function Zero return Integer is (0);
   Stored : constant Thunk := One'Access;
begin
   for K in 0 .. 10 loop
      Put (A (K, Stored, Minus'Access, Minus'Access, One'Access, Zero'Access)'Image);
   end loop;
   Unit := 2;
   Put_Line (Stored.all'Image);
end Nested;
