/* Gives each vague pointer the address space that it really points into. Plain pointers are vague
 * in SPIR-V, where OpenCL 1.2 has no generic space; so are OpenCL's `constant` pointers in PTX.
 *
 * Functions that pass such pointers are inlined, and then each pointer takes the space of what it
 * was made from, through integers too. One that was read from memory points to a buffer. That holds
 * because storing any other pointer is refused. */
#include "gpu_shim.h"
#include "lowering.h"

#define UNKNOWN MAP_ABSENT
#define MIXED (MAP_ABSENT - 1)

typedef struct {
    Lowering *lowering;
    Map spaces; /* of vague pointers, and of integers made from pointers */
    Values pending;
} Solver;

static bool is_vague(const Lowering *lowering, LLVMValueRef value) {
    return type_points_into(LLVMTypeOf(value), lowering->vague_space);
}

static size_t space_of(const Solver *solver, LLVMValueRef value) {
    if (LLVMIsAArgument(value) && is_vague(solver->lowering, value))
        return solver->lowering->vague_space;
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind &&
        !is_vague(solver->lowering, value))
        return LLVMGetPointerAddressSpace(LLVMTypeOf(value));
    return map_get(&solver->spaces, value);
}

static size_t meet(size_t a, size_t b) {
    return a == UNKNOWN || a == b ? b : b == UNKNOWN ? a : MIXED;
}

static size_t deduce(const Solver *solver, LLVMValueRef instruction) {
    size_t space = UNKNOWN;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAlloca:
        return 0;
    case LLVMAddrSpaceCast:
    case LLVMGetElementPtr:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMFreeze:
    case LLVMSub:
        return space_of(solver, LLVMGetOperand(instruction, 0));
    case LLVMPHI:
    case LLVMSelect:
    case LLVMAdd:
    case LLVMAnd:
    case LLVMOr:
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
            space = meet(space, space_of(solver, LLVMGetOperand(instruction, i)));
        return space;
    default:
        return is_vague(solver->lowering, instruction) ? SPACE_GLOBAL : UNKNOWN;
    }
}

static void learn(Solver *solver, LLVMValueRef instruction, size_t space) {
    size_t known = map_get(&solver->spaces, instruction);
    if (meet(known, space) == known)
        return;
    map_put(&solver->spaces, instruction, meet(known, space));
    for (LLVMUseRef use = LLVMGetFirstUse(instruction); use; use = LLVMGetNextUse(use))
        VEC_PUSH(solver->pending, LLVMGetUser(use));
}

static void propagate(Solver *solver) {
    while (solver->pending.count) {
        LLVMValueRef instruction = solver->pending.items[--solver->pending.count];
        learn(solver, instruction, deduce(solver, instruction));
    }
}

static bool is_copy(LLVMValueRef call) {
    const char *name = ir_callee(call) ? ir_name(ir_callee(call)) : "";
    return text_starts_with(name, "llvm.mem") || text_equals(name, "printf");
}

/* Why an instruction cannot work with the spaces found, or NULL. */
static const char *fault_of(const Solver *solver, LLVMValueRef instruction) {
    const Lowering *lowering = solver->lowering;
    if (is_vague(lowering, instruction) && space_of(solver, instruction) == MIXED)
        return "this pointer may point into more than one kind of memory";
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMICmp && is_vague(lowering, LLVMGetOperand(instruction, 0)) &&
        meet(space_of(solver, LLVMGetOperand(instruction, 0)),
             space_of(solver, LLVMGetOperand(instruction, 1))) == MIXED)
        return "these pointers are into different kinds of memory";
    if (opcode == LLVMStore && is_vague(lowering, LLVMGetOperand(instruction, 0)) &&
        meet(space_of(solver, LLVMGetOperand(instruction, 0)), SPACE_GLOBAL) == MIXED)
        return KEPT_POINTER_RULE;
    if (is_copy(instruction) && !LLVMGetIntrinsicID(ir_callee(instruction)) &&
        space_of(solver, LLVMGetOperand(instruction, 0)) != SPACE_SPIRV_CONSTANT)
        return "the format of printf must be a constant";
    bool opaque = opcode == LLVMInsertValue || opcode == LLVMInsertElement || opcode == LLVMRet ||
                  opcode == LLVMExtractValue || opcode == LLVMExtractElement ||
                  opcode == LLVMAtomicCmpXchg || (opcode == LLVMCall && !is_copy(instruction));
    for (int i = 0; opaque && i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (is_vague(lowering, instruction) ||
            (LLVMIsAInstruction(operand) && is_vague(lowering, operand) &&
             space_of(solver, operand) != lowering->vague_space &&
             (opcode != LLVMAtomicCmpXchg || i > 0)))
            return "cannot tell which kind of memory this pointer is into";
    }
    return NULL;
}

static bool solve(Solver *solver, const Values *all) {
    const Lowering *lowering = solver->lowering;
    for (size_t i = 0; i < all->count; i++)
        VEC_PUSH(solver->pending, all->items[i]);
    propagate(solver);
    bool others_escape = false;
    for (size_t i = 0; i < all->count; i++)
        others_escape |= LLVMIsAPtrToIntInst(all->items[i]) &&
                         meet(space_of(solver, all->items[i]), SPACE_GLOBAL) == MIXED;
    for (size_t i = 0; i < all->count; i++)
        if (is_vague(lowering, all->items[i]) && space_of(solver, all->items[i]) == UNKNOWN)
            learn(solver, all->items[i],
                  others_escape && LLVMIsAIntToPtrInst(all->items[i]) ? MIXED : SPACE_GLOBAL);
    propagate(solver);
    for (size_t i = 0; i < all->count; i++)
        if (fault_of(solver, all->items[i]))
            return gpu_refuse(lowering->host, all->items[i], "%s", fault_of(solver, all->items[i]));
    return true;
}

