#include "ir_shim.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInstrAnalysis.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

using namespace llvm;

LLVMValueRef shim_strip_offsets(LLVMValueRef pointer, LLVMModuleRef module, int64_t *offset) {
    constexpr unsigned most_steps = 8;
    const DataLayout &layout = unwrap(module)->getDataLayout();
    Value *base = unwrap(pointer);
    APInt total(layout.getIndexTypeSizeInBits(base->getType()), 0);
    for (unsigned steps = 0; steps < most_steps && isa<GEPOperator>(base); steps++) {
        APInt sum = total;
        if (!cast<GEPOperator>(base)->accumulateConstantOffset(layout, sum))
            break;
        total = sum;
        base = cast<GEPOperator>(base)->getPointerOperand();
    }
    *offset = total.getSExtValue();
    return wrap(base);
}

LLVMValueRef shim_splat(LLVMValueRef constant) {
    return wrap(unwrap<Constant>(constant)->getSplatValue());
}

bool shim_has_undef(LLVMValueRef value) {
    return !isGuaranteedNotToBeUndef(unwrap(value));
}

bool shim_is_dso_local(LLVMValueRef global) {
    return unwrap<GlobalValue>(global)->isDSOLocal();
}

bool shim_is_swift_error(LLVMValueRef value) {
    return unwrap(value)->isSwiftError();
}

bool shim_has_side_effects(LLVMValueRef instruction) {
    return unwrap<Instruction>(instruction)->mayHaveSideEffects();
}

namespace {
struct Declarer final : ValueMaterializer {
    Module &module;

    explicit Declarer(Module &into) : module(into) {}

    GlobalValue *declare(const GlobalValue &global) {
        /* The code generator reads short constants, to copy them with immediates. */
        constexpr uint64_t longest_read = 256;
        if (auto *type = dyn_cast<FunctionType>(global.getValueType())) {
            Function *copy = Function::Create(type, GlobalValue::ExternalLinkage,
                                              global.getAddressSpace(), "", &module);
            if (const auto *function = dyn_cast<Function>(&global)) {
                copy->setAttributes(function->getAttributes());
                copy->setCallingConv(function->getCallingConv());
                copy->setAlignment(function->getAlign());
            }
            return copy;
        }
        auto *copy = new GlobalVariable(module, global.getValueType(), false,
                                        GlobalValue::ExternalLinkage, nullptr, "", nullptr,
                                        global.getThreadLocalMode(), global.getAddressSpace());
        if (const auto *variable = dyn_cast<GlobalVariable>(&global)) {
            copy->copyAttributesFrom(variable);
            copy->setSection("");
            copy->setConstant(variable->isConstant());
            copy->setAlignment(variable->getPointerAlignment(module.getDataLayout()));
            if (variable->isConstant() && variable->hasDefinitiveInitializer() &&
                isa<ConstantData>(variable->getInitializer()) &&
                module.getDataLayout().getTypeAllocSize(variable->getValueType()) <= longest_read)
                copy->setInitializer(const_cast<Constant *>(variable->getInitializer()));
        }
        return copy;
    }

    Value *materialize(Value *value) override {
        const auto *global = dyn_cast<GlobalValue>(value);
        if (!global)
            return nullptr;
        const std::string name = global->hasName() ? global->getName().str() : "unnamed";
        if (GlobalValue *known = global->hasName() ? module.getNamedValue(name) : nullptr)
            return known;
        GlobalValue *copy = declare(*global);
        copy->setName(name);
        if (global->hasExternalWeakLinkage())
            copy->setLinkage(global->getLinkage());
        copy->setVisibility(global->getVisibility());
        copy->setDLLStorageClass(global->getDLLStorageClass());
        copy->setDSOLocal(global->isDSOLocal());
        return copy;
    }
};

/* The order of a value's uses decides that of a block's predecessors, and much else. */
void copy_use_order(Value &original, ValueToValueMapTy &copies) {
    if (!original.hasNUsesOrMore(2))
        return;
    SmallDenseMap<std::pair<const Value *, unsigned>, unsigned, 16> ranks;
    for (const Use &use : original.uses())
        ranks.try_emplace({copies.lookup(use.getUser()), use.getOperandNo()}, ranks.size());
    const auto rank = [&](const Use &use) {
        return ranks.lookup({use.getUser(), use.getOperandNo()});
    };
    copies[&original]->sortUseList([&](const Use &a, const Use &b) { return rank(a) < rank(b); });
}
} // namespace

