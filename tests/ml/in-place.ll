; A rewrite that is proven on a slice must be right where the slice came from.
; RUN: %rewrite %s -o %t.ll --set validate=true --set rules=none 2>&1 | FileCheck %s --check-prefix=REPORT
; RUN: FileCheck %s < %t.ll
; REPORT: 0 tested, 0 unknown, 0 refuted

; The target reads %x twice. Were it undef, the two reads could differ.
; CHECK-LABEL: @read_twice(
; CHECK: freeze i32 %x
; CHECK-NOT: and
define i32 @read_twice(i32 %x) minsize optsize {
  %half = lshr i32 %x, 1
  %odd = and i32 %x, 1
  %r = add i32 %odd, %half
  ret i32 %r
}

; CHECK-LABEL: @read_twice_defined(
; CHECK-NOT: freeze
; CHECK: sub
define i32 @read_twice_defined(i32 noundef %x) minsize optsize {
  %half = lshr i32 %x, 1
  %odd = and i32 %x, 1
  %r = add i32 %odd, %half
  ret i32 %r
}

; The select hides the poison of the sum, so the sum can only stand alone without its flag.
; CHECK-LABEL: @guarded_flag(
; CHECK-NOT: nuw
; CHECK-NOT: select
; CHECK: ret
define i32 @guarded_flag(i32 noundef %x) minsize optsize {
  %sum = add nuw i32 %x, 1
  %last = icmp eq i32 %x, -1
  %r = select i1 %last, i32 0, i32 %sum
  ret i32 %r
}

; The same for an attribute, which the proof never saw.
; CHECK-LABEL: @guarded_attribute(
; CHECK-NOT: range
; CHECK-NOT: select
; CHECK: ret
define i32 @guarded_attribute(i32 noundef %x) minsize optsize {
  %most = call range(i32 0, 100) i32 @llvm.umax.i32(i32 %x, i32 5)
  %large = icmp ugt i32 %x, 99
  %r = select i1 %large, i32 %x, i32 %most
  ret i32 %r
}

; The select hides the poison of %y too.
; CHECK-LABEL: @guarded_input(
; CHECK: freeze i32 %y
; CHECK-NOT: select
; CHECK: ret
define i32 @guarded_input(i32 noundef %x, i32 %y) minsize optsize {
  %both = and i32 %x, %y
  %none = icmp eq i32 %x, 0
  %r = select i1 %none, i32 0, i32 %both
  ret i32 %r
}

; A condition holds only on its own side of the branch.
; CHECK-LABEL: @one_side(
; CHECK: small:
; CHECK-NEXT: store i32 %x
; CHECK: join:
; CHECK-NEXT: {{umin|select}}
define i32 @one_side(i32 noundef %x, i32 noundef %n, ptr %out) minsize optsize {
  %below = icmp ult i32 %x, %n
  br i1 %below, label %small, label %join
small:
  %a = call i32 @llvm.umin.i32(i32 %x, i32 %n)
  store i32 %a, ptr %out
  br label %join
join:
  %b = call i32 @llvm.umin.i32(i32 %x, i32 %n)
  ret i32 %b
}

; CHECK-LABEL: @lanes(
; CHECK-NEXT: call <8 x i16> @llvm.smin.v8i16(<8 x i16> %x, <8 x i16> splat (i16 12))
define <8 x i16> @lanes(<8 x i16> noundef %x) minsize optsize {
  %first = call <8 x i16> @llvm.smin.v8i16(<8 x i16> %x, <8 x i16> splat (i16 7))
  %more = add nsw <8 x i16> %first, splat (i16 5)
  %r = call <8 x i16> @llvm.smin.v8i16(<8 x i16> %x, <8 x i16> %more)
  ret <8 x i16> %r
}

; CHECK-LABEL: @pointers(
; CHECK-COUNT-1: select
; CHECK-NEXT: ret ptr
define ptr @pointers(i32 noundef %level, ptr noundef %p) minsize optsize {
  %zero = icmp eq i32 %level, 0
  %one = icmp eq i32 %level, 1
  %inner = select i1 %zero, ptr %p, ptr null
  %r = select i1 %one, ptr null, ptr %inner
  ret ptr %r
}

; Shorter IR, but longer code, so it stays.
; CHECK-LABEL: @no_gain(
; CHECK-NEXT: %high = lshr i64 %x, 48
; CHECK-NEXT: %r = icmp eq i64 %high, 0
define i1 @no_gain(i64 noundef %x) minsize optsize {
  %high = lshr i64 %x, 48
  %r = icmp eq i64 %high, 0
  ret i1 %r
}

; CHECK-LABEL: @not_to_be_touched(
; CHECK-NEXT: %same = add i32 %x, 0
; CHECK-NEXT: %r = sub i32 %same, %x
define i32 @not_to_be_touched(i32 noundef %x) noinline optnone {
  %same = add i32 %x, 0
  %r = sub i32 %same, %x
  ret i32 %r
}
