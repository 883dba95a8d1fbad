/* What differs for a verifier, which gets no libgnat: checks and assertions become properties, each
 * `raise` gets a property that it is handled, and the program starts from a main of our own. */
#include "lower.h"

#include <ctype.h>
#include <string.h>

#define ASSERTION_FAILURE "system__assertions__raise_assert_failure"
#define CHECK_PREFIX "__gnat_rcheck_"
/* The models' side of this is in gnat.h. */
#define REPORTED_SITE (-1)
/* Each element of an unknown array has an assumption of its own, up to this size. */
#define MAX_VALID_ARRAY_BITS (INT64_C(4096) * 8)

/* Where the class or the message is not just the check's name in lower case. */
static const struct {
    const char *name, *class_name, *message;
} checks[] = {
    {"access check", NULL, "access check failed"},
    {"accessibility check", NULL, "accessibility check failed"},
    {"discriminant check", NULL, "discriminant check failed"},
    {"index check", NULL, "index check failed"},
    {"length check", NULL, "length check failed"},
    {"overflow check", NULL, "overflow check failed"},
    {"range check", NULL, "range check failed"},
    {"tag check", NULL, "tag check failed"},
    {"divide by zero", "division by zero"},
    {"invalid data", "validity check"},
    {"null not allowed", "access check", "null-exclusion check failed"},
    {"null access parameter", "access check", "access parameter is null"},
    {"access before elaboration", "elaboration check"},
    {"implicit return", NULL, "implicit return with No_Return"},
    {"finalize raised exception", NULL, "finalize/adjust raised exception"},
};

/* By what GNAT's message for a failed assertion contains. */
static const char *const assertion_classes[][2] = {
    {"precondition f", "precondition"},          {"postcondition f", "postcondition"},
    {"Precondition f", "precondition"},          {"Postcondition f", "postcondition"},
    {"Predicate failed at ", "predicate"},       {"Loop_Invariant failed at ", "loop invariant"},
    {"Loop_Variant failed at ", "loop variant"}, {"invariant from ", "type invariant"},
    {"contract case", "contract case"},
};

static void state(Lower *lower, LLVMValueRef holds, const char *class_name,
                  const char *description) {
    LLVMValueRef arguments[] = {value_cast(lower, holds, lower->i32, false),
                                constant_text(lower, class_name),
                                constant_text(lower, description)};
    call_external(lower, "__mtlc_check", NULL, arguments, 3, NULL);
}

static void assume(Lower *lower, LLVMValueRef holds) {
    holds = value_cast(lower, holds, lower->i32, false);
    call_external(lower, "__VERIFIER_assume", NULL, &holds, 1, NULL);
}

/* ---- Raising -------------------------------------------------------------------------------- */

static void set_site(Lower *lower, int64_t site) {
    LLVMBuildStore(lower->builder, LLVMConstInt(lower->i32, (uint64_t)site, true),
                   symbol_external(lower, "__gnat_model_site", lower->i32));
}

static int64_t add_site(Lower *lower, const Node *call, const char *exception) {
    VEC_PUSH(lower->sites, (Site){call, exception});
    return (int64_t)lower->sites.count;
}

/* The models' Raised. */
static LLVMTypeRef raised_type(const Lower *lower) {
    LLVMTypeRef fields[] = {lower->ptr, lower->ptr, lower->i32, lower->i32};
    return LLVMStructTypeInContext(lower->context, fields, COUNT_OF(fields), false);
}

/* An exception that is known in full is a row of one table, with its message in one text, since
 * CBMC by default has room for only 256 objects. */
static void raise_known(Lower *lower, const Node *call, const char *exception, const char *message,
                        int64_t site) {
    if (!lower->raise_table) {
        lower->raise_table = LLVMAddGlobal(lower->module, lower->i8, "");
        lower->raise_text = LLVMAddGlobal(lower->module, lower->i8, "");
    }
    LLVMValueRef start = constant_i64(lower, (int64_t)lower->messages.size);
    LLVMValueRef row = constant_i64(lower, (int64_t)lower->raises.count);
    LLVMValueRef fields[] = {symbol_external(lower, exception, lower->i8),
                             LLVMConstGEP2(lower->i8, lower->raise_text, &start, 1),
                             LLVMConstInt(lower->i32, strlen(message), false),
                             LLVMConstInt(lower->i32, (uint64_t)site, true)};
    buffer_printf(&lower->messages, "%s\n", message);
    VEC_PUSH(lower->raises,
             LLVMConstStructInContext(lower->context, fields, COUNT_OF(fields), false));
    LLVMValueRef raised = LLVMConstGEP2(raised_type(lower), lower->raise_table, &row, 1);
    call_external(lower, "__gnat_reraise_zcx", NULL, &raised, 1, call->operands[CALL_PAD]);
}

