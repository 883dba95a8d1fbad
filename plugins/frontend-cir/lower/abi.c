#include "abi.h"
#include "ops.h"

enum { INTEGER_REGISTERS = 6, SSE_REGISTERS = 8, LARGEST_IN_REGISTERS = 64 };

/* In the order in which one overrides another within an eightbyte. */
enum {
    CLASS_NONE,
    CLASS_SSE_UP,
    CLASS_FLOAT,
    CLASS_SSE,
    CLASS_X87_UP,
    CLASS_X87,
    CLASS_POINTER,
    CLASS_INTEGER,
    CLASS_MEMORY,
};
typedef uint8_t Class;

/* The class of each byte, from which that of an eightbyte at any offset follows. */
typedef struct Bytes {
    Class classes[LARGEST_IN_REGISTERS];
    uint64_t align; /* that its scalars need; a record that denies it goes in memory */
} Bytes;

static Class merge(Class a, Class b) {
    Class low = a < b ? a : b, high = a < b ? b : a;
    if (low != CLASS_NONE && low != high && (high == CLASS_X87 || high == CLASS_X87_UP))
        return CLASS_MEMORY;
    return low != CLASS_NONE && low != high && high == CLASS_POINTER ? CLASS_INTEGER : high;
}

static void note_member(Lower *lower, const Op *op) {
    const Item *index = item_of_kind(op->items, ITEM_LIST);
    const Type *record =
        op->type_count && op->types[0]->kind == TYPE_POINTER ? op->types[0]->element : NULL;
    if (!index || !record || record->kind != TYPE_STRUCT)
        return;
    uint64_t member = (uint64_t)item_integer(lower, index->first);
    if (member < record->count)
        map_put(&lower->addressed_members, &record->members[member], 0);
}

static void note_members_in(Lower *lower, const Region *region) {
    for (const Block *block = region->first; block; block = block->next) {
        for (const Op *op = block->first; op; op = op->next) {
            if (op_is(op, "get_member"))
                note_member(lower, op);
            FOR_EACH_ITEM (item, op->items)
                if (item->kind == ITEM_REGION)
                    note_members_in(lower, item->region);
        }
    }
}

/* Few modules need this, so it reads the bodies a second time. */
static bool is_addressed(Lower *lower, const Member *member) {
    Cir *cir = lower->cir;
    bool is_in_body = cir->is_in_body;
    for (const Op *op = cir->symbols; op && !lower->has_addressed_members; op = op->next) {
        if (item_of_kind(op->items, ITEM_REGION) && item_of_kind(op->items, ITEM_SYMBOL))
            note_members_in(lower, cir_read_body(cir, op));
        if (!is_in_body)
            cir_drop_bodies(cir);
    }
    lower->has_addressed_members = true;
    return map_get(&lower->addressed_members, member) != MAP_ABSENT;
}

/* Before LLVM 24 a struct says only that it has padding. That is made of bytes, follows a member
 * unless the struct is empty, and is never addressed. */
static bool holds_data(Lower *lower, const Type *record, size_t index) {
    const Member *member = &record->members[index];
    if (member->role != MEMBER_UNTAGGED)
        return member->role == MEMBER_DATA;
    if (!record->is_padded || record->kind == TYPE_UNION || !is_bytes(member->type))
        return true;
    if (index == 0)
        return record->count > 1;
    if (index + 1 < record->count && is_bytes(record->members[index + 1].type))
        return true;
    return is_addressed(lower, member);
}

static Class scalar_class(const Type *type, uint64_t size, uint64_t byte) {
    if (type->kind == TYPE_POINTER)
        return CLASS_POINTER;
    if (type->kind != TYPE_FLOAT && (type->kind != TYPE_VECTOR || size <= 4))
        return CLASS_INTEGER;
    if (type->bits == 80)
        return byte < 8 ? CLASS_X87 : CLASS_X87_UP;
    if (byte >= 8)
        return CLASS_SSE_UP;
    return type->bits == 32 ? CLASS_FLOAT : CLASS_SSE;
}

