/* stmt-map: each source statement with arithmetic, and the IR instructions that compute it.
 *
 * As the last step, its result is the map. Anywhere else it passes the module on unchanged, and
 * reports the map or writes it to a file. */
#include "map.h"

#include <string.h>

static const struct {
    const char *name, *extension;
    void (*show)(Buffer *out, const StatementMap *map, const char *title);
} formats[] = {
    {"text", ".txt", show_as_text},
    {"json", ".json", show_as_json},
    {"html", ".html", show_as_html},
};

static bool gives_map(const MtlcHost *host) {
    return host->is_last(host) && !*host->option_string(host, "file");
}

static size_t chosen_format(const MtlcHost *host) {
    const char *name = host->option_string(host, "format");
    const char *ending = gives_map(host) ? host->setting(host, MTLC_SETTING_ENDING)
                                         : path_extension(host->option_string(host, "file"));
    size_t index = COUNT_OF(formats) - 1;
    while (index && !text_equals(*name ? formats[index].name : formats[index].extension,
                                 *name ? name : ending))
        index--;
    return index;
}

static MtlcStatus stmt_map_plan(const MtlcHost *host) {
    if (gives_map(host))
        host->set_form_out(host, "text");
    return host->settle(host, MTLC_SETTING_LOCATIONS, "yes");
}

/* Where several modules pass, map.html becomes map.ID.html. */
static const char *path_for(const MtlcHost *host, Pool *pool, const MtlcModule *module) {
    const char *path = host->option_string(host, "file"), *id = host->module_id(module);
    if (!host->inputs(host)[1] && !strchr(id, '.'))
        return path;
    const char *extension = path_extension(path);
    return pool_printf(pool, "%.*s.%s%s", (int)(strlen(path) - strlen(extension)), path, id,
                       extension);
}

static MtlcStatus deliver(const MtlcHost *host, const MtlcModule *module, StatementMap *map) {
    Buffer out = {0};
    size_t format = chosen_format(host);
    formats[format].show(&out, map, host->module_name(module));
    MtlcBytes bytes = {buffer_text(&out), out.size};
    MtlcStatus status = MTLC_OK;
    if (gives_map(host)) {
        host->set_property(host, MTLC_PROPERTY_EXTENSION, formats[format].extension);
        host->emit_saved(host, NULL, bytes);
    } else if (*host->option_string(host, "file")) {
        status = host->write(host, path_for(host, &map->sources.pool, module), bytes);
    } else {
        host->report(host, "%s%s", bytes.data, format == 0 && bytes.size ? "\n" : "");
    }
    free(out.data);
    return status;
}

static MtlcStatus stmt_map_run(const MtlcHost *host, MtlcModule *module) {
    StatementMap map;
    MtlcStatus status = MTLC_FAILED;
    bool built = map_build(&map, host, module);
    if (built && map.has_code && !map.has_locations)
        (gives_map(host) ? host->error : host->warning)(
            host, "the IR has no source locations; make it with -g or -gline-tables-only");
    if (built)
        status = deliver(host, module, &map);
    map_destroy(&map);
    return status;
}

static const MtlcOption options[] = {
    {.name = "format",
     .type = MTLC_OPTION_CHOICE,
     .choices = "text json html",
     .help = "The default goes by the ending of the file that is written, or is text."},
    {.name = "file",
     .type = MTLC_OPTION_PATH,
     .help = "Write the map here, and pass the module on."},
    {.name = "system_headers",
     .type = MTLC_OPTION_BOOL,
     .fallback = "false",
     .help = "Also map the statements in the system's headers."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "stmt-map",
    .summary = "Shows each statement with arithmetic, and the instructions that compute it",
    .form_in = "llvm",
    .form_out = "llvm",
    .options = options,
    .pure = true,
    .plan = stmt_map_plan,
    .run = stmt_map_run,
};
