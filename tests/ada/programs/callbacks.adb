-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Environment_Variables;
with Ada.Text_IO;  use Ada.Text_IO;
with GNAT.Heap_Sort_A;
with Interfaces.C; use Interfaces.C;
with System;

--  libgnat and the C library call back into nested subprograms.
procedure Callbacks is
   Data  : array (0 .. 8) of aliased int := (0, 5, -2, 9, 7, 1, 8, 3, -6);
   Calls : Natural := 0;

   procedure Move (From, To : Natural) is
   begin
      Data (To) := Data (From);
   end Move;
   function Less (A, B : Natural) return Boolean is (Data (A) < Data (B));

   function Descending (A, B : access constant int) return int with Convention => C;
   function Descending (A, B : access constant int) return int is
   begin
      Calls := Calls + 1;
      return B.all - A.all;
   end Descending;
   type Order is access function (A, B : access constant int) return int with Convention => C;
   procedure Qsort (Base : System.Address; Count, Size : size_t; Compare : Order)
     with Import, Convention => C;

   procedure Visit (Name, Value : String) is
   begin
      if Name = "CALLBACKS" then
         Put_Line (Value & Boolean'Image (Calls > 0));
      end if;
   end Visit;

   procedure Show is
   begin
      for X of Data (1 .. 8) loop
         Put (X'Image);
      end loop;
      New_Line;
   end Show;
begin
   GNAT.Heap_Sort_A.Sort (8, Move'Unrestricted_Access, Less'Unrestricted_Access);
   Show;
   Qsort (Data (1)'Address, 8, 4, Descending'Access);
   Show;
   Ada.Environment_Variables.Set ("CALLBACKS", "called ");
   Ada.Environment_Variables.Iterate (Visit'Access);
end Callbacks;
