/* Types. CBMC lays a record's members end to end, so every gap becomes a member. */
#include "translate.h"

#include <stdio.h>

#define STREAM "_IO_FILE"

static Irep *keep_scalar(Translator *t, struct Irep *type, uint32_t bits) {
    type->bits = bits;
    return irep_keep(&t->ireps, type);
}

Irep *type_scalar(Translator *t, Shape shape, uint32_t bits) {
    return keep_scalar(t, NODE(t, shape, NULL, irep_decimal(&t->ireps, bits)), bits);
}

Irep *type_float(Translator *t, uint32_t bits) {
    static const struct {
        uint32_t bits, fraction;
    } formats[] = {{16, 10}, {32, 23}, {64, 52}, {79, 63}, {128, 112}};
    size_t i = 0;
    while (i + 1 < COUNT_OF(formats) && formats[i].bits != bits)
        i++;
    Irep *fraction = irep_decimal(&t->ireps, formats[i].fraction);
    return keep_scalar(t, NODE(t, IREP_FLOAT, NULL, irep_decimal(&t->ireps, bits), fraction), bits);
}

Irep *type_pointer(Translator *t, Irep *target) {
    size_t known = map_get(&t->pointer_types, target);
    if (known != MAP_ABSENT)
        return (Irep *)known; // NOLINT(performance-no-int-to-ptr)
    Irep *type = keep_scalar(t, NODE(t, IREP_POINTER, NULL, target, TEXT(t, "64")), 64);
    map_put(&t->pointer_types, target, (size_t)type);
    return type;
}

Irep *type_array(Translator *t, Irep *element, uint64_t count) {
    return irep_keep(&t->ireps,
                     NODE(t, IREP_ARRAY_TYPE, NULL, element, number(t, t->index, count)));
}

static Irep *type_bit_field(Translator *t, Irep *base, uint32_t bits) {
    return keep_scalar(t, NODE(t, IREP_BIT_FIELD, NULL, base, irep_decimal(&t->ireps, bits)), bits);
}

Irep *type_code(Translator *t, Irep *result, Irep *const *parameters, size_t count, bool variadic) {
    IrepList parts = {0};
    for (size_t i = 0; i < count; i++) {
        bool is_named = parameters[i]->shape == IREP_PARAMETER;
        VEC_PUSH(parts, is_named ? parameters[i] : LEAF(t, IREP_PARAMETER, parameters[i]));
    }
    VEC_PUSH(parts, variadic ? TEXT(t, "1") : NULL);
    Irep *list = irep_make(&t->ireps, IREP_LIST, NULL, parts.items, count, 1);
    free((void *)parts.items);
    return irep_keep(&t->ireps, NODE(t, IREP_CODE_TYPE, NULL, list, result));
}

static Irep *type_function(Translator *t, const TreeType *type) {
    IrepList parameters = {0};
    for (size_t i = 0; i < type->field_count; i++)
        VEC_PUSH(parameters, type_of(t, type->fields[i].type));
    Irep *code = type_code(t, type_of(t, type->target), parameters.items, parameters.count,
                           type->is_variadic);
    free((void *)parameters.items);
    return code;
}

static const char *tag_of(Translator *t, const TreeType *record) {
    return pool_printf(&t->pool, "tag-%s", record->name);
}

static Irep *type_tag(Translator *t, const TreeType *record) {
    Shape shape = record->kind == TREE_STRUCT ? IREP_STRUCT_TAG : IREP_UNION_TAG;
    return irep_keep(&t->ireps, NODE(t, shape, NULL, TEXT(t, tag_of(t, record))));
}

/* FILE stays incomplete while it is only pointed to, so that it agrees with that of CBMC's library.
 */
static bool is_stream(const TreeType *type) {
    return type->kind == TREE_STRUCT && text_equals(type->name, STREAM);
}

static Irep *translate_type(Translator *t, const TreeType *type) {
    switch (type->kind) {
    case TREE_VOID:
        return t->empty;
    case TREE_BOOL:
        return type_scalar(t, IREP_C_BOOL, 8);
    case TREE_INTEGER:
        return type_scalar(t, type->is_signed ? IREP_SIGNED : IREP_UNSIGNED, type->bits);
    case TREE_FLOAT:
        if (type->bits != 80)
            return type_float(t, type->bits);
        /* CBMC has no format with an explicit leading bit, so memory holds the bytes. */
        return t->x87;
    case TREE_POINTER:
        /* A type is spelt out at each use, so those of functions must not nest. Calls cast. */
        if (type->target->kind == TREE_FUNCTION)
            return type_pointer(t, type_code(t, t->empty, NULL, 0, false));
        return type_pointer(t, (is_stream(type->target) ? type_tag : type_of)(t, type->target));
    case TREE_ARRAY:
        return type_array(t, type_of(t, type->target), type->count);
    case TREE_STRUCT:
    case TREE_UNION:
        return type_tag(t, type);
    case TREE_FUNCTION:
        return type_function(t, type);
    case TREE_VA_LIST:
        /* The first element points into CBMC's array of pointers to the arguments. */
        return type_array(t, type_pointer(t, t->address), type->size / 8);
    }
    return t->empty;
}

Irep *type_of(Translator *t, const TreeType *type) {
    if (!t->types[type->id].irep)
        t->types[type->id].irep = translate_type(t, type);
    return t->types[type->id].irep;
}

