/* Integers of odd widths, such as the i24 of a bit-field or of a small struct in a register, are
 * kept in the next width that C has, with the upper bits zero. An aggregate that holds one gets a
 * wider member, which leaves its layout as it is.
 *
 * Each instruction that touches such a value is built anew, in block order. An operand that has not
 * been built yet gets a stand-in. The old instructions go at the end. */
#include "operations.h"

#define WIDEST 128

typedef struct {
    Editor *editor;
    Map index; /* from an old value to its place in `wide` */
    Values wide, old;
} Widening;

static bool is_odd_integer(LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind)
        return false;
    unsigned width = LLVMGetIntTypeWidth(type);
    return width != 1 && (width < 8 || width > WIDEST || (width & (width - 1)));
}

static LLVMTypeRef wide_type(Editor *editor, LLVMTypeRef type);

/* Returns whether any changed. */
static bool widen_types(Editor *editor, LLVMTypeRef *types, unsigned count) {
    bool changed = false;
    for (unsigned i = 0; i < count; i++) {
        LLVMTypeRef wide = wide_type(editor, types[i]);
        changed |= wide != types[i];
        types[i] = wide;
    }
    return changed;
}

static LLVMTypeRef wide_type(Editor *editor, LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (is_odd_integer(type)) {
        unsigned width = 8;
        while (width < LLVMGetIntTypeWidth(type))
            width *= 2;
        /* One that is too wide must differ from itself, to be found and refused. */
        return LLVMIntTypeInContext(editor->context, width > WIDEST ? WIDEST : width);
    }
    if (kind != LLVMArrayTypeKind && kind != LLVMStructTypeKind && kind != LLVMFunctionTypeKind)
        return type;
    unsigned count = LLVMGetNumContainedTypes(type);
    LLVMTypeRef *parts = mem_alloc(count + 1, sizeof(*parts));
    LLVMGetSubtypes(type, parts);
    if (widen_types(editor, parts, count)) {
        if (kind == LLVMArrayTypeKind)
            type = LLVMArrayType2(parts[0], LLVMGetArrayLength2(type));
        else if (kind == LLVMStructTypeKind)
            type = LLVMStructTypeInContext(editor->context, parts, count, LLVMIsPackedStruct(type));
        else
            type = LLVMFunctionType(parts[0], parts + 1, count - 1, LLVMIsFunctionVarArg(type));
    }
    free(parts);
    return type;
}

static bool is_too_wide(LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind)
        return LLVMGetIntTypeWidth(type) > WIDEST;
    unsigned count = LLVMGetNumContainedTypes(type);
    LLVMTypeRef *parts = mem_alloc(count + 1, sizeof(*parts));
    LLVMGetSubtypes(type, parts);
    bool found = false;
    for (unsigned i = 0; i < count; i++)
        found |= is_too_wide(parts[i]);
    free(parts);
    return found;
}

static bool is_odd(Editor *editor, LLVMValueRef value) {
    return wide_type(editor, LLVMTypeOf(value)) != LLVMTypeOf(value);
}

static void refuse_if_too_wide(Editor *editor, LLVMValueRef where, LLVMTypeRef type) {
    if (is_too_wide(type))
        edit_refuse(editor, where, "integers may have up to %d bits, but this needs %s", WIDEST,
                    edit_type_name(editor, type));
}

static LLVMValueRef wide_constant(Editor *editor, LLVMValueRef value) {
    LLVMTypeRef type = wide_type(editor, LLVMTypeOf(value));
    if (type == LLVMTypeOf(value))
        return value;
    if (LLVMIsUndef(value) || LLVMIsNull(value))
        return LLVMConstNull(type);
    if (is_odd_integer(LLVMTypeOf(value)))
        return LLVMIsAConstantInt(value) ? LLVMBuildZExt(editor->builder, value, type, "") : NULL;
    LLVMValueRef whole = LLVMConstNull(type);
    for (int i = 0; whole && i < LLVMGetNumOperands(value); i++) {
        LLVMValueRef part = wide_constant(editor, LLVMGetOperand(value, i));
        whole = part ? LLVMBuildInsertValue(editor->builder, whole, part, i, "") : NULL;
    }
    return whole;
}

