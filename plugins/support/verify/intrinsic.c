/* Intrinsics. One that is not here is a call like the rest, known by its attributes alone. */
#include "machine.h"

#include <string.h>

static const Shape *argument_shape(Machine *m, unsigned index) {
    return shape_of(m, LLVMTypeOf(LLVMGetOperand(m->at, index)));
}

bool intrinsic_by_lanes(Machine *m, const char *name, const Value *arguments, Value result,
                        const Shape *shape) {
    size_t count = LLVMGetNumArgOperands(m->at);
    if (!count || count > 3 || !shape->count)
        return false;
    for (size_t k = 0; k < count; k++)
        if (!argument_shape(m, k)->count || argument_shape(m, k)->leaves[0].kind == KIND_POINTER)
            return false;
    Leaf from = argument_shape(m, 0)->leaves[0], to = shape->leaves[0];
    for (size_t i = 0; i < shape->count; i++) {
        Lane x[3] = {0};
        for (size_t k = 0; k < count; k++)
            x[k] = lane_pick(m, arguments[k][i < argument_shape(m, k)->count ? i : 0]);
        if (from.kind == KIND_INTEGER ? !integer_intrinsic(name, x, count, to.width, &result[i])
                                      : !float_operation(m, name, x, count, from, to, &result[i]))
            return false;
    }
    return true;
}

static void run_with_overflow(Machine *m, const char *name, const Value *arguments, Value result) {
    LLVMOpcode opcode = name[1] == 'a' ? LLVMAdd : name[1] == 's' ? LLVMSub : LLVMMul;
    size_t count = argument_shape(m, 0)->count;
    for (size_t i = 0; i < count; i++) {
        Lane a = lane_pick(m, arguments[0][i]), b = lane_pick(m, arguments[1][i]);
        result[i] = integer_binary(m, opcode, 0, a, b);
        result[count + i] =
            lane_from(integer_wraps(opcode, *name == 's', a.bits, b.bits), &result[i], 1);
    }
}

static const struct {
    const char *name, *step;
    LLVMOpcode opcode;
} reductions[] = {
    {"add", NULL, LLVMAdd}, {"mul", NULL, LLVMMul},     {"and", NULL, LLVMAnd},
    {"or", NULL, LLVMOr},   {"xor", NULL, LLVMXor},     {"smax", "smax", 0},
    {"smin", "smin", 0},    {"umax", "umax", 0},        {"umin", "umin", 0},
    {"fadd", "fadd", 0},    {"fmul", "fmul", 0},        {"fmax", "maxnum", 0},
    {"fmin", "minnum", 0},  {"fmaximum", "maximum", 0}, {"fminimum", "minimum", 0},
};

static bool run_reduction(Machine *m, const char *name, const Value *arguments, Lane *result) {
    size_t row = 0, last = LLVMGetNumArgOperands(m->at) - 1;
    while (row < COUNT_OF(reductions) && !text_equals(name, reductions[row].name))
        row++;
    if (row == COUNT_OF(reductions))
        return false;
    const Shape *shape = argument_shape(m, last);
    Leaf leaf = shape->leaves[0];
    *result = float_relax(m, lane_pick(m, arguments[0][0]), leaf);
    for (size_t i = last ? 0 : 1; i < shape->count; i++) {
        Lane x[] = {*result, lane_pick(m, arguments[last][i])};
        if (!reductions[row].step)
            *result = integer_binary(m, reductions[row].opcode, 0, x[0], x[1]);
        else if (leaf.kind == KIND_INTEGER)
            integer_intrinsic(reductions[row].step, x, 2, leaf.width, result);
        else
            float_operation(m, reductions[row].step, x, 2, leaf, leaf, result);
    }
    return true;
}

static void assume_bundle(Machine *m, const char *tag, const LLVMValueRef *given, unsigned count) {
    const char *why = "an assumption does not hold";
    if (text_equals(tag, "ignore") || !count)
        return;
    if (!words_contain("nonnull noundef align dereferenceable", tag) ||
        shape_of(m, LLVMTypeOf(given[0]))->count != 1)
        unsupported(m, "this kind of assumption");
    Lane x[3];
    for (unsigned i = 0; i < count; i++)
        x[i] = lane_require(m, *value_of(m, given[i]), why);
    if (text_equals(tag, "nonnull"))
        undefined_if(m, pointer_is_null(m, x[0]), why);
    if (*tag == 'n' || count < 2)
        return;
    Term amount = bv_zext(x[1].bits, x[0].bits->width);
    if (*tag == 'd') {
        undefined_if(m, bool_and(bool_not(bv_is(amount, 0)), pointer_is_unusable(m, x[0], amount)),
                     why);
        return;
    }
    Term address = count > 2 ? bv_sub(x[0].bits, bv_sext(x[2].bits, amount->width)) : x[0].bits;
    Term mask = bv_offset(amount, ~(Word)0);
    /* An alignment that is no power of two fits only a null pointer. */
    mask = term_ite(bv_is(bv_bitwise(OP_AND, amount, mask), 0), mask, bv_like(mask, ~(Word)0));
    undefined_if(m, bool_not(bv_is(bv_bitwise(OP_AND, address, mask), 0)), why);
}