static const Bytes *bytes_of(Lower *lower, Type *type);

static void overlay(Lower *lower, Bytes *whole, Type *part, uint64_t offset) {
    const Bytes *bytes = bytes_of(lower, part);
    for (uint64_t i = 0; i < layout_of(lower, part)->size; i++)
        whole->classes[offset + i] = offset % bytes->align
                                         ? CLASS_MEMORY
                                         : merge(whole->classes[offset + i], bytes->classes[i]);
    if (bytes->align > whole->align && layout_of(lower, part)->size)
        whole->align = bytes->align;
}

/* For a type of at most LARGEST_IN_REGISTERS bytes. */
static const Bytes *bytes_of(Lower *lower, Type *type) {
    Layout *layout = layout_of(lower, type);
    if (layout->bytes)
        return layout->bytes;
    Bytes *bytes = cir_alloc(lower->cir, 1, sizeof(*bytes));
    bytes->align = 1;
    if (type->kind == TYPE_STRUCT || type->kind == TYPE_UNION) {
        for (size_t i = 0; i < type->count; i++)
            if (holds_data(lower, type, i))
                overlay(lower, bytes, type->members[i].type, layout->offsets[i]);
    } else if (type->kind == TYPE_ARRAY || type->kind == TYPE_COMPLEX) {
        for (uint64_t at = 0; at < layout->size; at += layout_of(lower, type->element)->size)
            overlay(lower, bytes, type->element, at);
    } else {
        bytes->align = layout->align;
        for (uint64_t i = 0; i < layout->size; i++)
            bytes->classes[i] = scalar_class(type, layout->size, i);
    }
    return layout->bytes = bytes;
}

static Class eightbyte_class(const Bytes *bytes, uint64_t offset) {
    Class class = CLASS_NONE;
    for (uint64_t i = offset; i < offset + 8; i++)
        class = merge(class, bytes->classes[i]);
    return class;
}

static uint64_t widest_register(const Lower *lower) {
    return lower->has_avx512 ? 64 : lower->has_avx ? 32 : 16;
}

static void add_piece(Passing *passing, LLVMTypeRef type, uint64_t offset, bool in_sse) {
    passing->pieces[passing->piece_count] = type;
    passing->offsets[passing->piece_count] = (unsigned)offset;
    passing->in_sse[passing->piece_count++] = in_sse;
    passing->kind = PASS_PIECES;
}

static LLVMTypeRef piece_type(Lower *lower, Class class, uint64_t left) {
    LLVMTypeRef single = LLVMFloatTypeInContext(lower->context);
    if (class == CLASS_POINTER)
        return lower->ptr;
    if (class == CLASS_INTEGER)
        return LLVMIntTypeInContext(lower->context, left < 8 ? 8 * (unsigned)left : 64);
    if (left <= 4)
        return single;
    return class == CLASS_FLOAT ? LLVMVectorType(single, 2)
                                : LLVMDoubleTypeInContext(lower->context);
}

static bool is_long_double_pair(const Type *type) {
    if (type->kind == TYPE_COMPLEX)
        return type->element->bits == 80;
    /* Which is what the calling-convention pass makes of the above. */
    return type->kind == TYPE_STRUCT && !type->name && type->count == 2 &&
           type->members[0].type->kind == TYPE_FLOAT && type->members[0].type->bits == 80 &&
           type->members[1].type == type->members[0].type;
}

