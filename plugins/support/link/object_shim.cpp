#include "object_shim.h"

#include <llvm/ObjCopy/ConfigManager.h>
#include <llvm/ObjCopy/ObjCopy.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/SmallVectorMemoryBuffer.h>

using namespace llvm;
using namespace llvm::object;

static void each_symbol(const Binary &binary, bool defined, function_ref<void(StringRef)> visit) {
    const auto *object = dyn_cast<ObjectFile>(&binary);
    if (!object || !object->isRelocatableObject())
        return;
    for (const SymbolRef &symbol : object->symbols()) {
        const std::optional<uint32_t> flags = expectedToOptional(symbol.getFlags());
        const std::optional<StringRef> name = expectedToOptional(symbol.getName());
        if (flags && name && ((*flags & SymbolRef::SF_Undefined) == 0) == defined)
            visit(*name);
    }
}

/* What cannot be read is left for the linker to report. */
void shim_each_undefined(const char *path,
                         void (*visit)(void *context, const char *name, size_t length),
                         void *context) {
    const auto relay = [&](StringRef name) { visit(context, name.data(), name.size()); };
    const auto file = expectedToOptional(createBinary(path));
    if (!file)
        return;
    each_symbol(*file->getBinary(), false, relay);
    if (const auto *archive = dyn_cast<Archive>(file->getBinary())) {
        Error error = Error::success();
        for (const Archive::Child &child : archive->children(error))
            if (const auto member = expectedToOptional(child.getAsBinary()))
                each_symbol(**member, false, relay);
        consumeError(std::move(error));
    }
}

LLVMErrorRef shim_demote(const char *bytes, size_t size,
                         size_t (*kept_length)(const char *name, size_t length),
                         LLVMMemoryBufferRef *result) {
    Expected<std::unique_ptr<Binary>> binary = createBinary(MemoryBufferRef({bytes, size}, ""));
    if (!binary)
        return wrap(binary.takeError());
    objcopy::ConfigManager config;
    each_symbol(**binary, true, [&](StringRef name) {
        const size_t length = kept_length(name.data(), name.size());
        if (length == 0)
            return;
        cantFail(config.Common.SymbolsToLocalize.addMatcher(objcopy::NameOrPattern::create(
            name, objcopy::MatchStyle::Literal, [](Error error) { return error; })));
        config.Common.SymbolsToRename[name] = name.take_front(length);
    });

    if (config.Common.SymbolsToRename.empty())
        return nullptr;

    SmallVector<char, 0> copy;
    raw_svector_ostream stream(copy);
    if (Error error = objcopy::executeObjcopyOnBinary(config, **binary, stream))
        return wrap(std::move(error));
    *result = wrap(new SmallVectorMemoryBuffer(std::move(copy), false));
    return nullptr;
}
