/* Types as a debugger sees them. A record's type does not name its members, so they are numbered.
 */
#include "debug.h"
#include "lower.h"

#include <stdio.h>
#include <string.h>

enum { MAX_DEPTH = 64, DWARF_STRUCT = 0x13 };

static LLVMMetadataRef describe(Lower *lower, Type *type, int depth);

static uint64_t bits_of(Lower *lower, Type *type) {
    return 8 * layout_of(lower, type)->size;
}

static LLVMMetadataRef basic(Lower *lower, Type *type, unsigned encoding, const char *pattern) {
    char name[32];
    snprintf(name, sizeof(name), pattern, (unsigned)bits_of(lower, type));
    return LLVMDIBuilderCreateBasicType(lower->lines, name, strlen(name), bits_of(lower, type),
                                        encoding, LLVMDIFlagZero);
}

static LLVMMetadataRef array(Lower *lower, Type *type, int depth) {
    LLVMMetadataRef element = describe(lower, type->element, depth);
    LLVMMetadataRef range = LLVMDIBuilderGetOrCreateSubrange(lower->lines, 0, (int64_t)type->count);
    return element ? LLVMDIBuilderCreateArrayType(lower->lines, bits_of(lower, type), 0, element,
                                                  &range, 1)
                   : NULL;
}

/* A record that leads back to itself does so through `*known`, which only declares it. */
static LLVMMetadataRef record(Lower *lower, Type *type, int depth, void **known) {
    const char *name = type->name ? type->name->text : "";
    bool is_union = type->kind == TYPE_UNION;
    LLVMMetadataRef declared = LLVMDIBuilderCreateForwardDecl(
        lower->lines, DWARF_STRUCT, name, strlen(name), NULL, NULL, 0, 0, 0, 0, "", 0);
    *known = declared;
    if (type->is_incomplete)
        return declared;
    const Layout *layout = layout_of(lower, type);
    LLVMMetadataRef *members = cir_scratch(lower->cir, type->count + 1, sizeof(*members));
    unsigned count = 0;
    for (size_t i = 0; i < type->count; i++) {
        Type *own = type->members[i].type;
        LLVMMetadataRef described =
            type->members[i].role == MEMBER_PADDING ? NULL : describe(lower, own, depth);
        char label[32];
        snprintf(label, sizeof(label), "m%zu", i);
        if (described)
            members[count++] = LLVMDIBuilderCreateMemberType(
                lower->lines, NULL, label, strlen(label), NULL, 0, bits_of(lower, own), 0,
                is_union ? 0 : 8 * layout->offsets[i], LLVMDIFlagZero, described);
    }
    return LLVMDIBuilderCreateStructType(lower->lines, NULL, name, strlen(name), NULL, 0,
                                         8 * layout->size, 0, LLVMDIFlagZero, NULL, members, count,
                                         0, NULL, "", 0);
}

static LLVMMetadataRef create(Lower *lower, Type *type, int depth, void **known) {
    switch (type->kind) {
    case TYPE_BOOL:
        return basic(lower, type, DEBUG_BOOLEAN, "bool");
    case TYPE_INT:
        return type->is_signed ? basic(lower, type, DEBUG_SIGNED, "int%u_t")
                               : basic(lower, type, DEBUG_UNSIGNED, "uint%u_t");
    case TYPE_FLOAT:
        /* Debuggers go by the name to tell formats of one size apart. */
        return basic(lower, type, DEBUG_FLOAT,
                     type->is_bfloat    ? "__bf%u"
                     : type->bits == 80 ? "long double"
                                        : "_Float%u");
    case TYPE_POINTER:
        return LLVMDIBuilderCreatePointerType(lower->lines, describe(lower, type->element, depth),
                                              bits_of(lower, type), 0, 0, "", 0);
    case TYPE_ARRAY:
        return array(lower, type, depth);
    case TYPE_STRUCT:
    case TYPE_UNION:
        return record(lower, type, depth, known);
    default:
        return NULL;
    }
}

static LLVMMetadataRef describe(Lower *lower, Type *type, int depth) {
    if (depth == MAX_DEPTH)
        return NULL;
    void **known = cir_memo(lower->cir, MEMO_DEBUG_TYPE, type, NULL);
    if (!*known)
        *known = create(lower, type, depth + 1, known);
    return *known;
}

LLVMMetadataRef debug_type(Lower *lower, Type *type) {
    return describe(lower, type, 0);
}
