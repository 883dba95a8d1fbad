-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Text_IO; use Ada.Text_IO;

procedure Generics is
   generic
      type Element is private;
      Capacity : Positive;
   package Stacks is
      Full : exception;
      procedure Push (X : Element);
      generic
         with procedure Visit (X : Element);
      procedure Each;
   end Stacks;

   package body Stacks is
      Items : array (1 .. Capacity) of Element;
      Top   : Natural := 0;
      procedure Push (X : Element) is
      begin
         if Top = Capacity then
            raise Full with "at" & Top'Image;
         end if;
         Top := Top + 1;
         Items (Top) := X;
      end Push;
      procedure Each is
      begin
         for X of reverse Items (1 .. Top) loop
            Visit (X);
         end loop;
      end Each;
   end Stacks;

   subtype Name is String (1 .. 3);
   package Names is new Stacks (Name, Integer'Value ("2"));
   package Letters is new Stacks (Character, 26);
   procedure Show_Names is new Names.Each (Put_Line);
   procedure Show_Letters is new Letters.Each (Put);
begin
   for C in Character range 'a' .. 'z' loop
      Letters.Push (C);
   end loop;
   Show_Letters;
   Names.Push ("one");
   Names.Push ("two");
   Show_Names;
   Names.Push ("six");
exception
   when Letters.Full => Put_Line ("the wrong instance's exception");
end Generics;
