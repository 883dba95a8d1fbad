/* Reads a launch's description, one option at a time. */
#include "spec.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define MAX_BYTES 0x1p36L /* of one argument */
#define MAX_VALUE_BYTES 32768
#define MAX_ARGUMENTS 1024
#define MAX_REPEATS 100000
#define SPACE " \t\n"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

const MtlcOption spec_options[] = {
    {.name = "kernel",
     .help = "The kernel's name or C++ symbol. It may be left out if there is only one."},
    {.name = "device",
     .help = "The device's number, or part of its name. The default is the first."},
    {.name = "files", .type = MTLC_OPTION_PATHS, .help = "Files that file(NAME) may refer to."},
    {.name = "args",
     .type = MTLC_OPTION_LIST,
     .help = "The arguments, as in 'int n = 64', 'float x[n] = random()' and 'local int t[32]'."},
    {.name = "grid", .type = MTLC_OPTION_LIST, .help = "How many groups, in 1 to 3 dimensions."},
    {.name = "block", .type = MTLC_OPTION_LIST, .help = "How many threads a group has, likewise."},
    {.name = "shared", .help = "Bytes of dynamic shared memory, for CUDA's 'extern __shared__'."},
    {.name = "expect",
     .type = MTLC_OPTION_LIST,
     .help = "What buffers must hold afterwards, as in 'y = a * x[i] + y[i]'."},
    {.name = "reference",
     .type = MTLC_OPTION_PATH,
     .help = "A shared library whose 'void KERNEL(void **args)' computes the results on the CPU."},
    {.name = "baseline",
     .type = MTLC_OPTION_PATH,
     .help = "A .cl, .spv, .ptx or .cubin file whose kernel is to agree, and is timed in turn."},
    {.name = "tolerance",
     .help = "The relative error allowed in floats. The default is 1e-4, or 1e-2 for half and "
             "1e-10 for double."},
    {.name = "repeats",
     .help = "How many launches to time, by the device's clock. The default is 10."},
    {.name = "show", .type = MTLC_OPTION_LIST, .help = "Buffers to print afterwards."},
    {0},
};

static const Element elements[] = {
    {"char", 1, SIGNED, 0},       {"uchar", 1, UNSIGNED, 0},      {"short", 2, SIGNED, 0},
    {"ushort", 2, UNSIGNED, 0},   {"int", 4, SIGNED, 0},          {"uint", 4, UNSIGNED, 0},
    {"long", 8, SIGNED, 0},       {"ulong", 8, UNSIGNED, 0},      {"half", 2, FLOATING, 1e-2},
    {"float", 4, FLOATING, 1e-4}, {"double", 8, FLOATING, 1e-10},
};

static bool accept(const char **at, const char *token) {
    *at += strspn(*at, SPACE);
    bool found = text_starts_with(*at, token);
    *at += found ? strlen(token) : 0;
    return found;
}

static char *take_word(Spec *spec, const char **at) {
    *at += strspn(*at, SPACE);
    size_t length = strspn(*at, NAME_CHARACTERS);
    *at += length;
    return pool_printf(&spec->pool, "%.*s", (int)length, *at - length);
}

static const char *expect_end(Spec *spec, const char *at) {
    return at[strspn(at, SPACE)] ? pool_printf(&spec->pool, "unexpected '%s'", at) : NULL;
}

Argument *spec_find(const Spec *spec, const char *name) {
    for (size_t i = 0; i < spec->arguments.count; i++)
        if (text_equals(spec->arguments.items[i]->name, name))
            return spec->arguments.items[i];
    return NULL;
}

static const char *read_count(Spec *spec, const char **at, Number least, Number most,
                              size_t *count) {
    const char *error = NULL;
    Expression *formula = expression_parse(spec, at, KNOWS_VALUES, &error);
    Number value = formula ? expression_value(formula, 0, "", &error) : 0;
    if (!error && !(value >= least && value <= most && value == floorl(value)))
        error = pool_printf(&spec->pool, "%Lg is not a whole number from %.0Lf to %.0Lf", value,
                            least, most);
    *count = error ? 0 : (size_t)value;
    return error;
}

static const char *set_count(Spec *spec, const char *at, Number least, Number most, size_t *count) {
    const char *error = read_count(spec, &at, least, most, count);
    return error ? error : expect_end(spec, at);
}

