-- RUN: %like-gnatmake %s
-- UNSUPPORTED: sanitized
with Ada.Text_IO;         use Ada.Text_IO;
with Interfaces;          use Interfaces;
with System.Machine_Code; use System.Machine_Code;

procedure Assembly is
   function Ones (X : Unsigned_32) return Integer
     with Import, Convention => Intrinsic, External_Name => "__builtin_popcount";
   function Add (Where : access Unsigned_32; X : Unsigned_32) return Unsigned_32
     with Import, Convention => Intrinsic, External_Name => "__sync_add_and_fetch_4";
   X : aliased Unsigned_32 := 16#1234_5678#;
   Y : Unsigned_32;
begin
   Asm ("bswap %0; addl $3, %0", Unsigned_32'Asm_Output ("=a", Y), Unsigned_32'Asm_Input ("0", X),
        Clobber => "cc");
   Asm ("movl %1, %0", Unsigned_32'Asm_Output ("=m", X), Unsigned_32'Asm_Input ("r", Y + 1));
   Put_Line (Y'Image & Ones (Y)'Image & Add (X'Access, 5)'Image);
end Assembly;
