/* --complete: what the last word of a command can become. The scripts in completions/ only hand the
 * words over and show the answer.
 *
 * The first line says which paths the shell should offer as well: `none`, `files`, `folders`, or
 * `pipelines` for folders and YAML files. Each further line is a whole word, a tab and its help. */
#include "catalog.h"
#include "cli.h"

#include <string.h>

typedef struct {
    Pool pool;
    const char *word;     /* the one being typed */
    const char *pipeline; /* or NULL */
    Buffer lines;
} Completion;

static void offer(Completion *completion, const char *lead, const char *name, const char *help) {
    const char *word = pool_printf(&completion->pool, "%s%s", lead, name);
    if (text_starts_with(word, completion->word) && !strpbrk(word, "\t\n"))
        buffer_printf(&completion->lines, "%s\t%.*s\n", word, help ? (int)strcspn(help, "\n") : 0,
                      help ? help : "");
}

static void offer_each(Completion *completion, const char *lead, const char *const *names) {
    for (; names && *names; names++)
        offer(completion, lead, *names, NULL);
}

static void offer_catalog(Completion *completion, const char *lead, const Offer *offers) {
    for (; offers->name; offers++)
        offer(completion, lead, offers->name, offers->summary);
}

static bool read_outline(Completion *completion, Outline *outline) {
    const char *path =
        completion->pipeline ? pipeline_find(&completion->pool, completion->pipeline) : NULL;
    return path && catalog_outline(&completion->pool, path, outline);
}

/* These return the kind of paths to offer. `lead` is the part of the word before the value. */
static const char *complete_setting(Completion *completion, const char *lead,
                                    const Setting *setting) {
    const MtlcOption *option = setting->option;
    offer_each(completion, lead, setting->labels);
    if (!option)
        return setting->labels ? "none" : "files";
    const char *choices = option->type == MTLC_OPTION_CHOICE ? option->choices
                          : option->type == MTLC_OPTION_BOOL ? "true false"
                                                             : "";
    offer_each(completion, lead, pool_split(&completion->pool, choices, " "));
    return option->type == MTLC_OPTION_PATH || option->type == MTLC_OPTION_PATHS ? "files" : "none";
}

static const char *complete_set(Completion *completion, const char *lead) {
    Outline outline;
    if (!read_outline(completion, &outline))
        return "none";
    for (const Setting *setting = outline.settings; setting->name; setting++) {
        const char *start = pool_printf(&completion->pool, "%s%s=", lead, setting->name);
        if (text_starts_with(completion->word, start))
            return complete_setting(completion, start, setting);
        offer(completion, start, "", setting->option ? setting->option->help : NULL);
    }
    return "none";
}

static const char *complete_value(Completion *completion, const char *lead, FlagKind kind) {
    Outline outline;
    if (kind == FLAG_SET)
        return complete_set(completion, lead);
    if (kind == FLAG_DUMP_AFTER && read_outline(completion, &outline))
        offer_each(completion, lead, outline.step_ids);
    if (kind == FLAG_DESCRIBE) {
        offer_catalog(completion, lead, catalog_stages(&completion->pool));
        offer_catalog(completion, lead, catalog_pipelines(&completion->pool));
        return completion->lines.size ? "none" : "files";
    }
    const char *value = run_flags[kind].value;
    return words_contain("OUT FILE COMMAND", value) ? "files"
           : text_equals(value, "DIR")              ? "folders"
                                                    : "none";
}

static const char *complete(Completion *completion, char *const *words) {
    const char *value = NULL;
    bool merges = false;
    for (; words[1]; words++) {
        FlagKind kind = flag_find(*words, &value);
        if (text_equals(*words, "--"))
            return "files";
        merges |= kind == FLAG_MERGE;
        if (**words != '-' && !completion->pipeline)
            completion->pipeline = *words;
        if (kind == FLAG_COUNT || !run_flags[kind].value || value)
            continue;
        if (!words[2])
            return complete_value(completion, "", kind);
        words++;
    }
    const char *word = completion->word;
    FlagKind kind = flag_find(word, &value);
    if (value)
        return complete_value(
            completion, pool_printf(&completion->pool, "%.*s", (int)(value - word), word), kind);
    if (*word == '-') {
        for (const Flag *flag = run_flags; flag < run_flags + FLAG_COUNT; flag++)
            offer(completion, "", flag->name, flag->help);
        return "none";
    }
    if (completion->pipeline || merges)
        return "files";
    offer_catalog(completion, "", catalog_pipelines(&completion->pool));
    return "pipelines";
}

void complete_words(Buffer *text, char *const *words) {
    diag_silence();
    Completion completion = {.word = *words};
    for (size_t i = 1; words[i]; i++)
        completion.word = words[i];
    const char *paths = complete(&completion, words);
    buffer_printf(text, "%s\n%s", paths, buffer_text(&completion.lines));
    free(completion.lines.data);
    pool_destroy(&completion.pool);
}
