/* Statements and functions as C, and the lines that each became. */
#include "printer.h"

#include <inttypes.h>

enum { MOST_INDENT = 40 };

static void put_list(Printer *p, const TreeStmt *first, NumberStyle case_style);

void put_line_start(Printer *p) {
    for (int i = 0; i < p->indent && i < MOST_INDENT; i++)
        buffer_add(p->out, "    ", 4);
}

static size_t current_line(Printer *p) {
    for (; p->counted_bytes < p->out->size; p->counted_bytes++)
        p->counted_lines += p->out->data[p->counted_bytes] == '\n';
    return p->counted_lines + 1;
}

static size_t begin_span(Printer *p, const TreeStmt *statement) {
    if (!p->spans)
        return 0;
    VEC_PUSH(*p->spans, (TreeSpan){p->function, statement, current_line(p), 0});
    return p->spans->count - 1;
}

static void end_span(Printer *p, size_t span) {
    if (p->spans)
        p->spans->items[span].last_line = current_line(p);
}

void put_variable(Printer *p, const TreeSymbol *variable) {
    if (variable->is_defined || variable->storage != TREE_GLOBAL)
        need_definition(p, variable->type);
    if (variable->storage == TREE_GLOBAL)
        put_prototype(p, variable);
    else
        put_declaration(p, variable->type, variable->qualifiers, variable->name);
    if (variable->align)
        buffer_printf(p->out, " __attribute__((aligned(%" PRIu64 ")))", variable->align);
}

/* ---- Calls that speak to the verifier ------------------------------------------------------- */

static const char *text_argument(const TreeExpr *call, uint32_t index) {
    const char *text = index < call->count ? tree_string(call->operands[index]) : NULL;
    return text ? text : "";
}

static void put_remark(Printer *p, const TreeStmt *statement) {
    const TreeExpr *call = statement->value;
    const char *name = tree_callee(call)->link_name;
    if (text_equals(name, "__mtlc_approximation")) {
        put_comment(p, pool_printf(&p->pool, "Approximation (%s): %s", text_argument(call, 1),
                                   text_argument(call, 2)));
        /* A label may stand before it, and needs a statement. */
        put(p, statement->next && statement->next->kind != TREE_DECLARE ? "" : ";");
        return;
    }
    bool is_check = text_equals(name, "__mtlc_check");
    p->needs_check |= is_check;
    p->needs_assert = true;
    put(p, is_check ? "VERIFIER_CHECK(" : "assert(");
    Buffer condition = {0}, *outer = p->out;
    p->out = &condition;
    put_condition(p, call->operands[1]);
    p->out = outer;
    const char *kind = text_argument(call, 2), *text = text_argument(call, 3);
    if (!text_equals(kind, "assertion"))
        text = pool_printf(&p->pool, "%s: %s", kind, text);
    /* The commas of a compound literal would part a macro's arguments. */
    bool says_all = text_equals(text, condition.data) || text_equals(text, "assertion");
    bool enclose = strpbrk(condition.data, says_all ? "{" : "{|?") != NULL;
    buffer_printf(p->out, enclose ? "(%s)" : "%s", condition.data);
    if (!says_all) {
        put(p, " && ");
        put_string(p, text, strlen(text));
    }
    put(p, ");");
    free(condition.data);
}

static const TreeSymbol *called_by(const TreeStmt *statement) {
    bool calls = statement->kind == TREE_EVALUATE && statement->value->op == TREE_CALL;
    return calls ? tree_callee(statement->value) : NULL;
}

/* ---- Statements ----------------------------------------------------------------------------- */

static void put_local(Printer *p, const TreeStmt *declare) {
    const TreeSymbol *local = declare->symbol;
    const TreeExpr *room = declare->value ? tree_without_casts(declare->value) : NULL;
    if (room && room->op == TREE_ALLOCA && room->count == 2) {
        Buffer name = {0}, *outer = p->out;
        p->out = &name;
        buffer_printf(&name, "%s[", local->name);
        put_promoted(p, room->operands[1]);
        put(p, "]");
        p->out = outer;
        need_definition(p, local->type->target);
        put_declaration(p, local->type->target, local->type->qualifiers, name.data);
        free(name.data);
        return;
    }
    put_variable(p, local);
    if (declare->value) {
        put(p, " = ");
        put_initializer(p, declare->value);
    }
}

static void put_block(Printer *p, const TreeStmt *first, NumberStyle case_style) {
    put(p, " {\n");
    p->indent++;
    put_list(p, first, case_style);
    p->indent--;
    put_line_start(p);
    put(p, "}");
}

static bool is_lone_jump(const TreeStmt *list) {
    return list && !list->next && list->kind != TREE_LABEL && list->kind >= TREE_BREAK;
}

static void put_if(Printer *p, const TreeStmt *statement) {
    bool is_alone = !statement->other;
    for (;;) {
        put(p, "if (");
        put_condition(p, statement->value);
        put(p, ")");
        if (is_alone && is_lone_jump(statement->body)) {
            put(p, "\n");
            p->indent++;
            put_list(p, statement->body, STYLE_PLAIN);
            p->indent--;
            p->out->size--;
            return;
        }
        put_block(p, statement->body, STYLE_PLAIN);
        statement = statement->other;
        if (!statement || statement->kind != TREE_IF || statement->next)
            break;
        put(p, " else ");
        end_span(p, begin_span(p, statement));
    }
    if (statement) {
        put(p, " else");
        put_block(p, statement, STYLE_PLAIN);
    }
}

