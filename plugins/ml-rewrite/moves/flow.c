/* Moves between values and control flow. LLVM prefers values, which suit its optimizer; but a jump
 * takes two bytes, where a flag made into a value and tested again takes eight or more. */
#include "proposal.h"

#define MAX_CONDITIONS 16
#define MAX_SUNK_DEPTH 6
#define MAX_BLOCKS_BACK 3
#define MAX_LOOK_AHEAD 64
#define MAX_CALLEE_LOOK 400

static void add_move(Proposals *proposals, Proposal proposal, LLVMValueRef claimed) {
    VEC_PUSH(proposal.spots, (Spot){claimed, .operand = WHOLE_INSTRUCTION});
    proposals_add(proposals, proposal);
}

/* Whether an instruction of the block serves one user only, and could as well run just after the
 * block. What has no effect may also not run at all. */
static bool can_sink(LLVMValueRef value, LLVMBasicBlockRef block) {
    Node node;
    LLVMValueRef operands[3];
    LLVMOpcode opcode = opcode_of(value);
    if (!opcode || LLVMGetInstructionParent(value) != block || !has_one_use(value) ||
        shim_has_side_effects(value))
        return false;
    if (opcode != LLVMLoad)
        return opcode == LLVMICmp || opcode == LLVMFreeze || opcode == LLVMFCmp ||
               opcode == LLVMGetElementPtr || node_of_instruction(value, &node, operands);
    for (unsigned i = 0; (value = LLVMGetNextInstruction(value)); i++)
        if (i == MAX_LOOK_AHEAD || shim_has_side_effects(value))
            return false;
    return true;
}

static void sink(LLVMValueRef value, LLVMBasicBlockRef from, LLVMBasicBlockRef to, unsigned depth) {
    if (depth == MAX_SUNK_DEPTH || !can_sink(value, from))
        return;
    shim_move_before(value, LLVMGetFirstInstruction(to));
    for (int i = LLVMGetNumOperands(value); i-- > 0;)
        sink(LLVMGetOperand(value, (unsigned)i), from, to, depth + 1);
}

/* Ends the block, which a split has left with a plain jump, with a choice instead. */
static LLVMValueRef end_with_fork(const Edit *edit, LLVMBasicBlockRef block, LLVMValueRef condition,
                                  LLVMBasicBlockRef yes, LLVMBasicBlockRef no) {
    LLVMValueRef jump = LLVMGetBasicBlockTerminator(block);
    edit_position(edit, jump);
    LLVMValueRef fork = LLVMBuildCondBr(edit->builder, condition, yes, no);
    LLVMInstructionEraseFromParent(jump);
    return fork;
}

/* A branch on undef or poison is undefined, where a select or an `and` is not. Freezing the test's
 * operands, rather than the test, leaves the code generator a plain comparison. */
static LLVMValueRef build_defined_test(Edit *edit, LLVMValueRef test, bool may_be_poison) {
    if (opcode_of(test) != LLVMICmp)
        return LLVMBuildFreeze(edit->builder, test, "");
    LLVMValueRef sides[2];
    for (unsigned i = 0; i < 2; i++) {
        sides[i] = LLVMGetOperand(test, i);
        bool is_plain = LLVMIsAConstantInt(sides[i]) || LLVMIsAConstantPointerNull(sides[i]);
        if (!is_plain && (may_be_poison || shim_has_undef(sides[i])))
            sides[i] = LLVMBuildFreeze(edit->builder, sides[i], "");
    }
    VEC_PUSH(edit->dead, test);
    return LLVMBuildICmp(edit->builder, LLVMGetICmpPredicate(test), sides[0], sides[1], "");
}

/* ---- One branch for each condition ---------------------------------------------------------- */

static bool is_joined(LLVMValueRef value, LLVMBasicBlockRef block, bool *is_or,
                      LLVMValueRef parts[2]) {
    return LLVMIsAInstruction(value) && has_one_use(value) &&
           LLVMGetInstructionParent(value) == block &&
           ((*is_or = is_logical(value, true, parts)) || is_logical(value, false, parts));
}

static unsigned count_joints(LLVMValueRef value, LLVMBasicBlockRef block, unsigned depth) {
    bool is_or = false;
    LLVMValueRef parts[2];
    if (depth == MAX_CONDITIONS || !is_joined(value, block, &is_or, parts))
        return 0;
    return 1 + count_joints(parts[0], block, depth + 1) + count_joints(parts[1], block, depth + 1);
}

