-- RUN: %like-gnatmake %s -gnata
-- UNSUPPORTED: sanitized
with Ada.Assertions;
with Ada.Exceptions; use Ada.Exceptions;
with Ada.Text_IO;    use Ada.Text_IO;

procedure Contracts is
   package Accounts is
      type Account is private with Type_Invariant => Balance (Account) >= 0;
      function Balance (A : Account) return Integer;
      procedure Add (A : in out Account; Amount : Integer)
        with Pre => Amount /= 0, Post => Balance (A) = Balance (A)'Old + Amount;
   private
      type Account is record
         Total : Integer := 0;
      end record;
   end Accounts;

   package body Accounts is
      function Balance (A : Account) return Integer is (A.Total);
      procedure Add (A : in out Account; Amount : Integer) is
      begin
         A.Total := A.Total + Integer'Min (Amount, 100);
      end Add;
   end Accounts;

   subtype Even is Integer with Dynamic_Predicate => Even mod 2 = 0;
   Amounts : constant array (1 .. 5) of Integer := (10, 0, 200, -500, 7);
begin
   for Amount of Amounts loop
      declare
         A : Accounts.Account;
      begin
         Accounts.Add (A, Amount);
         Put_Line (Even'(Accounts.Balance (A))'Image);
      exception
         when E : Ada.Assertions.Assertion_Error => Put_Line (Exception_Message (E));
      end;
   end loop;
   pragma Assert ((for all Amount of Amounts => Amount >= 0), "a debit");
end Contracts;
