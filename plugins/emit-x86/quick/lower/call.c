/* The System V calling convention as LLVM applies it to IR types, from both sides. The front end
 * has already turned C's structs into scalars or `byval` pointers. */
#include "lowering.h"

static const Reg integer_arguments[] = {RDI, RSI, RDX, RCX, R8, R9};
static const Reg integer_results[] = {RAX, RDX, RCX};

#define VECTOR_ARGUMENTS 8
#define VECTOR_RESULTS 2
#define X87_RESULTS 2
#define INTEGER_SAVE_SIZE (8 * COUNT_OF(integer_arguments))
#define MAX_STACK_ARGUMENTS (1U << 28)
#define STACK_GUARD 0x28 /* from the thread pointer */

typedef struct {
    Reg to, from;
} Transfer;

static void check_convention(Lowering *l, unsigned convention) {
    if (convention != LLVMCCallConv && convention != LLVMFastCallConv &&
        convention != LLVMX8664SysVCallConv)
        refuse(l, "a calling convention other than C's");
}

static Passing passing_of(const Attributes *attributes, unsigned index) {
    return index < attributes->count ? attributes->parameters[index] : (Passing){0};
}

static int32_t place_on_stack(Lowering *l, Placer *placer, uint64_t size, uint32_t alignment) {
    if (alignment > 16 || size > MAX_STACK_ARGUMENTS - placer->stack)
        refuse(l, "an argument that is very large or aligned to over 16 bytes");
    uint32_t offset = (placer->stack + alignment - 1) & ~(alignment - 1);
    placer->stack = offset + (((uint32_t)size + 7) & ~7U);
    return (int32_t)offset;
}

static int32_t place_by_value(Lowering *l, Placer *placer, const Passing *passing) {
    const Shape *shape = shape_of_type(l, passing->by_value);
    uint32_t alignment = passing->alignment ? passing->alignment : shape->alignment;
    return place_on_stack(l, placer, shape->size > 8 ? shape->size : 8,
                          alignment > 8 ? alignment : 8);
}

/* A register, or else an offset on the stack. */
typedef struct {
    Reg reg;
    int32_t offset;
} Place;

static void place_parts(Lowering *l, Placer *placer, const Shape *shape, Place *places) {
    for (uint32_t i = 0; i < shape->part_count; i++) {
        Passage passage = shape->parts[i].passage;
        unsigned count = passage == PASS_PAIR || passage == PASS_X87 ? 2 : 1;
        if (passage == PASS_NEVER)
            refuse(l, "an argument of an unusual type");
        if (shape->parts[i].xmm && placer->vectors < VECTOR_ARGUMENTS) {
            places[i] = (Place){XMM0 + placer->vectors++, 0};
        } else if ((passage == PASS_INT || passage == PASS_PAIR) &&
                   placer->integers + count <= COUNT_OF(integer_arguments)) {
            for (unsigned j = 0; j < count; j++)
                places[i + j] = (Place){integer_arguments[placer->integers++], 0};
        } else {
            uint32_t size = count == 2 || passage == PASS_VECTOR ? 16 : 8;
            int32_t offset = place_on_stack(l, placer, size, size);
            for (unsigned j = 0; j < count; j++)
                places[i + j] = (Place){0, offset + 8 * (int32_t)j};
        }
        i += count - 1;
    }
}

/* The registers of a result's parts; 0 for those on the x87's stack. */
static void place_result(Lowering *l, const Shape *shape, Reg *regs) {
    unsigned integers = 0, vectors = 0, x87_parts = 0;
    for (uint32_t i = 0; i < shape->part_count; i++) {
        const Part *piece = &shape->parts[i];
        if (piece->passage == PASS_X87 && x87_parts++ < 2 * X87_RESULTS)
            regs[i] = 0;
        else if (piece->xmm && piece->passage != PASS_NEVER && vectors < VECTOR_RESULTS)
            regs[i] = XMM0 + vectors++;
        else if ((piece->passage == PASS_INT || piece->passage == PASS_PAIR) &&
                 integers < COUNT_OF(integer_results))
            regs[i] = integer_results[integers++];
        else
            refuse(l, "a result that does not fit in registers");
    }
}

/* The shape that a part has in a slot on the stack. */
static const Shape *slot_shape(Lowering *l, const Part *piece) {
    if (piece->passage == PASS_VECTOR)
        return shape_quad(l);
    return piece->xmm ? shape_float(l, piece->bits) : shape_integer(l, 64);
}

