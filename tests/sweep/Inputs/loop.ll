@knob = global i32 0

define i32 @sum(i32 %n) {
entry:
  %total = alloca i32
  store i32 0, ptr %total
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %total
  %once = mul i32 %i, 1
  %new = add i32 %old, %once
  store i32 %new, ptr %total
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  %result = load i32, ptr %total
  ret i32 %result
}

define i32 @main() {
  %six = call i32 @sum(i32 4)
  %zero = sub i32 %six, 6
  ret i32 %zero
}
