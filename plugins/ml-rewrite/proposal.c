/* Keeping proposals, and carrying them out. Nothing is deleted until all are done, so each can
 * still find its instructions. */
#include "proposal.h"

#include <llvm-c/DebugInfo.h>

const KindInfo kind_info[KIND_COUNT] = {
    [KIND_SEARCH] = {"search", NULL, NULL},
    [KIND_EQUAL] = {"equal", apply_equal,
                    "pass on a value that was just compared equal to the constant"},
    [KIND_REBASE] = {"rebase", apply_address, "reach far fields from a nearer base"},
    [KIND_GLOBAL] = {"global", apply_address, "keep a global's address in a register"},
    [KIND_STACK] = {"stack", apply_address, "keep a local's address in a register"},
    [KIND_CONSTANT] = {"constant", apply_shared, "keep a long constant in a register"},
    [KIND_CALLEE] = {"callee", apply_shared, "keep a function's address in a register"},
    [KIND_RECOMPUTE] = {"recompute", apply_recompute, "compute an address where it is used"},
    [KIND_TAIL] = {"tail", apply_tail, "share one epilogue among the last calls"},
    [KIND_RULE] = {"rule", apply_target, NULL},
    [KIND_FOUND] = {"synthesis", apply_target, NULL},
    [KIND_COUNTER] = {"counter", apply_counter, "derive no further counters from the loop's own"},
    [KIND_SPLIT] = {"split", apply_split, "branch on each condition in turn"},
    [KIND_BRANCH] = {"branch", apply_branch, "branch instead of selecting"},
};

void proposals_add(Proposals *proposals, Proposal proposal) {
    if (proposal.spots.items)
        pool_adopt(&proposals->pool, proposal.spots.items);
    VEC_PUSH(proposals->all, proposal);
}

void proposals_destroy(Proposals *proposals) {
    free(proposals->all.items);
    pool_destroy(&proposals->pool);
    *proposals = (Proposals){0};
}

static LLVMValueRef look_up(const Map *map, LLVMValueRef key) {
    size_t found = map_get(map, key);
    return found == MAP_ABSENT ? NULL : (LLVMValueRef)found; /* NOLINT(performance-no-int-to-ptr) */
}

void edit_note_copy(void *edit, LLVMValueRef original, LLVMValueRef copy) {
    map_put(&((Edit *)edit)->copies, original, (size_t)copy);
}

LLVMValueRef edit_copy(const Edit *edit, LLVMValueRef original) {
    LLVMValueRef copy = look_up(&edit->copies, original);
    return copy ? copy : original;
}

LLVMValueRef edit_current(const Edit *edit, LLVMValueRef original) {
    LLVMValueRef value = edit_copy(edit, original);
    for (LLVMValueRef next; (next = look_up(&edit->replaced, value));)
        value = next;
    return value;
}

void edit_position(const Edit *edit, LLVMValueRef before) {
    LLVMPositionBuilderBefore(edit->builder, before);
    LLVMSetCurrentDebugLocation2(edit->builder, LLVMInstructionGetDebugLoc(before));
}

void edit_replace(Edit *edit, LLVMValueRef old, LLVMValueRef replacement) {
    LLVMReplaceAllUsesWith(old, replacement);
    map_put(&edit->replaced, old, (size_t)replacement);
    VEC_PUSH(edit->dead, old);
    VEC_PUSH(edit->dead, replacement);
}

bool can_freeze(LLVMValueRef value) {
    return !LLVMIsConstant(value) && !LLVMIsATerminatorInst(value);
}

LLVMValueRef edit_freeze(Edit *edit, LLVMValueRef value) {
    if (opcode_of(value) == LLVMFreeze)
        return value;
    LLVMValueRef next =
        LLVMIsAArgument(value)
            ? LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(LLVMGetParamParent(value)))
            : LLVMGetNextInstruction(value);
    while (opcode_of(next) == LLVMPHI || opcode_of(next) == LLVMLandingPad)
        next = LLVMGetNextInstruction(next);
    edit_position(edit, next);
    LLVMValueRef frozen = LLVMBuildFreeze(edit->builder, value, "");
    edit_replace(edit, value, frozen);
    LLVMSetOperand(frozen, 0, value);
    return frozen;
}

void edit_set_operand(Edit *edit, LLVMValueRef user, unsigned operand, LLVMValueRef value) {
    VEC_PUSH(edit->dead, LLVMGetOperand(user, operand));
    LLVMSetOperand(user, operand, value);
    for (unsigned i = 0; opcode_of(user) == LLVMPHI && i < LLVMCountIncoming(user); i++)
        if (LLVMGetIncomingBlock(user, i) == LLVMGetIncomingBlock(user, operand))
            LLVMSetOperand(user, i, value);
}

LLVMValueRef place_of_use(LLVMValueRef user, unsigned operand) {
    return opcode_of(user) == LLVMPHI
               ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, operand))
               : user;
}

void edit_apply(Edit *edit, const Proposal *const *proposals, size_t count) {
    edit->builder =
        count ? LLVMCreateBuilderInContext(LLVMGetValueContext(proposals[0]->anchor)) : NULL;
    for (Kind kind = KIND_EQUAL; kind < KIND_COUNT; kind++)
        for (size_t i = 0; i < count; i++)
            if (proposals[i]->kind == kind)
                kind_info[kind].apply(edit, proposals[i]);
    shim_delete_dead(edit->dead.items, edit->dead.count);
    LLVMDisposeBuilder(edit->builder);
    free(edit->copies.slots);
    free(edit->replaced.slots);
    free(edit->dead.items);
    *edit = (Edit){0};
}
