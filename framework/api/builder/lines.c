/* Source locations as DWARF line tables. A module without any gets no debug information. */
#include "lower.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>
#include <unistd.h>

#define DWARF_VERSION 5
#define PRODUCER "libmtlc"

static LLVMMetadataRef file_node(Lowering *l, const char *path) {
    char *directory = *path == '/' ? NULL : getcwd(NULL, 0);
    LLVMMetadataRef file =
        LLVMDIBuilderCreateFile(l->lines.builder, path, strlen(path), directory ? directory : "",
                                directory ? strlen(directory) : 0);
    free(directory);
    return file;
}

static void add_module_flag(Lowering *l, const char *name, unsigned value) {
    LLVMAddModuleFlag(l->module, LLVMModuleFlagBehaviorWarning, name, strlen(name),
                      LLVMValueAsMetadata(LLVMConstInt(lower_type(l, SCALAR(INT32)), value, 0)));
}

static void begin_module(Lowering *l, const char *path) {
    l->lines.builder = LLVMCreateDIBuilder(l->module);
    LLVMDIBuilderCreateCompileUnit(l->lines.builder, LLVMDWARFSourceLanguageC99, file_node(l, path),
                                   PRODUCER, strlen(PRODUCER), false, "", 0, 0, "", 0,
                                   LLVMDWARFEmissionFull, 0, false, false, "", 0, "", 0);
    LLVMSetSourceFileName(l->module, path, strlen(path));
    add_module_flag(l, "Debug Info Version", LLVMDebugMetadataVersion());
    add_module_flag(l, "Dwarf Version", DWARF_VERSION);
}

void lines_begin_function(Lowering *l) {
    l->lines.function = NULL;
    LLVMSetCurrentDebugLocation2(l->builder, NULL);
    if (l->fn->first_place == NO_INDEX)
        return;
    const Location *start = &l->program->places.items[l->fn->first_place];
    if (!l->lines.builder)
        begin_module(l, start->file);
    LLVMMetadataRef file = file_node(l, start->file);
    LLVMMetadataRef type =
        LLVMDIBuilderCreateSubroutineType(l->lines.builder, file, NULL, 0, LLVMDIFlagZero);
    l->lines.function = LLVMDIBuilderCreateFunction(
        l->lines.builder, file, l->fn->name, strlen(l->fn->name), "", 0, file,
        (unsigned)start->line, type, false, true, (unsigned)start->line, LLVMDIFlagZero, false);
    LLVMSetSubprogram(l->function, l->lines.function);
    l->lines.scope = l->lines.function;
    l->lines.scope_file = start->file;
    l->lines.place = NO_INDEX;
    lines_move_to(l, l->fn->first_place);
}

/* Ops from before the function's first location keep that one, since each call needs some. */
void lines_move_to(Lowering *l, int place) {
    if (!l->lines.function || place == NO_INDEX || place == l->lines.place)
        return;
    const Location *where = &l->program->places.items[place];
    if (where->file != l->lines.scope_file)
        l->lines.scope = LLVMDIBuilderCreateLexicalBlockFile(l->lines.builder, l->lines.function,
                                                             file_node(l, where->file), 0);
    l->lines.scope_file = where->file;
    l->lines.place = place;
    LLVMSetCurrentDebugLocation2(l->builder, LLVMDIBuilderCreateDebugLocation(
                                                 l->context, (unsigned)where->line,
                                                 (unsigned)where->column, l->lines.scope, NULL));
}

void lines_finish(Lowering *l) {
    if (!l->lines.builder)
        return;
    LLVMDIBuilderFinalize(l->lines.builder);
    LLVMDisposeDIBuilder(l->lines.builder);
}