static void put_for(Printer *p, const TreeStmt *loop) {
    put(p, "for (");
    if (loop->other) {
        end_span(p, begin_span(p, loop->other));
        if (loop->other->kind == TREE_DECLARE)
            put_local(p, loop->other);
        else
            put_effect(p, loop->other->value);
    }
    put(p, loop->value ? "; " : ";");
    if (loop->value)
        put_condition(p, loop->value);
    put(p, ";");
    for (const TreeStmt *step = loop->step; step; step = step->next) {
        put(p, step == loop->step ? " " : ", ");
        end_span(p, begin_span(p, step));
        put_effect(p, step->value);
    }
    put(p, ")");
    put_block(p, loop->body, STYLE_PLAIN);
}

static void put_case(Printer *p, const TreeStmt *arm, NumberStyle style) {
    if (arm->value) {
        put(p, "case ");
        __int128 value = tree_value(arm->value);
        TreeType type = {.bits = 32, .is_signed = true};
        bool is_small = value >= 0 && value <= INT32_MAX;
        put_integer(p, value, is_small ? &type : arm->value->type, style);
        put(p, ":");
    } else {
        put(p, "default:");
    }
    bool declares = false;
    for (const TreeStmt *inner = arm->body; inner; inner = inner->next)
        declares |= inner->kind == TREE_DECLARE;
    if (declares) {
        put_block(p, arm->body, STYLE_PLAIN);
    } else if (arm->body) {
        put(p, "\n");
        p->indent++;
        put_list(p, arm->body, STYLE_PLAIN);
        p->indent--;
        p->out->size--;
    } else if (!arm->next) {
        put(p, " break;");
    }
}

static void put_statement(Printer *p, const TreeStmt *statement, NumberStyle case_style) {
    switch (statement->kind) {
    case TREE_EVALUATE:
        if (called_by(statement) && tree_is_remark(called_by(statement)->link_name)) {
            put_remark(p, statement);
        } else {
            put_effect(p, statement->value);
            put(p, ";");
        }
        break;
    case TREE_DECLARE:
        put_local(p, statement);
        put(p, ";");
        break;
    case TREE_IF:
        /* This is how a tree has a bare block. */
        if (statement->value->op == TREE_NUMBER && statement->value->bits && !statement->other) {
            p->out->size--;
            put_block(p, statement->body, STYLE_PLAIN);
        } else {
            put_if(p, statement);
        }
        break;
    case TREE_WHILE:
        put(p, statement->value ? "while (" : "while (1");
        if (statement->value)
            put_condition(p, statement->value);
        put(p, ")");
        put_block(p, statement->body, STYLE_PLAIN);
        break;
    case TREE_DO:
        put(p, "do");
        put_block(p, statement->body, STYLE_PLAIN);
        put(p, " while (");
        put_condition(p, statement->value);
        put(p, ");");
        break;
    case TREE_FOR:
        put_for(p, statement);
        break;
    case TREE_SWITCH:
        put(p, "switch (");
        put_promoted(p, statement->value);
        put(p, ") {\n");
        put_list(p, statement->body, style_beside(statement->value));
        put_line_start(p);
        put(p, "}");
        break;
    case TREE_CASE:
        put_case(p, statement, case_style);
        break;
    case TREE_BREAK:
        put(p, "break;");
        break;
    case TREE_CONTINUE:
        put(p, "continue;");
        break;
    case TREE_RETURN:
        put(p, statement->value ? "return " : "return");
        if (statement->value)
            put_converted(p, statement->value);
        put(p, ";");
        break;
    case TREE_LABEL:
        put(p, statement->text);
        put(p, statement->next && statement->next->kind != TREE_DECLARE ? ":" : ":;");
        break;
    case TREE_GOTO:
        buffer_printf(p->out, "goto %s;", statement->text);
        break;
    default:
        put(p, "__builtin_unreachable();");
    }
}

static void put_list(Printer *p, const TreeStmt *first, NumberStyle case_style) {
    const TreeSymbol *called = NULL;
    for (const TreeStmt *statement = first; statement; statement = statement->next) {
        if (statement->kind != TREE_UNREACHABLE || !called || !called->never_returns) {
            int outdent = statement->kind == TREE_LABEL;
            p->indent -= outdent;
            put_line_start(p);
            p->indent += outdent;
            size_t span = begin_span(p, statement);
            put_statement(p, statement, case_style);
            end_span(p, span);
            put(p, "\n");
        }
        called = called_by(statement);
    }
}

void put_function(Printer *p, const TreeSymbol *function) {
    p->function = function;
    size_t span = begin_span(p, NULL);
    need_definition(p, function->type->target);
    for (uint32_t i = 0; i < function->type->field_count; i++)
        need_definition(p, function->type->fields[i].type);
    put_prototype(p, function);
    put_block(p, function->body, STYLE_PLAIN);
    end_span(p, span);
    put(p, "\n");
}
