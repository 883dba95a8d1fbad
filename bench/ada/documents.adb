--  Parses a document with XML/Ada, which is compiled from its sources, and walks the tree.
with Ada.Strings.Unbounded; use Ada.Strings.Unbounded;
with Ada.Text_IO;           use Ada.Text_IO;
with DOM.Core.Nodes;        use DOM.Core, DOM.Core.Nodes;
with Input_Sources.Strings;
with Sax.Readers;
with Schema.Dom_Readers;
with Unicode.CES.Utf8;

procedure Documents is
   function Weight (N : Node) return Natural is
      Sum   : Natural := Node_Name (N)'Length + Node_Value (N)'Length;
      Child : Node := First_Child (N);
   begin
      while Child /= null loop
         Sum := Sum + Weight (Child);
         Child := Next_Sibling (Child);
      end loop;
      return Sum;
   end Weight;

   Text  : Unbounded_String := To_Unbounded_String ("<?xml version='1.0'?><shelf>");
   Total : Natural := 0;
begin
   for I in 1 .. 500 loop
      Append (Text, "<book id='" & I'Image & "'><title>Part" & I'Image & " &amp; more</title>"
              & "<!-- a note --><text lang='en'>Some words, of no interest.</text></book>");
   end loop;
   Append (Text, "</shelf>");
   for Round in 1 .. 40 loop
      declare
         Input  : Input_Sources.Strings.String_Input;
         Reader : Schema.Dom_Readers.Tree_Reader;
      begin
         Input_Sources.Strings.Open (To_String (Text), Unicode.CES.Utf8.Utf8_Encoding, Input);
         Reader.Set_Feature (Sax.Readers.Schema_Validation_Feature, False);
         Reader.Parse (Input);
         Total := Total + Weight (Reader.Get_Tree);
         Input.Close;
      end;
   end loop;
   Put_Line (Total'Image);
end Documents;
