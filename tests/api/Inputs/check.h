/* What the C tests share. */
#include <mtlc/build.h>
#include <mtlc/mtlc.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define T(kind) mtlc_type_scalar(MTLC_TYPE_##kind)
#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: not %s\n", __LINE__, #condition), exit(1)))

/* `scale` multiplies by `factor`, and `main` returns scale(6). */
static inline MtlcModule *scaling_module(int factor) {
    MtlcBuilder *builder = mtlc_builder_create();
    const MtlcType *word = T(INT64);
    MtlcFn *entry = mtlc_builder_function(builder, "main", T(INT32), NULL, NULL, 0, 0);
    MtlcFn *scale = mtlc_builder_function(builder, "scale", word, NULL, &word, 1, 0);
    MtlcValue six = mtlc_const_int(entry, word, 6);
    MtlcValue product =
        mtlc_binary(scale, "*", mtlc_fn_param(scale, 0), mtlc_const_int(scale, word, factor), word);
    mtlc_return(entry, mtlc_call(entry, "scale", &six, 1, word));
    mtlc_return(scale, product);
    return mtlc_builder_finish(builder);
}

static inline long long run_scale(MtlcContext *context, MtlcModule *module, long long x) {
    MtlcCode code = mtlc_jit_function(context, module, "scale");
    CHECK(code);
    return ((long long (*)(long long))code)(x);
}

static inline int error_has(const MtlcContext *context, const char *text) {
    const char *error = mtlc_context_last_error(context);
    return error && strstr(error, text);
}
