/* --list and --describe, written from what plugins and pipeline files declare. */
#include "catalog.h"
#include "cli.h"

static void list_offers(Buffer *text, const char *heading, const Offer *offers) {
    buffer_printf(text, "%s:\n", heading);
    for (const Offer *offer = offers; offer->name; offer++)
        buffer_printf(text, "  %-16s %s\n", offer->name, offer->summary);
}

void describe_all(Buffer *text) {
    Pool pool = {0};
    list_offers(text, "Stages", catalog_stages(&pool));
    list_offers(text, "\nPipelines", catalog_pipelines(&pool));
    pool_destroy(&pool);
}

/* `option` and `fallback` may be NULL. */
static void describe_value(Buffer *text, Pool *pool, const char *name, const MtlcOption *option,
                           const char *fallback) {
    buffer_printf(text, "  %s", name);
    if (option)
        buffer_printf(text, " (%s", catalog_option_type(pool, option));
    bool has_fallback = fallback && *fallback;
    if (has_fallback)
        buffer_printf(text, "%sdefault %s", option ? "; " : " (", fallback);
    buffer_printf(text, "%s\n", option || has_fallback ? ")" : "");
    if (option && option->help)
        buffer_printf(text, "      %s\n", option->help);
}

static bool describe_stage(Buffer *text, Pool *pool, const char *path) {
    const Plugin *plugin = loader_open_stage(pool, path, NOWHERE);
    if (!plugin)
        return false;
    const MtlcStage *stage = &plugin->stage;
    buffer_printf(text, "%s: %s\n\n", stage->name, stage->summary ? stage->summary : "");
    buffer_printf(text, "Forms:   %s\n", catalog_forms(pool, stage));
    buffer_printf(text, "Pure:    %s\nPlugin:  %s\n", stage->pure ? "yes" : "no", plugin->path);
    buffer_printf(text, "Options:%s\n", stage->options && stage->options->name ? "" : " none");
    for (const MtlcOption *option = stage->options; option && option->name; option++)
        describe_value(text, pool, option->name, option, option->fallback);
    return true;
}

static bool describe_pipeline(Buffer *text, Pool *pool, const char *name, const char *path) {
    Outline outline;
    if (!catalog_outline(pool, path, &outline))
        return false;
    Buffer params = {0}, axes = {0};
    for (const Setting *setting = outline.settings; setting->name; setting++) {
        if (!setting->labels) {
            describe_value(&params, pool, setting->name, setting->option, setting->fallback);
            continue;
        }
        buffer_printf(&axes, "  %s:", setting->name);
        for (const char **label = setting->labels; *label; label++)
            buffer_printf(&axes, " %s%s", *label, label[1] ? "," : "\n");
    }
    buffer_printf(text, "%s: %s\n\nFile:    %s\nParams:%s\n%s%s%s", name, outline.summary, path,
                  params.size ? "" : "  none", buffer_text(&params), axes.size ? "Matrix:\n" : "",
                  buffer_text(&axes));
    free(params.data);
    free(axes.data);
    return true;
}

bool describe_one(Buffer *text, const char *name) {
    Pool pool = {0};
    const char *pipeline = pipeline_is_path(name) ? name : loader_find_pipeline(&pool, name);
    const char *plugin = pipeline_is_path(name) ? NULL
                         : loader_is_path(name) ? name
                                                : loader_find_plugin(&pool, name);
    bool ok = plugin || pipeline || loader_refuse_name(&pool, name, NOWHERE);
    if (plugin)
        ok = describe_stage(text, &pool, plugin);
    if (plugin && pipeline)
        buffer_printf(text, "\nThere is a pipeline of the same name.\n\n");
    if (pipeline)
        ok &= describe_pipeline(text, &pool, name, pipeline);
    pool_destroy(&pool);
    return ok;
}
