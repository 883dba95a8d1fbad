/* client PIPELINE OUTPUT [CC-FLAG...]: runs a pipeline through the C API, as a program that leaves
 * every signal as it finds it. */
#include <mtlc/mtlc.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    MtlcContext *context = mtlc_context_create();
    mtlc_context_set_cache(context, getenv("MTLC_CACHE_DIR"));
    for (int i = 3; i < argc; i++)
        mtlc_context_add_flag(context, argv[i]);
    int ok = mtlc_run_pipeline(context, NULL, argv[1], NULL, argv[2]);
    mtlc_context_destroy(context);
    return !ok;
}