static void set_wide(Widening *widening, LLVMValueRef old, LLVMValueRef wide) {
    size_t at = map_get(&widening->index, old);
    if (at >= widening->wide.count) {
        map_put(&widening->index, old, widening->wide.count);
        VEC_PUSH(widening->wide, wide);
        return;
    }
    /* What waited for this value holds the stand-in, which therefore becomes a copy of it. */
    LLVMValueRef stand_in = widening->wide.items[at];
    LLVMSetOperand(stand_in, 0, wide);
    LLVMInstructionRemoveFromParent(stand_in);
    LLVMInsertIntoBuilder(widening->editor->builder, stand_in);
}

static LLVMValueRef get_wide(Widening *widening, LLVMValueRef value) {
    Editor *editor = widening->editor;
    if (!is_odd(editor, value))
        return value;
    LLVMValueRef nothing = LLVMGetPoison(wide_type(editor, LLVMTypeOf(value)));
    if (LLVMIsConstant(value)) {
        LLVMValueRef wide = wide_constant(editor, value);
        if (!wide)
            edit_refuse(editor, value, "an address cut to an odd width has no model");
        return wide ? wide : nothing;
    }
    size_t at = map_get(&widening->index, value);
    if (at < widening->wide.count)
        return widening->wide.items[at];
    LLVMValueRef stand_in = LLVMBuildFreeze(editor->builder, nothing, "");
    set_wide(widening, value, stand_in);
    return stand_in;
}

/* Clears the bits that `type` does not have. */
static LLVMValueRef clear_top(Editor *editor, LLVMValueRef wide, LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (LLVMTypeOf(wide) == type)
        return wide;
    if (kind == LLVMIntegerTypeKind)
        return LLVMBuildAnd(editor->builder, wide, wide_constant(editor, LLVMConstAllOnes(type)),
                            "");
    bool is_struct = kind == LLVMStructTypeKind;
    unsigned count = is_struct ? LLVMCountStructElementTypes(type) : LLVMGetArrayLength2(type);
    for (unsigned i = 0; i < count; i++) {
        LLVMTypeRef part = is_struct ? LLVMStructGetTypeAtIndex(type, i) : LLVMGetElementType(type);
        if (wide_type(editor, part) == part)
            continue;
        LLVMValueRef member = LLVMBuildExtractValue(editor->builder, wide, i, "");
        wide = LLVMBuildInsertValue(editor->builder, wide, clear_top(editor, member, part), i, "");
    }
    return wide;
}

static LLVMValueRef get_operand(Widening *widening, LLVMValueRef user, unsigned index,
                                bool is_signed) {
    Editor *editor = widening->editor;
    LLVMValueRef old = LLVMGetOperand(user, index), wide = get_wide(widening, old);
    if (!is_signed || !is_odd_integer(LLVMTypeOf(old)))
        return wide;
    LLVMValueRef sign = wide_constant(editor, integer_limit(editor, LLVMTypeOf(old), false));
    return LLVMBuildSub(editor->builder, LLVMBuildXor(editor->builder, wide, sign, ""), sign, "");
}

/* Memory is touched in pieces that C has, and never beyond the value's own bytes. With no `stored`
 * value, this loads. */
static LLVMValueRef access_pieces(Editor *editor, LLVMValueRef old, LLVMValueRef pointer,
                                  LLVMTypeRef type, LLVMValueRef stored) {
    LLVMBuilderRef builder = editor->builder;
    LLVMValueRef sum = NULL;
    unsigned size = LLVMStoreSizeOfType(editor->layout, type), offset = 0;
    for (unsigned piece = WIDEST / 8; piece; piece /= 2) {
        if (!(size & piece))
            continue;
        LLVMTypeRef bits = LLVMIntTypeInContext(editor->context, piece * 8);
        LLVMValueRef at = edit_offset(editor, pointer, offset), access = NULL;
        LLVMValueRef shift = LLVMConstInt(wide_type(editor, type), offset * 8ULL, false);
        if (stored) {
            LLVMValueRef part = offset ? LLVMBuildLShr(builder, stored, shift, "") : stored;
            access = LLVMBuildStore(builder, LLVMBuildTrunc(builder, part, bits, ""), at);
        } else {
            access = LLVMBuildLoad2(builder, bits, at, "");
            LLVMValueRef part = LLVMBuildZExt(builder, access, LLVMTypeOf(shift), "");
            sum =
                sum ? LLVMBuildOr(builder, sum, LLVMBuildShl(builder, part, shift, ""), "") : part;
        }
        unsigned alignment = old ? LLVMGetAlignment(old) : 1;
        LLVMSetAlignment(access, alignment < piece ? alignment : piece);
        LLVMSetVolatile(access, old && LLVMGetVolatile(old));
        offset += piece;
    }
    return sum && LLVMGetIntTypeWidth(type) % 8 ? clear_top(editor, sum, type) : sum;
}

