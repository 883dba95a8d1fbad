/* Finding, building and removing instructions. */
#include "edit.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

/* How far an instruction with no source location looks for one. */
#define LOCATION_REACH 8

Editor editor_open(const MtlcHost *host, LLVMModuleRef ir) {
    LLVMContextRef context = LLVMGetModuleContext(ir);
    return (Editor){
        .host = host,
        .ir = ir,
        .context = context,
        .builder = LLVMCreateBuilderInContext(context),
        .layout = LLVMGetModuleDataLayout(ir),
        .none = LLVMVoidTypeInContext(context),
        .pointer = LLVMPointerTypeInContext(context, 0),
        .i1 = LLVMInt1TypeInContext(context),
        .i8 = LLVMInt8TypeInContext(context),
        .i32 = LLVMInt32TypeInContext(context),
        .i64 = LLVMInt64TypeInContext(context),
    };
}

MtlcStatus editor_close(Editor *editor) {
    LLVMDisposeBuilder(editor->builder);
    pool_destroy(&editor->pool);
    return editor->failed ? MTLC_FAILED : MTLC_OK;
}

/* ---- Finding -------------------------------------------------------------------------------- */

LLVMValueRef *edit_list(Editor *editor, Values values) {
    VEC_PUSH(values, NULL);
    return pool_adopt(&editor->pool, values.items);
}

LLVMValueRef *edit_functions(Editor *editor) {
    Values all = {0};
    FOR_EACH_FUNCTION (function, editor->ir)
        VEC_PUSH(all, function);
    return edit_list(editor, all);
}

LLVMValueRef *edit_instructions(Editor *editor, LLVMValueRef function) {
    Values all = {0};
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            VEC_PUSH(all, instruction);
    return edit_list(editor, all);
}

static bool is_use_as_callee(LLVMUseRef use) {
    LLVMValueRef user = LLVMGetUser(use);
    return (LLVMIsACallInst(user) || LLVMIsAInvokeInst(user)) &&
           LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1) == use;
}

LLVMValueRef *edit_calls_of(Editor *editor, LLVMValueRef function) {
    Values calls = {0};
    if (function)
        FOR_EACH_USE (use, function)
            if (is_use_as_callee(use))
                VEC_PUSH(calls, LLVMGetUser(use));
    return edit_list(editor, calls);
}

LLVMValueRef *edit_arguments(Editor *editor, LLVMValueRef call) {
    Values args = {0};
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        VEC_PUSH(args, LLVMGetOperand(call, i));
    return edit_list(editor, args);
}

LLVMValueRef *edit_parameters(Editor *editor, LLVMValueRef function) {
    LLVMValueRef *all = pool_alloc(&editor->pool, LLVMCountParams(function) + 1, sizeof(*all));
    LLVMGetParams(function, all);
    return all;
}

LLVMValueRef edit_declared(const Editor *editor, const char *name) {
    LLVMValueRef function = LLVMGetNamedFunction(editor->ir, name);
    return function && LLVMIsDeclaration(function) ? function : NULL;
}

LLVMValueRef edit_defined(const Editor *editor, const char *name) {
    LLVMValueRef function = LLVMGetNamedFunction(editor->ir, name);
    return function && !LLVMIsDeclaration(function) ? function : NULL;
}

bool edit_address_is_taken(LLVMValueRef function) {
    FOR_EACH_USE (use, function) {
        LLVMValueRef user = LLVMGetUser(use);
        /* A constant outlives the global that held it. */
        bool is_dead = LLVMIsAConstant(user) && !LLVMIsAGlobalValue(user) && !LLVMGetFirstUse(user);
        if (!is_use_as_callee(use) && !is_dead)
            return true;
    }
    return false;
}

bool edit_has_kind(LLVMValueRef value, LLVMTypeKind kind) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == kind;
}

LLVMAttributeRef edit_attribute(LLVMValueRef owner, LLVMAttributeIndex index, const char *name) {
    unsigned kind = ir_attribute_kind(name);
    return LLVMIsAFunction(owner) ? LLVMGetEnumAttributeAtIndex(owner, index, kind)
                                  : LLVMGetCallSiteEnumAttribute(owner, index, kind);
}

