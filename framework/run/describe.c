/* --list and --describe, written from what plugins and pipeline files declare. */
#include "cli.h"

#include <inttypes.h>
#include <string.h>

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static const char *pipeline_description(const Node *root) {
    const Node *description = node_get(root, "description");
    return description ? or_empty(description->text) : "";
}

void describe_all(Buffer *text) {
    Pool pool = {0};
    Strings stages = {0}, pipelines = {0};
    loader_list_stages(&pool, &stages);
    loader_list_pipelines(&pool, &pipelines);

    /* One plugin that cannot be loaded says so, and the others are still listed. */
    buffer_printf(text, "Stages:\n");
    for (size_t i = 0; i < stages.count; i++) {
        const char *path = loader_find_plugin(&pool, stages.items[i]);
        const Plugin *plugin = path ? loader_open_stage(&pool, path, NOWHERE) : NULL;
        if (plugin)
            buffer_printf(text, "  %-16s %s\n", stages.items[i], or_empty(plugin->stage.summary));
    }
    buffer_printf(text, "\nPipelines:\n");
    for (size_t i = 0; i < pipelines.count; i++) {
        const char *path = loader_find_pipeline(&pool, pipelines.items[i]);
        const Node *root = path ? document_read(&pool, path, NOWHERE) : NULL;
        if (root)
            buffer_printf(text, "  %-16s %s\n", pipelines.items[i], pipeline_description(root));
    }
    free(stages.items);
    free(pipelines.items);
    pool_destroy(&pool);
}

static void describe_option(Buffer *text, const MtlcOption *option) {
    static const char *const types[] = {
        [MTLC_OPTION_STRING] = "text",         [MTLC_OPTION_BOOL] = "true or false",
        [MTLC_OPTION_INT] = "number",          [MTLC_OPTION_CHOICE] = "one of ",
        [MTLC_OPTION_LIST] = "list",           [MTLC_OPTION_PATH] = "path",
        [MTLC_OPTION_PATHS] = "list of paths",
    };
    buffer_printf(text, "  %s (%s", option->name, types[option->type]);
    if (option->type == MTLC_OPTION_CHOICE)
        buffer_printf(text, "%s", option->choices);
    if (option->type == MTLC_OPTION_INT && (option->min || option->max))
        buffer_printf(text, " from %" PRId64 " to %" PRId64, option->min, option->max);
    if (option->fallback)
        buffer_printf(text, "; default %s", option->fallback);
    buffer_printf(text, ")\n      %s\n", or_empty(option->help));
}

static bool describe_stage(Buffer *text, Pool *pool, const char *path) {
    static const char *const shapes[] = {
        [MTLC_ONE_TO_ONE] = "one module to one",
        [MTLC_ONE_TO_MANY] = "one module to many",
        [MTLC_VALIDATOR] = "a validator for other steps",
        [MTLC_MANY_TO_ONE] = "many modules to one",
        [MTLC_ROUTER] = "through other stages",
    };
    const Plugin *plugin = loader_open_stage(pool, path, NOWHERE);
    if (!plugin)
        return false;
    const MtlcStage *stage = &plugin->stage;
    buffer_printf(text, "%s: %s\n\n", stage->name, or_empty(stage->summary));
    buffer_printf(text, "Forms:   %s -> %s, %s\n", stage->form_in, stage->form_out,
                  shapes[stage->shape]);
    buffer_printf(text, "Pure:    %s\nPlugin:  %s\n", stage->pure ? "yes" : "no", plugin->path);
    buffer_printf(text, "Options:%s\n", stage->options && stage->options->name ? "" : " none");
    for (const MtlcOption *option = stage->options; option && option->name; option++)
        describe_option(text, option);
    return true;
}

/* As they are written, so a value that is a list is shown by its length. */
static void describe_axes(Buffer *text, const Node *matrix) {
    buffer_printf(text, "Matrix:\n");
    for (size_t i = 0; i < matrix->count; i++) {
        const Node *values = matrix->items[i];
        buffer_printf(text, "  %s: %s", matrix->keys[i]->text, or_empty(values->text));
        for (size_t j = 0; j < values->count; j++) {
            const Node *name = node_get(values->items[j], "name");
            const Node *value = name ? name : values->items[j];
            buffer_printf(text, "%s", j ? ", " : "");
            if (value->text)
                buffer_printf(text, "%s", *value->text ? value->text : "none");
            else
                buffer_printf(text, "[%zu items]", value->count);
        }
        buffer_printf(text, "\n");
    }
}

static bool describe_pipeline(Buffer *text, Pool *pool, const char *name, const char *path) {
    const Node *root = document_read(pool, path, NOWHERE);
    if (!root)
        return false;
    const Node *params = node_get(root, "params");
    size_t count = params && params->kind == NODE_MAP ? params->count : 0;
    buffer_printf(text, "%s: %s\n\nFile:    %s\nParams:%s\n", name, pipeline_description(root),
                  path, count ? "" : "  none");
    for (size_t i = 0; i < count; i++) {
        const char *fallback = params->items[i]->text;
        buffer_printf(text, "  %s", params->keys[i]->text);
        if (fallback && *fallback)
            buffer_printf(text, " (default %s)", fallback);
        buffer_printf(text, "\n");
    }
    const Node *matrix = node_get(root, "matrix");
    if (!node_is_empty(matrix) && matrix->kind == NODE_MAP)
        describe_axes(text, matrix);
    return true;
}

bool describe_one(Buffer *text, const char *name) {
    Pool pool = {0};
    const char *pipeline = pipeline_is_path(name) ? name : loader_find_pipeline(&pool, name);
    const char *plugin = loader_is_path(name) ? name : loader_find_plugin(&pool, name);
    bool ok = false;
    if (plugin && !pipeline_is_path(name))
        ok = describe_stage(text, &pool, plugin);
    else if (pipeline)
        ok = describe_pipeline(text, &pool, name, pipeline);
    else
        loader_refuse_name(&pool, name, NOWHERE);
    pool_destroy(&pool);
    return ok;
}
