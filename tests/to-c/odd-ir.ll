; Aggregates as values, one-bit arithmetic and nameless globals, which no C compiler gives.
; RUN: %fresh && %same --quick %s
%T = type { i8, [3 x i16], { i1, double }, <2 x float> }
%P = type <{ i8, i32, ptr }>
%E = type {}
@0 = private constant [3 x i8] c"hi\00"
@1 = internal global %T { i8 1, [3 x i16] [i16 1, i16 2, i16 3], { i1, double } { i1 true, double 2.5 }, <2 x float> <float 1.0, float 2.0> }
@p = global %P <{ i8 1, i32 7, ptr @0 }>
@e = global %E zeroinitializer
@z = global [0 x i32] zeroinitializer
@b = global i1 true
@w = global i24 70000
@fn = global [2 x ptr] [ptr @2, ptr @pair]
@fmt = private constant [28 x i8] c"%d %d %g %d %d %s %d %d %g\0A\00"
declare i32 @printf(ptr, ...)
define internal i32 @2(i32 %0) { %2 = sub i32 0, %0
 ret i32 %2 }
define {i32, i1} @pair(i32 %x) { %a = insertvalue {i32, i1} undef, i32 %x, 0
 %b = insertvalue {i32, i1} %a, i1 true, 1
 ret {i32,i1} %b }
define %T @bump(%T %t, i1 %c) {
 %x = extractvalue %T %t, 1, 2
 %y = add i16 %x, 32767
 %u = insertvalue %T %t, i16 %y, 1, 2
 %r = select i1 %c, %T %u, %T zeroinitializer
 ret %T %r }
define i32 @bv(ptr byval(%T) %t, ptr byval([8 x i32]) %arr) { store i8 9, ptr %t
 %v = load i32, ptr %arr
 ret i32 %v }
define i32 @main() {
 %arr = alloca [8 x i32]
 %none = alloca %E
 %many = alloca i16, i32 4
 store [8 x i32] [i32 5, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1], ptr %arr
 %t = load %T, ptr @1
 %c = load i1, ptr @b
 %u = call %T @bump(%T %t, i1 %c)
 store %T %u, ptr @1
 %k = call i32 @bv(ptr byval(%T) @1, ptr byval([8 x i32]) %arr)
 %h = load i16, ptr getelementptr (%T, ptr @1, i32 0, i32 1, i32 2)
 %h2 = sext i16 %h to i32
 %d = extractvalue %T %u, 2, 1
 %f = load ptr, ptr @fn
 %n = call i32 %f(i32 %k)
 %f2 = load ptr, ptr getelementptr (ptr, ptr @fn, i32 1)
 %pr = call {i32,i1} %f2(i32 4)
 %ok = extractvalue {i32,i1} %pr, 1
 %s = sext i1 %ok to i32
 %lt = icmp slt i1 %ok, false
 %x1 = add i1 %lt, %c
 %x2 = zext i1 %x1 to i32
 %ip = getelementptr %P, ptr @p, i32 0, i32 1
 %i = load i32, ptr %ip, align 1
 %sp = getelementptr %P, ptr @p, i32 0, i32 2
 %str = load ptr, ptr %sp, align 1
 %wv = load i24, ptr @w
 %w2 = zext i24 %wv to i32
 %vec = extractvalue %T %u, 3
 %bits = bitcast <2 x float> %vec to double
 %sum = add i32 %s, %x2
 %fl = uitofp i1 %c to float
 store i16 1, ptr %many
 call i32 (ptr, ...) @printf(ptr @fmt, i32 %h2, i32 %n, double %d, i32 %sum, i32 %i, ptr %str, i32 %w2, i32 %k, double %bits)
 ret i32 0 }
