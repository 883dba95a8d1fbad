package Shapes is
   type Named is interface;
   function Name (X : Named) return String is abstract;
   type Scalable is interface;
   procedure Scale (X : in out Scalable; By : Integer) is abstract;

   type Shape is abstract tagged record
      Id : Integer := 0;
   end record;
   function Area (X : Shape) return Integer is abstract;

   type Square is new Shape and Named and Scalable with record
      Side : Integer;
   end record;
   overriding function Area (X : Square) return Integer is (X.Side**2);
   overriding function Name (X : Square) return String is ("square");
   overriding procedure Scale (X : in out Square; By : Integer);

   type Label (Length : Natural) is new Shape with record
      Text : String (1 .. Length);
   end record;
   overriding function Area (X : Label) return Integer is (X.Length);

   type Sign is new Label and Named with null record;
   overriding function Name (X : Sign) return String is ("sign " & X.Text);
end Shapes;
