#include "read_shim.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/xxhash.h>

using namespace llvm;

namespace {
Word word(const APInt &value) {
    const APInt wide = value.zextOrTrunc(128);
    return Word(wide.extractBitsAsZExtValue(64, 64)) << 64 | wide.extractBitsAsZExtValue(64, 0);
}

struct Hasher {
    uint64_t hash = 1;
    bool into_constants = false;
    /* Numbers for local values and for metadata, which may be cyclic, in order of appearance. */
    DenseMap<const void *, unsigned> seen;
    DenseMap<const MDNode *, uint64_t> nodes;

    void number(uint64_t value) {
        hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 29;
    }
    void text(StringRef value) { number(xxh3_64bits(value)); }
    void bits(const APInt &value) {
        for (unsigned i = 0; i < value.getNumWords(); i++)
            number(value.getRawData()[i]);
    }
    bool first_sight(const void *thing) {
        const auto [at, added] = seen.try_emplace(thing, seen.size());
        number(at->second);
        return added;
    }

    void type(const Type *type) {
        number(type->getTypeID());
        if (type->isIntegerTy())
            number(type->getIntegerBitWidth());
        else if (type->isPointerTy())
            number(type->getPointerAddressSpace());
        else if (type->isArrayTy())
            number(type->getArrayNumElements());
        else if (const auto *vector = dyn_cast<VectorType>(type))
            number(vector->getElementCount().getKnownMinValue());
        else if (const auto *record = dyn_cast<StructType>(type))
            number(record->isPacked());
        else if (type->isFunctionTy())
            number(type->isFunctionVarArg());
        number(type->getNumContainedTypes());
        for (const Type *inner : type->subtypes())
            this->type(inner);
    }

    void attribute(Attribute attribute) {
        if (!attribute.isTypeAttribute())
            return text(attribute.getAsString());
        number(attribute.getKindAsEnum());
        type(attribute.getValueAsType());
    }
    void attributes(AttributeList list) {
        for (const unsigned index : list.indexes())
            for (const Attribute each : list.getAttributes(index)) {
                number(index);
                attribute(each);
            }
    }

    void metadata(const Metadata *data) {
        if (const auto *string = dyn_cast_or_null<MDString>(data))
            text(string->getString());
        else if (const auto *wrapped = dyn_cast_or_null<ValueAsMetadata>(data))
            value(wrapped->getValue());
        else if (const auto *node = dyn_cast_or_null<MDTuple>(data); node && first_sight(node))
            for (const MDOperand &operand : node->operands())
                metadata(operand);
    }

    void global(const GlobalValue *global) {
        text(global->getName());
        const auto *variable = dyn_cast<GlobalVariable>(global);
        if (!into_constants || !variable || !variable->isConstant() ||
            !variable->hasInitializer() || !first_sight(variable))
            return;
        into_constants = false;
        value(variable->getInitializer());
        into_constants = true;
    }

    void value(const Value *value) {
        if (isa<Instruction, Argument, BasicBlock>(value))
            return void(first_sight(value));
        number(value->getValueID());
        type(value->getType());
        if (const auto *named = dyn_cast<GlobalValue>(value))
            global(named);
        else if (const auto *integer = dyn_cast<ConstantInt>(value))
            bits(integer->getValue());
        else if (const auto *real = dyn_cast<ConstantFP>(value))
            bits(real->getValueAPF().bitcastToAPInt());
        else if (const auto *data = dyn_cast<ConstantDataSequential>(value))
            text(data->getRawDataValues());
        else if (const auto *wrapped = dyn_cast<MetadataAsValue>(value))
            metadata(wrapped->getMetadata());
        else if (const auto *code = dyn_cast<InlineAsm>(value))
            text((Twine(code->getAsmString()) + Twine(code->hasSideEffects() ? '!' : '.') +
                  code->getConstraintString())
                     .str());
        else if (const auto *constant = dyn_cast<Constant>(value))
            user(constant);
    }