Irep *type_of_global(Translator *t, const TreeSymbol *global) {
    Irep *type = library_type(t, global);
    return type ? type : type_of(t, global->type);
}

Irep *type_stream(Translator *t) {
    return type_pointer(t, type_tag(t, &(TreeType){.kind = TREE_STRUCT, .name = STREAM}));
}

Irep *type_working(Translator *t, Irep *stored) {
    switch (stored->shape) {
    case IREP_C_BOOL:
        return t->truth;
    case IREP_BIT_FIELD:
        return stored->parts[0];
    case IREP_X87_BYTES:
        return type_float(t, 79);
    default:
        return stored;
    }
}

static void add_member(Translator *t, TypeInfo *info, Member member) {
    char padding[32];
    (void)snprintf(padding, sizeof(padding), "$pad%zu", info->members.count);
    bool is_named = member.field && member.field->name;
    member.name = irep_keep(&t->ireps, TEXT(t, is_named ? member.field->name : padding));
    VEC_PUSH(info->members, member);
}

/* Fills the bits from `start` to `end`. Only bit-fields may begin or end inside a byte. */
static void add_padding(Translator *t, TypeInfo *info, uint64_t start, uint64_t end) {
    while (start < end) {
        uint64_t bits = end - start;
        Irep *type = NULL;
        if (start % 8 || bits < 8) {
            bits = bits < 8 - start % 8 ? bits : 8 - start % 8;
            type = type_bit_field(t, t->byte, (uint32_t)bits);
        } else {
            bits -= bits % 8;
            type = bits <= 64 ? type_scalar(t, IREP_UNSIGNED, (uint32_t)bits)
                              : type_array(t, t->byte, bits / 8);
        }
        add_member(t, info, (Member){.type = type, .bits = bits});
        start += bits;
    }
}

const TypeInfo *type_record(Translator *t, const TreeType *record) {
    TypeInfo *info = &t->types[record->id];
    if (info->field_member)
        return info;
    info->field_member = pool_alloc(&t->pool, record->field_count + 1, sizeof(uint32_t));
    bool is_struct = record->kind == TREE_STRUCT;
    uint64_t end = 0;
    for (size_t i = 0; i < record->field_count; i++) {
        const TreeField *field = &record->fields[i];
        Member member = {NULL, type_of(t, field->type), field, field->type->size * 8};
        if (field->bit_width) {
            Irep *base = field->type->kind == TREE_BOOL ? t->byte : member.type;
            member.type = type_bit_field(t, base, field->bit_width);
            member.bits = field->bit_width;
        }
        if (is_struct)
            add_padding(t, info, end, field->bit_offset);
        info->field_member[i] = (uint32_t)info->members.count;
        add_member(t, info, member);
        if (field->bit_offset + member.bits > end)
            end = field->bit_offset + member.bits;
    }
    if (end < record->size * 8)
        add_padding(t, info, is_struct ? end : 0, record->size * 8);
    return info;
}

/* With no `info`, the record is incomplete. */
static void write_record(Translator *t, const TreeType *record, const TypeInfo *info) {
    IrepList components = {0};
    for (size_t i = 0; info && i < info->members.count; i++) {
        const Member *member = &info->members.items[i];
        bool is_padding = !member->field || !member->field->name;
        VEC_PUSH(components, NODE(t, IREP_COMPONENT, member->type, member->name, member->name,
                                  is_padding ? TEXT(t, "1") : NULL));
    }
    Irep *list = irep_make(&t->ireps, IREP_LIST, NULL, components.items, components.count, 0);
    free((void *)components.items);
    Shape shape = record->kind == TREE_STRUCT ? IREP_STRUCT_TYPE : IREP_UNION_TYPE;
    Irep *type = NODE(t, shape, NULL, list, TEXT(t, record->name), info ? NULL : TEXT(t, "1"));
    entry_write(t, (Entry){.name = tag_of(t, record),
                           .base_name = record->name,
                           .type = type,
                           .flags = IS_TYPE});
}

void types_write(Translator *t) {
    const TreeType *stream = NULL;
    for (size_t i = 0; i < t->program->types.count; i++) {
        const TreeType *type = t->program->types.items[i];
        if (is_stream(type))
            stream = type;
        else if (tree_is_record(type))
            write_record(t, type, type_record(t, type));
    }
    bool is_needed = stream && t->types[stream->id].irep;
    write_record(t, &(TreeType){.kind = TREE_STRUCT, .name = STREAM},
                 is_needed ? type_record(t, stream) : NULL);
}

void types_start(Translator *t) {
    t->nil = irep_keep(&t->ireps, LEAF(t, IREP_NIL, NULL));
    t->empty = irep_keep(&t->ireps, LEAF(t, IREP_EMPTY, NULL));
    t->truth = irep_keep(&t->ireps, LEAF(t, IREP_TRUTH, NULL));
    t->byte = type_scalar(t, IREP_UNSIGNED, 8);
    t->character = type_scalar(t, IREP_SIGNED, 8);
    t->integer = type_scalar(t, IREP_SIGNED, 32);
    t->index = type_scalar(t, IREP_SIGNED, 64);
    t->size = type_scalar(t, IREP_UNSIGNED, 64);
    t->address = type_pointer(t, t->empty);
    t->x87 =
        keep_scalar(t, NODE(t, IREP_X87_BYTES, NULL, TEXT(t, "128"), TEXT(t, "x87_bytes")), 128);
}
