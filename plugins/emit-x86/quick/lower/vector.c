/* Vectors. What SSE2 has an instruction for is in the tables; the rest is done lane by lane. */
#include "lowering.h"

#include <string.h>

/* An element's place in the tables: 0 for bytes to 3 for 64 bits. */
static unsigned width_rank(const Shape *vector) {
    return (unsigned)__builtin_ctz(vector->element->bits / 8);
}

Value vector_lane(Lowering *l, Value vector, unsigned index) {
    const Shape *element = vector.shape->element;
    if (vector.shape->kind == SHAPE_LANES)
        return (Value){element, part(l, vector, index)};
    unsigned size = element->bits / 8, offset = index * size % 16;
    Reg reg = part(l, vector, index * size / 16);
    uint8_t bytes[16];
    if (pooled_bytes(l, reg, bytes))
        return value_from_bytes(l, element, bytes + offset);
    if (size < 4) {
        reg = narrow(l, transform(l, OP_PEXTRW, 16, reg, offset / 2), 16);
        return (Value){element, compute_with(l, OP_SHR, 4, reg, 8 * (offset % 2))};
    }
    if (offset)
        reg = transform(l, OP_PSHUFD, 16, reg, size == 4 ? offset / 4 : 0xee);
    if (element->kind == SHAPE_INT)
        reg = transform(l, size == 4 ? OP_MOVD_OUT : OP_MOVQ_OUT, size, reg, 0);
    return (Value){element, reg};
}

static bool lanes_are_constant(const Lowering *l, const Reg *lanes, unsigned count, unsigned size,
                               uint8_t *bytes) {
    for (unsigned i = 0; i < count; i++) {
        uint8_t own[16];
        int64_t value = 0;
        if (is_number(l, lanes[i], &value))
            memcpy(bytes + i * size, &value, size);
        else if (pooled_bytes(l, lanes[i], own))
            memcpy(bytes + i * size, own, size);
        else
            return false;
    }
    return true;
}

static Reg into_xmm(Lowering *l, Reg reg, unsigned size) {
    return reg_at(l, reg)->xmm
               ? reg
               : transform(l, size == 8 ? OP_MOVQ_IN : OP_MOVD_IN, size == 8 ? 8 : 4, reg, 0);
}

/* Interleaves neighbours until one register is left. */
static Reg pack_lanes(Lowering *l, const Reg *lanes, unsigned count, unsigned size) {
    uint8_t bytes[16] = {0};
    if (lanes_are_constant(l, lanes, count, size, bytes))
        return pooled(l, bytes, sizeof(bytes));
    Reg level[16] = {0};
    for (unsigned i = 0; i < count; i++)
        level[i] = into_xmm(l, lanes[i], size);
    for (Op op = OP_PUNPCKLBW + __builtin_ctz(size); count > 1; op++, count = (count + 1) / 2)
        for (unsigned i = 0; i < count; i += 2)
            level[i / 2] = i + 1 < count ? compute(l, op, 16, level[i], level[i + 1]) : level[i];
    return level[0];
}

Value vector_from_lanes(Lowering *l, const Shape *shape, const Reg *lanes) {
    if (shape->kind == SHAPE_LANES)
        return value_gather(l, shape, lanes);
    Reg parts[MAX_PARTS];
    unsigned size = shape->element->bits / 8;
    for (uint32_t i = 0; i < shape->part_count; i++)
        parts[i] = pack_lanes(l, lanes + i * 16 / size, shape->parts[i].bits / 8U / size, size);
    return value_gather(l, shape, parts);
}

Value vector_each_part(Lowering *l, Op op, Value a, Value b) {
    Reg parts[MAX_PARTS];
    for (uint32_t i = 0; i < a.shape->part_count; i++)
        parts[i] = compute(l, op, 16, part(l, a, i), part(l, b, i));
    return value_gather(l, a.shape, parts);
}

Reg vector_blend(Lowering *l, Reg mask, Reg yes, Reg no) {
    return compute(l, OP_POR, 16, compute(l, OP_PAND, 16, yes, mask),
                   compute(l, OP_PANDN, 16, mask, no));
}

/* Whether a packed vector is a constant with one number in all its lanes. */
static bool is_splat(Lowering *l, Value vector, uint64_t *value) {
    unsigned size = vector.shape->element->bits / 8;
    for (unsigned i = 0; i < vector.shape->count; i++) {
        uint8_t bytes[16];
        uint64_t lane = 0;
        if (!pooled_bytes(l, part(l, vector, i * size / 16), bytes))
            return false;
        memcpy(&lane, bytes + i * size % 16, size);
        if (i && lane != *value)
            return false;
        *value = lane;
    }
    return true;
}

