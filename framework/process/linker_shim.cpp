/* lld's main function for ELF, which has no C API. It may end the process. */
#include <lld/Common/Driver.h>

LLD_HAS_DRIVER(elf)

extern "C" __attribute__((visibility("default"))) int shim_lld_main(const char *const *argv,
                                                                    size_t count) {
    const bool ok = lld::elf::link({argv, count}, llvm::outs(), llvm::errs(), true, false);
    llvm::outs().flush();
    return ok ? 0 : 1;
}
