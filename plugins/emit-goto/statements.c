/* Statements. They stay structured, so that each loop has the one back edge that CBMC counts.
 *
 * A variable lives from its declaration to the end of its block, which is how CBMC finds a dangling
 * pointer. If a goto can skip the declaration, the variable lives in the whole function instead. */
#include "translate.h"

#include <string.h>

/* CBMC's JSON parser has a stack of fixed size, so a longer chain of `else if` does not nest. */
#define LONG_CHAIN 32

/* Statements are numbered in the order of the text. */
typedef struct {
    size_t first, last;
} Span;

typedef struct {
    Translator *t;
    size_t position;
    Map labels;      /* from a hash of a label to an index in `jumps` */
    VEC(Span) jumps; /* where the gotos to a label are */
    Map hoisted;     /* the variables that are declared at the function's start */
} Body;

static const Span nowhere = {SIZE_MAX, 0};

static Span span_join(Span a, Span b) {
    return (Span){a.first < b.first ? a.first : b.first, a.last > b.last ? a.last : b.last};
}

/* Labels whose hashes meet share a span, which at worst hoists a variable without need. */
static Span *jumps_to(Body *body, const char *label) {
    const void *key = map_key_of(hash_bytes(0, label, strlen(label)));
    size_t index = map_get(&body->labels, key);
    if (index == MAP_ABSENT) {
        map_put(&body->labels, key, index = body->jumps.count);
        VEC_PUSH(body->jumps, nowhere);
    }
    return &body->jumps.items[index];
}

static void find_jumps(Body *body, const TreeStmt *stmt) {
    for (; stmt; stmt = stmt->next) {
        size_t position = body->position++;
        if (stmt->kind == TREE_GOTO) {
            Span *jumps = jumps_to(body, stmt->text);
            *jumps = span_join(*jumps, (Span){position, position});
        }
        find_jumps(body, stmt->body);
        find_jumps(body, stmt->other);
    }
}

static void hoist(Body *body, const TreeSymbol *variable) {
    map_put(&body->hoisted, variable, 1);
    STATEMENT(body->t, IREP_DECLARE, symbol_of(body->t, variable));
}

/* Declares the variables of a list that a goto can skip. Gives the span of the gotos into it. */
static Span hoist_skipped(Body *body, const TreeStmt *stmt) {
    typedef struct {
        const TreeStmt *stmt;
        size_t position;
        Span jumps;
    } Step;
    VEC(Step) steps = {0};
    for (; stmt; stmt = stmt->next) {
        Step step = {stmt, body->position++, nowhere};
        if (stmt->kind == TREE_LABEL)
            step.jumps = *jumps_to(body, stmt->text);
        step.jumps = span_join(step.jumps, hoist_skipped(body, stmt->body));
        step.jumps = span_join(step.jumps, hoist_skipped(body, stmt->other));
        bool is_entered = step.jumps.first < step.position || step.jumps.last >= body->position;
        if (is_entered && stmt->kind == TREE_FOR && stmt->other &&
            stmt->other->kind == TREE_DECLARE)
            hoist(body, stmt->other->symbol);
        VEC_PUSH(steps, step);
    }
    Span later = nowhere;
    while (steps.count--) {
        const Step *step = &steps.items[steps.count];
        later = span_join(later, step->jumps);
        bool is_skipped = later.first < step->position || later.last >= body->position;
        if (is_skipped && step->stmt->kind == TREE_DECLARE)
            hoist(body, step->stmt->symbol);
    }
    free(steps.items);
    return later;
}

static void add_list(Body *body, const TreeStmt *stmt);

static Irep *block_of(Body *body, const TreeStmt *first) {
    Translator *t = body->t;
    TreeLocation outer = t->place;
    size_t mark = t->statements.count;
    add_list(body, first);
    Irep *block = take_block(t, mark);
    t->place = outer;
    return block;
}

static Irep *loop_condition(Translator *t, const TreeExpr *condition) {
    size_t mark = t->statements.count;
    return condition ? sequence(t, mark, condition_of(t, condition)) : number(t, t->truth, 1);
}

static void add_for(Body *body, const TreeStmt *loop) {
    Translator *t = body->t;
    add_list(body, loop->other);
    Irep *condition = loop_condition(t, loop->value);
    size_t mark = t->statements.count;
    add_statement(t, block_of(body, loop->step));
    Irep *step = sequence(t, mark, NULL);
    STATEMENT(t, IREP_FOR, t->nil, condition, step, block_of(body, loop->body));
}

static const TreeStmt *else_if(const TreeStmt *stmt) {
    return stmt->other && stmt->other->kind == TREE_IF && !stmt->other->next ? stmt->other : NULL;
}

