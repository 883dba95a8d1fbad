/* Attributes that stand for values. */
#include "lower.h"

#include <errno.h>
#include <llvm-c/Target.h>
#include <string.h>

#define DIGITS "0123456789"

typedef VEC(LLVMValueRef) Constants;

static _Noreturn void fail_at(Lower *lower, const Item *item, const char *message) {
    cir_fail(lower->cir, item ? item->at : lower->at, "%s", message);
}

int64_t item_integer(Lower *lower, const Item *item) {
    if (!item || item->kind != ITEM_NUMBER)
        fail_at(lower, item, "expected a number");
    if (item->length == 1)
        return *item->at - '0';
    char *end;
    errno = 0;
    int64_t number = strtoll(item->at, &end, 10);
    if (errno || end != item->at + item->length)
        fail_at(lower, item, "expected an integer that fits in 64 bits");
    return number;
}

unsigned item_alignment(Lower *lower, const Item *word) {
    int64_t align = item_integer(lower, word->first);
    if (align < 1 || align > 1 << 30 || (align & (align - 1)))
        fail_at(lower, word, "an alignment is a power of two up to 2^30");
    return (unsigned)align;
}

const Name *item_name(Lower *lower, const Item *item, ItemKind kind) {
    if (!item || item->kind != kind)
        fail_at(lower, item, kind == ITEM_SYMBOL ? "expected a symbol" : "expected a string");
    return item->name;
}

static LLVMValueRef parse_integer(Lower *lower, const Item *item, unsigned bits) {
    if (!item || item->kind != ITEM_NUMBER)
        fail_at(lower, item, "expected a number");
    bool is_negative = *item->at == '-', is_hex = text_starts_with(item->at + is_negative, "0x");
    const char *digits = item->at + is_negative + (is_hex ? 2 : 0);
    size_t length = item->length - (size_t)(digits - item->at);
    if (!length || strspn(digits, is_hex ? DIGITS "abcdefABCDEF" : DIGITS) != length)
        fail_at(lower, item, "expected an integer");

    /* LLVM's own parser cannot say that a number is too large. */
    uint64_t small[2] = {0};
    size_t count = bits / 64 + 1;
    uint64_t *words = count <= 2 ? small : cir_alloc(lower->cir, count, sizeof(*words));
    for (size_t i = 0; i < length; i++) {
        uint64_t carry =
            (uint64_t)(digits[i] <= '9' ? digits[i] - '0' : (digits[i] | 0x20) - 'a' + 10);
        for (size_t k = 0; k < count; k++) {
            unsigned __int128 sum = (unsigned __int128)words[k] * (is_hex ? 16 : 10) + carry;
            words[k] = (uint64_t)sum;
            carry = (uint64_t)(sum >> 64);
        }
        if (carry || words[count - 1] >> bits % 64)
            fail_at(lower, item, "this number does not fit its type");
    }
    LLVMValueRef magnitude = LLVMConstIntOfArbitraryPrecision(
        LLVMIntTypeInContext(lower->context, bits), (unsigned)count, words);
    return is_negative ? LLVMConstNeg(magnitude) : magnitude;
}

LLVMValueRef constant_integer(Lower *lower, const Item *item, Type *type) {
    if (type->kind != TYPE_INT && type->kind != TYPE_BOOL)
        fail_at(lower, item, "an integer needs an integer type");
    return parse_integer(lower, item_is(item, ITEM_ATTRIBUTE, "#cir.int") ? item->first : item,
                         type->bits);
}

static LLVMValueRef int_constant(Lower *lower, const Item *attribute) {
    return constant_integer(lower, attribute, attribute->type);
}

static LLVMValueRef bool_constant(Lower *lower, const Item *attribute) {
    bool truth = item_is(attribute->first, ITEM_WORD, "true");
    if (!truth && !item_is(attribute->first, ITEM_WORD, "false"))
        fail_at(lower, attribute, "expected true or false");
    return boolean(lower, truth);
}

