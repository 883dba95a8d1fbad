/* Builds @src and @tgt for an expression, in a context of their own.
 *
 * Each input is a plain number and, unless it is known to be defined, a bit that turns it into
 * poison. Facts and knowledge are assumed of the plain numbers, in @src alone. */
#include "prove.h"

#include "slice.h"

#include <stdio.h>
#include <string.h>

#define QUICK_TESTS 4

typedef struct {
    const Expr *expr;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMValueRef plain[MAX_NODES], is_poison[MAX_NODES];
} Writer;

static Nodes all_inputs(const Expr *expr) {
    Nodes inputs = 0;
    for (unsigned i = 0; i < expr->count; i++)
        inputs |= expr->nodes[i].op == OP_INPUT || expr->nodes[i].op == OP_SYMBOL ? NODE(i) : 0;
    return inputs;
}

static Nodes maybe_poison(const Expr *expr) {
    return expr_inputs(expr, all_inputs(expr)) & ~expr->defined;
}

static LLVMTypeRef type_of(const Writer *writer, unsigned width) {
    return LLVMIntTypeInContext(writer->context, width == WIDTH_OPAQUE ? 64 : width);
}

static LLVMValueRef name_parameter(LLVMValueRef function, unsigned index, const Node *input,
                                   const char *suffix) {
    LLVMContextRef context = LLVMGetValueContext(function);
    unsigned noundef = ir_attribute_kind("noundef");
    LLVMAddAttributeAtIndex(function, index + 1, LLVMCreateEnumAttribute(context, noundef, 0));
    char name[32];
    int length = snprintf(name, sizeof(name), "%c%s",
                          (input->op == OP_INPUT ? 'a' : 'C') + (int)input->value, suffix);
    LLVMSetValueName2(LLVMGetParam(function, index), name, (size_t)length);
    return LLVMGetParam(function, index);
}

static LLVMValueRef start_function(Writer *writer, const char *name) {
    const Expr *expr = writer->expr;
    LLVMTypeRef types[2 * MAX_INPUTS];
    unsigned count = 0;
    FOR_EACH_ITEM (i, all_inputs(expr))
        types[count++] = type_of(writer, expr->nodes[i].width);
    for (int i = __builtin_popcountll(maybe_poison(expr)); i > 0; i--)
        types[count++] = type_of(writer, 1);
    LLVMTypeRef result = type_of(writer, expr->nodes[expr->source].width);
    LLVMValueRef function =
        LLVMAddFunction(writer->module, name, LLVMFunctionType(result, types, count, false));
    LLVMPositionBuilderAtEnd(writer->builder,
                             LLVMAppendBasicBlockInContext(writer->context, function, ""));
    count = 0;
    FOR_EACH_ITEM (i, all_inputs(expr))
        writer->plain[i] = name_parameter(function, count++, &expr->nodes[i], "");
    FOR_EACH_ITEM (i, maybe_poison(expr))
        writer->is_poison[i] = name_parameter(function, count++, &expr->nodes[i], ".is_poison");
    return function;
}

static void assume(const Writer *writer, LLVMValueRef condition, Nodes unless_poison) {
    LLVMValueRef truth = LLVMConstAllOnes(type_of(writer, 1));
    FOR_EACH_ITEM (i, unless_poison & maybe_poison(writer->expr))
        condition = LLVMBuildSelect(writer->builder, writer->is_poison[i], truth, condition, "");
    unsigned id = LLVMLookupIntrinsicID("llvm.assume", strlen("llvm.assume"));
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(writer->module, id, NULL, 0);
    LLVMBuildCall2(writer->builder, LLVMGlobalGetValueType(callee), callee, &condition, 1, "");
}

static void assume_all(const Writer *writer) {
    const Expr *expr = writer->expr;
    LLVMBuilderRef builder = writer->builder;
    LLVMValueRef values[MAX_NODES] = {0};
    FOR_EACH_ITEM (i, all_inputs(expr)) {
        const Knowledge *known = &expr->known[expr->nodes[i].value];
        LLVMValueRef value = values[i] = writer->plain[i];
        LLVMTypeRef type = LLVMTypeOf(value);
        if (known->zeros | known->ones) {
            LLVMValueRef mask = LLVMConstInt(type, known->zeros | known->ones, false);
            assume(writer,
                   LLVMBuildICmp(builder, LLVMIntEQ, LLVMBuildAnd(builder, value, mask, ""),
                                 LLVMConstInt(type, known->ones, false), ""),
                   NODE(i));
        }
        if (known->span != width_mask(expr->nodes[i].width)) {
            LLVMValueRef low = LLVMConstInt(type, known->low, false);
            assume(writer,
                   LLVMBuildICmp(builder, LLVMIntULE, LLVMBuildSub(builder, value, low, ""),
                                 LLVMConstInt(type, known->span, false), ""),
                   NODE(i));
        }
    }
    FOR_EACH_ITEM (fact, expr->facts)
        assume(writer, expr_build(builder, expr, (uint8_t)fact, values, 0),
               expr_cone(expr, NODE(fact)));
}

static void finish_function(const Writer *writer, uint8_t root, Nodes frozen) {
    LLVMValueRef values[MAX_NODES] = {0};
    FOR_EACH_ITEM (i, all_inputs(writer->expr))
        values[i] = writer->plain[i];
    FOR_EACH_ITEM (i, maybe_poison(writer->expr)) {
        values[i] = LLVMBuildSelect(writer->builder, writer->is_poison[i],
                                    LLVMGetPoison(LLVMTypeOf(values[i])), values[i], "");
        if (frozen & NODE(i))
            values[i] = LLVMBuildFreeze(writer->builder, values[i], "");
    }
    LLVMBuildRet(writer->builder, expr_build(writer->builder, writer->expr, root, values, 0));
}

/* From the counterexample's lines, such as "%a = -13". */
static Sample read_witness(const Expr *expr, const char *text) {
    Sample witness = {0};
    FOR_EACH_ITEM (i, expr_inputs(expr, all_inputs(expr))) {
        const Node *input = &expr->nodes[i];
        char lead[] = "%a = ";
        lead[1] = (char)(lead[1] + input->value);
        const char *at = strstr(text, lead);
        if (at)
            witness.inputs[input->value] =
                text_starts_with(at + strlen(lead), "true")
                    ? 1
                    : strtoull(at + strlen(lead), NULL, 10) & width_mask(input->width);
    }
    return witness;
}

VerifyResult expr_prove(const Expr *expr, uint64_t budget, Sample *witness) {
    Writer writer = {expr, .context = LLVMContextCreate()};
    writer.module = LLVMModuleCreateWithNameInContext("", writer.context);
    writer.builder = LLVMCreateBuilderInContext(writer.context);
    LLVMValueRef source = start_function(&writer, "src");
    assume_all(&writer);
    finish_function(&writer, expr->source, 0);
    LLVMValueRef target = start_function(&writer, "tgt");
    finish_function(&writer, expr->target, expr->frozen);

    /* What comes from the search has been tested far more already. */
    VerifyOptions options = {.budget = budget,
                             .unroll = 1,
                             .tests = witness ? QUICK_TESTS : VERIFY_TESTS,
                             .ignore_callees = true,
                             .ignore_callers = true,
                             .give_up_early = witness != NULL};
    VerifyResult result = verify_pair(source, target, &options);
    if (witness && result.verdict == VERDICT_REFUTED)
        *witness = read_witness(expr, result.counterexample);
    LLVMDisposeBuilder(writer.builder);
    ir_destroy(writer.module);
    return result;
}