static Reg extended(Lowering *l, Value value, unsigned index, const Passing *passing) {
    unsigned bits = value.shape->bits;
    bool extends = value.shape->kind == SHAPE_INT && bits != 32 &&
                   (passing->zero_extend || passing->sign_extend);
    return extends ? extend(l, value.reg, bits, passing->sign_extend) : part(l, value, index);
}

static Reg incoming_address(Lowering *l, int32_t offset) {
    return reg_add(l, (Register){.home = HOME_INCOMING, .bits = 64, .value = offset});
}

static Value receive_argument(Lowering *l, const Shape *shape, const Passing *passing) {
    if (passing->by_value)
        return (Value){shape, incoming_address(l, place_by_value(l, &l->named, passing))};
    Place places[MAX_PARTS];
    Reg parts[MAX_PARTS];
    place_parts(l, &l->named, shape, places);
    for (uint32_t i = 0; i < shape->part_count; i++) {
        const Part *piece = &shape->parts[i];
        if (places[i].reg) {
            parts[i] = copy_of(l, places[i].reg);
            continue;
        }
        Address slot = {.base = incoming_address(l, places[i].offset)};
        parts[i] = piece->xmm ? load_value(l, slot_shape(l, piece), slot, 1).reg
                              : load_integer(l, slot, size_for(piece->bits));
    }
    return value_gather(l, shape, parts);
}

static void save_variadic_registers(Lowering *l) {
    l->saved_arguments = local_reserve(l, INTEGER_SAVE_SIZE + 16 * VECTOR_ARGUMENTS, 16);
    for (unsigned i = l->named.integers; i < COUNT_OF(integer_arguments); i++)
        store_integer(l, (Address){.base = l->saved_arguments, .disp = 8 * (int32_t)i}, 8,
                      integer_arguments[i]);
    for (unsigned i = l->named.vectors; i < VECTOR_ARGUMENTS; i++)
        store_value(
            l, (Value){shape_quad(l), XMM0 + i},
            (Address){.base = l->saved_arguments, .disp = (int32_t)(INTEGER_SAVE_SIZE + 16 * i)});
}

void start_variadic(Lowering *l, Reg list) {
    if (!l->saved_arguments)
        refuse(l, "va_start without variable arguments");
    Address at = address_of(l, list);
    store_integer(l, at, 4, number(l, 8 * l->named.integers));
    store_integer(l, address_plus(l, at, 4), 4,
                  number(l, (int64_t)INTEGER_SAVE_SIZE + 16 * l->named.vectors));
    store_integer(l, address_plus(l, at, 8), 8, incoming_address(l, (int32_t)l->named.stack));
    store_integer(l, address_plus(l, at, 16), 8, l->saved_arguments);
}

static bool has_locals(LLVMValueRef function) {
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (LLVMGetInstructionOpcode(instruction) == LLVMAlloca)
                return true;
    return false;
}

static Reg guard_value(Lowering *l) {
    return result_of(l, (Ins){.op = OP_THREAD_LOAD, .disp = STACK_GUARD});
}

void lower_entry(Lowering *l) {
    check_convention(l, LLVMGetFunctionCallConv(l->source));
    unsigned index = 0;
    for (LLVMValueRef parameter = LLVMGetFirstParam(l->source); parameter;
         parameter = LLVMGetNextParam(parameter)) {
        Passing passing = passing_of(l->own, index++);
        Value value = receive_argument(l, shape_of(l, parameter), &passing);
        define(l, parameter, value);
        if (passing.returns_struct)
            l->returned_struct = value.reg;
    }
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(l->source)))
        save_variadic_registers(l);
    /* The guard gets its place last, above all the variables. */
    if (l->own->protects_always || (l->own->protects_locals && has_locals(l->source))) {
        l->guard = local_reserve(l, 0, 1);
        store_integer(l, (Address){.base = l->guard}, 8, guard_value(l));
    }
}

static void check_guard(Lowering *l) {
    uint32_t intact = label_create(l), smashed = label_create(l);
    Reg stored = load_integer(l, (Address){.base = l->guard}, 8);
    set_flags(l, OP_CMP, 8, guard_value(l), stored);
    block_branch(l, CC_NE, smashed, intact);
    block_begin(l, smashed, 0, true);
    call_library(l, "__stack_chk_fail", &shape_void, NULL, 0);
    add(l, (Ins){.op = OP_UD2});
    block_end(l, EXIT_OWN);
    block_continue(l, intact);
}

