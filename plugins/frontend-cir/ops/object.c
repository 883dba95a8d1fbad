/* Members, bit-fields, base classes and virtual tables. */
#include "ops.h"

enum { POINTER_SIZE = 8 };

static size_t member_index(Lower *lower, const Op *op, const Type *record) {
    require(lower, op, record->kind == TYPE_STRUCT || record->kind == TYPE_UNION);
    uint64_t index = (uint64_t)op_index(lower, op);
    if (index >= record->count)
        FAIL(lower, "the record has no member %lld", (long long)index);
    return index;
}

static LLVMValueRef member_address(Lower *lower, Type *record, LLVMValueRef base, size_t index) {
    const Layout *layout = layout_of(lower, record);
    /* Where names are kept, a first member has an address of its own to bear its name. */
    if (!layout->offsets[index] &&
        (record->kind == TYPE_UNION || LLVMContextShouldDiscardValueNames(lower->context)))
        return base;
    return LLVMBuildStructGEP2(lower->builder, layout->memory, base, (unsigned)index, "");
}

static LLVMValueRef lower_get_member(Lower *lower, Op *op) {
    Type *record = operand_type(op, 0)->element;
    LLVMValueRef base = operand(op, 0);
    LLVMValueRef address = member_address(lower, record, base, member_index(lower, op, record));
    const Item *name = item_find(op->items, "name");
    return address == base || !name ? address : named(address, name->first);
}

/* Of a record value. Whether its members are aligned depends on whether it is packed. */
static LLVMValueRef lower_extract_member(Lower *lower, Op *op) {
    Type *record = operand_type(op, 0);
    size_t index = member_index(lower, op, record);
    Type *type = op->type = record->members[index].type;
    LLVMValueRef address = member_address(lower, record, operand(op, 0), index);
    if (!record->is_packed)
        return load_value(lower, type, address);
    LLVMValueRef copy = new_slot(lower, type);
    copy_bytes(lower, copy, 1, address, 1, layout_of(lower, type)->size);
    return load_value(lower, type, copy);
}

static LLVMValueRef lower_insert_member(Lower *lower, Op *op) {
    size_t index = member_index(lower, op, op->type);
    Type *type = op->type->members[index].type;
    require(lower, op, types_agree(lower, type, operand_type(op, 1)));
    LLVMValueRef copy = load_value(lower, op->type, operand(op, 0));
    LLVMValueRef address = member_address(lower, op->type, copy, index);
    if (is_aggregate(type))
        copy_bytes(lower, address, 1, operand(op, 1), 1, layout_of(lower, type)->size);
    else
        store_raw(lower, to_stored(lower, type, operand(op, 1)), address,
                  op->type->is_packed ? 1 : layout_of(lower, type)->align);
    return copy;
}

static LLVMValueRef lower_runtime_member(Lower *lower, Op *op) {
    return LLVMBuildGEP2(lower->builder, lower->i8, operand(op, 0),
                         (LLVMValueRef[]){operand(op, 1)}, 1, "");
}

typedef struct {
    LLVMTypeRef storage;
    int64_t bits, size, offset;
    uint64_t align;
    bool is_signed, is_volatile;
} BitField;

static const Item *field_of(Lower *lower, const Item *info, const char *name) {
    const Item *word = item_find(info->first, name);
    if (!word || !word->first)
        cir_fail(lower->cir, info->at, "the bit-field has no '%s'", name);
    return word->first;
}

static BitField read_bit_field(Lower *lower, const Op *op) {
    const Item *info = op_item(lower, op, ITEM_ATTRIBUTE);
    Type *storage = field_of(lower, info, "storage_type")->type;
    if (!storage || (storage->kind != TYPE_INT && storage->kind != TYPE_ARRAY))
        cir_fail(lower->cir, info->at, "a bit-field is stored in an integer or an array");
    const Layout *layout = layout_of(lower, storage);
    BitField field = {.bits = storage->bits ? storage->bits : 8 * (int64_t)layout->size,
                      .size = item_integer(lower, field_of(lower, info, "size")),
                      .offset = item_integer(lower, field_of(lower, info, "offset")),
                      .align = op_alignment(lower, op, 1),
                      .is_signed = item_is(field_of(lower, info, "is_signed"), ITEM_WORD, "true"),
                      .is_volatile = op_has(op, "is_volatile")};
    if (field.bits > 1 << 16 || field.size < 1 || field.size > field.bits || field.offset < 0 ||
        field.offset > field.bits - field.size)
        cir_fail(lower->cir, info->at, "the bit-field does not fit its storage");
    field.storage = LLVMIntTypeInContext(lower->context, (unsigned)field.bits);
    return field;
}

static LLVMValueRef load_storage(Lower *lower, const Op *op, const BitField *field) {
    LLVMValueRef load = load_raw(lower, field->storage, operand(op, 0), field->align);
    LLVMSetVolatile(load, field->is_volatile);
    return load;
}

static LLVMValueRef shift(Lower *lower, LLVMOpcode opcode, LLVMValueRef value, int64_t amount) {
    if (!amount)
        return value;
    return LLVMBuildBinOp(lower->builder, opcode, value,
                          LLVMConstInt(LLVMTypeOf(value), (uint64_t)amount, false), "");
}