/* ---- Building ------------------------------------------------------------------------------- */

static LLVMMetadataRef location_of_function(Editor *editor, LLVMValueRef function) {
    LLVMMetadataRef scope = LLVMGetSubprogram(function);
    return scope ? LLVMDIBuilderCreateDebugLocation(editor->context, LLVMDISubprogramGetLine(scope),
                                                    0, scope, NULL)
                 : NULL;
}

static LLVMMetadataRef location_near(Editor *editor, LLVMValueRef instruction) {
    LLVMValueRef at = instruction;
    for (int step = 0; at && step < LOCATION_REACH; step++, at = LLVMGetNextInstruction(at))
        if (LLVMInstructionGetDebugLoc(at))
            return LLVMInstructionGetDebugLoc(at);
    return location_of_function(editor, ir_function_of(instruction));
}

void edit_before(Editor *editor, LLVMValueRef instruction) {
    LLVMPositionBuilderBefore(editor->builder, instruction);
    LLVMSetCurrentDebugLocation2(editor->builder, location_near(editor, instruction));
}

void edit_after(Editor *editor, LLVMValueRef instruction) {
    LLVMPositionBuilder(editor->builder, LLVMGetInstructionParent(instruction),
                        LLVMGetNextInstruction(instruction));
    LLVMSetCurrentDebugLocation2(editor->builder, location_near(editor, instruction));
}

void edit_at_start(Editor *editor, LLVMValueRef function) {
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    while (LLVMIsAAllocaInst(first))
        first = LLVMGetNextInstruction(first);
    LLVMPositionBuilderBeforeInstrAndDbgRecords(editor->builder, first);
    LLVMSetCurrentDebugLocation2(editor->builder, location_of_function(editor, function));
}

LLVMBasicBlockRef edit_split_after(Editor *editor, LLVMValueRef instruction) {
    LLVMBasicBlockRef rest = shim_split_block(LLVMGetNextInstruction(instruction));
    LLVMValueRef jump = LLVMGetNextInstruction(instruction);
    LLVMInstructionEraseFromParent(jump);
    edit_after(editor, instruction);
    return rest;
}

LLVMBasicBlockRef edit_block(Editor *editor, const char *name) {
    LLVMBasicBlockRef block = LLVMCreateBasicBlockInContext(editor->context, name);
    LLVMInsertExistingBasicBlockAfterInsertBlock(editor->builder, block);
    return block;
}

LLVMBasicBlockRef edit_if(Editor *editor, LLVMValueRef condition, const char *name) {
    LLVMBasicBlockRef otherwise = edit_block(editor, "if.end"), then = edit_block(editor, name);
    LLVMBuildCondBr(editor->builder, condition, then, otherwise);
    LLVMPositionBuilderAtEnd(editor->builder, then);
    return otherwise;
}

LLVMValueRef edit_define(Editor *editor, const char *name, LLVMTypeRef type) {
    LLVMValueRef function = LLVMAddFunction(editor->ir, name, type);
    edit_redefine(editor, function);
    return function;
}

void edit_redefine(Editor *editor, LLVMValueRef function) {
    LLVMMetadataRef scope = LLVMIsDeclaration(function) ? NULL : LLVMGetSubprogram(function);
    shim_function_drop_body(function);
    LLVMSetSubprogram(function, scope);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMPositionBuilderAtEnd(editor->builder,
                             LLVMAppendBasicBlockInContext(editor->context, function, "entry"));
    LLVMSetCurrentDebugLocation2(editor->builder, location_of_function(editor, function));
}

LLVMValueRef edit_variable(Editor *editor, const char *name, LLVMTypeRef type) {
    LLVMValueRef variable = LLVMAddGlobal(editor->ir, type, name);
    LLVMSetLinkage(variable, LLVMInternalLinkage);
    LLVMSetInitializer(variable, LLVMConstNull(type));
    return variable;
}

