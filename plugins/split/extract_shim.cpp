#include "extract_shim.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

using namespace llvm;

namespace {
/* What a compile unit lists. Left in place, all of it would be copied into every part. */
struct UnitLists {
    MDTuple *enums = nullptr, *retained = nullptr, *imports = nullptr, *macros = nullptr;
    SmallVector<Metadata *, 0> loose_variables;

    void install(DICompileUnit &unit) const {
        unit.replaceEnumTypes(enums);
        unit.replaceRetainedTypes(retained);
        unit.replaceImportedEntities(imports);
        unit.replaceMacros(macros);
    }
};

GlobalObject *create_object(Module &part, const GlobalValue &like,
                            GlobalValue::LinkageTypes linkage) {
    if (auto *type = dyn_cast<FunctionType>(like.getValueType()))
        return Function::Create(type, linkage, like.getAddressSpace(), like.getName(), &part);
    const auto *variable = dyn_cast<GlobalVariable>(&like);
    return new GlobalVariable(part, like.getValueType(), variable && variable->isConstant(),
                              linkage, nullptr, like.getName(), nullptr, like.getThreadLocalMode(),
                              like.getAddressSpace());
}

void copy_attributes(GlobalObject &to, const GlobalValue &from) {
    if (const auto *function = dyn_cast<Function>(&from)) {
        cast<Function>(to).copyAttributesFrom(function);
    } else if (const auto *variable = dyn_cast<GlobalVariable>(&from)) {
        cast<GlobalVariable>(to).copyAttributesFrom(variable);
    } else {
        to.setVisibility(from.getVisibility());
        to.setDSOLocal(from.isDSOLocal() && !isa<GlobalIFunc>(from));
    }
}

struct Declarer final : ValueMaterializer {
    Module *part = nullptr;

    Value *materialize(Value *value) override {
        auto *global = dyn_cast<GlobalValue>(value);
        if (!global || global->getParent() == part)
            return global;
        /* Only metadata can still refer to another part's private symbol. */
        if (global->hasLocalLinkage())
            return PoisonValue::get(global->getType());
        GlobalObject *declaration = create_object(
            *part, *global,
            global->hasExternalWeakLinkage() ? global->getLinkage() : GlobalValue::ExternalLinkage);
        copy_attributes(*declaration, *global);
        if (declaration->hasDLLExportStorageClass())
            declaration->setDLLStorageClass(GlobalValue::DefaultStorageClass);
        if (auto *function = dyn_cast<Function>(declaration)) {
            function->setPersonalityFn(nullptr);
            function->setPrefixData(nullptr);
            function->setPrologueData(nullptr);
        }
        return declaration;
    }
};

GlobalValue *create_definition(Module &part, const GlobalValue &from) {
    if (const auto *alias = dyn_cast<GlobalAlias>(&from)) {
        GlobalAlias *to = GlobalAlias::create(from.getValueType(), from.getAddressSpace(),
                                              from.getLinkage(), from.getName(), &part);
        to->copyAttributesFrom(alias);
        return to;
    }
    if (isa<GlobalIFunc>(from)) {
        GlobalIFunc *to = GlobalIFunc::create(from.getValueType(), from.getAddressSpace(),
                                              from.getLinkage(), from.getName(), nullptr, &part);
        to->setVisibility(from.getVisibility());
        to->setDSOLocal(from.isDSOLocal());
        return to;
    }
    GlobalObject *to = create_object(part, from, from.getLinkage());
    copy_attributes(*to, from);
    if (const Comdat *comdat = from.getComdat()) {
        to->setComdat(part.getOrInsertComdat(comdat->getName()));
        to->getComdat()->setSelectionKind(comdat->getSelectionKind());
    }
    return to;
}

/* The body still refers to the source module's globals afterwards. */
void fill_function(Function &to, Function &from, bool move, ValueToValueMapTy &map) {
    to.copyMetadata(&from, 0);
    if (move) {
        to.stealArgumentListFrom(from);
        to.splice(to.end(), &from);
        return;
    }
    for (auto [old_argument, new_argument] : zip(from.args(), to.args())) {
        new_argument.setName(old_argument.getName());
        map[&old_argument] = &new_argument;
    }
    for (const BasicBlock &block : from)
        map[&block] = CloneBasicBlock(&block, map, "", &to);
}

void remap_definition(const Piece &piece, ValueMapper &mapper) {
    Value *from = unwrap(piece.original), *to = unwrap(piece.clone);
    if (auto *function = dyn_cast<Function>(to)) {
        mapper.remapFunction(*function);
    } else if (auto *variable = dyn_cast<GlobalVariable>(to)) {
        variable->setInitializer(mapper.mapConstant(*cast<GlobalVariable>(from)->getInitializer()));
        if (piece.owned)
            variable->copyMetadata(cast<GlobalVariable>(from), 0);
        mapper.remapGlobalObjectMetadata(*variable);
    } else {
        cast<User>(to)->setOperand(0, mapper.mapValue(*cast<User>(from)->getOperand(0)));
    }
}

SmallVector<DIGlobalVariableExpression *, 1> debug_variables(const Value &global) {
    SmallVector<DIGlobalVariableExpression *, 1> found;
    if (const auto *variable = dyn_cast<GlobalVariable>(&global))
        variable->getDebugInfo(found);
    return found;
}
} // namespace

