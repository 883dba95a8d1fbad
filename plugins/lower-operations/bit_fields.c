/* Clang loads a run of packed bit-fields as one integer, of any width. This moves the access to
 * each field into a window of 1, 2, 4, 8 or 16 bytes within that run, in the same shape, where it
 * needs no odd integer and can still be seen to be a bit-field. */
#include "operations.h"

/* Where a field lies, and the window around it. All are in bits. */
typedef struct {
    unsigned offset, width;
    bool is_signed;
    unsigned start;
    LLVMTypeRef type;
} Field;

static bool has_constant(LLVMValueRef value, LLVMOpcode opcode) {
    return LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == opcode &&
           LLVMIsAConstantInt(LLVMGetOperand(value, 1));
}

/* 64 bits of a constant of any width. */
static uint64_t bits_at(Editor *editor, LLVMValueRef constant, unsigned offset) {
    LLVMValueRef moved =
        LLVMBuildLShr(editor->builder, constant, integer_like(constant, offset), "");
    return LLVMConstIntGetZExtValue(
        LLVMBuildIntCast2(editor->builder, moved, editor->i64, false, ""));
}

/* False unless the set bits are one run. */
static bool find_run(Editor *editor, LLVMValueRef constant, Field *field) {
    unsigned count = 0, first = 0, last = 0;
    for (unsigned at = 0; at < integer_width(constant); at += 64) {
        uint64_t bits = bits_at(editor, constant, at);
        first = count || !bits ? first : at + (unsigned)__builtin_ctzll(bits);
        last = bits ? at + 63 - (unsigned)__builtin_clzll(bits) : last;
        count += (unsigned)__builtin_popcountll(bits);
    }
    field->offset = first;
    field->width = count;
    return count == last - first + 1;
}

static bool choose_window(Editor *editor, Field *field, unsigned unit) {
    unsigned start = field->offset / 8 * 8, size = 8;
    while (start + size < field->offset + field->width)
        size *= 2;
    if (size > unit || size > 128)
        return false;
    field->start = start + size > unit ? unit - size : start;
    field->type = LLVMIntTypeInContext(editor->context, size);
    return true;
}

/* The cast that ends the shifts and the mask, from `user` on, that pick a field out; or NULL. */
static LLVMValueRef match_read(Editor *editor, LLVMValueRef user, unsigned unit, Field *field) {
    uint64_t left = 0, right = 0;
    if (has_constant(user, LLVMShl)) {
        left = bits_at(editor, LLVMGetOperand(user, 1), 0);
        user = sole_user(user);
    }
    field->is_signed = has_constant(user, LLVMAShr);
    if (field->is_signed || has_constant(user, LLVMLShr)) {
        right = bits_at(editor, LLVMGetOperand(user, 1), 0);
        user = sole_user(user);
    }
    if (right >= unit || left > right)
        return NULL;
    field->width = unit - (unsigned)right;
    if (has_constant(user, LLVMAnd) && !field->is_signed) {
        if (!find_run(editor, LLVMGetOperand(user, 1), field) || field->offset ||
            field->width > unit - right)
            return NULL;
        user = sole_user(user);
    }
    field->offset = (unsigned)(right - left);
    bool ends = LLVMIsATruncInst(user) ||
                (field->is_signed ? LLVMIsASExtInst(user) : LLVMIsAZExtInst(user));
    return ends ? user : NULL;
}

/* Erases the instruction, and then what only it used, down to and with the load. */
static void erase_chain(LLVMValueRef value, LLVMTypeRef unit) {
    if (!LLVMIsAInstruction(value) || LLVMGetFirstUse(value) ||
        !(LLVMIsABinaryOperator(value) || LLVMIsACastInst(value) || LLVMIsALoadInst(value)))
        return;
    LLVMValueRef operands[] = {LLVMGetOperand(value, 0),
                               LLVMIsABinaryOperator(value) ? LLVMGetOperand(value, 1) : NULL};
    LLVMInstructionEraseFromParent(value);
    for (int i = 0; i < 2; i++)
        if (operands[i] && LLVMTypeOf(operands[i]) == unit && (!i || operands[1] != operands[0]))
            erase_chain(operands[i], unit);
}

static LLVMValueRef shifted(Editor *editor, LLVMOpcode shift, LLVMValueRef value, unsigned amount) {
    return amount ? LLVMBuildBinOp(editor->builder, shift, value, integer_like(value, amount), "")
                  : value;
}

static LLVMValueRef field_mask(Editor *editor, const Field *field) {
    return shifted(editor, LLVMLShr, LLVMConstAllOnes(field->type),
                   LLVMGetIntTypeWidth(field->type) - field->width);
}

/* Gives the cast's users the field, out of `window`. */
static void replace_read(Editor *editor, LLVMValueRef cast, LLVMValueRef window,
                         const Field *field) {
    unsigned size = LLVMGetIntTypeWidth(field->type), offset = field->offset - field->start;
    edit_before(editor, cast);
    if (field->is_signed)
        window = shifted(editor, LLVMAShr,
                         shifted(editor, LLVMShl, window, size - offset - field->width),
                         size - field->width);
    else
        window = shifted(editor, LLVMLShr, window, offset);
    if (!field->is_signed && offset + field->width < size)
        window = LLVMBuildAnd(editor->builder, window, field_mask(editor, field), "");
    LLVMReplaceAllUsesWith(
        cast, LLVMBuildIntCast2(editor->builder, window, LLVMTypeOf(cast), field->is_signed, ""));
    erase_chain(cast, LLVMTypeOf(LLVMGetOperand(cast, 0)));
}

