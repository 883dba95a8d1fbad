; Folds that LLVM 22 misses, for the benchmark of ml-rewrite. Each is of a kind that LLVM's issue
; tracker reports, written anew with other widths or constants. Training never sees them.

define i1 @src_both_flags_packed(i1 %x, i1 %y, i1 %z) {
  %s = select i1 %x, i32 1024, i32 0
  %w = zext i1 %y to i32
  %o = or disjoint i32 %s, %w
  %e = icmp eq i32 %o, 1025
  %r = and i1 %z, %e
  ret i1 %r
}
define i1 @tgt_both_flags_packed(i1 %x, i1 %y, i1 %z) {
  %p = and i1 %x, %y
  %r = and i1 %z, %p
  ret i1 %r
}

define i64 @src_choice_decided_above(i64 %v, i1 %c, i1 %d) {
  %s = select i1 %c, i64 70, i64 900
  %t = select i1 %d, i64 4000, i64 %s
  %r = select i1 %c, i64 5, i64 %t
  ret i64 %r
}
define i64 @tgt_choice_decided_above(i64 %v, i1 %c, i1 %d) {
  %t = select i1 %d, i64 4000, i64 900
  %r = select i1 %c, i64 5, i64 %t
  ret i64 %r
}

define i1 @src_equals_own_choice(i16 %x) {
  %c = icmp sgt i16 %x, 0
  %s = select i1 %c, i16 4, i16 0
  %r = icmp eq i16 %x, %s
  ret i1 %r
}
define i1 @tgt_equals_own_choice(i16 %x) {
  %a = icmp eq i16 %x, 0
  %b = icmp eq i16 %x, 4
  %r = or i1 %a, %b
  ret i1 %r
}

define i32 @src_choice_of_three(i1 %p, i1 %q, i32 %a, i32 %b, i32 %c) {
  %n = xor i1 %p, true
  %m = and i1 %q, %n
  %o = or i1 %q, %p
  %x = select i1 %m, i32 %a, i32 %b
  %r = select i1 %o, i32 %x, i32 %c
  ret i32 %r
}
define i32 @tgt_choice_of_three(i1 %p, i1 %q, i32 %a, i32 %b, i32 %c) {
  %x = select i1 %q, i32 %a, i32 %c
  %r = select i1 %p, i32 %b, i32 %x
  ret i32 %r
}

define i32 @src_minimum_in_narrow_type(i64 %w, i32 %h) {
  %m = and i64 %w, 4294967295
  %z = zext i32 %h to i64
  %u = call i64 @llvm.umin.i64(i64 %m, i64 %z)
  %r = trunc nuw i64 %u to i32
  ret i32 %r
}
define i32 @tgt_minimum_in_narrow_type(i64 %w, i32 %h) {
  %t = trunc i64 %w to i32
  %r = call i32 @llvm.umin.i32(i32 %t, i32 %h)
  ret i32 %r
}

define i64 @src_minimum_less_offset(i64 %k, i64 %x) {
  %n = sub nsw i64 0, %k
  %s = sub nsw i64 %x, %k
  %m = call i64 @llvm.smin.i64(i64 %n, i64 %s)
  %r = add nsw i64 %m, %k
  ret i64 %r
}
define i64 @tgt_minimum_less_offset(i64 %k, i64 %x) {
  %r = call i64 @llvm.smin.i64(i64 %x, i64 0)
  ret i64 %r
}

define i16 @src_maximum_plus_offset(i16 %x, i16 %k) {
  %n = sub nsw i16 0, %k
  %m = call i16 @llvm.smax.i16(i16 %x, i16 %n)
  %r = add nuw nsw i16 %m, %k
  ret i16 %r
}
define i16 @tgt_maximum_plus_offset(i16 %x, i16 %k) {
  %s = add i16 %x, %k
  %r = call i16 @llvm.smax.i16(i16 %s, i16 0)
  ret i16 %r
}

define i32 @src_saturate_and_undo(i32 %x) {
  %s = call i32 @llvm.uadd.sat.i32(i32 %x, i32 9)
  %r = add i32 %s, -9
  ret i32 %r
}
define i32 @tgt_saturate_and_undo(i32 %x) {
  %r = call i32 @llvm.umin.i32(i32 %x, i32 -10)
  ret i32 %r
}

