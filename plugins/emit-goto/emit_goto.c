/* emit-goto: writes a program as the JSON symbol table that CBMC reads. */
#include "plain.h"
#include "translate.h"

static MtlcStatus emit_goto_plan(const MtlcHost *host) {
    if (!plain_plan(host) || host->settle(host, SETTING_KEEP_VARIADIC, "yes") != MTLC_OK ||
        host->settle(host, SETTING_VERIFY_ONLY, "yes") != MTLC_OK)
        return MTLC_FAILED;
    if (host->require(host, "structure", MTLC_EVERY_INPUT))
        return MTLC_OK;
    host->error(host, "the stage 'structure' is not installed");
    return MTLC_FAILED;
}

static void translator_destroy(Translator *t) {
    for (size_t i = 0; i < t->program->types.count; i++)
        free(t->types[i].members.items);
    void *parts[] = {t->out.data,
                     t->initialisers.data,
                     t->pointer_types.slots,
                     t->declared.slots,
                     t->strings.slots,
                     t->allocated_types.slots,
                     (void *)t->wanted.items,
                     (void *)t->statements.items};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        free(parts[i]);
    ireps_destroy(&t->ireps);
    pool_destroy(&t->pool);
}

static MtlcStatus emit_goto_run(const MtlcHost *host, MtlcModule *module) {
    const TreeProgram *program = host->module_data(module);
    Translator t = {.host = host, .program = program, .ireps.locate = location_here};
    t.ireps.context = &t;
    t.types = pool_alloc(&t.pool, program->types.count + 1, sizeof(*t.types));
    t.symbols = (Irep **)pool_alloc(&t.pool, program->symbols.count + 1, sizeof(Irep *));

    buffer_printf(&t.out, "{\"symbolTable\":{");
    types_start(&t);
    startup_begin(&t);
    globals_write(&t);
    bodiless_write(&t);
    startup_finish(&t);
    types_write(&t);
    buffer_printf(&t.out, "\n}}\n");

    host->set_property(host, MTLC_PROPERTY_EXTENSION, ".json_symtab");
    host->emit_saved(host, NULL, (MtlcBytes){t.out.data, t.out.size});
    translator_destroy(&t);
    return MTLC_OK;
}

static const MtlcOption options[] = {PLAIN_OPTION_EXTERNALIZE_STD, {0}};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "emit-goto",
    .summary = "Writes the program as a symbol table (.json_symtab) for the CBMC model checker",
    .form_in = "tree",
    .form_out = "text",
    .options = options,
    .pure = true,
    .plan = emit_goto_plan,
    .run = emit_goto_run,
};