static void fill_table(Lower *lower, LLVMValueRef stand_in, const char *name, LLVMValueRef value) {
    LLVMValueRef table = LLVMAddGlobal(lower->module, LLVMTypeOf(value), name);
    LLVMSetInitializer(table, value);
    LLVMSetLinkage(table, LLVMInternalLinkage);
    LLVMSetGlobalConstant(table, true);
    LLVMReplaceAllUsesWith(stand_in, table);
    LLVMDeleteGlobal(stand_in);
}

static const Node *stripped(const Node *node) {
    while (node->kind != NODE_VAR_DECL && node->kind != NODE_CONSTRUCTOR && node->count &&
           node->operands[0])
        node = node->operands[0];
    return node;
}

/* The message of the failed assertion that a block ends with, if that is a literal. The block puts
 * it into a fat pointer first. */
static const char *literal_message(Lower *lower, const Node *block) {
    const Node *call = block->count ? block->operands[block->count - 1] : NULL;
    const Node *callee = call && call->kind == NODE_CALL ? call_callee(call) : NULL;
    if (!callee || !text_equals(node_symbol(callee), ASSERTION_FAILURE))
        return NULL;
    const char *message = NULL;
    for (size_t i = 0; i + 1 < block->count; i++) {
        const Node *statement = block->operands[i];
        if (statement->kind != NODE_ASSIGN ||
            stripped(statement->operands[1]) != call->operands[CALL_ARGUMENTS])
            continue;
        const Node *value = stripped(statement->operands[2]);
        if (value->kind == NODE_STRING_CST)
            message = pool_printf(&lower->pool, "%.*s", (int)value->value, value->name);
        else if (!node_has(value, IS_STATIC))
            return NULL;
    }
    return message;
}

/* True if the exception has been raised too. */
static bool lower_assertion(Lower *lower, const Node *call) {
    const char *literal = literal_message(lower, lower->frame.block);
    const char *message = literal ? literal : "", *class_name = "assertion";
    for (size_t i = 0; i < COUNT_OF(assertion_classes); i++)
        if (strstr(message, assertion_classes[i][0]))
            class_name = assertion_classes[i][1];
    /* Where the user gave no message, GNAT's only repeats the class and the place. */
    bool is_own = *message && !strstr(message, ".adb:") && !strstr(message, ".ads:");
    if (text_starts_with(message, "Assume failed at "))
        assume(lower, LLVMConstNull(lower->i1));
    else
        state(lower, LLVMConstNull(lower->i1), class_name,
              is_own ? pool_printf(&lower->pool, "%s: %s", class_name, message) : class_name);
    if (literal)
        raise_known(lower, call, "ada__assertions__assertion_error", literal, REPORTED_SITE);
    else
        set_site(lower, REPORTED_SITE);
    return literal != NULL;
}

/* GCC may give a check the line on which its statement starts. The message has the check's own. */
static void locate_check(Lower *lower, const Node *call, const char *file, int64_t line) {
    if (!call->file || !text_ends_with(call->file, file) || line <= 0 || line == call->line)
        return;
    Node *place = pool_alloc(&lower->pool, 1, sizeof(Node));
    *place = (Node){.line = (unsigned)line, .file = call->file};
    debug_locate(lower, place);
}

