with Ada.Text_IO;

procedure Answer is
   Half : Integer := 21 with Volatile;
   First : constant Integer := Half;
   Total : Integer := First + First;
begin
   Ada.Text_IO.Put_Line (Integer'Image (Total));
end Answer;
