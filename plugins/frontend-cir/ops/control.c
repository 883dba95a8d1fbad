/* Control flow, structured and flattened. */
#include "ops.h"

typedef struct Switch {
    LLVMValueRef instruction, value;
    Type *type;
    LLVMBasicBlockRef unmatched; /* open; wide ranges are tested here, then the default is taken */
    LLVMBasicBlockRef default_case;
} Switch;

static Target *allowed(Lower *lower, const Op *op, Target *target) {
    if (!target)
        FAIL(lower, "'%s' is out of place here", op->name->text);
    return target;
}

static LLVMValueRef lower_yield(Lower *lower, Op *op) {
    const Flow *flow = &lower->function.flow;
    Target *end = allowed(lower, op, flow->on_yield);
    if (flow->yield_slot && op->operand_count) {
        require(lower, op, types_agree(lower, flow->yield_type, operand_type(op, 0)));
        store_value(lower, flow->yield_type, operand(op, 0), flow->yield_slot);
    }
    if (op != flow->last)
        jump(lower, end);
    return NULL;
}

static LLVMValueRef lower_break(Lower *lower, Op *op) {
    jump(lower, allowed(lower, op, lower->function.flow.on_break));
    return NULL;
}

static LLVMValueRef lower_continue(Lower *lower, Op *op) {
    jump(lower, allowed(lower, op, lower->function.flow.on_continue));
    return NULL;
}

static LLVMValueRef lower_condition(Lower *lower, Op *op) {
    const Flow *flow = &lower->function.flow;
    LLVMBasicBlockRef again = way_to(lower, allowed(lower, op, flow->on_true));
    LLVMBuildCondBr(lower->builder, operand(op, 0), again, way_to(lower, flow->on_false));
    return close_block(lower);
}

static LLVMValueRef lower_return_op(Lower *lower, Op *op) {
    Type *type = lower->function.symbol->type->element;
    if (lower->function.flow.cleanup_depth)
        FAIL(lower, "a cleanup cannot return");
    require(lower, op,
            op->operand_count ? types_agree(lower, operand_type(op, 0), type)
                              : type->kind == TYPE_VOID);
    lower_return(lower, op->operand_count ? operand(op, 0) : NULL);
    return NULL;
}

/* For the value that the operation's regions yield, if it has one. */
static LLVMValueRef yield_slot(Lower *lower, Op *op) {
    if (!op->results[0])
        return NULL;
    op->type = op_printed_type(lower, op, op->type_count - 1);
    return is_nontrivial(lower, op->type) ? result_home(lower, op) : new_slot(lower, op->type);
}

static LLVMValueRef yielded(Lower *lower, const Op *op, LLVMValueRef slot) {
    if (!slot || is_aggregate(op->type))
        return slot;
    return lower->is_open ? load_value(lower, op->type, slot)
                          : LLVMGetPoison(result_llvm_type(lower, op));
}

static LLVMValueRef lower_scope(Lower *lower, Op *op) {
    const Region *regions[2];
    op_regions(lower, op, 1, 1, regions);
    LLVMValueRef slot = yield_slot(lower, op);
    lower_region(lower, regions[0], op->type, slot);
    return yielded(lower, op, slot);
}

/* cir.if, and cir.ternary, which may also yield a value. */
static LLVMValueRef lower_if(Lower *lower, Op *op) {
    const Region *regions[2];
    op_regions(lower, op, op->results[0] ? 2 : 1, 2, regions);
    LLVMValueRef slot = yield_slot(lower, op);
    Target after = {.at = op->at};
    LLVMBasicBlockRef then = new_block(lower);
    LLVMBasicBlockRef otherwise = regions[1] ? new_block(lower) : way_to(lower, &after);
    LLVMBuildCondBr(lower->builder, operand(op, 0), then, otherwise);
    close_block(lower);
    for (size_t i = 0; i < 2 && regions[i]; i++) {
        start_block(lower, i ? otherwise : then);
        lower_region(lower, regions[i], op->type, slot);
        if (lower->is_open)
            jump(lower, &after);
    }
    arrive(lower, &after);
    return yielded(lower, op, slot);
}

static void lower_cleanup_region(Lower *lower, const void *region) {
    lower_region(lower, region, NULL, NULL);
}

static Scope cleanup_scope(Lower *lower, const Op *op, const char *end) {
    int kind = op_choice(lower, op->items, "normal eh all");
    return (Scope){.begin = op->at + 1, .end = end, .on_jump = kind != 1, .on_unwind = kind != 0};
}

static LLVMValueRef lower_cleanup_scope(Lower *lower, Op *op) {
    const Region *regions[2];
    op_regions(lower, op, 2, 2, regions);
    Scope scope = cleanup_scope(lower, op, regions[0]->end);
    scope_enter(lower, &scope);
    lower_region(lower, regions[0], NULL, NULL);
    scope_clean_up(lower, &scope, lower_cleanup_region, regions[1]);
    return NULL;
}

