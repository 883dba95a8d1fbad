-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Text_IO; use Ada.Text_IO;

procedure Secondary_Stack is
   function Reversed (S : String) return String is
     (if S'Length <= 1 then S else Reversed (S (S'First + 1 .. S'Last)) & S (S'First));

   type Text (Length : Natural) is record
      Data  : String (1 .. Length);
      After : Integer;
   end record;

   function Repeated (S : String; Times : Natural) return Text is
   begin
      return Result : Text (S'Length * Times) do
         for I in 0 .. Times - 1 loop
            Result.Data (I * S'Length + 1 .. (I + 1) * S'Length) := S;
         end loop;
         Result.After := Times;
      end return;
   end Repeated;

   Total : Natural := 0;
begin
   Put_Line (Reversed ("the secondary stack"));
   for I in 0 .. 20_000 loop
      declare
         T : constant Text := Repeated (I'Image, I mod 500);
      begin
         Total := (Total + T.Length + T.After) mod 1_000_003;
      end;
   end loop;
   Put_Line (Total'Image & Repeated ("ab", 3).Data);
end Secondary_Stack;
