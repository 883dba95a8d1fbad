/* Reading a matrix. What it says of the variants is known before any plugin is loaded: how many
 * there are, which is whose control, and that no two write the same file. */
#include "matrix.h"

#include <limits.h>
#include <string.h>

#define MAX_FIELDS 64
#define NO_VALUES SIZE_MAX /* a variant in which every axis is empty */

bool matrix_is_results_file(const char *path) {
    return words_contain(".txt .csv .json .html", path_extension(path));
}

bool matrix_lay_out(Matrix *matrix) {
    matrix->count = 1;
    matrix->control = 0;
    for (int programs = 0; programs <= 1; programs++) {
        matrix->configs = matrix->count;
        for (size_t i = matrix->axis_count; i-- > 0;) {
            Axis *axis = &matrix->axes[i];
            if (axis->is_program != programs)
                continue;
            if (axis->count > MATRIX_MAX_VARIANTS / matrix->count)
                return false;
            axis->stride = matrix->count;
            matrix->count *= axis->count;
            matrix->control += programs ? 0 : axis->control * axis->stride;
        }
    }
    return true;
}

const AxisValue *matrix_value(const Axis *axis, size_t variant) {
    return &axis->values[variant / axis->stride % axis->count];
}

size_t matrix_control(const Matrix *matrix, size_t variant) {
    return variant - variant % matrix->configs + matrix->control;
}

const char *matrix_describe(Pool *pool, const Matrix *matrix, size_t variant) {
    Buffer text = {0};
    for (size_t i = 0; i < matrix->axis_count; i++)
        buffer_printf(&text, "%s%s=%s", i ? " " : "", matrix->axes[i].name,
                      matrix_value(&matrix->axes[i], variant)->label);
    pool_adopt(pool, text.data);
    return buffer_text(&text);
}

static Axis *axis_find(const Matrix *matrix, const char *name) {
    for (size_t i = 0; i < matrix->axis_count; i++)
        if (text_equals(matrix->axes[i].name, name))
            return &matrix->axes[i];
    return NULL;
}

/* Text on one line. The empty value is called "none". */
static const char *label_of(Pool *pool, const char *text) {
    Buffer label = {0};
    for (const char **word = pool_split(pool, text, " \t\r\n"); *word; word++)
        buffer_printf(&label, "%s%s", label.size ? " " : "", *word);
    return label.size ? pool_adopt(pool, label.data) : "none";
}

static const AxisValue *value_find(const AxisValue *values, size_t count, const char *label) {
    for (size_t i = 0; i < count; i++)
        if (text_equals(values[i].label, label))
            return &values[i];
    return NULL;
}

static int compare_labels(const void *a, const void *b) {
    return strcmp(((const AxisValue *)a)->label, ((const AxisValue *)b)->label);
}

static const AxisValue *declared_find(const Axis *axis, const char *label) {
    return bsearch(&(AxisValue){.label = label}, axis->sorted, axis->declared_count,
                   sizeof(AxisValue), compare_labels);
}

static bool refuse_label(Pool *pool, const Axis *axis, const char *label, Location where) {
    Strings known = {.count = axis->declared_count};
    known.items = pool_alloc(pool, known.count, sizeof(*known.items));
    for (size_t i = 0; i < known.count; i++)
        known.items[i] = axis->declared[i].label;
    return diag_unknown(where, pool_printf(pool, "value of '%s'", axis->name), label, &known);
}

bool matrix_check_when(Reader *reader, const Node *name, const Node *wanted) {
    const Axis *axis = axis_find(reader->run->matrix, name->text);
    if (!axis)
        return true;
    for (const char **text = node_texts(reader->pool, wanted); *text; text++)
        if (!declared_find(axis, label_of(reader->pool, *text)))
            return refuse_label(reader->pool, axis, *text, wanted->where);
    const AxisValue *value = matrix_value(axis, reader->variant);
    return !value->undeclared || refuse_label(reader->pool, axis, value->label, NOWHERE);
}

/* ---- Binding -------------------------------------------------------------------------------- */

