-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Text_IO; use Ada.Text_IO;

procedure Protected_Objects is
   type Index is mod 4;
   type Ring is array (Index) of Integer;
   protected Buffer is
      entry Put (X : Integer);
      entry Get (X : out Integer);
      entry Never;
   private
      Items      : Ring;
      Head, Tail : Index := 0;
   end Buffer;

   protected body Buffer is
      entry Put (X : Integer) when Tail + 1 /= Head is
      begin
         Items (Tail) := X;
         Tail := Tail + 1;
      end Put;
      entry Get (X : out Integer) when Head /= Tail is
      begin
         X := Items (Head);
         Head := Head + 1;
      end Get;
      entry Never when False is
      begin
         null;
      end Never;
   end Buffer;

   Done : Boolean := False with Atomic;
   task Producer;
   task body Producer is
   begin
      for I in 1 .. 30 loop
         Buffer.Put (I * I);
      end loop;
      Done := True;
      Buffer.Never;
   end Producer;

   X : Integer;
begin
   for I in 1 .. 30 loop
      Buffer.Get (X);
      Put (X'Image);
   end loop;
   while not Done loop
      delay 0.0;
   end loop;
   select
      delay 0.001;
      Put_Line (" gave up");
   then abort
      Buffer.Never;
   end select;
   abort Producer;
end Protected_Objects;
