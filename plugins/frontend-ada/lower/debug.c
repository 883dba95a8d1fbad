/* Debug information for files, subprograms, statements and variables. The binder's code has no
 * lines, since its file is gone when the run ends, but keeps those of what is inlined into it. */
#include "lower.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

static LLVMMetadataRef file_of(Lower *lower, const char *path) {
    while (text_starts_with(path, "./"))
        path += 2;
    return LLVMDIBuilderCreateFile(lower->debug, path, strlen(path), lower->directory,
                                   strlen(lower->directory));
}

static void add_flag(Lower *lower, const char *name, unsigned value) {
    LLVMAddModuleFlag(lower->module, LLVMModuleFlagBehaviorWarning, name, strlen(name),
                      LLVMValueAsMetadata(LLVMConstInt(lower->i32, value, false)));
}

void debug_open(Lower *lower) {
    static const LLVMDWARFEmissionKind kinds[] = {[DEBUG_LOCATIONS] = LLVMDWARFEmissionNone,
                                                  [DEBUG_LINES] = LLVMDWARFEmissionLineTablesOnly,
                                                  [DEBUG_FULL] = LLVMDWARFEmissionFull};
    static const char producer[] = "mtlc with GNAT";
    if (lower->options.debug == DEBUG_NONE)
        return;
    const char *directory = pool_adopt(&lower->pool, getcwd(NULL, 0));
    lower->directory = directory ? directory : "";
    lower->debug = LLVMCreateDIBuilder(lower->module);
    lower->compile_unit = LLVMDIBuilderCreateCompileUnit(
        lower->debug, LLVMDWARFSourceLanguageAda95, file_of(lower, lower->units->items[0]->source),
        producer, strlen(producer), lower->options.optimizing, "", 0, 0, "", 0,
        kinds[lower->options.debug], 0, false, false, "", 0, "", 0);
    add_flag(lower, "Debug Info Version", LLVMDebugMetadataVersion());
}

void debug_close(Lower *lower) {
    if (!lower->debug)
        return;
    debug_finish_types(lower);
    LLVMDIBuilderFinalize(lower->debug);
    LLVMDisposeDIBuilder(lower->debug);
}

static LLVMMetadataRef subprogram_type(Lower *lower, const Node *function, LLVMMetadataRef file) {
    const Node *signature = function->count ? function->operands[3] : NULL;
    unsigned count = signature && lower->options.debug == DEBUG_FULL ? signature->count : 0;
    LLVMMetadataRef *types = pool_alloc(&lower->pool, count + 1, sizeof(LLVMMetadataRef));
    for (unsigned i = 0; i < count; i++)
        types[i] = debug_type(lower, signature->operands[i]->type);
    return LLVMDIBuilderCreateSubroutineType(lower->debug, file, types, count, LLVMDIFlagZero);
}

void debug_function(Lower *lower) {
    Frame *frame = &lower->frame;
    const Node *node = frame->definition.node;
    lower->where = node->file ? node : NULL;
    if (!lower->debug)
        return;
    bool placed = node->file && frame->definition.unit->role != ROLE_BINDER;
    unsigned line = placed ? node->line : 0;
    frame->scope_file = placed ? node->file : lower->units->items[0]->source;
    LLVMMetadataRef file = file_of(lower, frame->scope_file);
    frame->scope = frame->subprogram = LLVMDIBuilderCreateFunction(
        lower->debug, file, node->name, strlen(node->name), "", 0, file, line,
        subprogram_type(lower, node, file), !node_has(node, IS_PUBLIC), true, line,
        node_has(node, IS_ARTIFICIAL) ? LLVMDIFlagArtificial : LLVMDIFlagZero,
        lower->options.optimizing);
    LLVMSetSubprogram(frame->function, frame->subprogram);
    LLVMSetCurrentDebugLocation2(
        lower->builder, LLVMDIBuilderCreateDebugLocation(
                            lower->context, line, placed ? node->column : 0, frame->scope, NULL));
}

