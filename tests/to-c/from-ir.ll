; Without debug information, the IR's own names and the way that it uses its values give the types.
; RUN: mtlc-run to-c %s -o %t.c && FileCheck %s < %t.c
; RUN: gcc -O2 -Werror %t.c -o %t && %exits 41 %t
; RUN: mtlc-run to-c %s --set flatten=true -o %t.c && clang -O2 -Werror %t.c -o %t && %exits 41 %t

; CHECK: struct item {
; CHECK-NEXT: int weight;
; CHECK-NEXT: struct item *next;
%struct.item = type { i32, ptr }

@second = global %struct.item { i32 30, ptr null }
@first = global %struct.item { i32 5, ptr @second }
; CHECK-DAG: int int_ = 1;
; CHECK-DAG: int a_b = 2;
; CHECK-DAG: int a_b_2 = 3;
@"int" = global i32 1
@a_b = global i32 2
@"a*/b" = global i32 3

; CHECK-LABEL: int total(struct item *start) {
; CHECK: while (at != NULL) {
; CHECK-NEXT: sum += at->weight;
; CHECK-NEXT: at = at->next;
define i32 @total(ptr %start) {
begin:
  br label %test
test:
  %at = phi ptr [ %start, %begin ], [ %following, %body ]
  %sum = phi i32 [ 0, %begin ], [ %more, %body ]
  %done = icmp eq ptr %at, null
  br i1 %done, label %end, label %body
end:
  ret i32 %sum
body:
  %weight = getelementptr inbounds %struct.item, ptr %at, i32 0, i32 0
  %w = load i32, ptr %weight
  %more = add nsw i32 %sum, %w
  %next = getelementptr inbounds %struct.item, ptr %at, i32 0, i32 1
  %following = load ptr, ptr %next
  br label %test
}

; A sum that overflows only where it goes unused is no fault, so it must not be signed.
; CHECK-LABEL: int speculated(int x) {
; CHECK-NEXT: return x == 2147483647 ? 0 : (unsigned)x + 1;
define i32 @speculated(i32 %x) {
  %next = add nsw i32 %x, 1
  %last = icmp eq i32 %x, 2147483647
  %r = select i1 %last, i32 0, i32 %next
  ret i32 %r
}

; Two phis that swap, in a loop with two ways in.
; CHECK-LABEL: int tangled(
; CHECK: goto
define i32 @tangled(i1 %odd) {
begin:
  br i1 %odd, label %left, label %right
left:
  %a = phi i32 [ 1, %begin ], [ %d, %right ]
  %b = phi i32 [ 2, %begin ], [ %c, %right ]
  %grown = add i32 %a, %b
  br label %right
right:
  %c = phi i32 [ 0, %begin ], [ %grown, %left ]
  %d = phi i32 [ 0, %begin ], [ %a, %left ]
  %again = icmp ult i32 %c, 6
  br i1 %again, label %left, label %end
end:
  ret i32 %c
}

define i32 @main() {
  %x = call i32 @total(ptr @first)
  %y = call i32 @tangled(i1 true)
  %z = call i32 @speculated(i32 2147483647)
  %xy = add i32 %x, %y
  %r = add i32 %xy, %z
  ret i32 %r
}
