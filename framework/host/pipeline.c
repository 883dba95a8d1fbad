/* Pipeline files to a flat list of steps: keys, includes and conditions. */
#include "matrix.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

/* Includes multiply what a small file asks for, so the totals are bounded. */
#define MAX_INCLUDE_DEPTH 32
#define MAX_STEPS 4096
#define MAX_ID_BYTES 1024
#define MAX_INCLUDED_BYTES (16 << 20)

static bool get_bool(Reader *reader, const Scope *scope, const Node *map, const char *key,
                     bool *value) {
    const Node *node = NULL;
    return params_get_text(reader, scope, map, key, &node) &&
           (!node || options_parse_bool(node, key, value));
}

/* ---- Files and steps ------------------------------------------------------------------------ */

static const Node *document_cached(Reader *reader, const char *path, Location from) {
    for (size_t i = 0; i < reader->documents.count; i++)
        if (text_equals(reader->documents.items[i].path, path))
            return reader->documents.items[i].root;
    struct stat file;
    if (stat(path, &file) == 0 && file.st_size <= DOCUMENT_MAX_BYTES &&
        (reader->file_bytes += (size_t)file.st_size) > MAX_INCLUDED_BYTES) {
        diag_error(from, "the included files hold more than the limit of %d MiB",
                   MAX_INCLUDED_BYTES >> 20);
        return NULL;
    }
    const Node *root = document_read(reader->pool, path, from);
    VEC_PUSH(reader->documents, (__typeof__(*reader->documents.items)){path, root});
    return root;
}

/* A file's name may come from a param, so the files beside it show what the param can be. */
static void note_neighbours(Pool *pool, const char *path) {
    Strings names = {0};
    if (access(path, F_OK) != 0)
        loader_list_folder(pool, path_directory(pool, path), ".yaml", &names);
    if (names.count) {
        const char *base = path_base(path);
        const char *stem = pool_printf(pool, "%.*s", (int)(path_extension(base) - base), base);
        diag_relay(pool_printf(pool, "note: %s\n", text_unknown(pool, "file", stem, &names)));
    }
    free(names.items);
}

static bool scope_open(Reader *reader, Scope *scope, const Node *given, Location from) {
    scope->root = document_cached(reader, scope->path, from);
    if (!scope->root)
        note_neighbours(reader->pool, scope->path);
    if (!scope->root || stat(scope->path, &scope->file) != 0)
        return false;
    for (const Scope *outer = scope->parent; outer; outer = outer->parent)
        if (outer->file.st_dev == scope->file.st_dev && outer->file.st_ino == scope->file.st_ino)
            return diag_error(from, "'%s' includes itself", scope->path);
    if (scope->depth > MAX_INCLUDE_DEPTH)
        return diag_error(from, "includes are nested more than %d deep", MAX_INCLUDE_DEPTH);
    if (!params_check_root(reader, scope->root))
        return false;
    const Node *matrix = node_get(scope->root, "matrix");
    if (!node_is_empty(matrix))
        return diag_error(matrix->where, "an included file cannot have a 'matrix'");
    return params_bind(reader, scope, given);
}

static bool count_entry(Reader *reader, Location where) {
    return ++reader->entries <= MAX_STEPS ||
           diag_error(where, "more than the limit of %d steps", MAX_STEPS);
}

static bool read_stages(Reader *reader, const Scope *scope);

static bool read_include(Reader *reader, const Scope *outer, const Step *step, const char *path) {
    Scope scope = {
        .parent = outer,
        .path = path,
        .depth = outer->depth + 1,
        .verify = step->verify,
        .validation = step->validation,
        .id_prefix = step->id ? pool_printf(reader->pool, "%s.", step->id) : outer->id_prefix,
    };
    size_t before = reader->run->steps.count;
    if (!scope_open(reader, &scope, step->with, step->where) || !read_stages(reader, &scope))
        return false;
    if (step->id && reader->run->steps.count > before)
        VEC_PUSH(reader->run->steps.items[reader->run->steps.count - 1]->include_ids, step->id);
    return true;
}

