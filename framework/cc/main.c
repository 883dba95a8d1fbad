/* mtlc-cc and mtlc-c++; see cc.h. */
#include "cc.h"

#include <stdio.h>

static const char help[] =
    "\nmtlc-cc and mtlc-c++ take the options above, and send code through an mtlc pipeline.\n\n"
    "  MTLC_PIPELINE=NAME, --mtlc-pipeline=NAME        a shipped pipeline or a file (native)\n"
    "  MTLC_SET='NAME=VALUE...', --mtlc-set=NAME=VALUE its params\n"
    "  MTLC_JOBS=N                                     threads, whatever make's jobserver says\n";

static ExitCode do_job(Cc *cc, Job *job) {
    if (job->goal == GOAL_NONE)
        return job_run(cc, job) ? EXIT_DONE : EXIT_FAILED;
    return job->goal == GOAL_LINK ? runs_link(cc, job) : runs_compile(cc, job);
}

/* As with cc, the other files are still compiled after one fails, and nothing is linked. */
static ExitCode do_jobs(Cc *cc) {
    ExitCode code = EXIT_DONE;
    const Argument *failed = NULL;
    for (size_t i = 0; i < cc->jobs.count && (code == EXIT_DONE || code == EXIT_FAILED); i++) {
        Job *job = &cc->jobs.items[i];
        bool joins =
            job->goal == GOAL_LINK || (i + 1 == cc->jobs.count && arguments_find(cc, "-r"));
        if (code != EXIT_DONE && (joins || job->source == failed))
            continue;
        if (arguments_find(cc, "-v") || arguments_find(cc, "-###"))
            job_print(job);
        ExitCode own = job->deferred || arguments_find(cc, "-###") ? EXIT_DONE : do_job(cc, job);
        if (own != EXIT_DONE) {
            code = own;
            failed = job->source;
        }
    }
    return code;
}

static ExitCode compile(Cc *cc) {
    ExitCode code = EXIT_USAGE;
    if (!arguments_read(cc) || runs_recall(cc, &code))
        return code;
    if (!tools_load(&cc->tools) || !runs_survey(cc))
        return EXIT_USAGE;
    arguments_parse(cc);
    if (!jobs_plan(cc))
        return EXIT_FAILED;
    if (!jobs_check_outputs(cc))
        return EXIT_USAGE;
    /* After clang's own text, in whose first line build systems look for the compiler's kind. */
    if (arguments_find(cc, "--version"))
        printf("mtlc %s, with the pipeline %s\n", MTLC_VERSION, cc->common.pipeline);
    if (arguments_find(cc, "-help"))
        fputs(help, stdout);
    runs_defer_to_link(cc);
    return do_jobs(cc);
}

int main(int argc, char **argv) {
    if (argc == 0)
        return EXIT_USAGE;
    Cc cc = {.argv = argv, .is_cxx = text_ends_with(argv[0], "++"), .in_trial = bisect_join()};
    process_embed_linker();
    ExitCode code = compile(&cc);
    runs_destroy(&cc);
    for (size_t i = 0; i < cc.jobs.count; i++)
        free(cc.jobs.items[i].words.items);
    free(cc.jobs.items);
    free(cc.words.items);
    free(cc.arguments.items);
    free(cc.common.params.items);
    pool_destroy(&cc.pool);
    return process_end((int)code);
}
