/* internalize: makes private whatever nothing outside the module refers to.
 *
 * Only the linker knows that, given the libraries, the other inputs and flags such as -rdynamic or
 * --wrap. So lld is run on the module's bitcode, and says how it resolved each symbol. For an
 * object there is no link yet, and nothing changes. */
#include "flags.h"
#include "internalize_shim.h"
#include "linker.h"
#include "target.h"
#include "tuning.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Comdat.h>
#include <string.h>

/* lld's letters: this definition prevails, something else sees it, the linker replaces it. */
#define PREVAILS 'p'
#define SEEN 'x'
#define REPLACED 'r'

enum { STAYS, UNSEEN };

static bool has_section(LLVMValueRef global) {
    return LLVMGetSection(global) && *LLVMGetSection(global);
}

/* A linker script may gather a section, the code generator calls helpers that start with __, and a
 * name that starts with byte 1 is the same symbol as the rest of it. */
static bool is_reached_unseen(Pool *pool, LLVMValueRef global) {
    const char *name = ir_name(global), *twin = pool_printf(pool, "\1%s", name);
    return has_section(global) || text_starts_with(name, "__") ||
           ir_find_global(LLVMGetGlobalParent(global), twin, strlen(twin));
}

/* Each line is "-r=FILE,SYMBOL,LETTERS". */
static void read_resolutions(Pool *pool, LLVMModuleRef ir, const char *text, const char *file,
                             Map *verdicts) {
    const char *prefix = pool_printf(pool, "-r=%s,", file);
    for (const char **line = pool_split(pool, text, "\n"); *line; line++) {
        if (!text_starts_with(*line, prefix))
            continue;
        const char *name = *line + strlen(prefix), *letters = strrchr(name, ',');
        LLVMValueRef global = letters ? ir_find_global(ir, name, (size_t)(letters - name)) : NULL;
        if (!global || LLVMIsDeclaration(global) || ir_is_local(global) ||
            !strchr(letters, PREVAILS))
            continue;
        if (strchr(letters, REPLACED))
            LLVMSetLinkage(global, LLVMWeakAnyLinkage);
        else if (!strchr(letters, SEEN) && !is_reached_unseen(pool, global))
            map_put(verdicts, global, UNSEEN);
    }
}

static bool is_unseen(void *verdicts, LLVMValueRef global) {
    return map_get(verdicts, global) == UNSEEN;
}

static void internalize(Pool *pool, LLVMModuleRef ir, const char *resolutions, const char *file) {
    Map verdicts = {0};
    read_resolutions(pool, ir, resolutions, file, &verdicts);
    Values named = ir_named_in_asm(ir), globals = ir_globals(ir);
    for (size_t i = 0; i < named.count; i++)
        map_put(&verdicts, named.items[i], STAYS);
    shim_internalize(ir, is_unseen, &verdicts);

    /* A comdat whose members have all become private is left behind with this kind. */
    for (size_t i = 0; i < globals.count; i++) {
        LLVMValueRef global = globals.items[i];
        LLVMComdatRef comdat = LLVMIsAGlobalObject(global) ? LLVMGetComdat(global) : NULL;
        if (comdat && ir_is_local(global) && !has_section(global) &&
            LLVMGetComdatSelectionKind(comdat) == LLVMNoDeduplicateComdatSelectionKind)
            LLVMSetComdat(global, NULL);
    }
    free(named.items);
    free(globals.items);
    free(verdicts.slots);
}

static const char *add_inputs(Linker *linker, MtlcModule *module) {
    const MtlcHost *host = linker->host;
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(host->module_data(module));
    const char *file = linker_add_bytes(linker, "0", "module", ir_buffer_bytes(bitcode));
    LLVMDisposeMemoryBuffer(bitcode);
    for (const char *const *input = host->inputs(host); *input; input++)
        if (path_is_linker_input(*input))
            linker_add_file(linker, *input);
    linker_add_needs(linker, module);
    return file;
}

static MtlcStatus internalize_run(const MtlcHost *host, MtlcModule *module) {
    static const char *const flags[] = {"--save-temps=resolution", "--lto-O0", "--lto-emit-llvm",
                                        NULL};
    LLVMModuleRef ir = host->module_data(module);
    if (!host->setting(host, SETTING_LINKED) || linker_is_for_windows(host))
        return MTLC_OK;
    if (!target_adopt(host, ir))
        return MTLC_FAILED;
    Linker linker;
    const char *file = linker_open(host, &linker) ? add_inputs(&linker, module) : NULL;
    int status = file ? linker_run(&linker, flags) : -1;
    /* If lld fails, so will `link`, which then says why. */
    Buffer resolutions = {0};
    if (status == 0 &&
        buffer_read_file(&resolutions,
                         pool_printf(&linker.pool, "%s.resolution.txt", linker.result), SIZE_MAX))
        internalize(&linker.pool, ir, buffer_text(&resolutions), file);
    free(resolutions.data);
    linker_close(&linker);
    return status < 0 ? MTLC_FAILED : MTLC_OK;
}

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "internalize",
    .summary = "Merges the modules, and makes private what the linker says that nothing else uses",
    .form_in = "llvm",
    .form_out = "llvm",
    .pure = true,
    .plan = tuning_plan,
    .run = internalize_run,
};
