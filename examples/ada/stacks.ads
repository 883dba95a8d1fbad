package Stacks is
   type Stack (Capacity : Positive) is private;

   function Depth (S : Stack) return Natural;

   procedure Push (S : in out Stack; Item : Integer)
     with Pre => Depth (S) < S.Capacity, Post => Depth (S) = Depth (S)'Old + 1;

   procedure Pop (S : in out Stack; Item : out Integer)
     with Pre => Depth (S) > 0;
private
   type Items is array (Positive range <>) of Integer;
   type Stack (Capacity : Positive) is record
      Top  : Natural := 0;
      Data : Items (1 .. Capacity);
   end record;

   function Depth (S : Stack) return Natural is (S.Top);
end Stacks;
