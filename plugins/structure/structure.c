/* structure: plain IR to a tree. unit.h and body.h give the plan. */
#include "body.h"
#include "target.h"

/* The sizes of types and the calling convention are this one's. */
#define TARGET "x86_64-pc-linux-gnu"

TreeLocation location_in(Unit *u, LLVMMetadataRef scope, unsigned line, unsigned column) {
    LLVMMetadataRef file = scope && line ? LLVMDIScopeGetFile(scope) : NULL;
    if (!file)
        return (TreeLocation){0};
    const char *path = lookup(&u->files, file);
    if (!path) {
        unsigned length = 0;
        const char *name = LLVMDIFileGetFilename(file, &length);
        remember(&u->files, file, path = tree_text(u->program, name, length));
    }
    return (TreeLocation){path, line, column};
}

TreeLocation location_of(Unit *u, LLVMValueRef instruction) {
    LLVMMetadataRef at =
        LLVMIsAInstruction(instruction) ? LLVMInstructionGetDebugLoc(instruction) : NULL;
    return at ? location_in(u, LLVMDILocationGetScope(at), LLVMDILocationGetLine(at),
                            LLVMDILocationGetColumn(at))
              : (TreeLocation){0};
}

void refuse(Unit *u, const char *format, ...) {
    if (u->failed)
        return;
    u->failed = true;
    LLVMValueRef global = u->current;
    if (LLVMIsAInstruction(global))
        global = LLVMGetBasicBlockParent(LLVMGetInstructionParent(global));
    TreeLocation at = location_of(u, u->current);
    if (!at.file && global) {
        DebugEntity debug = shim_debug_global(global);
        at = location_in(u, debug.scope, debug.line, 0);
    }
    Buffer text = {0};
    if (at.file)
        buffer_printf(&text, "%s:%u: ", at.file, at.line);
    if (global)
        buffer_printf(&text, "in '%s': ", ir_name(global));
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    u->host->error(u->host, "%s has no translation to C", text.data);
    free(text.data);
}

void refuse_instruction(Unit *u) {
    char *text = u->failed ? NULL : LLVMPrintValueToString(u->current);
    if (!text)
        return;
    const char *start = text + strspn(text, " "), *metadata = strstr(start, ", !");
    size_t length = metadata ? (size_t)(metadata - start) : strlen(start);
    refuse(u, "'%.*s'", length < 200 ? (int)length : 200, start);
    LLVMDisposeMessage(text);
}

TreeSymbol *new_local(Body *b, const TreeType *type, const char *name) {
    TreeSymbol *local = tree_symbol(b->unit->program, TREE_LOCAL, complete(b->unit, type));
    local->name = name;
    local->is_temporary = true;
    return local;
}

static void translate_function(Unit *u, LLVMValueRef function) {
    Body body = {.unit = u,
                 .ir = function,
                 .symbol = lookup(&u->symbols, function),
                 .scratch = tree_create(),
                 .first_symbol = u->program->symbols.count},
         *b = &body;
    u->current = function;
    b->signature = signature_of(u, function, b->symbol->type);
    graph_build(b);
    variables_bind(b);
    if (!u->flatten)
        conditions_collapse(b);
    copies_place(b);
    statements_build(b);
    if (!u->failed)
        b->symbol->body = scopes_declare(b, tidy_flow(b, flow_structure(b)));

    free(b->ops.slots);
    free(b->nodes.slots);
    free(b->scopes.slots);
    free(b->label_names.slots);
    free(b->live.items);
    free(b->variables.items);
    tree_destroy(b->scratch);
}

static void unit_begin(Unit *u) {
    TreeProgram *program = u->program;
    u->void_type = tree_type(program, (TreeType){.kind = TREE_VOID});
    u->bool_type = tree_type(program, (TreeType){.kind = TREE_BOOL});
    u->va_list_type = tree_type(program, (TreeType){.kind = TREE_VA_LIST});
    u->char_type = tree_integer(program, 8, true);
    u->int_type = tree_integer(program, 32, true);
    u->long_type = tree_integer(program, 64, true);
    u->size_type = tree_integer(program, 64, false);
    u->void_pointer = tree_pointer(program, u->void_type, 0);
    names_begin(u);
    survey_module(u);
    debug_types_begin(u);
}

static void unit_end(Unit *u) {
    Map *maps[] = {&u->memory_types,   &u->value_types, &u->debug_types,  &u->records,
                   &u->typedef_names,  &u->definitions, &u->packed_stems, &u->field_uses,
                   &u->guesses,        &u->reserved,    &u->global_names, &u->record_names,
                   &u->library,        &u->symbols,     &u->signatures,   &u->effects,
                   &u->variables,      &u->files,       &u->origins,      &u->references,
                   &u->constant_names, &u->pointed_to};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        free(maps[i]->slots);
    free(u->unfinished.items);
    pool_destroy(&u->pool);
}

static MtlcStatus structure_run(const MtlcHost *host, MtlcModule *module) {
    LLVMModuleRef ir = host->module_data(module);
    if (!target_adopt(host, ir))
        return MTLC_FAILED;

    Unit unit = {.host = host,
                 .ir = ir,
                 .layout = LLVMGetModuleDataLayout(ir),
                 .program = tree_create(),
                 .flatten = host->setting(host, SETTING_FLATTEN) != NULL},
         *u = &unit;
    unit_begin(u);
    globals_declare(u);
    FOR_EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function) && !u->failed)
            translate_function(u, function);
    globals_finish(u);
    unit_end(u);
    if (u->failed) {
        tree_destroy(u->program);
        return MTLC_FAILED;
    }
    host->emit(host, NULL, u->program);
    return MTLC_OK;
}

static MtlcStatus structure_plan(const MtlcHost *host) {
    const char *named = host->setting(host, MTLC_SETTING_TARGET);
    return host->settle(host, MTLC_SETTING_TARGET,
                        named && target_matches(named, TARGET) ? named : TARGET);
}

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "structure",
    .summary = "Turns plain IR into typed statements and expressions, for emit-c and emit-goto",
    .form_in = "llvm",
    .form_out = "tree",
    .pure = true,
    .plan = structure_plan,
    .run = structure_run,
};
