/* builder PIPELINE OUTPUT [CC-FLAG...]: builds what answer.c says, and hands it to a pipeline. */
#include <mtlc/build.h>
#include <mtlc/mtlc.h>

static MtlcModule *build(void) {
    const MtlcType *word = mtlc_type_scalar(MTLC_TYPE_INT32);
    const MtlcType *text = mtlc_type_pointer(mtlc_type_scalar(MTLC_TYPE_INT8));
    MtlcBuilder *builder = mtlc_builder_create();
    mtlc_builder_declare_variadic(builder, "printf", word, &text, 1);
    mtlc_builder_global(builder, "half", word, 21, 0);
    MtlcFn *fn = mtlc_builder_function(builder, "main", word, NULL, NULL, 0, 0);
    mtlc_set_location(fn, "answer.c", 7, 23);
    MtlcValue half = mtlc_global_ref(fn, "half");
    MtlcValue args[] = {mtlc_const_string(fn, "%d\n"), mtlc_binary(fn, "+", half, half, word)};
    mtlc_set_location(fn, "answer.c", 8, 5);
    mtlc_call(fn, "printf", args, 2, word);
    mtlc_return(fn, mtlc_const_int(fn, word, 0));
    return mtlc_builder_finish(builder);
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    MtlcContext *context = mtlc_context_create();
    MtlcModule *module = build();
    for (int i = 3; i < argc; i++)
        mtlc_context_add_flag(context, argv[i]);
    int ok = mtlc_run_pipeline(context, module, argv[1], NULL, argv[2]);
    mtlc_module_destroy(module);
    mtlc_context_destroy(context);
    return !ok;
}
