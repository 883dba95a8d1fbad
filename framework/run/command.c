/* The command line. One table feeds parsing, suggestions and --help. */
#include "cache/cache.h"
#include "cli.h"

#include <string.h>

typedef enum {
    FLAG_OUTPUT,
    FLAG_JOBS,
    FLAG_SET,
    FLAG_DRY_RUN,
    FLAG_TIME,
    FLAG_TRACE,
    FLAG_DUMP_AFTER,
    FLAG_DUMP_DIR,
    FLAG_VERIFY_EACH,
    FLAG_RESULTS,
    FLAG_TIMEOUT,
    FLAG_MEMORY,
    FLAG_SHARD,
    FLAG_MERGE,
    FLAG_SLURM,
    FLAG_SBATCH,
    FLAG_BISECT,
    FLAG_REDUCE,
    FLAG_TEST,
    FLAG_NO_CACHE,
    FLAG_CACHE_SHOW,
    FLAG_CACHE_CLEAR,
    FLAG_LIST,
    FLAG_DESCRIBE,
    FLAG_VERSION,
    FLAG_HELP,
} FlagKind;

static const struct {
    const char *name, *brief, *value, *help;
} flags[] = {
    [FLAG_OUTPUT] = {"--output", "-o", "OUT", "write here; DIR/ takes a file for each module"},
    [FLAG_JOBS] = {"--jobs", "-j", "N", "run N steps at once (default: one for each core)"},
    [FLAG_SET] = {"--set", NULL, "NAME=VALUE", "replace a param, or choose a value of an axis"},
    [FLAG_DRY_RUN] = {"--dry-run", NULL, NULL, "check the pipeline and print it, resolved"},
    [FLAG_TIME] = {"--time", NULL, NULL, "print the time that each step took"},
    [FLAG_TRACE] = {"--trace", NULL, "FILE", "write a Chrome trace of the run"},
    [FLAG_DUMP_AFTER] = {"--dump-after", NULL, "ID", "print each module that leaves this step"},
    [FLAG_DUMP_DIR] = {"--dump-dir", NULL, "DIR", "write those modules to files instead"},
    [FLAG_VERIFY_EACH] = {"--verify-each", NULL, NULL, "verify modules after mtlc's stages too"},
    [FLAG_RESULTS] = {"--results", NULL, "FILE", "write a sweep's .html, .csv, .json or .txt"},
    [FLAG_TIMEOUT] = {"--timeout", NULL, "TIME", "limit each build of a sweep or a bisection"},
    [FLAG_MEMORY] = {"--memory", NULL, "SIZE", "limit a variant's memory (default: half of all)"},
    [FLAG_SHARD] = {"--shard", NULL, "K/N", "do the Kth of N parts of a sweep"},
    [FLAG_MERGE] = {"--merge", NULL, NULL, "join the JSON results of shards"},
    [FLAG_SLURM] = {"--slurm", NULL, "N", "run a sweep as a Slurm array of N shards"},
    [FLAG_SBATCH] = {"--sbatch", NULL, "OPTION", "pass this on to sbatch"},
    [FLAG_BISECT] = {"--bisect", NULL, NULL, "find the step, pass and function behind a failure"},
    [FLAG_REDUCE] = {"--reduce", NULL, NULL, "bisect, and then shrink the module"},
    [FLAG_TEST] = {"--test", NULL, "COMMAND", "for those two: a test that the result, {}, fails"},
    [FLAG_NO_CACHE] = {"--no-cache", NULL, NULL, "neither read nor write the cache"},
    [FLAG_CACHE_SHOW] = {"--cache-show", NULL, NULL, "show the cache's folder and size"},
    [FLAG_CACHE_CLEAR] = {"--cache-clear", NULL, NULL, "empty the cache"},
    [FLAG_LIST] = {"--list", NULL, NULL, "list the stages and shipped pipelines"},
    [FLAG_DESCRIBE] = {"--describe", NULL, "NAME", "show a stage's options or a pipeline's params"},
    [FLAG_VERSION] = {"--version", NULL, NULL, "print the version"},
    [FLAG_HELP] = {"--help", "-h", NULL, "print this help"},
};

void command_render_help(Buffer *text) {
    buffer_printf(text,
                  "usage: mtlc-run PIPELINE [INPUT...] [-o OUT] [-j N] [--set NAME=VALUE]... "
                  "[-- CC-FLAGS...]\n"
                  "       mtlc-run --merge RESULTS.json... [-o OUT]\n"
                  "       mtlc-run --list | --describe NAME | --version\n\n"
                  "Passes the inputs through PIPELINE: a YAML file, or a shipped pipeline's name.\n"
                  "Flags after -- mean what they mean to cc.\n\n"
                  "    mtlc-run native main.c util.c -o app -- -g -lm\n\n");
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        size_t start = text->size;
        buffer_printf(text, "  %2s%s %s %s", flags[i].brief ? flags[i].brief : "",
                      flags[i].brief ? "," : " ", flags[i].name,
                      flags[i].value ? flags[i].value : "");
        buffer_printf(text, "%*s%s\n", (int)(25 - (text->size - start)), "", flags[i].help);
    }
    buffer_printf(text, "\nExit codes: 0 done; 1 an input or a stage failed; 2 bad command line,\n"
                        "pipeline or plugin; 3 validation refuted a change; 4 a stage crashed.\n");
}

