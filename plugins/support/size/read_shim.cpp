#include "read_shim.h"

#include <llvm/Object/COFF.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Object/SymbolSize.h>

using namespace llvm;
using namespace llvm::object;

static bool is_loaded(const SectionRef &section) {
    if (const auto *coff = dyn_cast<COFFObjectFile>(section.getObject()))
        return !section.isDebugSection() &&
               (coff->getCOFFSection(section)->Characteristics & COFF::IMAGE_SCN_LNK_REMOVE) == 0;
    return !section.getObject()->isELF() ||
           (ELFSectionRef(section).getFlags() & ELF::SHF_ALLOC) != 0;
}

bool shim_each_piece(const char *bytes, size_t size, PieceVisitor *visit, void *context) {
    const auto file =
        expectedToOptional(ObjectFile::createObjectFile(MemoryBufferRef({bytes, size}, "")));
    if (!file)
        return false;
    for (const SectionRef &section : (*file)->sections()) {
        const std::optional<StringRef> name = expectedToOptional(section.getName());
        if (!name)
            return false;
        const PieceKind kind = section.isText()  ? PIECE_TEXT
                               : section.isBSS() ? PIECE_ZEROS
                                                 : PIECE_DATA;
        if (is_loaded(section))
            visit(context, kind, name->data(), name->size(), section.getSize());
    }
    for (const auto &[symbol, length] : computeSymbolSizes(**file)) {
        const std::optional<StringRef> name = expectedToOptional(symbol.getName());
        const std::optional<uint32_t> flags = expectedToOptional(symbol.getFlags());
        if (name && flags && (*flags & SymbolRef::SF_Undefined) == 0 &&
            expectedToOptional(symbol.getType()) == SymbolRef::ST_Function)
            visit(context, PIECE_FUNCTION, name->data(), name->size(), length);
    }
    return true;
}
