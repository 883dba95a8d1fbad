#include "clang_shim.h"

#include "files_shim.h"

#include <clang/Driver/Driver.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticBuffer.h>
#include <clang/FrontendTool/Utils.h>
#include <clang/Options/Options.h>
#include <llvm/Option/ArgList.h>

using namespace clang;

namespace {
/* Response files name each other, so a few small ones could stand for any amount of text. */
struct ResponseFiles final : llvm::vfs::ProxyFileSystem {
    static constexpr uint64_t most_files = 1000, most_bytes = 64 << 20;
    uint64_t files = 0, bytes = 0;

    ResponseFiles() : ProxyFileSystem(shim_watched_files(nullptr)) {}
    bool past_limit() const { return files > most_files || bytes > most_bytes; }
    llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
    openFileForRead(const llvm::Twine &path) override {
        const llvm::ErrorOr<llvm::vfs::Status> found = status(path);
        files++;
        bytes += found ? found->getSize() : 0;
        if (past_limit())
            return std::errc::file_too_large;
        return ProxyFileSystem::openFileForRead(path);
    }
};
} // namespace

bool shim_expand_responses(const char *const *words, size_t count, ShimTextVisitor *on_word,
                           ShimTextVisitor *on_error, void *context) {
    llvm::BumpPtrAllocator memory;
    llvm::SmallVector<const char *> expanded(words, words + count);
    constexpr size_t most_words = 250000;
    ResponseFiles files;
    std::string why = toString(driver::expandResponseFiles(expanded, false, memory, &files));
    if (files.past_limit() || expanded.size() > most_words)
        why = "the response files are over the limit of 1000 files, 64 MiB or 250000 words";
    if (!why.empty()) {
        on_error(context, why.c_str());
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

bool shim_run_compiler(const MtlcHost *host, const char *const *words, size_t count) {
    DiagnosticOptions options;
    TextDiagnosticBuffer held;
    DiagnosticsEngine engine(DiagnosticIDs::create(), options, &held, false);
    auto invocation = std::make_shared<CompilerInvocation>();
    const bool understood = CompilerInvocation::CreateFromArgs(*invocation, {words, count}, engine);
    invocation->getFrontendOpts().DisableFree = false;
    CompilerInstance compiler(invocation);
    compiler.createVirtualFileSystem(shim_watched_files(host), &held);
    compiler.createDiagnostics();
    held.FlushDiagnostics(compiler.getDiagnostics());
    return understood && ExecuteCompilerInvocation(&compiler);
}

bool shim_flush(void) {
    llvm::outs().flush();
    errno = llvm::outs().error().value();
    /* LLVM takes an error that nobody has cleared for a fatal one. */
    llvm::outs().clear_error();
    return errno == 0;
}