static LLVMValueRef like_access(LLVMValueRef fresh, LLVMValueRef old) {
    LLVMSetAlignment(fresh, 1);
    LLVMSetVolatile(fresh, LLVMGetVolatile(old));
    return fresh;
}

static LLVMValueRef load_window(Editor *editor, LLVMValueRef load, const Field *field) {
    edit_before(editor, load);
    LLVMValueRef address = edit_offset(editor, LLVMGetOperand(load, 0), field->start / 8);
    return like_access(LLVMBuildLoad2(editor->builder, field->type, address, ""), load);
}

/* With only arithmetic between the two. */
static bool is_soon_after(LLVMValueRef first, LLVMValueRef second) {
    LLVMValueRef at = LLVMGetNextInstruction(first);
    for (int i = 0; i < 8 && at != second && (LLVMIsABinaryOperator(at) || LLVMIsACastInst(at));
         i++)
        at = LLVMGetNextInstruction(at);
    return at == second;
}

/* store (load & ~(mask << offset)) | (value & mask) << offset, where the masked value may also be
 * read back as the assignment's. */
static void narrow_write(Editor *editor, LLVMValueRef load, unsigned unit) {
    LLVMValueRef cleared = sole_user(load), merged = sole_user(cleared), store = sole_user(merged);
    Field field = {0}, mask = {0};
    if (!has_constant(cleared, LLVMAnd) || !LLVMIsABinaryOperator(merged) ||
        LLVMGetInstructionOpcode(merged) != LLVMOr || LLVMGetOperand(merged, 0) != cleared ||
        !LLVMIsAStoreInst(store) || LLVMIsAtomic(store) ||
        LLVMGetOperand(store, 1) != LLVMGetOperand(load, 0) || !is_soon_after(load, store) ||
        !find_run(editor, LLVMConstNot(LLVMGetOperand(cleared, 1)), &field) ||
        !choose_window(editor, &field, unit))
        return;
    LLVMValueRef placed = LLVMGetOperand(merged, 1), masked = placed, source = NULL;
    if (LLVMIsAConstantInt(placed)) {
        if (!LLVMIsNull(LLVMBuildAnd(editor->builder, placed, LLVMGetOperand(cleared, 1), "")))
            return;
        source = shifted(editor, LLVMLShr, placed, field.offset);
    } else {
        if (field.offset && !(has_constant(placed, LLVMShl) &&
                              bits_at(editor, LLVMGetOperand(placed, 1), 0) == field.offset))
            return;
        masked = field.offset ? LLVMGetOperand(placed, 0) : placed;
        bool is_masked = has_constant(masked, LLVMAnd) &&
                         find_run(editor, LLVMGetOperand(masked, 1), &mask) && !mask.offset &&
                         mask.width == field.width;
        LLVMValueRef cast = is_masked ? LLVMGetOperand(masked, 0) : masked;
        source = LLVMIsAZExtInst(cast) || LLVMIsATruncInst(cast) ? LLVMGetOperand(cast, 0) : NULL;
        if (!source || (!is_masked && integer_width(source) > field.width))
            return;
    }

    LLVMValueRef window = load_window(editor, load, &field), address = LLVMGetOperand(window, 0);
    unsigned offset = field.offset - field.start;
    LLVMValueRef ones = field_mask(editor, &field);
    edit_before(editor, store);
    LLVMValueRef value =
        LLVMBuildAnd(editor->builder,
                     LLVMBuildIntCast2(editor->builder, source, field.type, false, ""), ones, "");
    LLVMValueRef moved = shifted(editor, LLVMShl, value, offset);
    window = LLVMBuildAnd(editor->builder, window,
                          LLVMConstNot(shifted(editor, LLVMShl, ones, offset)), "");
    like_access(
        LLVMBuildStore(editor->builder, LLVMBuildOr(editor->builder, window, moved, ""), address),
        store);

    /* Besides the store's, the masked value has at most one use. */
    LLVMValueRef reader = NULL;
    for (LLVMUseRef use = LLVMIsAConstant(masked) ? NULL : LLVMGetFirstUse(masked); use;
         use = LLVMGetNextUse(use))
        if (is_soon_after(store, LLVMGetUser(use)))
            reader = LLVMGetUser(use);
    LLVMInstructionEraseFromParent(store);
    erase_chain(merged, LLVMTypeOf(merged));
    Field result = {0};
    LLVMValueRef cast = reader ? match_read(editor, reader, unit, &result) : NULL;
    if (cast && !result.offset &&
        (result.width == field.width || (result.width == unit && !result.is_signed)))
        replace_read(editor, cast, value,
                     &(Field){.width = result.is_signed ? field.width : integer_width(value),
                              .is_signed = result.is_signed,
                              .type = field.type});
}

void lower_bit_fields(Editor *editor, LLVMValueRef function) {
    Values loads = {0};
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (load, block) {
            unsigned unit = LLVMIsALoadInst(load) && edit_has_kind(load, LLVMIntegerTypeKind)
                                ? integer_width(load)
                                : 1;
            if (unit % 8 == 0 && (unit > 128 || (unit & (unit - 1))) && !LLVMIsAtomic(load))
                VEC_PUSH(loads, load);
        }
    }
    /* A rewrite erases no load but its own. */
    FOR_EACH_VALUE (load, edit_list(editor, loads)) {
        Field field = {0};
        unsigned unit = integer_width(load);
        edit_before(editor, load);
        LLVMValueRef cast = match_read(editor, sole_user(load), unit, &field);
        if (cast && choose_window(editor, &field, unit))
            replace_read(editor, cast, load_window(editor, load, &field), &field);
        else
            narrow_write(editor, load, unit);
    }
}