/* --set as a map. Where a name comes twice, the later value wins. */
static const Node *given_params(Pool *pool, const Pairs *params) {
    Node *map = pool_alloc(pool, 1, sizeof(*map));
    *map = (Node){.kind = NODE_MAP, .count = params->count};
    map->keys = pool_alloc(pool, params->count, sizeof(const Node *));
    map->items = pool_alloc(pool, params->count, sizeof(const Node *));
    for (size_t i = 0; i < params->count; i++) {
        const char *name = params->items[i].key;
        map->keys[i] = node_create_text(pool, name, NOWHERE);
        map->items[i] = node_create_text(pool, pairs_get(params, name), NOWHERE);
    }
    return map;
}

bool matrix_bind(Reader *reader, Scope *scope, const Matrix *matrix, size_t variant) {
    Pool *pool = reader->pool;
    const Node *given = given_params(pool, &reader->run->request->params);
    const Node *empty = node_create_text(pool, "", NOWHERE);
    scope->path = matrix->path;
    scope->root = matrix->root;
    reader->variant = variant;

    VEC(Param) fixed = {0};
    for (size_t i = 0; i < matrix->axis_count; i++) {
        const Axis *axis = &matrix->axes[i];
        const Node *node = variant == NO_VALUES ? empty : matrix_value(axis, variant)->node;
        uint64_t bit = (uint64_t)1 << i;
        VEC_PUSH(fixed, param_create(axis->name,
                                     node->kind == NODE_MAP ? node_get(node, "name") : node, bit));
        for (size_t j = 0; j < axis->fields.count; j++) {
            const char *name = pool_printf(pool, "%s.%s", axis->name, axis->fields.items[j]);
            const Node *field = node_get(given, name);
            field = field ? field : node_get(node, axis->fields.items[j]);
            VEC_PUSH(fixed, param_create(name, field ? field : empty, bit));
        }
    }
    scope->params = pool_adopt(pool, fixed.items);
    scope->param_count = fixed.count;
    return params_bind(reader, scope, given);
}

bool matrix_output(Reader *reader, const Scope *scope, const char **path) {
    *path = reader->run->request->output;
    if (*path && node_is_empty(node_get(scope->root, "matrix")))
        return true;
    const Node *node =
        *path ? node_create_text(reader->pool, *path, NOWHERE) : node_get(scope->root, "output");
    if (node_is_empty(node))
        return true;
    node = params_substitute(reader, scope, node);
    if (!node || (!node_is_empty(node) && !node_expect(node, NODE_TEXT, "'output'")))
        return false;
    if (!node_is_empty(node) && strlen(node->text) >= PATH_MAX)
        return diag_error(node->where, "the output's name is longer than a path can be");
    if (!node_is_empty(node))
        *path = text_equals(node->text, "-") ? node->text : params_path(reader->pool, node);
    return true;
}

/* ---- Axes ----------------------------------------------------------------------------------- */

static bool declare_fields(Pool *pool, Axis *axis, const Node *values) {
    Strings fields = {0};
    for (size_t i = 0; i < values->count && fields.count <= MAX_FIELDS; i++) {
        const Node *value = values->items[i];
        for (size_t j = 0; value->kind == NODE_MAP && j < value->count; j++) {
            size_t at = 0;
            while (at < fields.count && !text_equals(fields.items[at], value->keys[j]->text))
                at++;
            if (at == fields.count && at <= MAX_FIELDS)
                VEC_PUSH(fields, value->keys[j]->text);
        }
    }
    pool_adopt(pool, fields.items);
    axis->fields = fields;
    return fields.count <= MAX_FIELDS ||
           diag_error(values->where, "more than the limit of %d fields", MAX_FIELDS);
}

/* The names, which params may use, come before the values, which may use params. */
static bool declare_axes(Pool *pool, Matrix *matrix, const Node *map) {
    if (!node_expect(map, NODE_MAP, "'matrix'"))
        return false;
    if (map->count > MATRIX_MAX_AXES)
        return diag_error(map->where, "more than the limit of %d axes", MATRIX_MAX_AXES);
    matrix->axes = pool_alloc(pool, map->count, sizeof(Axis));
    matrix->axis_count = map->count;
    for (size_t i = 0; i < map->count; i++) {
        const Node *key = map->keys[i], *values = map->items[i];
        matrix->axes[i].name = key->text;
        if (!*key->text || strpbrk(key->text, "=}"))
            return diag_error(key->where, "an axis needs a name without '=' or '}'");
        if (values->kind == NODE_MAP)
            return diag_error(values->where, "the values of '%s' must be a list", key->text);
        if (values->count > MATRIX_MAX_VARIANTS)
            return diag_error(values->where, "'%s' has more than the limit of %d values", key->text,
                              MATRIX_MAX_VARIANTS);
        if (!declare_fields(pool, &matrix->axes[i], values))
            return false;
    }
    return true;
}