/* Splits a value into pieces. False if it belongs in memory. */
static bool split(Lower *lower, Passing *passing, bool is_result) {
    uint64_t size = layout_of(lower, passing->type)->size;
    LLVMTypeRef extended = LLVMX86FP80TypeInContext(lower->context);
    if (is_result && is_long_double_pair(passing->type)) {
        add_piece(passing, extended, 0, false);
        add_piece(passing, extended, 16, false);
        return true;
    }
    if (size > widest_register(lower))
        return false;
    const Bytes *bytes = bytes_of(lower, passing->type);
    Class low = eightbyte_class(bytes, 0), high = eightbyte_class(bytes, 8);
    if (low == CLASS_X87 && high == CLASS_X87_UP && size == 16 && is_result) {
        add_piece(passing, extended, 0, false);
        return true;
    }
    bool is_one_vector = (low == CLASS_SSE || low == CLASS_FLOAT) && size >= 16;
    for (uint64_t at = 8; at < size; at += 8)
        is_one_vector &= eightbyte_class(bytes, at) == CLASS_SSE_UP;
    if (is_one_vector) {
        LLVMTypeRef lane = LLVMDoubleTypeInContext(lower->context);
        add_piece(passing, LLVMVectorType(lane, (unsigned)size / 8), 0, true);
        return true;
    }
    for (uint64_t at = 0; at < size; at += 8) {
        Class class = eightbyte_class(bytes, at);
        if (size > 16 || class == CLASS_MEMORY || class == CLASS_X87 || class == CLASS_X87_UP)
            return false;
        if (class != CLASS_NONE)
            add_piece(passing, piece_type(lower, class, size - at), at, class < CLASS_POINTER);
    }
    return true;
}

/* The calling-convention pass returns two registers as a nameless struct. Keep the types it chose.
 */
static void keep_chosen_types(Lower *lower, Passing *passing) {
    const Type *type = passing->type;
    if (type->kind != TYPE_STRUCT || type->name || type->count != 2 || passing->piece_count != 2)
        return;
    for (unsigned i = 0; i < 2; i++) {
        Type *member = type->members[i].type;
        const Layout *layout = layout_of(lower, member);
        if (member->bits && layout->size <= 8 && layout_of(lower, passing->type)->offsets[1] == 8)
            passing->pieces[i] = layout->stored;
    }
}

static Passing classify(Lower *lower, Type *type, bool is_result) {
    Passing passing = {.type = type};
    if (type->kind == TYPE_VOID && is_result)
        return passing;
    uint64_t size = layout_of(lower, type)->size;
    bool is_compound = is_aggregate(type) || type->kind == TYPE_COMPLEX;
    if (is_nontrivial(lower, type)) {
        passing.kind = PASS_ADDRESS;
        return passing;
    }
    if (!lower->is_system_v) {
        if (is_compound)
            FAIL(lower, "records and complex numbers are passed by value only on x86-64 System V");
        passing.kind = PASS_DIRECT;
        return passing;
    }
    bool is_vector = type->kind == TYPE_VECTOR;
    if (!split(lower, &passing, is_result))
        passing = (Passing){.kind = PASS_COPY, .type = type};
    keep_chosen_types(lower, &passing);
    /* LLVM passes a scalar rightly by itself; its pieces only say which registers it uses up. */
    if (is_vector ? size >= 16 && (is_result || passing.kind == PASS_PIECES)
                  : !is_compound && size <= 16)
        passing.kind = PASS_DIRECT;
    return passing;
}

static unsigned pieces_in(const Passing *passing, bool sse) {
    unsigned count = !sse && passing->kind == PASS_ADDRESS;
    for (unsigned i = 0; i < passing->piece_count; i++)
        count += passing->in_sse[i] == sse;
    return count;
}

static LLVMTypeRef result_type(Lower *lower, const Passing *result) {
    if (result->kind == PASS_DIRECT)
        return layout_of(lower, result->type)->value;
    if (result->kind != PASS_PIECES)
        return lower->void_type;
    return result->piece_count == 1 ? result->pieces[0]
                                    : pair_type(lower, result->pieces[0], result->pieces[1]);
}

