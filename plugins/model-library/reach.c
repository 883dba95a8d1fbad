/* Which functions others can lead to, by calling them or by naming them. */
#include "library.h"

typedef struct {
    Map seen;
    Values waiting;
} Search;

static void visit(Search *search, LLVMValueRef value) {
    bool can_name =
        LLVMIsAGlobalValue(value) || (LLVMIsAConstant(value) && LLVMGetNumOperands(value));
    if (!can_name || map_get(&search->seen, value) != MAP_ABSENT)
        return;
    map_put(&search->seen, value, 0);
    VEC_PUSH(search->waiting, value);
}

static void visit_operands(Search *search, LLVMValueRef user) {
    for (int i = 0, count = LLVMGetNumOperands(user); i < count; i++)
        visit(search, LLVMGetOperand(user, i));
}

LLVMValueRef *functions_reached(Editor *editor, LLVMValueRef *roots, const Map *leaves) {
    Search search = {0};
    Values found = {0};
    FOR_EACH_VALUE (root, roots)
        visit(&search, root);
    for (size_t i = 0; i < search.waiting.count; i++) {
        LLVMValueRef value = search.waiting.items[i];
        if (!LLVMIsAFunction(value)) {
            visit_operands(&search, value);
            continue;
        }
        VEC_PUSH(found, value);
        if (leaves && map_get(leaves, value) != MAP_ABSENT)
            continue;
        FOR_EACH_BLOCK (block, value)
            FOR_EACH_INSTRUCTION (instruction, block)
                visit_operands(&search, instruction);
    }
    free(search.seen.slots);
    free(search.waiting.items);
    return edit_list(editor, found);
}

/* Not a cleanup, nor the pad through which `noexcept` ends the program. */
static bool is_handler(LLVMBasicBlockRef pad) {
    bool has_clauses = false;
    FOR_EACH_INSTRUCTION (instruction, pad) {
        has_clauses |= LLVMIsALandingPadInst(instruction) && LLVMGetNumClauses(instruction);
        if (ir_callee(instruction) && words_contain(TERMINATORS, ir_name(ir_callee(instruction))))
            return false;
    }
    return has_clauses;
}

LLVMValueRef *tried_calls(Editor *editor) {
    Values calls = {0};
    FOR_EACH_FUNCTION (function, editor->ir) {
        if (function_is_library(function))
            continue;
        FOR_EACH_BLOCK (block, function) {
            LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
            if (LLVMIsAInvokeInst(end) && is_handler(LLVMGetUnwindDest(end)))
                VEC_PUSH(calls, end);
        }
    }
    return edit_list(editor, calls);
}