bool pipeline_is_path(const char *name) {
    return words_contain(".yaml .yml", path_extension(name));
}

/* `use` is a pipeline file, a plugin's path, a stage's name or a shipped pipeline's name. */
static bool read_use(Reader *reader, const Scope *scope, Step *step, const Node *node) {
    Pool *pool = reader->pool;
    const char *use = node->text;
    if (pipeline_is_path(use))
        return read_include(reader, scope, step, params_path(pool, node));

    step->plugin_path =
        loader_is_path(use) ? params_path(pool, node) : loader_find_plugin(pool, use);
    if (step->plugin_path) {
        VEC_PUSH(reader->run->steps, step);
        return true;
    }
    const char *shipped = loader_find_pipeline(pool, use);
    return shipped ? read_include(reader, scope, step, shipped)
                   : loader_refuse_name(pool, use, step->where);
}

static bool output_matches(const Reader *reader, const Node *endings) {
    const char *output = pairs_get(&reader->run->settings, MTLC_SETTING_OUTPUT);
    for (const char **ending = node_texts(reader->pool, endings); output && *ending; ending++)
        if (text_ends_with(output, *ending))
            return true;
    return false;
}

/* A list is a step for each of its items, and an empty value is no step. */
static bool read_uses(Reader *reader, const Scope *scope, Step *step, const Node *use) {
    if (use->kind == NODE_TEXT)
        return node_is_empty(use) || read_use(reader, scope, step, use);
    for (size_t i = 0; i < use->count; i++) {
        Step *copy = pool_alloc(reader->pool, 1, sizeof(*copy));
        copy->where = use->items[i]->where.file ? use->items[i]->where : step->where;
        copy->id = i + 1 == use->count ? step->id : NULL;
        copy->with = step->with;
        copy->verify = step->verify;
        copy->validation = step->validation;
        if (!count_entry(reader, copy->where) || !read_uses(reader, scope, copy, use->items[i]))
            return false;
    }
    return true;
}

/* `when` maps params to a value or a list of values, and holds if each param has one of its own. */
static bool read_when(Reader *reader, const Scope *scope, const Node *when, bool *holds) {
    *holds = true;
    if (node_is_empty(when))
        return true;
    if (!node_expect(when, NODE_MAP, "'when'") ||
        !(when = params_substitute_map(reader, scope, when)))
        return false;
    for (size_t i = 0; i < when->count; i++) {
        const Node *value = params_lookup(reader, scope, when->keys[i]), *wanted = when->items[i];
        if (!value || (!scope->parent && !matrix_check_when(reader, when->keys[i], wanted)))
            return false;
        *holds &= node_is_empty(wanted)
                      ? node_is_empty(value)
                      : list_contains(node_texts(reader->pool, wanted), value->text);
    }
    return true;
}

/* `validate` is true, false, or a map of options for the validator. */
static bool read_validation(Reader *reader, const Scope *scope, const Node *entry,
                            ValidationRequest *request) {
    const Node *validate = node_get(entry, "validate"), *action = NULL;
    *request = scope->validation;
    request->inherited = !validate;
    if (validate && validate->kind == NODE_MAP) {
        request->wanted = true;
        request->with = params_substitute_map(reader, scope, validate);
        if (!request->with)
            return false;
    } else if (!get_bool(reader, scope, entry, "validate", &request->wanted)) {
        return false;
    }
    if (!params_get_text(reader, scope, entry, "on_refuted", &action))
        return false;
    if (!action)
        return true;
    Strings known = pool_split_strings(reader->pool, ON_REFUTED_WORDS, " ");
    request->revert = text_equals(action->text, "revert");
    if (!list_contains(known.items, action->text))
        return diag_unknown(action->where, "on_refuted", action->text, &known);
    return validate || request->wanted ||
           diag_error(action->where, "'on_refuted' does nothing without 'validate: true'");
}

