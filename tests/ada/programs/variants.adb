-- RUN: %like-gnatmake %s
with Ada.Text_IO; use Ada.Text_IO;

procedure Variants is
   type Kind is (Nothing, Number, Word, Pair);
   subtype Length is Natural range 0 .. 12;
   type Value (K : Kind := Nothing; L : Length := 0) is record
      Serial : Integer := -1;
      case K is
         when Nothing => null;
         when Number  => X : Long_Float;
         when Word    => S : String (1 .. L); Last : Character;
         when Pair    => A, B : Short_Integer;
      end case;
   end record;

   function Image (V : Value) return String is
     (V.Serial'Image & ' '
      & (case V.K is
           when Nothing => "-", when Number => V.X'Image,
           when Word => V.S & V.Last, when Pair => V.A'Image & V.B'Image));

   Table : array (1 .. 5) of Value :=
     (1 => (Number, 0, 1, 2.5), 2 => (Word, 5, 2, "hello", '!'), 3 => (Pair, 0, 3, -4, 5),
      others => <>);
begin
   Table (5) := Table (2);
   Table (2) := (Word, 2, 9, "hi", '?');
   for V of Table loop
      Put_Line (Image (V) & Boolean'Image (V = Table (5)) & V'Constrained'Image);
   end loop;
   for V of Table loop
      Put_Line (V.X'Image);
   end loop;
end Variants;
