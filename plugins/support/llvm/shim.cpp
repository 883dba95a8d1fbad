#include "shim.h"

#include "skip_shim.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Analysis/RuntimeLibcallInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/PassInfo.h>
#include <llvm/Support/SmallVectorMemoryBuffer.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/X86TargetParser.h>

using namespace llvm;

void shim_machine_configure(LLVMTargetMachineRef machine, unsigned switches) {
    TargetMachine &target = *reinterpret_cast<TargetMachine *>(machine);
    TargetOptions &options = target.Options;
    options.UseInitArray = !target.getTargetTriple().isOSCygMing();
    options.DebuggerTuning = DebuggerKind::GDB;
    options.EmitCallSiteInfo = true;
    options.MCOptions.AsmVerbose = true;
    options.FunctionSections = (switches & MACHINE_FUNCTION_SECTIONS) != 0;
    options.DataSections = (switches & MACHINE_DATA_SECTIONS) != 0;
    options.EmulatedTLS = (switches & MACHINE_EMULATED_TLS) != 0;
    options.NoZerosInBSS = (switches & MACHINE_NO_BSS) != 0;
    options.EmitAddrsig = (switches & MACHINE_NO_ADDRSIG) == 0;
    options.EmitStackSizeSection = (switches & MACHINE_STACK_SIZES) != 0;
    if (switches & MACHINE_FUSE_FLOATS)
        options.AllowFPOpFusion = FPOpFusion::Fast;
    if (switches & MACHINE_INTEL_SYNTAX)
        options.MCOptions.OutputAsmVariant = 1;
}

unsigned long long shim_diagnostic_line(LLVMDiagnosticInfoRef info) {
    if (const auto *assembly = dyn_cast<DiagnosticInfoSrcMgr>(unwrap(info)))
        return assembly->getLocCookie();
    const auto *call = dyn_cast<DiagnosticInfoDontCall>(unwrap(info));
    return call ? call->getLocCookie() : 0;
}

bool shim_layouts_agree(const char *layout, const char *other) {
    const DataLayout a(layout), b(other);
    LLVMContext context;
    Type *const types[] = {Type::getInt16Ty(context),  Type::getInt32Ty(context),
                           Type::getInt64Ty(context),  Type::getFloatTy(context),
                           Type::getDoubleTy(context), PointerType::get(context, 0)};
    return a.isLittleEndian() == b.isLittleEndian() && all_of(types, [&](Type *type) {
               return a.getTypeAllocSize(type) == b.getTypeAllocSize(type) &&
                      a.getABITypeAlign(type) == b.getABITypeAlign(type);
           });
}

void shim_each_target_name(const char *triple, bool features, ShimNameVisitor *visit,
                           void *context) {
    std::string error;
    const Triple parsed(triple);
    const Target *target = TargetRegistry::lookupTarget(parsed, error);
    if (!target)
        return;
    const std::unique_ptr<MCSubtargetInfo> info(target->createMCSubtargetInfo(parsed, "", ""));
    if (features)
        for (const SubtargetFeatureKV &feature : info->getAllProcessorFeatures())
            visit(context, feature.Key);
    else
        for (const SubtargetSubTypeKV &processor : info->getAllProcessorDescriptions())
            visit(context, processor.Key);
}

bool shim_cpu_fits(const char *triple, const char *cpu) {
    return Triple(triple).getArch() != Triple::x86_64 ||
           X86::parseArchX86(cpu, true) != X86::CK_None;
}

namespace {
struct FilteredPasses : legacy::PassManager {
    ShimPassFilter *keep = nullptr;
    void *context = nullptr;
    FunctionSkips *skips = nullptr;

    void add(Pass *pass) override {
        const PassInfo *info = Pass::lookupPassInfo(pass->getPassID());
        if (info)
            skips->prepare(*this, *pass, info->getPassArgument());
        if (!info || keep(context, info->getPassArgument().data(), info->getPassArgument().size()))
            legacy::PassManager::add(pass);
        else
            delete pass;
    }
};
} // namespace

LLVMMemoryBufferRef shim_machine_emit(LLVMTargetMachineRef machine, LLVMModuleRef module,
                                      bool assembly, unsigned loop_alignment, ShimPassFilter *keep,
                                      void *context) {
    TargetMachine &target = *reinterpret_cast<TargetMachine *>(machine);
    target.Options.LoopAlignment = loop_alignment;
    /* The GNU assembler does not know the directive. */
    const bool addrsig = target.Options.EmitAddrsig;
    target.Options.EmitAddrsig = addrsig && !assembly;
    const scope_exit restore([&] { target.Options.EmitAddrsig = addrsig; });
    SmallVector<char, 0> bytes;
    {
        raw_svector_ostream stream(bytes);
        FunctionSkips skips(*unwrap(module));
        FilteredPasses passes;
        passes.skips = &skips;
        passes.keep = keep;
        passes.context = context;
        passes.add(createTargetTransformInfoWrapperPass(target.getTargetIRAnalysis()));
        passes.add(new TargetLibraryInfoWrapperPass(target.getTargetTriple()));
        passes.add(new RuntimeLibraryInfoWrapper(target.getTargetTriple()));
        if (target.addPassesToEmitFile(passes, stream, nullptr,
                                       assembly ? CodeGenFileType::AssemblyFile
                                                : CodeGenFileType::ObjectFile))
            return nullptr;
        passes.run(*unwrap(module));
    }
    return wrap(new SmallVectorMemoryBuffer(std::move(bytes), false));
}
