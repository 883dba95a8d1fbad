-- RUN: %like-gnatmake %s
with Ada.Text_IO; use Ada.Text_IO;
with Ada.Unchecked_Conversion;
with Interfaces;  use Interfaces;

procedure Representation is
   type Small is range -8 .. 7;
   type Biased is range 100 .. 107 with Size => 3;
   type Inner is record
      Flag  : Boolean;
      Level : Small;
   end record with Pack, Size => 5;
   type Frame is record
      S : Small;
      B : Biased;
      I : Inner;
      F : Float;
      W : Integer range 0 .. 2**20 - 1;
   end record with Size => 64;
   for Frame use record
      S at 0 range 0 .. 3;
      B at 0 range 4 .. 6;
      I at 0 range 7 .. 11;
      F at 0 range 12 .. 43;
      W at 0 range 44 .. 63;
   end record;
   function Bits is new Ada.Unchecked_Conversion (Frame, Unsigned_64);

   procedure Flip (X : in out Inner) is
   begin
      X := (not X.Flag, -1 - X.Level);
   end Flip;

   Fixed : constant Frame := (-3, 105, (True, -8), 1.5, 99_999);
   X     : Frame := Fixed;
begin
   for I in Small loop
      Put_Line (Bits (X)'Image & X.S'Image & X.B'Image & X.I.Level'Image & X.F'Image & X.W'Image);
      X.S := I;
      X.B := 100 + Biased'Base (I mod 4);
      Flip (X.I);
      X.F := X.F * (-2.0);
      X.W := (X.W * 31) mod 2**20;
   end loop;
   Put_Line (Boolean'Image (X.I = Fixed.I));
end Representation;