/* -? DIGITS (. DIGITS?)? (e SIGN? DIGITS)?, of a length that converts quickly. */
static bool is_decimal(const Item *item) {
    const char *at = item->at + (*item->at == '-');
    at += strspn(at, DIGITS);
    if (*at == '.')
        at += 1 + strspn(at + 1, DIGITS);
    if ((*at | 0x20) == 'e') {
        at += 1 + (at[1] == '+' || at[1] == '-');
        size_t exponent = strspn(at, DIGITS);
        if (exponent < 1 || exponent > 4)
            return false;
        at += exponent;
    }
    return at == item->at + item->length && item->length < 200;
}

static LLVMValueRef float_constant(Lower *lower, const Item *attribute) {
    const Item *number = attribute->first;
    LLVMTypeRef type = layout_of(lower, attribute->type)->value;
    if (number && number->kind == ITEM_NUMBER && is_decimal(number))
        return LLVMConstRealOfStringAndSize(type, number->at, number->length);
    /* Infinities, NaNs and the like are printed as their bits. */
    if (!number || !text_starts_with(number->at, "0x"))
        fail_at(lower, attribute, "expected a floating-point number");
    return LLVMConstBitCast(parse_integer(lower, number, attribute->type->bits), type);
}

static LLVMValueRef pointer_constant(Lower *lower, const Item *attribute) {
    if (item_is(attribute->first, ITEM_WORD, "null"))
        return LLVMConstNull(lower->ptr);
    return LLVMConstIntToPtr(parse_integer(lower, attribute->first, 64), lower->ptr);
}

static LLVMValueRef address_as(Lower *lower, const Item *attribute, const Symbol *symbol,
                               uint64_t offset) {
    LLVMValueRef address = symbol->global;
    if (offset)
        address =
            LLVMConstGEP2(lower->i8, address, (LLVMValueRef[]){int64(lower, (int64_t)offset)}, 1);
    if (attribute->type->kind == TYPE_POINTER)
        return address;
    if (attribute->type->kind != TYPE_INT)
        fail_at(lower, attribute, "an address needs a pointer or integer type");
    return LLVMConstPtrToInt(address, layout_of(lower, attribute->type)->value);
}

/* global_view<@g, [INDEX...]>. An index into anything but a record or array steps over it. */
static LLVMValueRef view_constant(Lower *lower, const Item *attribute) {
    const Symbol *symbol = find_symbol(lower, item_name(lower, attribute->first, ITEM_SYMBOL));
    const Item *indices = item_of_kind(attribute->first, ITEM_LIST);
    Type *type = symbol->type;
    uint64_t offset = 0;
    FOR_EACH_ITEM (item, indices ? indices->first : NULL) {
        if (item->kind == ITEM_TYPE)
            continue;
        uint64_t index = (uint64_t)item_integer(lower, item);
        if (type->kind == TYPE_STRUCT || type->kind == TYPE_UNION) {
            if (index >= type->count)
                fail_at(lower, item, "the record has no such member");
            offset += layout_of(lower, type)->offsets[index];
            type = type->members[index].type;
        } else {
            if (type->kind == TYPE_ARRAY || type->kind == TYPE_COMPLEX)
                type = type->element;
            offset += index * stride_of(lower, type);
        }
    }
    return address_as(lower, attribute, symbol, offset);
}

/* global_offset<@g, BYTES> */
static LLVMValueRef offset_constant(Lower *lower, const Item *attribute) {
    const Symbol *symbol = find_symbol(lower, item_name(lower, attribute->first, ITEM_SYMBOL));
    return address_as(lower, attribute, symbol,
                      (uint64_t)item_integer(lower, attribute->first->next));
}

static LLVMValueRef address_of_label(Lower *lower, const Name *function, const Name *name) {
    Symbol *symbol = find_symbol(lower, function);
    Label *label = find_label(lower, symbol, name);
    if (!label->is_addressed)
        CIR_PUSH(lower->cir, symbol->addressed_labels, label->lowered);
    label->is_addressed = true;
    return LLVMBlockAddress(symbol->global, label->lowered);
}

