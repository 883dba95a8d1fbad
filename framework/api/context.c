/* Contexts, and the facts about this library. */
#include "api.h"

const char *mtlc_version(void) {
    return "libmtlc " MTLC_VERSION;
}

MtlcObjectFormat mtlc_host_object_format(void) {
    return MTLC_OBJ_ELF;
}

MtlcLinkTarget mtlc_host_link_target(void) {
    return MTLC_LINK_ELF;
}

const char *mtlc_arch_name(MtlcArch arch) {
    static const char *const names[] = {"x86-64", "arm64", "ptx", "spirv"};
    return (size_t)arch < COUNT_OF(names) ? names[arch] : "?";
}

const char *mtlc_diag_severity_name(MtlcDiagSeverity severity) {
    static const char *const names[] = {"error", "warning", "note"};
    return (size_t)severity < COUNT_OF(names) ? names[severity] : "?";
}

MtlcContext *mtlc_context_create(void) {
    return calloc(1, sizeof(MtlcContext));
}

void mtlc_context_destroy(MtlcContext *ctx) {
    if (!ctx)
        return;
    for (size_t i = 0; i < ctx->flags.count; i++)
        free(ctx->flags.items[i]);
    for (size_t i = 0; i < ctx->definitions.count; i++)
        free(ctx->definitions.items[i].name);
    free(ctx->flags.items);
    free(ctx->definitions.items);
    free(ctx->cache);
    free(ctx->last_error);
    free(ctx);
}

void mtlc_context_set_opt_level(MtlcContext *ctx, int level) {
    if (ctx)
        ctx->level = level;
}

int mtlc_context_opt_level(const MtlcContext *ctx) {
    return ctx ? ctx->level : 0;
}

void mtlc_context_set_ml_opt(MtlcContext *ctx, int enabled) {
    if (ctx)
        ctx->ml_opt = enabled;
}

int mtlc_context_ml_opt(const MtlcContext *ctx) {
    return ctx && ctx->ml_opt;
}

void mtlc_context_set_whole_program(MtlcContext *ctx, int enabled) {
    if (ctx)
        ctx->whole_program = enabled;
}

int mtlc_context_whole_program(const MtlcContext *ctx) {
    return ctx && ctx->whole_program;
}

void mtlc_context_set_explain(MtlcContext *ctx, int enabled, const char *focus_file) {
    if (ctx) {
        ctx->explain = enabled;
        ctx->focus_file = focus_file;
    }
}

int mtlc_context_explain(const MtlcContext *ctx) {
    return ctx && ctx->explain;
}

const char *mtlc_context_explain_focus_file(const MtlcContext *ctx) {
    return ctx ? ctx->focus_file : NULL;
}

void mtlc_context_set_jobs(MtlcContext *ctx, int jobs) {
    if (ctx)
        ctx->jobs = jobs;
}

void mtlc_context_set_cache(MtlcContext *ctx, const char *folder) {
    if (ctx) {
        free(ctx->cache);
        ctx->cache = folder && *folder ? text_copy(folder) : NULL;
    }
}

void mtlc_context_add_flag(MtlcContext *ctx, const char *flag) {
    if (ctx && flag)
        VEC_PUSH(ctx->flags, text_copy(flag));
}

void mtlc_context_define_symbol(MtlcContext *ctx, const char *name, void *address) {
    if (!ctx || !name)
        return;
    size_t i = 0;
    while (i < ctx->definitions.count && !text_equals(ctx->definitions.items[i].name, name))
        i++;
    if (i == ctx->definitions.count)
        VEC_PUSH(ctx->definitions, (Definition){.name = text_copy(name)});
    ctx->definitions.items[i].address = address;
}

void mtlc_context_set_diagnostic_handler(MtlcContext *ctx, MtlcDiagHandler handler,
                                         void *user_data) {
    if (ctx) {
        ctx->handler = handler;
        ctx->user_data = user_data;
    }
}

const char *mtlc_context_last_error(const MtlcContext *ctx) {
    return ctx ? ctx->last_error : NULL;
}

void mtlc_context_clear_error(MtlcContext *ctx) {
    if (ctx) {
        free(ctx->last_error);
        ctx->last_error = NULL;
    }
}