static bool value_create(Pool *pool, const Node *node, AxisValue *value) {
    const Node *name = node->kind == NODE_MAP ? node_get(node, "name") : node;
    if (node->kind == NODE_MAP && (node_is_empty(name) || name->kind != NODE_TEXT))
        return diag_error(node->where, "a value that is a map needs a 'name'");
    if (node->kind != NODE_LIST) {
        *value = (AxisValue){.label = label_of(pool, name->text), .node = node};
        return true;
    }
    Buffer joined = {0};
    for (size_t i = 0; i < node->count; i++)
        buffer_printf(&joined, "%s%s", i ? "," : "", node->items[i]->text);
    Node *list = pool_alloc(pool, 1, sizeof(*list));
    *list = *node;
    list->text = label_of(pool, buffer_text(&joined));
    free(joined.data);
    *value = (AxisValue){.label = list->text, .node = list};
    return true;
}

static bool check_distinct(Pool *pool, Axis *axis) {
    AxisValue *sorted = pool_alloc(pool, axis->count, sizeof(*sorted));
    memcpy(sorted, axis->values, axis->count * sizeof(*sorted));
    qsort(sorted, axis->count, sizeof(*sorted), compare_labels);
    axis->sorted = sorted;
    for (size_t i = 1; i < axis->count; i++)
        if (compare_labels(&sorted[i - 1], &sorted[i]) == 0)
            return diag_error(sorted[i].node->where, "'%s' has the value '%s' twice", axis->name,
                              sorted[i].label);
    return true;
}

static bool read_values(Reader *reader, const Scope *scope, Axis *axis, const Node *written) {
    /* A param may stand for all of the values. */
    bool whole = written->kind == NODE_TEXT;
    const Node *list = whole ? params_substitute(reader, scope, written) : written;
    if (!list)
        return false;
    if (node_is_empty(list))
        return diag_error(written->where, "'%s' has no values", axis->name);
    size_t count = list->kind == NODE_TEXT ? 1 : list->count;
    AxisValue *values = pool_alloc(reader->pool, count, sizeof(*values));
    for (size_t i = 0; i < count; i++) {
        const Node *node = list->kind == NODE_TEXT ? list : list->items[i];
        if (!whole)
            node = node->kind == NODE_MAP ? params_substitute_map(reader, scope, node)
                                          : params_substitute(reader, scope, node);
        if (!node || !value_create(reader->pool, node, &values[i]))
            return false;
    }
    axis->values = axis->declared = values;
    axis->count = axis->declared_count = count;
    if (reader->axes_used)
        return diag_error(written->where, "the values of '%s' cannot depend on an axis",
                          axis->name);
    return check_distinct(reader->pool, axis);
}

/* Each --set of an axis picks one of its values, or gives it a new one. */
static bool narrow(Pool *pool, Axis *axis, const Pairs *params) {
    AxisValue *values = pool_alloc(pool, params->count, sizeof(*values));
    size_t count = 0;
    for (size_t i = 0; i < params->count; i++) {
        if (!text_equals(params->items[i].key, axis->name))
            continue;
        const char *text = params->items[i].value, *label = label_of(pool, text);
        const AxisValue *known = declared_find(axis, label);
        if (!known && axis->fields.count)
            return refuse_label(pool, axis, text, NOWHERE);
        if (!value_find(values, count, label))
            values[count++] =
                known ? *known : (AxisValue){label, node_create_text(pool, text, NOWHERE), true};
    }
    if (count) {
        axis->values = values;
        axis->count = count;
    }
    return true;
}

/* ---- The `sweep` key ------------------------------------------------------------------------ */

static Axis *axis_expect(Pool *pool, const Matrix *matrix, const char *name, Location where) {
    Axis *axis = axis_find(matrix, name);
    if (!axis) {
        Strings known = {.count = matrix->axis_count};
        known.items = pool_alloc(pool, known.count, sizeof(*known.items));
        for (size_t i = 0; i < known.count; i++)
            known.items[i] = matrix->axes[i].name;
        diag_unknown(where, "axis", name, &known);
    }
    return axis;
}

