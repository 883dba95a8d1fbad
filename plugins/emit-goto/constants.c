/* Numbers, strings, zeros and aggregates, for initialisers and expressions alike. */
#include "translate.h"

#include <string.h>

/* An array's zeros are spelt out unless they outnumber its other elements by this many. */
#define SPELT_ZEROS 4096

/* CBMC wants capitals and no leading zeros. */
static Irep *hexadecimal(Translator *t, TreeBits bits) {
    char digits[33] = "";
    char *first = digits + sizeof(digits) - 1;
    do
        *--first = "0123456789ABCDEF"[bits & 15];
    while (bits >>= 4);
    return TEXT(t, first);
}

Irep *number(Translator *t, Irep *type, TreeBits bits) {
    if (type->shape == IREP_TRUTH)
        return NODE(t, IREP_CONSTANT, type, TEXT(t, bits ? "true" : "false"));
    if (type->shape == IREP_POINTER)
        return bits ? convert(t, number(t, t->size, bits), type)
                    : NODE(t, IREP_CONSTANT, type, TEXT(t, "NULL"));
    return NODE(t, IREP_CONSTANT, type, hexadecimal(t, bits & tree_mask(type->bits)));
}

Irep *size_hint(Translator *t, uint64_t size, Irep *type) {
    return NODE(t, IREP_CONSTANT, t->size, hexadecimal(t, size), type);
}

/* Of a scalar, or of an array of them. */
static Irep *plain_zero(Translator *t, Irep *type) {
    if (type->shape != IREP_ARRAY_TYPE)
        return number(t, type, 0);
    return NODE(t, IREP_ARRAY_OF, type, plain_zero(t, type->parts[0]));
}

static Irep *member_zero(Translator *t, const Member *member) {
    bool is_plain = !member->field || member->field->bit_width;
    return is_plain ? plain_zero(t, member->type) : zero_of(t, member->field->type);
}

/* A value in an aggregate, where a string stands for its contents. */
static Irep *element(Translator *t, const TreeExpr *value, Irep *type) {
    if (value->op == TREE_NUMBER && type->shape == IREP_BIT_FIELD)
        return number(t, type, value->bits);
    return convert(t, stored_value(t, value), type);
}

static Irep *struct_value(Translator *t, const TreeType *type, TreeExpr *const *given,
                          size_t count) {
    const TypeInfo *info = type_record(t, type);
    IrepList values = {0};
    for (size_t i = 0; i < info->members.count; i++) {
        const Member *member = &info->members.items[i];
        size_t field = member->field ? (size_t)(member->field - type->fields) : count;
        VEC_PUSH(values,
                 field < count ? element(t, given[field], member->type) : member_zero(t, member));
    }
    Irep *value =
        irep_make(&t->ireps, IREP_STRUCT, type_of(t, type), values.items, values.count, 0);
    free((void *)values.items);
    return value;
}

/* CBMC leaves unknown what a union's member does not cover, so this takes one that covers all. */
static Irep *union_zero(Translator *t, const TreeType *type) {
    const TypeInfo *info = type_record(t, type);
    for (size_t i = 0; i < info->members.count; i++) {
        const Member *member = &info->members.items[i];
        if (member->bits == type->size * 8)
            return NODE(t, IREP_UNION, type_of(t, type), member_zero(t, member), member->name);
    }
    return LEAF(t, IREP_UNKNOWN, type_of(t, type)); /* it has no bytes */
}

Irep *zero_of(Translator *t, const TreeType *type) {
    switch (type->kind) {
    case TREE_STRUCT:
        return struct_value(t, type, NULL, 0);
    case TREE_UNION:
        return union_zero(t, type);
    case TREE_ARRAY:
        return NODE(t, IREP_ARRAY_OF, type_of(t, type), zero_of(t, type->target));
    default:
        return plain_zero(t, type_of(t, type));
    }
}

/* Zeros of `type`, but for `start` at their start. */
static Irep *over_zeros(Translator *t, const TreeType *type, Irep *start) {
    return NODE(t, IREP_BYTE_UPDATE, type_of(t, type), zero_of(t, type), number(t, t->index, 0),
                start, TEXT(t, "8"));
}

