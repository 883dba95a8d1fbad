#include "map_shim.h"

#include <llvm/IR/Function.h>
#include <llvm/IR/ModuleSlotTracker.h>
#include <llvm/Support/JSON.h>

#include <cstring>

using namespace llvm;

char *shim_print_functions(const LLVMValueRef *functions, size_t count) {
    std::string text;
    raw_string_ostream stream(text);
    ModuleSlotTracker slots(unwrap<Function>(functions[0])->getParent(), false);
    for (LLVMValueRef function : ArrayRef(functions, count))
        unwrap(function)->print(stream, slots);
    return strdup(text.c_str());
}

char *shim_repair_utf8(const char *text) {
    return strdup(json::fixUTF8(text).c_str());
}