static LLVMValueRef widen_load(Editor *editor, LLVMValueRef load) {
    LLVMTypeRef type = LLVMTypeOf(load);
    if (is_odd_integer(type))
        return access_pieces(editor, load, LLVMGetOperand(load, 0), type, NULL);
    LLVMValueRef wide =
        LLVMBuildLoad2(editor->builder, wide_type(editor, type), LLVMGetOperand(load, 0), "");
    LLVMSetAlignment(wide, LLVMGetAlignment(load));
    LLVMSetVolatile(wide, LLVMGetVolatile(load));
    return clear_top(editor, wide, type);
}

/* Between a long double and its 80 bits. */
static LLVMValueRef widen_bitcast(Editor *editor, LLVMValueRef cast, LLVMValueRef value) {
    LLVMTypeRef from = LLVMTypeOf(LLVMGetOperand(cast, 0)), to = LLVMTypeOf(cast);
    if (from == to)
        return value;
    LLVMValueRef slot = edit_alloca(editor, is_odd_integer(to) ? from : to, "bits");
    if (is_odd_integer(to)) {
        LLVMBuildStore(editor->builder, value, slot);
        return access_pieces(editor, NULL, slot, to, NULL);
    }
    access_pieces(editor, NULL, slot, from, value);
    return LLVMBuildLoad2(editor->builder, to, slot, "");
}

static LLVMValueRef widen_cast(Widening *widening, LLVMValueRef cast, LLVMOpcode opcode) {
    Editor *editor = widening->editor;
    LLVMTypeRef type = wide_type(editor, LLVMTypeOf(cast));
    LLVMValueRef value = get_operand(widening, cast, 0, opcode == LLVMSExt || opcode == LLVMSIToFP);
    if (opcode == LLVMBitCast)
        return widen_bitcast(editor, cast, value);
    if (opcode == LLVMTrunc || opcode == LLVMZExt || opcode == LLVMSExt)
        value = LLVMBuildIntCast2(editor->builder, value, type, opcode == LLVMSExt, "");
    else
        value = LLVMBuildCast(editor->builder, opcode, value, type, "");
    return opcode == LLVMZExt ? value : clear_top(editor, value, LLVMTypeOf(cast));
}

static LLVMValueRef widen_arithmetic(Widening *widening, LLVMValueRef old, LLVMOpcode opcode) {
    bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
    LLVMValueRef a = get_operand(widening, old, 0, is_signed || opcode == LLVMAShr);
    LLVMValueRef result = LLVMBuildBinOp(widening->editor->builder, opcode, a,
                                         get_operand(widening, old, 1, is_signed), "");
    bool stays_clear = opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor ||
                       opcode == LLVMLShr || opcode == LLVMUDiv || opcode == LLVMURem;
    return stays_clear ? result : clear_top(widening->editor, result, LLVMTypeOf(old));
}

static LLVMValueRef widen_call(Widening *widening, LLVMValueRef call) {
    Editor *editor = widening->editor;
    LLVMValueRef *args = edit_arguments(editor, call);
    for (unsigned i = 0; args[i]; i++)
        args[i] = get_operand(widening, call, i, edit_attribute(call, i + 1, "signext"));
    LLVMValueRef wide =
        edit_call_like(editor, call, wide_type(editor, LLVMGetCalledFunctionType(call)),
                       LLVMGetCalledValue(call), args, false);
    for (unsigned i = 0; args[i]; i++) {
        edit_copy_attributes(call, i + 1, wide, i + 1);
        edit_remove_attributes(wide, i + 1, "range");
    }
    edit_remove_attributes(wide, LLVMAttributeReturnIndex, "range");
    return clear_top(editor, wide, LLVMTypeOf(call));
}

