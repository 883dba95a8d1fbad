#include "skip_shim.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Pass.h>

using namespace llvm;

namespace {
struct NoteFunction : FunctionPass {
    static inline char id = 0;
    const Function *&current;

    explicit NoteFunction(const Function *&where) : FunctionPass(id), current(where) {}
    StringRef getPassName() const override { return "Note the current function"; }
    void getAnalysisUsage(AnalysisUsage &usage) const override { usage.setPreservesAll(); }
    bool runOnFunction(Function &function) override {
        current = &function;
        return false;
    }
};

auto skipped_in(const Function &function) {
    return split(function.getFnAttribute(ATTRIBUTE_SKIP_PASSES).getValueAsString(), ' ');
}
} // namespace

FunctionSkips::FunctionSkips(Module &module)
    : context(module.getContext()), outer(context.getOptPassGate()) {
    for (const Function &function : module)
        for (const StringRef name : skipped_in(function))
            skipped_anywhere.insert(name);
    context.setOptPassGate(*this);
}

FunctionSkips::~FunctionSkips() {
    context.setOptPassGate(outer);
}

void FunctionSkips::prepare(legacy::PassManager &passes, const Pass &pass, StringRef name) {
    if (name.empty() || !skipped_anywhere.contains(name) || pass.getPassKind() == PT_Module)
        return;
    names[name] = names[pass.getPassName()] = name;
    passes.legacy::PassManager::add(new NoteFunction(current));
}

bool FunctionSkips::shouldRunPass(StringRef pass, StringRef /*description*/) const {
    const StringRef name = names.lookup(pass);
    return name.empty() || !current || !is_contained(skipped_in(*current), name);
}