/* `name` is like CE_Range_Check. */
static void raise_for_check(Lower *lower, const Node *call, const char *name) {
    const char *exception = *name == 'C'   ? "constraint_error"
                            : *name == 'P' ? "program_error"
                                           : "storage_error";
    char *words = pool_printf(&lower->pool, "%s", name + strlen("CE_"));
    if (text_ends_with(words, "_ext"))
        words[strlen(words) - strlen("_ext")] = '\0';
    for (char *at = words; *at; at++)
        *at = (char)(*at == '_' ? ' ' : tolower((unsigned char)*at));
    const char *class_name = words, *message = words;
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        if (text_equals(checks[i].name, words)) {
            class_name = checks[i].class_name ? checks[i].class_name : words;
            message = checks[i].message ? checks[i].message : words;
        }
    }
    bool is_check = !text_starts_with(words, "explicit") && !text_starts_with(words, "finalize");
    const Node *file = stripped(call->operands[CALL_ARGUMENTS]),
               *line = call->operands[CALL_ARGUMENTS + 1];
    if (file->kind == NODE_STRING_CST && *file->name) {
        message =
            pool_printf(&lower->pool, "%s:%lld %s", file->name, (long long)line->value, message);
        locate_check(lower, call, file->name, line->value);
    }
    if (is_check)
        state(lower, LLVMConstNull(lower->i1), class_name, class_name);
    raise_known(lower, call, exception, message,
                is_check ? REPORTED_SITE : add_site(lower, call, exception));
}

bool verifier_lower_call(Lower *lower, const Node *call) {
    const Node *callee = call_callee(call);
    const char *name = callee ? node_symbol(callee) : "";
    if (text_starts_with(name, CHECK_PREFIX)) {
        raise_for_check(lower, call, name + strlen(CHECK_PREFIX));
        return true;
    }
    /* libgnat's static hash tables are zero already, and clearing one would outlast any --unwind.
     */
    if (strstr(name, "__TtableBIP") && lower->frame.definition.unit->role == ROLE_RUNTIME &&
        strstr(node_symbol(lower->frame.definition.node), "___elab"))
        return true;
    if (text_equals(name, ASSERTION_FAILURE))
        return lower_assertion(lower, call);
    if (words_contain("ada__assertions__assert ada__assertions__assert__2", name)) {
        LLVMValueRef holds = value_condition(lower, call->operands[CALL_ARGUMENTS]);
        state(lower, holds, "assertion", "assertion");
    } else if (words_contain("__gnat_raise_exception ada__exceptions__raise_exception", name)) {
        const Node *exception = stripped(call->operands[CALL_ARGUMENTS]);
        set_site(lower, add_site(lower, call,
                                 node_has(exception, IS_STATIC) ? node_symbol(exception) : NULL));
    }
    return false;
}

static LLVMValueRef begin_function(Lower *lower, const char *name, LLVMTypeRef type,
                                   const Node *where) {
    Node *node = pool_alloc(&lower->pool, 1, sizeof(Node));
    *node = (Node){NODE_FUNCTION_DECL, IS_PUBLIC,    where->line,
                   where->column,      .name = name, .file = where->file};
    LLVMValueRef function = symbol_external(lower, name, type);
    function_begin(lower, (Definition){node, lower->units->items[0]}, function);
    return function;
}

/* The models call this with the site of an exception that nothing handled. */
static void add_site_report(Lower *lower) {
    LLVMTypeRef type =
        LLVMFunctionType(LLVMVoidTypeInContext(lower->context), &lower->i32, 1, false);
    const Node nowhere = {0};
    LLVMValueRef site =
        LLVMGetParam(begin_function(lower, "__gnat_model_unhandled", type, &nowhere), 0);
    for (size_t i = 0; i < lower->sites.count; i++) {
        const Site *raise = &lower->sites.items[i];
        debug_locate(lower, raise->call);
        LLVMValueRef number = LLVMConstInt(lower->i32, i + 1, false);
        state(lower, LLVMBuildICmp(lower->builder, LLVMIntNE, site, number, ""),
              "unhandled exception",
              raise->exception
                  ? pool_printf(&lower->pool, "unhandled exception %s", raise->exception)
                  : "unhandled exception");
    }
    LLVMBuildRetVoid(lower->builder);
    function_end(lower);
}

/* ---- Unknown values ------------------------------------------------------------------------- */

