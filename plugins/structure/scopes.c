/* Declares each local in the innermost list that holds all its uses, and names it. A local is
 * declared there only if no value of it has to survive control's leaving that list; otherwise it is
 * declared at the top of the function. */
#include "body.h"

#include <stdio.h>

enum { DEEPEST_BARE_BLOCK = 4 };

typedef struct Scope {
    Statement *owner;  /* NULL for the function's body */
    size_t start, end; /* the numbers of the first and the last thing in it */

    bool holds_cases;
    bool is_entered; /* by a goto from outside */
} Scope;

typedef struct {
    Statement *first; /* that mentions it */
    size_t last, labels_before_last, mentions;
    bool is_addressed;
} Local;

typedef struct {
    Body *body;
    Unit *unit;
    Local *locals; /* by symbol, from the function's first */
    size_t number, labels;
    VEC(const Statement *) gotos;
    Map blocks;  /* the number of the last statement in each of the source's blocks */
    Map visible; /* by name: 1 while it is in use, and 0 if it is used elsewhere */
    Map numbers; /* the last that was added to each name */
} Placer;

static Local *local_of(Placer *p, const TreeSymbol *symbol) {
    return &p->locals[symbol->id - p->body->first_symbol];
}

/* ---- Finding the uses ----------------------------------------------------------------------- */

static void note_block(Placer *p, LLVMMetadataRef block) {
    for (LLVMMetadataRef outer; p->body->scopes.count && (outer = shim_debug_outer_scope(block));
         block = outer)
        map_put(&p->blocks, block, p->number);
}

static void mention(Placer *p, Statement *statement, const TreeSymbol *symbol) {
    if (symbol->storage == TREE_GLOBAL) {
        map_put(&p->visible, text_key(symbol->name, 0), 1);
        return;
    }
    Local *local = local_of(p, symbol);
    local->first = local->first ? local->first : statement;
    local->last = p->number;
    local->labels_before_last = p->labels;
    local->mentions++;
    /* A destructor runs within its object's block, though its call is not said to be there. */
    LLVMMetadataRef block = lookup(&p->body->scopes, symbol);
    note_block(p, block || !symbol->is_temporary || !local->first ? block : local->first->scope);
}

static void scan_expr(Placer *p, Statement *statement, const TreeExpr *expr) {
    if (expr->op == TREE_SYMBOL)
        mention(p, statement, expr->symbol);
    const TreeExpr *place = expr->op == TREE_ADDRESS ? expr->operands[0] : NULL;
    while (place && (place->op == TREE_MEMBER || place->op == TREE_INDEX))
        place = place->operands[0];
    if (place && place->op == TREE_SYMBOL && place->symbol->storage != TREE_GLOBAL)
        local_of(p, place->symbol)->is_addressed = true;
    for (uint32_t i = 0; i < expr->count; i++)
        scan_expr(p, statement, expr->operands[i]);
}

static void scan_list(Placer *p, TreeStmt *first, Statement *owner, bool holds_cases) {
    if (!first)
        return;
    Scope *scope = scratch(p->body, 1, sizeof *scope);
    *scope = (Scope){.owner = owner, .start = p->number + 1, .holds_cases = holds_cases};
    for (TreeStmt *tree = first; tree; tree = tree->next) {
        Statement *statement = (Statement *)tree;
        statement->list = scope;
        statement->number = ++p->number;
        statement->labels_before = p->labels;
        p->labels += tree->kind == TREE_LABEL;
        if (tree->kind == TREE_LABEL)
            statement->node->label_statement = statement;
        if (tree->kind == TREE_GOTO)
            VEC_PUSH(p->gotos, statement);
        if (tree->kind == TREE_DECLARE)
            mention(p, statement, tree->symbol);
        if (tree->kind != TREE_DO && tree->value)
            scan_expr(p, statement, tree->value);
        if (tree->value)
            note_block(p, statement->scope);
        scan_list(p, tree->body, statement, tree->kind == TREE_SWITCH);
        scan_list(p, tree->other, statement, false);
        p->number++;
        if (tree->kind == TREE_DO && tree->value) {
            scan_expr(p, statement, tree->value);
            note_block(p, statement->scope);
        }
        for (const TreeStmt *step = tree->step; step; step = step->next)
            scan_expr(p, statement, step->value);
        statement->end = p->number;
    }
    scope->end = p->number;
}

