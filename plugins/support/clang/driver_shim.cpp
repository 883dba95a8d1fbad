#include "driver_shim.h"

#include "files_shim.h"

#include <clang/Basic/Diagnostic.h>
#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Frontend/CompilerInvocation.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>

using namespace clang;

bool shim_driver_plan(const MtlcHost *host, const char *const *words, size_t count,
                      bool files_must_exist,
                      void (*on_word)(void *context, size_t command, const char *word),
                      void (*on_diagnostics)(void *context, const char *text), void *context) {
    const llvm::ArrayRef<const char *> arguments(words, count);
    std::string text;
    llvm::raw_string_ostream stream(text);
    const std::unique_ptr<DiagnosticOptions> options = CreateAndPopulateDiagOpts(arguments);
    options->ShowColors = false;
    TextDiagnosticPrinter printer(stream, *options);
    printer.setPrefix("clang");
    DiagnosticsEngine diagnostics(DiagnosticIDs::create(), *options, &printer, false);
    ProcessWarningOptions(diagnostics, *options, *llvm::vfs::getRealFileSystem(), false);

    driver::Driver driver(words[0], LLVM_DEFAULT_TARGET_TRIPLE, diagnostics, "clang LLVM compiler",
                          shim_watched_files(host));
    driver.setCheckInputsExist(files_must_exist);
    const std::unique_ptr<driver::Compilation> compilation(driver.BuildCompilation(arguments));
    const bool ok = compilation && !compilation->containsError() && !diagnostics.hasErrorOccurred();
    size_t index = 0;
    if (ok) {
        for (const driver::Command &command : compilation->getJobs()) {
            on_word(context, index, command.getExecutable());
            for (const char *word : command.getArguments())
                on_word(context, index, word);
            index++;
        }
    }
    on_diagnostics(context, text.c_str());
    return ok;
}