/* contents = "file(" name ")" | "{" formula {"," formula} "}" | formula */
static const char *read_contents(Spec *spec, const char *at, const Argument *argument,
                                 Contents *contents) {
    const char *error = NULL;
    if (accept(&at, "file(")) {
        const char *name = pool_printf(&spec->pool, "%.*s", (int)strlen(at) - (*at != '\0'), at);
        for (size_t i = 0; i < spec->files.count; i++)
            if (text_equals(path_base(spec->files.items[i]), name))
                contents->file = spec->files.items[i];
        return contents->file ? NULL
                              : pool_printf(&spec->pool, "no entry of 'files' is named '%s'", name);
    }
    bool is_list = accept(&at, "{");
    VEC(Expression *) list = {0};
    /* Values are needed for the sizes, and so before any buffer is filled. */
    do
        VEC_PUSH(list,
                 expression_parse(spec, &at,
                                  argument->kind == ARGUMENT_BUFFER ? KNOWS_BUFFERS : KNOWS_INDEX,
                                  &error));
    while (is_list && !error && accept(&at, ","));
    pool_adopt(&spec->pool, list.items);
    *contents = is_list ? (Contents){.list = list.items, .list_count = list.count}
                        : (Contents){.formula = list.items[0]};
    if (!error && is_list && !accept(&at, "}"))
        error = "expected '}'";
    if (!error && is_list && list.count != argument->count)
        error = pool_printf(&spec->pool, "'%s' has %zu elements, but the list has %zu",
                            argument->name, argument->count, list.count);
    return error ? error : expect_end(spec, at);
}

static const char *read_type(Spec *spec, char *word, Argument *argument) {
    char *lanes = word + strcspn(word, "0123456789");
    if (*lanes && !words_contain("2 4 8 16", lanes))
        return "a vector has 2, 4, 8 or 16 lanes; one of 3 is laid out as 4 in OpenCL";
    argument->count = *lanes ? strtoul(lanes, NULL, 10) : 1;
    *lanes = '\0';
    Strings known = {0};
    for (size_t i = 0; i < COUNT_OF(elements); i++) {
        VEC_PUSH(known, elements[i].name);
        if (text_equals(word, elements[i].name))
            argument->element = &elements[i];
    }
    pool_adopt(&spec->pool, known.items);
    return argument->element ? NULL : text_unknown(&spec->pool, "type", word, &known);
}

/* argument = ["local" | "value"] type name ["[" count "]"] ["=" contents] */
static const char *add_argument(Spec *spec, const char *at) {
    Argument *argument = pool_alloc(&spec->pool, 1, sizeof(*argument));
    bool is_local = accept(&at, "local "), by_value = !is_local && accept(&at, "value ");
    const char *error = read_type(spec, take_word(spec, &at), argument);
    argument->name = take_word(spec, &at);
    if (error)
        return error;
    if (!*argument->name || text_equals(argument->name, "i") || spec_find(spec, argument->name))
        return "each argument needs a name of its own, other than 'i'";
    if (spec->arguments.count == MAX_ARGUMENTS)
        return "there are more than 1024 arguments";
    if (accept(&at, "[")) {
        size_t length = 0;
        Number bytes = by_value ? MAX_VALUE_BYTES : MAX_BYTES;
        error =
            read_count(spec, &at, 1, bytes / argument->count / argument->element->size, &length);
        if (error || !accept(&at, "]"))
            return error ? error : "expected ']'";
        argument->count *= length;
        argument->kind = by_value ? ARGUMENT_VALUE : is_local ? ARGUMENT_LOCAL : ARGUMENT_BUFFER;
    } else if (is_local) {
        return "a local argument needs a length";
    }
    error = !is_local && accept(&at, "=") ? read_contents(spec, at, argument, &argument->initial)
                                          : expect_end(spec, at);
    if (!error && argument->kind == ARGUMENT_VALUE)
        argument->bytes = contents_make(spec, argument, &argument->initial, &error);
    VEC_PUSH(spec->arguments, argument);
    return error;
}

static Argument *take_buffer(Spec *spec, const char **at, const char **error) {
    const char *name = take_word(spec, at);
    Argument *argument = spec_find(spec, name);
    if (argument && argument->kind == ARGUMENT_BUFFER)
        return argument;
    *error = pool_printf(&spec->pool, "no buffer is named '%s'", name);
    return NULL;
}

