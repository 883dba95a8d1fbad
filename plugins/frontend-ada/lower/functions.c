/* A function's attributes, blocks and statements. */
#include "lower.h"

#include <string.h>

/* A wider range of a case statement is compared, not listed. */
#define MAX_LISTED_RANGE 64

LLVMBasicBlockRef function_block(Lower *lower, int64_t number) {
    return lower->frame.blocks[number].start;
}

LLVMBasicBlockRef function_new_block(Lower *lower, const char *name) {
    LLVMBasicBlockRef block = LLVMCreateBasicBlockInContext(lower->context, name);
    LLVMInsertExistingBasicBlockAfterInsertBlock(lower->builder, block);
    return block;
}

static void lower_switch(Lower *lower, const Node *statement) {
    LLVMBuilderRef builder = lower->builder;
    LLVMValueRef index = value_of(lower, statement->operands[0]);
    LLVMTypeRef type = LLVMTypeOf(index);
    LLVMBasicBlockRef fallback = function_block(lower, statement->operands[1]->value);
    LLVMValueRef choice = LLVMBuildSwitch(builder, index, fallback, statement->count);
    for (size_t i = 2; i < statement->count; i++) {
        const Node *arm = statement->operands[i];
        LLVMBasicBlockRef to = function_block(lower, arm->value);
        LLVMValueRef low = value_as(lower, arm->operands[0], type);
        LLVMValueRef span = arm->operands[1]
                                ? LLVMConstSub(value_as(lower, arm->operands[1], type), low)
                                : LLVMConstNull(type);
        LLVMValueRef wide = value_cast(lower, span, type_integer(lower, 128), false);
        LLVMValueRef limit = LLVMConstInt(LLVMTypeOf(wide), MAX_LISTED_RANGE, false);
        if (LLVMIsNull(LLVMBuildICmp(builder, LLVMIntUGE, wide, limit, ""))) {
            for (uint64_t step = 0; step <= LLVMConstIntGetZExtValue(span); step++)
                LLVMAddCase(choice, LLVMConstAdd(low, LLVMConstInt(type, step, false)), to);
            continue;
        }
        LLVMBasicBlockRef test = function_new_block(lower, "range");
        LLVMPositionBuilderAtEnd(builder, test);
        LLVMValueRef offset = LLVMBuildSub(builder, index, low, "");
        LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULE, offset, span, ""), to,
                        fallback);
        LLVMSetSuccessor(choice, 0, fallback = test);
    }
}

static void lower_statement(Lower *lower, const Node *statement) {
    Node **operands = statement->operands;
    switch (statement->kind) {
    case NODE_ASSIGN:
        signal_guard_assignment(lower, statement);
        memory_assign(lower, operands[1], operands[2]);
        break;
    case NODE_CALL:
        call_lower(lower, statement);
        break;
    case NODE_ASSEMBLY:
        assembly_lower(lower, statement);
        break;
    case NODE_GOTO:
        if (function_block(lower, statement->value))
            LLVMBuildBr(lower->builder, function_block(lower, statement->value));
        break;
    case NODE_IF:
        LLVMBuildCondBr(lower->builder, value_condition(lower, operands[0]),
                        function_block(lower, operands[1]->value),
                        function_block(lower, operands[2]->value));
        break;
    case NODE_SWITCH:
        lower_switch(lower, statement);
        break;
    case NODE_RETURN:
        call_return(lower, operands[0]);
        break;
    case NODE_CATCH:
        exception_catch(lower, statement);
        break;
    case NODE_RESUME:
        exception_resume(lower, statement);
        break;
    default:
        lower_refuse(lower, "GCC's statement '%s'", statement->name);
    }
}

static bool block_is_open(const Lower *lower) {
    return !LLVMGetBasicBlockTerminator(LLVMGetInsertBlock(lower->builder));
}

static void lower_block(Lower *lower, const Node *block) {
    for (size_t i = 0; i < block->count && block_is_open(lower); i++) {
        const Node *statement = block->operands[i];
        if (lower->options.verifying && verifier_skips(lower, statement))
            continue;
        debug_locate(lower, statement);
        lower_statement(lower, statement);
    }
}