define i1 @src_excess_is_small(i32 %x) {
  %m = call i32 @llvm.umin.i32(i32 %x, i32 40)
  %s = sub nsw i32 %x, %m
  %r = icmp slt i32 %s, 5
  ret i1 %r
}
define i1 @tgt_excess_is_small(i32 %x) {
  %r = icmp slt i32 %x, 45
  ret i1 %r
}

define i16 @src_three_caps(i16 %x) {
  %a = call i16 @llvm.umin.i16(i16 %x, i16 24)
  %b = add nuw nsw i16 %a, 24
  %c = call i16 @llvm.umin.i16(i16 %x, i16 %b)
  %d = add nuw nsw i16 %c, 24
  %r = call i16 @llvm.umin.i16(i16 %x, i16 %d)
  ret i16 %r
}
define i16 @tgt_three_caps(i16 %x) {
  %r = call i16 @llvm.umin.i16(i16 %x, i16 72)
  ret i16 %r
}

define i1 @src_both_gaps_positive(i32 %a, i32 %b) {
  %s = sub nsw i32 %b, %a
  %t = sub nsw i32 64, %a
  %m = call i32 @llvm.smin.i32(i32 %t, i32 %s)
  %r = icmp sgt i32 %m, 0
  ret i1 %r
}
define i1 @tgt_both_gaps_positive(i32 %a, i32 %b) {
  %c = icmp slt i32 %a, 64
  %d = icmp slt i32 %a, %b
  %r = and i1 %c, %d
  ret i1 %r
}

define i64 @src_low_bits_set_by_xor(i64 %a, i64 %b) {
  %m = and i64 %b, -8
  %x = xor i64 %a, %m
  %r = xor i64 %x, 7
  ret i64 %r
}
define i64 @tgt_low_bits_set_by_xor(i64 %a, i64 %b) {
  %o = or i64 %b, 7
  %r = xor i64 %a, %o
  ret i64 %r
}

define i32 @src_rotated_product(i32 %a) {
  %m = mul i32 %a, -1640531535
  %s = mul i32 %a, -239350392
  %h = lshr i32 %m, 29
  %r = or disjoint i32 %h, %s
  ret i32 %r
}
define i32 @tgt_rotated_product(i32 %a) {
  %m = mul i32 %a, -1640531535
  %r = call i32 @llvm.fshl.i32(i32 %m, i32 %m, i32 3)
  ret i32 %r
}

define i64 @src_low_bit_joins_sum(i64 %a, i64 %b) {
  %s = shl i64 %b, 2
  %t = add i64 %s, 12
  %o = or i64 %a, %t
  %r = or i64 %o, 1
  ret i64 %r
}
define i64 @tgt_low_bit_joins_sum(i64 %a, i64 %b) {
  %s = shl i64 %b, 2
  %t = add i64 %s, 13
  %r = or i64 %t, %a
  ret i64 %r
}

define i64 @src_neighbouring_bits(i64 %x, i64 %n) {
  %a = shl nuw i64 1, %n
  %b = or i64 %a, %x
  %c = add nsw i64 %n, 1
  %d = shl nuw i64 1, %c
  %r = or i64 %b, %d
  ret i64 %r
}
define i64 @tgt_neighbouring_bits(i64 %x, i64 %n) {
  %a = shl nuw i64 3, %n
  %r = or i64 %a, %x
  ret i64 %r
}

define i32 @src_funnel_of_sign(i32 %x) {
  %h = ashr i32 %x, 31
  %r = call i32 @llvm.fshl.i32(i32 %h, i32 %x, i32 1)
  ret i32 %r
}
define i32 @tgt_funnel_of_sign(i32 %x) {
  %r = ashr i32 %x, 31
  ret i32 %r
}

define i16 @src_zero_when_all_zero(i16 %a, i16 %b, i16 %c, i16 %d) {
  %v = or i16 %d, %c
  %w = icmp ne i16 %b, 0
  %x = or i16 %v, %a
  %y = icmp ne i16 %x, 0
  %z = select i1 %y, i1 true, i1 %w
  %r = select i1 %z, i16 %a, i16 0
  ret i16 %r
}
define i16 @tgt_zero_when_all_zero(i16 %a, i16 %b, i16 %c, i16 %d) {
  ret i16 %a
}

