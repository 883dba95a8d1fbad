/* Reads from LLVM's C++ API what its C API lacks. The decisions stay in C. */
#include "read_shim.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/AssemblyAnnotationWriter.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FormattedStream.h>
#include <llvm/TargetParser/Triple.h>

using namespace llvm;

/* The strings of metadata end with a NUL. */
static const char *text_of(StringRef text) {
    return text.empty() ? "" : text.data();
}

static DebugKind kind_of_encoding(unsigned encoding) {
    switch (encoding) {
    case dwarf::DW_ATE_boolean:
        return DEBUG_BOOL;
    case dwarf::DW_ATE_signed:
    case dwarf::DW_ATE_signed_char:
        return DEBUG_SIGNED;
    case dwarf::DW_ATE_unsigned:
    case dwarf::DW_ATE_unsigned_char:
    case dwarf::DW_ATE_UTF:
        return DEBUG_UNSIGNED;
    case dwarf::DW_ATE_float:
        return DEBUG_FLOAT;
    case dwarf::DW_ATE_complex_float:
        return DEBUG_COMPLEX;
    default:
        return DEBUG_OTHER;
    }
}

static DebugKind kind_of(const DIType &type) {
    if (const auto *basic = dyn_cast<DIBasicType>(&type))
        return kind_of_encoding(basic->getEncoding());
    switch (type.getTag()) {
    case dwarf::DW_TAG_pointer_type:
    case dwarf::DW_TAG_reference_type:
    case dwarf::DW_TAG_rvalue_reference_type:
        return DEBUG_POINTER;
    case dwarf::DW_TAG_typedef:
        return DEBUG_TYPEDEF;
    case dwarf::DW_TAG_const_type:
        return DEBUG_CONST;
    case dwarf::DW_TAG_volatile_type:
        return DEBUG_VOLATILE;
    case dwarf::DW_TAG_restrict_type:
    case dwarf::DW_TAG_atomic_type:
        return DEBUG_WRAPPER;
    case dwarf::DW_TAG_enumeration_type:
        return DEBUG_ENUM;
    case dwarf::DW_TAG_array_type:
        return DEBUG_ARRAY;
    case dwarf::DW_TAG_structure_type:
    case dwarf::DW_TAG_class_type:
        return DEBUG_STRUCT;
    case dwarf::DW_TAG_union_type:
        return DEBUG_UNION;
    case dwarf::DW_TAG_subroutine_type:
        return DEBUG_FUNCTION;
    case dwarf::DW_TAG_member:
        return type.isStaticMember() ? DEBUG_OTHER : DEBUG_MEMBER;
    case dwarf::DW_TAG_inheritance:
        return type.isVirtual() ? DEBUG_OTHER : DEBUG_BASE_CLASS;
    default:
        return DEBUG_OTHER;
    }
}

DebugType shim_debug_type(LLVMMetadataRef type) {
    DebugType read = {};
    read.name = "";
    const auto *node = dyn_cast_or_null<DIType>(unwrap(type));
    if (!node)
        return read;
    read.kind = kind_of(*node);
    read.name = text_of(node->getName());
    read.size = node->getSizeInBits();
    read.offset = node->getOffsetInBits();
    read.align = node->getAlignInBits();
    read.is_declaration = node->isForwardDecl();
    read.is_bit_field = node->isBitField();
    read.by_reference = node->isTypePassByReference();
    if (const auto *derived = dyn_cast<DIDerivedType>(node)) {
        read.base = wrap(derived->getBaseType());
    } else if (const auto *composite = dyn_cast<DICompositeType>(node)) {
        read.base = wrap(composite->getBaseType());
        read.count = composite->getElements().size();
    } else if (const auto *function = dyn_cast<DISubroutineType>(node)) {
        read.count = function->getTypeArray().size();
    }
    return read;
}

LLVMMetadataRef shim_debug_element(LLVMMetadataRef type, unsigned index) {
    if (const auto *function = dyn_cast<DISubroutineType>(unwrap(type)))
        return wrap(function->getTypeArray()[index]);
    return wrap(dyn_cast_or_null<DIType>(unwrap<DICompositeType>(type)->getElements()[index]));
}

bool shim_debug_enumerator(LLVMMetadataRef enumeration, unsigned index, const char **name,
                           int64_t *value) {
    const auto *constant =
        dyn_cast_or_null<DIEnumerator>(unwrap<DICompositeType>(enumeration)->getElements()[index]);
    if (!constant || !(constant->isUnsigned() ? constant->getValue().isIntN(31)
                                              : constant->getValue().isSignedIntN(32)))
        return false;
    *name = text_of(constant->getName());
    *value = constant->isUnsigned() ? static_cast<int64_t>(constant->getValue().getZExtValue())
                                    : constant->getValue().getSExtValue();
    return true;
}

uint64_t shim_debug_dimension(LLVMMetadataRef array, unsigned index) {
    const auto *range =
        dyn_cast_or_null<DISubrange>(unwrap<DICompositeType>(array)->getElements()[index]);
    const auto *count = range ? dyn_cast_if_present<ConstantInt *>(range->getCount()) : nullptr;
    return count && !count->isNegative() ? count->getLimitedValue() : 0;
}

void shim_debug_each_type(LLVMModuleRef module, void (*visit)(void *context, LLVMMetadataRef type),
                          void *context) {
    DebugInfoFinder finder;
    finder.processModule(*unwrap(module));
    for (DIType *type : finder.types())
        visit(context, wrap(type));
}

