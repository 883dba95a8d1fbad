/* emit-small: x86-64 ELF code, made smaller after LLVM has generated it.
 *
 * LLVM's own outliner counts instructions rather than bytes on x86, and leaves out whatever calls
 * or touches the stack. So the code is printed, edited as listing.h describes, and assembled. */
#include "assemble_shim.h"
#include "emit.h"
#include "fallback.h"
#include "flags.h"
#include "linker.h"
#include "listing.h"
#include "tuning.h"

/* A second round finds the runs that end in the first one's calls. */
#define OUTLINING_ROUNDS 2

static MtlcStatus emit_small_plan(const MtlcHost *host) {
    if (!host->option_bool(host, "outline") &&
        host->settle(host, SETTING_NO_OUTLINING, "yes") != MTLC_OK)
        return MTLC_FAILED;
    return emit_plan(host, NULL, "x86_64-pc-linux-gnu");
}

/* False if the assembler does not take the code. */
static bool shrink(const MtlcHost *host, LLVMModuleRef ir, Listing *listing) {
    /* Fragments share a section, so they would keep alive whatever any of them names. */
    bool with_symbols =
        host->setting(host, SETTING_LINKED) ||
        !(flags_switch(host, "-ffunction-sections", "-fno-function-sections", false) ||
          flags_switch(host, "-fdata-sections", "-fno-data-sections", false));
    listing_mark_dead_ends(listing, ir);
    /* Debug information names registers, and describes ranges of addresses. */
    if (!listing->has_debug_info)
        registers_rename(listing, module_reserves_rbp(ir));
    if (!listing_measure(listing))
        return false;
    size_t fragments = host->option_bool(host, "outline");
    for (int round = 0; round < OUTLINING_ROUNDS && fragments; round++) {
        fragments = outline(listing, with_symbols);
        host->count(host, "fragments", (int64_t)fragments);
    }
    if (!listing_measure(listing))
        return false;
    if (!listing->has_debug_info) {
        blocks_arrange(listing);
        exits_share(listing);
    }
    jumps_relay(listing);
    return true;
}

/* NULL if the assembler does not take the code, which inline assembly can bring about. */
static LLVMMemoryBufferRef shrunk(const MtlcHost *host, LLVMModuleRef ir, MtlcBytes assembly) {
    Listing listing = {.machine = target_machine_acquire(host, ir, LLVMCodeGenLevelDefault)};
    listing_read(&listing, assembly.data, assembly.size);
    LLVMMemoryBufferRef code = NULL;
    if (shrink(host, ir, &listing)) {
        Buffer text = listing_print(&listing);
        code = host->option_bool(host, "assembly")
                   ? LLVMCreateMemoryBufferWithMemoryRangeCopy(buffer_text(&text), text.size, "")
                   : shim_assemble(listing.machine, buffer_text(&text));
        free(text.data);
    }
    target_machine_release(listing.machine);
    listing_destroy(&listing);
    return code;
}

/* NULL after an error. */
static LLVMMemoryBufferRef generate(const MtlcHost *host, LLVMModuleRef ir) {
    if (module_is_ordinary(ir) && !flags_switch(host, "-masm=intel", "-masm=att", false)) {
        LLVMModuleRef copy = LLVMCloneModule(ir);
        LLVMMemoryBufferRef assembly = emit_generate(host, copy, true);
        LLVMDisposeModule(copy);
        if (!assembly)
            return NULL;
        LLVMMemoryBufferRef code = shrunk(host, ir, ir_buffer_bytes(assembly));
        LLVMDisposeMemoryBuffer(assembly);
        if (code)
            return code;
    }
    host->count(host, "left as generated", 1);
    return emit_generate(host, ir, host->option_bool(host, "assembly"));
}

static MtlcStatus emit_small_run(const MtlcHost *host, MtlcModule *module) {
    LLVMModuleRef ir = host->module_data(module);
    if (!target_adopt(host, ir))
        return MTLC_FAILED;
    Buffer why = {0};
    if (fallback_is_held(host, &module, 1))
        fallback_catch_errors(LLVMGetModuleContext(ir), &why);
    LLVMMemoryBufferRef code = generate(host, ir);
    ir_context_attach(LLVMGetModuleContext(ir), host);
    if (why.size)
        fallback_force(host, why.data);
    free(why.data);
    if (!code)
        return MTLC_FAILED;
    host->emit_saved(host, NULL, ir_buffer_bytes(code));
    LLVMDisposeMemoryBuffer(code);
    return MTLC_OK;
}

static const MtlcOption options[] = {
    {.name = "outline",
     .type = MTLC_OPTION_BOOL,
     .fallback = "true",
     .help = "Call one copy of instructions that repeat, which is smaller but slower."},
    EMIT_OPTIONS,
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "emit-small",
    .summary = "Generates x86-64 ELF code, and shares what repeats in it",
    .form_in = "llvm",
    .form_out = "object",
    .options = options,
    .pure = true,
    .plan = emit_small_plan,
    .run = emit_small_run,
};
