/* A call through a vtable becomes `__VERIFIER_virtual_call_<sig>(object, slot, ...)`, so that a
 * tool can tell it from other calls through pointers. That function does what the call did. There
 * is one for each signature, but code that a virtual call can lead to gets numbered copies, since a
 * verifier would otherwise see recursion where the program has none. */
#include "library.h"

#include <string.h>

static const struct {
    const char *type, *code;
} codes[] = {{"void", "v"}, {"i1", "b"},    {"i8", "c"},     {"i16", "s"},      {"i32", "i"},
             {"i64", "l"},  {"float", "f"}, {"double", "d"}, {"x86_fp80", "e"}, {"ptr", "pv"}};

static void add_type(Editor *editor, Buffer *name, LLVMTypeRef type) {
    const char *spelled = edit_type_name(editor, type);
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (text_equals(spelled, codes[i].type))
            spelled = codes[i].code;
    for (; *spelled; spelled++)
        if (!strchr("{}<>[]%\"., :", *spelled))
            buffer_add(name, spelled, 1);
}

/* With all that changes how the value is passed. */
static void add_code(Editor *editor, Buffer *name, LLVMValueRef call, unsigned index) {
    LLVMAttributeRef copied = edit_attribute(call, index, "byval");
    LLVMAttributeRef result = edit_attribute(call, index, "sret");
    LLVMTypeRef type = LLVMTypeOf(index ? LLVMGetOperand(call, index - 1) : call);
    buffer_printf(name, "_%s",
                  edit_attribute(call, index, "zeroext") && type != editor->i1 ? "u" : "");
    if (copied || result)
        buffer_printf(
            name, "%s%llu", copied ? "m" : "r",
            LLVMABISizeOfType(editor->layout, LLVMGetTypeAttributeValue(copied ? copied : result)));
    else
        add_type(editor, name, type);
}

/* These promise things about one call, and not about all of its signature. */
#define OWN_ATTRIBUTES "nonnull dereferenceable dereferenceable_or_null range noundef noalias"

static void copy_passing(LLVMValueRef from, unsigned from_index, LLVMValueRef to,
                         unsigned to_index) {
    edit_copy_attributes(from, from_index, to, to_index);
    edit_remove_attributes(to, to_index, OWN_ATTRIBUTES);
    if (!edit_attribute(to, to_index, "byval"))
        edit_remove_attributes(to, to_index, "align");
}

/* The wrapper's parameter for a call's argument. `self` is the object's. */
static unsigned wrapper_index(unsigned argument, unsigned self) {
    return argument == self ? 0 : argument < self ? argument + 2 : argument + 1;
}

static void copy_to_wrapper(LLVMValueRef call, unsigned self, LLVMValueRef to) {
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        copy_passing(call, i + 1, to, wrapper_index(i, self) + 1);
        edit_remove_attributes(to, wrapper_index(i, self) + 1, "sret");
    }
}

static LLVMValueRef define_wrapper(Editor *editor, const char *name, LLVMTypeRef type,
                                   LLVMValueRef call, unsigned self) {
    LLVMBuilderRef builder = editor->builder;
    LLVMValueRef wrapper = edit_define(editor, name, type);
    LLVMValueRef object = LLVMGetParam(wrapper, 0), slot = LLVMGetParam(wrapper, 1);
    LLVMSetValueName2(object, "object", strlen("object"));
    LLVMSetValueName2(slot, "slot", strlen("slot"));
    LLVMValueRef vtable = LLVMBuildLoad2(builder, editor->pointer, object, "vtable");
    LLVMValueRef entry = LLVMBuildInBoundsGEP2(builder, editor->pointer, vtable, &slot, 1, "");
    LLVMValueRef target = LLVMBuildLoad2(builder, editor->pointer, entry, "function");
    LLVMValueRef *args = edit_arguments(editor, call);
    unsigned count = LLVMGetNumArgOperands(call);
    for (unsigned i = 0; i < count; i++)
        args[i] = LLVMGetParam(wrapper, wrapper_index(i, self));
    LLVMValueRef inner =
        LLVMBuildCall2(builder, LLVMGetCalledFunctionType(call), target, args, count, "");
    for (unsigned i = 0; i <= count; i++)
        copy_passing(call, i, inner, i);
    plain_mark_call(inner);
    LLVMBuildRet(builder, LLVMTypeOf(inner) == editor->none ? NULL : inner);
    copy_passing(call, 0, wrapper, 0);
    copy_to_wrapper(call, self, wrapper);
    return wrapper;
}