void lower_return(Lowering *l, LLVMValueRef instruction) {
    if (l->guard)
        check_guard(l);
    Value value = {shape_integer(l, 64), l->returned_struct};
    if (LLVMGetNumOperands(instruction))
        value = operand(l, instruction, 0);
    else if (!l->returned_struct)
        value = NO_VALUE;
    uint32_t count = value.shape->part_count, passed = 0;
    Reg regs[MAX_PARTS], parts[MAX_PARTS];
    place_result(l, value.shape, regs);
    for (uint32_t i = count; i-- > 0;) {
        parts[i] = extended(l, value, i, &l->own->result);
        if (!regs[i] && value.shape->parts[i].bits == 64)
            x87_push(l, value_gather(l, shape_x87(l), &parts[i]));
    }
    for (uint32_t i = 0; i < count; i++) {
        if (regs[i])
            move(l, regs[i], parts[i]);
        passed |= regs[i] ? BIT(regs[i]) : 0;
    }
    add(l, (Ins){.op = OP_RETURN, .passed = passed});
}

static Value receive_result(Lowering *l, const Shape *shape) {
    Reg parts[MAX_PARTS];
    place_result(l, shape, parts);
    for (uint32_t i = 0; i < shape->part_count; i++)
        parts[i] = parts[i] ? copy_of(l, parts[i]) : 0;
    for (uint32_t i = 0; i < shape->part_count; i++) {
        if (parts[i])
            continue;
        Value popped = x87_pop(l, shape_x87(l));
        parts[i] = part(l, popped, 0);
        parts[i + 1] = part(l, popped, 1);
    }
    return value_gather(l, shape, parts);
}

/* Puts the arguments from `first` on in their places, and drops them from the list. Copying a large
 * struct is itself a call, so that comes before any register is filled. */
static Placer pass_arguments(Lowering *l, size_t first, uint32_t *passed) {
    Transfer transfers[COUNT_OF(integer_arguments) + VECTOR_ARGUMENTS];
    unsigned count = 0;
    Placer placer = {0};
    for (size_t at = first; at < l->arguments.count; at++) {
        const Argument argument = l->arguments.items[at];
        const Shape *shape = argument.value.shape;
        if (argument.passing.by_value) {
            Address slot = {.base = RSP, .disp = place_by_value(l, &placer, &argument.passing)};
            Reg size = number(l, (int64_t)shape_of_type(l, argument.passing.by_value)->size);
            copy_memory(l, result_of(l, memory_access(OP_LEA, 8, slot)), argument.value.reg, size,
                        false);
            continue;
        }
        Place places[MAX_PARTS];
        place_parts(l, &placer, shape, places);
        for (uint32_t i = 0; i < shape->part_count; i++) {
            Reg reg = extended(l, argument.value, i, &argument.passing);
            if (places[i].reg) // NOLINT(clang-analyzer-core.*): every part has been placed
                transfers[count++] = (Transfer){places[i].reg, reg};
            else
                store_value(l, (Value){slot_shape(l, &shape->parts[i]), reg},
                            (Address){.base = RSP, .disp = places[i].offset});
        }
    }
    for (unsigned i = 0; i < count; i++) {
        move(l, transfers[i].to, transfers[i].from);
        *passed |= BIT(transfers[i].to);
    }
    l->arguments.count = first;
    if (placer.stack > l->function.frame.outgoing)
        l->function.frame.outgoing = placer.stack;
    return placer;
}

Value call_library(Lowering *l, const char *name, const Shape *result, const Value *arguments,
                   unsigned count) {
    size_t first = l->arguments.count;
    for (unsigned i = 0; i < count; i++)
        *APPEND(l->arguments) = (Argument){.value = arguments[i]};
    Ins call = {.op = OP_CALL, .b = reg_add(l, (Register){.home = HOME_LIBRARY, .name = name})};
    pass_arguments(l, first, &call.passed);
    add(l, call);
    l->function.frame.calls = true;
    return receive_result(l, result);
}