static void note_entries(Placer *p) {
    for (size_t i = 0; i < p->gotos.count; i++) {
        const Statement *jump = p->gotos.items[i];
        for (Scope *list = jump->node->label_statement->list;
             jump->number < list->start || jump->number > list->end; list = list->owner->list)
            list->is_entered = list->owner->is_entered = true;
    }
}

/* ---- Choosing the places -------------------------------------------------------------------- */

static bool mentions(const TreeExpr *expr, const TreeSymbol *symbol) {
    bool found = expr->op == TREE_SYMBOL && expr->symbol == symbol;
    for (uint32_t i = 0; !found && i < expr->count; i++)
        found = mentions(expr->operands[i], symbol);
    return found;
}

/* The value that the statement gives to all of the local, or NULL. */
static TreeExpr *assigned_value(const TreeStmt *statement, const TreeSymbol *symbol) {
    const TreeExpr *expr = statement && statement->kind == TREE_EVALUATE ? statement->value : NULL;
    bool assigns = expr && expr->op == TREE_ASSIGN && expr->operands[0]->op == TREE_SYMBOL &&
                   expr->operands[0]->symbol == symbol;
    return assigns ? expr->operands[1] : NULL;
}

static bool has_union(const TreeType *type) {
    bool has = type->kind == TREE_UNION || (type->kind == TREE_ARRAY && has_union(type->target));
    for (uint32_t i = 0; type->kind == TREE_STRUCT && !has && i < type->field_count; i++)
        has = has_union(type->fields[i].type);
    return has;
}

static const TreeExpr *whole_object(TreeExpr *pointer, const TreeExpr *size) {
    const TreeExpr *place = tree_without_casts(pointer);
    place = place->op == TREE_ADDRESS ? place->operands[0] : NULL;
    if (place && place->op == TREE_INDEX && place->operands[1]->op == TREE_NUMBER &&
        !place->operands[1]->bits)
        place = place->operands[0];
    return place && place->op == TREE_SYMBOL && size->op == TREE_NUMBER &&
                   size->bits == place->type->size
               ? place
               : NULL;
}

/* The same, or what the memcpy or the memset does that the source's own initialiser became. */
static TreeExpr *initial_value(Placer *p, const TreeStmt *statement, const TreeSymbol *symbol) {
    TreeExpr *value = assigned_value(statement, symbol);
    const TreeExpr *call = statement && statement->kind == TREE_EVALUATE ? statement->value : NULL;
    const TreeSymbol *callee =
        call && call->op == TREE_CALL && call->count == 4 ? tree_callee(call) : NULL;
    const TreeExpr *target = callee ? whole_object(call->operands[1], call->operands[3]) : NULL,
                   *source = value;
    if (target && target->symbol == symbol && text_equals(callee->name, "memcpy"))
        source = whole_object(call->operands[2], call->operands[3]);
    if (has_union(symbol->type) || symbol->is_temporary)
        return value;
    if (target && target->symbol == symbol && text_equals(callee->name, "memset") &&
        symbol->type->kind != TREE_VA_LIST && call->operands[2]->op == TREE_NUMBER &&
        !call->operands[2]->bits && statement->location.line == symbol->location.line &&
        !has_gaps(symbol->type))
        return zero(p->unit, symbol->type);
    bool is_constant = source && source->op == TREE_SYMBOL && source->type == symbol->type &&
                       source->symbol->value &&
                       text_starts_with(source->symbol->link_name, "__const.");
    if (is_constant) /* no local may hide the globals in it */
        scan_expr(p, NULL, source->symbol->value);
    return is_constant ? source->symbol->value : value;
}

static void declare_before(Placer *p, Statement *anchor, TreeSymbol *symbol) {
    Statement *declaration = statement_create(p->body, TREE_DECLARE, NULL, NULL);
    declaration->tree.symbol = symbol;
    declaration->tree.location = symbol->location;
    declaration->tree.next = anchor->declarations ? &anchor->declarations->tree : NULL;
    anchor->declarations = declaration;
}

