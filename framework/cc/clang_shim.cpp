#include "clang_shim.h"

#include <clang/Driver/Driver.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticBuffer.h>
#include <clang/FrontendTool/Utils.h>
#include <clang/Options/Options.h>
#include <llvm/Option/ArgList.h>

using namespace clang;

bool shim_expand_responses(const char *const *words, size_t count, ShimTextVisitor *on_word,
                           ShimTextVisitor *on_error, void *context) {
    llvm::BumpPtrAllocator memory;
    llvm::SmallVector<const char *> expanded(words, words + count);
    if (llvm::Error error = driver::expandResponseFiles(expanded, false, memory)) {
        on_error(context, toString(std::move(error)).c_str());
        return false;
    }
    for (const char *word : expanded)
        on_word(context, word);
    return true;
}

void shim_each_argument(const char *const *words, size_t count,
                        void (*visit)(void *context, const ShimArgument *argument), void *context) {
    unsigned missing_at = 0, missing = 0;
    const llvm::opt::InputArgList list = getDriverOptTable().ParseArgs(
        {words, count}, missing_at, missing, llvm::opt::Visibility(options::ClangOption));
    for (const llvm::opt::Arg *parsed : list) {
        const std::string name = parsed->getOption().getPrefixedName().str();
        const ShimArgument argument = {parsed->getIndex(), name.c_str(),
                                       parsed->getNumValues() ? parsed->getValue() : "",
                                       parsed->getOption().hasFlag(options::LinkerInput)};
        visit(context, &argument);
    }
}

bool shim_run_compiler(const char *const *words, size_t count) {
    DiagnosticOptions options;
    TextDiagnosticBuffer held;
    DiagnosticsEngine engine(DiagnosticIDs::create(), options, &held, false);
    auto invocation = std::make_shared<CompilerInvocation>();
    const bool understood = CompilerInvocation::CreateFromArgs(*invocation, {words, count}, engine);
    invocation->getFrontendOpts().DisableFree = false;
    CompilerInstance compiler(invocation);
    compiler.createVirtualFileSystem(llvm::vfs::getRealFileSystem(), &held);
    compiler.createDiagnostics();
    held.FlushDiagnostics(compiler.getDiagnostics());
    return understood && ExecuteCompilerInvocation(&compiler);
}

void shim_flush(void) {
    llvm::outs().flush();
}