static void propose_split(Proposals *proposals, LLVMValueRef fork) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(fork);
    LLVMValueRef condition = LLVMGetCondition(fork), parts[2];
    bool is_or = false;
    if (!is_joined(condition, block, &is_or, parts))
        return;
    unsigned joints = count_joints(condition, block, 0);
    size_t here = map_get(&proposals->graph->numbers, fork);
    size_t there = map_get(&proposals->graph->numbers,
                           LLVMGetFirstInstruction(LLVMGetSuccessor(fork, !is_or)));
    size_t distance = here < there ? there - here : here - there;
    add_move(
        proposals,
        (Proposal){
            KIND_SPLIT, condition, .value = fork, .estimate = 4 * (int)joints, .amount = joints,
            .detail = is_or + 2 * can_sink(parts[0], block) + 4 * can_sink(parts[1], block) +
                      8 * ((distance > 10) + (distance > 30)) +
                      24 * (opcode_of(LLVMGetFirstInstruction(LLVMGetSuccessor(fork, !is_or))) ==
                            LLVMPHI)},
        condition);
}

static void split_fork(Edit *edit, LLVMValueRef fork, unsigned depth) {
    LLVMBasicBlockRef first = LLVMGetInstructionParent(fork);
    LLVMValueRef joint = LLVMGetCondition(fork), parts[2];
    bool is_or = false;
    if (depth == MAX_CONDITIONS || !is_joined(joint, first, &is_or, parts))
        return;
    LLVMBasicBlockRef second = shim_split_block(fork), early = LLVMGetSuccessor(fork, !is_or);
    LLVMValueRef first_fork =
        end_with_fork(edit, first, parts[0], is_or ? early : second, is_or ? second : early);
    LLVMSetCondition(fork, parts[1]);
    for (LLVMValueRef phi = LLVMGetFirstInstruction(early); opcode_of(phi) == LLVMPHI;
         phi = LLVMGetNextInstruction(phi)) {
        unsigned i = 0;
        while (LLVMGetIncomingBlock(phi, i) != second)
            i++;
        LLVMAddIncoming(phi, (LLVMValueRef[]){LLVMGetIncomingValue(phi, i)}, &first, 1);
    }
    /* The joint is dead, and must not count as a user meanwhile. */
    for (int i = 0; i < LLVMGetNumOperands(joint); i++)
        LLVMSetOperand(joint, (unsigned)i, LLVMGetPoison(LLVMTypeOf(joint)));
    LLVMReplaceAllUsesWith(joint, LLVMGetPoison(LLVMTypeOf(joint)));
    VEC_PUSH(edit->dead, joint);
    sink(parts[1], first, second, 0);
    split_fork(edit, fork, depth + 1);
    split_fork(edit, first_fork, depth + 1);
}

/* A condition but the last may be undef to no harm, if a later one decides. */
static void define_conditions(Edit *edit, LLVMValueRef user, unsigned operand, bool is_last,
                              unsigned depth) {
    LLVMValueRef value = LLVMGetOperand(user, operand), parts[2];
    bool is_or = false;
    if (depth < MAX_CONDITIONS && is_joined(value, LLVMGetInstructionParent(user), &is_or, parts)) {
        define_conditions(edit, value, 0, false, depth + 1);
        define_conditions(edit, value, opcode_of(value) == LLVMSelect && is_or ? 2 : 1, is_last,
                          depth + 1);
    } else if (!is_last && shim_has_undef(value)) {
        edit_position(edit, user);
        LLVMSetOperand(user, operand, build_defined_test(edit, value, false));
    }
}

void apply_split(Edit *edit, const Proposal *proposal) {
    LLVMValueRef fork = edit_copy(edit, proposal->value);
    define_conditions(edit, fork, 0, true, 0);
    split_fork(edit, fork, 0);
}

/* ---- A branch for a select ------------------------------------------------------------------ */

/* How much of an arm could run on its own side alone. */
static unsigned arm_weight(LLVMValueRef arm, LLVMBasicBlockRef block) {
    return can_sink(arm, block) ? 2 : LLVMIsConstant(arm);
}

