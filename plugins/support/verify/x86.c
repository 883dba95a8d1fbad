/* The integer SSE and AVX intrinsics that LLVM has no portable spelling for. */
#include "machine.h"

#include <string.h>

typedef struct {
    Machine *m;
    const char *name; /* after the instruction set, such as "psrl.w" */
    Value a, b;
    size_t count;   /* of the result's lanes */
    unsigned width; /* of each */
    size_t group;   /* how many of them make 128 bits */
} Vectors;

/* Shifts by a count in the low 64 bits, by a scalar (psrli), or lane by lane (psrlv). */
static Lane shift(const Vectors *v, size_t i) {
    Lane x[] = {v->a[i], v->b[v->name[4] == 'v' ? i : 0]};
    if (v->name[4] == '.')
        x[1] = *lanes_recut(v->m, v->b, 64 / v->width, 64);
    Op op = v->name[2] == 'l' ? OP_SHL : v->name[3] == 'l' ? OP_LSHR : OP_ASHR;
    Term fits = bv_ult(x[1].bits, bv_like(x[1].bits, v->width));
    Term amount = term_ite(fits, bv_zext(x[1].bits, v->width), bv_like(x[0].bits, v->width));
    return lane_from(bv_shift(op, x[0].bits, amount), x, 2);
}

static Lane sign(const Vectors *v, size_t i) {
    Lane x[] = {v->a[i], v->b[i]};
    Term zero = bv_like(x[0].bits, 0);
    Term bits = term_ite(bv_sign(x[1].bits), bv_sub(zero, x[0].bits), x[0].bits);
    return lane_from(term_ite(bv_is(x[1].bits, 0), zero, bits), x, 2);
}

static Lane average(const Vectors *v, size_t i) {
    Lane x[] = {v->a[i], v->b[i]};
    Term first = bv_zext(x[0].bits, v->width + 1);
    Term sum = bv_offset(bv_add(first, bv_zext(x[1].bits, v->width + 1)), 1);
    return lane_from(bv_extract(sum, 1, v->width), x, 2);
}

static Lane multiply_high(const Vectors *v, size_t i) {
    Lane x[] = {v->a[i], v->b[i]};
    Term (*widen)(Term, unsigned) = v->name[5] == 'u' ? bv_zext : bv_sext;
    Term first = widen(x[0].bits, 32);
    return lane_from(bv_extract(bv_mul(first, widen(x[1].bits, 32)), 16, 16), x, 2);
}

static Lane shuffle_bytes(const Vectors *v, size_t i) {
    const Lane *group = v->a + i / 16 * 16;
    Lane found = group[0];
    for (size_t k = 1; k < 16; k++)
        found = lane_ite(bv_is(bv_extract(v->b[i].bits, 0, 4), k), group[k], found);
    found = lane_ite(bv_sign(v->b[i].bits), lane_of(bv_like(found.bits, 0)), found);
    return lane_from(found.bits, (Lane[]){found, v->b[i]}, 2);
}

/* In each 128 bits, the first half of the result comes from `a` and the second from `b`. */
static const Lane *half_for(const Vectors *v, size_t i, size_t given_group, size_t step) {
    size_t half = v->group / 2;
    return (i % v->group < half ? v->a : v->b) + i / v->group * given_group + i % half * step;
}

static Lane horizontal(const Vectors *v, size_t i) {
    const Lane *x = half_for(v, i, v->group, 2);
    LLVMOpcode opcode = v->name[2] == 'a' ? LLVMAdd : LLVMSub;
    if (v->name[6] == 's')
        return lane_from(integer_saturate(opcode, true, x[0].bits, x[1].bits), x, 2);
    return integer_binary(v->m, opcode, 0, x[0], x[1]);
}

static Lane pack(const Vectors *v, size_t i) {
    const Lane *x = half_for(v, i, v->group / 2, 1);
    bool is_signed = v->name[4] == 's';
    Term low = bv_like(x->bits, is_signed ? -word_sign(v->width) : 0);
    Term high = bv_like(x->bits, word_mask(v->width - is_signed));
    Term bits = term_ite(bv_slt(high, x->bits), high, x->bits);
    return lane_from(bv_extract(term_ite(bv_slt(x->bits, low), low, bits), 0, v->width), x, 1);
}

/* pmaddwd wraps; pmaddubsw takes `a` as unsigned, and saturates. */
static Lane multiply_add(const Vectors *v, size_t i) {
    Lane x[] = {v->a[2 * i], v->b[2 * i], v->a[2 * i + 1], v->b[2 * i + 1]};
    Term products[2];
    for (size_t k = 0; k < 2; k++) {
        Term first = (v->width == 16 ? bv_zext : bv_sext)(x[2 * k].bits, v->width);
        products[k] = bv_mul(first, bv_sext(x[2 * k + 1].bits, v->width));
    }
    return lane_from(v->width == 16 ? integer_saturate(LLVMAdd, true, products[0], products[1])
                                    : bv_add(products[0], products[1]),
                     x, 4);
}

static const struct {
    const char *stems;
    Lane (*lane)(const Vectors *v, size_t i);
} families[] = {
    {"psll psrl psra pslli psrli psrai psllv psrlv psrav", shift},
    {"psign", sign},
    {"pavg", average},
    {"pmulh pmulhu", multiply_high},
    {"pshuf", shuffle_bytes},
    {"phadd phsub", horizontal},
    {"packsswb packssdw packuswb packusdw", pack},
    {"pmadd pmaddw pmaddubs", multiply_add},
};

static Value picked(Machine *m, const Lane *value) {
    size_t count = 0;
    while (value[count].bits)
        count++;
    Value result = value_create(m, count);
    for (size_t i = 0; i < count; i++)
        result[i] = lane_pick(m, value[i]);
    return result;
}

bool x86_run(Machine *m, const char *name, const Value *arguments, Value result) {
    const Shape *shape = shape_of(m, LLVMTypeOf(m->at));
    const char *dot = strchr(name, '.');
    /* The MMX forms have one lane of 64 bits. */
    if (!dot || shape->count < 2 || LLVMGetNumArgOperands(m->at) != 2)
        return false;
    const char *stem = pool_printf(&m->terms->pool, "%.*s", (int)strcspn(dot + 1, "."), dot + 1);
    for (size_t row = 0; row < COUNT_OF(families); row++) {
        if (!words_contain(families[row].stems, stem))
            continue;
        unsigned width = shape->leaves[0].width;
        Vectors v = {m, dot + 1, picked(m, arguments[0]), NULL, shape->count, width, 128 / width};
        v.b = picked(m, arguments[1]);
        for (size_t i = 0; i < v.count; i++)
            result[i] = families[row].lane(&v, i);
        return true;
    }
    return false;
}