/* `signature` has the types of its parameters. */
static const Signature *complete(Lower *lower, Signature *signature, Type *result, size_t fixed,
                                 bool variadic) {
    LLVMTypeRef *types = cir_alloc(lower->cir, 2 * signature->count + 1, sizeof(*types));
    signature->result = classify(lower, result, true);
    unsigned count = 0, integers = INTEGER_REGISTERS, sses = SSE_REGISTERS;
    if (returns_in_memory(signature)) {
        types[count++] = lower->ptr;
        integers--;
    }
    unsigned fixed_count = count;
    for (size_t i = 0; i < signature->count; i++) {
        Passing *passing = &signature->parameters[i];
        *passing = classify(lower, passing->type, false);
        bool is_unnamed_wide = i >= fixed && layout_of(lower, passing->type)->size > 16 &&
                               passing->kind != PASS_ADDRESS && lower->is_system_v;
        if (pieces_in(passing, false) <= integers && pieces_in(passing, true) <= sses &&
            !is_unnamed_wide) {
            integers -= pieces_in(passing, false);
            sses -= pieces_in(passing, true);
        } else if (passing->kind == PASS_PIECES || is_unnamed_wide) {
            passing->kind = PASS_COPY;
        }
        passing->index = count;
        if (passing->kind == PASS_DIRECT)
            types[count++] = layout_of(lower, passing->type)->value;
        else if (passing->kind >= PASS_COPY)
            types[count++] = lower->ptr;
        for (unsigned k = 0; passing->kind == PASS_PIECES && k < passing->piece_count; k++)
            types[count++] = passing->pieces[k];
        if (i < fixed)
            fixed_count = count;
    }
    signature->llvm_count = count;
    signature->type =
        LLVMFunctionType(result_type(lower, &signature->result), types, fixed_count, variadic);
    return signature;
}

static Signature *new_signature(Lower *lower, size_t count) {
    /* LLVM's lists of attributes take time and memory by the square of this. */
    enum { PARAMETER_LIMIT = 2048 };
    if (count > PARAMETER_LIMIT)
        FAIL(lower, "more than %d parameters or arguments", PARAMETER_LIMIT);
    Signature *signature = cir_alloc(lower->cir, 1, sizeof(*signature));
    signature->parameters = cir_alloc(lower->cir, count, sizeof(Passing));
    signature->count = count;
    return signature;
}

const Signature *signature_of(Lower *lower, Type *function) {
    if (!function->layout) {
        Signature *signature = new_signature(lower, function->count);
        for (size_t i = 0; i < function->count; i++)
            signature->parameters[i].type = function->members[i].type;
        complete(lower, signature, function->element, function->count, function->is_variadic);
        function->layout = cir_alloc(lower->cir, 1, sizeof(Layout));
        function->layout->signature = signature;
    }
    return function->layout->signature;
}

const Signature *signature_of_call(Lower *lower, Type *result, Value *const *arguments,
                                   size_t count, size_t fixed, bool variadic) {
    Signature *signature = new_signature(lower, count);
    for (size_t i = 0; i < count; i++)
        signature->parameters[i].type = arguments[i]->type;
    return complete(lower, signature, result, fixed, variadic);
}

static uint64_t stack_align(Lower *lower, Type *type) {
    return align_of(lower, type) > 8 ? align_of(lower, type) : 8;
}

static void add_extension(Lower *lower, LLVMValueRef holder, unsigned index, const Type *type) {
    if (!lower->is_system_v || type->bits >= 32 ||
        (type->kind != TYPE_INT && type->kind != TYPE_BOOL))
        return;
    /* After the calling-convention pass, an i8 may be a struct whose upper bits nobody set. Then
     * the sender still extends, which is harmless, but the receiver counts on nothing. */
    bool is_call = !LLVMIsAFunction(holder), is_result = index == LLVMAttributeReturnIndex;
    if (!lower->may_be_abi_lowered || type->kind == TYPE_BOOL || (is_call && !is_result))
        add_attribute(lower, holder, index, type->is_signed ? "signext" : "zeroext", 0);
}

