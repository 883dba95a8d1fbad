/* libgnat turns SIGFPE into Constraint_Error and SIGSEGV into Storage_Error. To LLVM only a call
 * can raise, and only one that it cannot prove harmless. So a divisor is tested, and where a
 * handler waits for a fault, the fault is made to happen inside a call that LLVM cannot see
 * through. */
#include "lower.h"

#include <string.h>

#define ANY_EXCEPTION "__gnat_others_value"

static LLVMValueRef conceal(Lower *lower, LLVMValueRef pointer) {
    Place slot = {
        .address = place_alloca(lower, lower->ptr, "opaque"), .align = 8, .is_volatile = true};
    memory_write(lower, &slot, pointer);
    return memory_read(lower, &slot, lower->ptr);
}

static void guard_divisor(Lower *lower, Node *divisor, Node *pad) {
    LLVMBuilderRef builder = lower->builder;
    LLVMValueRef is_zero = LLVMBuildIsNull(builder, value_of(lower, divisor), "");
    if (LLVMIsNull(is_zero))
        return;
    LLVMBasicBlockRef divide = function_new_block(lower, ""),
                      raise = function_new_block(lower, "trap");
    LLVMBuildCondBr(builder, is_zero, raise, divide);
    LLVMPositionBuilderAtEnd(builder, raise);
    LLVMValueRef arguments[] = {symbol_external(lower, "constraint_error", lower->i8),
                                constant_text(lower, "SIGFPE")};
    call_external(lower, "__gnat_raise_from_signal_handler", NULL, arguments, 2, pad);
    LLVMBuildUnreachable(builder);
    LLVMPositionBuilderAtEnd(builder, divide);
}

typedef enum { PROBE_READ, PROBE_WRITE, PROBE_STACK } Probe;

/* A function that reads the byte at its argument, writes it back as it is, or takes so much stack.
 */
static LLVMValueRef probe_function(Lower *lower, LLVMTypeRef type, Probe kind) {
    static const char *const names[] = {"ada.probe.read", "ada.probe.write", "ada.probe.stack"};
    LLVMValueRef probe = LLVMGetNamedFunction(lower->module, names[kind]);
    if (probe)
        return probe;
    probe = LLVMAddFunction(lower->module, names[kind], type);
    LLVMSetLinkage(probe, LLVMInternalLinkage);
    LLVMAddAttributeAtIndex(probe, LLVMAttributeFunctionIndex, attribute_of(lower, "uwtable", 2));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(lower->context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(lower->context, probe, ""));
    LLVMValueRef address = LLVMGetParam(probe, 0);
    if (kind == PROBE_STACK) {
        attribute_add_text(probe, "probe-stack", "inline-asm");
        address = LLVMBuildArrayAlloca(builder, lower->i8, address, "");
    }
    LLVMSetVolatile(kind == PROBE_WRITE ? LLVMBuildAtomicRMW(builder, LLVMAtomicRMWBinOpOr, address,
                                                             LLVMConstNull(lower->i8),
                                                             LLVMAtomicOrderingMonotonic, false)
                                        : LLVMBuildLoad2(builder, lower->i8, address, ""),
                    true);
    LLVMBuildRetVoid(builder);
    LLVMDisposeBuilder(builder);
    return probe;
}

static void call_probe(Lower *lower, Probe kind, LLVMValueRef argument, Node *pad) {
    LLVMTypeRef parameter = LLVMTypeOf(argument);
    LLVMTypeRef type =
        LLVMFunctionType(LLVMVoidTypeInContext(lower->context), &parameter, 1, false);
    call_emit(lower, type, conceal(lower, probe_function(lower, type, kind)), &argument, 1, pad);
}

void signal_guard_allocation(Lower *lower, const Node *call, LLVMValueRef size) {
    if (!lower->options.verifying && lower->options.probing && call->operands[CALL_PAD])
        call_probe(lower, PROBE_STACK, size, call->operands[CALL_PAD]);
}

/* What a reference starts from, if that is an address that was computed. */
static const Node *pointer_behind(const Node *node) {
    while (node_is_place(node) && node->kind >= NODE_COMPONENT_REF) {
        if (node->kind == NODE_MEM_REF)
            return node->operands[0]->kind == NODE_ADDR_EXPR ? NULL : node->operands[0];
        node = node->operands[0];
    }
    return NULL;
}

/* `when others` is common around hot code, so it is taken to wait for a fault only where one is
 * `likely`, or where checks are off and the user's own statement is in no loop. */
static bool fault_is_awaited(const Lower *lower, const Node *pad, bool likely) {
    const Frame *frame = &lower->frame;
    likely |= lower->options.unchecked && !frame->blocks[frame->block->value].in_loop &&
              lower->where && !text_starts_with(lower->where->file, GNAT_SOURCES);
    return exception_is_named(pad, "storage_error") ||
           (likely && exception_is_named(pad, ANY_EXCEPTION));
}

static void guard_access(Lower *lower, Node *node, Node *pad, Probe kind) {
    const Node *pointer = pointer_behind(node);
    if (!pointer || node->type->size == 0 ||
        !fault_is_awaited(lower, pad, pointer->kind == NODE_INTEGER_CST))
        return;
    call_probe(lower, kind, place_address(lower, node), pad);
}

void signal_guard_assignment(Lower *lower, const Node *assignment) {
    Node *pad = assignment->operands[0], *value = assignment->operands[2];
    if (lower->options.verifying)
        return;
    if (value->kind >= NODE_TRUNC_DIV_EXPR && value->kind <= NODE_ROUND_DIV_EXPR)
        guard_divisor(lower, value->operands[1], pad);
    if (pad && pad->count) {
        guard_access(lower, value, pad, PROBE_READ);
        guard_access(lower, assignment->operands[1], pad, PROBE_WRITE);
    }
}

static bool find_own_call(const Node *function) {
    FOR_EACH_ITEM (block, function->operands[1]->operands[3])
        FOR_EACH_ITEM (statement, *block)
            if ((*statement)->kind == NODE_CALL && call_callee(*statement) == function)
                return true;
    return false;
}

/* The answer is noted in the body. */
static bool calls_itself(Node *function) {
    Node *body = function->operands[1];
    if (!body->described)
        body->described = find_own_call(function) ? function : body;
    return body->described == function;
}

LLVMValueRef signal_guard_callee(Lower *lower, const Node *call, LLVMValueRef callee) {
    const Node *pad = call->operands[CALL_PAD], *function = call_callee(call);
    if (lower->options.verifying || !pad || !pad->count || !function)
        return callee;
    const Definition *definition = symbol_definition(lower, function);
    if (!definition || definition->node->kind != NODE_FUNCTION_DECL ||
        node_has(function, IS_ARTIFICIAL | IS_ALWAYS_INLINED))
        return callee;
    bool recurses = exception_is_named(pad, ANY_EXCEPTION) && calls_itself(definition->node);
    return fault_is_awaited(lower, pad, recurses) ? conceal(lower, callee) : callee;
}
