/* Writes the search's choices as a pipeline file. Its other steps are those of pipelines/size.yaml.
 */
#include "search.h"

#include <string.h>
#include <unistd.h>

/* In a pipeline file, "$${" stands for "${". */
static void add_text(Buffer *file, const char *text) {
    Buffer escaped = {0};
    for (const char *at = text; *at; at++)
        buffer_printf(&escaped, text_starts_with(at, "${") ? "$%c" : "%c", *at);
    buffer_add_quoted(file, buffer_text(&escaped));
    free(escaped.data);
}

static void add_list(Buffer *file, int indent, const char *key, const char *const *items) {
    buffer_printf(file, "%*s%s:%s\n", indent, "", key, *items ? "" : " []");
    for (; *items; items++) {
        buffer_printf(file, "%*s  - ", indent, "");
        add_text(file, *items);
        buffer_printf(file, "\n");
    }
}

/* They are read relative to the file. */
static const char **inputs_from(const MtlcHost *host, Pool *pool, const char *path) {
    const char *here =
        text_equals(path_directory(pool, path), ".") ? NULL : pool_adopt(pool, getcwd(NULL, 0));
    Strings inputs = {0};
    for (const char *const *input = host->inputs(host); *input; input++)
        VEC_PUSH(inputs, path_resolve(pool, here ? here : ".", *input));
    VEC_PUSH(inputs, NULL);
    return pool_adopt(pool, inputs.items);
}

static void add_target(const MtlcHost *host, Buffer *file) {
    static const char *const keys[][2] = {{"triple", MTLC_SETTING_TARGET},
                                          {"cpu", MTLC_SETTING_CPU},
                                          {"features", MTLC_SETTING_FEATURES}};
    const char *heading = "target:\n";
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (!host->setting(host, keys[i][1]))
            continue;
        buffer_printf(file, "%s  %s: ", heading, keys[i][0]);
        add_text(file, host->setting(host, keys[i][1]));
        buffer_printf(file, "\n");
        heading = "";
    }
}

Buffer saved_pipeline(const Search *search, const char *path, bool plain) {
    const MtlcHost *host = search->host;
    Pool pool = {0};
    Buffer file = {0};
    buffer_printf(&file, "description: The size pipeline, with the choices that its search made\n");
    add_list(&file, 0, "inputs", inputs_from(host, &pool, path));
    add_list(&file, 0, "flags", host->flags(host));
    add_target(host, &file);
    buffer_printf(&file, "stages:\n"
                         "  - frontend\n"
                         "  - {use: opt, id: optnone, with: {passes: no-op-module}}\n"
                         "  - fallback\n"
                         "  - internalize\n");
    if (plain) {
        buffer_printf(&file, "  - {use: opt, with: {level: Oz}}\n");
    } else {
        buffer_printf(&file, "  - use: apply-tuning\n    with:\n");
        add_list(&file, 6, "inline", pool_split(&pool, buffer_text(&search->inlined), "\n"));
        add_list(&file, 6, "recipes", pool_split(&pool, buffer_text(&search->recipes), "\n"));
    }
    buffer_printf(&file, "  - {use: ml-rewrite, with: {goal: size, budget: 50, summary: false}}\n");
    buffer_printf(&file, "  - {use: emit-small, with: {outline: %s}}\n  - link\n",
                  host->setting(host, SETTING_NO_OUTLINING) ? "false" : "true");
    pool_destroy(&pool);
    return file;
}
