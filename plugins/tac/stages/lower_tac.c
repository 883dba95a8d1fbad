/* lower-tac: three-address code to LLVM IR, as a `main` that prints the outcome as tac-run does.
 *
 * Each variable is a stack slot. One that may be read while it is unset also has a flag, which only
 * those reads test. No instruction here can give poison, and no loop is assumed to end. */
#include "debug.h"
#include "ir.h"
#include "passes.h"

#include <string.h>

#define OUTCOME(status, value, rest) "{\"status\":\"" status "\",\"value\":" value rest "}\n"
#define TRAP(reason, rest) OUTCOME("trap", "0", ",\"reason\":\"" reason "\",\"line\":%u" rest)

typedef enum { END_RETURN, END_FELL_OFF, END_DIVISION, END_UNDEFINED, END_COUNT } End;

static const char *const end_formats[END_COUNT] = {
    [END_RETURN] = OUTCOME("return", "%d", ""),
    [END_FELL_OFF] = OUTCOME("fell_off", "0", ""),
    [END_DIVISION] = TRAP(TRAP_DIVISION, ""),
    [END_UNDEFINED] = TRAP(TRAP_UNDEFINED, ",\"variable\":\"%s\""),
};

typedef struct {
    LLVMValueRef slot, is_set, name; /* the last two only if a read may find it unset */
} Variable;

typedef struct {
    const MtlcTac *tac;
    const Ssa *ssa;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMTypeRef i32, i1, pointer;
    LLVMValueRef main, printf, formats[END_COUNT];
    Variable *variables;
    LLVMBasicBlockRef *blocks;
    LLVMDIBuilderRef debug;               /* NULL without lines */
    LLVMMetadataRef scope, variable_type; /* the type is NULL unless variables are described */
} Lowering;

static void move_to_line(const Lowering *l, uint32_t line) {
    if (l->debug)
        LLVMSetCurrentDebugLocation2(
            l->builder, LLVMDIBuilderCreateDebugLocation(l->context, line, 1, l->scope, NULL));
}

static LLVMValueRef number(const Lowering *l, int64_t value) {
    return LLVMConstInt(l->i32, (unsigned long long)value, true);
}

static LLVMBasicBlockRef add_block(const Lowering *l, const char *name) {
    return LLVMAppendBasicBlockInContext(l->context, l->main, name);
}

/* `detail` is the value or the line; `variable` may be NULL. */
static void build_end(Lowering *l, End end, LLVMValueRef detail, LLVMValueRef variable) {
    if (!l->formats[end])
        l->formats[end] = LLVMBuildGlobalString(l->builder, end_formats[end], "outcome");
    LLVMValueRef arguments[] = {l->formats[end], detail, variable};
    LLVMBuildCall2(l->builder, LLVMGlobalGetValueType(l->printf), l->printf, arguments,
                   variable ? 3 : 2, "");
    LLVMBuildRet(l->builder, number(l, 0));
}

static void build_trap_unless(Lowering *l, LLVMValueRef fine, End end, uint32_t line,
                              LLVMValueRef variable) {
    LLVMBasicBlockRef trap = add_block(l, "trap"), onward = add_block(l, "");
    LLVMMoveBasicBlockAfter(onward, LLVMGetInsertBlock(l->builder));
    LLVMBuildCondBr(l->builder, fine, onward, trap);
    LLVMPositionBuilderAtEnd(l->builder, trap);
    build_end(l, end, number(l, line), variable);
    LLVMPositionBuilderAtEnd(l->builder, onward);
}

static LLVMValueRef build_operand(Lowering *l, uint32_t i, unsigned side) {
    const Statement *statement = &l->tac->statements[i];
    if (statement_reads(statement, side) == NONE)
        return number(l, statement->operands[side].value);
    const Variable *variable = &l->variables[statement_reads(statement, side)];
    if (ssa_read_may_trap(l->ssa, i, side))
        build_trap_unless(l, LLVMBuildLoad2(l->builder, l->i1, variable->is_set, ""), END_UNDEFINED,
                          statement->line, variable->name);
    return LLVMBuildLoad2(l->builder, l->i32, variable->slot, "");
}

