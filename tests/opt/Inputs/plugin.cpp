/* An LLVM pass plugin as researchers write them: it knows nothing of mtlc, links nothing, prints,
 * and keeps global state. Its passes go wrong on purpose. */
#include <llvm/IR/InstIterator.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>

using namespace llvm;

namespace {
// NOLINTBEGIN(bugprone-throwing-static-initialization)
cl::opt<int> marker("marker", cl::init(1000));
cl::opt<bool> extend("extend", cl::init(true));
// NOLINTEND(bugprone-throwing-static-initialization)

struct Tally {
    int functions = 0;
    ~Tally() { fprintf(stderr, "saw %d functions\n", functions); }
} tally;

/* x + marker -> x - marker */
struct Flip : PassInfoMixin<Flip> {
    static bool isRequired() { return true; }
    static PreservedAnalyses run(Function &function, FunctionAnalysisManager & /*analyses*/) {
        tally.functions++;
        outs() << "flip " << function.getName() << "\n";
        for (Instruction &add : instructions(function))
            if (add.getOpcode() == Instruction::Add &&
                add.getOperand(1) == ConstantInt::getSigned(add.getType(), marker))
                add.setOperand(1, ConstantInt::getSigned(add.getType(), -marker));
        return PreservedAnalyses::none();
    }
};

struct FlipAll : PassInfoMixin<FlipAll> {
    static PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) {
        FunctionAnalysisManager unused;
        for (Function &function : module)
            Flip::run(function, unused);
        return PreservedAnalyses::none();
    }
};

/* Crashes on a signed remainder, or with `malform` makes it use itself. */
template <bool malform> struct Trip : PassInfoMixin<Trip<malform>> {
    static PreservedAnalyses run(Function &function, FunctionAnalysisManager & /*analyses*/) {
        for (Instruction &remainder : instructions(function)) {
            if (remainder.getOpcode() == Instruction::SRem && !malform)
                abort();
            if (remainder.getOpcode() == Instruction::SRem)
                remainder.setOperand(0, &remainder);
        }
        return PreservedAnalyses::none();
    }
};

/* Never gets past a signed remainder. */
struct Spin : PassInfoMixin<Spin> {
    static PreservedAnalyses run(Function &function, FunctionAnalysisManager & /*analyses*/) {
        for (Instruction &remainder : instructions(function))
            for (volatile bool stuck = remainder.getOpcode() == Instruction::SRem; stuck;)
                continue;
        return PreservedAnalyses::all();
    }
};

template <typename Manager, typename Pass> void offer(PassBuilder &builder, StringRef own) {
    builder.registerPipelineParsingCallback(
        [own](StringRef name, Manager &passes, ArrayRef<PassBuilder::PipelineElement> /*inner*/) {
            if (name == own)
                passes.addPass(Pass());
            return name == own;
        });
}
} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "wrong", "1", [](PassBuilder &builder) {
                builder.getPassInstrumentationCallbacks()->addClassToPassName(FlipAll::name(),
                                                                              "flip-all");
                offer<FunctionPassManager, Flip>(builder, "flip");
                offer<ModulePassManager, FlipAll>(builder, "flip-all");
                offer<FunctionPassManager, Trip<false>>(builder, "trip");
                offer<FunctionPassManager, Trip<true>>(builder, "malform");
                offer<FunctionPassManager, Spin>(builder, "spin");
                builder.registerVectorizerStartEPCallback(
                    [](FunctionPassManager &passes, OptimizationLevel /*level*/) {
                        if (extend)
                            passes.addPass(Flip());
                    });
            }};
}
