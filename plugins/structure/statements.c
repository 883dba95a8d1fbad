/* Builds each operation's expression from those of its operands. One that nests in no other becomes
 * a statement, and its users see a temporary. An expression for an IR value has that value's size
 * and kind, but its own sign or pointee; an i8 may also be a bool. */
#include "body.h"

static void build_ops(Body *b, Ops ops, List *list);

Statement *statement_create(Body *b, TreeStmtKind kind, TreeExpr *value, const TreeStmt *like) {
    Statement *statement = tree_alloc(b->unit->program, 1, sizeof *statement);
    statement->tree.kind = kind;
    statement->tree.value = value;
    if (like) {
        statement->tree.location = like->location;
        statement->tree.origins = like->origins;
        statement->scope = ((const Statement *)like)->scope;
    }
    return statement;
}

void list_append(List *list, TreeStmt *statement) {
    *(list->last ? &list->last->next : &list->first) = statement;
    list->last = statement;
}

static void add_origins(Body *b, Buffer *text, const Op *op) {
    for (uint32_t i = 0; i < op->count; i++)
        if (op->operands[i]->is_nested || (op->operands[i]->is_free && op->operands[i]->opcode))
            add_origins(b, text, op->operands[i]);
    for (int i = 0; op->kind == OP_CHOICE && i < 2; i++)
        FOR_EACH_OP(inner, op->arms[i].ops)
    if (!inner->is_nested || inner->user == op->arms[i].exit)
        add_origins(b, text, inner);
    const char *line = op->kind == OP_DECLARE ? lookup(&b->unit->origins, op->target->ir)
                                              : lookup(&b->unit->origins, op->ir);
    if (line && !(op->kind == OP_CHOICE && LLVMIsAPHINode(op->ir)))
        buffer_printf(text, "%s%s", text->size ? "\n" : "", line);
}

Statement *statement_for(Body *b, const Op *op, TreeStmtKind kind, TreeExpr *value) {
    Statement *statement = statement_create(b, kind, value, NULL);
    LLVMMetadataRef at = LLVMInstructionGetDebugLoc(op->ir);
    statement->tree.location = location_of(b->unit, op->ir);
    statement->scope = at ? LLVMDILocationGetScope(at) : NULL;
    if (b->unit->origins.count) {
        Buffer text = {0};
        add_origins(b, &text, op);
        statement->tree.origins = tree_text(b->unit->program, text.data, text.size);
        free(text.data);
    }
    return statement;
}

/* ---- Operations ----------------------------------------------------------------------------- */

static void build_operands(Body *b, const Op *op) {
    for (uint32_t i = 0; i < op->count; i++) {
        Op *operand = op->operands[i];
        bool is_intrinsic = op->opcode == LLVMCall && i + 1 == op->count &&
                            text_starts_with(ir_name(operand->ir), "llvm.");
        if (operand->expr || is_intrinsic)
            continue;
        if (!LLVMIsAConstant(operand->ir))
            refuse_instruction(b->unit);
        operand->expr = b->unit->failed ? zero(b->unit, b->unit->int_type)
                                        : constant_expr(b->unit, operand->ir);
    }
}

static TreeExpr *build_arm(Body *b, const Arm *arm) {
    List list = {0};
    build_ops(b, arm->ops, &list);
    build_operands(b, arm->exit);
    TreeExpr *value = arm->exit->operands[0]->expr;
    if (b->unit->failed)
        return zero(b->unit, b->unit->bool_type);
    value = arm->is_negated ? negation(b->unit, value) : value;
    VEC(TreeExpr *) effects = {0};
    for (const TreeStmt *statement = list.first; statement; statement = statement->next)
        VEC_PUSH(effects, statement->value);
    while (effects.count)
        value = binary(b->unit, TREE_COMMA, value->type, effects.items[--effects.count], value);
    free(effects.items);
    return value;
}