/* Takes over the first elements. */
static Irep *array_value(Translator *t, const TreeType *type, IrepList first) {
    if (!first.count)
        return zero_of(t, type);
    if (type->count - first.count <= first.count + SPELT_ZEROS)
        for (Irep *zero = zero_of(t, type->target); first.count < type->count;)
            VEC_PUSH(first, zero);
    Irep *spelt = type_array(t, type_of(t, type->target), first.count);
    Irep *value = irep_make(&t->ireps, IREP_ARRAY, spelt, first.items, first.count, 0);
    free((void *)first.items);
    return first.count == type->count ? value : over_zeros(t, type, value);
}

Irep *list_value(Translator *t, const TreeExpr *list) {
    const TreeType *type = list->type;
    if (!list->count)
        return zero_of(t, type);
    if (type->kind == TREE_STRUCT)
        return struct_value(t, type, list->operands, list->count);
    if (type->kind == TREE_UNION) {
        const TypeInfo *info = type_record(t, type);
        const Member *member = &info->members.items[info->field_member[list->field]];
        Irep *value = element(t, list->operands[0], member->type);
        if (member->bits == type->size * 8)
            return NODE(t, IREP_UNION, type_of(t, type), value, member->name);
        if (member->bits % 8) {
            uint32_t whole_bytes = (uint32_t)(member->bits + 7) / 8 * 8;
            value = convert(t, value, type_scalar(t, IREP_UNSIGNED, (uint32_t)member->bits));
            value = convert(t, value, type_scalar(t, IREP_UNSIGNED, whole_bytes));
        }
        return over_zeros(t, type, value);
    }
    IrepList elements = {0};
    for (size_t i = 0; i < list->count; i++)
        VEC_PUSH(elements, stored_value(t, list->operands[i]));
    return array_value(t, type, elements);
}

static Irep *literal(Translator *t, const char *text) {
    return NODE(t, IREP_STRING, type_array(t, t->character, strlen(text) + 1), TEXT(t, text));
}

Irep *text_pointer(Translator *t, const char *text) {
    return address_of(t,
                      NODE(t, IREP_INDEX, t->character, literal(t, text), number(t, t->index, 0)));
}

/* Whether CBMC's literals can say it: signed ASCII with a NUL at its end alone. */
static bool is_literal(const TreeExpr *string) {
    size_t length = 0;
    while (length < string->type->count && (signed char)string->bytes[length] > 0)
        length++;
    return length + 1 == string->type->count && !string->bytes[length] &&
           string->type->target->is_signed;
}

Irep *string_value(Translator *t, const TreeExpr *string) {
    if (is_literal(string))
        return literal(t, string->bytes);
    size_t length = string->type->count;
    while (length && !string->bytes[length - 1])
        length--;
    IrepList bytes = {0};
    for (size_t i = 0; i < length; i++)
        VEC_PUSH(bytes, number(t, type_of(t, string->type->target), (uint8_t)string->bytes[i]));
    return array_value(t, string->type, bytes);
}

Irep *string_place(Translator *t, const TreeExpr *string) {
    if (is_literal(string))
        return literal(t, string->bytes);
    /* Equal strings share a variable, so that each use of one literal has the same address. */
    uint64_t hash = hash_bytes(string->type->id, string->bytes, string->type->count);
    const TreeExpr *first = NULL;
    for (;; hash += 2) {
        size_t found = map_get(&t->strings, map_key_of(hash));
        first = found == MAP_ABSENT ? NULL
                                    : (const TreeExpr *)found; // NOLINT(performance-no-int-to-ptr)
        if (!first || tree_equal(first, string))
            break;
    }
    Entry entry = {.name = pool_printf(&t->pool, "$string%016llx", (unsigned long long)hash),
                   .type = type_of(t, string->type),
                   .flags = IS_GLOBAL | IS_FILE_LOCAL | IS_AUXILIARY};
    if (!first) {
        map_put(&t->strings, map_key_of(hash), (size_t)string);
        entry.value = string_value(t, string);
        entry_write(t, entry);
    }
    return symbol_named(t, entry.name, entry.type);
}
