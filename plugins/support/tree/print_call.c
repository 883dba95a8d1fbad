/* Calls as C, and the operations that C spells as calls. */
#include "printer.h"

static const char *const builtins[TREE_OP_COUNT] = {
    [TREE_ATOMIC_LOAD] = "__atomic_load_n",
    [TREE_ATOMIC_STORE] = "__atomic_store_n",
    [TREE_ATOMIC_EXCHANGE] = "__atomic_exchange_n",
    [TREE_ATOMIC_COMPARE_EXCHANGE] = "__sync_val_compare_and_swap",
    [TREE_ATOMIC_ADD] = "__atomic_fetch_add",
    [TREE_ATOMIC_SUBTRACT] = "__atomic_fetch_sub",
    [TREE_ATOMIC_AND] = "__atomic_fetch_and",
    [TREE_ATOMIC_OR] = "__atomic_fetch_or",
    [TREE_ATOMIC_XOR] = "__atomic_fetch_xor",
    [TREE_ATOMIC_NAND] = "__atomic_fetch_nand",
    [TREE_FENCE] = "__sync_synchronize",
};

/* A va_list is an array, so C hands it over by its name. */
static void put_va_list(Printer *p, const TreeExpr *pointer) {
    p->needs_stdarg = true;
    if (pointer->op == TREE_ADDRESS) {
        put_expr(p, pointer->operands[0], LEVEL_ASSIGN);
    } else {
        put(p, "*");
        put_expr(p, pointer, LEVEL_PREFIX);
    }
}

/* Moves past what takes the next argument in a format of printf's, and gives its letter. */
static char next_conversion(const char **format, bool *is_long_long) {
    const char *c = *format;
    /* After a star, the conversion goes on. */
    if (c && *c != '*') {
        while ((c = strchr(c, '%')) && c[1] == '%')
            c += 2;
    }
    if (!c) {
        *format = NULL;
        return '\0';
    }
    c += 1 + strspn(c + 1, "-+ #'0123456789.hlLjzt");
    *is_long_long = c - *format >= 2 && c[-1] == 'l' && c[-2] == 'l';
    *format = *c == '*' ? c : *c && *c != '$' ? c + 1 : NULL;
    return *c;
}

/* The tree has one type for long and long long, and its arithmetic may have changed a sign. printf
 * must still get what its format says. */
static void put_extra_argument(Printer *p, const TreeExpr *argument, const char **format) {
    const TreeType *type = argument->type;
    bool is_long_long = false;
    char letter = next_conversion(format, &is_long_long);
    bool wants_signed = letter == 'd' || letter == 'i';
    bool is_computed = argument->op >= TREE_CAST && argument->op <= TREE_BIT_XOR;
    const char *cast = NULL;
    if (type->kind == TREE_INTEGER && type->bits == 64 && is_long_long)
        cast = wants_signed ? "(long long)" : "(unsigned long long)";
    else if (type->kind == TREE_INTEGER && type->bits <= 64 && wants_signed && !type->is_signed &&
             is_computed)
        cast = type->bits == 64 ? "(long)" : "(int)";
    else if (letter == 's' && type->kind == TREE_POINTER && type->target->kind == TREE_VOID)
        cast = "(const char *)";
    bool widens_float = argument->op == TREE_CAST && type->kind == TREE_FLOAT && type->bits == 64 &&
                        argument->operands[0]->type->kind == TREE_FLOAT &&
                        argument->operands[0]->type->bits == 32;
    if (cast) {
        put(p, cast);
        put_expr(p,
                 argument->op == TREE_CAST && argument->operands[0]->type->kind == TREE_INTEGER
                     ? argument->operands[0]
                     : argument,
                 LEVEL_PREFIX);
    } else if (widens_float) {
        put_expr(p, argument->operands[0], LEVEL_ASSIGN);
    } else {
        put_promoted(p, argument);
    }
}

static void put_call(Printer *p, const TreeExpr *call) {
    const TreeSymbol *callee = tree_callee(call);
    const TreeType *type = callee ? callee->type : call->operands[0]->type->target;
    bool is_library = callee && !callee->is_defined;
    bool is_complex = is_library && type->target->is_complex;
    if (is_complex) {
        put(p, "(union { long double _Complex from; ");
        put_declaration(p, type->target, 0, "to");
        put(p, "; }){");
    }
    put_expr(p, call->operands[0], LEVEL_POSTFIX);
    put(p, "(");
    const char *format = NULL;
    for (uint32_t i = 1; i < call->count; i++) {
        const TreeExpr *argument = call->operands[i];
        put(p, i > 1 ? ", " : "");
        if (i == type->field_count && is_library && strstr(callee->name, "printf"))
            format = tree_string(argument);
        if (i > type->field_count)
            put_extra_argument(p, argument, &format);
        else if (is_library && i == 1 && argument->op == TREE_NUMBER && argument->bits < 128 &&
                 words_contain("putchar putc fputc", callee->name))
            put_integer(p, tree_value(argument), argument->type,
                        &(TreeType){.bits = 8, .is_signed = true});
        else if (is_library && argument->type->kind == TREE_POINTER &&
                 argument->type->target->kind == TREE_VA_LIST)
            put_va_list(p, argument);
        else
            put_converted(p, argument);
    }
    put(p, is_complex ? ")}.to" : ")");
}

static void put_variadic(Printer *p, const TreeExpr *expr) {
    static const char *const names[] = {"va_start(", "va_arg(", "va_copy(", "va_end("};
    put(p, names[expr->op - TREE_VA_START]);
    put_va_list(p, expr->operands[0]);
    put(p, expr->op == TREE_VA_END ? "" : ", ");
    if (expr->op == TREE_VA_START)
        put(p, p->function->parameters[p->function->type->field_count - 1]->name);
    else if (expr->op == TREE_VA_ARG)
        put_declaration(p, expr->type, 0, "");
    else if (expr->op == TREE_VA_COPY)
        put_va_list(p, expr->operands[1]);
    put(p, ")");
}

static void put_atomic(Printer *p, const TreeExpr *expr) {
    buffer_printf(p->out, "%s(", builtins[expr->op]);
    for (uint32_t i = 0; i < expr->count; i++) {
        put(p, i ? ", " : "");
        put_promoted(p, expr->operands[i]);
    }
    put(p, text_starts_with(builtins[expr->op], "__sync") ? ")" : ", __ATOMIC_SEQ_CST)");
}

void put_call_like(Printer *p, const TreeExpr *expr) {
    if (expr->op == TREE_CALL) {
        put_call(p, expr);
    } else if (expr->op == TREE_ALLOCA) {
        put(p, "__builtin_alloca(");
        put_converted(p, expr->operands[0]);
        put(p, ")");
    } else if (builtins[expr->op]) {
        put_atomic(p, expr);
    } else {
        put_variadic(p, expr);
    }
}
