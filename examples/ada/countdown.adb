with Ada.Text_IO; use Ada.Text_IO;
with Stacks;      use Stacks;

procedure Countdown is
   S    : Stack (Capacity => 3);
   Item : Integer;
begin
   for I in 1 .. 3 loop
      Push (S, I);
   end loop;
   while Depth (S) > 0 loop
      Pop (S, Item);
      Put (Item'Image);
   end loop;
   Put_Line (" go");
end Countdown;