define i64 @src_bit_below_bound(i64 %n) {
  %m = and i64 %n, 32
  %c = icmp ult i64 %n, 27
  %d = icmp eq i64 %m, 0
  %i = select i1 %d, i64 1, i64 2
  %r = select i1 %c, i64 %i, i64 0
  ret i64 %r
}
define i64 @tgt_bit_below_bound(i64 %n) {
  %c = icmp ult i64 %n, 27
  %r = zext i1 %c to i64
  ret i64 %r
}

define i1 @src_range_across_flag(i1 %c, i64 %y) {
  %a = icmp samesign ugt i64 %y, 4095
  %s = and i1 %c, %a
  %b = icmp samesign ult i64 %y, 70000
  %r = select i1 %s, i1 %b, i1 false
  ret i1 %r
}
define i1 @tgt_range_across_flag(i1 %c, i64 %y) {
  %a = add i64 %y, -4096
  %b = icmp ult i64 %a, 65904
  %r = select i1 %c, i1 %b, i1 false
  ret i1 %r
}

define i64 @src_partner_by_parity(i64 %a) {
  %m = and i64 %a, 1
  %e = icmp eq i64 %m, 0
  %o = or disjoint i64 %a, 1
  %d = add nsw i64 %a, -1
  %s = select i1 %e, i64 %o, i64 %d
  %r = srem i64 %s, 10
  ret i64 %r
}
define i64 @tgt_partner_by_parity(i64 %a) {
  %x = xor i64 %a, 1
  %r = srem i64 %x, 10
  ret i64 %r
}

define i32 @src_times_one_or_two(i32 %x, i32 %y) {
  %a = add nuw nsw i32 %x, 1
  %c = icmp ugt i32 %x, 1
  %s = select i1 %c, i32 1, i32 %a
  %r = mul i32 %s, %y
  ret i32 %r
}
define i32 @tgt_times_one_or_two(i32 %x, i32 %y) {
  %c = icmp ult i32 %x, 2
  %s = select i1 %c, i32 %x, i32 0
  %r = shl i32 %y, %s
  ret i32 %r
}

define i1 @src_case_within_range(i64 %a) {
  %s = lshr i64 %a, 32
  %t = trunc nuw i64 %s to i32
  %x = xor i32 %t, 3072
  %d = add i32 %x, -50000
  %u = icmp ult i32 %d, -49744
  %e = icmp eq i64 %s, 60000
  %r = or i1 %e, %u
  ret i1 %r
}
define i1 @tgt_case_within_range(i64 %a) {
  %s = lshr i64 %a, 32
  %t = trunc nuw i64 %s to i32
  %x = xor i32 %t, 3072
  %d = add i32 %x, -50000
  %u = icmp ult i32 %d, -49744
  ret i1 %u
}

define i1 @src_bit_of_odd_product(i16 %x) {
  %i = or i16 %x, 1
  %s = and i16 %i, 3
  %m = mul nuw i16 %s, 9
  %b = and i16 %m, 8
  %r = icmp ne i16 %b, 0
  ret i1 %r
}
define i1 @tgt_bit_of_odd_product(i16 %x) {
  ret i1 true
}

define i1 @src_parity_of_sum(i64 %x, i64 %y) {
  %p = call i64 @llvm.ctpop.i64(i64 %x)
  %q = call i64 @llvm.ctpop.i64(i64 %y)
  %a = add i64 %p, %q
  %r = trunc i64 %a to i1
  ret i1 %r
}
define i1 @tgt_parity_of_sum(i64 %x, i64 %y) {
  %z = xor i64 %x, %y
  %p = call i64 @llvm.ctpop.i64(i64 %z)
  %r = trunc i64 %p to i1
  ret i1 %r
}

