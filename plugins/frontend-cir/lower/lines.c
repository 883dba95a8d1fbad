/* Source locations become line tables, and with -g each named cir.alloca becomes a variable. */
#include "debug.h"
#include "ops.h"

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

static void begin_unit(Lower *lower, const Name *first_file) {
    const Item *source =
        lower->cir->module ? item_of_kind(lower->cir->module->items, ITEM_SYMBOL) : NULL;
    lower->lines = LLVMCreateDIBuilder(lower->module);
    LLVMMetadataRef file =
        file_of(lower, source && source->name->length ? source->name : first_file);
    debug_begin_unit(
        lower->module, lower->lines, file,
        lower->is_cxx ? LLVMDWARFSourceLanguageC_plus_plus_14 : LLVMDWARFSourceLanguageC11,
        lower->options.variables ? LLVMDWARFEmissionFull : LLVMDWARFEmissionLineTablesOnly);
    lower->subprogram_type =
        LLVMDIBuilderCreateSubroutineType(lower->lines, file, NULL, 0, LLVMDIFlagZero);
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
    function->lexical_scope = function->subprogram;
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
            lower->lines, function->lexical_scope, file_of(lower, location->file), 0);
    }
    LLVMMetadataRef scope =
        location->file == function->file ? function->lexical_scope : function->file_scope;
    LLVMSetCurrentDebugLocation2(lower->builder,
                                 LLVMDIBuilderCreateDebugLocation(lower->context, location->line,
                                                                  location->column, scope, NULL));
}

static void change_scope(Lower *lower, LLVMMetadataRef scope) {
    Function *function = &lower->function;
    const Location *location = function->location;
    function->lexical_scope = scope;
    function->location = NULL;
    function->scope_file = NULL;
    lines_move_to(lower, location);
}

LLVMMetadataRef lines_enter(Lower *lower, const Region *region) {
    const Function *function = &lower->function;
    LLVMMetadataRef outer = function->lexical_scope;
    const Op *op = outer && lower->options.variables ? region->first->first : NULL;
    while (op && !op_is(op, "alloca"))
        op = op->next;
    if (op)
        change_scope(lower, LLVMDIBuilderCreateLexicalBlock(lower->lines, outer,
                                                            file_of(lower, function->file),
                                                            function->location->line, 0));
    return outer;
}

void lines_leave(Lower *lower, LLVMMetadataRef outer) {
    if (lower->function.lexical_scope != outer)
        change_scope(lower, outer);
}

void lines_declare(Lower *lower, const Op *op, const Item *label, LLVMValueRef slot) {
    const Function *function = &lower->function;
    if (!lower->options.variables || !function->subprogram || op->operand_count)
        return;
    /* Clang's own temporaries have names such as __retval, coerce and ref.tmp0. */
    const char *name = label && label->kind == ITEM_STRING ? label->name->text : "";
    if (!*name || strchr(name, '.') || words_contain("__retval coerce", name))
        return;
    LLVMMetadataRef type = debug_type(lower, op->type->element);
    const Location *location = resolve(op->location);
    if (type)
        debug_declare(lower->lines, LLVMGetInsertBlock(lower->builder),
                      LLVMDIBuilderCreateDebugLocation(
                          lower->context, (location ? location : function->location)->line, 0,
                          function->lexical_scope, NULL),
                      name, type, slot);
}

void lines_finish(Lower *lower) {
    if (!lower->lines)
        return;
    LLVMDIBuilderFinalize(lower->lines);
    LLVMDisposeDIBuilder(lower->lines);
}