/* The axes that `sweep.programs` names, or else those that the inputs use. */
static bool mark_programs(Reader *reader, const Scope *scope, Matrix *matrix, const Node *named) {
    const Node *inputs = node_get(scope->root, "inputs");
    if (named) {
        named = params_substitute(reader, scope, named);
        for (const char **name = named ? node_texts(reader->pool, named) : NULL; name && *name;
             name++) {
            Axis *axis = axis_expect(reader->pool, matrix, *name, named->where);
            if (!axis)
                return false;
            axis->is_program = true;
        }
        return named != NULL;
    }
    reader->axes_used = 0;
    if (inputs && !params_substitute(reader, scope, inputs))
        return false;
    for (size_t i = 0; i < matrix->axis_count; i++) {
        Axis *axis = &matrix->axes[i];
        axis->is_program = reader->axes_used >> i & 1;
        if (axis->is_program && axis->count > 1 && reader->run->request->inputs.count)
            return diag_error(NOWHERE,
                              "inputs on the command line would replace those of every '%s'; to "
                              "choose among them, use --set %s=VALUE",
                              axis->name, axis->name);
    }
    return true;
}

static bool mark_control(Reader *reader, const Scope *scope, Matrix *matrix, const Node *map) {
    if (node_is_empty(map))
        return true;
    if (!node_expect(map, NODE_MAP, "'control'") ||
        !(map = params_substitute_map(reader, scope, map)))
        return false;
    for (size_t i = 0; i < map->count; i++) {
        Axis *axis = axis_expect(reader->pool, matrix, map->keys[i]->text, map->keys[i]->where);
        AxisValue wanted = {0};
        if (!axis || !value_create(reader->pool, map->items[i], &wanted))
            return false;
        if (axis->is_program)
            return diag_error(map->keys[i]->where,
                              "'%s' chooses the program, and each program has its own control",
                              axis->name);
        if (!declared_find(axis, wanted.label))
            return refuse_label(reader->pool, axis, wanted.label, map->items[i]->where);
        const AxisValue *value = value_find(axis->values, axis->count, wanted.label);
        axis->control = value ? (size_t)(value - axis->values) : 0;
    }
    return true;
}

static bool read_sweep(Reader *reader, const Scope *scope, Matrix *matrix) {
    const Node *sweep = node_get(scope->root, "sweep");
    if (!node_is_empty(sweep) &&
        !(node_expect(sweep, NODE_MAP, "'sweep'") && params_check_keys(reader, sweep, sweep_keys)))
        return false;
    return mark_programs(reader, scope, matrix, node_get(sweep, "programs")) &&
           mark_control(reader, scope, matrix, node_get(sweep, "control")) &&
           params_get_text(reader, scope, sweep, "timeout", &matrix->timeout) &&
           params_get_text(reader, scope, sweep, "memory", &matrix->memory);
}

static bool check_size(Matrix *matrix, Location where) {
    if (matrix_lay_out(matrix))
        return true;
    Buffer sizes = {0};
    double count = 1;
    for (size_t i = 0; i < matrix->axis_count; i++) {
        buffer_printf(&sizes, "%s%zu", i ? " x " : "", matrix->axes[i].count);
        count *= (double)matrix->axes[i].count;
    }
    diag_error(where, "the matrix has %.15g variants (%s), more than the limit of %d", count,
               sizes.data, MATRIX_MAX_VARIANTS);
    free(sizes.data);
    return false;
}

/* ---- Outputs -------------------------------------------------------------------------------- */

typedef struct {
    const char *path;
    size_t variant;
} Claim;

static int compare_claims(const void *a, const void *b) {
    const Claim *left = a, *right = b;
    int order = strcmp(left->path, right->path);
    return order ? order : left->variant < right->variant ? -1 : 1;
}