/* `stored` is NULL to extract. */
static LLVMValueRef reach_member(Editor *editor, LLVMValueRef whole, const unsigned *path,
                                 unsigned depth, LLVMValueRef stored) {
    if (!depth)
        return stored ? stored : whole;
    LLVMValueRef member =
        stored && depth == 1 ? NULL : LLVMBuildExtractValue(editor->builder, whole, *path, "");
    member = reach_member(editor, member, path + 1, depth - 1, stored);
    return stored ? LLVMBuildInsertValue(editor->builder, whole, member, *path, "") : member;
}

static LLVMValueRef widen_switch(Widening *widening, LLVMValueRef old) {
    LLVMValueRef wide =
        LLVMBuildSwitch(widening->editor->builder, get_operand(widening, old, 0, false),
                        LLVMGetSwitchDefaultDest(old), 0);
    for (unsigned i = 1; i < LLVMGetNumSuccessors(old); i++)
        LLVMAddCase(wide, get_wide(widening, LLVMGetSwitchCaseValue(old, i)),
                    LLVMGetSuccessor(old, i));
    return wide;
}

static LLVMValueRef widen_in_place(Widening *widening, LLVMValueRef old, bool is_signed) {
    for (int i = 0; i < LLVMGetNumOperands(old); i++)
        LLVMSetOperand(old, i, get_operand(widening, old, i, is_signed));
    return old;
}

/* What takes the instruction's place, which may be itself; or NULL. */
static LLVMValueRef widen(Widening *widening, LLVMValueRef old) {
    Editor *editor = widening->editor;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(old);
    if (LLVMIsACastInst(old))
        return widen_cast(widening, old, opcode);
    if (LLVMIsABinaryOperator(old))
        return widen_arithmetic(widening, old, opcode);
    switch (opcode) {
    case LLVMICmp:
        LLVMSetICmpSameSign(old, false);
        return widen_in_place(widening, old, LLVMGetICmpPredicate(old) >= LLVMIntSGT);
    case LLVMGetElementPtr:
    case LLVMAlloca:
        return widen_in_place(widening, old, opcode == LLVMGetElementPtr);
    case LLVMRet:
        return widen_in_place(widening, old, edit_attribute(ir_function_of(old), 0, "signext"));
    case LLVMStore:
        if (!is_odd_integer(LLVMTypeOf(LLVMGetOperand(old, 0))))
            return widen_in_place(widening, old, false);
        access_pieces(editor, old, LLVMGetOperand(old, 1), LLVMTypeOf(LLVMGetOperand(old, 0)),
                      get_operand(widening, old, 0, false));
        return LLVMGetPreviousInstruction(old);
    case LLVMLoad:
        return widen_load(editor, old);
    case LLVMCall:
        return widen_call(widening, old);
    case LLVMSwitch:
        return widen_switch(widening, old);
    case LLVMPHI:
        return LLVMBuildPhi(editor->builder, wide_type(editor, LLVMTypeOf(old)), "");
    case LLVMFreeze:
        return clear_top(editor,
                         LLVMBuildFreeze(editor->builder, get_operand(widening, old, 0, false), ""),
                         LLVMTypeOf(old));
    case LLVMSelect: {
        LLVMValueRef chosen = get_operand(widening, old, 1, false);
        return LLVMBuildSelect(editor->builder, LLVMGetOperand(old, 0), chosen,
                               get_operand(widening, old, 2, false), "");
    }
    case LLVMExtractValue:
    case LLVMInsertValue: {
        LLVMValueRef whole = get_operand(widening, old, 0, false);
        return reach_member(editor, whole, LLVMGetIndices(old), LLVMGetNumIndices(old),
                            opcode == LLVMInsertValue ? get_operand(widening, old, 1, false)
                                                      : NULL);
    }
    default:
        return NULL;
    }
}

static bool touches_odd(Editor *editor, LLVMValueRef instruction) {
    bool found = false;
    for (int i = -1, count = LLVMGetNumOperands(instruction); i < count; i++) {
        LLVMValueRef value = i < 0 ? instruction : LLVMGetOperand(instruction, i);
        if (!is_odd(editor, value))
            continue;
        found = true;
        refuse_if_too_wide(editor, instruction, LLVMTypeOf(value));
    }
    return found;
}

