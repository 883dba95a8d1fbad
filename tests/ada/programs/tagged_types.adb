-- RUN: %like-gnatmake %s -I%S/Inputs
-- UNSUPPORTED: sanitized
with Ada.Tags;
with Ada.Text_IO; use Ada.Text_IO;
with Shapes;      use Shapes;

procedure Tagged_Types is
   Depth : Integer := 3;
   type Cube is new Square with null record;
   overriding function Area (X : Cube) return Integer is (Depth * Square (X).Area);

   type Any is access Shape'Class;
   All_Shapes : constant array (1 .. 3) of Any :=
     (new Square'(1, 4), new Label'(5, 2, "hello"), new Cube'(3, 2));
begin
   for S of All_Shapes loop
      declare
         Copy : constant Shape'Class := S.all;
      begin
         Put_Line (Ada.Tags.Expanded_Name (Copy'Tag) & Copy.Area'Image & Copy.Id'Image
                   & Boolean'Image (Copy in Square'Class) & Boolean'Image (Copy = S.all));
      end;
      Depth := Depth + 1;
   end loop;
   for S of All_Shapes loop
      Put_Line (Square (S.all).Side'Image);
   end loop;
end Tagged_Types;
