-- RUN: %like-gnatmake %s -I%S/Inputs
with Ada.Text_IO; use Ada.Text_IO;
with Shapes;      use Shapes;

procedure Interface_Types is
   procedure Describe (X : in out Named'Class) is
   begin
      if X in Scalable'Class then
         Scalable'Class (X).Scale (3);
      end if;
      Put_Line (X.Name & Shape'Class (X).Area'Image);
   end Describe;

   S : Square := (1, 2);
   T : Sign := (4, 2, "stop");
begin
   Describe (S);
   Describe (T);
   Scalable'Class (Named'Class (T)).Scale (2);
end Interface_Types;
