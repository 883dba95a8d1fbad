; RUN: mtlc-run %S/Inputs/backend.yaml %s -o %t && %t | FileCheck %s

@format = private constant [7 x i8] c"%d %d\0A\00"
declare i32 @printf(ptr, ...)

; A loop with two ways in, and phis that feed each other.
; CHECK: 1 13
; CHECK-NEXT: 1 21
define void @irreducible(i1 %left) {
entry:
  br i1 %left, label %a, label %b
a:
  %x = phi i32 [1, %entry], [%v, %b]
  %y = phi i32 [2, %entry], [%u, %b]
  %y1 = add i32 %y, 1
  br label %b
b:
  %u = phi i32 [20, %entry], [%y1, %a]
  %v = phi i32 [1, %entry], [%x, %a]
  %n = phi i32 [0, %entry], [%y1, %a]
  %done = icmp eq i32 %n, 0
  %more = icmp ult i32 %u, 13
  %again = or i1 %done, %more
  br i1 %again, label %a, label %end
end:
  call i32 (ptr, ...) @printf(ptr @format, i32 %v, i32 %u)
  ret void
}

; A table of offsets from itself, and a three-way comparison.
; CHECK-NEXT: 100 -1
@table = private constant [2 x i32] [
  i32 0, i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @format, i64 1) to i64),
                             i64 ptrtoint (ptr @table to i64)) to i32)]
define i32 @main(i32 %argc) {
  call void @irreducible(i1 true)
  call void @irreducible(i1 false)
  %at = call ptr @llvm.load.relative.i64(ptr @table, i64 4)
  %byte = load i8, ptr %at
  %letter = zext i8 %byte to i32
  %order = call i32 @llvm.ucmp.i32.i32(i32 %argc, i32 -1)
  call i32 (ptr, ...) @printf(ptr @format, i32 %letter, i32 %order)
  ret i32 0
}
