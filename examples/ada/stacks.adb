package body Stacks is
   procedure Push (S : in out Stack; Item : Integer) is
   begin
      S.Top := S.Top + 1;
      S.Data (S.Top) := Item;
   end Push;

   procedure Pop (S : in out Stack; Item : out Integer) is
   begin
      Item := S.Data (S.Top);
      S.Top := S.Top - 1;
   end Pop;
end Stacks;
