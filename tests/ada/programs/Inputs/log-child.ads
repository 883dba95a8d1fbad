package Log.Child is
   Size  : constant Integer := Note ("the child's spec");
   Table : array (1 .. Size) of Integer := (others => Size);
   Last  : Guard;
end Log.Child;