static void become_declaration(TreeStmt *statement, TreeSymbol *symbol, TreeExpr *value) {
    statement->kind = TREE_DECLARE;
    statement->symbol = symbol;
    statement->value = value;
}

/* A variable-length array that cannot be declared as one takes memory until the function returns.
 * In a loop that would overflow the stack, so there it reuses the memory of the time before. */
static void demote_array(Placer *p, Statement *statement, TreeExpr *room, Statement *top) {
    Unit *u = p->unit;
    room->count = 1;
    if (!statement->in_cycle)
        return;
    TreeSymbol *capacity = new_local(p->body, u->size_type, "capacity"),
               *memory = new_local(p->body, room->type, "memory");
    declare_before(p, top, capacity);
    top->declarations->tree.value = zero(u, u->size_type);
    declare_before(p, top, memory);
    top->declarations->tree.value = zero(u, room->type);
    TreeExpr *size = room->operands[0];
    TreeExpr *twice = binary(u, TREE_MULTIPLY, u->size_type, size, number(u, u->size_type, 2));
    TreeExpr *fresh = unary(u, TREE_ALLOCA, room->type, assign(u, use_symbol(u, capacity), twice));
    TreeExpr *fits = binary(u, TREE_LESS, u->bool_type, size, use_symbol(u, capacity));
    TreeExpr *either =
        choice(u, fits, use_symbol(u, memory), assign(u, use_symbol(u, memory), fresh));
    statement->tree.value = assign(u, statement->tree.value->operands[0], either);
    const char *note = pool_printf(&u->pool,
                                   "Approximation (unsound): in %s, a variable-length array reuses "
                                   "a larger block, so an access past its end may go unseen.",
                                   p->body->symbol->name);
    if (!u->program->notes.count ||
        !text_equals(note, u->program->notes.items[u->program->notes.count - 1]))
        VEC_PUSH(u->program->notes, tree_text(u->program, note, strlen(note)));
}

/* Whether a goto leads from elsewhere into the rest of the statement's list. */
static bool is_entered_after(const Placer *p, const Statement *statement) {
    size_t start = statement->number, end = statement->list->end;
    for (size_t i = 0; i < p->gotos.count; i++) {
        size_t from = p->gotos.items[i]->number,
               to = p->gotos.items[i]->node->label_statement->number;
        if (to > start && to <= end && (from < start || from > end))
            return true;
    }
    return false;
}

static void place_local(Placer *p, TreeSymbol *symbol, Statement *top) {
    Local *local = local_of(p, symbol);
    Statement *first = local->first, *anchor = first;
    TreeExpr *value = assigned_value(&first->tree, symbol),
             *room = value ? tree_without_casts(value) : NULL;
    bool is_array = room && room->op == TREE_ALLOCA && room->count == 2;
    bool is_marked = first->tree.kind == TREE_DECLARE && first->tree.symbol == symbol;

    /* Whatever the source has in its block may reach it through a pointer. */
    size_t last = local->last;
    LLVMMetadataRef block = lookup(&p->body->scopes, symbol);
    bool escapes = block || is_array || (local->is_addressed && !is_marked);
    if (escapes && !shim_debug_outer_scope(block))
        last = p->number;
    else if (escapes && map_get(&p->blocks, block) != MAP_ABSENT &&
             map_get(&p->blocks, block) > last)
        last = map_get(&p->blocks, block);
    local->last = last;
    while (anchor->list->end < last || anchor->list->holds_cases)
        anchor = anchor->list->owner;

    bool is_whole = anchor == first && value && !mentions(value, symbol);
    /* A loop that the source made of gotos is no block of the source's. */
    bool has_labels =
        anchor->list->is_entered ||
        (!is_marked && !is_whole && local->labels_before_last > anchor->labels_before) ||
        (escapes && p->body->has_source_labels && !p->body->keeps_text_order);
    bool is_fresh = is_marked || is_whole || symbol->id >= p->body->first_temporary;
    bool is_outermost = !anchor->list->owner;
    if (is_array && anchor == first && !is_entered_after(p, first))
        has_labels = false;
    else if (is_array)
        demote_array(p, first, room, top);
    value = assigned_value(&first->tree, symbol);

    if (is_marked && anchor == first && (!has_labels || is_outermost)) {
        first->is_kept = true;
        return;
    }
    if (is_whole && (!has_labels || is_outermost)) {
        become_declaration(&first->tree, symbol, value);
        first->is_kept = true;
    } else if ((is_fresh && !has_labels) || (is_outermost && !p->labels)) {
        declare_before(p, anchor, symbol);
    } else {
        declare_before(p, top, symbol);
    }
}