static void finish_phi(Widening *widening, LLVMValueRef old, LLVMValueRef wide) {
    for (unsigned i = 0; i < LLVMCountIncoming(old); i++) {
        LLVMValueRef value = get_wide(widening, LLVMGetIncomingValue(old, i));
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(old, i);
        LLVMAddIncoming(wide, &value, &from, 1);
    }
}

static void remove_old(Widening *widening) {
    Editor *editor = widening->editor;
    for (size_t i = 0; i < widening->old.count; i++) {
        LLVMValueRef old = widening->old.items[i], wide = old;
        if (LLVMTypeOf(old) == editor->none || is_odd(editor, old))
            continue;
        /* What replaces it may be on its way out too. */
        for (size_t at = 0; (at = map_get(&widening->index, wide)) != MAP_ABSENT;)
            wide = widening->wide.items[at];
        LLVMReplaceAllUsesWith(old, wide);
    }
    for (size_t i = 0; i < widening->old.count; i++)
        edit_replace(widening->old.items[i], NULL);
}

void lower_widths(Editor *editor, LLVMValueRef function) {
    Values work = {0};
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (touches_odd(editor, instruction))
                VEC_PUSH(work, instruction);
    Widening widening = {.editor = editor};
    /* Phis go first, so that none ever has a stand-in among its kind. */
    for (int phis = 1; phis >= 0; phis--) {
        for (size_t i = 0; !editor->failed && i < work.count; i++) {
            LLVMValueRef old = work.items[i];
            if ((LLVMIsAPHINode(old) != NULL) != phis)
                continue;
            edit_before(editor, old);
            LLVMValueRef wide = widen(&widening, old);
            if (!wide)
                edit_refuse(editor, old, "this use of an integer of odd width has no model");
            else if (wide != old)
                VEC_PUSH(widening.old, old);
            if (wide && wide != old && LLVMTypeOf(old) != editor->none)
                set_wide(&widening, old, wide);
        }
    }
    for (size_t i = 0; !editor->failed && i < widening.old.count; i++)
        if (LLVMIsAPHINode(widening.old.items[i]))
            finish_phi(&widening, widening.old.items[i],
                       get_wide(&widening, widening.old.items[i]));
    if (!editor->failed)
        remove_old(&widening);
    free(work.items);
    free(widening.index.slots);
    free(widening.wide.items);
    free(widening.old.items);
}

/* The body gets its parameters in their old types, for lower_widths to see to. */
static void widen_signature(Editor *editor, LLVMValueRef old, LLVMTypeRef type) {
    LLVMValueRef function = shim_function_retype(old, type);
    if (!LLVMIsDeclaration(function))
        edit_at_start(editor, function);
    edit_remove_attributes(function, LLVMAttributeReturnIndex, "range");
    for (unsigned i = 0; i < LLVMCountParams(old); i++) {
        LLVMValueRef narrow = LLVMGetParam(old, i), wide = LLVMGetParam(function, i);
        edit_remove_attributes(function, i + 1, "range returned");
        if (LLVMIsDeclaration(function))
            continue;
        if (is_odd_integer(LLVMTypeOf(narrow))) {
            wide = LLVMBuildTrunc(editor->builder, wide, LLVMTypeOf(narrow), "");
        } else if (is_odd(editor, narrow)) {
            LLVMValueRef slot = edit_alloca(editor, LLVMTypeOf(wide), "");
            LLVMBuildStore(editor->builder, wide, slot);
            wide = LLVMBuildLoad2(editor->builder, LLVMTypeOf(narrow), slot, "");
        }
        LLVMReplaceAllUsesWith(narrow, wide);
    }
    LLVMDeleteFunction(old);
}

void lower_signature_widths(Editor *editor) {
    FOR_EACH_VALUE (function, edit_functions(editor)) {
        LLVMTypeRef type = LLVMGlobalGetValueType(function), wide = wide_type(editor, type);
        if (wide == type || LLVMGetIntrinsicID(function))
            continue;
        refuse_if_too_wide(editor, function, type);
        if (!editor->failed)
            widen_signature(editor, function, wide);
    }
}
