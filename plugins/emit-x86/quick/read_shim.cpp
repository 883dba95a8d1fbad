#include "read_shim.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ProfDataUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

static AttributeList attributes_of(LLVMValueRef value) {
    const auto *function = dyn_cast<Function>(unwrap(value));
    return function ? function->getAttributes() : unwrap<CallBase>(value)->getAttributes();
}

const void *shim_attributes_identity(LLVMValueRef function_or_call) {
    return attributes_of(function_or_call).getRawPointer();
}

unsigned shim_attributed_parameters(LLVMValueRef function_or_call) {
    return std::max(attributes_of(function_or_call).getNumAttrSets(), 2U) - 2;
}

const char *shim_attribute_name(LLVMAttributeRef attribute, size_t *length) {
    const Attribute own = unwrap(attribute);
    const StringRef name = own.isStringAttribute()
                               ? own.getKindAsString()
                               : Attribute::getNameFromAttrKind(own.getKindAsEnum());
    *length = name.size();
    return name.data();
}

void shim_constant_bits(LLVMValueRef constant, void *bytes, size_t size) {
    const auto *integer = dyn_cast<ConstantInt>(unwrap(constant));
    const APInt bits =
        integer ? integer->getValue() : unwrap<ConstantFP>(constant)->getValue().bitcastToAPInt();
    memcpy(bytes, bits.getRawData(), std::min<size_t>(size, (bits.getBitWidth() + 7) / 8));
}

int shim_unlikely_successor(LLVMValueRef branch) {
    constexpr uint64_t rare = 16;
    const Instruction &instruction = *unwrap<Instruction>(branch);
    uint64_t first = 0, second = 0;
    if (!instruction.hasMetadataOtherThanDebugLoc() ||
        !extractBranchWeights(instruction, first, second))
        return -1;
    return first * rare < second ? 0 : second * rare < first ? 1 : -1;
}

bool shim_address_is_taken(LLVMBasicBlockRef block) {
    return unwrap(block)->hasAddressTaken();
}

bool shim_is_dso_local(LLVMValueRef global) {
    return unwrap<GlobalValue>(global)->isDSOLocal();
}

bool shim_has_placement(LLVMValueRef global) {
    const auto *variable = dyn_cast<GlobalVariable>(unwrap(global));
    return unwrap<GlobalValue>(global)->hasPartition() ||
           (variable && (variable->hasImplicitSection() || variable->getCodeModel()));
}

bool shim_is_thread_local(LLVMValueRef global) {
    return unwrap<GlobalValue>(global)->isThreadLocal();
}

/* The name is a key of a StringMap, and those end with a NUL. */
const char *shim_comdat_name(LLVMComdatRef comdat) {
    return unwrap(comdat)->getName().data();
}

bool shim_is_pic(LLVMModuleRef module) {
    return unwrap(module)->getPICLevel() != PICLevel::NotPIC;
}

bool shim_is_pie(LLVMModuleRef module) {
    return unwrap(module)->getPIELevel() != PIELevel::Default;
}

static bool describes_more_than_lines(const Function &function) {
    const DISubprogram *subprogram = function.getSubprogram();
    return subprogram &&
           (!subprogram->getRetainedNodes().empty() ||
            (subprogram->getType() && subprogram->getType()->getTypeArray().size() > 0) ||
            any_of(instructions(function),
                   [](const Instruction &instruction) { return instruction.hasDbgRecords(); }));
}

DebugLevel shim_debug_level(LLVMModuleRef module) {
    const auto units = unwrap(module)->debug_compile_units();
    if (units.empty())
        return DEBUG_NONE;
    for (const DICompileUnit *unit : units)
        if (!unit->getGlobalVariables().empty() || !unit->getEnumTypes().empty() ||
            !unit->getRetainedTypes().empty() || !unit->getImportedEntities().empty() ||
            !unit->getMacros().empty() || unit->getDebugInfoForProfiling())
            return DEBUG_MORE;
    return any_of(*unwrap(module), describes_more_than_lines) ? DEBUG_MORE : DEBUG_LINES;
}

/* Metadata strings are keys of a StringMap too. */
static const char *text_of(StringRef text) {
    return text.empty() ? "" : text.data();
}

bool shim_subprogram(LLVMValueRef function, Subprogram *found) {
    const DISubprogram *subprogram = unwrap<Function>(function)->getSubprogram();
    const DICompileUnit *unit = subprogram ? subprogram->getUnit() : nullptr;
    if (!unit || unit->getEmissionKind() == DICompileUnit::NoDebug)
        return false;
    const DISourceLanguageName language = unit->getSourceLanguage();
    *found = {text_of(subprogram->getName()), text_of(unit->getProducer()), wrap(unit->getFile()),
              language.hasVersionedName() ? 0U : language.getName(), subprogram->getScopeLine()};
    return true;
}

LLVMModuleRef shim_copy_module(LLVMModuleRef module, const CopyPlan *plan) {
    ValueToValueMapTy copies;
    std::unique_ptr<Module> copy =
        CloneModule(*unwrap(module), copies, [plan](const GlobalValue *global) {
            return plan->wants_definition(plan->context, wrap(global));
        });
    for (const GlobalValue &global : unwrap(module)->global_values())
        plan->copied(plan->context, wrap(&global), wrap(copies.lookup(&global)));
    return wrap(copy.release());
}
