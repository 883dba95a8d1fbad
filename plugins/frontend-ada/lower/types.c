/* LLVM types with the layouts that GCC chose. A record becomes a struct of those fields that fill
 * whole bytes at a fixed place; the others lie in its padding. A type whose size varies gives its
 * fixed beginning. */
#include "lower.h"

#include <string.h>

bool type_is_aggregate(const Node *type) {
    return type->kind == NODE_ARRAY_TYPE || type->kind == NODE_RECORD_TYPE ||
           type->kind == NODE_UNION_TYPE || type->kind == NODE_QUAL_UNION_TYPE;
}

bool type_is_compound(const Node *type) {
    return type_is_aggregate(type) || type->kind == NODE_COMPLEX_TYPE;
}

bool type_is_pointer(const Node *type) {
    return type->kind == NODE_POINTER_TYPE || type->kind == NODE_REFERENCE_TYPE;
}

uint64_t type_bytes(const Lower *lower, LLVMTypeRef type) {
    return LLVMABISizeOfType(lower->layout, type);
}

LLVMTypeRef type_integer(const Lower *lower, int64_t bits) {
    return LLVMIntTypeInContext(lower->context, bits > 0 ? (unsigned)bits : 1);
}

LLVMTypeRef type_of_value(Lower *lower, Node *type) {
    switch (type->kind) {
    case NODE_INTEGER_TYPE:
    case NODE_BOOLEAN_TYPE:
    case NODE_ENUMERAL_TYPE:
        return type_integer(lower, type->value);
    case NODE_POINTER_TYPE:
    case NODE_REFERENCE_TYPE:
        return lower->ptr;
    case NODE_REAL_TYPE:
        return type->value == 32   ? LLVMFloatTypeInContext(lower->context)
               : type->value == 64 ? LLVMDoubleTypeInContext(lower->context)
               : type->value == 80 ? LLVMX86FP80TypeInContext(lower->context)
                                   : LLVMFP128TypeInContext(lower->context);
    case NODE_COMPLEX_TYPE: {
        LLVMTypeRef part = type_of_value(lower, type->type);
        return LLVMStructTypeInContext(lower->context, (LLVMTypeRef[]){part, part}, 2, false);
    }
    case NODE_VOID_TYPE:
        return LLVMVoidTypeInContext(lower->context);
    default:
        lower_refuse(lower, "a value of the type '%s'", type->name ? type->name : "?");
    }
}

static LLVMTypeRef bytes_type(const Lower *lower, uint64_t count) {
    return LLVMArrayType2(lower->i8, count);
}

static uint64_t round_up(uint64_t size, uint64_t align) {
    return (size + align - 1) / align * align;
}

static LLVMTypeRef array_type(Lower *lower, const Node *type) {
    LLVMTypeRef element = type_in_memory(lower, type->type);
    uint64_t step = type_bytes(lower, element),
             bytes = type->size < 0 ? 0 : (uint64_t)type->size / 8;
    if (step == 0 || type->type->size < 0 || bytes % step != 0)
        return bytes_type(lower, bytes);
    return LLVMArrayType2(element, bytes / step);
}

/* ---- Records -------------------------------------------------------------------------------- */

typedef struct {
    Node *field;
    LLVMTypeRef type;
    uint64_t start, size; /* in bytes */
} Member;

static int member_order(const void *left, const void *right) {
    const Member *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return a->field < b->field ? -1 : 1;
}

/* The fields that get an element, in order. Of those that overlap, the largest does. */
static size_t choose_members(Lower *lower, const Node *record, Member *members) {
    size_t count = 0, kept = 0;
    for (size_t i = 0; i < record->count; i++) {
        Node *field = record->operands[i];
        if (field->value < 0 || field->value % 8 != 0)
            continue;
        LLVMTypeRef type = type_in_memory(lower, field->type);
        Member member = {field, type, (uint64_t)field->value / 8, type_bytes(lower, type)};
        bool fits = field->size < 0 || member.size * 8 <= (uint64_t)field->size;
        if (fits &&
            (record->size < 0 || (member.start + member.size) * 8 <= (uint64_t)record->size))
            members[count++] = member;
    }
    qsort(members, count, sizeof(*members), member_order);
    for (size_t i = 0; i < count; i++)
        if (!kept || members[i].start >= members[kept - 1].start + members[kept - 1].size)
            members[kept++] = members[i];
    return kept;
}

