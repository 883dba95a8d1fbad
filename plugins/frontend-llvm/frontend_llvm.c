/* frontend-llvm: reads LLVM IR, as text or bitcode, and verifies it. */
#include "target.h"

#include <errno.h>
#include <string.h>

#define UTF8_BOM "\xef\xbb\xbf"

static LLVMModuleRef read_module(const MtlcHost *host, const char *path, const Buffer *file) {
    MtlcBytes bytes = {file->data, file->size};
    if (text_starts_with(bytes.data, "\xff\xfe") || text_starts_with(bytes.data, "\xfe\xff")) {
        host->error(host, "the file is UTF-16; save it as UTF-8");
        return NULL;
    }
    if (text_starts_with(bytes.data, UTF8_BOM))
        bytes = (MtlcBytes){bytes.data + strlen(UTF8_BOM), bytes.size - strlen(UTF8_BOM)};
    return ir_load(host, bytes, path);
}

static MtlcStatus frontend_llvm_run(const MtlcHost *host, MtlcModule *module) {
    const char *path = host->module_name(module);
    Buffer file = {0};
    LLVMModuleRef ir = NULL;
    if (buffer_read_file(&file, path, SIZE_MAX))
        ir = read_module(host, path, &file);
    else
        host->error(host, "cannot read the file: %s", strerror(errno));
    free(file.data);
    if (!ir)
        return MTLC_FAILED;
    if (!ir_verify(host, ir, "") || !target_adopt(host, ir)) {
        ir_destroy(ir);
        return MTLC_FAILED;
    }
    host->emit(host, NULL, ir);
    return MTLC_OK;
}

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "frontend-llvm",
    .summary = "Reads LLVM IR, as text (.ll) or bitcode (.bc)",
    .form_in = "source",
    .form_out = "llvm",
    .pure = true,
    .run = frontend_llvm_run,
};
