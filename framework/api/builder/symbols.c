/* The builder's life, its latched error, and what it declares: functions, globals and strings. */
#include "program.h"

#include <stdio.h>
#include <string.h>

#define MAX_PARAMETERS 65535

MtlcBuilder *mtlc_builder_create(void) {
    return calloc(1, sizeof(MtlcBuilder));
}

void mtlc_builder_destroy(MtlcBuilder *builder) {
    if (!builder)
        return;
    for (size_t i = 0; i < builder->functions.count; i++) {
        MtlcFn *fn = builder->functions.items[i];
        free(fn->ops.items);
        free(fn->blocks.items);
        free(fn->variables.items);
        free(fn->variable_names.slots);
        free(fn->label_names.slots);
    }
    free(builder->symbol_names.slots);
    free(builder->string_names.slots);
    free(builder->file_names.slots);
    free(builder->symbols.items);
    free(builder->functions.items);
    free(builder->values.items);
    free(builder->operands.items);
    free(builder->labels.items);
    free(builder->places.items);
    arena_destroy(&builder->arena);
    free(builder);
}

static bool check_labels(MtlcBuilder *builder) {
    for (size_t i = 0; i < builder->labels.count; i++) {
        const Label *label = &builder->labels.items[i];
        if (label->used && label->block == NO_INDEX)
            return builder_fail(builder, builder->functions.items[label->owner], label->place,
                                "the label '%s' is never defined", label->name);
    }
    return true;
}

MtlcModule *mtlc_builder_finish(MtlcBuilder *builder) {
    MtlcModule *module = NULL;
    if (mtlc_builder_ok(builder) && check_labels(builder))
        module = unit_from_program(builder);
    if (!module)
        mtlc_builder_destroy(builder);
    return module;
}

/* ---- Errors --------------------------------------------------------------------------------- */

void mtlc_builder_set_diagnostic_handler(MtlcBuilder *builder, MtlcDiagHandler handler,
                                         void *user_data) {
    if (builder) {
        builder->handler = handler;
        builder->user_data = user_data;
    }
}

int mtlc_builder_ok(const MtlcBuilder *builder) {
    return builder && !*builder->error;
}

int mtlc_fn_ok(const MtlcFn *fn) {
    return fn && !*fn->builder->error;
}

const char *mtlc_builder_error(const MtlcBuilder *builder) {
    return builder && *builder->error ? builder->error : NULL;
}

/* Allocates nothing, since the error may be that there is no memory. */
bool builder_fail(MtlcBuilder *builder, const MtlcFn *fn, int place, const char *format, ...) {
    if (*builder->error)
        return false;
    char *at = builder->error;
    if (place == NO_INDEX) {
        at = stpcpy(at, "mtlc: error: ");
    } else {
        const Location *where = &builder->places.items[place];
        at += sprintf(at, "%.128s:%zu:%zu: error: ", where->file, where->line, where->column);
    }
    if (fn)
        at += sprintf(at, "in function '%.128s': ", fn->name);
    va_list args;
    va_start(args, format);
    vsnprintf(at, sizeof(builder->error) - (size_t)(at - builder->error), format, args);
    va_end(args);
    if (builder->handler)
        builder->handler(builder->user_data, MTLC_DIAG_ERROR, builder->error);
    else
        fprintf(stderr, "%s\n", builder->error);
    return false;
}

bool builder_out_of_memory(MtlcBuilder *builder) {
    return builder_fail(builder, NULL, NO_INDEX, "out of memory");
}

#define FAIL(builder, ...) builder_fail((builder), NULL, NO_INDEX, __VA_ARGS__)

/* ---- Names ---------------------------------------------------------------------------------- */

static void *checked(MtlcBuilder *builder, void *memory) {
    if (!memory)
        builder_out_of_memory(builder);
    return memory;
}

Name *builder_name(MtlcBuilder *builder, const MtlcFn *fn, Names *names, const char *what,
                   const char *name) {
    if (name)
        return checked(builder, names_enter(names, &builder->arena, name, strlen(name)));
    builder_fail(builder, fn, fn ? fn->place : NO_INDEX, "the name of a %s is NULL", what);
    return NULL;
}

int builder_symbol(MtlcBuilder *builder, const MtlcFn *fn, const char *name) {
    Name *entry = builder_name(builder, fn, &builder->symbol_names, "function or global", name);
    if (!entry || entry->index != NO_INDEX)
        return entry ? entry->index : NO_INDEX;
    /* LLVM gives a first byte of 1 a meaning of its own. */
    if (*name == '\0' || *name == '\1' || text_starts_with(name, "llvm.") ||
        text_starts_with(name, OWN_PREFIX) || text_starts_with(name, ".L")) {
        builder_fail(builder, fn, fn ? fn->place : NO_INDEX, "the name '%s' is reserved", name);
        return NO_INDEX;
    }
    return entry->index = RECORD(builder, builder->symbols, (Symbol){.name = entry->text});
}