static void assume_valid(Lower *lower, const Place *place) {
    const Node *type = place->type;
    for (size_t i = 0; type->kind == NODE_RECORD_TYPE && i < type->count; i++) {
        Node *field = type->operands[i];
        Place part = place_offset(lower, *place, field->value);
        part.type = field->type;
        part.size = field->size;
        if (field->value >= 0 && field->size > 0)
            assume_valid(lower, &part);
    }
    bool has_elements =
        type->kind == NODE_ARRAY_TYPE && type->type->size > 0 && type->size <= MAX_VALID_ARRAY_BITS;
    for (int64_t at = 0; has_elements && at + type->type->size <= type->size;
         at += type->type->size) {
        Place element = place_offset(lower, *place, at);
        element.type = type->type;
        element.size = type->type->size;
        assume_valid(lower, &element);
    }
    if (type_is_aggregate(type) || type->count < 2)
        return;
    LLVMValueRef value = memory_load(lower, place);
    LLVMValueRef low = value_as(lower, type->operands[0], LLVMTypeOf(value));
    LLVMValueRef span =
        LLVMConstSub(value_as(lower, type->operands[type->count - 1], LLVMTypeOf(value)), low);
    assume(lower, LLVMBuildICmp(lower->builder, LLVMIntULE,
                                LLVMBuildSub(lower->builder, value, low, ""), span, ""));
}

void verifier_finish_call(Lower *lower, const Node *call) {
    const Node *callee = call_callee(call);
    Node *target = call->operands[CALL_TARGET];
    if (!target || !callee || symbol_definition(lower, callee) || !callee->file ||
        text_starts_with(callee->file, GNAT_SOURCES))
        return;
    Place place = place_of(lower, target);
    place.type = call->operands[CALL_SIGNATURE]->operands[0]->type;
    assume_valid(lower, &place);
}

static Node *node_create(Lower *lower, Node node, Node *operand) {
    Node *made = pool_alloc(&lower->pool, 1, sizeof(Node));
    *made = node;
    made->operands = pool_alloc(&lower->pool, node.count + 1, sizeof(Node *));
    made->operands[0] = operand;
    return made;
}

/* Any valid value of a parameter's type. One that is passed by reference gets an object. */
static Node *unknown_argument(Lower *lower, const Node *parameter) {
    bool indirect = parameter->type->kind == NODE_REFERENCE_TYPE;
    Node *type = indirect ? parameter->type->type : parameter->type;
    bool is_fat = type->kind == NODE_RECORD_TYPE && type->count &&
                  text_equals(type->operands[0]->name, "P_ARRAY");
    if (type->size < 0 || is_fat || type_is_pointer(type))
        lower_refuse(lower,
                     "an unknown value for the parameter '%s', whose size is not fixed or which "
                     "is an access; call the subprogram from a main without parameters",
                     parameter->name);
    Node *variable = node_create(lower,
                                 (Node){NODE_VAR_DECL, .line = parameter->line,
                                        .align = type->align, .type = type, .name = parameter->name,
                                        .file = parameter->file, .size = type->size},
                                 NULL);
    Place place = place_of(lower, variable);
    call_external(lower, "__VERIFIER_nondet_memory", NULL,
                  (LLVMValueRef[]){place.address, constant_i64(lower, type->size / 8)}, 2, NULL);
    assume_valid(lower, &place);
    return indirect
               ? node_create(lower, (Node){NODE_ADDR_EXPR, .count = 1, .type = parameter->type},
                             variable)
               : variable;
}

/* ---- The start of the program --------------------------------------------------------------- */

static bool is_absent(const Lower *lower, const Node *node) {
    if (node->kind == NODE_SSA_NAME)
        return node->described != NULL;
    if (node_has(node, IS_STATIC)) {
        const Definition *definition = symbol_definition(lower, node);
        return !definition || text_equals(node_symbol(node), "ada_main___elabb");
    }
    for (size_t i = 0; node->kind != NODE_FIELD_DECL && i < node->count; i++)
        if (node->operands[i] && is_absent(lower, node->operands[i]))
            return true;
    return false;
}

static void call_binders(Lower *lower, const char *name) {
    for (size_t i = 0; i < lower->definitions.count; i++) {
        const Definition *definition = &lower->definitions.items[i];
        if (definition->unit->role == ROLE_BINDER &&
            text_equals(node_symbol(definition->node), name)) {
            LLVMValueRef function = symbol_address(lower, definition->node);
            call_emit(lower, LLVMGlobalGetValueType(function), function, NULL, 0, NULL);
        }
    }
}

