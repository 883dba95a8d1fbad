#include "triple_shim.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Support/MemoryBuffer.h>

char *shim_bitcode_triple(const char *path) {
    const auto file = llvm::MemoryBuffer::getFile(path, false, false);
    const std::optional<std::string> triple =
        file ? llvm::expectedToOptional(llvm::getBitcodeTargetTriple(**file)) : std::nullopt;
    return strdup(triple ? triple->c_str() : "");
}
