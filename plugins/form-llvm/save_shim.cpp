#include "save_shim.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>

void shim_save(LLVMModuleRef module, MtlcSink *sink) {
    llvm::SmallVector<char, 0> bytes;
    llvm::raw_svector_ostream stream(bytes);
    llvm::WriteBitcodeToFile(*llvm::unwrap(module), stream, /*ShouldPreserveUseListOrder=*/true);
    sink->write(sink, bytes.data(), bytes.size());
}