/* expectation = name "=" contents */
static const char *add_expectation(Spec *spec, const char *at) {
    const char *error = NULL;
    Argument *argument = take_buffer(spec, &at, &error);
    if (!argument)
        return error;
    if (argument->is_expected || !accept(&at, "="))
        return "write 'NAME = CONTENTS', once for each buffer";
    argument->is_expected = true;
    return read_contents(spec, at, argument, &argument->expected);
}

static const char *add_shown(Spec *spec, const char *at) {
    const char *error = NULL;
    Argument *argument = take_buffer(spec, &at, &error);
    if (argument)
        argument->is_shown = true;
    return error ? error : expect_end(spec, at);
}

static const char *add_dimension(Spec *spec, const char *at, size_t *sizes, size_t *rank) {
    return *rank == 3 ? "there are at most 3 dimensions"
                      : set_count(spec, at, 1, INT32_MAX, &sizes[(*rank)++]);
}

static const char *set_tolerance(Spec *spec, const char *text) {
    char *end = NULL;
    spec->tolerance = strtod(text, &end);
    return !*end && spec->tolerance >= 0 ? NULL : "expected a number that is 0 or more";
}

const char *spec_set(Spec *spec, const char *key, const char *text) {
    const struct {
        const char *key, **field;
    } texts[] = {{"kernel", &spec->kernel},
                 {"device", &spec->device},
                 {"baseline", &spec->baseline},
                 {"reference", &spec->reference},
                 {"metrics", &spec->metrics}};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (text_equals(key, texts[i].key)) {
            *texts[i].field = text;
            return NULL;
        }
    }
    if (text_equals(key, "files")) {
        VEC_PUSH(spec->files, text);
        return NULL;
    }
    // clang-format off
    return text_equals(key, "args")      ? add_argument(spec, text)
         : text_equals(key, "expect")    ? add_expectation(spec, text)
         : text_equals(key, "show")      ? add_shown(spec, text)
         : text_equals(key, "grid")      ? add_dimension(spec, text, spec->grid, &spec->grid_rank)
         : text_equals(key, "block")     ? add_dimension(spec, text, spec->block, &spec->block_rank)
         : text_equals(key, "shared")    ? set_count(spec, text, 0, INT32_MAX, &spec->shared)
         : text_equals(key, "repeats")   ? set_count(spec, text, 0, MAX_REPEATS, &spec->repeats)
         : text_equals(key, "tolerance") ? set_tolerance(spec, text)
         : "there is no such option";
    // clang-format on
}

const char *spec_missing(const Spec *spec) {
    return !spec->grid_rank ? "grid" : !spec->block_rank ? "block" : NULL;
}

void spec_destroy(Spec *spec) {
    free(spec->arguments.items);
    free(spec->files.items);
    pool_destroy(&spec->pool);
}

static void read_file(Spec *spec, const Argument *argument, const char *path, void *bytes,
                      const char **error) {
    size_t size = argument->count * argument->element->size;
    Buffer file = {0};
    bool was_read = buffer_read_file(&file, path, size + 1);
    if (!was_read && errno != EFBIG)
        *error = pool_printf(&spec->pool, "cannot read %s: %s", path, strerror(errno));
    else if (!was_read || file.size != size)
        *error = pool_printf(&spec->pool, "%s must hold exactly %zu bytes", path, size);
    else
        memcpy(bytes, file.data, size);
    free(file.data);
}

void *contents_make(Spec *spec, const Argument *argument, const Contents *contents,
                    const char **error) {
    void *bytes = calloc(argument->count, argument->element->size);
    const char *fault = bytes ? NULL : "there is not enough memory";
    pool_adopt(&spec->pool, bytes);
    if (bytes && contents->file)
        read_file(spec, argument, contents->file, bytes, &fault);
    for (size_t i = 0; !fault && (contents->formula || contents->list) && i < argument->count;
         i++) {
        const Expression *formula = contents->list ? contents->list[i] : contents->formula;
        element_set(argument->element, bytes, i,
                    expression_value(formula, i, argument->name, &fault));
        if (fault)
            fault = pool_printf(&spec->pool, "%s where i is %zu", fault, i);
    }
    if (fault)
        *error = pool_printf(&spec->pool, "'%s': %s", argument->name, fault);
    return fault ? NULL : bytes;
}
