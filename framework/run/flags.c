/* mtlc-run's options; see flags.h. */
#include "flags.h"

#include "run.h"

#include <string.h>

const Flag run_flags[FLAG_COUNT] = {
    [FLAG_OUTPUT] = {"--output", "-o", "OUT", "write here; DIR/ takes a file for each module",
                     .group = "Running"},
    [FLAG_JOBS] = {"--jobs", "-j", "N", .help = "run N steps at once (default: one for each core)"},
    [FLAG_SET] = {"--set", .value = "NAME=VALUE",
                  .help = "replace a param, or choose a value of an axis"},

    [FLAG_DRY_RUN] = {"--dry-run", .help = "check the pipeline and print it, resolved",
                      .group = "Looking inside"},
    [FLAG_TIME] = {"--time", .help = "print each step's time, cache hits and counts"},
    [FLAG_TRACE] = {"--trace", .value = "FILE", .help = "write every call as a Chrome trace"},
    [FLAG_DUMP_AFTER] = {"--dump-after", .value = "ID",
                         .help = "print each module that leaves this step"},
    [FLAG_DUMP_DIR] = {"--dump-dir", .value = "DIR",
                       .help = "write those modules to files instead"},
    [FLAG_VERIFY_EACH] = {"--verify-each", .help = "verify modules after mtlc's own stages too"},

    [FLAG_RESULTS] = {"--results", .value = "FILE",
                      .help = "write the results as .html, .csv, .json or .txt", .group = "Sweeps",
                      .page = "experiments.md"},
    [FLAG_TIMEOUT] = {"--timeout", .value = "TIME",
                      .help = "limit each build of a sweep or a bisection"},
    [FLAG_MEMORY] = {"--memory", .value = "SIZE",
                     .help = "limit a variant's memory (default: half of all)"},
    [FLAG_SHARD] = {"--shard", .value = "K/N", .help = "do the Kth of N parts of a sweep"},
    [FLAG_MERGE] = {"--merge", .help = "join the JSON results of shards"},
    [FLAG_SLURM] = {"--slurm", .value = "N", .help = "run a sweep as a Slurm array of N shards"},
    [FLAG_SBATCH] = {"--sbatch", .value = "OPTION", .help = "pass this on to sbatch"},

    [FLAG_BISECT] = {"--bisect", .help = "find the step, pass and function behind a failure",
                     .group = "Bisecting", .page = "bisect.md"},
    [FLAG_REDUCE] = {"--reduce", .help = "bisect, and then shrink the module"},
    [FLAG_TEST] = {"--test", .value = "COMMAND",
                   .help = "judge each result, {}, by this; 0 means good"},

    [FLAG_NO_CACHE] = {"--no-cache", .help = "neither read nor write the cache",
                       .group = "The cache", .page = "cache.md"},
    [FLAG_CACHE_SHOW] = {"--cache-show", .help = "show the cache's folder and size"},
    [FLAG_CACHE_CLEAR] = {"--cache-clear", .help = "empty the cache"},

    [FLAG_LIST] = {"--list", .help = "list the stages and shipped pipelines",
                   .group = "Information"},
    [FLAG_DESCRIBE] = {"--describe", .value = "NAME",
                       .help = "show a stage's options or a pipeline's params"},
    [FLAG_SCHEMA] = {"--schema", .help = "print the JSON Schema of pipeline files"},
    [FLAG_COMPLETE] = {"--complete", .value = "WORD...",
                       .help = "print what the last word can become, for shells"},
    [FLAG_VERSION] = {"--version", .help = "print the version"},
    [FLAG_HELP] = {"--help", "-h", .help = "print this help"},
};

const char run_synopsis[] = "mtlc-run PIPELINE [INPUT...] [-o OUT] [OPTION...] [-- CC-FLAGS...]\n"
                            "mtlc-run --merge RESULTS.json... [-o OUT]\n"
                            "mtlc-run --list | --describe NAME | --schema | --version | --help\n";

const char *const exit_meanings[] = {
    [EXIT_DONE] = "done",
    [EXIT_FAILED] = "an input did not compile, or a stage reported failure",
    [EXIT_USAGE] = "a bad command line or pipeline, or a plugin that cannot be loaded",
    [EXIT_REFUTED] = "validation refuted a transformation",
    [EXIT_CRASHED] = "a stage crashed",
    NULL,
};

FlagKind flag_find(const char *word, const char **value) {
    *value = NULL;
    for (FlagKind kind = 0; kind < FLAG_COUNT; kind++) {
        const Flag *flag = &run_flags[kind];
        size_t length = strlen(flag->name);
        if (text_equals(word, flag->name) || text_equals(word, flag->brief))
            return kind;
        bool is_long = text_starts_with(word, flag->name) && word[length] == '=';
        if (flag->value && (is_long || (flag->brief && text_starts_with(word, flag->brief)))) {
            *value = word + (is_long ? length + 1 : strlen(flag->brief));
            return kind;
        }
    }
    return FLAG_COUNT;
}

void flags_render_help(Buffer *text) {
    Pool pool = {0};
    Strings forms = pool_split_strings(&pool, run_synopsis, "\n");
    for (size_t i = 0; i < forms.count; i++)
        buffer_printf(text, "%-7s%s\n", i ? "" : "usage:", forms.items[i]);
    buffer_printf(text,
                  "\nPasses the inputs through PIPELINE: a YAML file, or a name from --list.\n"
                  "Flags after -- mean what they mean to cc.\n\n"
                  "    mtlc-run native main.c util.c -o app -- -g -lm\n");
    for (const Flag *flag = run_flags; flag < run_flags + FLAG_COUNT; flag++) {
        if (flag->group)
            buffer_printf(text, "\n%s:\n", flag->group);
        buffer_printf(
            text, "  %2s%s %-19s%s\n", flag->brief ? flag->brief : "", flag->brief ? "," : " ",
            pool_printf(&pool, "%s %s", flag->name, flag->value ? flag->value : ""), flag->help);
    }
    buffer_printf(text, "\nExit codes:\n");
    for (int code = 0; exit_meanings[code]; code++)
        buffer_printf(text, "  %d  %s\n", code, exit_meanings[code]);
    buffer_printf(text, "\nThe manual starts at: man mtlc-run\n");
    pool_destroy(&pool);
}
