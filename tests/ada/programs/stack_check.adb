-- RUN: %like-gnatmake %s -fstack-check
-- UNSUPPORTED: sanitized
with Ada.Text_IO; use Ada.Text_IO;

procedure Stack_Check is
   Sizes : constant array (1 .. 3) of Positive := (10, Integer'Last, 20);
begin
   for Size of Sizes loop
      begin
         declare
            Text : String (1 .. Size) := (others => 'x');
         begin
            Put_Line (Text (1 .. 5));
         end;
      exception
         when Storage_Error => Put_Line ("too large");
      end;
   end loop;
end Stack_Check;
