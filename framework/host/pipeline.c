/* Pipeline files to a flat list of steps: keys, includes and conditions. */
#include "params.h"

#include <string.h>

/* Includes multiply what a small file asks for, so the totals are bounded. */
#define MAX_INCLUDE_DEPTH 32
#define MAX_STEPS 4096

#define PIPELINE_KEYS "description inputs input_form output flags target params matrix stages"
#define STEP_KEYS "use id with verify validate on_refuted if_output"
#define TARGET_KEYS "triple cpu features"

static bool check_keys(Reader *reader, const Node *map, const char *keys) {
    for (size_t i = 0; i < map->count; i++) {
        if (words_contain(keys, map->keys[i]->text))
            continue;
        Strings known = pool_split_strings(reader->pool, keys, " ");
        return diag_unknown(map->keys[i]->where, "key", map->keys[i]->text, &known);
    }
    return true;
}

/* Stores a key's substituted value, or NULL if it is absent or empty. */
static bool get_value(Reader *reader, const Scope *scope, const Node *map, const char *key,
                      const Node **value) {
    *value = node_get(map, key);
    if (*value) {
        *value = params_substitute(reader, scope, *value);
        if (!*value)
            return false;
    }
    if (node_is_empty(*value))
        *value = NULL;
    return true;
}

static bool get_text(Reader *reader, const Scope *scope, const Node *map, const char *key,
                     const Node **value) {
    return get_value(reader, scope, map, key, value) &&
           (!*value || node_expect(*value, NODE_TEXT, pool_printf(reader->pool, "'%s'", key)));
}

static bool get_bool(Reader *reader, const Scope *scope, const Node *map, const char *key,
                     bool *value) {
    const Node *node = NULL;
    return get_text(reader, scope, map, key, &node) &&
           (!node || options_parse_bool(node, key, value));
}

/* ---- Files and steps ------------------------------------------------------------------------ */

static const Node *document_cached(Reader *reader, const char *path, Location from) {
    for (size_t i = 0; i < reader->documents.count; i++)
        if (text_equals(reader->documents.items[i].path, path))
            return reader->documents.items[i].root;
    const Node *root = document_read(reader->pool, path, from);
    VEC_PUSH(reader->documents, (__typeof__(*reader->documents.items)){path, root});
    return root;
}