/* A name may be declared extern any number of times. Its one definition decides its type. */
static int declare(MtlcBuilder *builder, const char *name, Symbol declared) {
    int index = builder_symbol(builder, NULL, name);
    if (index == NO_INDEX)
        return NO_INDEX;
    Symbol *symbol = &builder->symbols.items[index];
    declared.name = symbol->name;
    if (symbol->kind != SYMBOL_UNDECLARED && symbol->kind != declared.kind)
        FAIL(builder, "'%s' is declared both as a function and as a global", name);
    else if (symbol->defined && declared.defined)
        FAIL(builder, "'%s' is defined twice", name);
    else if (symbol->kind == SYMBOL_UNDECLARED || declared.defined)
        *symbol = declared;
    return mtlc_builder_ok(builder) ? index : NO_INDEX;
}

/* ---- Functions ------------------------------------------------------------------------------ */

static bool check_passable(MtlcBuilder *builder, const char *name, const char *what,
                           const MtlcType *type) {
    return type_bits(type) ||
           FAIL(builder, "in function '%s': %s must be a scalar or a pointer, but its type is %s",
                name ? name : "", what, type_name(type));
}

static int declare_function(MtlcBuilder *builder, const char *name, MtlcType signature,
                            const MtlcType *const *params, bool defined) {
    const MtlcType *result = signature.fn_return_type;
    size_t count = signature.fn_param_count;
    if (!mtlc_builder_ok(builder) || (!(result && result->kind == MTLC_TYPE_VOID) &&
                                      !check_passable(builder, name, "the result", result)))
        return NO_INDEX;
    if (count > MAX_PARAMETERS) {
        FAIL(builder, "a function has more than the limit of %d parameters", MAX_PARAMETERS);
        return NO_INDEX;
    }
    for (size_t i = 0; i < count; i++)
        if (!check_passable(builder, name, "a parameter", params ? params[i] : NULL))
            return NO_INDEX;
    signature.kind = MTLC_TYPE_FUNCTION_POINTER;
    signature.fn_param_types =
        checked(builder, arena_copy(&builder->arena, params, count * sizeof(MtlcType *)));
    const MtlcType *type =
        checked(builder, arena_copy(&builder->arena, &signature, sizeof(signature)));
    return declare(builder, name, (Symbol){SYMBOL_FUNCTION, defined, .type = type});
}

static MtlcType signature_of(const MtlcType *result, size_t count, bool variadic) {
    return (MtlcType){
        .fn_return_type = (MtlcType *)result, .fn_param_count = count, .fn_is_variadic = variadic};
}

int mtlc_builder_declare_function(MtlcBuilder *builder, const char *name,
                                  const MtlcType *return_type, const char *const *param_names,
                                  const MtlcType *const *param_types, size_t param_count) {
    (void)param_names;
    return declare_function(builder, name, signature_of(return_type, param_count, false),
                            param_types, false) != NO_INDEX;
}

int mtlc_builder_declare_variadic(MtlcBuilder *builder, const char *name,
                                  const MtlcType *return_type, const MtlcType *const *param_types,
                                  size_t param_count) {
    return declare_function(builder, name, signature_of(return_type, param_count, true),
                            param_types, false) != NO_INDEX;
}

MtlcFn *mtlc_builder_function(MtlcBuilder *builder, const char *name, const MtlcType *return_type,
                              const char *const *param_names, const MtlcType *const *param_types,
                              size_t param_count, int is_extern) {
    int index = declare_function(builder, name, signature_of(return_type, param_count, false),
                                 param_types, !is_extern);
    if (index == NO_INDEX || is_extern)
        return NULL;
    MtlcFn *fn = checked(builder, arena_alloc(&builder->arena, 1, sizeof(*fn)));
    int number = fn ? RECORD(builder, builder->functions, fn) : NO_INDEX;
    if (number == NO_INDEX)
        return NULL;
    *fn = (MtlcFn){
        .builder = builder,
        .number = number,
        .symbol = index,
        .name = builder->symbols.items[index].name,
        .signature = builder->symbols.items[index].type,
        .place = NO_INDEX,
        .first_place = NO_INDEX,
    };
    (void)RECORD(builder, fn->blocks, (Block){0, NO_INDEX});
    for (size_t i = 0; i < param_count && mtlc_builder_ok(builder); i++) {
        const char *param = param_names && param_names[i] ? param_names[i] : "";
        MtlcValue value = fn_add_variable(fn, param_types[i]);
        Name *entry = builder_name(builder, fn, &fn->variable_names, "parameter", param);
        if (entry && *param && entry->index == NO_INDEX)
            entry->index = value;
    }
    return mtlc_builder_ok(builder) ? fn : NULL;
}