static TreeExpr *build_instruction(Body *b, Op *op, List *list) {
    Unit *u = b->unit;
    if (op->opcode == LLVMFence)
        return build_memory(b, op, list);
    TreeExpr *first = op->operands[0]->expr;
    switch (op->opcode) {
    case LLVMSelect:
        return first->type == u->bool_type
                   ? choice(u, first, op->operands[1]->expr, op->operands[2]->expr)
                   : NULL;
    case LLVMFreeze:
        return first;
    case LLVMCall:
        return build_call(b, op);
    case LLVMVAArg:
        return unary(u, TREE_VA_ARG, guess_value_type(u, op->ir), va_list_pointer(u, first));
    default: {
        TreeExpr *expr = build_memory(b, op, list);
        return expr ? expr : build_arithmetic(b, op);
    }
    }
}

static TreeSymbol *temporary_for(Body *b, LLVMValueRef value, const TreeType *type) {
    Unit *u = b->unit;
    if (type->kind == TREE_POINTER)
        type = pointer_to(u, type->target, type->qualifiers & (TREE_CONST | TREE_VOLATILE));
    const DebugEntity *entity = LLVMIsAAllocaInst(value) ? NULL : lookup(&u->variables, value);
    uint32_t qualifiers = 0;
    const TreeType *declared = debug_type(u, entity ? entity->type : NULL, &qualifiers);
    if (declared->kind == type->kind && declared->size == type->size &&
        declared->kind <= TREE_POINTER && declared->kind != TREE_FLOAT)
        type = declared;
    TreeSymbol *symbol = new_local(b, type, NULL);
    /* Clang's names for values say what the instruction is, and nothing of what it means. */
    if (lookup(&u->variables, value) ||
        (*ir_name(value) && !LLVMGetSubprogram(b->ir) && !text_equals(b->entry->name, "entry")))
        describe_variable(b, symbol, value);
    return symbol;
}

TreeExpr *keep(Body *b, const Op *op, TreeExpr *value, List *list) {
    Unit *u = b->unit;
    const TreeType *type = value->type;
    if (type->kind == TREE_POINTER && type->target->kind == TREE_VOID &&
        kind_of(op->ir) == LLVMPointerTypeKind)
        type = pointer_to(u, guess_value_type(u, op->ir)->target, type->qualifiers);
    TreeSymbol *symbol = temporary_for(b, op->ir, type);
    const DebugEntity *entity = value->op == TREE_ALLOCA ? lookup(&u->variables, op->ir) : NULL;
    if (entity)
        remember(&b->scopes, symbol, entity->scope);
    Statement *statement =
        statement_for(b, op, TREE_EVALUATE, assign(u, use_symbol(u, symbol), value));
    statement->in_cycle = b->in_cycle;
    list_append(list, &statement->tree);
    return use_symbol(u, symbol);
}

static TreeExpr *phi_variable(Body *b, Op *phi, const TreeExpr *first) {
    Unit *u = b->unit;
    if (!phi->expr) {
        const TreeType *type = guess_value_type(u, phi->ir);
        if (type == u->void_pointer && first->op != TREE_NUMBER)
            type = first->type->target->kind == TREE_ARRAY
                       ? pointer_to(u, first->type->target->target, first->type->qualifiers)
                       : first->type;
        else if (type->kind == TREE_POINTER && first->op != TREE_NUMBER &&
                 tree_is_record(first->type->target) && !tree_is_record(type->target))
            type = first->type;
        phi->expr = use_symbol(u, temporary_for(b, phi->ir, type));
    }
    return phi->expr;
}

/* NULL if there is nothing to do. */
static TreeExpr *build_op(Body *b, Op *op, List *list) {
    Unit *u = b->unit;
    switch (op->kind) {
    case OP_SAME:
        return op->operands[0]->expr;
    case OP_COPY:
        return assign(u, phi_variable(b, op->target, op->operands[0]->expr), op->operands[0]->expr);
    case OP_STEP:
        return build_step(b, op);
    case OP_CHOICE: {
        TreeExpr *yes = build_arm(b, &op->arms[0]), *no = build_arm(b, &op->arms[1]);
        return u->failed ? NULL : choice(u, op->operands[0]->expr, yes, no);
    }
    default:
        if (op->opcode == LLVMStore)
            return build_store(b, op, list);
        TreeExpr *expr = build_instruction(b, op, list);
        if (!expr)
            refuse_instruction(u);
        return expr;
    }
}

