/* One pass over the module for what must be known before any function is translated: how far its
 * types can be trusted, what its variables are called, and what each function reads and writes. */
#include "unit.h"

enum { LONGEST_ADDRESS = 8 };

typedef struct Summary {
    Effects effects;
    struct Caller {
        struct Summary *summary;
        struct Caller *next;
    } *callers;
    bool is_queued;
} Summary;

static const Effects anything = {SHARED_MEMORY, SHARED_MEMORY};

uint64_t effect_bit(size_t number, bool is_shared) {
    return (uint64_t)1 << (number % 32 + (is_shared ? 32 : 0));
}

uint64_t effect_of_global(Unit *u, LLVMValueRef global) {
    if (!global)
        return SHARED_MEMORY;
    if (LLVMIsGlobalConstant(global))
        return 0;
    size_t number = map_get(&u->effects, global);
    if (number == MAP_ABSENT)
        map_put(&u->effects, global, number = u->global_count++);
    return effect_bit(number, true);
}

bool has_metadata(Unit *u, LLVMValueRef instruction, const char *kind) {
    unsigned id =
        LLVMGetMDKindIDInContext(LLVMGetModuleContext(u->ir), kind, (unsigned)strlen(kind));
    return LLVMGetMetadata(instruction, id) != NULL;
}

LLVMValueRef only_user(LLVMValueRef value) {
    LLVMUseRef use = LLVMGetFirstUse(value);
    return use && !LLVMGetNextUse(use) ? LLVMGetUser(use) : NULL;
}

/* What an access means to the function's callers, who cannot see its locals. */
static uint64_t effect_of_address(Unit *u, LLVMValueRef address) {
    for (int i = 0; i < LONGEST_ADDRESS; i++)
        if (LLVMIsAGetElementPtrInst(address) ||
            (LLVMIsAConstantExpr(address) && LLVMGetConstOpcode(address) == LLVMGetElementPtr))
            address = LLVMGetOperand(address, 0);
    return LLVMIsAAllocaInst(address) ? 0 : effect_of_global(u, LLVMIsAGlobalVariable(address));
}

static Summary *summary_of(Unit *u, LLVMValueRef function) {
    if (!LLVMIsAFunction(function) || LLVMIsDeclaration(function) ||
        LLVMGetLinkage(function) == LLVMWeakAnyLinkage)
        return NULL;
    Summary *summary = lookup(&u->effects, function);
    if (!summary)
        remember(&u->effects, function, summary = pool_alloc(&u->pool, 1, sizeof *summary));
    return summary;
}

Effects effects_of_call(Unit *u, LLVMValueRef call) {
    const Summary *summary = summary_of(u, LLVMGetCalledValue(call));
    if (summary)
        return summary->effects;
    bool reads, writes;
    shim_call_effects(call, &reads, &writes);
    return (Effects){reads ? SHARED_MEMORY : 0, writes ? SHARED_MEMORY : 0};
}

static void add_effects(Effects *to, Effects more) {
    to->reads |= more.reads;
    to->writes |= more.writes;
}

/* Debug information does not say that a struct is packed, but a misaligned access to a field does.
 */
static void note_alignment(Unit *u, LLVMValueRef access, LLVMValueRef address, LLVMTypeRef type) {
    if (LLVMGetAlignment(access) >= LLVMABIAlignmentOfType(u->layout, type))
        return;
    for (int i = 0; i < LONGEST_ADDRESS && LLVMIsAGetElementPtrInst(address); i++) {
        LLVMTypeRef outer = LLVMGetGEPSourceElementType(address);
        if (LLVMGetNumOperands(address) != 3 || (LLVMGetTypeKind(outer) != LLVMStructTypeKind &&
                                                 LLVMGetTypeKind(outer) != LLVMArrayTypeKind))
            return;
        if (LLVMGetTypeKind(outer) == LLVMStructTypeKind) {
            if (LLVMGetStructName(outer) &&
                element_type(outer, LLVMConstIntGetZExtValue(LLVMGetOperand(address, 2))) == type)
                remember(&u->packed_stems, text_key(stem_of(u, outer), size_of(u, outer)), outer);
            return;
        }
        type = outer;
        address = LLVMGetOperand(address, 0);
    }
}

static void survey_access(Unit *u, Effects *effects, LLVMValueRef access) {
    bool is_load = LLVMIsALoadInst(access) != NULL;
    LLVMValueRef address = LLVMGetOperand(access, !is_load);
    note_alignment(u, access, address, LLVMTypeOf(is_load ? access : LLVMGetOperand(access, 0)));
    if (LLVMGetVolatile(access) || LLVMGetOrdering(access) != LLVMAtomicOrderingNotAtomic)
        add_effects(effects, anything);
    *(is_load ? &effects->reads : &effects->writes) |= effect_of_address(u, address);
    u->is_strict = u->is_strict || has_metadata(u, access, "tbaa");
}