LLVMValueRef edit_text(Editor *editor, const char *text) {
    return LLVMBuildGlobalString(editor->builder, text, ".str");
}

LLVMValueRef edit_alloca(Editor *editor, LLVMTypeRef type, const char *name) {
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(editor->builder));
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(editor->context);
    LLVMPositionBuilderBeforeDbgRecords(builder, entry, LLVMGetFirstInstruction(entry));
    LLVMValueRef slot = LLVMBuildAlloca(builder, type, name);
    LLVMDisposeBuilder(builder);
    return slot;
}

LLVMValueRef edit_pair(Editor *editor, LLVMTypeRef type, LLVMValueRef first, LLVMValueRef second) {
    LLVMValueRef pair = LLVMBuildInsertValue(editor->builder, LLVMGetPoison(type), first, 0, "");
    return LLVMBuildInsertValue(editor->builder, pair, second, 1, "");
}

LLVMValueRef edit_offset(Editor *editor, LLVMValueRef pointer, int64_t bytes) {
    LLVMValueRef index = LLVMConstInt(editor->i64, (uint64_t)bytes, true);
    return bytes ? LLVMBuildGEP2(editor->builder, editor->i8, pointer, &index, 1, "") : pointer;
}

LLVMValueRef edit_call(Editor *editor, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                       unsigned count) {
    LLVMTypeRef *params = pool_alloc(&editor->pool, count + 1, sizeof(*params));
    for (unsigned i = 0; i < count; i++)
        params[i] = LLVMTypeOf(args[i]);
    LLVMTypeRef type = LLVMFunctionType(result, params, count, false);
    LLVMValueRef function = LLVMGetNamedFunction(editor->ir, name);
    if (!function)
        function = LLVMAddFunction(editor->ir, name, type);
    return LLVMBuildCall2(editor->builder, type, function, args, count, "");
}