/* ---- Rebuilding ----------------------------------------------------------------------------- */

static bool is_unset_declaration(const TreeStmt *statement) {
    return statement && statement->kind == TREE_DECLARE && !statement->value;
}

/* Whether the statement before a for belongs in its first part. */
static bool starts_loop(Placer *p, const TreeStmt *statement, const TreeStmt *loop) {
    const TreeSymbol *symbol = statement->symbol;
    if (statement->kind == TREE_EVALUATE && statement->value->op == TREE_ASSIGN)
        symbol = statement->value->operands[0]->op == TREE_SYMBOL
                     ? statement->value->operands[0]->symbol
                     : NULL;
    else if (statement->kind != TREE_DECLARE || !statement->value ||
             ((const Statement *)loop)->is_entered ||
             local_of(p, symbol)->last > ((const Statement *)loop)->end ||
             statement->value->op == TREE_LIST ||
             tree_without_casts(statement->value)->op == TREE_ALLOCA)
        return false;
    return symbol && mentions(loop->step->value, symbol);
}

/* A struct that is only on its way to a variable or to the caller. */
static bool is_passed_on(Placer *p, const TreeStmt *declaration, const TreeStmt *next) {
    bool assigns = next->kind == TREE_EVALUATE && next->value->op == TREE_ASSIGN &&
                   next->value->operands[0]->op == TREE_SYMBOL;
    const TreeExpr *value = assigns                     ? next->value->operands[1]
                            : next->kind == TREE_RETURN ? next->value
                                                        : NULL;
    return declaration->kind == TREE_DECLARE && declaration->value &&
           declaration->symbol->is_temporary && value && tree_is_record(value->type) &&
           value->op == TREE_SYMBOL && value->symbol == declaration->symbol &&
           local_of(p, value->symbol)->mentions == 2;
}

typedef VEC(TreeStmt *) Statements;

/* The value that the statement gives to a field or an element of the local, or NULL. */
static TreeExpr *part_value(const TreeStmt *statement, const TreeSymbol *symbol, size_t index) {
    const TreeExpr *expr = statement->kind == TREE_EVALUATE ? statement->value : NULL;
    const TreeExpr *part = expr && expr->op == TREE_ASSIGN ? expr->operands[0] : NULL;
    bool is_it = part && (part->op == TREE_INDEX ? part->operands[1]->op == TREE_NUMBER &&
                                                       part->operands[1]->bits == index
                                                 : part->op == TREE_MEMBER && part->field == index);
    return is_it && part->operands[0]->op == TREE_SYMBOL && part->operands[0]->symbol == symbol &&
                   !tree_has_effects(expr->operands[1]) && !mentions(expr->operands[1], symbol)
               ? expr->operands[1]
               : NULL;
}

/* Joins a declaration with the assignments to each of its parts, if the list ends with them. */
static void join_parts(Placer *p, Statements *list) {
    const TreeStmt *last = list->items[list->count - 1];
    const TreeExpr *part = last->kind == TREE_EVALUATE && last->value->op == TREE_ASSIGN
                               ? last->value->operands[0]
                               : NULL;
    const TreeType *type = part && (part->op == TREE_MEMBER || part->op == TREE_INDEX)
                               ? part->operands[0]->type
                               : NULL;
    size_t count = !type ? 0 : type->kind == TREE_STRUCT ? type->field_count : type->count;
    TreeStmt **run = count && count < list->count ? &list->items[list->count - count - 1] : NULL;
    if (!run || !is_unset_declaration(run[0]) || run[0]->symbol->qualifiers)
        return;
    for (size_t i = 0; i < count; i++)
        if (!part_value(run[i + 1], run[0]->symbol, i))
            return;
    TreeExpr *value = tree_expr(p->unit->program, TREE_LIST, type, (uint32_t)count);
    Buffer origins = {0};
    for (size_t i = 0; i < count; i++) {
        value->operands[i] = part_value(run[i + 1], run[0]->symbol, i);
        if (run[i + 1]->origins)
            buffer_printf(&origins, "%s%s", i ? "\n" : "", run[i + 1]->origins);
    }
    run[0]->origins = origins.size ? tree_text(p->unit->program, origins.data, origins.size) : NULL;
    free(origins.data);
    run[0]->value = value;
    run[0]->location = last->location;
    local_of(p, run[0]->symbol)->mentions -= count - 1;
    list->count -= count;
}