static LLVMValueRef skip_lifetime_ends(LLVMValueRef instruction) {
    while (LLVMIsAIntrinsicInst(instruction) &&
           text_starts_with(ir_name(LLVMGetCalledValue(instruction)), "llvm.lifetime.end"))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

/* Whether the function does nothing after the call but return its result, or nothing. The return
 * may stand in a block that others share. */
static bool is_last_act(const Lowering *l, LLVMValueRef call) {
    LLVMValueRef next = skip_lifetime_ends(LLVMGetNextInstruction(call)), result = call;
    const Node *node = &l->nodes.items[l->node];
    if (LLVMGetInstructionOpcode(next) == LLVMBr && node->end_edge - node->first_edge == 1) {
        const Edge *edge = &l->edges.items[node->first_edge];
        const Node *target = &l->nodes.items[edge->to];
        next = target->first;
        result = NULL;
        if (target->has_phis) {
            result = incoming_value(next, node->block, edge->phi_index) == call ? next : NULL;
            next = LLVMGetNextInstruction(next);
        }
        next = skip_lifetime_ends(next);
        /* That block is still compiled, so nothing in it may want the result itself. */
        if (!result && LLVMGetFirstUse(call))
            return false;
    }
    return LLVMGetInstructionOpcode(next) == LLVMRet &&
           (!LLVMGetNumOperands(next) || LLVMGetOperand(next, 0) == result);
}

/* Whether the callee leaves its result as our own caller expects to find it. */
static bool returns_alike(const Lowering *l, const Shape *shape, const Passing *result) {
    LLVMTypeRef own = LLVMGetReturnType(LLVMGlobalGetValueType(l->source));
    /* A result on the x87 stack would have to be popped. */
    bool can_drop = shape->part_count == 0 || shape->kind == SHAPE_INT;
    return (can_drop || LLVMGetTypeKind(own) != LLVMVoidTypeKind) && !l->returned_struct &&
           l->own->result.zero_extend <= result->zero_extend &&
           l->own->result.sign_extend <= result->sign_extend;
}

static void merge_passing(Passing *passing, Passing declared) {
    passing->zero_extend |= declared.zero_extend;
    passing->sign_extend |= declared.sign_extend;
    if (!passing->by_value && declared.by_value)
        *passing = declared;
}

Value lower_call(Lowering *l, LLVMValueRef instruction, bool unwinds) {
    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    LLVMValueKind kind = LLVMGetValueKind(callee);
    unsigned intrinsic = kind == LLVMFunctionValueKind ? LLVMGetIntrinsicID(callee) : 0;
    if (unwinds && (intrinsic || kind == LLVMInlineAsmValueKind))
        refuse(l, "an invoke of something other than a function");
    if (intrinsic)
        return lower_intrinsic(l, instruction, intrinsic);
    if (kind == LLVMInlineAsmValueKind)
        return lower_assembly(l, instruction, callee);

    LLVMTypeRef type = LLVMGetCalledFunctionType(instruction);
    const Attributes *own = attributes_of(l, instruction, true), *declared = own;
    if (kind == LLVMFunctionValueKind)
        declared = attributes_of(l, callee, false);
    if (own->refusal || declared->refusal)
        refuse(l, own->refusal ? own->refusal : declared->refusal);
    if (LLVMGetNumOperandBundles(instruction))
        refuse(l, "an operand bundle");
    check_convention(l, LLVMGetInstructionCallConv(instruction));
    l->function.frame.returns_twice |= own->returns_twice || declared->returns_twice;
    if (declared != own && LLVMGlobalGetValueType(callee) != type)
        declared = own;

    const Shape *shape = shape_of(l, instruction);
    Value result = {0};
    if (shape->kind == SHAPE_FLOAT && kind == LLVMFunctionValueKind && !unwinds &&
        !own->no_builtins && !declared->no_builtins && !l->own->no_builtins &&
        lower_known_call(l, instruction, callee, &result))
        return result;

    size_t first = l->arguments.count;
    for (unsigned i = 0, count = LLVMGetNumArgOperands(instruction); i < count; i++) {
        Argument argument = {operand(l, instruction, i), passing_of(own, i)};
        merge_passing(&argument.passing, passing_of(declared, i));
        *APPEND(l->arguments) = argument;
    }
    Ins call = {.op = OP_CALL, .unwinds = unwinds, .b = value_of(l, callee).reg};
    Placer placer = pass_arguments(l, first, &call.passed);
    if (LLVMIsFunctionVarArg(type)) {
        move(l, RAX, number(l, placer.vectors));
        call.passed |= BIT(RAX);
    }

    LLVMTailCallKind tail = unwinds ? LLVMTailCallKindNone : LLVMGetTailCallKind(instruction);
    bool must = tail == LLVMTailCallKindMustTail;
    bool may = (must || (tail == LLVMTailCallKindTail && !l->own->no_tail_calls)) &&
               is_last_act(l, instruction);
    l->left = may && !placer.stack && !l->saved_arguments && !l->guard &&
              !l->function.frame.returns_twice && returns_alike(l, shape, &own->result);
    l->function.frame.missed_tail_call |= may && !l->left;
    if (must && !l->left)
        refuse(l, "a required tail call that is not a simple one");
    call.op = l->left ? OP_TAIL_CALL : OP_CALL;
    l->function.frame.calls |= !l->left;
    add(l, call);
    return l->left ? (Value){shape, 0} : receive_result(l, shape);
}
