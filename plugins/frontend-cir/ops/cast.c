/* cir.cast. Casts of complex numbers and member pointers are expanded before the text is printed.
 */
#include "ops.h"

static LLVMValueRef cast_bits(Lower *lower, Type *from, LLVMValueRef value, Type *to) {
    if (types_agree(lower, from, to) &&
        layout_of(lower, from)->align >= layout_of(lower, to)->align)
        return value;
    uint64_t from_bits = scalar_of(from)->bits * (from->kind == TYPE_VECTOR ? from->count : 1);
    uint64_t to_bits = scalar_of(to)->bits * (to->kind == TYPE_VECTOR ? to->count : 1);
    if (type_in_class(from, 'N') && type_in_class(to, 'N') && from_bits == to_bits)
        return LLVMBuildBitCast(lower->builder, value, layout_of(lower, to)->value, "");
    if (layout_of(lower, from)->size != layout_of(lower, to)->size)
        FAIL(lower, "a bitcast cannot change the size");
    LLVMValueRef slot = new_slot(lower, align_of(lower, from) > align_of(lower, to) ? from : to);
    store_value(lower, from, value, slot);
    return load_value(lower, to, slot);
}

static LLVMValueRef cast_integer(Lower *lower, Type *from, LLVMValueRef value, Type *to) {
    return resize_integer(lower, from, value, layout_of(lower, to)->value);
}

static LLVMValueRef cast_to_bool(Lower *lower, Type *from, LLVMValueRef value, Type *to) {
    (void)to;
    if (scalar_of(from)->kind != TYPE_FLOAT)
        return LLVMBuildIsNotNull(lower->builder, value, "");
    return LLVMBuildFCmp(lower->builder, LLVMRealUNE, value, LLVMConstNull(LLVMTypeOf(value)), "");
}

static LLVMValueRef cast_to_float(Lower *lower, Type *from, LLVMValueRef value, Type *to) {
    return LLVMBuildCast(lower->builder, scalar_of(from)->is_signed ? LLVMSIToFP : LLVMUIToFP,
                         value, layout_of(lower, to)->value, "");
}

static LLVMValueRef cast_from_float(Lower *lower, Type *from, LLVMValueRef value, Type *to) {
    (void)from;
    return LLVMBuildCast(lower->builder, scalar_of(to)->is_signed ? LLVMFPToSI : LLVMFPToUI, value,
                         layout_of(lower, to)->value, "");
}

static LLVMValueRef cast_floating(Lower *lower, Type *from, LLVMValueRef value, Type *to) {
    /* Between half and bfloat, LLVM would only reinterpret the bits. */
    if (from != to && scalar_of(from)->bits == scalar_of(to)->bits) {
        LLVMTypeRef single = LLVMFloatTypeInContext(lower->context);
        if (from->kind == TYPE_VECTOR)
            single = LLVMVectorType(single, (unsigned)from->count);
        value = LLVMBuildFPExt(lower->builder, value, single, "");
    }
    return LLVMBuildFPCast(lower->builder, value, layout_of(lower, to)->value, "");
}

static LLVMValueRef cast_to_pointer(Lower *lower, Type *from, LLVMValueRef value, Type *to) {
    (void)to;
    return LLVMBuildIntToPtr(lower->builder, resize_integer(lower, from, value, lower->i64),
                             lower->ptr, "");
}

static LLVMValueRef cast_from_pointer(Lower *lower, Type *from, LLVMValueRef value, Type *to) {
    (void)from;
    return LLVMBuildPtrToInt(lower->builder, value, layout_of(lower, to)->value, "");
}

static const struct {
    const char *kind;
    char from, to;
    LLVMValueRef (*lower)(Lower *lower, Type *from, LLVMValueRef value, Type *to);
} casts[] = {
    {"bitcast", 'a', 'a', cast_bits},
    {"array_to_ptrdecay", 'p', 'p', cast_bits},
    {"integral", 'I', 'I', cast_integer},
    {"bool_to_int", 'I', 'I', cast_integer},
    {"int_to_bool", 'I', 'I', cast_to_bool},
    {"ptr_to_bool", 'p', 'b', cast_to_bool},
    {"float_to_bool", 'F', 'I', cast_to_bool},
    {"int_to_float", 'I', 'F', cast_to_float},
    {"bool_to_float", 'I', 'F', cast_to_float},
    {"float_to_int", 'F', 'I', cast_from_float},
    {"floating", 'F', 'F', cast_floating},
    {"int_to_ptr", 'i', 'p', cast_to_pointer},
    {"ptr_to_int", 'p', 'i', cast_from_pointer},
    {"address_space", 'p', 'p', cast_bits},
};

static LLVMValueRef lower_cast(Lower *lower, Op *op) {
    const Item *kind = op_item(lower, op, ITEM_WORD);
    Type *from = operand_type(op, 0);
    size_t row = 0;
    const Item *other = item_of_kind(kind->next, ITEM_WORD);
    if (other)
        cir_fail(lower->cir, other->at, "unknown attribute '%s' of 'cir.cast'", other->name->text);
    while (row < COUNT_OF(casts) && !item_is(kind, ITEM_WORD, casts[row].kind))
        row++;
    if (row == COUNT_OF(casts))
        cir_fail(lower->cir, kind->at, "unknown kind of cast '%s'", kind->name->text);
    require(lower, op,
            type_in_class(from, casts[row].from) && type_in_class(op->type, casts[row].to) &&
                (casts[row].from == 'a' || same_lanes(from, op->type)));
    return casts[row].lower(lower, from, operand(op, 0), op->type);
}

const OpRow cast_ops[] = {
    {"cast", "a", 'a', "?", lower_cast},
    {0},
};
