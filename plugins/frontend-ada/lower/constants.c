/* Constants and initial values. An aggregate is first laid out as bytes, with its addresses on the
 * side, which settles bit-fields, variants and storage order in one place. The constant is then
 * read back from those bytes, in the object's own type wherever that can hold it. */
#include "lower.h"

#include <string.h>

#define MAX_IMAGE_BYTES (UINT64_C(1) << 31)

/* A value that only the linker knows. */
typedef struct {
    uint64_t start, size; /* in bytes */
    Node *value;
} Address;

typedef struct {
    Lower *lower;
    unsigned char *bytes;
    uint64_t size;
    VEC(Address) addresses;
    size_t next; /* the first address that has not been read back */
} Image;

LLVMValueRef constant_i64(const Lower *lower, int64_t value) {
    return LLVMConstInt(lower->i64, (unsigned long long)value, true);
}

static LLVMValueRef scalar_of_bits(const Lower *lower, LLVMTypeRef type, const uint64_t bits[2]) {
    if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind)
        return LLVMConstIntOfArbitraryPrecision(type, 2, bits);
    LLVMTypeRef same_size = type_integer(lower, (int64_t)LLVMSizeOfTypeInBits(lower->layout, type));
    LLVMValueRef integer = LLVMConstIntOfArbitraryPrecision(same_size, 2, bits);
    return type == lower->ptr ? LLVMConstIntToPtr(integer, type) : LLVMConstBitCast(integer, type);
}

LLVMValueRef constant_scalar(Lower *lower, const Node *constant) {
    return scalar_of_bits(lower, type_of_value(lower, constant->type),
                          (uint64_t[]){(uint64_t)constant->value, (uint64_t)constant->size});
}

/* ---- Laying out ----------------------------------------------------------------------------- */

static bool get_bit(const unsigned char *bytes, uint64_t at, bool reversed) {
    return bytes[at / 8] >> (reversed ? 7 - at % 8 : at % 8) & 1;
}

static void put_bit(Image *image, uint64_t at, bool bit, bool reversed) {
    if (bit && at / 8 < image->size)
        image->bytes[at / 8] |= 1 << (reversed ? 7 - at % 8 : at % 8);
}

static void put_bytes(Image *image, const void *bytes, uint64_t at, uint64_t size, bool reversed) {
    if (at % 8 == 0 && size % 8 == 0 && (at + size) / 8 <= image->size)
        memcpy(image->bytes + at / 8, bytes, size / 8);
    else
        for (uint64_t i = 0; i < size; i++)
            put_bit(image, at + i, get_bit(bytes, i, reversed), reversed);
}

static void put_number(Image *image, const Node *number, uint64_t at, uint64_t size,
                       bool reversed) {
    const int64_t words[] = {number->value, number->size};
    size = size < 128 ? size : 128;
    if (!reversed)
        put_bytes(image, words, at, size, false);
    for (uint64_t i = 0; reversed && i < size; i++)
        put_bit(image, at + i, get_bit((const unsigned char *)words, size - 1 - i, false), true);
}

static void put_value(Image *image, Node *value, uint64_t at, int64_t size, bool reversed);

static void put_elements(Image *image, const Node *aggregate, uint64_t at) {
    const Node *type = aggregate->type;
    bool reversed = node_has(type, IS_REVERSED);
    uint64_t next = 0;
    for (size_t i = 0; i < aggregate->count; i += 2) {
        Node *index = aggregate->operands[i], *value = aggregate->operands[i + 1];
        if (index && index->kind == NODE_FIELD_DECL && index->value >= 0) {
            put_value(image, value, at + (uint64_t)index->value, index->size, reversed);
            continue;
        }
        if (type->kind != NODE_ARRAY_TYPE || type->type->size < 0)
            lower_refuse(image->lower, "a constant aggregate whose layout varies");
        bool is_range = index && index->kind == NODE_RANGE_EXPR;
        uint64_t low = (uint64_t)type->value, step = (uint64_t)type->type->size;
        uint64_t first =
            index ? (uint64_t)(is_range ? index->operands[0] : index)->value - low : next;
        uint64_t last = is_range ? (uint64_t)index->operands[1]->value - low : first;
        for (next = first; next <= last; next++)
            put_value(image, value, at + next * step, type->type->size, reversed);
    }
}

/* What a conversion leaves as it is. */
static Node *same_bits(Node *value) {
    while (
        value->kind == NODE_VIEW_CONVERT_EXPR || value->kind == NODE_NON_LVALUE_EXPR ||
        value->kind == NODE_CONST_DECL ||
        ((value->kind == NODE_NOP_EXPR || value->kind == NODE_CONVERT_EXPR) &&
         (type_is_aggregate(value->type) || value->type->size == value->operands[0]->type->size)))
        value = value->operands[0];
    return value;
}