static void lower_loop_condition(Lower *lower, const Region *region, Target *again, Target *done) {
    Flow *flow = &lower->function.flow;
    flow->on_true = again;
    flow->on_false = done;
    lower_region(lower, region, NULL, NULL);
    flow->on_true = flow->on_false = NULL;
    if (lower->is_open)
        cir_fail(lower->cir, region->end, "a loop's condition must end with 'cir.condition'");
}

enum { LOOP_WHILE, LOOP_FOR, LOOP_DO };

/* while COND BODY CLEANUP?, for COND BODY STEP CLEANUP?, or do BODY COND. The cleanup ends each
 * turn, and is for a variable that the condition declares. */
static LLVMValueRef lower_loop(Lower *lower, Op *op) {
    int kind = row_of(op)->code;
    size_t count = kind == LOOP_FOR ? 3 : 2;
    const Region *regions[4] = {0};
    op_regions(lower, op, count, count + (kind != LOOP_DO), regions);
    const Region *body = regions[kind != LOOP_DO], *cleanup = regions[count];
    Target top = {new_block(lower), op->at}, after = {.at = op->at};
    Target turn = {.at = body->begin}, next = {.at = body->begin};
    Flow *flow = &lower->function.flow, outer = *flow;
    Scope scope = {0};
    if (cleanup) {
        scope = cleanup_scope(lower, op, regions[count - 1]->end);
        scope_enter(lower, &scope);
    }

    arrive(lower, &top);
    if (kind != LOOP_DO) {
        lower_loop_condition(lower, regions[0], &turn, &after);
        arrive(lower, &turn);
    }
    flow->on_break = &after;
    flow->on_continue = &next;
    lower_region(lower, body, NULL, NULL);
    /* A statement expression in a step or a condition breaks out of the loop around this one. */
    *flow = outer;
    arrive(lower, &next);
    if (kind == LOOP_FOR)
        lower_region(lower, regions[2], NULL, NULL);
    if (kind == LOOP_DO)
        lower_loop_condition(lower, regions[1], &top, &after);
    if (cleanup)
        scope_clean_up(lower, &scope, lower_cleanup_region, cleanup);
    branch_to(lower, top.block);
    *flow = outer;
    arrive(lower, &after);
    return NULL;
}

static LLVMValueRef lower_switch(Lower *lower, Op *op) {
    const Region *region;
    op_regions(lower, op, 1, 1, &region);
    Switch state = {
        .value = operand(op, 0), .type = operand_type(op, 0), .unmatched = new_block(lower)};
    state.instruction = LLVMBuildSwitch(lower->builder, state.value, state.unmatched, 4);
    close_block(lower);
    Target after = {.at = op->at};
    Flow *flow = &lower->function.flow, outer = *flow;
    flow->on_break = &after;
    flow->in_switch = &state;
    lower_region(lower, region, NULL, NULL);
    *flow = outer;
    if (lower->is_open)
        jump(lower, &after);
    start_block(lower, state.unmatched);
    if (state.default_case)
        branch_to(lower, state.default_case);
    arrive(lower, &after);
    return NULL;
}

static void add_range(Lower *lower, Switch *state, const Item *bounds, LLVMBasicBlockRef block) {
    LLVMBuilderRef builder = lower->builder;
    if (item_count(bounds) != 2)
        FAIL(lower, "a range has two bounds");
    LLVMValueRef low = constant_integer(lower, bounds, state->type);
    LLVMValueRef high = constant_integer(lower, bounds->next, state->type);
    LLVMIntPredicate at_most = state->type->is_signed ? LLVMIntSLE : LLVMIntULE;
    Detour detour = detour_begin(lower, state->unmatched);
    LLVMValueRef above = LLVMBuildICmp(builder, at_most, low, state->value, "");
    LLVMValueRef within =
        LLVMBuildAnd(builder, above, LLVMBuildICmp(builder, at_most, state->value, high, ""), "");
    state->unmatched = new_block(lower);
    LLVMBuildCondBr(builder, within, block, state->unmatched);
    detour_end(lower, detour);
}

/* A case may lie anywhere within its switch, and falls through into what follows it. */
static LLVMValueRef lower_case(Lower *lower, Op *op) {
    enum { DEFAULT, EQUAL, ANY_OF, RANGE };
    Switch *state = lower->function.flow.in_switch;
    if (!state)
        FAIL(lower, "'cir.case' is outside any switch");
    const Region *region;
    op_regions(lower, op, 1, 1, &region);
    const Item *values = op_item(lower, op, ITEM_LIST)->first;
    LLVMBasicBlockRef block = new_block(lower);
    start_block(lower, block);
    int kind = op_choice(lower, op->items, "default equal anyof range");
    if (kind == DEFAULT && state->default_case)
        FAIL(lower, "the switch has two defaults");
    if (kind == DEFAULT)
        state->default_case = block;
    else if (kind == RANGE)
        add_range(lower, state, values, block);
    else
        FOR_EACH_ITEM (item, values)
            LLVMAddCase(state->instruction, constant_integer(lower, item, state->type), block);
    lower_region(lower, region, NULL, NULL);
    return NULL;
}

