#include "assemble_shim.h"

#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCParser/MCAsmParser.h>
#include <llvm/MC/MCParser/MCTargetAsmParser.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/SmallVectorMemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

LLVMMemoryBufferRef shim_assemble(LLVMTargetMachineRef handle, const char *text) {
    TargetMachine &machine = *reinterpret_cast<TargetMachine *>(handle);
    const Target &target = machine.getTarget();
    SourceMgr sources;
    sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(text), SMLoc());
    sources.setDiagHandler([](const SMDiagnostic & /*message*/, void * /*context*/) {});
    MCContext context(machine.getTargetTriple(), machine.getMCAsmInfo(),
                      machine.getMCRegisterInfo(), machine.getMCSubtargetInfo(), &sources,
                      &machine.Options.MCOptions);
    context.setDiagnosticHandler([](auto &&.../*message*/) {});
    const std::unique_ptr<MCObjectFileInfo> sections(
        target.createMCObjectFileInfo(context, machine.isPositionIndependent()));
    context.setObjectFileInfo(sections.get());

    SmallVector<char, 0> bytes;
    raw_svector_ostream stream(bytes);
    const auto streamer = expectedToOptional(
        machine.createMCStreamer(stream, nullptr, CodeGenFileType::ObjectFile, context));
    if (!streamer)
        return nullptr;
    const std::unique_ptr<MCAsmParser> parser(
        createMCAsmParser(sources, context, **streamer, *machine.getMCAsmInfo()));
    const std::unique_ptr<MCTargetAsmParser> instructions(
        target.createMCAsmParser(*machine.getMCSubtargetInfo(), *parser, *machine.getMCInstrInfo(),
                                 machine.Options.MCOptions));
    parser->setTargetParser(*instructions);
    if (parser->Run(false) || context.hadError())
        return nullptr;
    return wrap(new SmallVectorMemoryBuffer(std::move(bytes), false));
}
