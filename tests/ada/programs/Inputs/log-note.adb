separate (Log)
function Note (Text : String) return Integer is
begin
   Count := Count + 1;
   Ada.Text_IO.Put_Line (Text & Count'Image);
   return Count;
end Note;