void signature_annotate(Lower *lower, const Signature *signature, LLVMValueRef holder, const Op *op,
                        size_t first_type) {
    const Passing *result = &signature->result;
    if (returns_in_memory(signature))
        add_type_attribute(lower, holder, 1, "sret", result->type);
    else if (result->kind == PASS_DIRECT)
        add_extension(lower, holder, LLVMAttributeReturnIndex, result->type);
    for (size_t i = 0; i < signature->count; i++) {
        const Passing *passing = &signature->parameters[i];
        if (passing->kind == PASS_DIRECT)
            add_extension(lower, holder, passing->index + 1, passing->type);
        if (passing->kind == PASS_COPY) {
            add_type_attribute(lower, holder, passing->index + 1, "byval", passing->type);
            add_attribute(lower, holder, passing->index + 1, "align",
                          stack_align(lower, passing->type));
        }
    }
    FOR_EACH_ITEM (item, op->items) {
        if (item->kind != ITEM_DICTIONARY || item->owner <= first_type)
            continue;
        size_t position = item->owner - 1 - first_type;
        if (item->owner > op->input_type_count) {
            if (result->kind == PASS_DIRECT)
                add_parameter_attributes(lower, holder, LLVMAttributeReturnIndex, item);
        } else if (position < signature->count &&
                   signature->parameters[position].kind == PASS_DIRECT) {
            add_parameter_attributes(lower, holder, signature->parameters[position].index + 1,
                                     item);
        }
    }
}

/* Room for the value, and for pieces that are wider than what is left of it. */
static LLVMValueRef new_buffer(Lower *lower, Type *type) {
    uint64_t size = (layout_of(lower, type)->size + 7) / 8 * 8;
    return new_raw_slot(lower, LLVMArrayType2(lower->i8, size), stack_align(lower, type));
}

static bool needs_buffer(Lower *lower, const Passing *passing) {
    return !is_aggregate(passing->type) ||
           (passing->in_sse[passing->piece_count - 1] && layout_of(lower, passing->type)->size % 4);
}

static uint64_t piece_align(Lower *lower, const Passing *passing) {
    uint64_t align = layout_of(lower, passing->type)->align;
    return align < 8 ? align : 8;
}

void abi_pass(Lower *lower, const Passing *passing, LLVMValueRef value, LLVMValueRef *arguments) {
    if (passing->kind == PASS_NOTHING)
        return;
    if (passing->kind == PASS_DIRECT || passing->kind == PASS_ADDRESS) {
        *arguments = value;
        return;
    }
    if (passing->kind == PASS_COPY
            ? !is_aggregate(passing->type) ||
                  layout_of(lower, passing->type)->align < stack_align(lower, passing->type)
            : needs_buffer(lower, passing)) {
        LLVMValueRef buffer = new_buffer(lower, passing->type);
        store_value(lower, passing->type, value, buffer);
        value = buffer;
    }
    *arguments = value;
    for (unsigned i = 0; passing->kind == PASS_PIECES && i < passing->piece_count; i++)
        arguments[i] =
            load_raw(lower, passing->pieces[i], add_offset(lower, value, passing->offsets[i]),
                     piece_align(lower, passing));
}

LLVMValueRef abi_receive(Lower *lower, const Passing *passing, const LLVMValueRef *values,
                         LLVMValueRef home) {
    Type *type = passing->type;
    if (passing->kind == PASS_DIRECT)
        return *values;
    if (passing->kind == PASS_NOTHING)
        return home ? home : new_slot(lower, type);
    LLVMValueRef address = *values;
    if (passing->kind == PASS_PIECES) {
        address = needs_buffer(lower, passing) ? new_buffer(lower, type)
                  : home                       ? home
                                               : new_slot(lower, type);
        for (unsigned i = 0; i < passing->piece_count; i++)
            store_raw(lower, values[i], add_offset(lower, address, passing->offsets[i]),
                      piece_align(lower, passing));
    }
    return is_aggregate(type) ? address : load_value(lower, type, address);
}