static void survey_call(Unit *u, Summary *caller, LLVMValueRef call) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    Summary *called = summary_of(u, callee);
    if (called) {
        struct Caller *link = pool_alloc(&u->pool, 1, sizeof *link);
        *link = (struct Caller){caller, called->callers};
        called->callers = link;
    } else if (LLVMIsAMemIntrinsic(call) && LLVMIsNull(LLVMGetOperand(call, 3))) {
        caller->effects.writes |= effect_of_address(u, LLVMGetOperand(call, 0));
        if (!LLVMIsAMemSetInst(call))
            caller->effects.reads |= effect_of_address(u, LLVMGetOperand(call, 1));
    } else {
        add_effects(&caller->effects, effects_of_call(u, call));
    }
}

static void survey_records(Unit *u, LLVMValueRef instruction) {
    for (LLVMDbgRecordRef record = LLVMGetFirstDbgRecord(instruction); record;
         record = LLVMGetNextDbgRecord(record)) {
        LLVMValueRef value;
        DebugEntity variable = shim_debug_record(record, &value);
        if (!value || LLVMIsAConstant(value) || lookup(&u->variables, value))
            continue;
        bool is_address = LLVMDbgRecordGetKind(record) == LLVMDbgRecordDeclare;
        if (!is_address && LLVMIsAAllocaInst(value))
            continue;
        u->is_optimized |= !is_address;
        if (is_address && !LLVMIsAAllocaInst(value) && !LLVMIsAArgument(value))
            continue;
        DebugEntity *kept = pool_alloc(&u->pool, 1, sizeof *kept);
        *kept = variable;
        remember(&u->variables, value, kept);
    }
}

static void survey_instruction(Unit *u, Summary *summary, LLVMValueRef instruction) {
    survey_records(u, instruction);
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
    case LLVMStore:
        survey_access(u, &summary->effects, instruction);
        break;
    case LLVMCall:
        survey_call(u, summary, instruction);
        break;
    case LLVMGetElementPtr:
        note_field_use(u, instruction);
        break;
    case LLVMVAArg:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
    case LLVMFence:
        add_effects(&summary->effects, anything);
        break;
    default:
        break;
    }
}

static void spread_effects(Unit *u) {
    VEC(Summary *) queue = {0};
    FOR_EACH_FUNCTION (function, u->ir)
        if (summary_of(u, function))
            VEC_PUSH(queue, summary_of(u, function));
    while (queue.count) {
        Summary *called = queue.items[--queue.count];
        called->is_queued = false;
        for (struct Caller *link = called->callers; link; link = link->next) {
            Effects *effects = &link->summary->effects, before = *effects;
            add_effects(effects, called->effects);
            if (memcmp(effects, &before, sizeof before) != 0 && !link->summary->is_queued) {
                link->summary->is_queued = true;
                VEC_PUSH(queue, link->summary);
            }
        }
    }
    free(queue.items);
}

static void note_origin(void *context, LLVMValueRef instruction, const char *text, size_t size) {
    Unit *u = context;
    size_t indent = strspn(text, " ");
    const char *metadata = memmem(text, size, ", !", 3);
    size = metadata ? (size_t)(metadata - text) : size;
    char *line = (char *)tree_text(u->program, text + indent, size - indent);
    for (char *c = line; (c = strchr(c, '\n'));)
        *c = ' ';
    remember(&u->origins, instruction, line);
}

/* Whether nothing between the two touches any memory but `copy`. */
static bool follows_closely(LLVMValueRef first, LLVMValueRef second, LLVMValueRef copy) {
    LLVMValueRef at = LLVMGetNextInstruction(first);
    for (int i = 0; i < LONGEST_ADDRESS && at && at != second;
         i++, at = LLVMGetNextInstruction(at)) {
        if (LLVMIsAGetElementPtrInst(at) || LLVMIsAExtractValueInst(at))
            continue;
        if (!LLVMIsALoadInst(at) && !LLVMIsAStoreInst(at))
            return false;
        LLVMValueRef address = LLVMGetOperand(at, LLVMIsAStoreInst(at) != NULL);
        if (!LLVMIsAGetElementPtrInst(address) || LLVMGetOperand(address, 0) != copy)
            return false;
    }
    return at == second;
}

/* Clang passes some structs through a copy that has the shape of the registers. Without the copy,
 * the pieces are seen to be the struct's. */
