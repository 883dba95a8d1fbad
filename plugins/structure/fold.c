/* Decides which operations nest in their users. One that nests is evaluated with the statement that
 * it ends up in, in no fixed order among that statement's other parts. So it may only if it has no
 * conflict with anything between it and that statement, its own users aside. */
#include "body.h"

/* The window bounds the work for each operation. */
enum { DEEPEST_EXPRESSION = 60, WINDOW = 64, MOST_REPEATS = 4 };

typedef VEC(Op *) Stack;

static bool conflict(Effects a, Effects b) {
    return (a.writes & (b.reads | b.writes)) || (a.reads & b.writes);
}

/* Whether it only makes sense as a statement. */
static bool is_loner(const Op *op) {
    return op->kind == OP_DECLARE || op->opcode == LLVMAlloca || op->opcode == LLVMAtomicCmpXchg ||
           (op->opcode == LLVMCall && tree_is_remark(ir_name(op->operands[op->count - 1]->ir)));
}

static bool must_run_once(const Op *op) {
    return op->effects.writes || op->opcode == LLVMCall || op->kind == OP_CHOICE;
}

/* Whether the translation may copy an aggregate from an address that is its operand, which C does
 * in no fixed order with evaluating the other operands. */
static bool copies_operand(const Op *op) {
    bool copies = op->opcode == LLVMCall && LLVMIsAMemIntrinsic(op->ir);
    for (uint32_t i = 0; !copies && i < op->count; i++)
        copies = is_passed_as(op, i, "byval");
    return copies;
}

/* Whether the operand must be a variable, because the translation repeats or delays it. */
static bool pins(Body *b, const Op *op, uint32_t index) {
    switch (op->opcode) {
    case LLVMFCmp: {
        LLVMRealPredicate predicate = LLVMGetFCmpPredicate(op->ir);
        bool is_constant = op->operands[1]->kind == OP_CONSTANT;
        return predicate == LLVMRealPredicateFalse || predicate == LLVMRealPredicateTrue ||
               ((predicate >= LLVMRealONE && predicate <= LLVMRealUEQ) &&
                (index == 0 || !is_constant));
    }
    case LLVMInsertValue:
    case LLVMInsertElement:
        return index == 0 && op->operands[0]->opcode != op->opcode;
    case LLVMLoad:
        return element_count(LLVMTypeOf(op->ir)) != 0;
    case LLVMStore:
        return index == 1 && element_count(LLVMTypeOf(LLVMGetOperand(op->ir, 0)));
    case LLVMAtomicCmpXchg:
        return true;
    case LLVMCall:
        return index == 0 && is_passed_as(op, 0, "sret");
    default:
        return op->kind == OP_EXIT && b->unit->flatten && LLVMIsASwitchInst(op->ir);
    }
}

/* The nearest operation that both nest in, or NULL. */
static Op *common_user(Op *a, Op *b) {
    while (a && b && a != b) {
        if (a->position < b->position)
            b = b->user;
        else
            a = a->user;
    }
    return a == b ? a : NULL;
}

/* Tells an operation's operands of it. Positions count backwards from the exit. */
static void offer(Body *b, Op *user) {
    for (uint32_t i = 0; i < user->count; i++) {
        Op *operand = user->operands[i];
        if (operand->kind == OP_PHI || operand->is_free)
            continue;
        if (operand->fold != b->folds) {
            operand->fold = b->folds;
            operand->seen = 0;
            operand->user = user;
            operand->is_pinned = operand->is_fragile = false;
            operand->depth = 0;
        } else {
            operand->user = common_user(operand->user, user);
        }
        operand->seen++;
        operand->depth = user->depth + 1 > operand->depth ? user->depth + 1 : operand->depth;
        operand->is_pinned |= pins(b, user, i);
        operand->is_fragile |= user->is_fragile || (user->opcode == LLVMSelect && i) ||
                               user->opcode == LLVMInsertValue ||
                               user->opcode == LLVMInsertElement || user->opcode == LLVMAlloca;
    }
}

/* `later` has the operations after this one that it might conflict with, the nearest last. */
static bool can_move(const Op *op, const Stack *later) {
    const Op *user = op->user, *root = user->root;
    /* An assignment's effect is not complete when its value is used, until a sequence point. */
    bool is_pending = op->assigns;
    for (size_t i = later->count; i > 0 && later->items[i - 1]->position >= root->position; i--) {
        const Op *other = later->items[i - 1];
        if (later->count - i >= WINDOW)
            return false;
        while (user && user->position > other->position)
            user = user->user;
        bool is_user = user == other && !copies_operand(other);
        if (is_user && (other->opcode == LLVMCall || other->kind == OP_CHOICE))
            is_pending = false;
        bool only_reads = user == other && !op->effects.writes;
        if (!only_reads && (!is_user || is_pending) && conflict(op->effects, other->effects))
            return false;
    }
    return true;
}

/* An address or a variable may be repeated within one statement, as in a[i] = a[i] + 1. */
static bool can_repeat(const Op *op, const Stack *writers) {
    return op->uses <= MOST_REPEATS && !op->is_fragile && op->kind == OP_INSTRUCTION &&
           (kind_of(op->ir) == LLVMPointerTypeKind ||
            (op->opcode == LLVMLoad && op->operands[0]->kind == OP_VARIABLE)) &&
           (!writers->count || writers->items[writers->count - 1]->position <= op->user->position);
}

static bool can_nest(Body *b, Op *op, const Stack *writers, const Stack *touchers) {
    if (op->fold != b->folds || op->seen != op->uses || !op->user || op->is_pinned ||
        is_loner(op) || op->depth + op->height > DEEPEST_EXPRESSION)
        return false;
    if (op->uses > 1 && !can_repeat(op, writers))
        return false;
    op->is_fragile |= op->uses > 1;
    if (op->is_fragile && must_run_once(op))
        return false;
    return !(op->effects.reads | op->effects.writes) ||
           can_move(op, op->effects.writes ? touchers : writers);
}

Folding fold(Body *b, Ops ops, Op *exit) {
    Folding result = {0};
    Stack writers = {0}, touchers = {0};
    uint32_t position = 0;
    b->folds++;
    note_effects(b, exit);
    for (Op *op = exit; op; op = op == exit ? ops.last : op->previous) {
        if (op->is_free)
            continue;
        op->position = position++;
        op->is_nested = op != exit && can_nest(b, op, &writers, &touchers);
        if (op->is_nested) {
            op->root = op->user->root;
        } else {
            op->root = op;
            op->user = NULL;
            op->depth = 0;
            op->is_fragile = false;
            result.statements += op != exit;
            result.has_loners |= is_loner(op);
        }
        offer(b, op);
        if (op->effects.writes)
            VEC_PUSH(writers, op);
        if (op->effects.reads | op->effects.writes)
            VEC_PUSH(touchers, op);
        result.assigns |= op->assigns;
        result.effects.reads |= op->effects.reads;
        result.effects.writes |= op->effects.writes;
        result.height =
            op->depth + op->height > result.height ? op->depth + op->height : result.height;
    }
    result.height += result.statements;
    free(writers.items);
    free(touchers.items);
    return result;
}
