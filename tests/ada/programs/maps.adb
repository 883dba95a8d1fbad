-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Containers.Indefinite_Hashed_Maps;
with Ada.Containers.Ordered_Sets;
with Ada.Strings.Hash;
with Ada.Strings.Unbounded; use Ada.Strings.Unbounded;
with Ada.Text_IO;           use Ada.Text_IO;

procedure Maps is
   package Counts is new Ada.Containers.Indefinite_Hashed_Maps
     (String, Natural, Ada.Strings.Hash, "=");
   package Lines is new Ada.Containers.Ordered_Sets (Unbounded_String);
   Seen   : Counts.Map;
   Sorted : Lines.Set;
begin
   for I in 1 .. 200 loop
      declare
         Key : constant String := Integer'Image (I * I mod 17);
      begin
         if not Seen.Contains (Key) then
            Seen.Insert (Key, 0);
         end if;
         Seen (Key) := Seen (Key) + 1;
      end;
   end loop;
   for Position in Seen.Iterate loop
      Sorted.Insert (To_Unbounded_String (Counts.Key (Position)) & ":"
                     & Counts.Element (Position)'Image);
   end loop;
   for Line of Sorted loop
      Put_Line (To_String (Line));
   end loop;
   Sorted.Insert (Sorted.First_Element);
end Maps;