static bool is_used_once(LLVMValueRef value) {
    return !LLVMGetNextUse(LLVMGetFirstUse(value));
}

/* Whether `load` gives what it would give if it stood just before the call. */
static bool is_fresh(LLVMValueRef load, LLVMValueRef call) {
    if (!LLVMIsALoadInst(load) || !is_used_once(load) || LLVMGetVolatile(load))
        return false;
    LLVMValueRef at = load;
    while (at && at != call && !shim_instruction_may_write(at))
        at = LLVMGetNextInstruction(at);
    return at == call;
}

/* `copy` numbers the caller's own wrappers, or is MAP_ABSENT for the shared ones. */
static void wrap_call(Editor *editor, LLVMValueRef call, size_t copy) {
    LLVMValueRef target = LLVMGetCalledValue(call);
    unsigned count = LLVMGetNumArgOperands(call), self = edit_attribute(call, 1, "sret") != NULL;
    if (count <= self || !is_fresh(target, call) || plain_call_is_marked(call) ||
        LLVMIsFunctionVarArg(LLVMGetCalledFunctionType(call)) ||
        LLVMGetInstructionCallConv(call) != LLVMCCallConv)
        return;
    int64_t offset = 0;
    LLVMValueRef entry = LLVMGetOperand(target, 0);
    LLVMValueRef vtable = shim_pointer_base(editor->ir, entry, &offset);
    if (!is_fresh(vtable, call) || LLVMGetOperand(vtable, 0) != LLVMGetOperand(call, self) ||
        offset < 0 || offset > INT32_MAX || offset % (int64_t)sizeof(uint64_t) ||
        (entry != vtable && (LLVMGetOperand(entry, 0) != vtable || !is_used_once(entry))))
        return;

    LLVMValueRef *args = pool_alloc(&editor->pool, count + 2, sizeof(*args));
    LLVMTypeRef *types = pool_alloc(&editor->pool, count + 1, sizeof(*types));
    args[1] = LLVMConstInt(editor->i32, (uint64_t)offset / sizeof(uint64_t), false);
    for (unsigned i = 0; i < count; i++)
        args[wrapper_index(i, self)] = LLVMGetOperand(call, i);
    Buffer name = {0};
    buffer_printf(&name, "__VERIFIER_virtual_call");
    for (unsigned i = 0; i <= count; i++) {
        types[i] = LLVMTypeOf(args[i]);
        add_code(editor, &name, call, i);
    }
    if (copy != MAP_ABSENT)
        buffer_printf(&name, "_%zu", copy);
    pool_adopt(&editor->pool, name.data);
    LLVMTypeRef type = LLVMFunctionType(LLVMTypeOf(call), types, count + 1, false);
    LLVMValueRef wrapper = edit_defined(editor, name.data);
    if (!wrapper)
        wrapper = define_wrapper(editor, name.data, type, call, self);
    if (LLVMGlobalGetValueType(wrapper) != type)
        return;

    edit_before(editor, call);
    LLVMValueRef fresh = edit_call_like(editor, call, type, wrapper, args, true);
    copy_to_wrapper(call, self, fresh);
    edit_replace(call, fresh);
    LLVMInstructionEraseFromParent(target);
    if (entry != vtable)
        LLVMInstructionEraseFromParent(entry);
    LLVMInstructionEraseFromParent(vtable);
}

void wrap_virtual_calls(Editor *editor) {
    Values calls = {0};
    FOR_EACH_FUNCTION (function, editor->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (call, block)
                if (ir_is_call(call) && !ir_callee(call) &&
                    !LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
                    VEC_PUSH(calls, call);
    Values vtables = {0};
    FOR_EACH_VARIABLE (variable, editor->ir)
        if (text_starts_with(ir_name(variable), "_ZTV"))
            VEC_PUSH(vtables, variable);
    Map nested = {0}, copies = {0};
    FOR_EACH_VALUE (function, functions_reached(editor, edit_list(editor, vtables), NULL))
        map_put(&nested, function, 0);
    FOR_EACH_VALUE (call, edit_list(editor, calls)) {
        LLVMValueRef caller = ir_function_of(call);
        if (map_get(&nested, caller) != MAP_ABSENT && map_get(&copies, caller) == MAP_ABSENT)
            map_put(&copies, caller, copies.count + 1);
        wrap_call(editor, call, map_get(&copies, caller));
    }
    free(nested.slots);
    free(copies.slots);
}
