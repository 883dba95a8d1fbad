/* Sizes, offsets and LLVM types, for the 64-bit little-endian targets that module.c lets in. */
#include "lower.h"

#define SIZE_LIMIT ((uint64_t)1 << 48)

static uint64_t round_up(uint64_t size, uint64_t align) {
    return (size + align - 1) / align * align;
}

static uint64_t power_of_two_from(uint64_t size) {
    uint64_t power = 1;
    while (power < size)
        power *= 2;
    return power;
}

static void lay_out_integer(Lower *lower, const Type *type, Layout *layout) {
    uint64_t bytes = (type->bits + 7) / 8;
    if (bytes <= 8)
        layout->align = power_of_two_from(bytes);
    else
        layout->align = type->is_bit_precise && lower->is_x86 ? 8 : 16;
    layout->size = round_up(bytes, layout->align);
    layout->value = LLVMIntTypeInContext(lower->context, type->bits);
    layout->stored = LLVMIntTypeInContext(lower->context, (unsigned)(8 * layout->size));
    /* LLVM would align it to 16. */
    if (bytes > 8 && layout->align == 8)
        layout->memory = LLVMArrayType2(lower->i64, layout->size / 8);
}

static LLVMTypeRef float_type(LLVMContextRef context, const Type *type) {
    switch (type->bits) {
    case 16:
        return type->is_bfloat ? LLVMBFloatTypeInContext(context) : LLVMHalfTypeInContext(context);
    case 32:
        return LLVMFloatTypeInContext(context);
    case 64:
        return LLVMDoubleTypeInContext(context);
    case 80:
        return LLVMX86FP80TypeInContext(context);
    default:
        return LLVMFP128TypeInContext(context);
    }
}

static const Layout *include(Lower *lower, Layout *whole, Type *part) {
    const Layout *layout = layout_of(lower, part);
    if (layout->height >= whole->height)
        whole->height = layout->height + 1;
    whole->holds_nontrivial |= layout->holds_nontrivial;
    return layout;
}

static void check_size(Lower *lower, uint64_t size, uint64_t count) {
    if (count && size > SIZE_LIMIT / count)
        FAIL(lower, "a type is larger than 2^48 bytes");
}

static LLVMTypeRef record_type(Lower *lower, const Type *type, LLVMTypeRef *members,
                               unsigned count) {
    if (!type->name)
        return LLVMStructTypeInContext(lower->context, members, count, type->is_packed);
    LLVMTypeRef record = LLVMStructCreateNamed(
        lower->context,
        pool_printf(&lower->cir->pool, "%s.%s", type->kind == TYPE_UNION ? "union" : "struct",
                    type->name->text));
    LLVMStructSetBody(record, members, count, type->is_packed);
    return record;
}

static void lay_out_struct(Lower *lower, const Type *type, Layout *layout) {
    LLVMTypeRef *members = cir_alloc(lower->cir, type->count, sizeof(*members));
    layout->align = 1;
    for (size_t i = 0; i < type->count; i++) {
        const Layout *member = include(lower, layout, type->members[i].type);
        uint64_t align = type->is_packed ? 1 : member->align;
        layout->offsets[i] = round_up(layout->size, align);
        layout->size = layout->offsets[i] + member->size;
        check_size(lower, layout->size, 1);
        layout->align = align > layout->align ? align : layout->align;
        members[i] = member->memory;
    }
    layout->size = round_up(layout->size, layout->align);
    layout->value = record_type(lower, type, members, (unsigned)type->count);
}

/* A union's padding counts from the end of its most aligned member. */
static void lay_out_union(Lower *lower, const Type *type, Layout *layout) {
    Layout storage = {.align = 1};
    uint64_t padding = 0;
    for (size_t i = 0; i < type->count; i++) {
        const Layout *member = include(lower, layout, type->members[i].type);
        if (type->members[i].role == MEMBER_PADDING)
            padding = member->size;
        else if (member->align > storage.align ||
                 (member->align == storage.align && member->size > storage.size))
            storage = *member;
        layout->size = member->size > layout->size ? member->size : layout->size;
    }
    if (storage.size + padding > layout->size)
        layout->size = storage.size + padding;
    layout->align = type->is_packed ? 1 : storage.align;
    layout->size = round_up(layout->size, layout->align);
    LLVMTypeRef members[2];
    unsigned count = 0;
    if (storage.memory)
        members[count++] = storage.memory;
    if (layout->size > storage.size)
        members[count++] = LLVMArrayType2(lower->i8, layout->size - storage.size);
    layout->value = record_type(lower, type, members, count);
}