/* A contract or a generic's body lies in another file than its subprogram. */
void debug_locate(Lower *lower, const Node *node) {
    Frame *frame = &lower->frame;
    if (!node->file)
        return;
    lower->where = node;
    if (!frame->subprogram || frame->definition.unit->role == ROLE_BINDER)
        return;
    if (frame->scope_file != node->file) {
        frame->scope_file = node->file;
        frame->scope = node->file == frame->definition.node->file
                           ? frame->subprogram
                           : LLVMDIBuilderCreateLexicalBlockFile(lower->debug, frame->subprogram,
                                                                 file_of(lower, node->file), 0);
    }
    LLVMSetCurrentDebugLocation2(
        lower->builder, LLVMDIBuilderCreateDebugLocation(lower->context, node->line, node->column,
                                                         frame->scope, NULL));
}

static bool is_described(const Lower *lower, const Node *variable) {
    return lower->options.debug == DEBUG_FULL && variable->name && variable->file &&
           (!node_has(variable, IS_ARTIFICIAL) || variable->kind == NODE_PARM_DECL ||
            lower->options.verifying);
}

static void declare(Lower *lower, Node *variable, LLVMValueRef address, unsigned argument,
                    uint64_t offset) {
    enum { DW_OP_PLUS_UCONST = 0x23 };
    LLVMMetadataRef scope = lower->frame.subprogram;
    const char *name = variable->name;
    LLVMMetadataRef file = file_of(lower, variable->file), type = debug_type(lower, variable->type);
    LLVMMetadataRef record =
        argument ? LLVMDIBuilderCreateParameterVariable(lower->debug, scope, name, strlen(name),
                                                        argument, file, variable->line, type, true,
                                                        LLVMDIFlagZero)
                 : LLVMDIBuilderCreateAutoVariable(lower->debug, scope, name, strlen(name), file,
                                                   variable->line, type, true, LLVMDIFlagZero, 0);
    LLVMDIBuilderInsertDeclareRecordBefore(
        lower->debug, address, record,
        LLVMDIBuilderCreateExpression(lower->debug, (uint64_t[]){DW_OP_PLUS_UCONST, offset},
                                      offset ? 2 : 0),
        LLVMDIBuilderCreateDebugLocation(lower->context, variable->line, variable->column, scope,
                                         NULL),
        lower->frame.mark);
}

void debug_variable(Lower *lower, Node *variable, LLVMValueRef address, unsigned argument) {
    if (!lower->frame.subprogram || lower->frame.definition.unit->role == ROLE_BINDER)
        return;
    if (is_described(lower, variable))
        declare(lower, variable, address, argument, 0);
    /* The variables that nested subprograms use are fields of one record. */
    const Node *type = variable->type;
    bool is_frame =
        type->kind == NODE_RECORD_TYPE && type->name && text_starts_with(type->name, "FRAME.");
    for (size_t i = 0; is_frame && !lower->options.verifying && i < type->count; i++) {
        Node *field = type->operands[i];
        if (is_described(lower, field) && islower((unsigned char)*field->name) &&
            !strchr(field->name, '.'))
            declare(lower, field, address, 0, (uint64_t)field->value / 8);
    }
}

void debug_global(Lower *lower, Node *variable, LLVMValueRef global) {
    if (!is_described(lower, variable) ||
        symbol_definition(lower, variable)->unit->role == ROLE_BINDER)
        return;
    LLVMMetadataRef record = LLVMDIBuilderCreateGlobalVariableExpression(
        lower->debug, lower->compile_unit, variable->name, strlen(variable->name), "", 0,
        file_of(lower, variable->file), variable->line, debug_type(lower, variable->type),
        !node_has(variable, IS_PUBLIC), LLVMDIBuilderCreateExpression(lower->debug, NULL, 0), NULL,
        0);
    LLVMGlobalSetMetadata(global, LLVMGetMDKindIDInContext(lower->context, "dbg", 3), record);
}
