/* Working with translated values: conversions, temporaries, and the statements that they need. */
#include "translate.h"

#include <stdio.h>

/* A value of more nodes is not repeated, so that nesting cannot multiply the output. */
#define REPEATABLE_WEIGHT 8

void add_statement(Translator *t, Irep *statement) {
    VEC_PUSH(t->statements, statement);
}

Irep *take_block(Translator *t, size_t mark) {
    size_t count = t->statements.count - mark;
    add_statement(t, location_here(t));
    t->statements.count = mark;
    Irep **first = t->statements.items + mark;
    if (count == 1 && first[0]->shape != IREP_DECLARE)
        return first[0];
    return irep_make(&t->ireps, IREP_BLOCK, NULL, first, count, 1);
}

Irep *sequence(Translator *t, size_t mark, Irep *value) {
    if (value && t->statements.count == mark)
        return value;
    if (value)
        STATEMENT(t, IREP_EVALUATE, value);
    return NODE(t, IREP_SEQUENCE, value ? value->type : t->empty, take_block(t, mark));
}

Irep *copy(Translator *t, Irep *value) {
    char base_name[32];
    (void)snprintf(base_name, sizeof(base_name), "$%zu", t->temporaries++);
    const char *name = pool_printf(&t->pool, "%s::%s", t->scope, base_name);
    entry_write(t, (Entry){.name = name,
                           .base_name = base_name,
                           .type = value->type,
                           .flags = IS_LOCAL | IS_AUXILIARY});
    Irep *variable = NODE(t, IREP_SYMBOL, value->type, TEXT(t, name));
    STATEMENT(t, IREP_DECLARE, variable);
    STATEMENT(t, IREP_ASSIGN, variable, value);
    return variable;
}

Irep *hold(Translator *t, Irep *value) {
    bool is_repeatable = !value->has_effects && value->weight <= REPEATABLE_WEIGHT;
    return is_repeatable || !t->scope ? value : copy(t, value);
}

Irep *hold_place(Translator *t, Irep *place) {
    if (!place->has_effects && place->weight <= REPEATABLE_WEIGHT)
        return place;
    Irep *const *parts = place->parts;
    switch (place->shape) {
    case IREP_MEMBER:
        return NODE(t, IREP_MEMBER, place->type, hold_place(t, parts[0]), parts[1]);
    case IREP_INDEX:
        return NODE(t, IREP_INDEX, place->type, hold_place(t, parts[0]), hold(t, parts[1]));
    case IREP_DEREFERENCE:
        return NODE(t, IREP_DEREFERENCE, place->type, hold(t, parts[0]));
    default:
        return hold(t, place);
    }
}

static Irep *cast(Translator *t, Irep *value, Irep *type) {
    return value->type == type ? value : NODE(t, IREP_CAST, type, value);
}

Irep *reinterpret(Translator *t, Irep *value, Irep *type) {
    return NODE(t, IREP_BYTE_EXTRACT, type, value, number(t, t->index, 0), TEXT(t, "8"));
}

static Irep *with_number(Translator *t, Shape shape, Irep *value, TreeBits operand) {
    return NODE(t, shape, value->type, value, number(t, value->type, operand));
}

/* An x87 number is sign and exponent (16 bits), a leading bit, and a fraction (63 bits). Without
 * the leading bit, which follows from the exponent, it is an IEEE format of 79 bits. */
static Irep *x87_unpack(Translator *t, Irep *stored) {
    Irep *bits = hold(t, cast(t, stored, type_scalar(t, IREP_UNSIGNED, 128)));
    Irep *top = with_number(t, IREP_SHIFT_LEFT, with_number(t, IREP_SHIFT_LOGICAL, bits, 64), 63);
    bits = NODE(t, IREP_BIT_OR, bits->type, top, with_number(t, IREP_BIT_AND, bits, tree_mask(63)));
    bits = cast(t, cast(t, bits, type_scalar(t, IREP_UNSIGNED, 79)), type_scalar(t, IREP_RAW, 79));
    return cast(t, bits, type_float(t, 79));
}

static Irep *x87_pack(Translator *t, Irep *value) {
    Irep *wide = type_scalar(t, IREP_UNSIGNED, 128);
    Irep *bits =
        cast(t, cast(t, value, type_scalar(t, IREP_RAW, 79)), type_scalar(t, IREP_UNSIGNED, 79));
    bits = hold(t, cast(t, bits, wide));
    Irep *top = with_number(t, IREP_SHIFT_LOGICAL, bits, 63);
    Irep *leading =
        convert(t, convert(t, with_number(t, IREP_BIT_AND, top, 0x7fff), t->truth), wide);
    top = NODE(t, IREP_BIT_OR, wide, with_number(t, IREP_SHIFT_LEFT, top, 1), leading);
    return cast(t,
                NODE(t, IREP_BIT_OR, wide, with_number(t, IREP_SHIFT_LEFT, top, 63),
                     with_number(t, IREP_BIT_AND, bits, tree_mask(63))),
                t->x87);
}

Irep *convert(Translator *t, Irep *value, Irep *type) {
    Irep *from = value->type;
    if (from == type)
        return value;
    if (from->shape == IREP_X87_BYTES)
        return convert(t, x87_unpack(t, value), type);
    if (from->shape == IREP_BIT_FIELD)
        return convert(t, cast(t, value, type_working(t, from)), type);
    if (from->shape == IREP_TRUTH && (type->shape == IREP_FLOAT || type->shape == IREP_POINTER))
        return cast(t, cast(t, value, t->size), type);

    switch (type->shape) {
    case IREP_X87_BYTES:
        return x87_pack(t, convert(t, value, type_working(t, type)));
    case IREP_C_BOOL:
    case IREP_BIT_FIELD:
        return cast(t, convert(t, value, type_working(t, type)), type);
    case IREP_TRUTH:
        return NODE(t, from->shape == IREP_FLOAT ? IREP_FLOAT_NOT_EQUAL : IREP_NOT_EQUAL, type,
                    value, number(t, from, 0));
    case IREP_POINTER:
        if (from->shape == IREP_POINTER && value->shape == IREP_CAST)
            return convert(t, value->parts[0], type);
        return cast(t, value, type);
    default:
        return cast(t, value, type);
    }
}

void assign(Translator *t, Irep *place, Irep *value) {
    STATEMENT(t, IREP_ASSIGN, place, convert(t, value, place->type));
}

void discard(Translator *t, Irep *value) {
    if (value && value->count)
        STATEMENT(t, IREP_EVALUATE, value);
}

Irep *address_of(Translator *t, Irep *place) {
    if (place->shape == IREP_DEREFERENCE)
        return place->parts[0];
    return NODE(t, IREP_ADDRESS, type_pointer(t, place->type), place);
}

Irep *object_at(Translator *t, Irep *pointer, Irep *type) {
    return NODE(t, IREP_DEREFERENCE, type, convert(t, pointer, type_pointer(t, type)));
}

void add_property(Translator *t, Irep *condition, const char *class_name, const char *description) {
    struct Irep *property = NODE(t, IREP_ASSERT, NULL, condition);
    property->location = location_with(t, TEXT(t, class_name), TEXT(t, description));
    add_statement(t, property);
}