/* The field's value, given bits in which it starts at `offset`. */
static LLVMValueRef field_value(Lower *lower, const Op *op, const BitField *field,
                                LLVMValueRef bits, int64_t offset) {
    LLVMValueRef top = shift(lower, LLVMShl, bits, field->bits - field->size - offset);
    LLVMValueRef value =
        shift(lower, field->is_signed ? LLVMAShr : LLVMLShr, top, field->bits - field->size);
    return LLVMBuildIntCast2(lower->builder, value, result_llvm_type(lower, op), field->is_signed,
                             "");
}

static LLVMValueRef lower_get_bit_field(Lower *lower, Op *op) {
    BitField field = read_bit_field(lower, op);
    return field_value(lower, op, &field, load_storage(lower, op, &field), field.offset);
}

static LLVMValueRef lower_set_bit_field(Lower *lower, Op *op) {
    LLVMBuilderRef builder = lower->builder;
    BitField field = read_bit_field(lower, op);
    LLVMValueRef value = resize_integer(lower, operand_type(op, 1), operand(op, 1), field.storage);
    LLVMValueRef bits = value;
    if (field.size < field.bits) {
        LLVMValueRef ones =
            shift(lower, LLVMLShr, LLVMConstAllOnes(field.storage), field.bits - field.size);
        LLVMValueRef others = LLVMConstNot(shift(lower, LLVMShl, ones, field.offset));
        LLVMValueRef kept = LLVMBuildAnd(builder, load_storage(lower, op, &field), others, "");
        bits = LLVMBuildOr(
            builder, kept,
            shift(lower, LLVMShl, LLVMBuildAnd(builder, value, ones, ""), field.offset), "");
    }
    LLVMSetVolatile(store_raw(lower, bits, operand(op, 0), field.align), field.is_volatile);
    return op->results[0] && op->results[0]->uses ? field_value(lower, op, &field, value, 0)
                                                  : LLVMGetPoison(result_llvm_type(lower, op));
}

static LLVMValueRef lower_class_address(Lower *lower, Op *op) {
    uint64_t offset = (uint64_t)op_index(lower, op);
    LLVMValueRef from = operand(op, 0);
    LLVMValueRef to = add_offset(lower, from, (int64_t)(row_of(op)->code < 0 ? -offset : offset));
    if (!offset || op_has(op, "nonnull"))
        return to;
    return LLVMBuildSelect(lower->builder, LLVMBuildIsNull(lower->builder, from, ""), from, to, "");
}

static LLVMValueRef add_pointers(Lower *lower, LLVMValueRef base, int64_t count) {
    return add_offset(lower, base, (int64_t)(POINTER_SIZE * (uint64_t)count));
}

/* (@vtable, address_point = <index = TABLE, offset = SLOT>) */
static LLVMValueRef lower_address_point(Lower *lower, Op *op) {
    const Symbol *vtable = find_symbol(lower, op_item(lower, op, ITEM_SYMBOL)->name);
    const Item *point = op_word(lower, op, "address_point")->first;
    const Item *index = point ? item_find(point->first, "index") : NULL;
    const Item *offset = point ? item_find(point->first, "offset") : NULL;
    if (!index || !offset)
        FAIL(lower, "an address point has an index and an offset");
    uint64_t table = (uint64_t)item_integer(lower, index->first);
    require(lower, op,
            !table || (vtable->type->kind == TYPE_STRUCT && table < vtable->type->count));
    LLVMValueRef start = add_offset(
        lower, vtable->global, table ? (int64_t)layout_of(lower, vtable->type)->offsets[table] : 0);
    return add_pointers(lower, start, item_integer(lower, offset->first));
}

static LLVMValueRef lower_virtual_function(Lower *lower, Op *op) {
    return add_pointers(lower, operand(op, 0), op_index(lower, op));
}

static LLVMValueRef lower_type_info(Lower *lower, Op *op) {
    return add_pointers(lower, operand(op, 0), -1);
}

static LLVMValueRef lower_vtt_entry(Lower *lower, Op *op) {
    LLVMValueRef table = op->operand_count
                             ? operand(op, 0)
                             : find_symbol(lower, op_item(lower, op, ITEM_SYMBOL)->name)->global;
    return add_pointers(lower, table, item_integer(lower, op_word(lower, op, "offset")->first));
}

const OpRow object_ops[] = {
    {"get_member", "p", 'p', "[ name", lower_get_member},
    {"extract_member", "r", OWN_TYPE, "[", lower_extract_member},
    {"insert_member", "ra", AS_FIRST, "[", lower_insert_member},
    {"get_runtime_member", "pi", 'p', "[", lower_runtime_member},
    {"get_bitfield", "p", 'i', "align # is_volatile", lower_get_bit_field},
    {"set_bitfield", "pi", 'i', "align # is_volatile", lower_set_bit_field},
    {"base_class_addr", "p", 'p', "nonnull [", lower_class_address, 1},
    {"derived_class_addr", "p", 'p', "nonnull [", lower_class_address, -1},
    {"vtable.address_point", "", 'p', "@ address_point", lower_address_point},
    {"vtable.get_vptr", "p", 'p', "", lower_identity, .builds_nothing = true},
    {"vtable.get_virtual_fn_addr", "p", 'p', "[", lower_virtual_function},
    {"vtable.get_type_info", "p", 'p', "", lower_type_info},
    {"vtt.address_point", "?p", 'p', "@ offset", lower_vtt_entry},
    {0},
};
