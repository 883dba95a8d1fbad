/* Sizes, offsets and register parts of types, in x86-64's data layout. LLVM's own layout queries
 * fill a cache that threads would share. */
#include "lowering.h"

#include <string.h>

const Shape shape_void = {.kind = SHAPE_AGGREGATE, .alignment = 1, .parts = &(const Part){0}};

static uint32_t power_of_two_from(uint64_t size) {
    uint32_t power = 1;
    while (power < size && power < 1U << 30)
        power *= 2;
    return power;
}

static uint64_t round_up(uint64_t size, uint32_t alignment) {
    return (size + alignment - 1) & ~(uint64_t)(alignment - 1);
}

static Shape *shape_create(Lowering *l, ShapeKind kind, uint64_t bits, uint32_t most_alignment) {
    Shape *shape = pool_alloc(&l->pool, 1, sizeof(*shape));
    uint32_t alignment = power_of_two_from((bits + 7) / 8);
    *shape = (Shape){.kind = kind, .bits = (uint32_t)bits, .storable = true};
    shape->alignment = alignment < most_alignment ? alignment : most_alignment;
    shape->size = round_up((bits + 7) / 8, shape->alignment);
    return shape;
}

/* Cuts a scalar or a vector into parts of `width` bits. */
static Shape *cut(Lowering *l, Shape *shape, unsigned width, bool xmm, Passage passage) {
    uint32_t count = (shape->bits + width - 1) / width;
    if (count > MAX_PARTS)
        return shape;
    Part *parts = pool_alloc(&l->pool, count, sizeof(*parts));
    for (uint32_t i = 0; i < count; i++) {
        unsigned left = shape->bits - i * width;
        parts[i] = (Part){i * width / 8, (uint8_t)(left < width ? left : width), xmm, passage};
    }
    shape->parts = parts;
    shape->part_count = count;
    return shape;
}

const Shape *shape_integer(Lowering *l, unsigned bits) {
    if (bits < COUNT_OF(l->integers) && l->integers[bits])
        return l->integers[bits];
    const Shape *shape =
        cut(l, shape_create(l, bits <= 64 ? SHAPE_INT : SHAPE_WIDE, bits, 16), 64, false,
            bits <= 64    ? PASS_INT
            : bits == 128 ? PASS_PAIR
                          : PASS_NEVER);
    if (bits < COUNT_OF(l->integers))
        l->integers[bits] = shape;
    return shape;
}

const Shape *shape_float(Lowering *l, unsigned bits) {
    const Shape **known = &l->floats[bits == 64];
    if (!*known)
        *known = cut(l, shape_create(l, SHAPE_FLOAT, bits, 16), 64, true, PASS_FLOAT);
    return *known;
}

const Shape *shape_x87(Lowering *l) {
    if (!l->x87)
        l->x87 = cut(l, shape_create(l, SHAPE_X87, 80, 16), 64, false, PASS_X87);
    return l->x87;
}

const Shape *shape_quad(Lowering *l) {
    if (!l->quad)
        l->quad = cut(l, shape_create(l, SHAPE_QUAD, 128, 16), 128, true, PASS_VECTOR);
    return l->quad;
}

static const Shape *shape_vector(Lowering *l, LLVMTypeRef type) {
    const Shape *element = shape_of_type(l, LLVMGetElementType(type));
    unsigned count = LLVMGetVectorSize(type);
    Shape *shape = shape_create(l, SHAPE_OTHER, (uint64_t)count * element->bits, UINT32_MAX);
    shape->element = element;
    shape->count = count;
    if ((element->kind != SHAPE_INT && element->kind != SHAPE_FLOAT) || count > MAX_PARTS)
        return shape;
    if (count > 1 && is_machine_width(element->bits)) {
        shape->kind = SHAPE_PACKED;
        /* Longer vectors are passed in ways that depend on the processor's features. */
        return cut(l, shape, 128, true, shape->bits <= 128 ? PASS_VECTOR : PASS_NEVER);
    }
    shape->kind = SHAPE_LANES;
    shape->storable = count == 1;
    return cut(l, shape, element->bits, element->parts[0].xmm,
               count == 1 ? element->parts[0].passage : PASS_NEVER);
}