/* va_list is {u32 gp_offset, u32 fp_offset, void *overflow_area, void *register_save_area}. */
enum { LIST_OVERFLOW = 8, LIST_REGISTERS = 16 };
enum { INTEGERS_END = 8 * INTEGER_REGISTERS, SSES_END = INTEGERS_END + 16 * SSE_REGISTERS };

static LLVMValueRef add_bytes(Lower *lower, LLVMValueRef pointer, LLVMValueRef bytes) {
    return LLVMBuildGEP2(lower->builder, lower->i8, pointer, &bytes, 1, "");
}

/* Copies the pieces into `buffer` and goes to `done`, if there are registers left for them all. */
static void try_saved_registers(Lower *lower, LLVMValueRef list, const Passing *passing,
                                LLVMValueRef buffer, LLVMBasicBlockRef done) {
    LLVMBuilderRef builder = lower->builder;
    LLVMValueRef fits = boolean(lower, true), used[2];
    for (int sse = 0; sse < 2; sse++) {
        int64_t needed = (sse ? 16 : 8) * (int64_t)pieces_in(passing, sse);
        used[sse] = load_raw(lower, lower->i32, add_offset(lower, list, 4 * (int64_t)sse), 4);
        LLVMValueRef last = int32(lower, (sse ? SSES_END : INTEGERS_END) - needed);
        if (needed)
            fits = LLVMBuildAnd(builder, LLVMBuildICmp(builder, LLVMIntULE, used[sse], last, ""),
                                fits, "");
    }
    LLVMBasicBlockRef saved = new_block(lower), otherwise = new_block(lower);
    LLVMBuildCondBr(builder, fits, saved, otherwise);
    close_block(lower);
    start_block(lower, saved);
    LLVMValueRef area = load_raw(lower, lower->ptr, add_offset(lower, list, LIST_REGISTERS), 8);
    for (unsigned i = 0; i < passing->piece_count; i++) {
        bool sse = passing->in_sse[i];
        LLVMValueRef piece =
            load_raw(lower, passing->pieces[i], add_bytes(lower, area, used[sse]), 8);
        store_raw(lower, piece, add_offset(lower, buffer, passing->offsets[i]), 8);
        used[sse] = LLVMBuildAdd(builder, used[sse], int32(lower, sse ? 16 : 8), "");
        store_raw(lower, used[sse], add_offset(lower, list, sse ? 4 : 0), 4);
    }
    branch_to(lower, done);
    start_block(lower, otherwise);
}

LLVMValueRef abi_next_variadic(Lower *lower, LLVMValueRef list, Type *type) {
    if (!lower->is_system_v)
        FAIL(lower, "'cir.va_arg' is supported only on x86-64 System V");
    Passing passing = classify(lower, type, false);
    if (passing.kind == PASS_ADDRESS)
        return abi_next_variadic(lower, list, type_pointer(lower->cir, type));
    LLVMValueRef buffer = new_buffer(lower, type);
    if (passing.kind == PASS_NOTHING)
        return buffer;
    uint64_t size = layout_of(lower, type)->size;
    int64_t align = (int64_t)stack_align(lower, type);
    LLVMBasicBlockRef done = new_block(lower);
    if (passing.piece_count && size <= 16)
        try_saved_registers(lower, list, &passing, buffer, done);

    LLVMValueRef cursor = add_offset(lower, list, LIST_OVERFLOW);
    LLVMValueRef area = load_raw(lower, lower->ptr, cursor, 8);
    if (align > 8)
        area = call_intrinsic(lower, "llvm.ptrmask", lower->ptr,
                              ARGUMENTS(add_offset(lower, area, align - 1), int64(lower, -align)));
    copy_bytes(lower, buffer, 8, area, 8, size);
    store_raw(lower, add_offset(lower, area, (int64_t)(size + 7) / 8 * 8), cursor, 8);
    start_block(lower, done);
    return is_aggregate(type) ? buffer : load_value(lower, type, buffer);
}