static Reg multiply_part(Lowering *l, unsigned bits, Reg a, Reg b) {
    Reg even = compute(l, OP_PMULUDQ, 16, a, b);
    Reg a_high = transform(l, OP_PSRLQ_BY, 16, a, 32),
        b_high = transform(l, OP_PSRLQ_BY, 16, b, 32);
    if (bits == 32) {
        Reg odd = compute(l, OP_PMULUDQ, 16, a_high, b_high);
        return compute(l, OP_PUNPCKLDQ, 16, transform(l, OP_PSHUFD, 16, even, 0x08),
                       transform(l, OP_PSHUFD, 16, odd, 0x08));
    }
    if (reg_at(l, a)->bits <= 32 && reg_at(l, b)->bits <= 32)
        return even;
    Reg cross = compute(l, OP_PADDQ, 16, compute(l, OP_PMULUDQ, 16, a_high, b),
                        compute(l, OP_PMULUDQ, 16, b_high, a));
    return compute(l, OP_PADDQ, 16, even, transform(l, OP_PSLLQ_BY, 16, cross, 32));
}

static const Op integer_ops[][4] = {
    [LLVMAdd] = {OP_PADDB, OP_PADDW, OP_PADDD, OP_PADDQ},
    [LLVMSub] = {OP_PSUBB, OP_PSUBW, OP_PSUBD, OP_PSUBQ},
    [LLVMMul] = {0, OP_PMULLW},
    [LLVMShl] = {0, OP_PSLLW_BY, OP_PSLLD_BY, OP_PSLLQ_BY},
    [LLVMLShr] = {0, OP_PSRLW_BY, OP_PSRLD_BY, OP_PSRLQ_BY},
    [LLVMAShr] = {0, OP_PSRAW_BY, OP_PSRAD_BY},
    [LLVMAnd] = {OP_PAND, OP_PAND, OP_PAND, OP_PAND},
    [LLVMOr] = {OP_POR, OP_POR, OP_POR, OP_POR},
    [LLVMXor] = {OP_PXOR, OP_PXOR, OP_PXOR, OP_PXOR},
};

/* False if SSE2 has no short way. */
static bool packed_arithmetic(Lowering *l, LLVMOpcode opcode, Value a, Value b, Reg *parts) {
    unsigned bits = a.shape->element->bits;
    Op op = integer_ops[opcode][width_rank(a.shape)];
    uint64_t splat = 0;
    bool is_shift = op_info[op].form == FORM_UNARY, has_splat = is_splat(l, b, &splat);
    if (is_shift ? !has_splat : !op && (opcode != LLVMMul || bits < 32))
        return false;
    for (uint32_t i = 0; i < a.shape->part_count; i++) {
        Reg one = part(l, a, i), other = part(l, b, i);
        parts[i] = is_shift ? transform(l, op, 16, one, splat & 0xff)
                   : op     ? compute(l, op, 16, one, other)
                            : multiply_part(l, bits, one, other);
        /* In an xmm register, `bits` speaks of each 64-bit half. */
        if (op == OP_PAND && bits == 64 && has_splat && splat <= UINT32_MAX)
            narrow(l, parts[i], 32);
    }
    return true;
}

Value vector_arithmetic(Lowering *l, LLVMOpcode opcode, Value a, Value b) {
    Reg results[MAX_PARTS] = {0};
    if (a.shape->kind == SHAPE_PACKED) {
        if (a.shape->element->kind == SHAPE_FLOAT && opcode != LLVMFRem)
            return float_arithmetic(l, opcode, a, b);
        if (packed_arithmetic(l, opcode, a, b, results))
            return value_gather(l, a.shape, results);
    }
    for (unsigned i = 0; i < a.shape->count; i++) {
        Value one = vector_lane(l, a, i);
        results[i] = arithmetic(l, opcode, one, vector_lane(l, b, i)).reg;
    }
    return vector_from_lanes(l, a.shape, results);
}

/* How a predicate is made from the comparisons that SSE2 has. */
typedef struct {
    bool known, swap, negate;
    uint8_t kind; /* cmpps's immediate; or for integers: equal, greater, unsigned greater */
} Recipe;