/* Units share a struct if they agree on its name and its elements. */
static LLVMTypeRef named_struct(Lower *lower, const char *name, LLVMTypeRef *elements,
                                unsigned count, bool packed) {
    if (!name)
        return LLVMStructTypeInContext(lower->context, elements, count, packed);
    LLVMTypeRef type = LLVMGetTypeByName2(lower->context, name);
    bool same = type && LLVMCountStructElementTypes(type) == count &&
                (bool)LLVMIsPackedStruct(type) == packed;
    for (unsigned i = 0; same && i < count; i++)
        same = LLVMStructGetTypeAtIndex(type, i) == elements[i];
    if (!same) {
        type = LLVMStructCreateNamed(lower->context, name);
        LLVMStructSetBody(type, elements, count, packed);
    }
    return type;
}

static LLVMTypeRef record_type(Lower *lower, Node *record) {
    /* Subtypes of a record share its fields. */
    Node *owner = record->count ? record->operands[0]->operands[0] : NULL;
    if (owner && owner != record && owner->size == record->size)
        return type_in_memory(lower, owner);

    Member *members = pool_alloc(&lower->pool, record->count + 1, sizeof(Member));
    size_t count = choose_members(lower, record, members);
    uint64_t align = 1, end = 0;
    bool packed = false;
    for (size_t i = 0; i < count; i++) {
        unsigned own = LLVMABIAlignmentOfType(lower->layout, members[i].type);
        packed |= members[i].start % own != 0;
        align = own > align ? own : align;
    }
    uint64_t size = record->size < 0 ? 0 : ((uint64_t)record->size + 7) / 8;
    packed |= size % align != 0;

    LLVMTypeRef *elements = pool_alloc(&lower->pool, 2 * count + 1, sizeof(LLVMTypeRef));
    unsigned used = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned own = packed ? 1 : LLVMABIAlignmentOfType(lower->layout, members[i].type);
        if (round_up(end, own) != members[i].start)
            elements[used++] = bytes_type(lower, members[i].start - end);
        if (owner == record) {
            int *index = members[i].field->lowered = pool_alloc(&lower->pool, 1, sizeof(int));
            *index = (int)used;
        }
        elements[used++] = members[i].type;
        end = members[i].start + members[i].size;
    }
    if (round_up(end, packed ? 1 : align) < size)
        elements[used++] = bytes_type(lower, size - end);
    return named_struct(lower, record->name, elements, used, packed);
}

int type_field_index(Lower *lower, const Node *field) {
    Node *record = field->operands[0];
    if (!record || record->kind != NODE_RECORD_TYPE)
        return -1;
    type_in_memory(lower, record);
    return field->lowered ? *(const int *)field->lowered : -1;
}

static LLVMTypeRef memory_type(Lower *lower, Node *type) {
    switch (type->kind) {
    case NODE_ARRAY_TYPE:
        return array_type(lower, type);
    case NODE_RECORD_TYPE:
    case NODE_UNION_TYPE:
    case NODE_QUAL_UNION_TYPE:
        return record_type(lower, type);
    case NODE_REAL_TYPE:
    case NODE_POINTER_TYPE:
    case NODE_REFERENCE_TYPE:
    case NODE_COMPLEX_TYPE:
        return type_of_value(lower, type);
    default: {
        uint64_t bytes = type->size < 0 ? 0 : ((uint64_t)type->size + 7) / 8;
        bool is_integer = type->value > 0 && bytes && bytes <= 16 && !(bytes & (bytes - 1));
        return is_integer ? type_integer(lower, (int64_t)bytes * 8) : bytes_type(lower, bytes);
    }
    }
}

LLVMTypeRef type_in_memory(Lower *lower, Node *type) {
    if (!type->lowered)
        type->lowered = memory_type(lower, type);
    return type->lowered;
}

LLVMTypeRef type_of_object(Lower *lower, Node *type, int64_t size) {
    LLVMTypeRef own = type_in_memory(lower, type);
    uint64_t has = type_bytes(lower, own), needs = size < 0 ? 0 : ((uint64_t)size + 7) / 8;
    if (needs <= has)
        return own;
    return LLVMStructTypeInContext(lower->context,
                                   (LLVMTypeRef[]){own, bytes_type(lower, needs - has)}, 2, true);
}
