/* Addresses that C cannot write down. A label's address becomes a small number, and a computed goto
 * a switch on it. A table of distances to symbols becomes a table of pointers. */
#include "operations.h"

static LLVMValueRef address_of(LLVMBasicBlockRef block) {
    FOR_EACH_USE (use, LLVMBasicBlockAsValue(block))
        if (LLVMIsABlockAddress(LLVMGetUser(use)))
            return LLVMGetUser(use);
    return NULL;
}

static void lower_jump(Editor *editor, LLVMValueRef jump, const Map *numbers) {
    LLVMBasicBlockRef from = LLVMGetInstructionParent(jump);
    edit_before(editor, jump);
    LLVMBasicBlockRef nowhere = edit_block(editor, "no.label");
    LLVMValueRef number =
        LLVMBuildPtrToInt(editor->builder, LLVMGetOperand(jump, 0), editor->i64, "label");
    LLVMValueRef choice = LLVMBuildSwitch(editor->builder, number, nowhere, 0);
    Map seen = {0};
    for (unsigned i = 0; i < LLVMGetNumSuccessors(jump); i++) {
        LLVMBasicBlockRef target = LLVMGetSuccessor(jump, i);
        size_t own = map_get(numbers, target);
        if (own == MAP_ABSENT || map_get(&seen, target) != MAP_ABSENT)
            shim_block_forget_edge(target, from);
        else
            LLVMAddCase(choice, LLVMConstInt(editor->i64, own, false), target);
        map_put(&seen, target, 0);
    }
    free(seen.slots);
    LLVMPositionBuilderAtEnd(editor->builder, nowhere);
    plain_property(editor, PLAIN_ASSERT, NULL, "computed-goto", "the target is a label");
    LLVMBuildUnreachable(editor->builder);
    LLVMInstructionEraseFromParent(jump);
}

void lower_computed_gotos(Editor *editor, LLVMValueRef function) {
    Map numbers = {0};
    Values jumps = {0};
    FOR_EACH_BLOCK (block, function) {
        LLVMValueRef address = address_of(block);
        if (address) {
            map_put(&numbers, block, numbers.count + 1);
            LLVMValueRef number = LLVMConstInt(editor->i64, map_get(&numbers, block), false);
            LLVMReplaceAllUsesWith(address, LLVMConstIntToPtr(number, editor->pointer));
        }
        if (LLVMIsAIndirectBrInst(LLVMGetBasicBlockTerminator(block)))
            VEC_PUSH(jumps, LLVMGetBasicBlockTerminator(block));
    }
    FOR_EACH_VALUE (jump, edit_list(editor, jumps))
        lower_jump(editor, jump, &numbers);
    if (jumps.count)
        shim_function_drop_unreachable(function);
    free(numbers.slots);
}

/* From `trunc (sub (ptrtoint target), (ptrtoint table))`; NULL for anything else. */
static LLVMValueRef entry_target(LLVMValueRef entry) {
    static const LLVMOpcode shape[] = {LLVMTrunc, LLVMSub, LLVMPtrToInt};
    for (size_t i = 0; i < COUNT_OF(shape); i++) {
        if (!LLVMIsAConstantExpr(entry) || LLVMGetConstOpcode(entry) != shape[i])
            return NULL;
        entry = LLVMGetOperand(entry, 0);
    }
    return entry;
}

static LLVMValueRef pointer_table(Editor *editor, LLVMValueRef table) {
    LLVMValueRef entries = LLVMIsAGlobalVariable(table) ? LLVMGetInitializer(table) : NULL;
    if (!entries || !LLVMIsAConstantArray(entries))
        return NULL;
    unsigned count = LLVMGetNumOperands(entries);
    LLVMValueRef *targets = pool_alloc(&editor->pool, count, sizeof(*targets));
    for (unsigned i = 0; i < count; i++)
        if (!(targets[i] = entry_target(LLVMGetOperand(entries, i))))
            return NULL;
    LLVMValueRef contents = LLVMConstArray2(editor->pointer, targets, count);
    LLVMValueRef pointers = edit_variable(editor, "table", LLVMTypeOf(contents));
    LLVMSetInitializer(pointers, contents);
    LLVMSetGlobalConstant(pointers, true);
    return pointers;
}

void lower_relative_tables(Editor *editor) {
    FOR_EACH_VALUE (function, edit_functions(editor)) {
        if (!text_starts_with(ir_name(function), "llvm.load.relative."))
            continue;
        FOR_EACH_VALUE (call, edit_calls_of(editor, function)) {
            LLVMValueRef table = pointer_table(editor, LLVMGetOperand(call, 0));
            if (!table)
                continue;
            edit_before(editor, call);
            /* The offset counted bytes, and the entries are twice as large now. */
            LLVMValueRef offset = LLVMGetOperand(call, 1);
            LLVMValueRef index =
                LLVMBuildLShr(editor->builder, offset, integer_like(offset, 2), "");
            LLVMValueRef at =
                LLVMBuildInBoundsGEP2(editor->builder, editor->pointer, table, &index, 1, "");
            edit_replace(call, LLVMBuildLoad2(editor->builder, editor->pointer, at, ""));
        }
    }
}
