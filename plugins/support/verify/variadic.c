/* Lists of variadic arguments. Where nothing but va_arg and its intrinsics sees a list, its first
 * byte is taken to count the arguments passed, and is poison while it is closed. Any other list has
 * the target's layout, and what is done to it is an event. */
#include "machine.h"

static bool is_list_intrinsic(LLVMValueRef user) {
    return LLVMIsAIntrinsicInst(user) &&
           text_starts_with(ir_name(LLVMGetCalledValue(user)), "llvm.va_");
}

bool variadic_exposes(LLVMValueRef user) {
    if (!LLVMIsAVAArgInst(user) && !is_list_intrinsic(user))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(user) - ir_is_call(user); i++) {
        LLVMValueRef list = LLVMGetOperand(user, i);
        if (!LLVMIsAAllocaInst(list))
            return true;
        for (LLVMUseRef use = LLVMGetFirstUse(list); use; use = LLVMGetNextUse(use))
            if (!LLVMIsAVAArgInst(LLVMGetUser(use)) && !is_list_intrinsic(LLVMGetUser(use)))
                return true;
    }
    return false;
}

static bool is_modelled(const Machine *m) {
    return !m->pair->exposes_lists && !function_depth(m);
}

static Term position_in(Machine *m, Lane list) {
    Place place = place_of(access_range(m, list, bv_like(list.bits, 1), false));
    Lane byte = memory_read(m, memory_holding(m, place.object), place, 1, 0, false);
    return lane_require(m, byte, "a list of arguments is not open").bits;
}

static void set_position(Machine *m, Lane list, Lane position) {
    access_fill(m, list, bv_like(list.bits, 1), position);
}

bool variadic_intrinsic(Machine *m, const char *name, const Value *arguments) {
    if (!is_modelled(m))
        return false;
    Lane position = lane_of(term_const(m->terms, 8, 0));
    if (text_equals(name, "copy"))
        position.bits = position_in(m, *arguments[1]);
    position.poison = term_const(m->terms, 1, text_equals(name, "end"));
    set_position(m, *arguments[0], position);
    return true;
}

Value variadic_next(Machine *m, LLVMValueRef instruction) {
    if (!is_modelled(m))
        return opaque_run(m, instruction);
    Lane list = *operand(m, instruction, 0);
    Term keys[] = {position_in(m, list),
                   term_const(m->terms, 64, shim_type_hash(LLVMTypeOf(instruction)))};
    if (keys[0]->max == UINT8_MAX)
        unsupported(m, "so long a list of arguments");
    undefined_if(m, term_input(m->terms, INPUT_NO_ARGUMENT, 1, keys, COUNT_OF(keys)),
                 "va_arg takes an argument that was not passed");
    set_position(m, list, lane_of(bv_offset(keys[0], 1)));
    const Shape *shape = shape_of(m, LLVMTypeOf(instruction));
    Value result = value_create(m, shape->count);
    for (size_t i = 0; i < shape->count; i++)
        result[i] =
            world_result(m, SOURCE_LANE(FROM_VARIADIC, i), shape->leaves[i], keys, COUNT_OF(keys));
    return result;
}
