/* Runs a pipeline file on its own inputs through the C API.
 *
 *     run_pipeline PIPELINE OUTPUT JOBS [NAME=VALUE...] */
#include <mtlc/mtlc.h>

#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc < 4)
        return 2;
    MtlcContext *context = mtlc_context_create();
    mtlc_context_set_jobs(context, (int)strtol(argv[3], NULL, 10));
    int ok = mtlc_run_pipeline(context, NULL, argv[1], (const char *const *)argv + 4, argv[2]);
    mtlc_context_destroy(context);
    return !ok;
}