static void run_assume_call(Machine *m, Lane condition) {
    const char *why = "an assumption does not hold";
    undefined_if(m, bool_not(lane_require(m, condition, why).bits), why);
    for (unsigned i = 0; i < LLVMGetNumOperandBundles(m->at); i++) {
        LLVMOperandBundleRef bundle = LLVMGetOperandBundleAtIndex(m->at, i);
        size_t length = 0;
        const char *text = LLVMGetOperandBundleTag(bundle, &length);
        char tag[32] = {0};
        memcpy(tag, text, length < sizeof(tag) ? length : sizeof(tag) - 1);
        LLVMValueRef given[3];
        unsigned count = 0;
        for (; count < LLVMGetNumOperandBundleArgs(bundle) && count < COUNT_OF(given); count++)
            given[count] = LLVMGetOperandBundleArgAtIndex(bundle, count);
        LLVMDisposeOperandBundle(bundle);
        assume_bundle(m, tag, given, count);
    }
}

static void run_lifetime(Machine *m, Lane pointer, bool start) {
    size_t local = local_find(m, place_of(pointer).object);
    if (local == MAP_ABSENT)
        return;
    LocalState *state = &m->state.locals[local];
    /* Whether a second start wipes the contents has varied. */
    if (start && m->side == SOURCE)
        doubt_if(m, state->alive, "a lifetime starts twice");
    state->memory = memory_blank(m->terms, !start);
    state->alive = term_const(m->terms, 1, start);
}

static bool run_transfer(Machine *m, const char *name, const Value *arguments) {
    if (!is_false(arguments[3]->bits))
        return false;
    Term size = bv_zext(lane_require(m, *arguments[2], "a length is poison or undef").bits,
                        m->pair->pointer_width);
    if (name[3] == 's')
        access_fill(m, *arguments[0], size, *arguments[1]);
    else
        access_copy(m, *arguments[0], *arguments[1], size, name[3] == 'm');
    return true;
}

static void run_pointer_mask(Machine *m, const Value *arguments, Value result, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Lane x[] = {lane_pick(m, arguments[0][i]), lane_pick(m, arguments[1][i])};
        if (m->run->mode.concrete)
            address_observed(m, x[0]);
        result[i] =
            lane_from(bv_bitwise(OP_AND, x[0].bits, bv_zext(x[1].bits, x[0].bits->width)), x, 2);
        result[i].provenance = x[0].provenance;
    }
}

bool intrinsic_run(Machine *m, const char *name, const Value *arguments, Value *made) {
    const Shape *shape = shape_of(m, LLVMTypeOf(m->at));
    Value result = *made = value_create(m, shape->count);
    if (text_starts_with(name, "lifetime.")) {
        run_lifetime(m, *arguments[0], text_ends_with(name, "start"));
    } else if (words_contain("memcpy memmove memset memcpy.inline memset.inline", name)) {
        return run_transfer(m, name, arguments);
    } else if (words_contain("expect expect.with.probability threadlocal.address", name)) {
        *made = arguments[0];
    } else if (text_equals(name, "assume")) {
        run_assume_call(m, *arguments[0]);
    } else if (text_equals(name, "ptrmask")) {
        run_pointer_mask(m, arguments, result, shape->count);
    } else if (text_ends_with(name, ".with.overflow")) {
        run_with_overflow(m, name, arguments, result);
    } else if (text_starts_with(name, "vector.reduce.")) {
        return run_reduction(m, name + strlen("vector.reduce."), arguments, result);
    } else if (text_starts_with(name, "experimental.constrained.")) {
        return float_constrained(m, name + strlen("experimental.constrained."), arguments, result);
    } else if (text_starts_with(name, "vector.")) {
        return vector_permute(name + strlen("vector."), arguments, result, shape->count);
    } else if (text_starts_with(name, "masked.")) {
        return vector_access(m, name + strlen("masked."), arguments, result);
    } else if (text_starts_with(name, "va_")) {
        return variadic_intrinsic(m, name + strlen("va_"), arguments);
    } else if (text_starts_with(name, "x86.")) {
        return x86_run(m, name + strlen("x86."), arguments, result);
    } else if (!words_contain("donothing experimental.noalias.scope.decl prefetch", name)) {
        return intrinsic_by_lanes(m, name, arguments, result, shape);
    }
    return true;
}
