; Multiplying by 8 is shifting by 3.
define i32 @src(i32 %x) {
  %product = mul i32 %x, 8
  ret i32 %product
}

define i32 @tgt(i32 %x) {
  %shifted = shl i32 %x, 3
  ret i32 %shifted
}
