-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Exceptions;   use Ada.Exceptions;
with Ada.Finalization; use Ada.Finalization;
with Ada.Text_IO;      use Ada.Text_IO;
with Ada.Unchecked_Deallocation;

procedure Controlled is
   type Noisy is new Ada.Finalization.Controlled with record
      Id : Integer := 0;
   end record;
   overriding procedure Initialize (X : in out Noisy);
   overriding procedure Adjust (X : in out Noisy);
   overriding procedure Finalize (X : in out Noisy);

   Next : Integer := 0;
   procedure Initialize (X : in out Noisy) is
   begin
      Next := Next + 1;
      X.Id := Next;
      Put (" +" & X.Id'Image);
   end Initialize;
   procedure Adjust (X : in out Noisy) is
   begin
      Put (" =" & X.Id'Image);
   end Adjust;
   procedure Finalize (X : in out Noisy) is
   begin
      Put (" -" & X.Id'Image);
      if X.Id = 99 then
         raise Tasking_Error;
      end if;
   end Finalize;

   type Pointer is access Noisy;
   procedure Free is new Ada.Unchecked_Deallocation (Noisy, Pointer);
   P      : Pointer := new Noisy;
   Leaked : constant Pointer := new Noisy;
begin
   for Round in 1 .. 3 loop
      begin
         declare
            Pair : array (1 .. 2) of Noisy;
         begin
            Pair (1) := Leaked.all;
            Pair (2).Id := (if Round = 2 then 99 else 50);
            if Round = 3 then
               raise Constraint_Error with "leaving";
            end if;
         end;
      exception
         when E : others => Put (' ' & Exception_Name (E));
      end;
      New_Line;
   end loop;
   Free (P);
end Controlled;
