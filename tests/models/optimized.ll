; What only an optimizer or another front end writes.
; RUN: %same %s

target triple = "x86_64-pc-linux-gnu"

@number = private constant [5 x i8] c"%lx \00"
@real = private constant [4 x i8] c"%a \00"
@one = private constant [4 x i8] c"one\00"
@two = private constant [4 x i8] c"two\00"
@names = private constant [2 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @one to i64), i64 ptrtoint (ptr @names to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr @two to i64), i64 ptrtoint (ptr @names to i64)) to i32)]
@reals = global [6 x double] [double -0.0, double 0.0, double 7.5, double -3.0e9,
                              double 0x7FF8000000000000, double 300.25]
@lanes = global <4 x i32> <i32 1, i32 -2, i32 3, i32 -4>

declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)

define void @show(i64 %value) {
  call i32 (ptr, ...) @printf(ptr @number, i64 %value)
  ret void
}

define void @show_real(double %value) {
  call i32 (ptr, ...) @printf(ptr @real, double %value)
  ret void
}

; The use of %late comes before its definition in the order of the blocks.
define { i64, i24 } @odd({ i64, i24 } %pair, i5 signext %step) {
entry:
  br label %loop
done:
  %result = insertvalue { i64, i24 } %pair, i24 %late, 1
  ret { i64, i24 } %result
loop:
  %count = phi i3 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i24 [ -5, %entry ], [ %late, %loop ]
  %part = extractvalue { i64, i24 } %pair, 1
  %wide = sext i5 %step to i24
  %turned = call i24 @llvm.fshl.i24(i24 %sum, i24 %part, i24 %wide)
  %zeros = call i24 @llvm.ctlz.i24(i24 %turned, i1 false)
  %late = call i24 @llvm.sshl.sat.i24(i24 %turned, i24 1)
  %shown = zext i24 %zeros to i64
  call void @show(i64 %shown)
  %next = add i3 %count, 1
  switch i3 %next, label %loop [ i3 -2, label %done ]
}

define void @floats(double %a, double %b) {
  %least = call double @llvm.minimum.f64(double %a, double %b)
  call void @show_real(double %least)
  %most = call double @llvm.maximumnum.f64(double %a, double %b)
  call void @show_real(double %most)
  %rest = frem double %a, 2.0
  call void @show_real(double %rest)
  %parts = call { double, i32 } @llvm.frexp.f64.i32(double %a)
  %fraction = extractvalue { double, i32 } %parts, 0
  call void @show_real(double %fraction)
  %signed = call i32 @llvm.fptosi.sat.i32.f64(double %a)
  %byte = call i8 @llvm.fptoui.sat.i8.f64(double %b)
  %other = zext i8 %byte to i32
  %order = call i64 @llvm.scmp.i64.i32(i32 %signed, i32 %other)
  call void @show(i64 %order)
  %both = xor i32 %signed, %other
  %shown = zext i32 %both to i64
  call void @show(i64 %shown)
  ret void
}

define void @vectors(i32 %limit) {
  %all = load <4 x i32>, ptr @lanes
  %first = insertelement <4 x i32> poison, i32 %limit, i64 0
  %limits = shufflevector <4 x i32> %first, <4 x i32> poison, <4 x i32> zeroinitializer
  %mask = icmp slt <4 x i32> %all, %limits
  %bits = bitcast <4 x i1> %mask to i4
  %shown = zext i4 %bits to i64
  call void @show(i64 %shown)
  %larger = call <4 x i32> @llvm.abs.v4i32(<4 x i32> %all, i1 false)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %larger, ptr align 4 @lanes, <4 x i1> %mask)
  %after = load <2 x i64>, ptr @lanes
  %sum = call i64 @llvm.vector.reduce.add.v2i64(<2 x i64> %after)
  call void @show(i64 %sum)
  ret void
}

define i32 @main(i32 %count) {
entry:
  %pair = call { i64, i24 } @odd({ i64, i24 } { i64 1, i24 4660 }, i5 signext -3)
  %member = extractvalue { i64, i24 } %pair, 1
  %shown = sext i24 %member to i64
  call void @show(i64 %shown)
  call void @vectors(i32 -3)
  call void @vectors(i32 2)
  %offset = shl i32 %count, 2
  %name = call ptr @llvm.load.relative.i32(ptr @names, i32 %offset)
  call i32 @puts(ptr %name)
  br label %loop
loop:
  %at = phi i64 [ 0, %entry ], [ %next, %loop ]
  %i = udiv i64 %at, 6
  %j = urem i64 %at, 6
  %to.a = getelementptr double, ptr @reals, i64 %i
  %to.b = getelementptr double, ptr @reals, i64 %j
  %a = load double, ptr %to.a
  %b = load double, ptr %to.b
  call void @floats(double %a, double %b)
  %next = add i64 %at, 1
  %more = icmp ult i64 %next, 36
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