static void put_value(Image *image, Node *value, uint64_t at, int64_t size, bool reversed) {
    if (size < 0 || (value->type->size >= 0 && value->type->size < size))
        size = value->type->size;
    Node *bare = same_bits(value);
    if (bare->kind == NODE_CONSTRUCTOR) {
        put_elements(image, bare, at);
    } else if (bare->kind == NODE_COMPLEX_CST) {
        for (int i = 0; i < 2; i++)
            put_value(image, bare->operands[i], at + (uint64_t)(i * size / 2), size / 2, reversed);
    } else if (bare->kind == NODE_STRING_CST) {
        int64_t has = bare->value * 8;
        put_bytes(image, bare->name, at, (uint64_t)(size >= 0 && size < has ? size : has),
                  reversed);
    } else if (bare->kind == NODE_INTEGER_CST || bare->kind == NODE_REAL_CST) {
        size = size < 0 || bare->type->size < size ? bare->type->size : size;
        put_number(image, bare, at, (uint64_t)size,
                   reversed && !type_is_pointer(value->type) && !type_is_aggregate(value->type));
    } else if (at % 8 == 0 && size == bare->type->size && !type_is_aggregate(bare->type) &&
               (at + (uint64_t)size) / 8 <= image->size) {
        VEC_PUSH(image->addresses, (Address){at / 8, (uint64_t)size / 8, bare});
    } else {
        lower_refuse(image->lower, "an initial value that is not made of numbers and addresses");
    }
}

static int address_order(const void *left, const void *right) {
    const Address *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static Image image_of(Lower *lower, Node *value, uint64_t size) {
    if (size > MAX_IMAGE_BYTES)
        lower_refuse(lower, "an initial value of over 2 GiB");
    Image image = {lower, .bytes = pool_alloc(&lower->pool, size + 1, 1), .size = size};
    put_value(&image, value, 0, (int64_t)size * 8, false);
    if (image.addresses.count) {
        pool_adopt(&lower->pool, image.addresses.items);
        qsort(image.addresses.items, image.addresses.count, sizeof(Address), address_order);
    }
    return image;
}

/* ---- Reading back --------------------------------------------------------------------------- */

static const Address *address_before(const Image *image, uint64_t end) {
    const Address *address =
        image->next < image->addresses.count ? &image->addresses.items[image->next] : NULL;
    return address && address->start < end ? address : NULL;
}

static bool is_blank(const Image *image, uint64_t start, uint64_t end) {
    for (uint64_t i = start; i < end; i++)
        if (image->bytes[i])
            return false;
    return !address_before(image, end);
}

static uint64_t element_count(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMArrayTypeKind ? LLVMGetArrayLength2(type)
                                                      : LLVMCountStructElementTypes(type);
}

static LLVMTypeRef element_at(const Image *image, LLVMTypeRef type, uint64_t index,
                              uint64_t *start) {
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
        *start += index * type_bytes(image->lower, LLVMGetElementType(type));
        return LLVMGetElementType(type);
    }
    *start += LLVMOffsetOfElement(image->lower->layout, type, (unsigned)index);
    return LLVMStructGetTypeAtIndex(type, (unsigned)index);
}

static bool is_composite(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMArrayTypeKind ||
           LLVMGetTypeKind(type) == LLVMStructTypeKind;
}

/* Whether each address has a scalar of its own, and nothing lies in the gaps of a struct. */
static bool type_holds(Image *image, LLVMTypeRef type, uint64_t start) {
    uint64_t end = start + type_bytes(image->lower, type), done = start;
    const Address *address = address_before(image, end);
    if (!is_composite(type)) {
        image->next += address != NULL;
        if (address)
            return address->start == start && address->size == end - start &&
                   (type == image->lower->ptr || LLVMGetTypeKind(type) == LLVMIntegerTypeKind);
        return is_blank(image, start + LLVMStoreSizeOfType(image->lower->layout, type), end);
    }
    if (is_blank(image, start, end))
        return true;
    for (uint64_t i = 0; i < element_count(type); i++) {
        uint64_t at = start;
        LLVMTypeRef element = element_at(image, type, i, &at);
        if (!is_blank(image, done, at) || !type_holds(image, element, at))
            return false;
        done = at + type_bytes(image->lower, element);
    }
    return is_blank(image, done, end);
}

/* The type that holds any image: runs of bytes between its addresses. */
static LLVMTypeRef pieces_type(const Image *image) {
    Lower *lower = image->lower;
    LLVMTypeRef *pieces =
        pool_alloc(&lower->pool, 2 * image->addresses.count + 1, sizeof(LLVMTypeRef));
    unsigned count = 0;
    uint64_t done = 0;
    for (size_t i = 0; i < image->addresses.count; i++) {
        const Address *address = &image->addresses.items[i];
        if (address->start > done)
            pieces[count++] = LLVMArrayType2(lower->i8, address->start - done);
        pieces[count++] = type_in_memory(lower, address->value->type);
        done = address->start + address->size;
    }
    if (image->size > done)
        pieces[count++] = LLVMArrayType2(lower->i8, image->size - done);
    return LLVMStructTypeInContext(lower->context, pieces, count, true);
}