MtlcFn *mtlc_builder_kernel(MtlcBuilder *builder, const char *name, const char *const *param_names,
                            const MtlcType *const *param_types, size_t param_count) {
    MtlcFn *fn = mtlc_builder_function(builder, name, SCALAR(VOID), param_names, param_types,
                                       param_count, 0);
    if (fn)
        fn->is_kernel = true;
    return fn;
}

static int set_inlining(MtlcFn *fn, Inlining inlining) {
    if (mtlc_fn_ok(fn))
        fn->inlining = inlining;
    return mtlc_fn_ok(fn);
}

int mtlc_fn_set_inline(MtlcFn *fn) {
    return set_inlining(fn, INLINING_ALWAYS);
}

int mtlc_fn_set_noinline(MtlcFn *fn) {
    return set_inlining(fn, INLINING_NEVER);
}

/* ---- Data ----------------------------------------------------------------------------------- */

static bool check_global(MtlcBuilder *builder, const char *name, const MtlcType *type) {
    return mtlc_builder_ok(builder) &&
           (type_bytes(type) || FAIL(builder, "the global '%s' cannot have the type %s",
                                     name ? name : "", type_name(type)));
}

void mtlc_builder_global(MtlcBuilder *builder, const char *name, const MtlcType *type,
                         long long init_value, int is_extern) {
    if (!check_global(builder, name, type))
        return;
    declare(builder, name, (Symbol){SYMBOL_GLOBAL, !is_extern, .type = type, .number = init_value});
    if (init_value && !is_extern && !type_bits(type))
        FAIL(builder, "the global '%s' is an aggregate, and cannot start as %lld", name,
             init_value);
}

void mtlc_builder_global_bytes(MtlcBuilder *builder, const char *name, const MtlcType *type,
                               const void *bytes) {
    if (!check_global(builder, name, type))
        return;
    if (!bytes) {
        FAIL(builder, "the bytes of the global '%s' are NULL", name ? name : "");
        return;
    }
    size_t size = type_bytes(type);
    const char *copy = checked(builder, arena_copy(&builder->arena, bytes, size));
    declare(builder, name,
            (Symbol){SYMBOL_GLOBAL, true, .type = type, .bytes = copy, .size = size});
}

static MtlcValue symbol_value(MtlcFn *fn, ValueKind kind, int symbol) {
    return symbol == NO_INDEX ? MTLC_NO_VALUE
                              : fn_add_value(fn, (Value){.kind = kind, .symbol = symbol});
}

MtlcValue mtlc_global_ref(MtlcFn *fn, const char *name) {
    return mtlc_fn_ok(fn) ? symbol_value(fn, VALUE_GLOBAL, builder_symbol(fn->builder, fn, name))
                          : MTLC_NO_VALUE;
}

MtlcValue mtlc_function_address(MtlcFn *fn, const char *name) {
    return mtlc_fn_ok(fn) ? symbol_value(fn, VALUE_SYMBOL, builder_symbol(fn->builder, fn, name))
                          : MTLC_NO_VALUE;
}

MtlcValue mtlc_const_bytes(MtlcFn *fn, const void *bytes, size_t size) {
    if (!mtlc_fn_ok(fn) || (!bytes && !FN_FAIL(fn, "a string constant is NULL")))
        return MTLC_NO_VALUE;
    MtlcBuilder *builder = fn->builder;
    Name *entry =
        checked(builder, names_enter(&builder->string_names, &builder->arena, bytes, size));
    if (entry && entry->index == NO_INDEX)
        entry->index = RECORD(builder, builder->symbols,
                              (Symbol){SYMBOL_STRING, true, OWN_PREFIX "string",
                                       .bytes = entry->text, .size = size + 1});
    return symbol_value(fn, VALUE_SYMBOL, entry ? entry->index : NO_INDEX);
}

MtlcValue mtlc_const_string(MtlcFn *fn, const char *text) {
    return mtlc_const_bytes(fn, text, text ? strlen(text) : 0);
}

MtlcValue mtlc_gpu_workgroup_array(MtlcFn *fn, const MtlcType *element_type, size_t count) {
    const MtlcType *type = mtlc_type_array(element_type, count);
    if (!mtlc_fn_ok(fn) || (!type && !FN_FAIL(fn, "there can be no workgroup array of %zu of %s",
                                              count, type_name(element_type))))
        return MTLC_NO_VALUE;
    fn->builder->uses_gpu = true;
    return symbol_value(
        fn, VALUE_SYMBOL,
        RECORD(fn->builder, fn->builder->symbols,
               (Symbol){SYMBOL_WORKGROUP, true, OWN_PREFIX "workgroup", .type = type}));
}