/* LLVM leaves the least number over -1 undefined, so -1 negates instead. */
static LLVMValueRef build_division(Lowering *l, LLVMValueRef a, LLVMValueRef b, uint32_t line) {
    LLVMBuilderRef builder = l->builder;
    build_trap_unless(l, LLVMBuildIsNotNull(builder, b, ""), END_DIVISION, line, NULL);
    LLVMValueRef negates = LLVMBuildICmp(builder, LLVMIntEQ, b, number(l, -1), "");
    LLVMValueRef divisor = LLVMBuildSelect(builder, negates, number(l, 1), b, "");
    LLVMValueRef quotient = LLVMBuildSDiv(builder, a, divisor, "");
    return LLVMBuildSelect(builder, negates, LLVMBuildNeg(builder, a, ""), quotient, "");
}

static LLVMValueRef build_result(Lowering *l, const Statement *statement, LLVMValueRef a,
                                 LLVMValueRef b) {
    /* An LLVMOpcode up to the division, and an LLVMIntPredicate after it. */
    static const int codes[MTLC_TAC_OP_COUNT] = {
        [MTLC_TAC_ADD] = LLVMAdd,
        [MTLC_TAC_SUBTRACT] = LLVMSub,
        [MTLC_TAC_MULTIPLY] = LLVMMul,
        [MTLC_TAC_EQUAL] = LLVMIntEQ,
        [MTLC_TAC_NOT_EQUAL] = LLVMIntNE,
        [MTLC_TAC_LESS] = LLVMIntSLT,
        [MTLC_TAC_LESS_EQUAL] = LLVMIntSLE,
        [MTLC_TAC_GREATER] = LLVMIntSGT,
        [MTLC_TAC_GREATER_EQUAL] = LLVMIntSGE,
    };
    if (statement->op == MTLC_TAC_COPY)
        return a;
    if (statement->op == MTLC_TAC_DIVIDE)
        return build_division(l, a, b, statement->line);
    if (statement->op < MTLC_TAC_DIVIDE)
        return LLVMBuildBinOp(l->builder, codes[statement->op], a, b, "");
    LLVMValueRef truth = LLVMBuildICmp(l->builder, codes[statement->op], a, b, "");
    return LLVMBuildZExt(l->builder, truth, l->i32, "");
}

/* The start block's place in `blocks` serves for falling off the end. */
static LLVMBasicBlockRef exit_of(const Lowering *l, const Block *block, Exit exit) {
    uint32_t successor = block->successors[exit];
    return l->blocks[successor == NONE ? l->ssa->flow->start : successor];
}

static void build_block(Lowering *l, const Block *block) {
    for (uint32_t i = block->first; i < block->end; i++) {
        const Statement *statement = &l->tac->statements[i];
        move_to_line(l, statement->line);
        LLVMValueRef a = build_operand(l, i, 0), b = build_operand(l, i, 1);
        if (op_assigns(statement->op)) {
            const Variable *variable = &l->variables[statement->name];
            LLVMBuildStore(l->builder, build_result(l, statement, a, b), variable->slot);
            if (variable->is_set)
                LLVMBuildStore(l->builder, LLVMConstAllOnes(l->i1), variable->is_set);
        } else if (statement->op == MTLC_TAC_RETURN) {
            build_end(l, END_RETURN, a, NULL);
        } else if (statement->op == MTLC_TAC_GOTO) {
            LLVMBuildBr(l->builder, exit_of(l, block, EXIT_JUMP));
        } else if (statement->op == MTLC_TAC_IF) {
            LLVMBuildCondBr(l->builder, LLVMBuildIsNotNull(l->builder, a, ""),
                            exit_of(l, block, EXIT_JUMP), exit_of(l, block, EXIT_FALL));
        }
    }
    if (!LLVMGetBasicBlockTerminator(LLVMGetInsertBlock(l->builder)))
        LLVMBuildBr(l->builder, exit_of(l, block, EXIT_FALL));
}

static void declare(Lowering *l, uint32_t index, bool may_be_unset) {
    Variable *variable = &l->variables[index];
    const char *name = l->tac->names[index];
    if (!variable->slot) {
        variable->slot = LLVMBuildAlloca(l->builder, l->i32, name);
        if (l->variable_type)
            debug_declare(l->debug, LLVMGetInsertBlock(l->builder),
                          LLVMDIBuilderCreateDebugLocation(l->context, 1, 1, l->scope, NULL), name,
                          l->variable_type, variable->slot);
    }
    if (may_be_unset && !variable->is_set) {
        variable->is_set = LLVMBuildAlloca(l->builder, l->i1, "set");
        variable->name = LLVMBuildGlobalString(l->builder, name, "name");
        LLVMBuildStore(l->builder, LLVMConstNull(l->i1), variable->is_set);
    }
}

