/* One instruction to one node, and nodes back to instructions. */
#include "slice.h"

#include <pthread.h>
#include <string.h>

/* How LLVM spells each operation but the comparisons, which are in the order of its predicates. */
static const struct {
    unsigned opcode; /* an LLVMOpcode, or 0 */
    const char *intrinsic;
} spellings[OP_COUNT] = {
    [OP_ADD] = {LLVMAdd, NULL},
    [OP_SUB] = {LLVMSub, NULL},
    [OP_AND] = {LLVMAnd, NULL},
    [OP_OR] = {LLVMOr, NULL},
    [OP_XOR] = {LLVMXor, NULL},
    [OP_SHL] = {LLVMShl, NULL},
    [OP_LSHR] = {LLVMLShr, NULL},
    [OP_ASHR] = {LLVMAShr, NULL},
    [OP_MUL] = {LLVMMul, NULL},
    [OP_UDIV] = {LLVMUDiv, NULL},
    [OP_UREM] = {LLVMURem, NULL},
    [OP_SDIV] = {LLVMSDiv, NULL},
    [OP_SREM] = {LLVMSRem, NULL},
    [OP_ZEXT] = {LLVMZExt, NULL},
    [OP_SEXT] = {LLVMSExt, NULL},
    [OP_TRUNC] = {LLVMTrunc, NULL},
    [OP_SELECT] = {LLVMSelect, NULL},
    [OP_UMIN] = {LLVMCall, "llvm.umin"},
    [OP_UMAX] = {LLVMCall, "llvm.umax"},
    [OP_SMIN] = {LLVMCall, "llvm.smin"},
    [OP_SMAX] = {LLVMCall, "llvm.smax"},
    [OP_USUBSAT] = {LLVMCall, "llvm.usub.sat"},
    [OP_UADDSAT] = {LLVMCall, "llvm.uadd.sat"},
    [OP_SADDSAT] = {LLVMCall, "llvm.sadd.sat"},
    [OP_SSUBSAT] = {LLVMCall, "llvm.ssub.sat"},
    [OP_UADDO] = {LLVMCall, "llvm.uadd.with.overflow"},
    [OP_USUBO] = {LLVMCall, "llvm.usub.with.overflow"},
    [OP_UMULO] = {LLVMCall, "llvm.umul.with.overflow"},
    [OP_SADDO] = {LLVMCall, "llvm.sadd.with.overflow"},
    [OP_SSUBO] = {LLVMCall, "llvm.ssub.with.overflow"},
    [OP_SMULO] = {LLVMCall, "llvm.smul.with.overflow"},
    [OP_UCMP] = {LLVMCall, "llvm.ucmp"},
    [OP_SCMP] = {LLVMCall, "llvm.scmp"},
    [OP_ABS] = {LLVMCall, "llvm.abs"},
    [OP_CTPOP] = {LLVMCall, "llvm.ctpop"},
    [OP_CTLZ] = {LLVMCall, "llvm.ctlz"},
    [OP_CTTZ] = {LLVMCall, "llvm.cttz"},
    [OP_BSWAP] = {LLVMCall, "llvm.bswap"},
    [OP_REVERSE] = {LLVMCall, "llvm.bitreverse"},
    [OP_FSHL] = {LLVMCall, "llvm.fshl"},
    [OP_FSHR] = {LLVMCall, "llvm.fshr"},
};

static const struct {
    LLVMBool (*get)(LLVMValueRef);
    void (*set)(LLVMValueRef, LLVMBool);
} flag_access[] = {
    {LLVMGetNUW, LLVMSetNUW},     {LLVMGetNSW, LLVMSetNSW},
    {LLVMGetExact, LLVMSetExact}, {LLVMGetIsDisjoint, LLVMSetIsDisjoint},
    {LLVMGetNNeg, LLVMSetNNeg},   {LLVMGetICmpSameSign, LLVMSetICmpSameSign},
};

static unsigned intrinsic_ids[OP_COUNT];
static uint8_t ops_by_opcode[UINT8_MAX];

static void fill_tables(void) {
    for (unsigned op = 0; op < OP_COUNT; op++) {
        const char *name = spellings[op].intrinsic;
        if (name)
            intrinsic_ids[op] = LLVMLookupIntrinsicID(name, strlen(name));
        else if (spellings[op].opcode)
            ops_by_opcode[spellings[op].opcode] = (uint8_t)op;
    }
}

static void prepare_tables(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
}

static bool is_overflow_test(Op op) {
    return op >= OP_UADDO && op <= OP_SMULO;
}

/* ---- From instructions ---------------------------------------------------------------------- */

static unsigned lanes_of(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 0;
}

/* WIDTH_OPAQUE for all but the integers that fit. */
static unsigned width_of(LLVMTypeRef type) {
    type = lanes_of(type) ? LLVMGetElementType(type) : type;
    bool fits = LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 64;
    return fits ? LLVMGetIntTypeWidth(type) : WIDTH_OPAQUE;
}

static Op op_of(LLVMValueRef instruction) {
    LLVMOpcode opcode = opcode_of(instruction);
    if (opcode == LLVMICmp)
        return (Op)(OP_EQ + (LLVMGetICmpPredicate(instruction) - LLVMIntEQ));
    unsigned id = intrinsic_of(instruction);
    for (unsigned op = 0; id && op < OP_COUNT; op++)
        if (intrinsic_ids[op] == id)
            return (Op)op;
    return ops_by_opcode[opcode];
}

