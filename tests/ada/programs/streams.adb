-- RUN: %like-gnatmake %s -gnat2022
-- UNSUPPORTED: sanitized
with Ada.Streams; use Ada.Streams;
with Ada.Streams.Storage.Unbounded;
with Ada.Text_IO; use Ada.Text_IO;

procedure Streams is
   type Message (Long : Boolean := False) is record
      Code : Short_Integer;
      case Long is
         when True  => Ratio : Long_Float; Name : String (1 .. 3);
         when False => null;
      end case;
   end record;
   S     : aliased Storage.Unbounded.Stream_Type;
   Bytes : Stream_Element_Array (1 .. 100);
   Last  : Stream_Element_Offset;
begin
   for Round in 1 .. 2 loop
      Message'Output (S'Access, (True, -2, 0.1, "abc"));
      String'Output (S'Access, "text");
      Long_Long_Float'Write (S'Access, 2.5);
      exit when Round = 2;
      Put_Line (Message'Input (S'Access).Ratio'Image);
      Put_Line (String'Input (S'Access));
      Put_Line (Long_Long_Float'Input (S'Access)'Image);
   end loop;
   S.Read (Bytes, Last);
   for B of Bytes (1 .. Last - 6) loop
      Put (B'Image);
   end loop;
   Put_Line (Integer'Input (S'Access)'Image);
end Streams;