void attribute_add_text(LLVMValueRef function, const char *name, const char *value) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        LLVMCreateStringAttribute(context, name, strlen(name), value, strlen(value)));
}

static void add_attributes(Lower *lower, const Node *node) {
    enum { UNWINDS_AT_ANY_INSTRUCTION = 2 };
    LLVMValueRef function = lower->frame.function;
    bool never = node_has(node, IS_NEVER_INLINED);
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            attribute_of(lower, "uwtable", UNWINDS_AT_ANY_INSTRUCTION));
    ir_set_attribute(function, "noinline", never);
    ir_set_attribute(function, "alwaysinline", !never && node_has(node, IS_ALWAYS_INLINED));
    ir_set_attribute(function, "inlinehint", !never && node_has(node, IS_INLINE));
    ir_set_attribute(function, "optsize", lower->options.for_size);
    ir_set_attribute(function, "minsize", lower->options.for_size);
    /* An odd address would be taken for a descriptor. */
    if (node_has(node, IS_ADDRESS_TAKEN | IS_PUBLIC))
        LLVMSetAlignment(function, 2);
    if (lower->options.verifying)
        return;
    ir_set_attribute(function, "null_pointer_is_valid",
                     lower->options.unchecked || lower->catches_storage_error);
    /* A program that waits for the stack to run out must use it, and must not step past its end. */
    if (lower->catches_storage_error)
        attribute_add_text(function, "disable-tail-calls", "true");
    if (lower->catches_storage_error || lower->options.probing)
        attribute_add_text(function, "probe-stack", "inline-asm");
}

void function_begin(Lower *lower, Definition definition, LLVMValueRef function) {
    Frame *frame = &lower->frame;
    free(frame->regions.items);
    *frame = (Frame){.definition = definition, .function = function};
    LLVMPositionBuilderAtEnd(lower->builder,
                             LLVMAppendBasicBlockInContext(lower->context, function, "entry"));
    LLVMSetCurrentDebugLocation2(lower->builder, NULL);
    frame->mark = LLVMBuildFreeze(lower->builder, LLVMConstNull(lower->i8), "");
    LLVMPositionBuilderBefore(lower->entry_builder, frame->mark);
    debug_function(lower);
}

void function_end(Lower *lower) {
    LLVMInstructionEraseFromParent(lower->frame.mark);
    if (lower->frame.subprogram)
        LLVMDIBuilderFinalizeSubprogram(lower->debug, lower->frame.subprogram);
}

/* Whether a block only continues the one before it, as after a call that may raise. */
static bool continues(const Block *blocks, const Node *before, const Node *block) {
    return blocks[block->value].parent == before && before->count &&
           before->operands[before->count - 1]->kind == NODE_GOTO &&
           before->operands[before->count - 1]->value == block->value;
}

void function_lower(Lower *lower, Definition definition) {
    Node *body = definition.node->operands[1], **list = body->operands[3]->operands;
    size_t count = body->operands[3]->count;
    Frame *frame = &lower->frame;
    function_begin(lower, definition, definition.node->lowered);
    add_attributes(lower, definition.node);
    frame->blocks = tidy_body(lower, body);
    for (size_t i = 1; i < count; i++)
        if (!continues(frame->blocks, list[i - 1], list[i]))
            frame->blocks[list[i]->value].start =
                LLVMAppendBasicBlockInContext(lower->context, frame->function, "");
    call_enter(lower);
    for (size_t i = 0; i < count; i++) {
        frame->block = list[i];
        if (function_block(lower, list[i]->value))
            LLVMPositionBuilderAtEnd(lower->builder, function_block(lower, list[i]->value));
        lower_block(lower, list[i]);
        if (block_is_open(lower) && (i + 1 == count || function_block(lower, list[i + 1]->value)))
            LLVMBuildUnreachable(lower->builder);
    }
    function_end(lower);
}
