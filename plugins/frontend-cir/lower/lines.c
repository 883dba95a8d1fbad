/* Source locations become line tables. */
#include "lower.h"

#include <string.h>

/* NULL if it names no line. */
static const Location *resolve(const Location *location) {
    /* Printers chain aliases a few deep; the bound is for cycles. */
    for (int steps = 0; location && location->same_as && steps < 64; steps++)
        location = location->same_as;
    return location && location->file && location->line ? location : NULL;
}

static LLVMMetadataRef file_of(Lower *lower, const Name *path) {
    void **known = cir_memo(lower->cir, MEMO_FILE, path, NULL);
    if (!*known)
        *known = LLVMDIBuilderCreateFile(lower->lines, path->text, path->length, "", 0);
    return *known;
}

static void add_flag(Lower *lower, const char *name, int value) {
    LLVMAddModuleFlag(lower->module, LLVMModuleFlagBehaviorWarning, name, strlen(name),
                      LLVMValueAsMetadata(int32(lower, value)));
}

static void begin_unit(Lower *lower, const Name *first_file) {
    const Item *source =
        lower->cir->module ? item_of_kind(lower->cir->module->items, ITEM_SYMBOL) : NULL;
    const char *producer = "mtlc frontend-cir";
    lower->lines = LLVMCreateDIBuilder(lower->module);
    LLVMMetadataRef file =
        file_of(lower, source && source->name->length ? source->name : first_file);
    LLVMDIBuilderCreateCompileUnit(lower->lines,
                                   lower->is_cxx ? LLVMDWARFSourceLanguageC_plus_plus_14
                                                 : LLVMDWARFSourceLanguageC11,
                                   file, producer, strlen(producer), true, "", 0, 0, "", 0,
                                   LLVMDWARFEmissionLineTablesOnly, 0, false, false, "", 0, "", 0);
    lower->subprogram_type =
        LLVMDIBuilderCreateSubroutineType(lower->lines, file, NULL, 0, LLVMDIFlagZero);
    add_flag(lower, "Debug Info Version", (int)LLVMDebugMetadataVersion());
}

void lines_begin_function(Lower *lower, const Op *op) {
    Function *function = &lower->function;
    const Location *location = lower->options.line_tables ? resolve(op->location) : NULL;
    LLVMSetCurrentDebugLocation2(lower->builder, NULL);
    if (!location || !location->file->length)
        return;
    if (!lower->lines)
        begin_unit(lower, location->file);
    const Name *name = item_of_kind(op->items, ITEM_SYMBOL)->name;
    LLVMMetadataRef file = file_of(lower, location->file);
    function->subprogram = LLVMDIBuilderCreateFunction(
        lower->lines, file, name->text, name->length, "", 0, file, location->line,
        lower->subprogram_type, false, true, location->line, LLVMDIFlagZero, true);
    function->file = location->file;
    LLVMSetSubprogram(function->function, function->subprogram);
    lines_move_to(lower, location);
}

void lines_move_to(Lower *lower, const Location *location) {
    Function *function = &lower->function;
    if (!function->subprogram || !(location = resolve(location)) || location == function->location)
        return;
    function->location = location;
    if (location->file != function->file && location->file != function->scope_file) {
        function->scope_file = location->file;
        function->file_scope = LLVMDIBuilderCreateLexicalBlockFile(
            lower->lines, function->subprogram, file_of(lower, location->file), 0);
    }
    LLVMMetadataRef scope =
        location->file == function->file ? function->subprogram : function->file_scope;
    LLVMSetCurrentDebugLocation2(lower->builder,
                                 LLVMDIBuilderCreateDebugLocation(lower->context, location->line,
                                                                  location->column, scope, NULL));
}

void lines_finish(Lower *lower) {
    if (!lower->lines)
        return;
    LLVMDIBuilderFinalize(lower->lines);
    LLVMDisposeDIBuilder(lower->lines);
}