static void lay_out_sequence(Lower *lower, const Type *type, Layout *layout) {
    const Layout *element = include(lower, layout, type->element);
    check_size(lower, element->size, type->count);
    layout->size = element->size * type->count;
    layout->align = element->align;
    if (type->kind == TYPE_ARRAY) {
        layout->value = LLVMArrayType2(element->memory, type->count);
    } else if (type->kind == TYPE_VECTOR) {
        layout->value = LLVMVectorType(element->value, (unsigned)type->count);
        layout->size = layout->align =
            power_of_two_from((type->count * type->element->bits + 7) / 8);
    } else if (element->value == element->memory) {
        layout->value = pair_type(lower, element->value, element->value);
    } else {
        FAIL(lower, "complex numbers of %u-bit integers are not supported", type->element->bits);
    }
}

static void lay_out(Lower *lower, Type *type, Layout *layout) {
    switch (type->kind) {
    case TYPE_BOOL:
    case TYPE_INT:
        lay_out_integer(lower, type, layout);
        break;
    case TYPE_FLOAT:
    case TYPE_POINTER:
        layout->size = layout->align = power_of_two_from(type->bits / 8);
        layout->value = type->kind == TYPE_FLOAT ? float_type(lower->context, type) : lower->ptr;
        break;
    case TYPE_TOKEN:
        *layout = (Layout){.size = 16, .align = 8, .value = lower->token};
        break;
    case TYPE_VECTOR:
    case TYPE_COMPLEX:
    case TYPE_ARRAY:
        lay_out_sequence(lower, type, layout);
        break;
    case TYPE_STRUCT:
    case TYPE_UNION:
        if (type->is_incomplete)
            FAIL(lower, "the record '%s' is incomplete", type->name->text);
        layout->offsets = cir_alloc(lower->cir, type->count, sizeof(*layout->offsets));
        (type->kind == TYPE_UNION ? lay_out_union : lay_out_struct)(lower, type, layout);
        break;
    case TYPE_VOID:
    case TYPE_FUNCTION:
        FAIL(lower, "there is no value of %s type", type->kind == TYPE_VOID ? "void" : "function");
    }
}

Layout *layout_compute(Lower *lower, Type *type) {
    Layout layout = {.holds_nontrivial = type->is_nontrivial};
    if (++lower->depth <= CIR_NESTING_LIMIT)
        lay_out(lower, type, &layout);
    if (lower->depth-- > CIR_NESTING_LIMIT || layout.height > CIR_NESTING_LIMIT)
        FAIL(lower, "a type contains itself, or is nested more than %d deep", CIR_NESTING_LIMIT);
    if (!layout.stored)
        layout.stored = layout.value;
    if (!layout.memory)
        layout.memory = layout.stored;
    type->layout = cir_alloc(lower->cir, 1, sizeof(layout));
    *type->layout = layout;
    return type->layout;
}

uint64_t align_of(Lower *lower, Type *type) {
    uint64_t align = layout_of(lower, type)->align;
    return type->declared_align > align ? type->declared_align : align;
}

uint64_t stride_of(Lower *lower, Type *pointee) {
    if (pointee->kind == TYPE_VOID || pointee->kind == TYPE_FUNCTION)
        return 1;
    return layout_of(lower, pointee)->size;
}

bool types_agree(Lower *lower, Type *a, Type *b) {
    if (a == b)
        return true;
    if (a->kind == TYPE_VOID || b->kind == TYPE_VOID || is_aggregate(a) != is_aggregate(b))
        return false;
    const Layout *first = layout_of(lower, a), *second = layout_of(lower, b);
    return is_aggregate(a) ? first->size == second->size : first->value == second->value;
}

bool is_bytes(const Type *type) {
    if (type->kind == TYPE_ARRAY)
        type = type->element;
    return type->kind == TYPE_INT && type->bits == 8 && !type->is_signed;
}

bool is_nontrivial(Lower *lower, Type *type) {
    if (!is_aggregate(type))
        return false;
    /* Where the module gives a record's layout, that is the last word. */
    return type->declared_align ? type->is_nontrivial : layout_of(lower, type)->holds_nontrivial;
}