static void build_ops(Body *b, Ops ops, List *list) {
    Unit *u = b->unit;
    for (Op *op = ops.first; op && !u->failed; op = op->next) {
        if (op->kind == OP_DECLARE) {
            Statement *declare = statement_for(b, op, TREE_DECLARE, NULL);
            declare->tree.symbol = op->target->symbol;
            declare->tree.location = op->target->symbol->location;
            declare->scope = NULL;
            list_append(list, &declare->tree);
            continue;
        }
        u->current = op->ir;
        build_operands(b, op);
        TreeExpr *expr = op->expr = u->failed ? NULL : build_op(b, op, list);
        if (!expr || u->failed)
            continue;
        if (expr->op > TREE_SYMBOL && !expr->location.file)
            expr->location = location_of(u, op->ir);
        if (op->is_nested || op->is_free || expr->op == TREE_NUMBER)
            continue;
        if (op->uses || op->opcode == LLVMAlloca)
            op->expr = keep(b, op, expr, list);
        else
            list_append(list, &statement_for(b, op, TREE_EVALUATE, expr)->tree);
    }
}

static TreeExpr *exit_value(Body *b, Node *node) {
    Unit *u = b->unit;
    const Op *exit = node->exit;
    const TreeType *result = b->symbol->type->target;
    if (!exit->count)
        return node->exit_kind == EXIT_RETURN && b->result ? use_symbol(u, b->result) : NULL;
    TreeExpr *value = exit->operands[0]->expr;
    if (node->exit_kind == EXIT_RETURN)
        return tree_is_record(result)
                   ? record_from_pieces(u, complete(u, result), exit->operands, 1)
                   : convert(u, value, result);
    if (node->exit_kind != EXIT_SWITCH)
        return value;
    const TreeType *type = value->type->size < 4 ? u->int_type : value->type;
    const TreeType *narrow = integer_type(u, value->type->bits, value->type->is_signed);
    for (Case *arm = node->cases; arm < node->cases + node->case_count; arm++)
        arm->number = convert(u, number(u, narrow, shim_constant_bits(arm->value)), type);
    if (node->case_count > 1 || is_named(node->edges[1].to, "sw."))
        return convert(u, value, type);
    node->exit_kind = EXIT_BRANCH;
    return binary(u, TREE_NOT_EQUAL, u->bool_type,
                  convert(u, value, integer_type(u, type->bits, type->is_signed)),
                  convert(u, node->cases->number, integer_type(u, type->bits, type->is_signed)));
}

/* A node lies on a cycle only if an edge leads back across it. */
static void mark_cycles(Body *b) {
    size_t reach = 0;
    for (size_t i = 0; i < b->live.count; i++) {
        for (const Edge *edge = b->live.items[i]->first_in; edge; edge = edge->next_in)
            reach = edge->from->index >= i && edge->from->index >= reach ? edge->from->index + 1
                                                                         : reach;
        b->live.items[i]->in_cycle = i < reach;
    }
}

void statements_build(Body *b) {
    mark_cycles(b);
    b->first_temporary = b->unit->program->symbols.count;
    for (size_t i = 0; i < b->live.count && !b->unit->failed; i++) {
        Node *node = b->live.items[i];
        b->in_cycle = node->in_cycle;
        fold(b, node->ops, node->exit);
        build_ops(b, node->ops, &node->statements);
        b->unit->current = node->exit->ir;
        build_operands(b, node->exit);
        if (!b->unit->failed)
            node->exit_statement = statement_for(b, node->exit, TREE_RETURN, exit_value(b, node));
    }
}