static TreeStmt *remove_at(Statements *list, size_t index) {
    TreeStmt *removed = list->items[index];
    for (list->count--; index < list->count; index++)
        list->items[index] = list->items[index + 1];
    return removed;
}

/* Adds a statement, joined with those before it where they make one. */
static void add_joined(Placer *p, Statements *list, TreeStmt *statement) {
    TreeStmt *before = list->count ? list->items[list->count - 1] : NULL;
    if (before && is_passed_on(p, before, statement)) {
        statement->value = statement->kind == TREE_RETURN
                               ? before->value
                               : assign(p->unit, statement->value->operands[0], before->value);
        list->count--;
    }
    /* The temporaries of an initialiser stand between it and its declaration. */
    size_t at = list->count;
    while (at && list->count - at < 8 && list->items[at - 1]->kind == TREE_DECLARE &&
           list->items[at - 1]->symbol->is_temporary && list->items[at - 1]->value)
        at--;
    TreeStmt *declaration = at ? list->items[at - 1] : NULL;
    TreeExpr *value =
        is_unset_declaration(declaration) ? initial_value(p, statement, declaration->symbol) : NULL;
    for (size_t i = at; value && i < list->count; i++)
        value = mentions(list->items[i]->value, declaration->symbol) ? NULL : value;
    if (value) {
        become_declaration(statement, declaration->symbol, value);
        remove_at(list, at - 1);
    } else if (statement->kind == TREE_FOR) {
        for (at = list->count;
             at && list->count - at < 8 && is_unset_declaration(list->items[at - 1]);)
            at--;
        if (at && starts_loop(p, list->items[at - 1], statement)) {
            statement->other = remove_at(list, at - 1);
            statement->other->next = NULL;
        }
    }
    VEC_PUSH(*list, statement);
    join_parts(p, list);
}

/* How many statements make up the bare block that starts with the first; 0 if none does. */
static size_t block_length(Placer *p, TreeStmt *const *items, size_t count) {
    size_t last = 0, length = 0;
    for (; length < count; length++) {
        const Statement *statement = (const Statement *)items[length];
        if (length && statement->number > last)
            break;
        if (statement->tree.kind == TREE_LABEL || statement->is_entered)
            return 0;
        const TreeSymbol *symbol =
            statement->tree.kind == TREE_DECLARE ? statement->tree.symbol : NULL;
        last = symbol && local_of(p, symbol)->last > last ? local_of(p, symbol)->last : last;
    }
    /* Only what comes after it could tell. */
    return length < count && (items[length]->kind <= TREE_SWITCH || items[length]->value) ? length
                                                                                          : 0;
}

/* A variable that a pointer may outlive gets a block of its own if the source gave it one. */
static TreeStmt *link_up(Placer *p, TreeStmt *const *items, size_t count, int depth) {
    List list = {0};
    LLVMMetadataRef tried = NULL;
    for (size_t i = 0; i < count;) {
        TreeStmt *statement = items[i];
        LLVMMetadataRef block =
            statement->kind == TREE_DECLARE ? lookup(&p->body->scopes, statement->symbol) : NULL;
        size_t length = 0;
        if (block != tried && shim_debug_outer_scope(block) && depth < DEEPEST_BARE_BLOCK &&
            !p->unit->flatten) {
            length = block_length(p, items + i, count - i);
            tried = block;
        }
        if (length) {
            statement =
                &statement_create(p->body, TREE_IF, number(p->unit, p->unit->bool_type, 1), NULL)
                     ->tree;
            statement->body = link_up(p, items + i, length, depth + 1);
        }
        statement->next = NULL;
        list_append(&list, statement);
        i += length ? length : 1;
    }
    return list.first;
}