static void add_if(Body *body, const TreeStmt *stmt) {
    Translator *t = body->t;
    size_t length = 0;
    for (const TreeStmt *link = stmt; link && length <= LONG_CHAIN; link = else_if(link))
        length++;
    if (length <= LONG_CHAIN) {
        Irep *condition = condition_of(t, stmt->value);
        Irep *then = block_of(body, stmt->body);
        STATEMENT(t, IREP_IF, condition, then, stmt->other ? block_of(body, stmt->other) : t->nil);
        return;
    }

    Irep *end = TEXT(t, pool_printf(&t->pool, "$end%zu", t->temporaries++));
    for (const TreeStmt *link = stmt; link; stmt = link, link = else_if(link)) {
        t->place = link->location.line ? link->location : t->place;
        size_t outer = t->statements.count;
        Irep *condition = condition_of(t, link->value);
        size_t inner = t->statements.count;
        add_statement(t, block_of(body, link->body));
        STATEMENT(t, IREP_GOTO, end);
        Irep *then = take_block(t, inner);
        STATEMENT(t, IREP_IF, condition, then, t->nil);
        add_statement(t, take_block(t, outer));
    }
    add_statement(t, block_of(body, stmt->other));
    STATEMENT(t, IREP_LABEL, LEAF(t, IREP_SKIP, NULL), end);
}

static void add_unreachable(Translator *t, const TreeStmt *before) {
    if (!before || before->kind != TREE_EVALUATE || !call_ends_run(before->value))
        add_property(t, number(t, t->truth, 0), "unreachable", "unreachable code is not reached");
    STATEMENT(t, IREP_ASSUME, number(t, t->truth, 0));
}

static void add_one(Body *body, const TreeStmt *stmt, const TreeStmt *before) {
    Translator *t = body->t;
    switch (stmt->kind) {
    case TREE_EVALUATE:
        evaluate(t, stmt->value);
        break;
    case TREE_DECLARE: {
        Irep *variable = symbol_of(t, stmt->symbol);
        if (stmt->value)
            assign(t, variable, stored_value(t, stmt->value));
        else if (map_get(&body->hoisted, stmt->symbol) != MAP_ABSENT)
            assign(t, variable, LEAF(t, IREP_UNKNOWN, variable->type));
        break;
    }
    case TREE_IF:
        add_if(body, stmt);
        break;
    case TREE_WHILE:
    case TREE_DO: {
        Irep *condition = loop_condition(t, stmt->value);
        STATEMENT(t, stmt->kind == TREE_DO ? IREP_DO : IREP_WHILE, condition,
                  block_of(body, stmt->body));
        break;
    }
    case TREE_FOR:
        add_for(body, stmt);
        break;
    case TREE_SWITCH: {
        Irep *value = hold(t, stored_value(t, stmt->value));
        STATEMENT(t, IREP_SWITCH, value, block_of(body, stmt->body));
        break;
    }
    case TREE_CASE: {
        Irep *value = stmt->value ? stored_value(t, stmt->value) : t->nil;
        STATEMENT(t, IREP_CASE, value, block_of(body, stmt->body),
                  stmt->value ? NULL : TEXT(t, "1"));
        break;
    }
    case TREE_BREAK:
    case TREE_CONTINUE:
        add_statement(t, LEAF(t, stmt->kind == TREE_BREAK ? IREP_BREAK : IREP_CONTINUE, NULL));
        break;
    case TREE_RETURN: {
        Irep *value = stmt->value ? stored_value(t, stmt->value) : t->nil;
        STATEMENT(t, IREP_RETURN, value);
        break;
    }
    case TREE_LABEL:
        STATEMENT(t, IREP_LABEL, LEAF(t, IREP_SKIP, NULL), TEXT(t, stmt->text));
        break;
    case TREE_GOTO:
        STATEMENT(t, IREP_GOTO, TEXT(t, stmt->text));
        break;
    default:
        add_unreachable(t, before);
    }
}

static void add_list(Body *body, const TreeStmt *stmt) {
    Translator *t = body->t;
    for (const TreeStmt *before = NULL; stmt; before = stmt, stmt = stmt->next) {
        if (stmt->location.file && stmt->location.line)
            t->place = stmt->location;
        if (stmt->kind == TREE_DECLARE && map_get(&body->hoisted, stmt->symbol) == MAP_ABSENT)
            STATEMENT(t, IREP_DECLARE, symbol_of(t, stmt->symbol));
        /* A block of its own ends the statement's temporaries. */
        size_t mark = t->statements.count;
        add_one(body, stmt, before);
        if (t->statements.count > mark)
            add_statement(t, take_block(t, mark));
    }
}

Irep *function_body(Translator *t, const TreeSymbol *function) {
    Body body = {.t = t};
    find_jumps(&body, function->body);
    body.position = 0;
    if (body.jumps.count)
        hoist_skipped(&body, function->body);
    allocations_find(t);
    add_list(&body, function->body);
    add_statement(t, LEAF(t, IREP_SKIP, NULL)); /* so that it is a block, and has an end */
    free(body.labels.slots);
    free(body.jumps.items);
    free(body.hoisted.slots);
    return take_block(t, 0);
}
