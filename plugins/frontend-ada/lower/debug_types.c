/* Debug information for types, as GCC laid them out and under GNAT's encoded names, which gdb
 * decodes. A field whose place varies is left out. */
#include "lower.h"

#include <string.h>

/* DWARF's numbers. */
enum { TAG_STRUCTURE = 0x13, TAG_UNION = 0x17 };
enum {
    AS_BOOLEAN = 2,
    AS_COMPLEX = 3,
    AS_FLOAT = 4,
    AS_SIGNED = 5,
    AS_UNSIGNED = 7,
    AS_CHARACTER = 8
};

static const char *name_of(const Node *node) {
    return node->name ? node->name : "";
}

static uint64_t size_of(Lower *lower, Node *type) {
    return 8 * type_bytes(lower, type_in_memory(lower, type));
}

static LLVMMetadataRef basic_type(Lower *lower, Node *type) {
    bool is_unsigned = node_has(type, IS_UNSIGNED);
    unsigned encoding = type->kind == NODE_COMPLEX_TYPE        ? AS_COMPLEX
                        : type->kind == NODE_REAL_TYPE         ? AS_FLOAT
                        : type->kind == NODE_BOOLEAN_TYPE      ? AS_BOOLEAN
                        : text_equals(type->name, "character") ? AS_CHARACTER
                        : is_unsigned                          ? AS_UNSIGNED
                                                               : AS_SIGNED;
    const char *name = type->name && type->kind != NODE_ENUMERAL_TYPE ? type->name
                       : is_unsigned                                  ? "unsigned"
                                                                      : "integer";
    return LLVMDIBuilderCreateBasicType(lower->debug, name, strlen(name), size_of(lower, type),
                                        encoding, LLVMDIFlagZero);
}

static LLVMMetadataRef enumeration_type(Lower *lower, Node *type) {
    LLVMMetadataRef *literals = pool_alloc(&lower->pool, type->count, sizeof(LLVMMetadataRef));
    for (size_t i = 0; i < type->count; i++) {
        const Node *literal = type->operands[i];
        literals[i] =
            LLVMDIBuilderCreateEnumerator(lower->debug, name_of(literal), strlen(name_of(literal)),
                                          literal->value, node_has(type, IS_UNSIGNED));
    }
    return LLVMDIBuilderCreateEnumerationType(lower->debug, NULL, name_of(type),
                                              strlen(name_of(type)), NULL, 0, size_of(lower, type),
                                              0, literals, type->count, basic_type(lower, type));
}

static LLVMMetadataRef array_type(Lower *lower, Node *type) {
    LLVMMetadataRef element = debug_type(lower, type->type);
    int64_t step = type->type->size;
    LLVMMetadataRef range = LLVMDIBuilderGetOrCreateSubrange(
        lower->debug, type->value, type->size > 0 && step > 0 ? type->size / step : 0);
    return LLVMDIBuilderCreateArrayType(lower->debug, size_of(lower, type), 0, element, &range, 1);
}

static LLVMMetadataRef member_of(Lower *lower, LLVMMetadataRef record, const Node *field) {
    const char *name = name_of(field);
    LLVMMetadataRef type = debug_type(lower, field->type);
    uint64_t position = (uint64_t)field->value, size = size_of(lower, field->type);
    if (position % 8 == 0 && (field->size < 0 || (uint64_t)field->size >= size))
        return LLVMDIBuilderCreateMemberType(lower->debug, record, name, strlen(name), NULL, 0,
                                             size, 0, position, LLVMDIFlagZero, type);
    if (type_is_aggregate(field->type) || field->size <= 0)
        return NULL;
    return LLVMDIBuilderCreateBitFieldMemberType(lower->debug, record, name, strlen(name), NULL, 0,
                                                 (uint64_t)field->size, position, position / 8 * 8,
                                                 LLVMDIFlagZero, type);
}

/* When a stand-in is replaced, LLVM may merge and free the nodes that led to it. So whatever refers
 * to a record gets its stand-in, and all are replaced at the very end. */
static LLVMMetadataRef record_type(Lower *lower, Node *type) {
    Node *owner = type->count ? type->operands[0]->operands[0] : NULL;
    if (owner && owner != type && owner->size == type->size)
        return debug_type(lower, owner);
    const char *name = name_of(type);
    bool is_union = type->kind != NODE_RECORD_TYPE;
    uint64_t size = size_of(lower, type);
    LLVMMetadataRef stand_in = LLVMDIBuilderCreateReplaceableCompositeType(
        lower->debug, is_union ? TAG_UNION : TAG_STRUCTURE, name, strlen(name), NULL, NULL, 0, 0,
        size, 0, LLVMDIFlagZero, "", 0);
    type->described = stand_in;
    LLVMMetadataRef *members = pool_alloc(&lower->pool, type->count + 1, sizeof(LLVMMetadataRef));
    unsigned count = 0;
    for (size_t i = 0; i < type->count; i++)
        if (type->operands[i]->value >= 0 &&
            (members[count] = member_of(lower, stand_in, type->operands[i])))
            count++;
    LLVMMetadataRef record =
        is_union ? LLVMDIBuilderCreateUnionType(lower->debug, NULL, name, strlen(name), NULL, 0,
                                                size, 0, LLVMDIFlagZero, members, count, 0, "", 0)
                 : LLVMDIBuilderCreateStructType(lower->debug, NULL, name, strlen(name), NULL, 0,
                                                 size, 0, LLVMDIFlagZero, NULL, members, count, 0,
                                                 NULL, "", 0);
    VEC_PUSH(lower->records, (StandIn){stand_in, record});
    return stand_in;
}

static LLVMMetadataRef describe(Lower *lower, Node *type) {
    if (type_is_pointer(type))
        return LLVMDIBuilderCreatePointerType(
            lower->debug, type->type ? debug_type(lower, type->type) : NULL, 64, 0, 0, "", 0);
    if (type->kind == NODE_ARRAY_TYPE)
        return array_type(lower, type);
    if (type_is_aggregate(type))
        return record_type(lower, type);
    if (type->kind == NODE_ENUMERAL_TYPE && type->count)
        return enumeration_type(lower, type);
    bool is_number = type->value > 0 || type->kind == NODE_COMPLEX_TYPE;
    return is_number && type->size > 0 ? basic_type(lower, type) : NULL;
}

void debug_finish_types(Lower *lower) {
    for (size_t i = 0; i < lower->records.count; i++)
        LLVMMetadataReplaceAllUsesWith(lower->records.items[i].stand_in,
                                       lower->records.items[i].record);
    free(lower->records.items);
}

LLVMMetadataRef debug_type(Lower *lower, Node *type) {
    if (!type->described)
        type->described = describe(lower, type);
    return type->described;
}
