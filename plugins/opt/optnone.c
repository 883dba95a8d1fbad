/* LLVM's passes skip a function that is marked `optnone`, and say nothing. `clang -O0` marks them
 * all, so an experiment on its bitcode would measure nothing. */
#include "opt.h"

#include "flags.h"

/* At -O0 clang also marks every function either noinline or alwaysinline. */
static bool came_from_o0(LLVMModuleRef ir) {
    FOR_EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function) && !ir_has_attribute(function, "noinline") &&
            !ir_has_attribute(function, "alwaysinline"))
            return false;
    return true;
}

void optnone_resolve(const MtlcHost *host, MtlcModule *module) {
    LLVMModuleRef ir = host->module_data(module);
    Values marked = {0};
    FOR_EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function) && ir_has_attribute(function, "optnone"))
            VEC_PUSH(marked, function);

    const char *policy = host->option_string(host, "optnone");
    const char *known = host->module_property(module, PROPERTY_OPTNONE);
    /* As a setting, it speaks for every module of the run. */
    if (!text_equals(known, "reported") && marked.count && host->setting(host, PROPERTY_OPTNONE))
        known = host->setting(host, PROPERTY_OPTNONE);
    if (text_equals(policy, "strip") ||
        (text_equals(policy, "auto") && marked.count && !known && came_from_o0(ir))) {
        for (size_t i = 0; i < marked.count; i++) {
            ir_set_attribute(marked.items[i], "optnone", false);
            ir_set_attribute(marked.items[i], "noinline", false);
        }
    } else if (marked.count && !text_equals(known, "reported") &&
               !flags_switch(host, "-w", "", false)) {
        Pool pool = {0};
        host->warning(host,
                      "passes skip '%s'%s, marked optnone by -O0 or an attribute; the option "
                      "'optnone: strip' runs them anyway",
                      ir_name(marked.items[0]),
                      marked.count > 1 ? pool_printf(&pool, " and %zu more", marked.count - 1)
                                       : "");
        host->set_property(host, PROPERTY_OPTNONE, "reported");
        pool_destroy(&pool);
    }
    free(marked.items);
}
