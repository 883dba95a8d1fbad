; RUN: mtlc-run %S/Inputs/backend.yaml %s -o %t.o
; RUN: llvm-objdump -d --no-show-raw-insn --no-leading-addr -M intel %t.o | FileCheck %s

; A loop keeps its values in registers, indexes memory in place, and ends in one branch.
; CHECK-LABEL: <sum>:
; CHECK:      add [[SUM:r..]], qword ptr [rdi + 8*[[I:r..]] + 0x10]
; CHECK-NEXT: add [[I]], 0x1
; CHECK-NEXT: cmp [[I]], rsi
; CHECK-NEXT: jb
define i64 @sum(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %s = phi i64 [0, %entry], [%t, %loop]
  %at = getelementptr {i64, i64, [0 x i64]}, ptr %p, i64 0, i32 2, i64 %i
  %x = load i64, ptr %at
  %t = add i64 %s, %x
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %t
}

; CHECK-LABEL: <tenth>:
; CHECK-NOT: div
; CHECK: imul
; CHECK-NOT: div
; CHECK: ret
define i32 @tenth(i32 %x) {
  %q = sdiv i32 %x, 10
  ret i32 %q
}

; CHECK-LABEL: <copy>:
; CHECK-COUNT-4: movups
; CHECK-NEXT: ret
define void @copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 24, i1 false)
  ret void
}

; A volatile access stays whole, even if its result is not used.
; CHECK-LABEL: <touch>:
; CHECK-NEXT: add dword ptr [rdi], 0x1
; CHECK-NEXT: mov e{{..}}, dword ptr [rsi]
; CHECK-NEXT: ret
define void @touch(ptr %p, ptr %device) {
  %x = load i32, ptr %p
  %y = add i32 %x, 1
  store i32 %y, ptr %p
  %unused = load volatile i32, ptr %device
  %dropped = load i32, ptr %p
  ret void
}

; CHECK-LABEL: <table>:
; CHECK: jmp r11
; CHECK-NOT: call
; CHECK: {{<end>}}:
define i32 @table(i32 %x) {
  switch i32 %x, label %other [i32 1, label %a  i32 2, label %b  i32 4, label %a  i32 5, label %b]
a:
  ret i32 7
b:
  %r = musttail call i32 @tenth(i32 %x)
  ret i32 %r
other:
  ret i32 0
}

define void @end() {
  ret void
}
