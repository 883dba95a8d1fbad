/* Reads the command line, by the table in flags.c. */
#include "cache/cache.h"
#include "cli.h"

#include <string.h>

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
    case FLAG_SCHEMA:
        command->action = ACTION_SCHEMA;
        break;
    case FLAG_VERSION:
        command->action = ACTION_VERSION;
        break;
    case FLAG_HELP:
        command->action = ACTION_HELP;
        break;
    case FLAG_COMPLETE:
    case FLAG_COUNT:
        return diag_error(NOWHERE, "--complete must be the first word, and stand alone");
    }
    return true;
}

static bool refuse_flag(Command *command, const char *word) {
    if (!word[1])
        return diag_error(NOWHERE, "an input cannot be '-'; for standard input, write /dev/stdin "
                                   "and name the language, as in '-- -x c'");
    if (word[1] != '-')
        return diag_error(NOWHERE, "unknown option '%s'; flags for the compiler go after '--'",
                          word);
    Strings known = {.count = FLAG_COUNT};
    known.items = pool_alloc(&command->pool, known.count, sizeof(*known.items));
    for (size_t i = 0; i < known.count; i++)
        known.items[i] = run_flags[i].name;
    return diag_unknown(NOWHERE, "option",
                        pool_printf(&command->pool, "%.*s", (int)strcspn(word, "="), word), &known);
}

/* Reads the flag at `*word`, and the next word too if that is its value. */
static bool parse_flag(Command *command, char ***word) {
    const char *text = **word, *value = NULL;
    FlagKind kind = flag_find(text, &value);
    if (kind == FLAG_COUNT)
        return refuse_flag(command, text);
    const Flag *flag = &run_flags[kind];
    if (flag->value && !value)
        value = *++*word;
    if (flag->value && (!value || !*value))
        return diag_error(NOWHERE, "'%s' needs a value: %s %s", text, flag->name, flag->value);
    return apply(command, kind, value);
}

static bool check_combination(const Command *command) {
    const Request *request = &command->request;
    if (command->bisect.test && !command->bisect.wanted)
        return diag_error(NOWHERE, "--test does nothing without --bisect or --reduce");
    if (request->dump_directory && !request->dump_after.count)
        return diag_error(NOWHERE, "--dump-dir does nothing without --dump-after");
    if (command->action == ACTION_RUN && !request->pipeline)
        return diag_error(NOWHERE, "no pipeline; try 'mtlc-run native main.c -o app', or --help");
    bool takes_files = command->action == ACTION_RUN || command->action == ACTION_MERGE ||
                       command->action == ACTION_HELP;
    return takes_files || !request->pipeline ||
           diag_error(NOWHERE, "'%s' would be ignored; see --help", request->pipeline);
}

bool command_parse(Command *command, int argc, char **argv) {
    *command = (Command){.request.jobs = thread_core_count()};
    Request *request = &command->request;
    request->cache = cache_default_folder(&command->pool);
    char **word = argc ? argv + 1 : argv;
    if (*word && word[1] && text_equals(*word, run_flags[FLAG_COMPLETE].name)) {
        command->action = ACTION_COMPLETE;
        return true;
    }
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
    return check_combination(command);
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
