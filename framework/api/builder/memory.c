/* Records addresses, loads, stores and atomics. */
#include "program.h"

MtlcValue mtlc_address_of(MtlcFn *fn, MtlcValue storage, const MtlcType *pointer_type) {
    if (!fn_check_scalar(fn, __func__, pointer_type) || !fn_check_storage(fn, __func__, storage))
        return MTLC_NO_VALUE;
    const Value *value = &fn->builder->values.items[storage];
    if (value->kind == VALUE_VARIABLE)
        fn->variables.items[value->variable].in_memory = true;
    return fn_add_op(fn, __func__, (Op){OP_ADDRESS, .type = pointer_type}, pointer_type,
                     OPERANDS(storage));
}

MtlcValue mtlc_load(MtlcFn *fn, MtlcValue address, const MtlcType *elem_type) {
    if (!fn_check_scalar(fn, __func__, elem_type))
        return MTLC_NO_VALUE;
    return fn_add_op(fn, __func__, (Op){OP_LOAD, .type = elem_type}, elem_type, OPERANDS(address));
}

void mtlc_store(MtlcFn *fn, MtlcValue address, MtlcValue value, const MtlcType *elem_type) {
    if (fn_check_scalar(fn, __func__, elem_type))
        fn_add_op(fn, __func__, (Op){OP_STORE, .type = elem_type}, NULL, OPERANDS(address, value));
}

/* ---- Elements and fields -------------------------------------------------------------------- */

static const MtlcType *pointee(const MtlcType *type) {
    return type && type->kind == MTLC_TYPE_POINTER ? type->base_type : NULL;
}

MtlcValue mtlc_element_address(MtlcFn *fn, MtlcValue base, const MtlcType *pointer_type,
                               MtlcValue index) {
    if (fn && !type_bytes(pointee(pointer_type)))
        FN_FAIL(fn, "indexing needs a pointer to the element, not %s", type_name(pointer_type));
    return fn_add_op(fn, __func__, (Op){OP_OFFSET, .type = pointee(pointer_type)}, pointer_type,
                     OPERANDS(base, index));
}

MtlcValue mtlc_load_element(MtlcFn *fn, MtlcValue base, const MtlcType *pointer_type,
                            MtlcValue index) {
    return mtlc_load(fn, mtlc_element_address(fn, base, pointer_type, index),
                     pointee(pointer_type));
}

void mtlc_store_element(MtlcFn *fn, MtlcValue base, const MtlcType *pointer_type, MtlcValue index,
                        MtlcValue value) {
    mtlc_store(fn, mtlc_element_address(fn, base, pointer_type, index), value,
               pointee(pointer_type));
}

/* NULL if there is no such field. */
static const MtlcType *field_type(const MtlcType *pointer, size_t index) {
    const MtlcType *record = pointee(pointer);
    return record && mtlc_type_field_offset(record, index) != SIZE_MAX && record->field_types
               ? record->field_types[index]
               : NULL;
}

MtlcValue mtlc_field_address(MtlcFn *fn, MtlcValue base, const MtlcType *struct_pointer_type,
                             size_t field_index) {
    if (fn && !field_type(struct_pointer_type, field_index))
        FN_FAIL(fn, "%s does not point to a struct that has a field %zu",
                type_name(struct_pointer_type), field_index);
    size_t offset = mtlc_type_field_offset(pointee(struct_pointer_type), field_index);
    MtlcValue bytes = mtlc_const_int(fn, NULL, (long long)offset);
    return fn_add_op(fn, __func__, (Op){OP_OFFSET, .type = SCALAR(UINT8)}, &type_address,
                     OPERANDS(base, bytes));
}

MtlcValue mtlc_load_field(MtlcFn *fn, MtlcValue base, const MtlcType *struct_pointer_type,
                          size_t field_index) {
    return mtlc_load(fn, mtlc_field_address(fn, base, struct_pointer_type, field_index),
                     field_type(struct_pointer_type, field_index));
}

void mtlc_store_field(MtlcFn *fn, MtlcValue base, const MtlcType *struct_pointer_type,
                      size_t field_index, MtlcValue value) {
    mtlc_store(fn, mtlc_field_address(fn, base, struct_pointer_type, field_index), value,
               field_type(struct_pointer_type, field_index));
}

/* ---- Atomics -------------------------------------------------------------------------------- */

static MtlcValue add_atomic(MtlcFn *fn, const char *call, Op op, const MtlcValue *operands,
                            size_t count) {
    bool adds = op.code == OP_ATOMIC && op.which == MTLC_ATOMIC_ADD;
    bool fits = mtlc_type_is_integer(op.type) || (adds && mtlc_type_is_float(op.type));
    if (fn && (!fits || type_bits(op.type) < 32))
        FN_FAIL(fn, "%s cannot do this on %s", call, type_name(op.type));
    return fn_add_op(fn, call, op, op.type, operands, count);
}

MtlcValue mtlc_atomic(MtlcFn *fn, MtlcAtomicOp op, MtlcValue address, MtlcValue value,
                      const MtlcType *type) {
    if (fn && (unsigned)op > MTLC_ATOMIC_EXCHANGE)
        FN_FAIL(fn, "%s was given a number that is no operator", __func__);
    return add_atomic(fn, __func__, (Op){OP_ATOMIC, op, .type = type}, OPERANDS(address, value));
}

MtlcValue mtlc_compare_exchange(MtlcFn *fn, MtlcValue address, MtlcValue expected,
                                MtlcValue desired, const MtlcType *type) {
    return add_atomic(fn, __func__, (Op){OP_COMPARE_EXCHANGE, .type = type},
                      OPERANDS(address, expected, desired));
}