static LLVMValueRef read_scalar(Image *image, LLVMTypeRef type, uint64_t start, uint64_t end) {
    const Address *address = address_before(image, end);
    if (!address) {
        uint64_t bits[2] = {0};
        memcpy(bits, image->bytes + start, end - start);
        return scalar_of_bits(image->lower, type, bits);
    }
    image->next++;
    LLVMValueRef value = value_as(image->lower, address->value, type);
    if (!LLVMIsConstant(value))
        lower_refuse(image->lower, "an initial value that the linker cannot compute");
    return value;
}

static LLVMValueRef read_value(Image *image, LLVMTypeRef type, uint64_t start) {
    Lower *lower = image->lower;
    uint64_t end = start + type_bytes(lower, type);
    if (is_blank(image, start, end))
        return LLVMConstNull(type);
    if (!is_composite(type))
        return read_scalar(image, type, start, end);
    bool is_array = LLVMGetTypeKind(type) == LLVMArrayTypeKind;
    if (is_array && LLVMGetElementType(type) == lower->i8 && !address_before(image, end))
        return LLVMConstStringInContext2(lower->context, (char *)image->bytes + start, end - start,
                                         true);
    uint64_t count = element_count(type);
    LLVMValueRef *values = pool_alloc(&lower->pool, count, sizeof(LLVMValueRef));
    for (uint64_t i = 0; i < count; i++) {
        uint64_t at = start;
        LLVMTypeRef element = element_at(image, type, i, &at);
        values[i] = read_value(image, element, at);
    }
    return is_array ? LLVMConstArray2(LLVMGetElementType(type), values, count)
                    : LLVMConstNamedStruct(type, values, (unsigned)count);
}

/* ---- Globals -------------------------------------------------------------------------------- */

/* The global is known to `owner` before its addresses are lowered, since they may lead back. */
static LLVMValueRef add_global(Lower *lower, Node *owner, Node *value, LLVMTypeRef type) {
    bool is_zero = !value || (value->kind == NODE_CONSTRUCTOR && !value->count);
    Image image = is_zero ? (Image){0} : image_of(lower, value, type_bytes(lower, type));
    if (!is_zero && !type_holds(&image, type, 0))
        type = pieces_type(&image);
    image.next = 0;
    LLVMValueRef global = owner->lowered = LLVMAddGlobal(lower->module, type, "constant");
    if (owner != value)
        symbol_bind(lower, owner, global, true);
    LLVMSetInitializer(global, is_zero ? LLVMConstNull(type) : read_value(&image, type, 0));
    return global;
}

LLVMValueRef constant_define(Lower *lower, Node *variable) {
    const Node *outer = lower->where;
    lower->where = variable->file ? variable : outer;
    Node *value = variable->operands[1];
    LLVMValueRef global =
        add_global(lower, variable, value, type_of_object(lower, variable->type, variable->size));
    LLVMSetAlignment(global, variable->align);
    LLVMSetGlobalConstant(global, value && node_has(variable, IS_READ_ONLY) &&
                                      !node_has(variable, IS_VOLATILE));
    debug_global(lower, variable, global);
    lower->where = outer;
    return global;
}

static LLVMValueRef make_anonymous(LLVMValueRef global, unsigned align) {
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetGlobalConstant(global, true);
    LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
    LLVMSetAlignment(global, align ? align : 1);
    return global;
}

static LLVMValueRef add_string(Lower *lower, const char *bytes, size_t size) {
    LLVMValueRef text = LLVMConstStringInContext2(lower->context, bytes, size, true);
    size_t known = map_get(&lower->strings, text);
    if (known != MAP_ABSENT)
        return lower->string_globals.items[known];
    LLVMValueRef global = LLVMAddGlobal(lower->module, LLVMTypeOf(text), ".str");
    LLVMSetInitializer(global, text);
    map_put(&lower->strings, text, lower->string_globals.count);
    VEC_PUSH(lower->string_globals, global);
    return make_anonymous(global, 1);
}

LLVMValueRef constant_address(Lower *lower, Node *constant) {
    if (constant->lowered)
        return constant->lowered;
    int64_t size = constant->type->size;
    /* The dump has a NUL after the bytes, which the type may include. */
    if (constant->kind == NODE_STRING_CST && constant->type->align == 1 &&
        size / 8 <= constant->value + 1)
        return add_string(lower, constant->name,
                          (size_t)constant->value + (size / 8 > constant->value));
    if (size < 0)
        lower_refuse(lower, "a constant whose size varies");
    return make_anonymous(
        add_global(lower, constant, constant, type_in_memory(lower, constant->type)),
        constant->type->align);
}

LLVMValueRef constant_text(Lower *lower, const char *text) {
    return add_string(lower, text, strlen(text) + 1);
}
