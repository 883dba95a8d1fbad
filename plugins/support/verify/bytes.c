/* Runs of up to 16 bytes, as lanes, and the bytes of constants. */
#include "machine.h"

/* The most places in a constant that a read at an unknown offset is spelt out for. */
#define MAX_TABLE 1024

Lane bytes_of(Machine *m, Lane lane) {
    unsigned padding = -lane.bits->width & 7U;
    if (padding)
        lane.bits = bv_concat(TERMS(lane.bits, choose(m, lane.bits, padding)));
    if (!lane.provenance)
        lane.provenance = term_const(m->terms, PROVENANCE_BITS, OBJECT_WILD);
    return lane;
}

Lane bytes_slice(Machine *m, Lane bytes, unsigned from, unsigned size) {
    unsigned low = m->pair->big_endian ? bytes.bits->width - 8 * (from + size) : 8 * from;
    bytes.bits = bv_extract(bytes.bits, low, 8 * size);
    return bytes;
}

/* A pointer made of pieces has the provenance of its first byte. */
Lane bytes_join(Machine *m, Lane first, Lane second) {
    if (first.undef != second.undef) {
        first = lane_pick(m, first);
        second = lane_pick(m, second);
    }
    undef_meet(m, &first, &second);
    first.bits = m->pair->big_endian ? bv_concat(TERMS(second.bits, first.bits))
                                     : bv_concat(TERMS(first.bits, second.bits));
    first.poison = bool_or(first.poison, second.poison);
    return first;
}

static Lane zero_bytes(Machine *m, unsigned size) {
    return bytes_of(m, lane_of(term_const(m->terms, 8 * size, 0)));
}

static Lane read_at(Machine *m, LLVMValueRef constant, uint64_t offset, unsigned size);

static Lane read_bytewise(Machine *m, LLVMValueRef constant, uint64_t offset, unsigned size) {
    if (size == 1)
        return zero_bytes(m, 1);
    Lane first = read_at(m, constant, offset, size / 2);
    return bytes_join(m, first, read_at(m, constant, offset + size / 2, size - size / 2));
}

static Lane read_at(Machine *m, LLVMValueRef constant, uint64_t offset, unsigned size) {
    LLVMTargetDataRef layout = m->pair->layout;
    LLVMTypeRef type = LLVMTypeOf(constant), inner = type;
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (offset >= LLVMStoreSizeOfType(layout, type) || LLVMIsAConstantAggregateZero(constant))
        return zero_bytes(m, size);
    if (LLVMIsUndef(constant))
        return bytes_of(
            m, lane_blank(m, (Leaf){KIND_INTEGER, 8 * size, 0, false}, LLVMIsPoison(constant)));

    uint64_t index = 0, start = 0;
    if (kind == LLVMStructTypeKind) {
        index = LLVMElementAtOffset(layout, type, offset);
        start = LLVMOffsetOfElement(layout, type, index);
        inner = LLVMStructGetTypeAtIndex(type, index);
    } else if (kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind) {
        inner = LLVMGetElementType(type);
        uint64_t stride = LLVMABISizeOfType(layout, inner);
        if (kind == LLVMVectorTypeKind && 8 * stride != LLVMSizeOfTypeInBits(layout, inner))
            unsupported(m, "a constant vector of odd-sized elements");
        index = offset / stride;
        start = index * stride;
    }
    if (offset - start + size > LLVMStoreSizeOfType(layout, inner))
        return read_bytewise(m, constant, offset, size);
    if (LLVMIsAConstantStruct(constant) || LLVMIsAConstantArray(constant) ||
        LLVMIsAConstantVector(constant))
        return read_at(m, LLVMGetOperand(constant, index), offset - start, size);

    if (shape_of(m, inner)->leaves[0].is_limb)
        unsupported(m, "a constant with an integer of over 128 bits");
    Lane lane = LLVMIsAConstantDataSequential(constant)
                    ? lane_of(term_const(m->terms, shape_of(m, inner)->leaves[0].width,
                                         shim_constant_bits(constant, index)))
                    : constant_value(m, constant)[index];
    lane.bits = bv_zext(lane.bits, (lane.bits->width + 7U) & ~7U);
    return bytes_slice(m, bytes_of(m, lane), offset - start, size);
}

static Lane read_table(Machine *m, LLVMValueRef constant, Term offset, unsigned size, uint64_t from,
                       unsigned bit, unsigned least) {
    uint64_t total = LLVMStoreSizeOfType(m->pair->layout, LLVMTypeOf(constant));
    if (bit == least)
        return read_at(m, constant, from, size);
    uint64_t upper = from + ((uint64_t)1 << (bit - 1));
    Lane low = read_table(m, constant, offset, size, from, bit - 1, least);
    if (upper >= total)
        return low;
    Lane high = read_table(m, constant, offset, size, upper, bit - 1, least);
    return lane_ite(bv_extract(offset, bit - 1, 1), high, low);
}

/* The result has no bits if the read is best left unknown. One out of bounds may give anything. */
Lane constant_read(Machine *m, LLVMValueRef constant, Term offset, unsigned size, bool exact) {
    if (is_const(offset))
        return read_at(m, constant, (uint64_t)offset->value, size);
    uint64_t total = LLVMStoreSizeOfType(m->pair->layout, LLVMTypeOf(constant));
    unsigned bits = word_length(total), least = 0;
    while (least < bits && is_false(bv_extract(offset, least, 1)))
        least++;
    if (!exact || total >> least > MAX_TABLE || bits >= offset->width)
        return (Lane){0};
    return read_table(m, constant, offset, size, 0, bits, least);
}