static Label *label_of(Lower *lower, const Op *op) {
    return find_label(lower, lower->function.symbol, item_name(lower, op->items, ITEM_STRING));
}

static LLVMValueRef lower_label(Lower *lower, Op *op) {
    if (lower->function.flow.cleanup_depth)
        FAIL(lower, "a label in a cleanup is not supported");
    start_block(lower, label_of(lower, op)->lowered);
    return NULL;
}

static LLVMValueRef lower_goto(Lower *lower, Op *op) {
    const Label *label = label_of(lower, op);
    jump(lower, &(Target){label->lowered, label->at ? label->at : op->at});
    return NULL;
}

/* All of a function's indirect gotos share one branch, which lists every label once. */
static LLVMValueRef lower_indirect_goto(Lower *lower, Op *op) {
    Function *function = &lower->function;
    if (!function->address_slot) {
        function->address_slot = new_raw_slot(lower, lower->ptr, 8);
        function->on_indirect_goto.block = new_block(lower);
    }
    store_raw(lower, operand(op, 0), function->address_slot, 8);
    branch_to(lower, function->on_indirect_goto.block);
    return NULL;
}

static LLVMValueRef lower_block_address(Lower *lower, Op *op) {
    return label_address(lower, op->items ? op->items->first : NULL);
}

static LLVMValueRef lower_branch(Lower *lower, Op *op) {
    branch_to(lower, successor(lower, op_item(lower, op, ITEM_BLOCK)));
    return NULL;
}

static LLVMValueRef lower_conditional_branch(Lower *lower, Op *op) {
    const Item *first = op_item(lower, op, ITEM_BLOCK);
    LLVMBasicBlockRef then = successor(lower, first);
    LLVMBuildCondBr(lower->builder, operand(op, 0), then, successor(lower, first->next));
    return close_block(lower);
}

/* %value : T, ^default [NUMBER: ^block, ...] */
static LLVMValueRef lower_flat_switch(Lower *lower, Op *op) {
    LLVMBasicBlockRef otherwise = successor(lower, op_item(lower, op, ITEM_BLOCK));
    LLVMValueRef choice = LLVMBuildSwitch(lower->builder, operand(op, 0), otherwise, 4);
    for (const Item *item = op_item(lower, op, ITEM_LIST)->first; item; item = item->next->next) {
        LLVMValueRef value = constant_integer(lower, item, operand_type(op, 0));
        LLVMAddCase(choice, value, successor(lower, item->next));
    }
    return close_block(lower);
}

/* Each successor starts with a label. The address is that label's, so that is where this goes. */
static LLVMValueRef lower_indirect_branch(Lower *lower, Op *op) {
    FOR_EACH_ITEM (item, op_item(lower, op, ITEM_LIST)->first) {
        successor(lower, item);
        if (item->first || !item->block->first || !op_is(item->block->first, "label"))
            cir_fail(lower->cir, item->at, "this block does not start with a label");
    }
    if (!op_has(op, "poison"))
        return lower_indirect_goto(lower, op);
    LLVMBuildUnreachable(lower->builder);
    return close_block(lower);
}

static LLVMValueRef lower_unreachable(Lower *lower, Op *op) {
    if (row_of(op)->intrinsic)
        lower_intrinsic(lower, op);
    LLVMBuildUnreachable(lower->builder);
    return close_block(lower);
}

#define CLEANUP " cleanup all normal eh"

const OpRow control_ops[] = {
    {"scope", "", OWN_TYPE, "{", lower_scope, .builds_nothing = true},
    {"cleanup.scope", "", 0, "{" CLEANUP, lower_cleanup_scope},
    {"if", "b", 0, "{ else", lower_if},
    {"ternary", "b", OWN_TYPE, "{ true false", lower_if},
    {"while", "", 0, "{ do" CLEANUP, lower_loop, LOOP_WHILE},
    {"for", "", 0, "{ cond body step" CLEANUP, lower_loop, LOOP_FOR},
    {"do", "", 0, "{ while", lower_loop, LOOP_DO},
    {"switch", "i", 0, "{ all_enum_cases_covered", lower_switch},
    {"case", "", 0, "{ [ equal default anyof range", lower_case},
    {"yield", "?a", 0, "", lower_yield, .builds_nothing = true},
    {"condition", "b", 0, "", lower_condition},
    {"break", "", 0, "", lower_break},
    {"continue", "", 0, "", lower_continue},
    {"return", "?a", 0, "", lower_return_op},
    {"label", "", 0, "\"", lower_label},
    {"goto", "", 0, "\"", lower_goto},
    {"indirect_goto", "p", 0, "", lower_indirect_goto},
    {"block_address", "", A_POINTER, "[ #", lower_block_address},
    {"br", "*", 0, "^", lower_branch},
    {"brcond", "b*", 0, "^", lower_conditional_branch},
    {"switch.flat", "i*", 0, "^ [", lower_flat_switch},
    {"indirect_br", "p", 0, "[ poison", lower_indirect_branch},
    {"unreachable", "", 0, "", lower_unreachable},
    {"trap", "", 0, "", lower_unreachable, .intrinsic = "llvm.trap"},
    {0},
};