static bool read_step(Reader *reader, const Scope *scope, const Node *entry) {
    if (!count_entry(reader, entry->where))
        return false;
    if (entry->kind == NODE_LIST)
        return diag_error(entry->where, "a step must be a stage's name, or a map with 'use'");
    if (entry->kind == NODE_MAP && !params_check_keys(reader, entry, step_keys))
        return false;

    Step *step = pool_alloc(reader->pool, 1, sizeof(*step));
    step->verify = scope->verify;
    const Node *use = entry->kind == NODE_MAP ? node_get(entry, "use") : entry;
    const Node *id = NULL, *if_output = NULL, *with = node_get(entry, "with");
    if (node_is_empty(use))
        return diag_error(entry->where, "this step names no stage; give it a 'use'");
    step->where = use->where;
    use = params_substitute(reader, scope, use);
    bool holds = true;
    if (!use || !read_when(reader, scope, node_get(entry, "when"), &holds) ||
        !params_get_text(reader, scope, entry, "id", &id) ||
        !params_get(reader, scope, entry, "if_output", &if_output) ||
        !get_bool(reader, scope, entry, "verify", &step->verify) ||
        !read_validation(reader, scope, entry, &step->validation))
        return false;
    if (id) {
        step->id = pool_printf(reader->pool, "%s%s", scope->id_prefix, id->text);
        if (strlen(step->id) > MAX_ID_BYTES)
            return diag_error(id->where, "an id is over the limit of %d bytes", MAX_ID_BYTES);
    }
    if (!node_is_empty(with)) {
        step->with = node_expect(with, NODE_MAP, "'with'")
                         ? params_substitute_map(reader, scope, with)
                         : NULL;
        if (!step->with)
            return false;
    }
    return !holds || (if_output && !output_matches(reader, if_output)) ||
           read_uses(reader, scope, step, use);
}

static bool read_stages(Reader *reader, const Scope *scope) {
    const Node *stages = node_get(scope->root, "stages");
    if (node_is_empty(stages))
        return diag_error((stages ? stages : scope->root)->where, "the pipeline has no 'stages'");
    if (!node_expect(stages, NODE_LIST, "'stages'"))
        return false;
    for (size_t i = 0; i < stages->count; i++)
        if (!read_step(reader, scope, stages->items[i]))
            return false;
    return true;
}

/* ---- What only the outermost file decides --------------------------------------------------- */

static bool read_target(Reader *reader, const Scope *scope) {
    static const Pair settings[] = {{"triple", MTLC_SETTING_TARGET},
                                    {"cpu", MTLC_SETTING_CPU},
                                    {"features", MTLC_SETTING_FEATURES}};
    const Node *target = node_get(scope->root, "target");
    bool is_map = target && target->kind == NODE_MAP;
    if (is_map && !params_check_keys(reader, target, target_keys))
        return false;
    for (size_t i = 0; i < (is_map ? COUNT_OF(settings) : 1); i++) {
        const Node *value = NULL;
        if (!params_get_text(reader, scope, is_map ? target : scope->root,
                             is_map ? settings[i].key : "target", &value))
            return false;
        if (value)
            VEC_PUSH(reader->run->settings, (Pair){settings[i].value, value->text});
    }
    return true;
}