struct Extractor {
    Module *source = nullptr;
    MapVector<DICompileUnit *, UnitLists> units;
    DenseMap<const Metadata *, DICompileUnit *> unit_of_variable;
};

Extractor *shim_extractor_create(LLVMModuleRef source) {
    auto *extractor = new Extractor;
    extractor->source = unwrap(source);
    DenseSet<const Metadata *> attached;
    for (const GlobalVariable &variable : extractor->source->globals())
        attached.insert_range(debug_variables(variable));
    if (const NamedMDNode *listed = extractor->source->getNamedMetadata("llvm.dbg.cu")) {
        for (const MDNode *node : listed->operands()) {
            auto *unit = cast<DICompileUnit>(const_cast<MDNode *>(node));
            UnitLists &lists = extractor->units[unit];
            lists = {unit->getEnumTypes().get(),
                     unit->getRetainedTypes().get(),
                     unit->getImportedEntities().get(),
                     unit->getMacros().get(),
                     {}};
            for (DIGlobalVariableExpression *variable : unit->getGlobalVariables()) {
                extractor->unit_of_variable[variable] = unit;
                if (!attached.contains(variable))
                    lists.loose_variables.push_back(variable);
            }
        }
    }
    return extractor;
}

void shim_extractor_destroy(Extractor *extractor) {
    delete extractor;
}

/* Trims the source's units to what this part should list, and maps those that list anything. */
static void map_units(Extractor &extractor, ArrayRef<Piece> pieces, bool rest,
                      ValueMapper &mapper) {
    DenseMap<DICompileUnit *, SmallVector<Metadata *, 0>> variables;
    for (const Piece &piece : pieces)
        for (DIGlobalVariableExpression *variable : debug_variables(*unwrap(piece.original)))
            if (piece.owned)
                variables[extractor.unit_of_variable.lookup(variable)].push_back(variable);
    for (auto &[unit, lists] : extractor.units) {
        (rest ? lists : UnitLists()).install(*unit);
        if (rest)
            variables[unit].append(lists.loose_variables);
        unit->replaceGlobalVariables(MDTuple::get(unit->getContext(), variables[unit]));
    }
    for (auto &[unit, lists] : extractor.units)
        if (rest || !variables[unit].empty())
            mapper.mapMDNode(*unit);
}

LLVMModuleRef shim_extract(Extractor *extractor, Piece *first, size_t count, bool rest) {
    const MutableArrayRef<Piece> pieces(first, count);
    const Module &source = *extractor->source;
    auto *part = new Module(source.getModuleIdentifier(), source.getContext());
    part->setSourceFileName(source.getSourceFileName());
    part->setDataLayout(source.getDataLayout());
    part->setTargetTriple(source.getTargetTriple());
    if (rest)
        part->setModuleInlineAsm(source.getModuleInlineAsm());

    ValueToValueMapTy map;
    for (Piece &piece : pieces) {
        GlobalValue *clone = create_definition(*part, *unwrap<GlobalValue>(piece.original));
        map[unwrap(piece.original)] = clone;
        piece.clone = wrap(clone);
        if (auto *function = dyn_cast<Function>(clone))
            fill_function(*function, *unwrap<Function>(piece.original), piece.last_use, map);
    }

    Declarer declarer;
    declarer.part = part;
    ValueMapper mapper(map, RF_IgnoreMissingLocals, nullptr, &declarer);
    map_units(*extractor, pieces, rest, mapper);
    for (const Piece &piece : pieces)
        remap_definition(piece, mapper);
    for (const NamedMDNode &named : source.named_metadata())
        for (const MDNode *node : named.operands())
            if (!isa<DICompileUnit>(node) || map.getMappedMD(node))
                part->getOrInsertNamedMetadata(named.getName())
                    ->addOperand(mapper.mapMDNode(*node));
    return wrap(part);
}
