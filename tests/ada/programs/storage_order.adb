-- RUN: %like-gnatmake %s
with Ada.Text_IO; use Ada.Text_IO;
with Interfaces;  use Interfaces;
with System;

procedure Storage_Order is
   type Ports is array (1 .. 2) of Unsigned_16
     with Scalar_Storage_Order => System.High_Order_First;
   type Header is record
      Version : Integer range 0 .. 15;
      Offset  : Integer range -4096 .. 4095;
      Length  : Integer range 0 .. 2**15 - 1;
      Weight  : Float;
      Ends    : Ports;
   end record
     with Bit_Order => System.High_Order_First, Scalar_Storage_Order => System.High_Order_First;
   for Header use record
      Version at 0 range 0 .. 3;
      Offset  at 0 range 4 .. 16;
      Length  at 0 range 17 .. 31;
      Weight  at 4 range 0 .. 31;
      Ends    at 8 range 0 .. 31;
   end record;

   H     : aliased Header := (4, -77, 1500, 0.3, (80, 443));
   Bytes : array (1 .. 12) of Unsigned_8 with Import, Address => H'Address;
begin
   for Round in 1 .. 4 loop
      for B of Bytes loop
         Put (B'Image);
      end loop;
      Put_Line (" =" & H.Version'Image & H.Offset'Image & H.Length'Image & H.Weight'Image);
      H.Offset := H.Offset * (-2);
      H.Length := H.Length + 4_321;
      H.Weight := H.Weight + 1.0;
      H.Ends (Round mod 2 + 1) := H.Ends (1) * 77;
      Bytes (1) := Bytes (1) + 16;
   end loop;
end Storage_Order;
