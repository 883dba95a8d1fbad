/* What is on offer; see catalog.h. */
#include "catalog.h"

#include "matrix.h"

#include <inttypes.h>
#include <string.h>

/* A param may reach its stage in only some variants of a matrix. */
#define MOST_VARIANTS_READ 16

static const char *summary_of(const Node *root) {
    const Node *description = node_get(root, "description");
    return description && description->text ? description->text : "";
}

const Offer *catalog_stages(Pool *pool) {
    Strings names = {0};
    loader_list_stages(pool, &names);
    Offer *offers = pool_alloc(pool, names.count + 1, sizeof(*offers)), *next = offers;
    for (size_t i = 0; i < names.count; i++) {
        const char *path = loader_find_plugin(pool, names.items[i]);
        const Plugin *plugin = path ? loader_open_stage(pool, path, NOWHERE) : NULL;
        if (plugin)
            *next++ = (Offer){names.items[i], plugin->stage.summary ? plugin->stage.summary : "",
                              &plugin->stage};
    }
    free(names.items);
    return offers;
}

const Offer *catalog_pipelines(Pool *pool) {
    Strings names = {0};
    loader_list_pipelines(pool, &names);
    Offer *offers = pool_alloc(pool, names.count + 1, sizeof(*offers)), *next = offers;
    for (size_t i = 0; i < names.count; i++) {
        const Node *root = document_read(pool, loader_pipeline_path(pool, names.items[i]), NOWHERE);
        if (root)
            *next++ = (Offer){.name = names.items[i], .summary = summary_of(root)};
    }
    free(names.items);
    return offers;
}

static const char *stage_name(Pool *pool, const Step *step) {
    const char *base = path_base(step->plugin_path);
    return pool_printf(pool, "%.*s", (int)(strlen(base) - strlen(path_extension(base))), base);
}

static const MtlcOption *step_option(Pool *pool, const Step *step, const char *name) {
    if (!text_equals(step->plugin_path, loader_find_plugin(pool, stage_name(pool, step))))
        return NULL;
    const Plugin *plugin = loader_open_stage(pool, step->plugin_path, NOWHERE);
    for (const MtlcOption *option = plugin ? plugin->stage.options : NULL; option && option->name;
         option++)
        if (text_equals(option->name, name))
            return option;
    return NULL;
}

/* A value that is exactly `${name}` becomes the very node of the param's default. */
static void follow_params(Pool *pool, const Run *run, Setting *settings, size_t count) {
    const Node *params = node_get(run->matrix->root, "params");
    Map indices = {0};
    for (size_t i = 0; params && i < params->count && i < count; i++)
        map_put(&indices, params->items[i], i);
    for (size_t i = 0; i < run->steps.count; i++) {
        const Step *step = run->steps.items[i];
        for (size_t j = 0; step->with && j < step->with->count; j++) {
            size_t index = map_get(&indices, step->with->items[j]);
            if (index == MAP_ABSENT)
                continue;
            /* Of several options, the one with the param's own name describes it best. */
            const char *name = step->with->keys[j]->text;
            if (!settings[index].option || text_equals(name, settings[index].name))
                settings[index].option = step_option(pool, step, name);
        }
    }
    free(indices.slots);
}

static void add_step_ids(Pool *pool, const Run *run, Strings *ids) {
    for (size_t i = 0; i < run->steps.count; i++) {
        const Step *step = run->steps.items[i];
        VEC_PUSH(*ids, step->id ? pool_printf(pool, "%s", step->id) : stage_name(pool, step));
    }
}

static void add_axis(Pool *pool, const Axis *axis, Setting *settings) {
    while (settings->name && !text_equals(settings->name, axis->name))
        settings++;
    *settings = (Setting){.name = pool_printf(pool, "%s", axis->name), .fallback = ""};
    settings->labels = pool_alloc(pool, axis->count + 1, sizeof(*settings->labels));
    for (size_t i = 0; i < axis->count; i++)
        settings->labels[i] = pool_printf(pool, "%s", axis->values[i].label);
}

static void drop_message(DiagScope *scope, Severity severity, const char *text) {
    (void)scope, (void)severity, (void)text;
}