/* Without "." and "x/..", so that two spellings of one file are equal. */
static const char *path_tidy(Pool *into, Pool *pool, const char *path) {
    Strings parts = pool_split_strings(pool, path, "/");
    size_t kept = 0;
    for (size_t i = 0; i < parts.count; i++) {
        if (text_equals(parts.items[i], "..") && kept && !text_equals(parts.items[kept - 1], ".."))
            kept--;
        else if (!text_equals(parts.items[i], "."))
            parts.items[kept++] = parts.items[i];
    }
    Buffer tidy = {0};
    for (size_t i = 0; i < kept; i++)
        buffer_printf(&tidy, "%s%s", i || *path == '/' ? "/" : "", parts.items[i]);
    pool_adopt(into, tidy.data);
    return buffer_text(&tidy);
}

static bool claim_output(Run *run, const Matrix *matrix, Pool *into, Claim *claim) {
    Pool pool = {0};
    Reader reader = {.run = run, .pool = &pool};
    Scope scope = {0};
    const char *path = NULL;
    bool ok = matrix_bind(&reader, &scope, matrix, claim->variant) &&
              matrix_output(&reader, &scope, &path);
    claim->path = path_tidy(into, &pool, path ? path : "");
    pool_destroy(&pool);
    return ok;
}

static bool refuse_clash(Pool *pool, const Matrix *matrix, const Claim *first,
                         const Claim *second) {
    const Axis *axis = matrix->axes;
    while (matrix_value(axis, first->variant) == matrix_value(axis, second->variant))
        axis++;
    return diag_error((Location){.file = matrix->path},
                      "the variants '%s' and '%s' would both write '%s'; put ${%s} in the output, "
                      "or end it in .html, .csv, .json or .txt for the results of the sweep",
                      matrix_describe(pool, matrix, first->variant),
                      matrix_describe(pool, matrix, second->variant), first->path, axis->name);
}

static bool check_outputs_differ(Run *run, const Matrix *matrix) {
    Pool pool = {0};
    Claim *claims = pool_alloc(&pool, matrix->count, sizeof(*claims));
    bool ok = true;
    for (size_t i = 0; ok && i < matrix->count; i++) {
        claims[i].variant = i;
        ok = claim_output(run, matrix, &pool, &claims[i]);
    }
    if (ok)
        qsort(claims, matrix->count, sizeof(*claims), compare_claims);
    for (size_t i = 1; ok && i < matrix->count; i++)
        if (text_equals(claims[i - 1].path, claims[i].path))
            ok = refuse_clash(&pool, matrix, &claims[i - 1], &claims[i]);
    pool_destroy(&pool);
    return ok;
}

static bool read_output(Reader *reader, Matrix *matrix) {
    Scope scope = {0};
    const char *path = NULL;
    if (!matrix_bind(reader, &scope, matrix, 0))
        return false;
    reader->axes_used = 0;
    if (!matrix_output(reader, &scope, &path))
        return false;
    if (!reader->axes_used && (!path || words_contain("- /dev/null", path)))
        return true;
    if (matrix->axis_count && !reader->axes_used &&
        (matrix_is_results_file(path) || text_ends_with(path, "/"))) {
        matrix->results = path;
        return true;
    }
    matrix->has_output = true;
    return matrix->count == 1 || check_outputs_differ(reader->run, matrix);
}

bool matrix_read(Run *run) {
    Reader reader = {.run = run, .pool = &run->pool};
    Matrix *matrix = pool_alloc(&run->pool, 1, sizeof(*matrix));
    matrix->path = pipeline_find(&run->pool, run->request->pipeline);
    matrix->root = matrix->path ? document_read(&run->pool, matrix->path, NOWHERE) : NULL;
    if (!matrix->root || !params_check_root(&reader, matrix->root))
        return false;

    const Node *map = node_get(matrix->root, "matrix");
    Scope scope = {0};
    if ((!node_is_empty(map) && !declare_axes(&run->pool, matrix, map)) ||
        !matrix_bind(&reader, &scope, matrix, NO_VALUES))
        return false;
    reader.axes_used = 0;
    for (size_t i = 0; i < matrix->axis_count; i++)
        if (!read_values(&reader, &scope, &matrix->axes[i], map->items[i]) ||
            !narrow(&run->pool, &matrix->axes[i], &run->request->params))
            return false;
    run->matrix = matrix;
    return read_sweep(&reader, &scope, matrix) && check_size(matrix, map ? map->where : NOWHERE) &&
           read_output(&reader, matrix);
}
