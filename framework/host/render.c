/* Writes a resolved run back out as a pipeline file that does the same. */
#include "run.h"

#include <ctype.h>
#include <string.h>

/* Plain where YAML allows it, and never open to param substitution. */
static void render_text(Buffer *text, const char *value) {
    bool plain = isalnum((unsigned char)*value) && !words_contain("null Null NULL", value);
    for (const char *at = value; *at; at++)
        plain = plain && (isalnum((unsigned char)*at) || strchr("-_./", *at));
    Buffer escaped = {0};
    for (const char *at = value; *at; at++) {
        if (text_starts_with(at, "${"))
            buffer_add(&escaped, "$", 1);
        buffer_add(&escaped, at, 1);
    }
    if (plain)
        buffer_printf(text, "%s", value);
    else
        buffer_add_quoted(text, buffer_text(&escaped));
    free(escaped.data);
}

void render_list(Buffer *text, const char *const *items) {
    buffer_printf(text, "[");
    for (size_t i = 0; items[i]; i++) {
        buffer_printf(text, "%s", i ? ", " : "");
        render_text(text, items[i]);
    }
    buffer_printf(text, "]\n");
}

static void render_key(Buffer *text, const char *key, const char *value) {
    buffer_printf(text, "%s: ", key);
    render_text(text, value);
    buffer_printf(text, "\n");
}

/* A path in a pipeline is relative to its file, which may be saved anywhere. */
const char *render_absolute(Pool *pool, const char *path) {
    const char *here = pool_adopt(pool, realpath(".", NULL));
    return here && *path && !text_equals(path, "-") ? path_resolve(pool, here, path) : path;
}

static void render_options(Buffer *text, Pool *pool, const char *key, const Step *step) {
    const MtlcOption *options = step->plugin->stage.options;
    bool any = false;
    for (size_t i = 0; options && options[i].name; i++) {
        const OptionValue *value = &step->options[i];
        if (!*value->list)
            continue;
        if (!any)
            buffer_printf(text, "    %s:\n", key);
        buffer_printf(text, "      %s: ", options[i].name);
        any = true;
        bool is_path = options[i].type == MTLC_OPTION_PATH || options[i].type == MTLC_OPTION_PATHS;
        if (options[i].type != MTLC_OPTION_LIST && options[i].type != MTLC_OPTION_PATHS) {
            render_text(text, is_path ? render_absolute(pool, value->text) : value->text);
            buffer_printf(text, "\n");
            continue;
        }
        text->size--;
        buffer_printf(text, "\n");
        for (const char *const *item = value->list; *item; item++) {
            buffer_printf(text, "        - ");
            render_text(text, is_path ? render_absolute(pool, *item) : *item);
            buffer_printf(text, "\n");
        }
    }
}

static void render_step(Buffer *text, Pool *pool, const Step *step) {
    render_key(text, "  - use",
               step->plugin->shipped ? step->plugin->stage.name : step->plugin->path);
    render_key(text, "    id", step->id);
    if (step->verify)
        render_key(text, "    verify", "true");
    render_options(text, pool, "with", step);
    if (!step->validator)
        return;
    size_t size = text->size;
    render_options(text, pool, "validate", step->validator);
    if (text->size == size)
        render_key(text, "    validate", "true");
    if (step->validation.revert)
        render_key(text, "    on_refuted", "revert");
}

void render_steps(Buffer *text, const Run *run, size_t first, size_t end) {
    static const Pair target_keys[] = {{MTLC_SETTING_TARGET, "  triple"},
                                       {MTLC_SETTING_CPU, "  cpu"},
                                       {MTLC_SETTING_FEATURES, "  features"}};
    Pool pool = {0};
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(target_keys); i++) {
        const char *value = pairs_get(&run->settings, target_keys[i].key);
        if (!value)
            continue;
        buffer_printf(text, "%s", any ? "" : "target:\n");
        any = true;
        render_key(text, target_keys[i].value, value);
    }
    if (*run->flags) {
        buffer_printf(text, "flags: ");
        render_list(text, run->flags);
    }
    buffer_printf(text, "stages:\n");
    for (size_t i = first; i < end; i++) {
        const Step *step = run->steps.items[i];
        /* Whoever required the step will do so again. */
        if (step->required_by && end - first > 1)
            buffer_printf(text, "  # %s, added by %s\n", step->id, step->required_by->id);
        else
            render_step(text, &pool, step);
    }
    pool_destroy(&pool);
}

void render_pipeline(Buffer *text, const Run *run) {
    Pool pool = {0};
    const char **inputs = pool_alloc(&pool, run->input_count + 1, sizeof(*inputs));
    for (size_t i = 0; i < run->input_count; i++)
        inputs[i] = render_absolute(&pool, run->inputs[i]);
    buffer_printf(text, "inputs: ");
    render_list(text, inputs);
    if (run->input_form_name)
        render_key(text, "input_form", run->input_form_name->text);
    const char *output = pairs_get(&run->settings, MTLC_SETTING_OUTPUT);
    if (output)
        render_key(text, "output", render_absolute(&pool, output));
    render_steps(text, run, 0, run->steps.count);
    pool_destroy(&pool);
}
