-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Text_IO; use Ada.Text_IO;

--  A limited result is built where it will live, so it can point to itself.
function Limited_Types return Integer is
   type Ring (Size : Positive) is limited record
      Self  : access Ring := Ring'Unchecked_Access;
      Items : String (1 .. Size);
   end record;

   function Make (Text : String) return Ring is
   begin
      return R : Ring (Text'Length) do
         R.Items := Text;
      end return;
   end Make;

   type Plain is record
      Cells : String (1 .. 40);
   end record;
   function Swapped (P : Plain) return Plain is (Cells => P.Cells (21 .. 40) & P.Cells (1 .. 20));

   A : Ring := Make ("on the stack");
   B : constant access Ring := new Ring'(Make ("on the heap"));
   P : Plain := (Cells => (1 .. 20 => 'a', others => 'b'));
begin
   A.Items (1) := 'O';
   P := Swapped (P);
   Put_Line (A.Self.Items & B.Self.Items & P.Cells);
   return A.Size;
end Limited_Types;