/* False if the aggregate can no longer be in registers. */
static bool add_parts(Shape *shape, Part *parts, const Shape *member, uint64_t offset) {
    if (!member->parts || shape->part_count + member->part_count > MAX_PARTS)
        return false;
    shape->storable &= member->storable;
    for (uint32_t i = 0; i < member->part_count; i++) {
        parts[shape->part_count] = member->parts[i];
        parts[shape->part_count++].offset += (uint32_t)offset;
    }
    return true;
}

static const Shape *with_parts(Lowering *l, Shape *shape, const Part *parts, bool fits) {
    if (fits)
        shape->parts = memcpy(pool_alloc(&l->pool, shape->part_count, sizeof(*parts)), parts,
                              shape->part_count * sizeof(*parts));
    return shape;
}

static const Shape *shape_array(Lowering *l, LLVMTypeRef type) {
    Shape *shape = shape_create(l, SHAPE_AGGREGATE, 0, 1);
    shape->element = shape_of_type(l, LLVMGetElementType(type));
    uint64_t length = LLVMGetArrayLength2(type);
    shape->alignment = shape->element->alignment;
    shape->size = length * shape->element->size;
    Part parts[MAX_PARTS];
    bool fits = length <= MAX_PARTS;
    for (uint64_t i = 0; fits && i < length; i++)
        fits = add_parts(shape, parts, shape->element, i * shape->element->size);
    return with_parts(l, shape, parts, fits);
}

static const Shape *shape_struct(Lowering *l, LLVMTypeRef type) {
    Shape *shape = shape_create(l, SHAPE_AGGREGATE, 0, 1);
    unsigned count = LLVMCountStructElementTypes(type);
    Field *fields = pool_alloc(&l->pool, count, sizeof(*fields));
    Part parts[MAX_PARTS];
    bool fits = true, packed = LLVMIsPackedStruct(type);
    for (unsigned i = 0; i < count; i++) {
        const Shape *member = shape_of_type(l, LLVMStructGetTypeAtIndex(type, i));
        uint32_t alignment = packed ? 1 : member->alignment;
        fields[i] = (Field){member, round_up(shape->size, alignment), shape->part_count};
        shape->size = fields[i].offset + member->size;
        shape->alignment = alignment > shape->alignment ? alignment : shape->alignment;
        fits = fits && add_parts(shape, parts, member, fields[i].offset);
    }
    shape->size = round_up(shape->size, shape->alignment);
    shape->fields = fields;
    return with_parts(l, shape, parts, fits);
}

static const Shape *shape_compute(Lowering *l, LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMVoidTypeKind:
        return &shape_void;
    case LLVMIntegerTypeKind:
        return shape_integer(l, LLVMGetIntTypeWidth(type));
    case LLVMPointerTypeKind:
        if (LLVMGetPointerAddressSpace(type))
            refuse(l, "a pointer to another address space");
        return shape_integer(l, 64);
    case LLVMHalfTypeKind:
    case LLVMBFloatTypeKind:
        return shape_create(l, SHAPE_OTHER, 16, 16);
    case LLVMFloatTypeKind:
        return shape_float(l, 32);
    case LLVMDoubleTypeKind:
        return shape_float(l, 64);
    case LLVMX86_FP80TypeKind:
        return shape_x87(l);
    case LLVMFP128TypeKind:
        return shape_quad(l);
    case LLVMVectorTypeKind:
        return shape_vector(l, type);
    case LLVMArrayTypeKind:
        return shape_array(l, type);
    case LLVMStructTypeKind:
        return shape_struct(l, type);
    default:
        refuse(l, "an unknown type");
    }
}

const Shape *shape_find(Lowering *l, LLVMTypeRef type) {
    const Shape *shape = memo_get(&l->shapes, type);
    if (!shape) {
        shape = shape_compute(l, type);
        memo_put(&l->shapes, type, shape);
    }
    return shape;
}
