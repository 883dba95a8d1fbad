/* mtlc-run: runs a pipeline file. */
#include "cache/cache.h"
#include "cli.h"
#include "matrix.h"

static bool write_trace(const Command *command, const Run *run) {
    Buffer json = {0};
    timing_render_trace(&json, run);
    bool ok = output_check_path(run, command->trace) &&
              output_replace(command->trace, (MtlcBytes){json.data, json.size}, false);
    free(json.data);
    return ok;
}

/* A newcomer's first command often starts with the source file, as cc's does. */
static ExitCode refuse_pipeline(Run *run) {
    const char *name = run->request->pipeline;
    if (*path_extension(name) && !pipeline_is_path(name))
        diag_relay(pool_printf(&run->pool,
                               "note: the first argument names the pipeline, as in: "
                               "mtlc-run native %s\n",
                               name));
    return EXIT_USAGE;
}

static ExitCode execute(const Command *command, Run *run, Buffer *text) {
    const Request *request = &command->request;
    if (!matrix_read(run))
        return refuse_pipeline(run);
    /* Traces and dumps are of one variant, which pipeline_read asks for. */
    if (sweep_is_needed(run, &command->sweep) && !command->trace && !request->dump_after.count)
        return sweep_run(run, &command->sweep, text);
    process_embed_linker();
    ExitCode code = EXIT_USAGE;
    /* Times and results are given by step, which takes a plan. */
    bool by_step =
        command->time || command->trace || command->sweep.results.count || run->matrix->results;
    if (!pipeline_read(run) || (!by_step && process_recall(run, &code)))
        return code;
    if (!plan_check(run) || !sweep_check_one(run, &command->sweep) ||
        (command->trace && !output_check_path(run, command->trace)))
        return EXIT_USAGE;
    if (!plan_check_inputs(run))
        return EXIT_FAILED;
    if (request->check_only) {
        render_pipeline(text, run);
        return EXIT_DONE;
    }
    if (request->dump_directory && !output_make_folder(request->dump_directory))
        return EXIT_USAGE;

    bool ok = process_schedule(run);
    ok &= !command->trace || write_trace(command, run);
    code = process_conclude(run, ok);
    if (command->time) {
        Buffer table = {0};
        timing_render_table(&table, run);
        diag_relay(table.data);
        free(table.data);
    }
    return sweep_conclude_one(run, &command->sweep, code);
}

static ExitCode act_on_cache(Action action, Pool *pool, Buffer *text) {
    const char *folder = cache_folder(pool);
    if (folder && action == ACTION_CACHE_CLEAR)
        return store_clear(folder) ? EXIT_DONE : EXIT_FAILED;
    return folder && cache_describe(text, folder) ? EXIT_DONE : EXIT_USAGE;
}

static ExitCode act(const Command *command, Run *run, char **argv, Buffer *text) {
    switch (command->action) {
    case ACTION_RUN:
        if (command->bisect.wanted && !command->request.check_only)
            return bisect_run(run, &command->bisect, argv, text);
        if (run->replay.module_id)
            return process_replay(run, pipeline_read(run) && plan_check(run));
        return execute(command, run, text);
    case ACTION_MERGE:
        return sweep_merge(&command->request, &command->sweep);
    case ACTION_HELP:
        flags_render_help(text);
        break;
    case ACTION_VERSION:
        buffer_printf(text, "mtlc %s (stage ABI %d, LLVM %d)\n", MTLC_VERSION, MTLC_ABI_MAJOR,
                      MTLC_LLVM_MAJOR);
        break;
    case ACTION_CACHE_SHOW:
    case ACTION_CACHE_CLEAR:
        return act_on_cache(command->action, &run->pool, text);
    case ACTION_LIST:
        describe_all(text);
        break;
    case ACTION_SCHEMA:
        schema_render(text);
        break;
    case ACTION_COMPLETE:
        complete_words(text, argv + 2);
        break;
    case ACTION_DESCRIBE:
        return describe_one(text, command->describe) ? EXIT_DONE : EXIT_USAGE;
    }
    return EXIT_DONE;
}

int main(int argc, char **argv) {
    Command command;
    Run run;
    Buffer text = {0};
    ExitCode code = EXIT_USAGE;
    if (command_parse(&command, argc, argv)) {
        run_init(&run, &command.request);
        signals_install(&run, argv);
        code = act(&command, &run, argv, &text);
        run_destroy(&run);
    }
    if (!output_to_stdout((MtlcBytes){text.data, text.size}))
        code = EXIT_FAILED;
    free(text.data);
    command_destroy(&command);
    return process_end((int)code);
}
