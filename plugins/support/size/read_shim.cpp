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

/* By section index. An entry of .eh_frame has its length, then 4 bytes, then its code's address. */
static DenseMap<uint64_t, uint64_t> frame_bytes(const ObjectFile &file) {
    DenseMap<uint64_t, uint64_t> bytes;
    for (const SectionRef &section : file.sections()) {
        const auto frames = expectedToOptional(section.getRelocatedSection());
        if (!frames || *frames == file.section_end() ||
            expectedToOptional((*frames)->getName()) != ".eh_frame")
            continue;
        const StringRef entries = expectedToOptional((*frames)->getContents()).value_or("");
        DenseMap<uint64_t, uint64_t> lengths;
        for (uint64_t at = 0; at + 4 <= entries.size(); at += lengths[at + 8])
            lengths[at + 8] = uint64_t{4} + support::endian::read32le(entries.data() + at);
        for (const RelocationRef &relocation : section.relocations())
            if (relocation.getSymbol() != file.symbol_end())
                if (const auto code = expectedToOptional(relocation.getSymbol()->getSection());
                    code && *code != file.section_end())
                    bytes[(*code)->getIndex()] += lengths.lookup(relocation.getOffset());
    }
    return bytes;
}

bool shim_each_piece(const char *bytes, size_t size, PieceVisitor *visit, void *context) {
    const auto file =
        expectedToOptional(ObjectFile::createObjectFile(MemoryBufferRef({bytes, size}, "")));
    if (!file)
        return false;
    const DenseMap<uint64_t, uint64_t> frames = frame_bytes(**file);
    for (const SectionRef &section : (*file)->sections()) {
        const std::optional<StringRef> name = expectedToOptional(section.getName());
        if (!name)
            return false;
        const PieceKind kind = section.isText()  ? PIECE_TEXT
                               : section.isBSS() ? PIECE_ZEROS
                                                 : PIECE_DATA;
        if (is_loaded(section))
            visit(context, kind, name->data(), name->size(), section.getSize(),
                  frames.lookup(section.getIndex()));
    }
    for (const auto &[symbol, length] : computeSymbolSizes(**file)) {
        const std::optional<StringRef> name = expectedToOptional(symbol.getName());
        const std::optional<uint32_t> flags = expectedToOptional(symbol.getFlags());
        if (name && flags && (*flags & SymbolRef::SF_Undefined) == 0 &&
            expectedToOptional(symbol.getType()) == SymbolRef::ST_Function)
            visit(context, PIECE_FUNCTION, name->data(), name->size(), length, 0);
    }
    return true;
}
