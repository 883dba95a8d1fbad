/* Has LLVM compile the functions that were refused, and takes the result into the same object.
 *
 * LLVM gets a copy of the module in which all else is declared. Private symbols are hidden globals
 * there, and keep their own binding here. */
#include "emit.h"
#include "unit.h"

#include <llvm-c/BitWriter.h>
#include <string.h>

typedef struct {
    Unit *unit;
    Map refused;
    Names symbols;
} Fallback;

static bool wants_definition(void *context, LLVMValueRef original) {
    const Fallback *fallback = context;
    return map_get(&fallback->refused, original) != MAP_ABSENT;
}

static void on_copied(void *context, LLVMValueRef original, LLVMValueRef copy) {
    Fallback *fallback = context;
    Unit *unit = fallback->unit;
    uint32_t symbol = unit_symbol(unit, original);
    if (!symbol || !is_defined_here(original))
        return;
    if (ir_is_local(original)) {
        LLVMSetLinkage(copy, LLVMExternalLinkage);
        LLVMSetVisibility(copy, LLVMHiddenVisibility);
    }
    /* Assembly cannot name a private symbol, and may use its name for something else. */
    if (LLVMGetLinkage(original) == LLVMPrivateLinkage || !*ir_name(original)) {
        const char *name = pool_printf(&unit->pool, "mtlc.private.%u", symbol);
        LLVMSetValueName2(copy, name, strlen(name));
    }
    const char *name = ir_name(copy);
    name += *name == '\1';
    names_put(&unit->object, &fallback->symbols,
              object_add_string(&unit->object, "", name, strlen(name)), symbol);
}

static uint32_t join_symbol(void *context, const char *name, bool *settled) {
    Fallback *fallback = context;
    uint32_t symbol = names_get(&fallback->unit->object, &fallback->symbols, name);
    *settled = symbol != 0;
    return symbol ? symbol : unit_named_symbol(fallback->unit, name);
}

static uint32_t join_group(void *context, const char *signature) {
    return unit_named_group(((Fallback *)context)->unit, signature);
}

/* Whether an instruction or constant takes the address of a block that is already compiled. */
static bool names_compiled_block(const Unit *unit, LLVMValueRef user) {
    if (LLVMIsABlockAddress(user))
        return map_get(&unit->block_offsets, LLVMGetBlockAddressBasicBlock(user)) != MAP_ABSENT;
    for (int i = 0; i < LLVMGetNumOperands(user); i++) {
        LLVMValueRef operand = LLVMGetOperand(user, (unsigned)i);
        if (LLVMIsConstant(operand) && !LLVMIsAGlobalValue(operand) &&
            names_compiled_block(unit, operand))
            return true;
    }
    return false;
}

static const char *why_not_apart(const Unit *unit) {
    for (size_t i = 0; i < unit->jobs.count && unit->block_offsets.count; i++)
        if (unit->jobs.items[i].refusal.reason)
            FOR_EACH_BLOCK (block, unit->jobs.items[i].function)
                FOR_EACH_INSTRUCTION (instruction, block)
                    if (names_compiled_block(unit, instruction))
                        return "a function that takes the address of another's label";
    return LLVMGetFirstGlobalIFunc(unit->ir) ? "an ifunc beside functions that go to LLVM" : NULL;
}

bool unit_import_refused(Unit *unit) {
    Fallback fallback = {.unit = unit};
    for (size_t i = 0; i < unit->jobs.count; i++)
        if (unit->jobs.items[i].refusal.reason)
            map_put(&fallback.refused, unit->jobs.items[i].function, 1);
    if (!fallback.refused.count)
        return true;
    LLVMMemoryBufferRef code = NULL;
    unit->refusal = why_not_apart(unit);
    if (!unit->refusal) {
        LLVMModuleRef copy =
            shim_copy_module(unit->ir, &(CopyPlan){wants_definition, on_copied, &fallback});
        code = emit_generate(unit->host, copy, false);
        LLVMDisposeModule(copy);
    }
    if (code) {
        object_import(&unit->object, ir_buffer_bytes(code),
                      &(Joiner){join_symbol, join_group, &fallback});
        LLVMDisposeMemoryBuffer(code);
    }
    free(fallback.refused.slots);
    free(fallback.symbols.by_hash.slots);
    return code || unit->refusal;
}

/* LLVM's cloning leaves a label's address pointing at the original, if it meets that address before
 * the label's function. */
static LLVMModuleRef copy_whole(const Unit *unit, bool *own_context) {
    FOR_EACH_FUNCTION (function, unit->ir)
        FOR_EACH_BLOCK (block, function)
            *own_context |= shim_address_is_taken(block);
    if (!*own_context)
        return LLVMCloneModule(unit->ir);
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(unit->ir);
    size_t length = 0;
    LLVMModuleRef copy =
        ir_load(unit->host, ir_buffer_bytes(bitcode), LLVMGetModuleIdentifier(unit->ir, &length));
    LLVMDisposeMemoryBuffer(bitcode);
    return copy;
}

bool unit_emit_through_llvm(const Unit *unit) {
    bool own_context = false;
    LLVMModuleRef copy = copy_whole(unit, &own_context);
    if (!copy)
        return false;
    LLVMMemoryBufferRef code = emit_generate(unit->host, copy, false);
    (own_context ? ir_destroy : LLVMDisposeModule)(copy);
    if (code) {
        unit->host->emit_saved(unit->host, NULL, ir_buffer_bytes(code));
        LLVMDisposeMemoryBuffer(code);
    }
    return code != NULL;
}