static bool scope_open(Reader *reader, Scope *scope, const Node *given, Location from) {
    scope->directory = path_directory(reader->pool, scope->path);
    scope->root = document_cached(reader, scope->path, from);
    if (!scope->root || stat(scope->path, &scope->file) != 0)
        return false;
    for (const Scope *outer = scope->parent; outer; outer = outer->parent)
        if (outer->file.st_dev == scope->file.st_dev && outer->file.st_ino == scope->file.st_ino)
            return diag_error(from, "'%s' includes itself", scope->path);
    if (scope->depth > MAX_INCLUDE_DEPTH)
        return diag_error(from, "includes are nested more than %d deep", MAX_INCLUDE_DEPTH);
    if (scope->root->kind != NODE_MAP)
        return diag_error(scope->root->where, "a pipeline must be a map with a 'stages' list");

    const Node *matrix = node_get(scope->root, "matrix");
    if (!node_is_empty(matrix))
        return diag_error(matrix->where, "this version of mtlc cannot run a 'matrix'");
    return check_keys(reader, scope->root, PIPELINE_KEYS) && params_bind(reader, scope, given);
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
static bool read_use(Reader *reader, const Scope *scope, Step *step, const char *use) {
    Pool *pool = reader->pool;
    if (pipeline_is_path(use))
        return read_include(reader, scope, step, path_resolve(pool, scope->directory, use));

    step->plugin_path = loader_is_path(use) ? path_resolve(pool, scope->directory, use)
                                            : loader_find_plugin(pool, use);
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
    if (!get_text(reader, scope, entry, "on_refuted", &action))
        return false;
    if (!action)
        return true;
    Strings known = pool_split_strings(reader->pool, "fail revert", " ");
    request->revert = text_equals(action->text, "revert");
    if (!list_contains(known.items, action->text))
        return diag_unknown(action->where, "on_refuted", action->text, &known);
    return validate || request->wanted ||
           diag_error(action->where, "'on_refuted' does nothing without 'validate: true'");
}

static bool read_step(Reader *reader, const Scope *scope, const Node *entry) {
    if (++reader->entries > MAX_STEPS)
        return diag_error(entry->where, "more than the limit of %d steps", MAX_STEPS);
    if (entry->kind == NODE_LIST)
        return diag_error(entry->where, "a step must be a stage's name, or a map with 'use'");
    if (entry->kind == NODE_MAP && !check_keys(reader, entry, STEP_KEYS))
        return false;

    Step *step = pool_alloc(reader->pool, 1, sizeof(*step));
    step->verify = scope->verify;
    const Node *use = entry->kind == NODE_MAP ? node_get(entry, "use") : entry;
    const Node *id = NULL, *if_output = NULL, *with = node_get(entry, "with");
    if (node_is_empty(use))
        return diag_error(entry->where, "this step names no stage; give it a 'use'");
    step->where = use->where;
    use = params_substitute(reader, scope, use);
    if (!use || !node_expect(use, NODE_TEXT, "'use'") ||
        !get_text(reader, scope, entry, "id", &id) ||
        !get_value(reader, scope, entry, "if_output", &if_output) ||
        !get_bool(reader, scope, entry, "verify", &step->verify) ||
        !read_validation(reader, scope, entry, &step->validation))
        return false;
    if (id)
        step->id = pool_printf(reader->pool, "%s%s", scope->id_prefix, id->text);
    if (!node_is_empty(with)) {
        step->with = node_expect(with, NODE_MAP, "'with'")
                         ? params_substitute_map(reader, scope, with)
                         : NULL;
        if (!step->with)
            return false;
    }
    return (if_output && !output_matches(reader, if_output)) ||
           read_use(reader, scope, step, use->text);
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
    if (is_map && !check_keys(reader, target, TARGET_KEYS))
        return false;
    for (size_t i = 0; i < (is_map ? COUNT_OF(settings) : 1); i++) {
        const Node *value = NULL;
        if (!get_text(reader, scope, is_map ? target : scope->root,
                      is_map ? settings[i].key : "target", &value))
            return false;
        if (value)
            VEC_PUSH(reader->run->settings, (Pair){settings[i].value, value->text});
    }
    return true;
}

static bool read_files_and_flags(Reader *reader, const Scope *scope) {
    Run *run = reader->run;
    const Request *request = run->request;
    const Node *inputs = NULL, *output = NULL, *flags = NULL;
    if (!get_value(reader, scope, scope->root, "inputs", &inputs) ||
        !get_text(reader, scope, scope->root, "output", &output) ||
        !get_value(reader, scope, scope->root, "flags", &flags) ||
        !get_text(reader, scope, scope->root, "input_form", &run->input_form_name))
        return false;

    Strings paths = {0}, words = {0};
    for (size_t i = 0; i < request->inputs.count; i++)
        VEC_PUSH(paths, request->inputs.items[i]);
    if (inputs && paths.count == 0)
        for (const char **input = node_texts(reader->pool, inputs); *input; input++)
            VEC_PUSH(paths, path_resolve(reader->pool, scope->directory, *input));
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

    const char *path = request->output;
    if (!path && output)
        path = text_equals(output->text, "-")
                   ? output->text
                   : path_resolve(reader->pool, scope->directory, output->text);
    if (path)
        VEC_PUSH(run->settings, (Pair){MTLC_SETTING_OUTPUT, path});
    return true;
}

/* --set as a map. Where a name comes twice, the later value wins. */
static Node params_from_request(Pool *pool, const Pairs *params) {
    Node map = {.kind = NODE_MAP, .count = params->count};
    map.keys = pool_alloc(pool, params->count, sizeof(const Node *));
    map.items = pool_alloc(pool, params->count, sizeof(const Node *));
    for (size_t i = 0; i < params->count; i++) {
        const char *name = params->items[i].key;
        map.keys[i] = node_create_text(pool, name, NOWHERE);
        map.items[i] = node_create_text(pool, pairs_get(params, name), NOWHERE);
    }
    return map;
}

const char *pipeline_find(Pool *pool, const char *name) {
    /* A shipped name wins over a file, which may well be a program built as `-o native`. */
    const char *shipped = loader_find_pipeline(pool, name);
    struct stat file;
    if (shipped || strchr(name, '/') || pipeline_is_path(name) || stat(name, &file) == 0)
        return shipped ? shipped : name;
    Strings known = {0};
    loader_list_pipelines(pool, &known);
    diag_unknown(NOWHERE, "pipeline", name, &known);
    free(known.items);
    return NULL;
}

bool pipeline_read(Run *run) {
    Reader reader = {.run = run, .pool = &run->pool};
    run->pipeline_path = pipeline_find(&run->pool, run->request->pipeline);
    Scope scope = {
        .path = run->pipeline_path, .id_prefix = "", .verify = run->request->verify_each};
    Node given = params_from_request(&run->pool, &run->request->params);
    bool ok = scope.path && scope_open(&reader, &scope, &given, NOWHERE) &&
              read_files_and_flags(&reader, &scope) && read_target(&reader, &scope) &&
              read_stages(&reader, &scope);
    free(reader.documents.items);
    return ok;
}