static unsigned flags_of(LLVMValueRef instruction, Op op) {
    unsigned possible = op_flags(op), flags = 0;
    if (possible == FLAG_EDGE)
        return LLVMIsNull(LLVMGetOperand(instruction, 1)) ? 0 : FLAG_EDGE;
    FOR_EACH_ITEM (flag, possible)
        flags |= flag_access[flag].get(instruction) ? 1U << flag : 0;
    return flags;
}

bool node_of_instruction(LLVMValueRef instruction, Node *node, LLVMValueRef operands[3]) {
    static const Op sums[] = {OP_ADD, OP_SUB, OP_MUL};
    prepare_tables();
    LLVMTypeRef type = LLVMTypeOf(instruction);
    bool extracts = opcode_of(instruction) == LLVMExtractValue;
    LLVMValueRef holder = extracts ? LLVMGetOperand(instruction, 0) : instruction;
    Op op = op_of(holder);
    if (op == OP_INPUT || extracts != is_overflow_test(op))
        return false;
    *node =
        (Node){.op = op, .width = (uint8_t)width_of(type), .flags = (uint8_t)flags_of(holder, op)};
    if (extracts && *LLVMGetIndices(instruction) == 0)
        node->op = sums[(op - OP_UADDO) % COUNT_OF(sums)];
    for (unsigned i = 0; i < op_info[op].arity; i++) {
        LLVMValueRef operand = operands[i] = LLVMGetOperand(holder, i);
        bool may_be_opaque = op == OP_SELECT && i > 0;
        if (lanes_of(LLVMTypeOf(operand)) != lanes_of(type) ||
            (!may_be_opaque && width_of(LLVMTypeOf(operand)) == WIDTH_OPAQUE) ||
            (LLVMIsConstant(operand) && shim_has_undef(operand)))
            return false;
    }
    if (node->width != WIDTH_OPAQUE)
        return true;
    return op == OP_SELECT &&
           !(LLVMCanValueUseFastMathFlags(holder) && LLVMGetFastMathFlags(holder));
}

unsigned value_width(LLVMValueRef value) {
    return width_of(LLVMTypeOf(value));
}

unsigned value_lanes(LLVMValueRef value) {
    return lanes_of(LLVMTypeOf(value));
}

/* ---- To instructions ------------------------------------------------------------------------ */

static LLVMValueRef build_constant(LLVMContextRef context, const Node *node, unsigned lanes) {
    LLVMValueRef scalar =
        LLVMConstInt(LLVMIntTypeInContext(context, node->width), node->value, false);
    if (!lanes)
        return scalar;
    LLVMValueRef *elements = mem_alloc(lanes, sizeof(*elements));
    for (unsigned i = 0; i < lanes; i++)
        elements[i] = scalar;
    LLVMValueRef vector = LLVMConstVector(elements, lanes);
    free(elements);
    return vector;
}

static LLVMValueRef build_call(LLVMBuilderRef builder, const Node *node, LLVMTypeRef type,
                               LLVMValueRef operands[3]) {
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMTypeRef types[] = {type, LLVMTypeOf(operands[0])};
    bool has_both = node->op == OP_UCMP || node->op == OP_SCMP;
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(module, intrinsic_ids[node->op],
                                                      types + !has_both, 1 + has_both);
    unsigned count = op_info[node->op].arity;
    if (op_flags(node->op) == FLAG_EDGE)
        operands[count++] = LLVMConstInt(LLVMInt1TypeInContext(LLVMGetModuleContext(module)),
                                         node->flags != 0, false);
    LLVMValueRef call =
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, operands, count, "");
    return is_overflow_test(node->op) ? LLVMBuildExtractValue(builder, call, 1, "") : call;
}

static LLVMValueRef build_instruction(LLVMBuilderRef builder, const Node *node, LLVMTypeRef type,
                                      LLVMValueRef x[3]) {
    LLVMOpcode opcode = (LLVMOpcode)spellings[node->op].opcode;
    if (op_is_compare(node->op))
        return LLVMBuildICmp(builder, (LLVMIntPredicate)(LLVMIntEQ + (node->op - OP_EQ)), x[0],
                             x[1], "");
    if (op_is_cast(node->op))
        return LLVMBuildCast(builder, opcode, x[0], type, "");
    return opcode == LLVMSelect ? LLVMBuildSelect(builder, x[0], x[1], x[2], "")
                                : LLVMBuildBinOp(builder, opcode, x[0], x[1], "");
}

LLVMValueRef expr_build(LLVMBuilderRef builder, const Expr *expr, uint8_t index,
                        LLVMValueRef values[MAX_NODES], unsigned lanes) {
    const Node *node = &expr->nodes[index];
    LLVMContextRef context = LLVMGetBuilderContext(builder);
    prepare_tables();
    if (values[index])
        return values[index];
    if (node->op == OP_CONST)
        return build_constant(context, node, lanes);
    LLVMValueRef operands[3] = {0};
    for (unsigned i = 0; i < op_info[node->op].arity; i++)
        operands[i] = expr_build(builder, expr, node->args[i], values, lanes);
    LLVMTypeRef type = LLVMIntTypeInContext(context, node->width);
    type = lanes ? LLVMVectorType(type, lanes) : type;
    if (spellings[node->op].intrinsic)
        return values[index] = build_call(builder, node, type, operands);
    LLVMValueRef built = build_instruction(builder, node, type, operands);
    FOR_EACH_ITEM (flag, LLVMIsAInstruction(built) ? node->flags : 0)
        flag_access[flag].set(built, true);
    return values[index] = built;
}
