-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Exceptions;
with Ada.Text_IO; use Ada.Text_IO;

procedure Rendezvous is
   task Server is
      entry Add (X : Integer);
      entry Total (Sum : out Integer);
   end Server;

   task body Server is
      So_Far : Integer := 0;
   begin
      loop
         begin
            select
               accept Add (X : Integer) do
                  So_Far := So_Far + X;
               end Add;
            or
               accept Total (Sum : out Integer) do
                  Sum := So_Far;
               end Total;
            or
               terminate;
            end select;
         exception
            when Constraint_Error => null;
         end;
      end loop;
   end Server;

   Sum : Integer;
begin
   declare
      task type Client (Step : Integer);
      task body Client is
      begin
         for I in 1 .. 50 loop
            Server.Add (I * Step);
         end loop;
      end Client;
      A : Client (1);
      B : Client (100);
   begin
      null;
   end;
   Server.Total (Sum);
   Put_Line (Sum'Image);
   Server.Add (Integer'Last);
exception
   when E : Constraint_Error => Put_Line (Ada.Exceptions.Exception_Message (E));
end Rendezvous;
