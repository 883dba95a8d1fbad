/* Loads, stores and copies. A bit-field is reached through just the bytes that it touches, so a
 * store never disturbs a neighbour that another task may own. */
#include "lower.h"

static LLVMValueRef mark_access(Lower *lower, const Place *place, LLVMValueRef access) {
    LLVMSetAlignment(access, place->align);
    LLVMSetVolatile(access, place->is_volatile);
    if (place->tag)
        LLVMSetMetadata(access, LLVMGetMDKindIDInContext(lower->context, "tbaa", 4), place->tag);
    return access;
}

LLVMValueRef memory_read(Lower *lower, const Place *place, LLVMTypeRef type) {
    return mark_access(lower, place, LLVMBuildLoad2(lower->builder, type, place->address, ""));
}

void memory_write(Lower *lower, const Place *place, LLVMValueRef value) {
    mark_access(lower, place, LLVMBuildStore(lower->builder, value, place->address));
}

/* ---- Bit-fields, and the other storage order ------------------------------------------------ */

/* The bytes that hold a field, and the word in which its bits are in the machine's order. */
typedef struct {
    LLVMTypeRef bytes, word;
    LLVMValueRef shift;
    bool swapped;
} Window;

static Window window_of(const Lower *lower, const Place *place) {
    int64_t end = place->bit + place->size, covered = (end + 7) / 8 * 8;
    bool swapped = place->reversed && covered > 8;
    int64_t width = swapped ? (covered + 15) / 16 * 16 : covered;
    LLVMTypeRef word = type_integer(lower, width);
    return (Window){type_integer(lower, covered), word,
                    LLVMConstInt(word, place->reversed ? width - end : place->bit, false), swapped};
}

static LLVMValueRef window_swap(Lower *lower, const Window *window, LLVMValueRef word) {
    return window->swapped ? value_intrinsic(lower, "llvm.bswap", window->word, &word, 1) : word;
}

static LLVMValueRef window_read(Lower *lower, const Window *window, const Place *place) {
    LLVMValueRef bytes = memory_read(lower, place, window->bytes);
    return window_swap(lower, window, value_cast(lower, bytes, window->word, false));
}

static LLVMValueRef read_bits(Lower *lower, const Place *place) {
    if (place->size == 0)
        return LLVMConstNull(lower->i8);
    Window window = window_of(lower, place);
    LLVMValueRef word = window_read(lower, &window, place);
    if (!LLVMIsNull(window.shift))
        word = LLVMBuildLShr(lower->builder, word, window.shift, "");
    return value_cast(lower, word, type_integer(lower, place->size), false);
}

static void write_bits(Lower *lower, const Place *place, LLVMValueRef bits) {
    if (place->size == 0)
        return;
    LLVMBuilderRef builder = lower->builder;
    Window window = window_of(lower, place);
    LLVMValueRef word = value_cast(lower, bits, window.word, false);
    if (!LLVMIsNull(window.shift))
        word = LLVMBuildShl(builder, word, window.shift, "");
    if (place->bit || place->size % 8 != 0) {
        LLVMValueRef ones =
            value_cast(lower, LLVMConstAllOnes(LLVMTypeOf(bits)), window.word, false);
        LLVMValueRef others =
            LLVMBuildNot(builder, LLVMBuildShl(builder, ones, window.shift, ""), "");
        LLVMValueRef kept = LLVMBuildAnd(builder, window_read(lower, &window, place), others, "");
        word = LLVMBuildOr(builder, kept, word, "");
    }
    memory_write(lower, place,
                 value_cast(lower, window_swap(lower, &window, word), window.bytes, false));
}

/* ---- Scalars -------------------------------------------------------------------------------- */

static bool is_plain(const Place *place) {
    return !place->reversed && !place_is_bit_field(place) && place->size > 0;
}

static LLVMTypeRef stored_type(Lower *lower, const Place *place) {
    LLVMTypeRef type = type_of_value(lower, place->type);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? type_integer(lower, place->size) : type;
}

LLVMValueRef memory_load(Lower *lower, const Place *place) {
    LLVMValueRef stored = is_plain(place) ? memory_read(lower, place, stored_type(lower, place))
                                          : read_bits(lower, place);
    return value_cast(lower, stored, type_of_value(lower, place->type),
                      !node_has(place->type, IS_UNSIGNED));
}

void memory_store(Lower *lower, const Place *place, LLVMValueRef value) {
    bool is_signed = !node_has(place->type, IS_UNSIGNED);
    if (is_plain(place))
        memory_write(lower, place, value_cast(lower, value, stored_type(lower, place), is_signed));
    else
        write_bits(lower, place,
                   value_cast(lower, value, type_integer(lower, place->size), is_signed));
}

