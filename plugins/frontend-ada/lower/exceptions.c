/* GCC's exception regions as landing pads under GNAT's personality. Each region keeps the exception
 * and its selector in two variables, and a pad lists every handler around it. */
#include "lower.h"

Region exception_region(Lower *lower, int64_t number) {
    Frame *frame = &lower->frame;
    while (frame->regions.count <= (size_t)number)
        VEC_PUSH(frame->regions, (Region){0});
    Region *region = &frame->regions.items[number];
    if (!region->exception) {
        region->exception = place_alloca(lower, lower->ptr, "exception");
        region->selector = place_alloca(lower, lower->i32, "selector");
    }
    return *region;
}

static LLVMTypeRef caught_type(const Lower *lower) {
    return LLVMStructTypeInContext(lower->context, (LLVMTypeRef[]){lower->ptr, lower->i32}, 2,
                                   false);
}

static void set_personality(Lower *lower) {
    LLVMSetPersonalityFn(lower->frame.function,
                         symbol_external(lower, "__gnat_personality_v0",
                                         LLVMFunctionType(lower->i32, NULL, 0, true)));
}

static LLVMValueRef clause_of(Lower *lower, Node *caught) {
    LLVMValueRef clause = value_as(lower, caught, lower->ptr);
    if (!LLVMIsAGlobalValue(clause))
        lower_refuse(lower, "a handler for an exception that has no symbol");
    return clause;
}

LLVMBasicBlockRef exception_pad(Lower *lower, Node *pad) {
    if (pad->lowered)
        return pad->lowered;
    LLVMBuilderRef builder = lower->builder;
    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder),
                      handler = function_block(lower, pad->value);
    pad->lowered = LLVMInsertBasicBlockInContext(lower->context, handler, "landing");
    LLVMPositionBuilderAtEnd(builder, pad->lowered);
    set_personality(lower);
    LLVMValueRef caught = LLVMBuildLandingPad(builder, caught_type(lower), NULL, pad->count, "");
    LLVMSetCleanup(caught, node_has(pad, IS_CLEANUP) || !pad->count);
    for (size_t i = 0; i < pad->count; i++)
        LLVMAddClause(caught, clause_of(lower, pad->operands[i]));
    Region region = exception_region(lower, pad->size);
    LLVMBuildStore(builder, LLVMBuildExtractValue(builder, caught, 0, ""), region.exception);
    LLVMBuildStore(builder, LLVMBuildExtractValue(builder, caught, 1, ""), region.selector);
    LLVMBuildBr(builder, handler);
    LLVMPositionBuilderAtEnd(builder, before);
    return pad->lowered;
}

void exception_copy(Lower *lower, int64_t to, int64_t from) {
    LLVMBuilderRef builder = lower->builder;
    Region source = exception_region(lower, from), target = exception_region(lower, to);
    LLVMBuildStore(builder, LLVMBuildLoad2(builder, lower->ptr, source.exception, ""),
                   target.exception);
    LLVMBuildStore(builder, LLVMBuildLoad2(builder, lower->i32, source.selector, ""),
                   target.selector);
}

void exception_catch(Lower *lower, const Node *statement) {
    LLVMBuilderRef builder = lower->builder;
    LLVMValueRef clause = clause_of(lower, statement->operands[0]);
    LLVMValueRef selector =
        LLVMBuildLoad2(builder, lower->i32, exception_region(lower, statement->size).selector, "");
    LLVMValueRef wanted = value_intrinsic(lower, "llvm.eh.typeid.for", lower->ptr, &clause, 1);
    LLVMBasicBlockRef next = function_new_block(lower, "");
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, selector, wanted, ""),
                    function_block(lower, statement->value), next);
    LLVMPositionBuilderAtEnd(builder, next);
}

void exception_resume(Lower *lower, const Node *statement) {
    LLVMBuilderRef builder = lower->builder;
    const Node *outer = statement->operands[0];
    if (outer) {
        exception_copy(lower, outer->size, statement->size);
        LLVMBuildBr(builder, function_block(lower, outer->value));
        return;
    }
    set_personality(lower);
    Region region = exception_region(lower, statement->size);
    LLVMValueRef caught = LLVMGetPoison(caught_type(lower));
    caught = LLVMBuildInsertValue(builder, caught,
                                  LLVMBuildLoad2(builder, lower->ptr, region.exception, ""), 0, "");
    caught = LLVMBuildInsertValue(builder, caught,
                                  LLVMBuildLoad2(builder, lower->i32, region.selector, ""), 1, "");
    LLVMBuildResume(builder, caught);
}

bool exception_is_named(const Node *pad, const char *symbol) {
    for (size_t i = 0; pad && i < pad->count; i++) {
        const Node *caught = pad->operands[i];
        while (caught->kind != NODE_VAR_DECL && caught->count)
            caught = caught->operands[0];
        if (node_has(caught, IS_STATIC) && text_equals(node_symbol(caught), symbol))
            return true;
    }
    return false;
}