static void drop_coercion_copy(Unit *u, LLVMValueRef copy) {
    if (!strstr(ir_name(copy), "coerce") ||
        LLVMGetTypeKind(LLVMGetAllocatedType(copy)) != LLVMStructTypeKind)
        return;
    LLVMValueRef move = NULL;
    Values accesses = {0};
    bool is_simple = true;
    for (LLVMUseRef use = LLVMGetFirstUse(copy); use && is_simple; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAMemCpyInst(user) && !move) {
            move = user;
            continue;
        }
        user = LLVMIsAGetElementPtrInst(user) ? only_user(user) : user;
        is_simple = LLVMIsALoadInst(user) || LLVMIsAStoreInst(user);
        VEC_PUSH(accesses, user);
    }
    LLVMValueRef real = move ? LLVMGetOperand(move, LLVMGetOperand(move, 0) == copy) : NULL;
    LLVMTypeRef pieces = LLVMGetAllocatedType(copy);
    uint64_t last = element_count(pieces) - 1;
    for (size_t i = 0; is_simple && i < accesses.count; i++)
        is_simple = move && (follows_closely(move, accesses.items[i], copy) ||
                             follows_closely(accesses.items[i], move, copy));
    if (is_simple && move && last == 1 && LLVMIsAAllocaInst(real) &&
        LLVMIsAConstantInt(LLVMGetOperand(move, 2)) &&
        element_offset(u, pieces, last) +
                LLVMStoreSizeOfType(u->layout, element_type(pieces, last)) ==
            LLVMConstIntGetZExtValue(LLVMGetOperand(move, 2)) &&
        LLVMIsAConstant(LLVMGetOperand(real, 0))) {
        for (size_t i = 0; i < accesses.count; i++)
            LLVMSetAlignment(accesses.items[i], 1);
        LLVMInstructionEraseFromParent(move);
        LLVMReplaceAllUsesWith(copy, real);
    }
    free(accesses.items);
}

/* Joins the stores of both halves of a call's result into one store. */
static void join_result_stores(LLVMValueRef call) {
    if (kind_of(call) != LLVMStructTypeKind || element_count(LLVMTypeOf(call)) != 2)
        return;
    LLVMValueRef parts[2][3], at = call, address = NULL; /* getelementptr, extractvalue, store */
    for (unsigned half = 0; half < 2; half++) {
        LLVMValueRef *part = parts[half];
        for (int i = 0; i < 3; i++)
            part[i] = at = at ? LLVMGetNextInstruction(at) : NULL;
        if (!LLVMIsAGetElementPtrInst(part[0]) || !LLVMIsAExtractValueInst(part[1]) ||
            !LLVMIsAStoreInst(part[2]) || LLVMGetVolatile(part[2]) ||
            only_user(part[0]) != part[2] || only_user(part[1]) != part[2] ||
            LLVMGetOperand(part[2], 0) != part[1] || LLVMGetOperand(part[1], 0) != call ||
            LLVMGetNumIndices(part[1]) != 1 || LLVMGetIndices(part[1])[0] != half ||
            LLVMGetGEPSourceElementType(part[0]) != LLVMTypeOf(call) ||
            LLVMGetNumOperands(part[0]) != 3 || !LLVMIsNull(LLVMGetOperand(part[0], 1)) ||
            LLVMConstIntGetZExtValue(LLVMGetOperand(part[0], 2)) != half ||
            (half && LLVMGetOperand(part[0], 0) != address))
            return;
        address = LLVMGetOperand(part[0], 0);
    }
    LLVMSetOperand(parts[0][2], 0, call);
    LLVMSetOperand(parts[0][2], 1, address);
    LLVMValueRef unused[] = {parts[1][2], parts[1][1], parts[1][0], parts[0][1], parts[0][0]};
    for (size_t i = 0; i < COUNT_OF(unused); i++)
        LLVMInstructionEraseFromParent(unused[i]);
}

void survey_module(Unit *u) {
    if (u->host->setting(u->host, SETTING_ORIGINS))
        shim_each_instruction_text(u->ir, note_origin, u);
    bool has_debug = LLVMGetNamedMetadataNumOperands(u->ir, "llvm.dbg.cu") > 0;
    FOR_EACH_FUNCTION (function, u->ir) {
        if (LLVMIsDeclaration(function))
            continue;
        u->is_optimized |= LLVMGetUnnamedAddress(function) == LLVMLocalUnnamedAddr &&
                           (!has_debug || LLVMGetSubprogram(function));
        Summary *summary = summary_of(u, function);
        if (!summary)
            summary = pool_alloc(&u->pool, 1, sizeof *summary);
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (LLVMIsAAllocaInst(instruction))
                    drop_coercion_copy(u, instruction);
                else if (LLVMIsACallInst(instruction))
                    join_result_stores(instruction);
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                survey_instruction(u, summary, instruction);
    }
    spread_effects(u);
    u->is_strict = u->is_strict && !u->is_optimized && shim_debug_is_all_c(u->ir);
}
