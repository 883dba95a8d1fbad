/* The back end crashes on some structs and arrays that are held as values. So each phi, select,
 * load and store of one is split into its members, one level at a time. */
#include "spirv.h"

static bool is_aggregate(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind ||
           LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

/* The aggregate type that an instruction moves, or NULL. */
static LLVMTypeRef moved_type(LLVMValueRef instruction) {
    LLVMTypeRef type =
        LLVMTypeOf(LLVMIsAStoreInst(instruction) ? LLVMGetOperand(instruction, 0) : instruction);
    bool moves = LLVMIsAPHINode(instruction) || LLVMIsASelectInst(instruction) ||
                 LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction);
    return moves && is_aggregate(type) ? type : NULL;
}

static LLVMValueRef extract_member(LLVMBuilderRef builder, LLVMValueRef value, void *index) {
    return LLVMBuildExtractValue(builder, value, *(unsigned *)index, "");
}

static LLVMValueRef move_member(LLVMBuilderRef builder, LLVMValueRef old, unsigned index) {
    LLVMTypeRef type = moved_type(old), word = LLVMInt32TypeInContext(LLVMGetTypeContext(type));
    LLVMTypeRef member = LLVMGetTypeKind(type) == LLVMStructTypeKind
                             ? LLVMStructGetTypeAtIndex(type, index)
                             : LLVMGetElementType(type);
    if (LLVMIsAPHINode(old))
        return spirv_map_phi(builder, old, member, extract_member, &index);
    if (LLVMIsASelectInst(old))
        return LLVMBuildSelect(builder, LLVMGetOperand(old, 0),
                               extract_member(builder, LLVMGetOperand(old, 1), &index),
                               extract_member(builder, LLVMGetOperand(old, 2), &index), "");
    bool stores = LLVMIsAStoreInst(old);
    LLVMValueRef path[] = {LLVMConstNull(word), LLVMConstInt(word, index, false)};
    LLVMValueRef address = LLVMBuildGEP2(builder, type, LLVMGetOperand(old, stores), path, 2, "");
    LLVMValueRef access =
        stores ? LLVMBuildStore(builder, extract_member(builder, LLVMGetOperand(old, 0), &index),
                                address)
               : LLVMBuildLoad2(builder, member, address, "");
    bool is_packed = LLVMGetTypeKind(type) == LLVMStructTypeKind && LLVMIsPackedStruct(type);
    if (is_packed || LLVMGetAlignment(old) < LLVMGetAlignment(access))
        LLVMSetAlignment(access, is_packed ? 1 : LLVMGetAlignment(old));
    LLVMSetVolatile(access, LLVMGetVolatile(old));
    return access;
}

/* The back end also mistakes a path of several indices. With no `member`, this extracts. */
static LLVMValueRef follow_path(LLVMBuilderRef builder, LLVMValueRef whole, const unsigned *path,
                                unsigned length, LLVMValueRef member) {
    if (!length)
        return member ? member : whole;
    LLVMValueRef inner = follow_path(builder, LLVMBuildExtractValue(builder, whole, *path, ""),
                                     path + 1, length - 1, member);
    return member ? LLVMBuildInsertValue(builder, whole, inner, *path, "") : inner;
}

bool spirv_split_aggregates(LLVMBuilderRef builder, LLVMModuleRef ir) {
    Values pending = gpu_instructions(ir);
    bool changed = false;
    while (pending.count) {
        LLVMValueRef old = pending.items[--pending.count];
        if ((LLVMIsAExtractValueInst(old) || LLVMIsAInsertValueInst(old)) &&
            LLVMGetNumIndices(old) > 1) {
            gpu_build_before(builder, old);
            gpu_replace(old,
                        follow_path(builder, LLVMGetOperand(old, 0), LLVMGetIndices(old),
                                    LLVMGetNumIndices(old),
                                    LLVMIsAInsertValueInst(old) ? LLVMGetOperand(old, 1) : NULL));
            changed = true;
            continue;
        }
        LLVMTypeRef type = moved_type(old);
        if (!type)
            continue;
        size_t count = LLVMGetTypeKind(type) == LLVMStructTypeKind
                           ? LLVMCountStructElementTypes(type)
                           : LLVMGetArrayLength2(type);
        LLVMValueRef whole = LLVMGetPoison(type), rest = old;
        while (LLVMIsAPHINode(rest))
            rest = LLVMGetNextInstruction(rest);
        for (unsigned i = 0; i < count; i++) {
            gpu_build_before(builder, old);
            LLVMValueRef member = move_member(builder, old, i);
            gpu_build_before(builder, rest);
            if (LLVMIsAInstruction(member))
                VEC_PUSH(pending, member);
            if (!LLVMIsAStoreInst(old))
                whole = LLVMBuildInsertValue(builder, whole, member, i, "");
        }
        gpu_replace(old, whole);
        changed = true;
    }
    free(pending.items);
    return changed;
}
