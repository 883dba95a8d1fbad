#include "map_shim.h"

#include <llvm/IR/Module.h>
#include <llvm/IR/ModuleSlotTracker.h>
#include <llvm/Support/JSON.h>

#include <cstring>

using namespace llvm;

char *shim_print_functions(const LLVMValueRef *functions, size_t count) {
    std::string text;
    raw_string_ostream stream(text);
    Module &home = *unwrap<Function>(functions[0])->getParent();
    ModuleSlotTracker slots(&home, false);
    /* This numbers what has no name, while it is all in place. */
    unwrap(functions[0])->print(nulls(), slots);
    /* Printing a function walks every symbol of its module, so each visits an empty one. */
    Module empty("", home.getContext());
    for (LLVMValueRef function : ArrayRef(functions, count)) {
        const auto place = unwrap<Function>(function)->getIterator(), next = std::next(place);
        empty.getFunctionList().splice(empty.end(), home.getFunctionList(), place);
        unwrap(function)->print(stream, slots);
        home.getFunctionList().splice(next, empty.getFunctionList(), place);
    }
    return strdup(text.c_str());
}

char *shim_repair_utf8(const char *text) {
    return strdup(json::fixUTF8(text).c_str());
}