bool verifier_skips(Lower *lower, const Node *statement) {
    const Node *block = lower->frame.block, *last = block->operands[block->count - 1];
    if (lower->frame.definition.unit->role != ROLE_BINDER)
        return statement->kind == NODE_ASSIGN && last->kind == NODE_CALL &&
               last->count > CALL_ARGUMENTS &&
               stripped(statement->operands[1]) == last->operands[CALL_ARGUMENTS] &&
               literal_message(lower, block);
    if ((statement->kind != NODE_ASSIGN && statement->kind != NODE_CALL) ||
        !is_absent(lower, statement))
        return false;
    const Node *callee = statement->kind == NODE_CALL ? call_callee(statement) : NULL;
    if (callee && node_has(callee, IS_BUILTIN))
        return false;
    if (callee && text_equals(node_symbol(callee), "system__standard_library__adafinal")) {
        call_binders(lower, "ada_main__finalize_library");
        call_external(lower, "__gnat_model_close_files", NULL, NULL, 0, NULL);
    }
    Node *target = statement->operands[1];
    if (target && target->kind == NODE_SSA_NAME)
        target->described = target;
    return true;
}

static void call_main_subprogram(Lower *lower, Node *subprogram) {
    const Node *parameters = subprogram->operands[1]->operands[2];
    Node *call =
        node_create(lower, (Node){NODE_CALL, .count = CALL_ARGUMENTS + parameters->count}, NULL);
    Node *pointer = node_create(lower, (Node){NODE_POINTER_TYPE, .size = 64}, NULL);
    call->operands[CALL_CALLEE] =
        node_create(lower, (Node){NODE_ADDR_EXPR, .count = 1, .type = pointer}, subprogram);
    call->operands[CALL_SIGNATURE] = subprogram->operands[3];
    for (size_t i = 0; i < parameters->count; i++)
        call->operands[CALL_ARGUMENTS + i] = unknown_argument(lower, parameters->operands[i]);
    /* A main function gives the exit status. */
    Node *result = subprogram->operands[3]->operands[0]->type;
    if (!parameters->count && result->kind == NODE_INTEGER_TYPE)
        call->operands[CALL_TARGET] =
            node_create(lower, (Node){NODE_SSA_NAME, .type = result}, NULL);
    call_lower(lower, call);
    if (call->operands[CALL_TARGET])
        LLVMBuildStore(lower->builder, value_as(lower, call->operands[CALL_TARGET], lower->i32),
                       symbol_external(lower, "gnat_exit_status", lower->i32));
}

void verifier_add_main(Lower *lower) {
    Node *subprogram = NULL;
    const Node *root = unit_root(lower->options.main);
    for (size_t i = 0; i < root->count; i++) {
        Node *node = root->operands[i];
        if (node->kind == NODE_FUNCTION_DECL && !node_has(node, IS_EXTERNAL) &&
            text_starts_with(node_symbol(node), "_ada_"))
            subprogram = node;
    }
    if (lower->options.weak_main && !(subprogram && subprogram->operands[3]->count == 1))
        return;
    const Node nowhere = {0};
    LLVMValueRef function =
        begin_function(lower, "main", LLVMFunctionType(lower->i32, NULL, 0, false),
                       subprogram ? subprogram : &nowhere);
    if (lower->options.weak_main)
        LLVMSetLinkage(function, LLVMWeakAnyLinkage);
    call_binders(lower, "adainit");
    if (subprogram)
        call_main_subprogram(lower, subprogram);
    call_binders(lower, "adafinal");
    LLVMBuildRet(lower->builder,
                 LLVMBuildLoad2(lower->builder, lower->i32,
                                symbol_external(lower, "gnat_exit_status", lower->i32), ""));
    function_end(lower);
}

void verifier_finish(Lower *lower) {
    add_site_report(lower);
    if (!lower->raise_table)
        return;
    fill_table(lower, lower->raise_table, "ada_raises",
               LLVMConstArray2(raised_type(lower), lower->raises.items, lower->raises.count));
    fill_table(lower, lower->raise_text, "ada_messages",
               LLVMConstStringInContext2(lower->context, lower->messages.data, lower->messages.size,
                                         false));
}