static bool apply(Command *command, FlagKind kind, const char *value) {
    Request *request = &command->request;
    switch (kind) {
    case FLAG_OUTPUT:
        request->output = value;
        break;
    case FLAG_JOBS:
        command->sweep.jobs_given = true;
        return process_parse_jobs("-j", value, &request->jobs);
    case FLAG_SET:
        return process_parse_param("--set", value, &command->pool, request);
    case FLAG_DRY_RUN:
        request->check_only = true;
        break;
    case FLAG_TIME:
        command->time = command->sweep.time = true;
        break;
    case FLAG_TRACE:
        command->trace = value;
        break;
    case FLAG_DUMP_AFTER:
        VEC_PUSH(request->dump_after, value);
        break;
    case FLAG_DUMP_DIR:
        request->dump_directory = value;
        break;
    case FLAG_VERIFY_EACH:
        request->verify_each = true;
        break;
    case FLAG_RESULTS:
        VEC_PUSH(command->sweep.results, value);
        break;
    case FLAG_TIMEOUT:
        command->sweep.timeout = value;
        return sweep_parse_timeout(value, NOWHERE, &command->bisect.timeout);
    case FLAG_MEMORY:
        command->sweep.memory = value;
        break;
    case FLAG_SHARD:
        command->sweep.shard = value;
        break;
    case FLAG_MERGE:
        command->action = ACTION_MERGE;
        break;
    case FLAG_SLURM:
        command->sweep.slurm = value;
        break;
    case FLAG_SBATCH:
        VEC_PUSH(command->sweep.sbatch, value);
        break;
    case FLAG_NO_CACHE:
        request->cache = NULL;
        break;
    case FLAG_CACHE_SHOW:
        command->action = ACTION_CACHE_SHOW;
        break;
    case FLAG_CACHE_CLEAR:
        command->action = ACTION_CACHE_CLEAR;
        break;
    case FLAG_BISECT:
    case FLAG_REDUCE:
        command->bisect.wanted = true;
        command->bisect.reduce |= kind == FLAG_REDUCE;
        break;
    case FLAG_TEST:
        command->bisect.test = value;
        break;
    case FLAG_LIST:
        command->action = ACTION_LIST;
        break;
    case FLAG_DESCRIBE:
        command->action = ACTION_DESCRIBE;
        command->describe = value;
        break;
    case FLAG_VERSION:
        command->action = ACTION_VERSION;
        break;
    case FLAG_HELP:
        command->action = ACTION_HELP;
        break;
    }
    return true;
}

static bool refuse_flag(Command *command, const char *word) {
    if (word[1] != '-')
        return diag_error(NOWHERE, "unknown option '%s'; flags for the compiler go after '--'",
                          word);
    Strings known = {.count = COUNT_OF(flags)};
    known.items = pool_alloc(&command->pool, known.count, sizeof(*known.items));
    for (size_t i = 0; i < known.count; i++)
        known.items[i] = flags[i].name;
    return diag_unknown(NOWHERE, "option",
                        pool_printf(&command->pool, "%.*s", (int)strcspn(word, "="), word), &known);
}

/* Reads the flag at `*word`, as --name VALUE, --name=VALUE, -n VALUE or -nVALUE. */
static bool parse_flag(Command *command, char ***word) {
    const char *text = **word;
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        size_t length = strlen(flags[i].name);
        const char *value = NULL;
        if (flags[i].value && text_starts_with(text, flags[i].name) && text[length] == '=')
            value = text + length + 1;
        else if (text_equals(text, flags[i].name) || text_equals(text, flags[i].brief))
            value = flags[i].value ? *++*word : "";
        else if (flags[i].value && flags[i].brief && text_starts_with(text, flags[i].brief))
            value = text + strlen(flags[i].brief);
        else
            continue;
        if (!value || (flags[i].value && !*value))
            return diag_error(NOWHERE, "'%s' needs a value: %s %s", text, flags[i].name,
                              flags[i].value);
        return apply(command, (FlagKind)i, value);
    }
    return refuse_flag(command, text);
}

bool command_parse(Command *command, int argc, char **argv) {
    *command = (Command){.request.jobs = thread_core_count()};
    Request *request = &command->request;
    request->cache = cache_default_folder(&command->pool);
    char **word = argc ? argv + 1 : argv;
    for (; *word && !text_equals(*word, "--"); word++) {
        if (**word == '-') {
            if (!parse_flag(command, &word))
                return false;
        } else if (request->pipeline) {
            VEC_PUSH(request->inputs, *word);
        } else {
            request->pipeline = *word;
        }
    }
    for (word += *word != NULL; *word; word++)
        VEC_PUSH(request->flags, *word);
    if (command->bisect.test && !command->bisect.wanted)
        return diag_error(NOWHERE, "--test does nothing without --bisect or --reduce");
    return command->action != ACTION_RUN || request->pipeline ||
           diag_error(NOWHERE, "no pipeline; try 'mtlc-run native main.c -o app', or --help");
}

void command_destroy(Command *command) {
    free(command->request.inputs.items);
    free(command->request.flags.items);
    free(command->request.dump_after.items);
    free(command->request.params.items);
    free(command->sweep.results.items);
    free(command->sweep.sbatch.items);
    pool_destroy(&command->pool);
}