static const Recipe float_recipes[16] = {
    [LLVMRealOEQ] = {true, false, false, 0}, [LLVMRealOGT] = {true, true, false, 1},
    [LLVMRealOGE] = {true, true, false, 2},  [LLVMRealOLT] = {true, false, false, 1},
    [LLVMRealOLE] = {true, false, false, 2}, [LLVMRealORD] = {true, false, false, 7},
    [LLVMRealUNO] = {true, false, false, 3}, [LLVMRealUGT] = {true, false, false, 6},
    [LLVMRealUGE] = {true, false, false, 5}, [LLVMRealULT] = {true, true, false, 6},
    [LLVMRealULE] = {true, true, false, 5},  [LLVMRealUNE] = {true, false, false, 4},
};

static const Recipe integer_recipes[] = {
    [LLVMIntEQ] = {true, false, false, 0},  [LLVMIntNE] = {true, false, true, 0},
    [LLVMIntSGT] = {true, false, false, 1}, [LLVMIntSGE] = {true, true, true, 1},
    [LLVMIntSLT] = {true, true, false, 1},  [LLVMIntSLE] = {true, false, true, 1},
    [LLVMIntUGT] = {true, false, false, 2}, [LLVMIntUGE] = {true, true, true, 2},
    [LLVMIntULT] = {true, true, false, 2},  [LLVMIntULE] = {true, false, true, 2},
};

static Reg compare_part(Lowering *l, const Recipe *recipe, const Shape *shape, Reg a, Reg b) {
    unsigned bits = shape->element->bits;
    if (shape->element->kind == SHAPE_FLOAT)
        return float_compute(l, OP_CMPSS, shape, a, b, recipe->kind);
    if (recipe->kind == 2) {
        Reg signs = pooled_splat(l, 1ULL << (bits - 1), bits);
        a = compute(l, OP_PXOR, 16, a, signs);
        b = compute(l, OP_PXOR, 16, b, signs);
    }
    Reg mask = compute(l, (recipe->kind ? OP_PCMPGTB : OP_PCMPEQB) + width_rank(shape), 16, a, b);
    return recipe->negate ? compute(l, OP_PXOR, 16, mask, pooled_splat(l, UINT64_MAX, 64)) : mask;
}

Value vector_compare(Lowering *l, LLVMValueRef instruction, Value a, Value b) {
    const Shape *shape = a.shape, *truths = shape_of(l, instruction);
    bool of_floats = shape->element->kind == SHAPE_FLOAT;
    unsigned predicate = of_floats ? (unsigned)LLVMGetFCmpPredicate(instruction)
                                   : (unsigned)LLVMGetICmpPredicate(instruction);
    const Recipe *recipe = of_floats ? &float_recipes[predicate] : &integer_recipes[predicate];
    Reg lanes[MAX_PARTS] = {0}, masks[MAX_PARTS];
    if (shape->kind == SHAPE_LANES || !recipe->known ||
        (!of_floats && shape->element->bits == 64)) {
        for (unsigned i = 0; i < shape->count; i++) {
            Value one = vector_lane(l, a, i), other = vector_lane(l, b, i);
            lanes[i] = of_floats ? float_compare(l, predicate, one, other).reg
                                 : integer_compare(l, predicate, one, other).reg;
        }
        return vector_from_lanes(l, truths, lanes);
    }
    unsigned size = shape->element->bits / 8, lane = 0;
    for (uint32_t i = 0; i < shape->part_count; i++) {
        masks[i] = compare_part(l, recipe, shape, part(l, recipe->swap ? b : a, i),
                                part(l, recipe->swap ? a : b, i));
        Reg signs = transform(l, OP_PMOVMSKB, 16, masks[i], 0);
        for (unsigned at = 0; at < shape->parts[i].bits / 8U; at += size)
            lanes[lane++] = compute_with(l, OP_SHR, 4, signs, at);
    }
    Value result = vector_from_lanes(l, truths, lanes);
    l->masks[l->mask_count++ % RECENT_MASKS] = (Mask){result.reg, value_gather(l, shape, masks)};
    return result;
}

/* The comparison that gave these truth values, if its lanes are as wide as those of `shape`. */
static const Value *mask_for(const Lowering *l, Value truths, const Shape *shape) {
    if (shape->kind != SHAPE_PACKED || truths.shape->element->bits != 1)
        return NULL;
    for (unsigned i = 0; i < l->mask_count && i < RECENT_MASKS; i++)
        if (l->masks[i].lanes == truths.reg && l->masks[i].mask.shape->bits == shape->bits)
            return &l->masks[i].mask;
    return NULL;
}