/* An input with wildcards stands for the files that match, unless a file has that very name. */
static bool add_input(Reader *reader, const Node *input, Strings *paths) {
    const char *path = params_path(reader->pool, input);
    struct stat file;
    if (!strpbrk(input->text, "*?[") || lstat(path, &file) == 0) {
        VEC_PUSH(*paths, path);
        return true;
    }
    /* The pipeline file's own folder is no pattern. */
    const char *folder = input->where.file ? path_directory(reader->pool, input->where.file) : ".";
    Buffer escaped = {0};
    for (const char *at = folder; *at; at++)
        buffer_printf(&escaped, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    glob_t found = {0};
    bool ok =
        glob(path_resolve(reader->pool, buffer_text(&escaped), input->text), 0, NULL, &found) == 0;
    for (size_t i = 0; ok && i < found.gl_pathc; i++)
        VEC_PUSH(*paths, pool_printf(reader->pool, "%s", found.gl_pathv[i]));
    globfree(&found);
    free(escaped.data);
    return ok || diag_error(input->where, "no file matches '%s'", path);
}

static bool read_files_and_flags(Reader *reader, const Scope *scope) {
    Run *run = reader->run;
    const Request *request = run->request;
    const Node *inputs = NULL, *flags = NULL;
    const char *output = NULL;
    if (!params_get(reader, scope, scope->root, "inputs", &inputs) ||
        !matrix_output(reader, scope, &output) ||
        !params_get(reader, scope, scope->root, "flags", &flags) ||
        !params_get_text(reader, scope, scope->root, "input_form", &run->input_form_name))
        return false;

    Strings paths = {0}, words = {0};
    for (size_t i = 0; i < request->inputs.count; i++)
        VEC_PUSH(paths, request->inputs.items[i]);
    bool ok = true;
    if (inputs && paths.count == 0 && inputs->kind == NODE_TEXT)
        ok = add_input(reader, inputs, &paths);
    for (size_t i = 0; ok && inputs && !request->inputs.count && i < inputs->count; i++)
        ok = add_input(reader, inputs->items[i], &paths);
    run->input_count = paths.count;
    VEC_PUSH(paths, NULL);
    run->inputs = pool_adopt(reader->pool, paths.items);

    if (flags)
        for (const char **flag = node_texts(reader->pool, flags); *flag; flag++)
            VEC_PUSH(words, *flag);
    for (size_t i = 0; i < request->flags.count; i++)
        VEC_PUSH(words, request->flags.items[i]);
    VEC_PUSH(words, NULL);
    run->flags = pool_adopt(reader->pool, words.items);

    if (output && (run->matrix->has_output || !run->variant) && !run->matrix->results)
        VEC_PUSH(run->settings, (Pair){MTLC_SETTING_OUTPUT, output});
    return ok;
}

const char *pipeline_find(Pool *pool, const char *name) {
    /* A shipped name wins over a file, which may well be a program built as `-o native`. */
    const char *shipped = loader_find_pipeline(pool, name);
    struct stat file;
    if (shipped || strchr(name, '/') || pipeline_is_path(name) || stat(name, &file) == 0)
        return shipped ? shipped : name;
    if (loader_find_plugin(pool, name)) {
        diag_error(NOWHERE,
                   "'%s' is a stage, not a pipeline; put it among the 'stages' of a pipeline file, "
                   "or choose a pipeline from --list",
                   name);
        return NULL;
    }
    Strings known = {0};
    loader_list_pipelines(pool, &known);
    diag_unknown(NOWHERE, "pipeline", name, &known);
    free(known.items);
    return NULL;
}

static bool check_one_variant(Run *run) {
    const Matrix *matrix = run->matrix;
    if (run->variant || matrix->count == 1)
        return true;
    Buffer choice = {0};
    for (size_t i = 0; i < matrix->axis_count; i++)
        if (matrix->axes[i].count > 1)
            buffer_printf(&choice, " %s=%s", matrix->axes[i].name, matrix->axes[i].values->label);
    diag_error(node_get(matrix->root, "matrix")->where,
               "this needs one variant, but the matrix has %zu; set each axis, as in%s",
               matrix->count, choice.data);
    free(choice.data);
    return false;
}

bool pipeline_read(Run *run) {
    if ((!run->matrix && !matrix_read(run)) || !check_one_variant(run))
        return false;
    Reader reader = {.run = run, .pool = &run->pool};
    run->pipeline_path = run->matrix->path;
    Scope scope = {.id_prefix = "", .verify = run->request->verify_each};
    stat(run->pipeline_path, &scope.file);
    bool ok = matrix_bind(&reader, &scope, run->matrix, run->variant ? run->variant - 1 : 0) &&
              read_files_and_flags(&reader, &scope) && read_target(&reader, &scope) &&
              read_stages(&reader, &scope);
    free(reader.documents.items);
    return ok;
}