define i32 @src_clamp_less_offset(i32 %a, i32 %b) {
  %n = sub nsw i32 0, %b
  %d = sub nsw i32 %a, %b
  %c = icmp slt i32 %b, 1
  %m = call i32 @llvm.smin.i32(i32 %d, i32 -1)
  %s = select i1 %c, i32 %n, i32 %m
  %r = add nsw i32 %s, %b
  ret i32 %r
}
define i32 @tgt_clamp_less_offset(i32 %a, i32 %b) {
  %c = icmp slt i32 %b, 1
  %d = sub nsw i32 %b, 1
  %m = call i32 @llvm.smin.i32(i32 %a, i32 %d)
  %r = select i1 %c, i32 0, i32 %m
  ret i32 %r
}

define i64 @src_count_from_size(i64 %a) {
  %t = trunc nuw nsw i64 %a to i8
  %m = mul nuw i8 %t, 40
  %s = add i8 %m, -40
  %d = sdiv exact i8 %s, 40
  %r = sext i8 %d to i64
  ret i64 %r
}
define i64 @tgt_count_from_size(i64 %a) {
  %t = trunc nuw nsw i64 %a to i8
  %s = add i8 %t, -1
  %r = sext i8 %s to i64
  ret i64 %r
}

define i64 @src_half_rounded_up(i64 %a) {
  %l = lshr i64 %a, 1
  %m = and i64 %a, 1
  %r = add i64 %m, %l
  ret i64 %r
}
define i64 @tgt_half_rounded_up(i64 %a) {
  %l = lshr i64 %a, 1
  %r = sub i64 %a, %l
  ret i64 %r
}

define i1 @src_no_whole_page(i32 %a, i32 %b) {
  %s = add nuw nsw i32 %b, 511
  %t = add nuw nsw i32 %s, %a
  %r = icmp samesign ult i32 %t, 512
  ret i1 %r
}
define i1 @tgt_no_whole_page(i32 %a, i32 %b) {
  %s = add nuw nsw i32 %a, %b
  %r = icmp ult i32 %s, 1
  ret i1 %r
}

define i32 @src_adjacent_fields(i64 %x) {
  %s = lshr i64 %x, 20
  %w = trunc i64 %s to i32
  %h = and i32 %w, 12288
  %n = trunc i64 %x to i32
  %t = lshr i32 %n, 20
  %l = and i32 %t, 4080
  %r = or i32 %h, %l
  ret i32 %r
}
define i32 @tgt_adjacent_fields(i64 %x) {
  %s = lshr i64 %x, 20
  %t = trunc i64 %s to i32
  %r = and i32 %t, 16368
  ret i32 %r
}

define i16 @src_shift_up_add_down(i64 %x) {
  %s = shl i64 %x, 13
  %a = add i64 %s, 45056
  %l = lshr i64 %a, 10
  %r = trunc i64 %l to i16
  ret i16 %r
}
define i16 @tgt_shift_up_add_down(i64 %x) {
  %s = shl i64 %x, 3
  %a = add i64 %s, 44
  %r = trunc i64 %a to i16
  ret i16 %r
}

define i8 @src_mask_lost_in_truncation(i64 %x) {
  %m = and i64 %x, 128
  %z = icmp eq i64 %m, 0
  %l = and i64 %x, 127
  %s = select i1 %z, i64 %l, i64 %x
  %r = trunc i64 %s to i8
  ret i8 %r
}
define i8 @tgt_mask_lost_in_truncation(i64 %x) {
  %r = trunc i64 %x to i8
  ret i8 %r
}

define i1 @src_implied_flag(i1 %p, i1 %q) {
  %n = xor i1 %p, true
  %i = or i1 %n, %q
  call void @llvm.assume(i1 %i)
  %r = and i1 %p, %q
  ret i1 %r
}
define i1 @tgt_implied_flag(i1 %p, i1 %q) {
  ret i1 %p
}

define i32 @src_count_of_product_by_one(i32 %a, i32 %b) {
  %m = mul i32 %a, %b
  %p = call i32 @llvm.ctpop.i32(i32 %m)
  %q = call i32 @llvm.ctpop.i32(i32 %a)
  %e = icmp eq i32 %b, 1
  %r = select i1 %e, i32 %q, i32 %p
  ret i32 %r
}
define i32 @tgt_count_of_product_by_one(i32 %a, i32 %b) {
  %m = mul i32 %a, %b
  %r = call i32 @llvm.ctpop.i32(i32 %m)
  ret i32 %r
}
