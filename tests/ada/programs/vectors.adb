-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Containers.Vectors;
with Ada.Exceptions;
with Ada.Text_IO; use Ada.Text_IO;

procedure Vectors is
   package Lists is new Ada.Containers.Vectors (Positive, Integer);
   package Sorting is new Lists.Generic_Sorting;
   V : Lists.Vector;
begin
   for I in 1 .. 25 loop
      V.Append (I * 7919 mod 97);
   end loop;
   Sorting.Sort (V);
   V.Delete (3, 4);
   V (1) := -V (2);
   for X of V loop
      Put (X'Image);
   end loop;
   begin
      for X of V loop
         V.Append (X);
      end loop;
   exception
      when E : Program_Error => Put_Line (Ada.Exceptions.Exception_Message (E));
   end;
   Put_Line (V.Element (100)'Image);
end Vectors;