/* Null and undefined operands take the type of the pointers beside them. */
static void retype_constants(const Lowering *lowering, LLVMValueRef instruction) {
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (LLVMIsAICmpInst(instruction))
        type = LLVMTypeOf(
            LLVMGetOperand(instruction, LLVMIsAConstant(LLVMGetOperand(instruction, 0)) ? 1 : 0));
    else if (LLVMIsAStoreInst(instruction))
        type = LLVMPointerTypeInContext(lowering->context, SPACE_GLOBAL);
    else if (LLVMIsALoadInst(instruction) || LLVMIsACastInst(instruction) ||
             ir_is_call(instruction))
        return;
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (LLVMGetTypeKind(type) == LLVMPointerTypeKind && is_vague(lowering, operand) &&
            (LLVMIsAConstantPointerNull(operand) || LLVMIsUndef(operand)))
            LLVMSetOperand(instruction, i, LLVMConstNull(type));
    }
}

/* memcpy and its kind are named after their pointers' spaces, and printf's format has one too. */
static void redeclare(Lowering *lowering, LLVMValueRef call) {
    LLVMValueRef old = ir_callee(call), function;
    unsigned count = LLVMGetNumArgOperands(call);
    LLVMValueRef *args = pool_alloc(&lowering->pool, count, sizeof(*args));
    for (unsigned i = 0; i < count; i++)
        args[i] = LLVMGetOperand(call, i);
    LLVMTypeRef types[3] = {LLVMTypeOf(args[0])};
    if (LLVMGetIntrinsicID(old)) {
        size_t overloads = 1;
        if (!text_starts_with(ir_name(old), "llvm.memset"))
            types[overloads++] = LLVMTypeOf(args[1]);
        types[overloads++] = LLVMTypeOf(args[2]);
        function =
            LLVMGetIntrinsicDeclaration(lowering->ir, LLVMGetIntrinsicID(old), types, overloads);
    } else {
        if (LLVMTypeOf(LLVMGetParam(old, 0)) != types[0])
            LLVMSetValueName2(old, "", 0);
        function = LLVMGetNamedFunction(lowering->ir, "printf");
        if (!function)
            function = LLVMAddFunction(
                lowering->ir, "printf",
                LLVMFunctionType(LLVMInt32TypeInContext(lowering->context), types, 1, true));
        LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
        ir_set_attribute(function, "nobuiltin", true);
    }
    gpu_build_before(lowering->builder, call);
    LLVMValueRef fresh = LLVMBuildCall2(lowering->builder, LLVMGlobalGetValueType(function),
                                        function, args, count, "");
    LLVMSetInstructionCallConv(fresh, LLVMGetFunctionCallConv(function));
    gpu_replace(call, fresh);
}

static void apply(const Solver *solver, const Values *all) {
    Lowering *lowering = solver->lowering;
    Values copies = {0};
    for (size_t i = 0; i < all->count; i++) {
        LLVMValueRef instruction = all->items[i];
        if (is_copy(instruction))
            VEC_PUSH(copies, instruction);
        else if (is_vague(lowering, instruction))
            shim_retype(instruction,
                        LLVMPointerTypeInContext(lowering->context, space_of(solver, instruction)));
    }
    for (size_t i = 0; i < all->count; i++)
        retype_constants(lowering, all->items[i]);
    for (size_t i = 0; i < all->count; i++)
        if (LLVMIsAAddrSpaceCastInst(all->items[i]) &&
            LLVMTypeOf(all->items[i]) == LLVMTypeOf(LLVMGetOperand(all->items[i], 0)))
            gpu_replace(all->items[i], LLVMGetOperand(all->items[i], 0));
    for (size_t i = 0; i < copies.count; i++)
        redeclare(lowering, copies.items[i]);
    free(copies.items);
}

static bool passes_vague_pointers(const Lowering *lowering, LLVMValueRef function) {
    for (LLVMValueRef param = LLVMGetFirstParam(function); param; param = LLVMGetNextParam(param))
        if (is_vague(lowering, param))
            return true;
    return type_points_into(LLVMGetReturnType(LLVMGlobalGetValueType(function)),
                            lowering->vague_space);
}

/* Leaves each vague pointer in a register of the function that makes it. */
static bool expose_pointers(Lowering *lowering) {
    FOR_EACH_FUNCTION (function, lowering->ir) {
        ir_set_attribute(function, "optnone", false);
        if (!LLVMIsDeclaration(function) && !gpu_is_kernel(function) &&
            passes_vague_pointers(lowering, function))
            function_force_inline(function);
    }
    variables_make_private(lowering->ir);
    if (!target_run_passes(lowering->host, lowering->ir,
                           "always-inline,function(sroa),globalopt,globaldce"))
        return false;
    bool ok = variables_move(lowering);
    shim_expand_constants(lowering->ir);
    return ok;
}

bool spaces_resolve(Lowering *lowering) {
    if (!expose_pointers(lowering))
        return false;
    Solver solver = {.lowering = lowering};
    Values all = gpu_instructions(lowering->ir);
    bool ok = solve(&solver, &all);
    if (ok)
        apply(&solver, &all);
    free(all.items);
    free(solver.pending.items);
    free(solver.spaces.slots);
    return ok && target_run_passes(lowering->host, lowering->ir, "globaldce") &&
           ir_verify(lowering->host, lowering->ir, "cannot assign address spaces: ");
}