static void propose_branch(Proposals *proposals, LLVMValueRef select) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(select);
    LLVMValueRef test = LLVMGetOperand(select, 0);
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(select));
    unsigned yes = arm_weight(LLVMGetOperand(select, 1), block),
             no = arm_weight(LLVMGetOperand(select, 2), block);
    if ((kind == LLVMIntegerTypeKind || kind == LLVMPointerTypeKind) && value_width(select) > 1 &&
        opcode_of(test) == LLVMICmp && can_sink(test, block) && yes + no > 0)
        add_move(proposals, (Proposal){KIND_BRANCH, select, .estimate = 2, .detail = 3 * yes + no},
                 select);
}

void apply_branch(Edit *edit, const Proposal *proposal) {
    LLVMValueRef select = edit_copy(edit, proposal->anchor);
    LLVMBasicBlockRef head = LLVMGetInstructionParent(select);
    edit_position(edit, select);
    LLVMValueRef test = build_defined_test(edit, LLVMGetOperand(select, 0), true);
    LLVMBasicBlockRef tail = shim_split_block(select);
    bool on_true =
        arm_weight(LLVMGetOperand(select, 1), head) >= arm_weight(LLVMGetOperand(select, 2), head);
    LLVMValueRef arms[] = {LLVMGetOperand(select, on_true ? 1 : 2),
                           LLVMGetOperand(select, on_true ? 2 : 1)};
    LLVMBasicBlockRef side = shim_split_block(LLVMGetBasicBlockTerminator(head));
    end_with_fork(edit, head, test, on_true ? side : tail, on_true ? tail : side);
    /* An empty block would be folded back into a select. */
    sink(arms[0], head, side, 0);
    if (LLVMIsATerminatorInst(LLVMGetFirstInstruction(side))) {
        edit_position(edit, LLVMGetFirstInstruction(side));
        arms[0] = LLVMBuildFreeze(edit->builder, arms[0], "");
    }
    edit_position(edit, select);
    LLVMValueRef phi = LLVMBuildPhi(edit->builder, LLVMTypeOf(select), "");
    LLVMAddIncoming(phi, arms, (LLVMBasicBlockRef[]){side, head}, 2);
    edit_replace(edit, select, phi);
    for (unsigned i = 1; i < 3; i++)
        LLVMSetOperand(select, i, LLVMGetPoison(LLVMTypeOf(select)));
}

/* ---- A value for the constant that it equals ------------------------------------------------ */

/* The value that must equal the constant for control to go from the terminator to the block. */
static LLVMValueRef equal_on_edge(LLVMValueRef from, LLVMBasicBlockRef to, LLVMValueRef constant) {
    LLVMValueRef test = is_fork(from) ? LLVMGetCondition(from) : NULL;
    if (!test || opcode_of(test) != LLVMICmp || LLVMGetOperand(test, 1) != constant)
        return NULL;
    LLVMIntPredicate wanted = LLVMGetSuccessor(from, 0) == to ? LLVMIntEQ : LLVMIntNE;
    return LLVMGetICmpPredicate(test) == wanted ? LLVMGetOperand(test, 0) : NULL;
}

static void propose_equal(Proposals *proposals, LLVMValueRef phi) {
    Proposal proposal = {.kind = KIND_EQUAL};
    unsigned constants = 0;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef constant = LLVMGetIncomingValue(phi, i), from = place_of_use(phi, i),
                     value = NULL;
        LLVMBasicBlockRef to = LLVMGetInstructionParent(phi);
        if (!LLVMIsAConstantInt(constant) && !LLVMIsAConstantPointerNull(constant))
            continue;
        constants++;
        for (unsigned back = 0; from && !value && back < MAX_BLOCKS_BACK; back++) {
            value = equal_on_edge(from, to, constant);
            proposal.detail |= value && back;
            to = LLVMGetInstructionParent(from);
            from = only_way_into(to);
        }
        if (!value || LLVMIsConstant(value))
            continue;
        proposal.detail |= opcode_of(value) == LLVMLoad && has_one_use(value) ? 2 : 0;
        proposal.detail |= ir_is_call(value) ? 4 : 0;
        VEC_PUSH(proposal.spots, (Spot){phi, i, .value = value});
    }
    if (!proposal.spots.count)
        return;
    proposal.anchor = phi;
    proposal.amount = (unsigned)proposal.spots.count;
    proposal.estimate = 2 * (int)proposal.amount;
    proposal.detail |= constants == proposal.amount ? 8 : 0;
    proposals_add(proposals, proposal);
}