Value vector_select(Lowering *l, Value condition, Value yes, Value no) {
    const Value *mask = mask_for(l, condition, yes.shape);
    Reg results[MAX_PARTS] = {0};
    if (mask) {
        for (uint32_t i = 0; i < yes.shape->part_count; i++)
            results[i] = vector_blend(l, part(l, *mask, i), part(l, yes, i), part(l, no, i));
        return value_gather(l, yes.shape, results);
    }
    for (unsigned i = 0; i < yes.shape->count; i++) {
        Value one = vector_lane(l, yes, i), other = vector_lane(l, no, i);
        results[i] = select_value(l, vector_lane(l, condition, i), one, other).reg;
    }
    return vector_from_lanes(l, yes.shape, results);
}

/* Doubles the width of integer lanes. */
static Value widen_lanes(Lowering *l, Value value, const Shape *to, bool is_signed) {
    Reg parts[MAX_PARTS], zero = pooled_splat(l, 0, 64);
    unsigned rank = width_rank(value.shape);
    for (uint32_t i = 0; i < to->part_count; i++) {
        Reg source = part(l, value, i / 2);
        Reg high = is_signed ? compute(l, OP_PCMPGTB + rank, 16, zero, source) : zero;
        parts[i] = compute(l, (i % 2 ? OP_PUNPCKHBW : OP_PUNPCKLBW) + rank, 16, source, high);
    }
    return value_gather(l, to, parts);
}

Value vector_convert(Lowering *l, LLVMOpcode opcode, Value value, const Shape *to) {
    const Value *mask = opcode == LLVMSExt ? mask_for(l, value, to) : NULL;
    if (mask)
        return (Value){to, mask->reg};
    Reg results[MAX_PARTS] = {0};
    unsigned from_bits = value.shape->element->bits, to_bits = to->element->bits;
    bool packed = value.shape->kind == SHAPE_PACKED && to->kind == SHAPE_PACKED;
    if (packed && (opcode == LLVMZExt || opcode == LLVMSExt) && to_bits == 2 * from_bits)
        return widen_lanes(l, value, to, opcode == LLVMSExt);
    if (packed && (opcode == LLVMSIToFP || opcode == LLVMFPToSI) && from_bits == 32 &&
        to_bits == 32) {
        for (uint32_t i = 0; i < to->part_count; i++)
            results[i] = transform(l, opcode == LLVMSIToFP ? OP_CVTDQ2PS : OP_CVTTPS2DQ, 16,
                                   part(l, value, i), 0);
        return value_gather(l, to, results);
    }
    for (unsigned i = 0; i < to->count; i++)
        results[i] = convert(l, opcode, vector_lane(l, value, i), to->element).reg;
    return vector_from_lanes(l, to, results);
}

/* Between a vector of odd lanes and an integer, the first lane is the lowest bits. */
static Value reinterpret_lanes(Lowering *l, Value value, const Shape *to) {
    const Shape *from = value.shape, *whole = shape_integer(l, to->bits);
    if (to->bits > 64)
        refuse(l, "a cast of a long vector of bits");
    if (from->kind == SHAPE_LANES && from->count > 1) {
        unsigned bits = from->element->bits;
        Reg sum = number(l, 0);
        for (unsigned i = 0; i < from->count; i++)
            sum = compute(l, OP_OR, 8, sum,
                          compute_with(l, OP_SHL, 8, zero_extend(l, part(l, value, i), bits),
                                       (int64_t)i * bits));
        return reinterpret(l, (Value){whole, sum}, to);
    }
    Reg lanes[MAX_PARTS], all = reinterpret(l, value, whole).reg;
    for (unsigned i = 0; i < to->count; i++)
        lanes[i] = compute_with(l, OP_SHR, 8, all, (int64_t)i * to->element->bits);
    return value_gather(l, to, lanes);
}

Value reinterpret(Lowering *l, Value value, const Shape *to) {
    const Shape *from = value.shape;
    if (!from->storable || !to->storable)
        return reinterpret_lanes(l, value, to);
    if (from->parts[0].xmm == to->parts[0].xmm)
        return (Value){to, value.reg};
    Reg parts[MAX_PARTS];
    for (uint32_t i = 0; i < to->part_count; i++) {
        unsigned size = to->bits <= 32 ? 4 : 8;
        if (!to->parts[i].xmm) {
            Reg source = part(l, value, i / 2);
            source = i % 2 ? transform(l, OP_PSHUFD, 16, source, 0xee) : source;
            parts[i] = transform(l, size == 4 ? OP_MOVD_OUT : OP_MOVQ_OUT, size, source, 0);
            continue;
        }
        parts[i] = into_xmm(l, part(l, value, 2 * i), size);
        if (2 * i + 1 < from->part_count)
            parts[i] =
                compute(l, OP_PUNPCKLQDQ, 16, parts[i], into_xmm(l, part(l, value, 2 * i + 1), 8));
    }
    return value_gather(l, to, parts);
}
