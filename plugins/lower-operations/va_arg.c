/* Clang spells out x86-64's va_arg as a test for a free register and two ways to find the value.
 * This turns that back into the instruction, wherever the value is one scalar. */
#include "operations.h"

enum { LAST_INTEGER_REGISTER = 40, LAST_FLOAT_REGISTER = 160 };

static bool is_list_field(LLVMValueRef value) {
    LLVMTypeRef type = LLVMIsAGetElementPtrInst(value) ? LLVMGetGEPSourceElementType(value) : NULL;
    const char *name =
        type && LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMGetStructName(type) : NULL;
    return name && text_starts_with(name, "struct.__va_list_tag");
}

LLVMValueRef sole_user(LLVMValueRef value) {
    LLVMUseRef use = value ? LLVMGetFirstUse(value) : NULL;
    return use && !LLVMGetNextUse(use) ? LLVMGetUser(use) : NULL;
}

static bool takes_one_register(Editor *editor, LLVMValueRef load, uint64_t last_register) {
    LLVMTypeRef type = LLVMTypeOf(load);
    if (LLVMGetTypeKind(type) == LLVMDoubleTypeKind)
        return last_register == LAST_FLOAT_REGISTER;
    return (type == editor->i32 || type == editor->i64 || type == editor->pointer) &&
           last_register == LAST_INTEGER_REGISTER;
}

/* The load that ends the sequence whose phi this is, or NULL; and the branch that starts it. */
static LLVMValueRef match(Editor *editor, LLVMValueRef phi, LLVMValueRef *branch) {
    LLVMValueRef load = sole_user(phi);
    if (!text_starts_with(ir_name(phi), "vaarg.addr") || LLVMCountIncoming(phi) != 2 ||
        !LLVMIsALoadInst(load) || load != LLVMGetNextInstruction(phi) ||
        LLVMGetPreviousInstruction(phi))
        return NULL;
    for (unsigned i = 0; i < 2; i++) {
        LLVMBasicBlockRef way = LLVMGetIncomingBlock(phi, i);
        LLVMValueRef entry = sole_user(LLVMBasicBlockAsValue(way));
        if (!text_starts_with(LLVMGetBasicBlockName(way), i ? "vaarg.in_mem" : "vaarg.in_reg") ||
            !LLVMIsABranchInst(entry) || (i && entry != *branch))
            return NULL;
        *branch = entry;
    }
    LLVMValueRef test = LLVMGetCondition(*branch);
    if (!LLVMIsAICmpInst(test) || LLVMGetICmpPredicate(test) != LLVMIntULE || !sole_user(test) ||
        !LLVMIsAConstantInt(LLVMGetOperand(test, 1)) || !LLVMIsALoadInst(LLVMGetOperand(test, 0)) ||
        !is_list_field(LLVMGetOperand(LLVMGetOperand(test, 0), 0)))
        return NULL;
    uint64_t last_register = LLVMConstIntGetZExtValue(LLVMGetOperand(test, 1));
    return takes_one_register(editor, load, last_register) ? load : NULL;
}

static void restore(Editor *editor, LLVMValueRef phi, LLVMValueRef load, LLVMValueRef branch) {
    LLVMValueRef test = LLVMGetCondition(branch), offset = LLVMGetOperand(test, 0);
    LLVMValueRef field = LLVMGetOperand(offset, 0);
    LLVMBasicBlockRef ways[] = {LLVMGetIncomingBlock(phi, 0), LLVMGetIncomingBlock(phi, 1)};
    edit_before(editor, branch);
    edit_replace(load,
                 LLVMBuildVAArg(editor->builder, LLVMGetOperand(field, 0), LLVMTypeOf(load), ""));
    LLVMBuildBr(editor->builder, LLVMGetInstructionParent(phi));
    edit_replace(phi, NULL);
    edit_replace(branch, NULL);
    LLVMDeleteBasicBlock(ways[0]);
    LLVMDeleteBasicBlock(ways[1]);
    edit_replace(test, NULL);
    edit_replace(offset, NULL);
    edit_replace(field, NULL);
}

bool restore_va_arg(Editor *editor) {
    /* Each sequence takes the addresses of three of the list's fields. */
    size_t fields = 0;
    Values phis = {0};
    LLVMValueRef branch = NULL;
    FOR_EACH_FUNCTION (function, editor->ir) {
        FOR_EACH_BLOCK (block, function) {
            FOR_EACH_INSTRUCTION (instruction, block) {
                fields += is_list_field(instruction);
                if (LLVMIsAPHINode(instruction) && match(editor, instruction, &branch))
                    VEC_PUSH(phis, instruction);
            }
        }
    }
    bool are_all = fields == 3 * phis.count;
    for (size_t i = 0; are_all && i < phis.count; i++) {
        LLVMValueRef load = match(editor, phis.items[i], &branch);
        restore(editor, phis.items[i], load, branch);
    }
    free(phis.items);
    return are_all;
}
