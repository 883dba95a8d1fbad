-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Text_IO; use Ada.Text_IO;
with Ada.Unchecked_Deallocation;

procedure Access_Types is
   type Text is access String;
   type Thin is access all String with Size => Standard'Address_Size;
   type Node;
   type Tree is access Node;
   type Node is record
      Key         : Text;
      Left, Right : Tree;
   end record;
   procedure Free is new Ada.Unchecked_Deallocation (String, Text);

   procedure Insert (T : in out Tree; Key : String) is
   begin
      if T = null then
         T := new Node'(new String'(Key), null, null);
      elsif Key < T.Key.all then
         Insert (T.Left, Key);
      else
         Insert (T.Right, Key);
      end if;
   end Insert;

   procedure Drain (T : Tree) is
   begin
      if T /= null then
         Drain (T.Left);
         Put (T.Key.all);
         Free (T.Key);
         Drain (T.Right);
      end if;
   end Drain;

   Root : Tree;
   Word : constant Thin := new String'(5 .. 9 => 'x');
begin
   for I in 1 .. 20 loop
      Insert (Root, Integer'Image (I * 37 mod 101));
   end loop;
   Drain (Root);
   Put_Line (Word.all & Word'First'Image);
   Put_Line (Root.Key.all);
end Access_Types;
