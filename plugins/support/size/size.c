#include "size.h"

#include "read_shim.h"
#include "shim.h"

#include <string.h>

static bool is_unwind_table(const char *section) {
    static const char *const prefixes[] = {".eh_frame", ".gcc_except_table", ".pdata", ".xdata"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(section, prefixes[i]))
            return true;
    return false;
}

static void add_piece(void *context, PieceKind kind, const char *text, size_t length, uint64_t size,
                      uint64_t frames) {
    Sizes *sizes = context;
    const char *name = pool_printf(&sizes->names, "%.*s", (int)length, text);
    if (kind == PIECE_TEXT || kind == PIECE_DATA)
        VEC_PUSH(sizes->sections, (SectionSize){name, size, frames});
    if (kind == PIECE_FUNCTION)
        VEC_PUSH(sizes->functions, (FunctionSize){name, size});
    else if (kind == PIECE_TEXT)
        sizes->text += size;
    else if (kind == PIECE_ZEROS)
        sizes->zeros += size;
    else if (is_unwind_table(name))
        sizes->unwind += size;
    else
        sizes->data += size;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const FunctionSize *)a)->name, ((const FunctionSize *)b)->name);
}

bool sizes_of_file(MtlcBytes bytes, Sizes *sizes) {
    *sizes = (Sizes){0};
    bool ok = shim_each_piece(bytes.data, bytes.size, add_piece, sizes);
    if (sizes->functions.count)
        qsort(sizes->functions.items, sizes->functions.count, sizeof(FunctionSize), compare_names);
    return ok;
}

static bool keep_every_pass(void *context, const char *name, size_t length) {
    (void)context, (void)name, (void)length;
    return true;
}

LLVMMemoryBufferRef spare_module_compile(LLVMTargetMachineRef machine, LLVMModuleRef module,
                                         bool assembly) {
    return shim_machine_emit(machine, module, assembly, 0, keep_every_pass, NULL);
}

bool sizes_of_spare_module(LLVMTargetMachineRef machine, LLVMModuleRef module, Sizes *sizes) {
    *sizes = (Sizes){0};
    LLVMMemoryBufferRef code = spare_module_compile(machine, module, false);
    if (!code)
        return false;
    bool ok = sizes_of_file(ir_buffer_bytes(code), sizes);
    LLVMDisposeMemoryBuffer(code);
    return ok;
}

bool sizes_of_module(LLVMTargetMachineRef machine, LLVMModuleRef module, Sizes *sizes) {
    LLVMModuleRef copy = LLVMCloneModule(module);
    bool ok = sizes_of_spare_module(machine, copy, sizes);
    LLVMDisposeModule(copy);
    return ok;
}

void sizes_destroy(Sizes *sizes) {
    free(sizes->functions.items);
    free(sizes->sections.items);
    pool_destroy(&sizes->names);
    *sizes = (Sizes){0};
}

static uint64_t sizes_total(const Sizes *sizes) {
    return sizes->text + sizes->data + sizes->unwind;
}

static uint64_t text_sections(const Sizes *sizes) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < sizes->sections.count; i++)
        if (text_starts_with(sizes->sections.items[i].name, ".text"))
            bytes += sizes->sections.items[i].size;
    return bytes;
}

bool sizes_no_larger(const Sizes *sizes, const Sizes *other) {
    return text_sections(sizes) <= text_sections(other) && sizes_total(sizes) <= sizes_total(other);
}
