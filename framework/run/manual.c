/* mtlc-manual: writes afresh the parts of the manual's pages that come from tables. It is a tool of
 * the build, and is not installed.
 *
 * Such a part stands between a line `<!-- generated: NAME -->` and a line `<!-- end -->`. */
#include "catalog.h"
#include "flags.h"
#include "keys.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#define OPENING "<!-- generated: "
#define CLOSING "<!-- end -->"

/* Plain text as Markdown, fit for a table's cell. */
static const char *escaped(Pool *pool, const char *plain) {
    Buffer text = {0};
    for (const char *at = plain ? plain : ""; *at; at++) {
        bool inside_word = at > plain && isalnum((unsigned char)at[-1]);
        if (strchr("\\|*<[", *at) || (*at == '_' && !inside_word))
            buffer_printf(&text, "\\");
        buffer_printf(&text, "%c", *at == '\n' ? ' ' : *at);
    }
    pool_adopt(pool, text.data);
    return buffer_text(&text);
}

static const char *capitalized(Pool *pool, const char *plain) {
    return pool_printf(pool, "%c%s", toupper((unsigned char)*plain), escaped(pool, plain + 1));
}

static void write_synopsis(Buffer *text, Pool *pool) {
    (void)pool;
    buffer_printf(text, "```text\n%s```\n", run_synopsis);
}

static void write_flags(Buffer *text, Pool *pool) {
    for (const Flag *flag = run_flags; flag < run_flags + FLAG_COUNT; flag++) {
        const char *group =
            flag->page ? pool_printf(pool, "[%s](%s)", flag->group, flag->page) : flag->group;
        if (group)
            buffer_printf(text, "%s### %s\n\n| Option | Effect |\n|---|---|\n",
                          flag == run_flags ? "" : "\n", group);
        buffer_printf(text, "| %s`%s%s%s` | %s |\n",
                      flag->brief ? pool_printf(pool, "`%s`, ", flag->brief) : "", flag->name,
                      flag->value ? " " : "", flag->value ? flag->value : "",
                      capitalized(pool, flag->help));
    }
}

static void write_exit_codes(Buffer *text, Pool *pool) {
    buffer_printf(text, "| Code | Meaning |\n|---|---|\n");
    for (int code = 0; exit_meanings[code]; code++)
        buffer_printf(text, "| %d | %s |\n", code, capitalized(pool, exit_meanings[code]));
}

static void write_pipelines(Buffer *text, Pool *pool) {
    buffer_printf(text, "| Name | Result | Params |\n|---|---|---|\n");
    for (const Offer *offer = catalog_pipelines(pool); offer->name; offer++) {
        Outline outline;
        if (!catalog_outline(pool, loader_pipeline_path(pool, offer->name), &outline))
            continue;
        buffer_printf(text, "| `%s` | %s |", offer->name, escaped(pool, offer->summary));
        for (const Setting *setting = outline.settings; setting->name; setting++)
            buffer_printf(text, " `%s`%s", setting->name, setting[1].name ? "," : "");
        buffer_printf(text, " |\n");
    }
}

static void write_stage(Buffer *text, Pool *pool, const Offer *offer) {
    const MtlcStage *stage = offer->stage;
    buffer_printf(text, "\n## %s\n\n%s.\n\nForms: %s.%s\n", offer->name,
                  escaped(pool, offer->summary), catalog_forms(pool, stage),
                  stage->pure ? " Cached." : "");
    for (const MtlcOption *option = stage->options; option && option->name; option++) {
        if (option == stage->options)
            buffer_printf(text, "\n| Option | Meaning | Value | Default |\n|---|---|---|---|\n");
        buffer_printf(text, "| `%s` | %s | %s | %s |\n", option->name, escaped(pool, option->help),
                      escaped(pool, catalog_option_type(pool, option)),
                      escaped(pool, option->fallback));
    }
}

static void write_stages(Buffer *text, Pool *pool) {
    const Offer *offers = catalog_stages(pool);
    for (const Offer *offer = offers; offer->name; offer++)
        buffer_printf(text, "[%s](#%s)%s\n", offer->name, offer->name, offer[1].name ? "," : ".");
    for (const Offer *offer = offers; offer->name; offer++)
        write_stage(text, pool, offer);
}

static const struct {
    const char *name;
    void (*write)(Buffer *text, Pool *pool);
    const Key *keys;
} parts[] = {
    {"synopsis", .write = write_synopsis},     {"options", .write = write_flags},
    {"exit codes", .write = write_exit_codes}, {"pipelines", .write = write_pipelines},
    {"stages", .write = write_stages},         {"pipeline keys", .keys = pipeline_keys},
    {"step keys", .keys = step_keys},          {"sweep keys", .keys = sweep_keys},
};

static bool write_part(Buffer *text, Pool *pool, const char *opening, Location where) {
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!text_equals(opening, pool_printf(pool, OPENING "%s -->", parts[i].name)))
            continue;
        buffer_printf(text, "\n%s", parts[i].keys ? "| Key | Meaning |\n|---|---|\n" : "");
        for (const Key *key = parts[i].keys; key && key->name; key++)
            buffer_printf(text, "| `%s` | %s |\n", key->name, key->help);
        if (parts[i].write)
            parts[i].write(text, pool);
        buffer_printf(text, "\n");
        return true;
    }
    return diag_error(where, "nothing is known of '%s'", opening);
}

static bool rewrite(Buffer *text, Pool *pool, char *rest, const char *path) {
    bool inside = false;
    for (Location where = {path, 1, 1}; rest && *rest; where.line++) {
        const char *line = strsep(&rest, "\n");
        inside &= !text_equals(line, CLOSING);
        if (inside)
            continue;
        buffer_printf(text, "%s\n", line);
        inside = text_starts_with(line, OPENING);
        if (inside && !write_part(text, pool, line, where))
            return false;
    }
    return !inside || diag_error((Location){.file = path}, "'" CLOSING "' is missing");
}

static bool refresh(const char *path) {
    Pool pool = {0};
    Buffer old = {0}, text = {0};
    bool ok = buffer_read_file(&old, path, DOCUMENT_MAX_BYTES) ||
              diag_error(NOWHERE, "cannot read '%s': %s", path, strerror(errno));
    if (ok && strstr(buffer_text(&old), OPENING))
        ok = rewrite(&text, &pool, old.data, path) &&
             output_replace(path, (MtlcBytes){text.data, text.size}, false);
    free(old.data);
    free(text.data);
    pool_destroy(&pool);
    return ok;
}

int main(int argc, char **argv) {
    /* The manual is of what is shipped. */
    unsetenv("MTLC_PLUGIN_PATH");
    bool ok = true;
    for (int i = 1; i < argc; i++)
        ok &= refresh(argv[i]);
    return ok ? EXIT_DONE : EXIT_FAILED;
}
