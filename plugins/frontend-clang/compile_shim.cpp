#include "compile_shim.h"

#include "files_shim.h"
#include "packages.h"

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticBuffer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace clang;

/* LLVM reports a fault in inline assembly "at line N", with N taken from !srcloc. Clang stores a
 * token there that means nothing once its source manager is gone. */
static void resolve_source_lines(llvm::Module &module, const SourceManager &sources) {
    llvm::LLVMContext &context = module.getContext();
    const unsigned kind = context.getMDKindID("srcloc");
    for (llvm::Function &function : module) {
        for (llvm::Instruction &instruction : llvm::instructions(function)) {
            const auto *call = llvm::dyn_cast<llvm::CallBase>(&instruction);
            const llvm::MDNode *tokens = call ? call->getMetadata(kind) : nullptr;
            if (!tokens)
                continue;
            const auto *token = llvm::mdconst::extract<llvm::ConstantInt>(tokens->getOperand(0));
            const unsigned line = sources.getPresumedLineNumber(
                sources.getExpansionLoc(SourceLocation::getFromRawEncoding(token->getZExtValue())));
            llvm::Constant *number = llvm::ConstantInt::get(token->getType(), line);
            instruction.setMetadata(
                kind, llvm::MDNode::get(context, llvm::ConstantAsMetadata::get(number)));
        }
    }
}

namespace {
struct ClockWatcher final : PPCallbacks {
    const MtlcHost *host;

    explicit ClockWatcher(const MtlcHost *told) : host(told) {}
    void MacroExpands(const Token &name, const MacroDefinition &definition, SourceRange /*range*/,
                      const MacroArgs * /*arguments*/) override {
        const StringRef text = name.getIdentifierInfo()->getName();
        if (definition.getMacroInfo()->isBuiltinMacro() &&
            (text == "__TIME__" || text == "__DATE__" || text == "__TIMESTAMP__"))
            host->impure(host);
    }
};

struct WatchedAction final : EmitLLVMOnlyAction {
    const MtlcHost *host;

    WatchedAction(llvm::LLVMContext *context, const MtlcHost *told)
        : EmitLLVMOnlyAction(context), host(told) {}
    bool BeginSourceFileAction(CompilerInstance &compiler) override {
        /* Clang would warn of each one, which for a sparse file is millions of times. */
        const SourceManager &sources = compiler.getSourceManager();
        const StringRef text = sources.getBufferDataOrNone(sources.getMainFileID()).value_or("");
        const std::array<char, 64> nuls = {};
        if (text.contains('\0') && text.contains({nuls.data(), nuls.size()})) {
            host->error(host, "this is not text: it has a long run of NUL bytes");
            return false;
        }
        if (compiler.hasPreprocessor() && !compiler.getPreprocessorOpts().SourceDateEpoch)
            compiler.getPreprocessor().addPPCallbacks(std::make_unique<ClockWatcher>(host));
        return EmitLLVMOnlyAction::BeginSourceFileAction(compiler);
    }
};
} // namespace

LLVMModuleRef shim_compile(const MtlcHost *host, const char *const *words, LLVMContextRef context,
                           bool fail_silently) {
    size_t count = 0;
    while (words[count])
        count++;
    std::string text;
    llvm::raw_string_ostream stream(text);
    std::unique_ptr<llvm::Module> module;
    bool is_cxx = false;
    {
        CompilerInstance compiler;
        DiagnosticOptions early_options;
        TextDiagnosticBuffer early;
        DiagnosticsEngine early_engine(DiagnosticIDs::create(), early_options, &early, false);
        const bool understood = CompilerInvocation::CreateFromArgs(compiler.getInvocation(),
                                                                   {words, count}, early_engine);
        is_cxx = compiler.getLangOpts().CPlusPlus;
        /* Clang is used to leaving its memory to the end of the process. */
        compiler.getFrontendOpts().DisableFree = false;
        compiler.getCodeGenOpts().DisableFree = false;
        stream.enable_colors(compiler.getDiagnosticOpts().ShowColors);
        compiler.setVerboseOutputStream(stream);
        compiler.createVirtualFileSystem(shim_watched_files(host), &early);
        compiler.createDiagnostics(new TextDiagnosticPrinter(stream, compiler.getDiagnosticOpts()));
        early.FlushDiagnostics(compiler.getDiagnostics());

        WatchedAction action(llvm::unwrap(context), host);
        if (understood && compiler.ExecuteAction(action))
            module = action.takeModule();
        if (module)
            resolve_source_lines(*module, compiler.getSourceManager());
    }
    if (module || !fail_silently)
        host->relay(host, text.c_str(), !module);
    if (!module && !fail_silently)
        packages_note_missing(host, text.c_str(), is_cxx);
    return llvm::wrap(module.release());
}
