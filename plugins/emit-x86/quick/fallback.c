/* Has LLVM compile the functions that were refused, and takes the result into the same object.
 *
 * LLVM gets a copy of the module in which all else is declared. Private symbols are hidden globals
 * there, and keep their own binding here. */
#include "emit.h"
#include "unit.h"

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

bool unit_import_refused(Unit *unit) {
    Fallback fallback = {.unit = unit};
    for (size_t i = 0; i < unit->jobs.count; i++)
        if (unit->jobs.items[i].refusal.reason)
            map_put(&fallback.refused, unit->jobs.items[i].function, 1);
    if (!fallback.refused.count)
        return true;
    LLVMMemoryBufferRef code = NULL;
    if (LLVMGetFirstGlobalIFunc(unit->ir)) {
        unit->refusal = "an ifunc beside functions that go to LLVM";
    } else {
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