LLVMValueRef label_address(Lower *lower, const Item *pair) {
    const Name *function = item_name(lower, pair, ITEM_SYMBOL);
    return address_of_label(lower, function, item_name(lower, pair->next, ITEM_STRING));
}

static LLVMValueRef label_constant(Lower *lower, const Item *attribute) {
    return label_address(lower, attribute->first);
}

/* block_addr_diff<@f, "a", "b"> or block_addr_diff<<@f, "a">, <@f, "b">> */
static LLVMValueRef label_difference(Lower *lower, const Item *attribute) {
    const Item *first = attribute->first;
    LLVMValueRef from, to;
    if (first && first->kind == ITEM_LIST && first->next) {
        to = label_address(lower, first->first);
        from = label_address(lower, first->next->first);
    } else {
        to = label_address(lower, first);
        from =
            address_of_label(lower, first->name, item_name(lower, first->next->next, ITEM_STRING));
    }
    LLVMValueRef difference =
        LLVMConstSub(LLVMConstPtrToInt(to, lower->i64), LLVMConstPtrToInt(from, lower->i64));
    if (attribute->type->bits > 64)
        fail_at(lower, attribute, "a difference of labels has at most 64 bits");
    return LLVMConstTruncOrBitCast(difference, layout_of(lower, attribute->type)->value);
}

static LLVMValueRef zero_constant(Lower *lower, const Item *attribute) {
    return LLVMConstNull(layout_of(lower, attribute->type)->value);
}

static LLVMValueRef undefined_constant(Lower *lower, const Item *attribute) {
    return LLVMGetUndef(layout_of(lower, attribute->type)->value);
}

/* What is in <[...]>, <{...}> or <...>. */
static const Item *elements_of(const Item *attribute) {
    const Item *first = attribute->first;
    return first && (first->kind == ITEM_LIST || first->kind == ITEM_DICTIONARY) ? first->first
                                                                                 : first;
}

static LLVMValueRef lanes_constant(Lower *lower, const Item *attribute) {
    Type *type = attribute->type;
    Constants lanes = {0};
    FOR_EACH_ITEM (item, elements_of(attribute)) {
        if (item->type != type->element)
            fail_at(lower, item, "this element has the wrong type");
        LLVMValueRef lane = constant_value(lower, item);
        CIR_PUSH(lower->cir, lanes, lane);
    }
    if (lanes.count != type->count)
        fail_at(lower, attribute, "the number of elements does not match the type");
    return type->kind == TYPE_VECTOR
               ? LLVMConstVector(lanes.items, (unsigned)lanes.count)
               : LLVMConstStructInContext(lower->context, lanes.items, 2, false);
}

/* Constants laid end to end. */
typedef struct {
    Constants parts;
    uint64_t size;
} Packing;

static void pad_to(Lower *lower, Packing *packing, uint64_t offset) {
    if (offset <= packing->size)
        return;
    CIR_PUSH(lower->cir, packing->parts,
             LLVMConstNull(LLVMArrayType2(lower->i8, offset - packing->size)));
    packing->size = offset;
}

static void pack(Lower *lower, Packing *packing, LLVMValueRef part, uint64_t offset) {
    if (offset < packing->size)
        FAIL(lower, "the parts of a constant overlap");
    pad_to(lower, packing, offset);
    CIR_PUSH(lower->cir, packing->parts, part);
    packing->size += LLVMABISizeOfType(LLVMGetModuleDataLayout(lower->module), LLVMTypeOf(part));
}

static LLVMValueRef packed(Lower *lower, Packing *packing, uint64_t size) {
    pad_to(lower, packing, size);
    return LLVMConstStructInContext(lower->context, packing->parts.items,
                                    (unsigned)packing->parts.count, true);
}