LLVMValueRef shim_copy_function(LLVMValueRef function, LLVMModuleRef into, const char *name,
                                CopyVisitor *visit, void *context) {
    Function &original = *unwrap<Function>(function);
    Function *copy = Function::Create(original.getFunctionType(), GlobalValue::ExternalLinkage,
                                      original.getAddressSpace(), name, unwrap(into));
    copy->setAttributes(original.getAttributes());
    copy->setCallingConv(original.getCallingConv());
    if (const auto count = original.getEntryCount())
        copy->setEntryCount(*count);
    ValueToValueMapTy copies;
    Declarer declarer(*unwrap(into));
    ValueMapper mapper(copies, RF_NoModuleLevelChanges, nullptr, &declarer);
    if (original.hasPersonalityFn())
        copy->setPersonalityFn(mapper.mapConstant(*original.getPersonalityFn()));
    for (Argument &argument : original.args())
        copies[&argument] = copy->getArg(argument.getArgNo());
    for (BasicBlock &block : original) {
        BasicBlock *twin = BasicBlock::Create(original.getContext(), "", copy);
        copies[&block] = twin;
        for (const Instruction &instruction : block) {
            Instruction *clone = instruction.clone();
            clone->setDebugLoc({});
            clone->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
            clone->insertInto(twin, twin->end());
            copies[&instruction] = clone;
        }
    }
    for (BasicBlock &block : *copy)
        for (Instruction &instruction : block)
            mapper.remapInstruction(instruction);
    for (Argument &argument : original.args())
        copy_use_order(argument, copies);
    for (BasicBlock &block : original) {
        copy_use_order(block, copies);
        for (Instruction &instruction : block)
            copy_use_order(instruction, copies);
    }
    if (visit)
        for (const auto &pair : copies)
            visit(context, wrap(pair.first), wrap(static_cast<Value *>(pair.second)));
    return wrap(copy);
}

void shim_delete_dead(LLVMValueRef *values, size_t count) {
    SmallVector<WeakTrackingVH, 32> handles;
    for (Value *value : ArrayRef(unwrap(values), count))
        if (isa<Instruction>(value))
            handles.emplace_back(value);
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(handles);
}

void shim_move_before(LLVMValueRef instruction, LLVMValueRef before) {
    unwrap<Instruction>(instruction)->moveBefore(unwrap<Instruction>(before)->getIterator());
}

void shim_forget_promises(LLVMValueRef instruction) {
    unwrap<Instruction>(instruction)->dropPoisonGeneratingMetadata();
    if (auto *call = dyn_cast<CallInst>(unwrap(instruction)))
        call->setAttributes({});
}

void shim_adopt_callee_attributes(LLVMValueRef call) {
    CallBase &site = *unwrap<CallBase>(call);
    const Function &callee = *site.getCalledFunction();
    LLVMContext &context = site.getContext();
    AttributeList list = site.getAttributes();
    list = list.addRetAttributes(context, {context, callee.getAttributes().getRetAttrs()});
    for (unsigned i = 0; i < callee.arg_size(); i++)
        list =
            list.addParamAttributes(context, i, {context, callee.getAttributes().getParamAttrs(i)});
    for (const auto kind : {Attribute::NoReturn, Attribute::NoUnwind, Attribute::Cold})
        if (callee.hasFnAttribute(kind))
            list = list.addFnAttribute(context, kind);
    site.setAttributes(list);
}

bool shim_each_machine_instruction(LLVMTargetMachineRef machine, const char *code, size_t size,
                                   CodeVisitor *visit, void *context) {
    const TargetMachine &target = *reinterpret_cast<TargetMachine *>(machine);
    const MCSubtargetInfo &cpu = *target.getMCSubtargetInfo();
    const MCInstrInfo &table = *target.getMCInstrInfo();
    MCContext state(target.getTargetTriple(), target.getMCAsmInfo(), target.getMCRegisterInfo(),
                    &cpu);
    const std::unique_ptr<MCDisassembler> reader(
        target.getTarget().createMCDisassembler(cpu, state));
    const std::unique_ptr<MCInstrAnalysis> branches(
        target.getTarget().createMCInstrAnalysis(&table));
    if (!reader || !branches || !cpu.getSchedModel().hasInstrSchedModel())
        return false;
    const ArrayRef bytes(reinterpret_cast<const uint8_t *>(code), size);
    for (uint64_t at = 0, length = 0; at < size; at += length) {
        MCInst instruction;
        if (reader->getInstruction(instruction, length, bytes.slice(at), at, nulls()) ==
            MCDisassembler::Fail)
            return false;
        uint64_t to = at;
        if (branches->isBranch(instruction))
            branches->evaluateBranch(instruction, at, length, to);
        const int latency = cpu.getSchedModel().computeInstrLatency(cpu, table, instruction);
        const bool is_padding = table.getName(instruction.getOpcode()).starts_with("NOOP");
        visit(context, at, static_cast<int64_t>(to - at), is_padding ? 0 : std::max(latency, 1));
    }
    return true;
}