LLVMValueRef edit_call_function(Editor *editor, LLVMValueRef function, LLVMValueRef *args,
                                unsigned count) {
    LLVMValueRef call = LLVMBuildCall2(editor->builder, LLVMGlobalGetValueType(function), function,
                                       args, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

LLVMValueRef edit_call_like(Editor *editor, LLVMValueRef model, LLVMTypeRef type,
                            LLVMValueRef callee, LLVMValueRef *args, bool may_invoke) {
    unsigned count = 0;
    while (args[count])
        count++;
    LLVMValueRef call =
        may_invoke && LLVMIsAInvokeInst(model)
            ? LLVMBuildInvoke2(editor->builder, type, callee, args, count, LLVMGetNormalDest(model),
                               LLVMGetUnwindDest(model), "")
            : LLVMBuildCall2(editor->builder, type, callee, args, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetInstructionCallConv(model));
    edit_copy_attributes(model, LLVMAttributeFunctionIndex, call, LLVMAttributeFunctionIndex);
    edit_copy_attributes(model, LLVMAttributeReturnIndex, call, LLVMAttributeReturnIndex);
    return call;
}

static void add_attribute(LLVMValueRef owner, LLVMAttributeIndex index, LLVMAttributeRef added) {
    (LLVMIsAFunction(owner) ? LLVMAddAttributeAtIndex : LLVMAddCallSiteAttribute)(owner, index,
                                                                                  added);
}

void edit_copy_attributes(LLVMValueRef from, LLVMAttributeIndex from_index, LLVMValueRef to,
                          LLVMAttributeIndex to_index) {
    bool is_function = LLVMIsAFunction(from);
    unsigned count = (is_function ? LLVMGetAttributeCountAtIndex
                                  : LLVMGetCallSiteAttributeCount)(from, from_index);
    LLVMAttributeRef *all = mem_alloc(count + 1, sizeof(*all));
    (is_function ? LLVMGetAttributesAtIndex : LLVMGetCallSiteAttributes)(from, from_index, all);
    for (unsigned i = 0; i < count; i++)
        add_attribute(to, to_index, all[i]);
    free(all);
}

void edit_add_attribute(LLVMValueRef owner, LLVMAttributeIndex index, const char *name) {
    unsigned kind = ir_attribute_kind(name);
    add_attribute(owner, index, LLVMCreateEnumAttribute(LLVMGetValueContext(owner), kind, 0));
}

void edit_remove_attributes(LLVMValueRef owner, LLVMAttributeIndex index, const char *names) {
    for (size_t length = 0; *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        unsigned kind = LLVMGetEnumAttributeKindForName(names, length);
        (LLVMIsAFunction(owner) ? LLVMRemoveEnumAttributeAtIndex
                                : LLVMRemoveCallSiteEnumAttribute)(owner, index, kind);
    }
}

/* ---- Removing ------------------------------------------------------------------------------- */

void edit_replace(LLVMValueRef instruction, LLVMValueRef value) {
    if (value)
        LLVMReplaceAllUsesWith(instruction, value);
    else if (LLVMGetFirstUse(instruction))
        LLVMReplaceAllUsesWith(instruction, LLVMGetPoison(LLVMTypeOf(instruction)));
    LLVMInstructionEraseFromParent(instruction);
}

void edit_remove_call(Editor *editor, LLVMValueRef call) {
    if (LLVMIsAInvokeInst(call)) {
        shim_block_forget_edge(LLVMGetUnwindDest(call), LLVMGetInstructionParent(call));
        edit_before(editor, call);
        LLVMBuildBr(editor->builder, LLVMGetNormalDest(call));
    }
    edit_replace(call, NULL);
}

LLVMValueRef edit_member(Editor *editor, LLVMValueRef whole, unsigned index) {
    for (; LLVMIsAInsertValueInst(whole) && LLVMGetNumIndices(whole) == 1;
         whole = LLVMGetOperand(whole, 0))
        if (*LLVMGetIndices(whole) == index)
            return LLVMGetOperand(whole, 1);
    return LLVMBuildExtractValue(editor->builder, whole, index, "");
}

void edit_replace_aggregate(Editor *editor, LLVMValueRef instruction, LLVMValueRef value) {
    Values parts = {0};
    FOR_EACH_USE (use, instruction)
        if (LLVMIsAExtractValueInst(LLVMGetUser(use)) && LLVMGetNumIndices(LLVMGetUser(use)) == 1)
            VEC_PUSH(parts, LLVMGetUser(use));
    for (size_t i = 0; i < parts.count; i++)
        edit_replace(parts.items[i], edit_member(editor, value, *LLVMGetIndices(parts.items[i])));
    free(parts.items);
    edit_replace(instruction, value);
    while (LLVMIsAInsertValueInst(value) && !LLVMGetFirstUse(value)) {
        LLVMValueRef rest = LLVMGetOperand(value, 0);
        LLVMInstructionEraseFromParent(value);
        value = rest;
    }
}

/* Whether a verifier could still object to it, as to a load through a bad pointer. */
static bool may_be_at_fault(LLVMValueRef instruction) {
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
        return !LLVMIsAAllocaInst(LLVMGetOperand(instruction, 0));
    case LLVMInsertValue:
    case LLVMExtractValue:
    case LLVMInsertElement:
    case LLVMExtractElement:
    case LLVMShuffleVector:
        return false;
    default:
        return true;
    }
}

void edit_sweep(Editor *editor, LLVMValueRef function) {
    LLVMValueRef *all = edit_instructions(editor, function), *end = all;
    while (*end)
        end++;
    while (end-- != all)
        if (!may_be_at_fault(*end) && shim_instruction_is_dead(*end))
            LLVMInstructionEraseFromParent(*end);
}

void edit_run_passes(Editor *editor, LLVMValueRef function, const char *passes) {
    if (editor->failed)
        return;
    if (function)
        ir_set_attribute(function, "optnone", false);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = function ? LLVMRunPassesOnFunction(function, passes, NULL, options)
                                  : LLVMRunPasses(editor->ir, passes, NULL, options);
    LLVMDisposePassBuilderOptions(options);
    editor->failed = !ir_succeeded(editor->host, error, "");
}