/* const_array<"text" : TYPE (, trailing_zeros)?> or const_array<[ELEMENT...] (, trailing_zeros)?>
 */
static LLVMValueRef array_constant(Lower *lower, const Item *attribute) {
    /* A longer run of zeros is kept apart, so that it costs nothing. */
    enum { FEW_ZEROS = 64 };
    Type *type = attribute->type;
    const Layout *element = layout_of(lower, type->element);
    const Item *first = attribute->first;
    if (!first || (first->kind != ITEM_LIST && (first->kind != ITEM_STRING || element->size != 1)))
        fail_at(lower, attribute, "expected a list of elements, or a string of bytes");
    size_t count = first->kind == ITEM_STRING ? first->name->length : item_count(first->first);
    if (count > type->count)
        fail_at(lower, attribute, "there are more elements than the type holds");
    size_t filled = type->count - count <= FEW_ZEROS ? type->count : count;

    Packing packing = {0};
    if (first->kind == ITEM_STRING) {
        char *bytes = memcpy(cir_alloc(lower->cir, filled, 1), first->name->text, count);
        pack(lower, &packing, LLVMConstStringInContext2(lower->context, bytes, filled, true), 0);
    } else {
        LLVMValueRef *values = cir_alloc(lower->cir, filled, sizeof(*values));
        bool is_uniform = true;
        const Item *item = first->first;
        for (size_t i = 0; i < filled; i++, item = item ? item->next : NULL) {
            values[i] = item ? constant_memory(lower, item) : LLVMConstNull(element->memory);
            if (item && layout_of(lower, item->type)->size != element->size)
                fail_at(lower, item, "this element has the wrong type");
            is_uniform &= LLVMTypeOf(values[i]) == element->memory;
        }
        if (is_uniform)
            pack(lower, &packing, LLVMConstArray2(element->memory, values, filled), 0);
        for (size_t i = 0; i < filled && !is_uniform; i++)
            pack(lower, &packing, values[i], i * element->size);
    }
    if (packing.parts.count == 1 && filled == type->count)
        return packing.parts.items[0];
    return packed(lower, &packing, layout_of(lower, type)->size);
}

/* Newer text gives no element for padding or for a member without storage. */
static bool takes_no_element(Lower *lower, const Type *record, size_t index, const Item *next) {
    const Member *member = &record->members[index];
    if (!next || member->role == MEMBER_PADDING)
        return true;
    return member->type != next->type &&
           (!layout_of(lower, member->type)->size || (record->is_padded && is_bytes(member->type)));
}

static LLVMValueRef record_constant(Lower *lower, const Item *attribute) {
    Type *type = attribute->type;
    const Layout *layout = layout_of(lower, type);
    const Item *item = elements_of(attribute);
    size_t left = item_count(item);
    Packing packing = {0};
    if (type->kind == TYPE_UNION) {
        for (; item; item = item->next)
            pack(lower, &packing, constant_memory(lower, item), packing.size);
        return packed(lower, &packing, layout->size);
    }

    LLVMValueRef *values = cir_alloc(lower->cir, type->count, sizeof(*values));
    bool is_exact = true;
    for (size_t i = 0; i < type->count; i++) {
        const Layout *member = layout_of(lower, type->members[i].type);
        if (!item || (left < type->count - i && takes_no_element(lower, type, i, item))) {
            values[i] = LLVMConstNull(member->memory);
            continue;
        }
        values[i] = constant_memory(lower, item);
        /* Only a flexible array member outgrows its type. */
        if (member->size && layout_of(lower, item->type)->size != member->size)
            fail_at(lower, item, "this member has the wrong type");
        is_exact &= LLVMTypeOf(values[i]) == member->memory;
        item = item->next;
        left--;
    }
    if (item)
        fail_at(lower, item, "there are more members than the type holds");
    if (is_exact)
        return LLVMConstNamedStruct(layout->memory, values, (unsigned)type->count);
    for (size_t i = 0; i < type->count; i++)
        if (layout->offsets[i] >= packing.size || !LLVMIsNull(values[i]))
            pack(lower, &packing, values[i], layout->offsets[i]);
    return packed(lower, &packing, layout->size);
}

