; The laws that ml-rewrite's moves rest on, for any values, offsets and constants.
; To prove them again: mtlc-run check-pair moves.ll

declare i32 @callee(i32)
declare void @effect(ptr)
declare void @llvm.assume(i1)

; rebase, global, stack: a field may be reached from a frozen base at any other offset.
define ptr @src_rebase(ptr %object, i64 noundef %field, i64 noundef %base) {
  %address = getelementptr inbounds i8, ptr %object, i64 %field
  ret ptr %address
}
define ptr @tgt_rebase(ptr %object, i64 noundef %field, i64 noundef %base) {
  %moved = getelementptr i8, ptr %object, i64 %base
  %kept = freeze ptr %moved
  %rest = sub i64 %field, %base
  %address = getelementptr i8, ptr %kept, i64 %rest
  ret ptr %address
}

; recompute: the same address, without its flags, at the place of use.
define void @src_recompute(ptr %object, i64 noundef %field, i1 %needed) {
  %address = getelementptr inbounds nuw i8, ptr %object, i64 %field
  br i1 %needed, label %use, label %done
use:
  call void @effect(ptr %address)
  br label %done
done:
  ret void
}
define void @tgt_recompute(ptr %object, i64 noundef %field, i1 %needed) {
  br i1 %needed, label %use, label %done
use:
  %address = getelementptr i8, ptr %object, i64 %field
  call void @effect(ptr %address)
  br label %done
done:
  ret void
}

; constant, counter, and the freezing of a rewrite's inputs: any value may be frozen.
define i64 @src_freeze(i64 %value) {
  ret i64 %value
}
define i64 @tgt_freeze(i64 %value) {
  %kept = freeze i64 %value
  ret i64 %kept
}

; callee
define i32 @src_callee(i32 %argument) {
  %result = call i32 @callee(i32 %argument)
  ret i32 %result
}
define i32 @tgt_callee(i32 %argument) {
  %kept = freeze ptr @callee
  %result = call i32 %kept(i32 %argument)
  ret i32 %result
}

; tail
define i32 @src_tail(i32 %argument) {
  %result = tail call i32 @callee(i32 %argument)
  ret i32 %result
}
define i32 @tgt_tail(i32 %argument) {
  %result = call i32 @callee(i32 %argument)
  ret i32 %result
}

; equal: past a test for equality, the value may stand for the constant.
define i64 @src_equal(i64 %value, i64 noundef %constant, i64 %other) {
entry:
  %same = icmp eq i64 %value, %constant
  br i1 %same, label %done, label %differs
differs:
  br label %done
done:
  %result = phi i64 [ %constant, %entry ], [ %other, %differs ]
  ret i64 %result
}
define i64 @tgt_equal(i64 %value, i64 noundef %constant, i64 %other) {
entry:
  %same = icmp eq i64 %value, %constant
  br i1 %same, label %done, label %differs
differs:
  br label %done
done:
  %result = phi i64 [ %value, %entry ], [ %other, %differs ]
  ret i64 %result
}

define ptr @src_equal_null(ptr %value, ptr %other) {
entry:
  %same = icmp eq ptr %value, null
  br i1 %same, label %done, label %differs
differs:
  br label %done
done:
  %result = phi ptr [ null, %entry ], [ %other, %differs ]
  ret ptr %result
}
define ptr @tgt_equal_null(ptr %value, ptr %other) {
entry:
  %same = icmp eq ptr %value, null
  br i1 %same, label %done, label %differs
differs:
  br label %done
done:
  %result = phi ptr [ %value, %entry ], [ %other, %differs ]
  ret ptr %result
}

; split: two branches for one. What only the second condition needs may move past the first branch.
define i32 @src_split_and(i1 %first, ptr %place, i32 %yes, i32 %no) {
  %loaded = load i8, ptr %place
  %second = icmp ne i8 %loaded, 0
  %both = select i1 %first, i1 %second, i1 false
  br i1 %both, label %taken, label %other
taken:
  ret i32 %yes
other:
  ret i32 %no
}
define i32 @tgt_split_and(i1 %first, ptr %place, i32 %yes, i32 %no) {
  %defined = freeze i1 %first
  br i1 %defined, label %next, label %other
next:
  %loaded = load i8, ptr %place
  %second = icmp ne i8 %loaded, 0
  br i1 %second, label %taken, label %other
taken:
  ret i32 %yes
other:
  ret i32 %no
}

define i32 @src_split_or(i1 %first, i1 %second, i32 %yes, i32 %no) {
  %either = select i1 %first, i1 true, i1 %second
  br i1 %either, label %taken, label %other
taken:
  ret i32 %yes
other:
  ret i32 %no
}
define i32 @tgt_split_or(i1 %first, i1 %second, i32 %yes, i32 %no) {
  %defined = freeze i1 %first
  br i1 %defined, label %taken, label %next
next:
  br i1 %second, label %taken, label %other
taken:
  ret i32 %yes
other:
  ret i32 %no
}

; branch: a select becomes a branch, on a test that cannot be poison.
define i64 @src_branch(i64 %left, i64 %right, i64 %yes, i64 %no) {
  %test = icmp samesign ult i64 %left, %right
  %result = select i1 %test, i64 %yes, i64 %no
  ret i64 %result
}
define i64 @tgt_branch(i64 %left, i64 %right, i64 %yes, i64 %no) {
entry:
  %a = freeze i64 %left
  %b = freeze i64 %right
  %test = icmp ult i64 %a, %b
  br i1 %test, label %side, label %done
side:
  br label %done
done:
  %result = phi i64 [ %yes, %side ], [ %no, %entry ]
  ret i64 %result
}

; A counter that is at most its bound, and differs from it, is still at most its bound a step later.
define i1 @src_counter(i64 noundef %counter, i64 noundef %bound) {
  %within = icmp ule i64 %counter, %bound
  call void @llvm.assume(i1 %within)
  %goes_on = icmp ne i64 %counter, %bound
  call void @llvm.assume(i1 %goes_on)
  ret i1 true
}
define i1 @tgt_counter(i64 noundef %counter, i64 noundef %bound) {
  %next = add i64 %counter, 1
  %within = icmp ule i64 %next, %bound
  ret i1 %within
}
