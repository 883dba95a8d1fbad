/* frontend-mlir: reads MLIR, as text or bytecode, and verifies it. */
#include "context.h"

#include <errno.h>
#include <string.h>

#define UTF8_BOM "\xef\xbb\xbf"

static bool is_utf16(const char *text) {
    return text_starts_with(text, "\xff\xfe") || text_starts_with(text, "\xfe\xff");
}

static MtlcBytes after_mark(const Buffer *file) {
    size_t mark = text_starts_with(buffer_text(file), UTF8_BOM) ? strlen(UTF8_BOM) : 0;
    return (MtlcBytes){buffer_text(file) + mark, file->size - mark};
}

static MtlcStatus frontend_mlir_run(const MtlcHost *host, MtlcModule *module) {
    const char *path = host->module_name(module);
    Buffer file = {0};
    MlirModule read = {NULL};
    if (!buffer_read_file(&file, path, SIZE_MAX))
        host->error(host, "cannot read the file: %s", strerror(errno));
    else if (is_utf16(buffer_text(&file)))
        host->error(host, "the file is UTF-16; save it as UTF-8");
    else
        read =
            mlir_load(host, after_mark(&file), path, host->option_bool(host, "allow_unregistered"));
    free(file.data);
    if (mlirModuleIsNull(read))
        return MTLC_FAILED;
    host->emit(host, NULL, (void *)read.ptr);
    return MTLC_OK;
}

static const MtlcOption options[] = {
    {.name = "allow_unregistered",
     .type = MTLC_OPTION_BOOL,
     .fallback = "false",
     .help = "Accept operations of unknown dialects, in generic syntax, for a later stage."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "frontend-mlir",
    .summary = "Reads MLIR in the upstream dialects, as text (.mlir) or bytecode (.mlirbc)",
    .form_in = "source",
    .form_out = "mlir",
    .options = options,
    .pure = true,
    .run = frontend_mlir_run,
};