static void build_main(Lowering *l) {
    const Flow *flow = l->ssa->flow;
    LLVMPositionBuilderAtEnd(l->builder, add_block(l, "start"));
    for (uint32_t i = 0; i < l->tac->count; i++) {
        const Statement *statement = &l->tac->statements[i];
        for (unsigned side = 0; side < 2; side++)
            if (statement_reads(statement, side) != NONE)
                declare(l, statement_reads(statement, side), ssa_read_may_trap(l->ssa, i, side));
        if (op_assigns(statement->op))
            declare(l, statement->name, false);
    }
    for (uint32_t b = 0; b < flow->start; b++) {
        const Statement *first = &l->tac->statements[flow->blocks[b].first];
        if (flow->blocks[b].reachable)
            l->blocks[b] =
                add_block(l, first->op == MTLC_TAC_LABEL ? l->tac->names[first->name] : "");
    }
    l->blocks[flow->start] = add_block(l, "fell_off");
    build_block(l, &flow->blocks[flow->start]);
    for (uint32_t b = 0; b <= flow->start; b++) {
        if (!flow->blocks[b].reachable)
            continue;
        LLVMPositionBuilderAtEnd(l->builder, l->blocks[b]);
        if (b < flow->start)
            build_block(l, &flow->blocks[b]);
        else
            build_end(l, END_FELL_OFF, number(l, 0), NULL);
    }
}

static void begin_debug(Lowering *l, const MtlcHost *host, const char *path) {
    LLVMDWARFEmissionKind kind = debug_wanted(host);
    if (kind == LLVMDWARFEmissionNone && !host->setting(host, MTLC_SETTING_LOCATIONS))
        return;
    LLVMModuleRef ir = LLVMGetGlobalParent(l->main);
    l->debug = LLVMCreateDIBuilder(ir);
    LLVMMetadataRef file = LLVMDIBuilderCreateFile(l->debug, path, strlen(path), "", 0);
    debug_begin_unit(ir, l->debug, file, LLVMDWARFSourceLanguageC11, kind);
    LLVMMetadataRef type =
        LLVMDIBuilderCreateSubroutineType(l->debug, file, NULL, 0, LLVMDIFlagZero);
    l->scope = LLVMDIBuilderCreateFunction(l->debug, file, "main", strlen("main"), "", 0, file, 1,
                                           type, false, true, 1, LLVMDIFlagZero, true);
    LLVMSetSubprogram(l->main, l->scope);
    if (kind == LLVMDWARFEmissionFull)
        l->variable_type = LLVMDIBuilderCreateBasicType(l->debug, "int", strlen("int"), 32,
                                                        DEBUG_SIGNED, LLVMDIFlagZero);
}

static MtlcStatus lower_tac_run(const MtlcHost *host, MtlcModule *module) {
    Subject subject = {.tac = host->module_data(module)};
    Lowering l = {subject.tac, subject_ssa(&subject), .context = ir_context_create(host)};
    LLVMModuleRef ir = LLVMModuleCreateWithNameInContext(host->module_name(module), l.context);
    l.builder = LLVMCreateBuilderInContext(l.context);
    l.i32 = LLVMInt32TypeInContext(l.context);
    l.i1 = LLVMInt1TypeInContext(l.context);
    l.pointer = LLVMPointerTypeInContext(l.context, 0);
    l.main = LLVMAddFunction(ir, "main", LLVMFunctionType(l.i32, NULL, 0, false));
    l.printf = LLVMAddFunction(ir, "printf", LLVMFunctionType(l.i32, &l.pointer, 1, true));
    l.variables = mem_alloc(l.tac->name_count, sizeof(*l.variables));
    l.blocks = mem_alloc(subject.flow.start + 1, sizeof(*l.blocks));
    begin_debug(&l, host, host->module_name(module));
    build_main(&l);
    if (l.debug) {
        LLVMDIBuilderFinalize(l.debug);
        LLVMDisposeDIBuilder(l.debug);
    }

    LLVMDisposeBuilder(l.builder);
    free(l.variables);
    free(l.blocks);
    subject_drop_analyses(&subject);
    host->emit(host, NULL, ir);
    return MTLC_OK;
}

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "lower-tac",
    .summary = "Lowers three-address code to a program in LLVM IR that prints its outcome",
    .form_in = "tac",
    .form_out = "llvm",
    .pure = true,
    .run = lower_tac_run,
};
