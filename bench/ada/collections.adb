--  Instances of Ada.Containers, which a compiler sees whole however little of them is used.
with Ada.Containers.Doubly_Linked_Lists;
with Ada.Containers.Indefinite_Hashed_Maps;
with Ada.Containers.Ordered_Maps;
with Ada.Containers.Vectors;
with Ada.Strings.Hash;
with Ada.Text_IO; use Ada.Text_IO;

procedure Collections is
   package Vectors is new Ada.Containers.Vectors (Positive, Integer);
   package Sorting is new Vectors.Generic_Sorting;
   package Lists is new Ada.Containers.Doubly_Linked_Lists (Integer);
   package Trees is new Ada.Containers.Ordered_Maps (Integer, Integer);
   package Tables is new Ada.Containers.Indefinite_Hashed_Maps
     (String, Integer, Ada.Strings.Hash, "=");
   V     : Vectors.Vector;
   L     : Lists.List;
   T     : Trees.Map;
   H     : Tables.Map;
   Value : Integer := 1;
   Sum   : Long_Integer := 0;
begin
   for I in 1 .. 300_000 loop
      Value := (Value * 1_021 + I) mod 1_000_003;
      V.Append (Value);
      L.Prepend (Value);
      T.Include (Value mod 20_000, I);
      H.Include (Integer'Image (Value mod 5_000), I);
   end loop;
   Sorting.Sort (V);
   for I in V.First_Index .. V.Last_Index loop
      Sum := Sum + Long_Integer (V (I) mod I);
   end loop;
   for X of L loop
      Sum := Sum + Long_Integer (T.Element (X mod 20_000));
   end loop;
   for X of H loop
      Sum := Sum + Long_Integer (X);
   end loop;
   Put_Line (Sum'Image);
end Collections;