void apply_equal(Edit *edit, const Proposal *proposal) {
    for (size_t i = 0; i < proposal->spots.count; i++) {
        Spot spot = proposal->spots.items[i];
        edit_set_operand(edit, edit_copy(edit, spot.user), spot.operand,
                         edit_copy(edit, spot.value));
    }
}

/* ---- One epilogue --------------------------------------------------------------------------- */

static bool may_become_jump(LLVMValueRef call) {
    if (opcode_of(call) != LLVMCall || !LLVMIsTailCall(call) ||
        (intrinsic_of(call) && !intrinsic_is(call, "llvm.mem")))
        return false;
    LLVMValueRef next = LLVMGetNextInstruction(call);
    if (opcode_of(next) == LLVMBr && !LLVMIsConditional(next))
        next = LLVMGetFirstInstruction(LLVMGetSuccessor(next, 0));
    while (opcode_of(next) == LLVMPHI)
        next = LLVMGetNextInstruction(next);
    return opcode_of(next) == LLVMRet && (!LLVMGetNumOperands(next) || LLVMGetFirstUse(call));
}

/* A ring of jumps runs in constant space, and a ring of calls does not. So a jump may only become a
 * call if it is in no such ring: if its callee never calls back, or itself ends in no jump. */
static bool is_in_no_ring(LLVMValueRef call) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (!LLVMIsAFunction(callee))
        return false;
    if (ir_has_attribute(callee, "norecurse") || ir_has_attribute(callee, "nocallback") ||
        ir_has_attribute(callee, "allockind"))
        return true;
    unsigned seen = 0;
    FOR_EACH_BLOCK (block, callee) {
        LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
        bool goes_on = opcode_of(last) != LLVMRet && LLVMGetNumSuccessors(last) != 1;
        while (!goes_on && (last = LLVMGetPreviousInstruction(last)) && seen++ < MAX_CALLEE_LOOK) {
            if (opcode_of(last) == LLVMCall && !intrinsic_of(last) && LLVMIsTailCall(last))
                return false;
            goes_on = opcode_of(last) == LLVMStore;
        }
        if (seen++ >= MAX_CALLEE_LOOK)
            return false;
    }
    return ir_is_local(callee);
}

static void propose_tail(Proposals *proposals) {
    const Graph *graph = proposals->graph;
    Proposal proposal = {.kind = KIND_TAIL};
    unsigned others = 0;
    /* Other conventions may promise their tail calls. */
    unsigned convention = LLVMGetFunctionCallConv(graph->function);
    bool recurses = !ir_has_attribute(graph->function, "norecurse");
    for (size_t i = 0;
         i < graph->nodes.count && (convention == LLVMCCallConv || convention == LLVMFastCallConv);
         i++) {
        LLVMValueRef call = graph->nodes.items[i];
        if (!may_become_jump(call))
            others += ir_is_call(call) && !intrinsic_of(call);
        else if (!recurses || is_in_no_ring(call))
            VEC_PUSH(proposal.spots, (Spot){call, .operand = WHOLE_INSTRUCTION});
        else
            proposal.detail = 1;
    }
    if (!proposal.spots.count || !others || LLVMCountBasicBlocks(graph->function) == 1) {
        free(proposal.spots.items);
        return;
    }
    proposal.anchor = proposal.spots.items[0].user;
    proposal.amount = (unsigned)proposal.spots.count;
    proposal.estimate = 6 * (int)proposal.amount;
    proposal.detail += 2 * (opcode_of(LLVMGetNextInstruction(proposal.anchor)) == LLVMRet);
    proposals_add(proposals, proposal);
}

void apply_tail(Edit *edit, const Proposal *proposal) {
    for (size_t i = 0; i < proposal->spots.count; i++)
        LLVMSetTailCall(edit_copy(edit, proposal->spots.items[i].user), false);
}

void propose_flow(Proposals *proposals) {
    const Graph *graph = proposals->graph;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        LLVMValueRef instruction = graph->nodes.items[i];
        if (is_fork(instruction))
            propose_split(proposals, instruction);
        else if (opcode_of(instruction) == LLVMSelect)
            propose_branch(proposals, instruction);
        else if (opcode_of(instruction) == LLVMPHI)
            propose_equal(proposals, instruction);
    }
    propose_tail(proposals);
}