bool shim_debug_is_all_c(LLVMModuleRef module) {
    auto units = unwrap(module)->debug_compile_units();
    return !units.empty() && all_of(units, [](const DICompileUnit *unit) {
        DISourceLanguageName language = unit->getSourceLanguage();
        return unit->getEmissionKind() == DICompileUnit::FullDebug &&
               (language.hasVersionedName()
                    ? language.getName() == dwarf::DW_LNAME_C
                    : dwarf::isC(static_cast<dwarf::SourceLanguage>(language.getName())));
    });
}

static DebugEntity entity_of(const DIVariable &variable, bool is_artificial) {
    return {text_of(variable.getName()),
            wrap(variable.getType()),
            wrap(variable.getScope()),
            variable.getLine(),
            is_artificial,
            variable.getAlignInBits() != 0};
}

static const DebugEntity no_entity = {"", nullptr, nullptr, 0, false, false};

DebugEntity shim_debug_global(LLVMValueRef global) {
    if (const auto *function = dyn_cast<Function>(unwrap(global))) {
        const DISubprogram *program = function->getSubprogram();
        return program ? DebugEntity{text_of(program->getName()),
                                     wrap(program->getType()),
                                     wrap(program),
                                     program->getLine(),
                                     false,
                                     false}
                       : no_entity;
    }
    SmallVector<DIGlobalVariableExpression *, 1> found;
    unwrap<GlobalVariable>(global)->getDebugInfo(found);
    if (found.empty() || found[0]->getExpression()->getNumElements())
        return no_entity;
    DebugEntity entity = entity_of(*found[0]->getVariable(), false);
    entity.scope = wrap(found[0]->getVariable()->getFile());
    return entity;
}

DebugEntity shim_debug_record(LLVMDbgRecordRef record, LLVMValueRef *value) {
    *value = nullptr;
    DebugEntity entity = no_entity;
    if (const auto *label = dyn_cast<DbgLabelRecord>(unwrap(record))) {
        entity.name = text_of(label->getLabel()->getName());
        return entity;
    }
    const auto *variable = cast<DbgVariableRecord>(unwrap(record));
    if (variable->hasArgList() || variable->getExpression()->getNumElements())
        return entity;
    *value = wrap(variable->getVariableLocationOp(0));
    return entity_of(*variable->getVariable(), variable->getVariable()->isArtificial());
}

LLVMMetadataRef shim_debug_outer_scope(LLVMMetadataRef scope) {
    const auto *block = dyn_cast_or_null<DILexicalBlockBase>(unwrap(scope));
    return block ? wrap(block->getScope()) : nullptr;
}

unsigned __int128 shim_constant_bits(LLVMValueRef constant) {
    const auto *number = dyn_cast<ConstantFP>(unwrap(constant));
    APInt bits =
        number ? number->getValueAPF().bitcastToAPInt() : unwrap<ConstantInt>(constant)->getValue();
    const uint64_t *words = bits.getRawData();
    return words[0] | (bits.getNumWords() > 1 ? static_cast<unsigned __int128>(words[1]) << 64 : 0);
}

bool shim_obeys_aliasing(LLVMValueRef access) {
    const MDNode *tag = unwrap<Instruction>(access)->getMetadata(LLVMContext::MD_tbaa);
    const auto *type =
        tag && tag->getNumOperands() > 1 ? dyn_cast<MDNode>(tag->getOperand(1)) : nullptr;
    const auto *name =
        type && type->getNumOperands() ? dyn_cast<MDString>(type->getOperand(0)) : nullptr;
    return name && name->getString() != "omnipotent char";
}

void shim_call_effects(LLVMValueRef call, bool *reads, bool *writes) {
    const auto *site = unwrap<CallBase>(call);
    *writes = !site->onlyReadsMemory() || !site->hasFnAttr(Attribute::WillReturn);
    *reads = *writes || !site->doesNotAccessMemory();
}

bool shim_is_library_name(const char *name) {
    static const TargetLibraryInfoImpl library{Triple("x86_64-pc-linux-gnu")};
    LibFunc found = NotLibFunc;
    return library.getLibFunc(name, found);
}

bool shim_demangle(const char *symbol, char **name, char **parameters) {
    ItaniumPartialDemangler demangler;
    if (demangler.partialDemangle(symbol))
        return false;
    bool is_function = demangler.isFunction();
    *name = is_function ? demangler.getFunctionName(nullptr, nullptr)
                        : demangler.finishDemangle(nullptr, nullptr);
    *parameters = is_function ? demangler.getFunctionParameters(nullptr, nullptr) : nullptr;
    return true;
}

namespace {
struct InstructionMarks : AssemblyAnnotationWriter {
    struct Mark {
        const Instruction *instruction;
        uint64_t start, end;
    };
    std::vector<Mark> marks;

    void emitInstructionAnnot(const Instruction *instruction, formatted_raw_ostream &out) override {
        marks.push_back({instruction, out.tell(), out.tell()});
    }
    void printInfoComment(const Value &value, formatted_raw_ostream &out) override {
        if (isa<Instruction>(value))
            marks.back().end = out.tell();
    }
};
} // namespace

void shim_each_instruction_text(LLVMModuleRef module, ShimTextVisitor *visit, void *context) {
    std::string text;
    InstructionMarks writer;
    raw_string_ostream out(text);
    unwrap(module)->print(out, &writer);
    for (const InstructionMarks::Mark &mark : writer.marks)
        visit(context, wrap(mark.instruction), text.data() + mark.start, mark.end - mark.start);
}