void memory_define(Lower *lower, Node *target, LLVMValueRef value, bool is_signed) {
    if (!target)
        return;
    value = value_cast(lower, value, type_of_value(lower, target->type), is_signed);
    if (target->kind != NODE_SSA_NAME) {
        Place place = place_of(lower, target);
        memory_store(lower, &place, value);
        return;
    }
    /* A block that uses the value was lowered before this one. */
    if (target->lowered) {
        LLVMReplaceAllUsesWith(target->lowered, value);
        LLVMInstructionEraseFromParent(target->lowered);
    }
    target->lowered = value;
}

/* ---- Aggregates ----------------------------------------------------------------------------- */

static void copy_bits(Lower *lower, Place to, Place from, int64_t size) {
    to.reversed = from.reversed =
        (to.reversed && place_is_bit_field(&to)) || (from.reversed && place_is_bit_field(&from));
    to.tag = from.tag = NULL;
    for (int64_t done = 0; done < size; done += 64) {
        to.size = from.size = size - done < 64 ? size - done : 64;
        Place source = place_offset(lower, from, done), target = place_offset(lower, to, done);
        write_bits(lower, &target, read_bits(lower, &source));
    }
}

static void set_volatile(const Lower *lower, LLVMValueRef call, bool is_volatile) {
    LLVMSetOperand(call, 3, LLVMConstInt(lower->i1, is_volatile, false));
}

static void clear_bytes(Lower *lower, const Place *place, LLVMValueRef count) {
    set_volatile(lower,
                 LLVMBuildMemSet(lower->builder, place->address, LLVMConstNull(lower->i8), count,
                                 place->align),
                 place->is_volatile);
}

static void clear(Lower *lower, Place place) {
    int64_t size = place.size;
    if (size < 0)
        lower_refuse(lower, "the clearing of an object of unknown size");
    if (!place_is_bit_field(&place)) {
        clear_bytes(lower, &place, constant_i64(lower, size / 8));
        return;
    }
    for (int64_t done = 0; done < size; done += 64) {
        place.size = size - done < 64 ? size - done : 64;
        Place part = place_offset(lower, place, done);
        write_bits(lower, &part, LLVMConstNull(type_integer(lower, part.size)));
    }
}

/* GCC calls memmove where two objects may overlap in part, but may copy an object to itself. */
static void copy_bytes(Lower *lower, const Place *to, const Place *from, LLVMValueRef count) {
    set_volatile(
        lower,
        LLVMBuildMemCpy(lower->builder, to->address, to->align, from->address, from->align, count),
        to->is_volatile || from->is_volatile);
}

void memory_copy(Lower *lower, const Place *to, const Place *from) {
    int64_t size =
        to->size < 0 || (from->size >= 0 && from->size < to->size) ? from->size : to->size;
    if (size < 0)
        lower_refuse(lower, "a copy of unknown size");
    /* A packed array is compared as a whole word, so the bits that a field lacks must be 0. */
    if (size < to->size && size < from->type->size && to->size <= 128)
        clear(lower, *to);
    if (to->bit || from->bit || size % 8 != 0)
        copy_bits(lower, *to, *from, size);
    else if (size > 0)
        copy_bytes(lower, to, from, constant_i64(lower, size / 8));
}

void memory_assign(Lower *lower, Node *target, Node *value) {
    if (!type_is_aggregate(target->type)) {
        memory_define(lower, target, value_of(lower, value), node_is_signed(value));
        return;
    }
    LLVMValueRef count = NULL;
    if (value->kind == NODE_WITH_SIZE_EXPR) {
        count = value_as(lower, value->operands[1], lower->i64);
        value = value->operands[0];
    }
    Place to = place_of(lower, target);
    if (value->kind == NODE_CONSTRUCTOR && !value->count) {
        if (count)
            clear_bytes(lower, &to, count);
        else
            clear(lower, to);
        return;
    }
    /* A view of a scalar shows its value, whatever order its bytes are stored in. */
    Node *viewed = value->kind == NODE_VIEW_CONVERT_EXPR ? value->operands[0] : NULL;
    Place from = viewed && node_has(viewed, IS_REVERSED) && !type_is_aggregate(viewed->type)
                     ? place_spill(lower, viewed)
                     : place_of(lower, value);
    if (count && !to.bit && !from.bit)
        copy_bytes(lower, &to, &from, count);
    else
        memory_copy(lower, &to, &from);
}