#define KIND(kind) (1U << TYPE_##kind)

static const struct {
    const char *name;
    unsigned kinds; /* of type that it can have */
    LLVMValueRef (*lower)(Lower *lower, const Item *attribute);
} constants[] = {
    {"#cir.int", KIND(INT) | KIND(BOOL), int_constant},
    {"#cir.bool", KIND(BOOL), bool_constant},
    {"#cir.fp", KIND(FLOAT), float_constant},
    {"#cir.ptr", KIND(POINTER), pointer_constant},
    {"#cir.global_view", KIND(POINTER) | KIND(INT), view_constant},
    {"#cir.global_offset", KIND(POINTER) | KIND(INT), offset_constant},
    {"#cir.zero", ~0U, zero_constant},
    {"#cir.undef", ~0U, undefined_constant},
    {"#cir.poison", ~0U, undefined_constant},
    {"#cir.const_array", KIND(ARRAY), array_constant},
    {"#cir.const_record", KIND(STRUCT) | KIND(UNION), record_constant},
    {"#cir.vtable", KIND(STRUCT), record_constant},
    {"#cir.typeinfo", KIND(STRUCT), record_constant},
    {"#cir.const_vector", KIND(VECTOR), lanes_constant},
    {"#cir.const_complex", KIND(COMPLEX), lanes_constant},
    {"#cir.block_addr_info", KIND(POINTER), label_constant},
    {"#cir.block_addr_diff", KIND(INT), label_difference},
};

LLVMValueRef constant_value(Lower *lower, const Item *attribute) {
    if (!attribute || attribute->kind != ITEM_ATTRIBUTE)
        fail_at(lower, attribute, "expected a constant");
    size_t row = 0;
    while (row < COUNT_OF(constants) && !text_equals(constants[row].name, attribute->name->text))
        row++;
    if (row == COUNT_OF(constants))
        cir_fail(lower->cir, attribute->at, "unknown attribute '%s'", attribute->name->text);
    if (!attribute->type || !(constants[row].kinds & 1U << attribute->type->kind))
        cir_fail(lower->cir, attribute->at, "'%s' lacks a type that suits it", constants[row].name);
    /* Aliases of aliases can spell a constant of any size in a few lines. */
    if (!lower->constants_left--)
        fail_at(lower, attribute, "aliases expand to over 16 constants for each byte of the file");
    if (++lower->depth > CIR_NESTING_LIMIT)
        cir_fail(lower->cir, attribute->at, "nested more than %d deep", CIR_NESTING_LIMIT);
    layout_of(lower, attribute->type);
    LLVMValueRef value = constants[row].lower(lower, attribute);
    lower->depth--;
    return value;
}

LLVMValueRef constant_memory(Lower *lower, const Item *attribute) {
    LLVMValueRef value = constant_value(lower, attribute);
    const Layout *layout = layout_of(lower, attribute->type);
    if (layout->memory == layout->value)
        return value;
    if (LLVMIsUndef(value))
        return LLVMGetUndef(layout->memory);
    if (!LLVMIsAConstantInt(value))
        fail_at(lower, attribute, "an address cannot be stored in an integer of this width");
    /* The builder folds all of this, so it needs no block. */
    value = to_stored(lower, attribute->type, value);
    if (layout->memory == layout->stored)
        return value;
    LLVMValueRef *words = cir_alloc(lower->cir, layout->size / 8, sizeof(*words));
    for (uint64_t i = 0; i < layout->size / 8; i++) {
        LLVMValueRef shift = LLVMConstInt(layout->stored, 64 * i, false);
        words[i] = LLVMConstTrunc(LLVMBuildLShr(lower->builder, value, shift, ""), lower->i64);
    }
    return LLVMConstArray2(lower->i64, words, layout->size / 8);
}
