@format = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

define i32 @main() {
  %half = alloca i32
  store volatile i32 21, ptr %half
  %first = load volatile i32, ptr %half
  %total = add i32 %first, %first
  call i32 (ptr, ...) @printf(ptr @format, i32 %total)
  ret i32 0
}