/* Reads the file as a run would, but quietly, and loads no plugin to do so. */
static void read_variants(Pool *pool, const char *path, Setting *settings, size_t param_count,
                          Strings *ids) {
    DiagScope quiet = {drop_message}, *outer = diag_enter(&quiet);
    const char *input = "";
    Request request = {.pipeline = path, .check_only = true};
    Run first;
    run_init(&first, &request);
    size_t variants = matrix_read(&first) ? first.matrix->count : 0;
    for (size_t i = 0; variants && i < first.matrix->axis_count; i++)
        add_axis(pool, &first.matrix->axes[i], settings);
    /* So that the file's own inputs need not exist. */
    request.inputs = (Strings){.items = &input, .count = 1};
    for (size_t i = 1; i <= variants && i <= MOST_VARIANTS_READ; i++) {
        Run run;
        run_init(&run, &request);
        run.matrix = first.matrix;
        run.variant = i;
        if (pipeline_read(&run))
            follow_params(pool, &run, settings, param_count);
        if (i == 1)
            add_step_ids(pool, &run, ids);
        run_destroy(&run);
    }
    run_destroy(&first);
    diag_enter(outer);
}

static const char *joined(Pool *pool, const char *const *items) {
    Buffer text = {0};
    for (const char *const *item = items; *item; item++)
        buffer_printf(&text, "%s%s", item == items ? "" : ", ", *item);
    pool_adopt(pool, text.data);
    return buffer_text(&text);
}

bool catalog_outline(Pool *pool, const char *path, Outline *outline) {
    const Node *root = document_read(pool, path, NOWHERE);
    if (!root)
        return false;
    const Node *params = node_get(root, "params");
    size_t count = params && params->kind == NODE_MAP ? params->count : 0;
    Setting *settings = pool_alloc(pool, count + MATRIX_MAX_AXES + 1, sizeof(*settings));
    for (size_t i = 0; i < count; i++)
        settings[i] = (Setting){.name = params->keys[i]->text,
                                .fallback = joined(pool, node_texts(pool, params->items[i]))};
    Strings ids = {0};
    /* With a folder in front, it cannot be taken for a shipped pipeline's name. */
    read_variants(pool, strchr(path, '/') ? path : pool_printf(pool, "./%s", path), settings, count,
                  &ids);
    for (Setting *setting = settings; setting->name; setting++)
        if (!*setting->fallback && setting->option && setting->option->fallback)
            setting->fallback = setting->option->fallback;
    VEC_PUSH(ids, NULL);
    *outline = (Outline){summary_of(root), settings, pool_adopt(pool, ids.items)};
    return true;
}

const char *catalog_option_type(Pool *pool, const MtlcOption *option) {
    static const char *const types[] = {
        [MTLC_OPTION_STRING] = "text", [MTLC_OPTION_BOOL] = "true or false",
        [MTLC_OPTION_INT] = "number",  [MTLC_OPTION_LIST] = "list",
        [MTLC_OPTION_PATH] = "path",   [MTLC_OPTION_PATHS] = "list of paths",
    };
    if (option->type == MTLC_OPTION_CHOICE)
        return pool_printf(pool, "one of %s", option->choices);
    if (option->type != MTLC_OPTION_INT || !(option->min || option->max))
        return types[option->type];
    /* A bound that only keeps the number within its C type tells the reader nothing. */
    if (option->max >= INT32_MAX)
        return pool_printf(pool, "number from %" PRId64, option->min);
    return pool_printf(pool, "number from %" PRId64 " to %" PRId64, option->min, option->max);
}

const char *catalog_forms(Pool *pool, const MtlcStage *stage) {
    static const char *const shapes[] = {
        [MTLC_ONE_TO_ONE] = "one module to one",
        [MTLC_ONE_TO_MANY] = "one module to many",
        [MTLC_VALIDATOR] = "a validator for other steps",
        [MTLC_MANY_TO_ONE] = "many modules to one",
        [MTLC_ROUTER] = "through other stages",
    };
    const char *taken = joined(pool, pool_split(pool, stage->form_in, " "));
    if (text_equals(stage->form_out, MTLC_FORM_SAME))
        return pool_printf(pool, "%s, passed on unchanged", taken);
    return pool_printf(pool, "%s -> %s, %s", taken, stage->form_out, shapes[stage->shape]);
}
