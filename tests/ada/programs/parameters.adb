-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Numerics.Complex_Types;           use Ada.Numerics.Complex_Types;
with Ada.Numerics.Long_Long_Complex_Types;
with Ada.Strings.Fixed;
with Ada.Text_IO;                          use Ada.Text_IO;

--  Several results come back in registers or in memory, also from libgnat.
procedure Parameters is
   package Long renames Ada.Numerics.Long_Long_Complex_Types;
   use type Long.Complex;
   type Mixed is record
      F : Float;
      C : Character;
   end record;

   procedure Three (A : in out Integer; B : out Long_Float; C : in out Mixed) with No_Inline is
   begin
      B := Long_Float (A) * Long_Float (C.F);
      A := A + 1;
      C := (C.F / 2.0, Character'Succ (C.C));
   end Three;

   function Many (A, B, C, D, E : Integer; S, T : String; Count : in out Natural) return Float
     with No_Inline is
   begin
      Count := Count + S'Length * T'Last;
      return Float (A + 2 * B + 3 * C + 4 * D + 5 * E);
   end Many;

   A : Integer := 3;
   B : Long_Float;
   C : Mixed := (8.0, 'a');
   Z : Complex := (1.0, 2.0);
   W : Long.Complex := (0.5, -1.0);
   First, Last : Natural;
begin
   for I in 1 .. 3 loop
      Three (A, B, C);
      Z := Z * Z / (2.0, 1.0);
      W := W * W + W;
      Put_Line (A'Image & B'Image & C.F'Image & C.C & Z.Re'Image & Z.Im'Image & W.Im'Image);
   end loop;
   Put_Line (Many (1, 2, 3, 4, 5, "abc", "defg", A)'Image);
   Get (Item => C.C, File => Standard_Input);
exception
   when End_Error =>
      First := Ada.Strings.Fixed.Index ("a needle here", "needle", 2);
      Last := Ada.Strings.Fixed.Count ("a needle here", "e");
      Put_Line (A'Image & First'Image & Last'Image);
end Parameters;