static TreeStmt *rebuild(Placer *p, TreeStmt *first) {
    Statements list = {0};
    for (TreeStmt *tree = first; tree; tree = tree->next) {
        Statement *statement = (Statement *)tree;
        for (TreeStmt *added = statement->declarations ? &statement->declarations->tree : NULL;
             added; added = added->next)
            VEC_PUSH(list, added);
        tree->body = rebuild(p, tree->body);
        tree->other = rebuild(p, tree->other);
        if (tree->kind != TREE_DECLARE || statement->is_kept)
            add_joined(p, &list, tree);
    }
    first = link_up(p, list.items, list.count, 0);
    free(list.items);
    return first;
}

/* ---- Names ---------------------------------------------------------------------------------- */

static void take_name(Placer *p, TreeSymbol *symbol) {
    const char *stem = symbol->name, *name = stem;
    const void *key = text_key(stem ? stem : "", 0);
    while (!name || map_get(&p->visible, text_key(name, 0)) == 1 ||
           lookup(&p->unit->constant_names, text_key(name, 0))) {
        size_t number = map_get(&p->numbers, key);
        number = number != MAP_ABSENT ? number + 1 : stem ? 2 : 1;
        map_put(&p->numbers, key, number);
        size_t size = (stem ? strlen(stem) : 0) + 24;
        char *numbered = tree_alloc(p->unit->program, size, 1);
        snprintf(numbered, size, "%s%c%zu", stem ? stem : "", stem ? '_' : 't', number);
        name = numbered;
        if (!stem && map_get(&p->visible, text_key(name, 0)) == 0)
            name = NULL; /* the source has a variable of that name */
    }
    symbol->name = name;
    map_put(&p->visible, text_key(name, 0), 1);
}

static void name_list(Placer *p, TreeStmt *first) {
    for (TreeStmt *statement = first; statement; statement = statement->next) {
        TreeStmt *start = statement->kind == TREE_FOR ? statement->other : NULL;
        TreeStmt *declaration = start ? start : statement;
        if (declaration->kind == TREE_DECLARE)
            take_name(p, declaration->symbol);
        if (start)
            note_references(p->unit, start->value);
        if (statement->value)
            note_references(p->unit, statement->value);
        name_list(p, statement->body);
        name_list(p, start ? NULL : statement->other);
        name_list(p, statement->step);
        if (start && start->kind == TREE_DECLARE)
            map_put(&p->visible, text_key(start->symbol->name, 0), 0);
    }
    for (const TreeStmt *statement = first; statement; statement = statement->next)
        if (statement->kind == TREE_DECLARE)
            map_put(&p->visible, text_key(statement->symbol->name, 0), 0);
}

TreeStmt *scopes_declare(Body *b, TreeStmt *body) {
    TreeProgram *program = b->unit->program;
    size_t count = program->symbols.count - b->first_symbol;
    /* demote_array() may add two locals for each. */
    Placer placer = {.body = b, .unit = b->unit, .locals = mem_alloc(3 * count, sizeof(Local))},
           *p = &placer;
    scan_list(p, body, NULL, false);
    note_entries(p);
    for (size_t i = count; i-- > 0;) {
        TreeSymbol *symbol = program->symbols.items[b->first_symbol + i];
        if (symbol->storage == TREE_LOCAL && p->locals[i].first)
            place_local(p, symbol, (Statement *)body);
        if (symbol->storage != TREE_GLOBAL && symbol->name &&
            map_get(&p->visible, text_key(symbol->name, 0)) == MAP_ABSENT)
            map_put(&p->visible, text_key(symbol->name, 0), 0);
    }
    body = rebuild(p, body);
    for (uint32_t i = 0; i < b->symbol->type->field_count; i++)
        take_name(p, b->symbol->parameters[i]);
    name_list(p, body);
    free(p->locals);
    free(p->gotos.items);
    free(p->blocks.slots);
    free(p->visible.slots);
    free(p->numbers.slots);
    return body;
}