    void user(const User *user) {
        number(Operator::getOpcode(user));
        number(user->getRawSubclassOptionalData());
        if (const auto *gep = dyn_cast<GEPOperator>(user))
            type(gep->getSourceElementType());
        number(user->getNumOperands());
        for (const Value *operand : user->operands())
            value(operand);
    }

    template <typename Access> bool access(const Instruction &instruction) {
        const auto *access = dyn_cast<Access>(&instruction);
        if (access)
            number(access->getAlign().value() << 1 | access->isVolatile());
        return access;
    }
    template <typename... Ordered> void ordering(const Instruction &instruction) {
        (number(isa<Ordered>(instruction) ? unsigned(cast<Ordered>(instruction).getOrdering()) : 0),
         ...);
    }

    void operation(const Instruction &instruction) {
        number(instruction.getOpcode());
        type(instruction.getType());
        if (access<LoadInst>(instruction) || access<StoreInst>(instruction) ||
            access<AtomicRMWInst>(instruction) || access<AtomicCmpXchgInst>(instruction) ||
            isa<FenceInst>(instruction)) {
            ordering<LoadInst, StoreInst, AtomicRMWInst, FenceInst>(instruction);
            number(getAtomicSyncScopeID(&instruction).value_or(0));
        }
        if (const auto *update = dyn_cast<AtomicRMWInst>(&instruction))
            number(update->getOperation());
        else if (const auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
            number(unsigned(swap->getSuccessOrdering()) << 8 |
                   unsigned(swap->getFailureOrdering()) << 1 | swap->isWeak());
        else if (const auto *pad = dyn_cast<LandingPadInst>(&instruction))
            number(pad->isCleanup());
    }

    void call(const CallBase &call) {
        type(call.getFunctionType());
        attributes(call.getAttributes());
        number(call.getCallingConv() << 2 | call.isTailCall() << 1 | call.isMustTailCall());
        for (unsigned i = 0; i < call.getNumOperandBundles(); i++)
            text(call.getOperandBundleAt(i).getTagName());
    }

    void details(const Instruction &instruction) {
        if (const auto *compare = dyn_cast<CmpInst>(&instruction)) {
            number(compare->getPredicate());
        } else if (const auto *slot = dyn_cast<AllocaInst>(&instruction)) {
            type(slot->getAllocatedType());
            number(slot->getAlign().value());
        } else if (const auto *callee = dyn_cast<CallBase>(&instruction)) {
            call(*callee);
        } else if (const auto *phi = dyn_cast<PHINode>(&instruction)) {
            for (const BasicBlock *from : phi->blocks())
                value(from);
        } else if (const auto *choice = dyn_cast<SwitchInst>(&instruction)) {
            for (const auto &each : choice->cases())
                value(each.getCaseValue());
        } else if (const auto *shuffle = dyn_cast<ShuffleVectorInst>(&instruction)) {
            list(shuffle->getShuffleMask());
        } else if (const auto *extract = dyn_cast<ExtractValueInst>(&instruction)) {
            list(extract->getIndices());
        } else if (const auto *insert = dyn_cast<InsertValueInst>(&instruction)) {
            list(insert->getIndices());
        }
    }
    template <typename Number> void list(ArrayRef<Number> numbers) {
        for (const Number each : numbers)
            number(each);
    }

    /* Type tags are deep, and recur. */
    uint64_t remembered(const MDNode *node) {
        const auto [at, added] = nodes.try_emplace(node);
        if (added)
            at->second = shim_metadata_hash(node);
        return at->second;
    }

    void instruction(const Instruction &instruction) {
        value(&instruction);
        operation(instruction);
        details(instruction);
        user(&instruction);
        SmallVector<std::pair<unsigned, MDNode *>> all;
        instruction.getAllMetadataOtherThanDebugLoc(all);
        for (const auto &[kind, node] : all) {
            number(kind);
            number(remembered(node));
        }
    }
};

template <typename Thing, typename Argument>
uint64_t hash_of(void (Hasher::*add)(Thing), Argument &&thing) {
    Hasher hasher;
    (hasher.*add)(thing);
    return hasher.hash;
}

const TargetLibraryInfoImpl &any_library() {
    static const TargetLibraryInfoImpl library{Triple("x86_64-unknown-linux-gnu")};
    return library;
}

const MDNode *accessed_type(const void *tag) {
    const auto *node = static_cast<const MDNode *>(tag);
    return node->getNumOperands() < 3 ? nullptr : dyn_cast<MDNode>(node->getOperand(1));
}
} // namespace

void shim_each_attribute(LLVMValueRef holder, unsigned index, NoteVisitor *visit, void *context) {
    const auto *function = dyn_cast<Function>(unwrap(holder));
    const AttributeList list =
        function ? function->getAttributes() : unwrap<CallBase>(holder)->getAttributes();
    for (const Attribute attribute : list.getAttributes(index)) {
        Note note = {};
        note.hash = hash_of(&Hasher::attribute, attribute);
        if (attribute.isStringAttribute()) {
            note.name = attribute.getKindAsString().data();
            note.text =
                attribute.getValueAsString().empty() ? "" : attribute.getValueAsString().data();
        } else {
            note.name = Attribute::getNameFromAttrKind(attribute.getKindAsEnum()).data();
        }
        if (attribute.isIntAttribute())
            note.number = attribute.getValueAsInt();
        if (attribute.isTypeAttribute())
            note.type = wrap(attribute.getValueAsType());
        if (attribute.isConstantRangeAttribute()) {
            note.bounds[note.bound_count++] = word(attribute.getRange().getLower());
            note.bounds[note.bound_count++] = word(attribute.getRange().getUpper());
        }
        visit(context, &note);
    }
}

void shim_each_metadata(LLVMValueRef instruction, NoteVisitor *visit, void *context) {
    SmallVector<std::pair<unsigned, MDNode *>> all;
    unwrap<Instruction>(instruction)->getAllMetadataOtherThanDebugLoc(all);
    for (const auto &[kind, node] : all) {
        Note note = {};
        switch (kind) {
#define LLVM_FIXED_MD_KIND(Kind, Name, Value)                                                      \
    case Value:                                                                                    \
        note.name = Name;                                                                          \
        break;
#include <llvm/IR/FixedMetadataKinds.def>
        default:
            continue;
        }
        note.node = node;
        note.hash = kind;
        for (const MDOperand &operand : node->operands())
            if (const auto *bound = mdconst::dyn_extract_or_null<ConstantInt>(operand);
                bound && node->getNumOperands() <= std::size(note.bounds))
                note.bounds[note.bound_count++] = word(bound->getValue());
        note.number = uint64_t(note.bounds[0]);
        visit(context, &note);
    }
}

bool shim_tags_may_alias(const void *tag, const void *other) {
    const auto located = [](const void *node) {
        MemoryLocation location;
        location.AATags.TBAA = const_cast<MDNode *>(static_cast<const MDNode *>(node));
        return location;
    };
    const TargetLibraryInfo library(any_library());
    AAResults results(library);
    SimpleAAQueryInfo query(results);
    return TypeBasedAAResult(false).alias(located(tag), located(other), query, nullptr) !=
           AliasResult::NoAlias;
}

uint64_t shim_tag_type_hash(const void *tag) {
    const MDNode *type = accessed_type(tag);
    const auto *name =
        type && type->getNumOperands() ? dyn_cast<MDString>(type->getOperand(0)) : nullptr;
    return name && name->getString() == "omnipotent char" ? 0 : hash_of(&Hasher::metadata, type);
}

bool shim_tag_has_path(const void *tag) {
    const auto *node = static_cast<const MDNode *>(tag);
    return node->getNumOperands() != 3 || node->getOperand(0) != accessed_type(tag);
}

const void *shim_field_tag(const void *fields, unsigned index, uint64_t *offset) {
    const auto *node = static_cast<const MDNode *>(fields);
    const auto *at = 3 * index + 2 < node->getNumOperands()
                         ? mdconst::dyn_extract_or_null<ConstantInt>(node->getOperand(3 * index))
                         : nullptr;
    if (!at)
        return nullptr;
    *offset = at->getLimitedValue();
    return dyn_cast_or_null<MDNode>(node->getOperand(3 * index + 2));
}

uint64_t shim_metadata_hash(const void *node) {
    return hash_of(&Hasher::metadata, static_cast<const MDNode *>(node));
}

Word shim_constant_bits(LLVMValueRef constant, uint64_t element) {
    if (const auto *integer = dyn_cast<ConstantInt>(unwrap(constant)))
        return word(integer->getBitWidth() > 128 ? integer->getValue().lshr(64 * element)
                                                 : integer->getValue());
    if (const auto *real = dyn_cast<ConstantFP>(unwrap(constant)))
        return word(real->getValueAPF().bitcastToAPInt());
    const auto *data = unwrap<ConstantDataSequential>(constant);
    return word(data->getElementType()->isIntegerTy()
                    ? data->getElementAsAPInt(element)
                    : data->getElementAsAPFloat(element).bitcastToAPInt());
}

bool shim_has_flags(LLVMValueRef constant) {
    return unwrap(constant)->getRawSubclassOptionalData();
}

/* Type::isScalableTy() would cache its answer in the type. */
bool shim_is_scalable(LLVMTypeRef type) {
    const Type *outer = unwrap(type);
    return isa<ScalableVectorType, TargetExtType>(outer) ||
           any_of(outer->subtypes(),
                  [](const Type *inner) { return isa<ScalableVectorType>(inner); });
}

unsigned shim_index_width(LLVMTargetDataRef layout) {
    return unwrap(layout)->getIndexSizeInBits(0);
}

uint64_t shim_type_hash(LLVMTypeRef type) {
    return hash_of(&Hasher::type, unwrap(type));
}

uint64_t shim_constant_hash(LLVMValueRef constant) {
    return hash_of(&Hasher::value, unwrap(constant));
}

uint64_t shim_operation_hash(LLVMValueRef instruction) {
    return hash_of(&Hasher::operation, *unwrap<Instruction>(instruction));
}

uint64_t shim_global_hash(LLVMValueRef global) {
    Hasher hasher;
    if (const auto *variable = dyn_cast<GlobalVariable>(unwrap(global))) {
        hasher.number(variable->isConstant());
        hasher.type(variable->getValueType());
        if (variable->hasInitializer())
            hasher.value(variable->getInitializer());
        return hasher.hash;
    }
    const Function &function = *unwrap<Function>(global);
    hasher.into_constants = true;
    hasher.type(function.getFunctionType());
    hasher.attributes(function.getAttributes());
    hasher.number(function.getCallingConv());
    for (const Argument &argument : function.args())
        hasher.value(&argument);
    for (const BasicBlock &block : function) {
        hasher.value(&block);
        for (const Instruction &instruction : block)
            hasher.instruction(instruction);
    }
    return hasher.hash;
}

const char *shim_intrinsic_name(LLVMValueRef function) {
    const Intrinsic::ID id = unwrap<Function>(function)->getIntrinsicID();
    return id == Intrinsic::not_intrinsic ? nullptr : Intrinsic::getBaseName(id).data();
}

bool shim_is_library_name(const char *name) {
    LibFunc found;
    return any_library().getLibFunc(name, found);
}

bool shim_is_interposable(LLVMValueRef global) {
    return unwrap<GlobalValue>(global)->isInterposable();
}
