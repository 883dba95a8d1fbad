package body Shapes is
   overriding procedure Scale (X : in out Square; By : Integer) is
   begin
      X.Side := X.Side * By;
   end Scale;
end Shapes;
