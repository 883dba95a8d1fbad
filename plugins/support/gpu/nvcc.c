/* Where CUDA code counts on nvcc's meaning, and clang's IR has another.
 *
 * It reads and writes memory through casts, as in `*(float4 *)&tile[i]`. nvcc assumes nothing from
 * types about what may alias, and moves a vector type in one piece. Clang does assume, and gives
 * such a copy only the alignment of the array.
 *
 * A whole warp must run a matrix instruction together. LLVM does not know that of all of them, and
 * would move one into a branch that only some lanes take.
 *
 * Clang drops some of nvcc's attributes, so cuda/amends.cuh turns them into annotations. */
#include "gpu.h"

#include <ctype.h>
#include <string.h>

#define VECTOR_ELEMENTS                                                                            \
    "char uchar short ushort int uint long ulong longlong ulonglong float double"
#define MAX_ALIGNMENT 16

/* Tags and types have the form that -new-struct-path-tbaa gives them. */
enum { TAG_BASE, TAG_TYPE, TAG_OFFSET, TAG_SIZE, TAG_PARTS };
enum { TYPE_NAME = 2 };

/* The alignment of the type that a copy moves, if that is one of CUDA's vectors. Otherwise 0. */
static unsigned vector_alignment(Pool *pool, LLVMValueRef tag) {
    if (!tag || LLVMGetNumOperands(tag) != TAG_PARTS)
        return 0;
    LLVMValueRef type = LLVMGetOperand(tag, TAG_TYPE);
    /* A member may be packed. */
    if (type != LLVMGetOperand(tag, TAG_BASE) || LLVMGetNumOperands(type) <= TYPE_NAME)
        return 0;
    unsigned length = 0;
    const char *text = LLVMGetMDString(LLVMGetOperand(type, TYPE_NAME), &length);
    char *name = pool_printf(pool, "%.*s", (int)length, text ? text : "");
    if (!text_starts_with(name, "_ZTS") || !strchr("24", name[length - 1]))
        return 0;
    name[length - 1] = '\0';
    for (name += strlen("_ZTS"); isdigit((unsigned char)*name);)
        name++;
    unsigned size = (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(tag, TAG_SIZE));
    return !words_contain(VECTOR_ELEMENTS, name) ? 0 : size < MAX_ALIGNMENT ? size : MAX_ALIGNMENT;
}

/* The variable that a pointer is plainly into, or NULL. */
static LLVMValueRef variable_under(LLVMValueRef pointer) {
    while (LLVMIsAGetElementPtrInst(pointer) || LLVMIsAAddrSpaceCastInst(pointer) ||
           LLVMIsAConstantExpr(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return LLVMIsAAllocaInst(pointer) || LLVMIsAGlobalVariable(pointer) ? pointer : NULL;
}

static void align_copy(LLVMValueRef copy, unsigned alignment) {
    for (unsigned side = 0; side < 2; side++) {
        LLVMValueRef variable = variable_under(LLVMGetOperand(copy, side));
        if (!variable || gpu_argument_alignment(copy, side) >= alignment)
            continue;
        LLVMSetInstrParamAlignment(copy, side + 1, alignment);
        if (LLVMGetAlignment(variable) < alignment)
            LLVMSetAlignment(variable, alignment);
    }
}

bool cuda_is_matrix_call(LLVMValueRef instruction) {
    const char *name = ir_callee(instruction) ? ir_name(ir_callee(instruction)) : "";
    return text_starts_with(name, "llvm.nvvm.wmma.") || text_starts_with(name, "llvm.nvvm.mma.");
}

/* The parts of an entry in llvm.global.annotations. */
enum { NOTE_GLOBAL, NOTE_NAME, NOTE_ARGUMENTS = 4 };

/* As "2,1,1". */
static const char *numbers_of(Pool *pool, LLVMValueRef arguments) {
    LLVMValueRef list = LLVMGetInitializer(arguments);
    const char *text = "";
    for (unsigned i = 0; i < LLVMCountStructElementTypes(LLVMTypeOf(list)); i++) {
        LLVMValueRef number = LLVMIsAConstantInt(LLVMGetAggregateElement(list, i));
        text = pool_printf(pool, "%s%s%llu", text, i ? "," : "",
                           number ? LLVMConstIntGetZExtValue(number) : 0);
    }
    return text;
}

static void mark_managed(LLVMModuleRef ir, LLVMValueRef variable) {
    LLVMContextRef context = LLVMGetModuleContext(ir);
    LLVMMetadataRef parts[] = {
        LLVMValueAsMetadata(variable),
        LLVMMDStringInContext2(context, "managed", strlen("managed")),
        LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), 1, false)),
    };
    LLVMMetadataRef node = LLVMMDNodeInContext2(context, parts, COUNT_OF(parts));
    LLVMAddNamedMetadataOperand(ir, "nvvm.annotations", LLVMMetadataAsValue(context, node));
}

static void apply_annotations(Pool *pool, LLVMModuleRef ir) {
    LLVMValueRef table = LLVMGetNamedGlobal(ir, "llvm.global.annotations");
    for (int i = 0; table && i < LLVMGetNumOperands(LLVMGetInitializer(table)); i++) {
        LLVMValueRef note = LLVMGetOperand(LLVMGetInitializer(table), i);
        LLVMValueRef global = LLVMGetOperand(note, NOTE_GLOBAL);
        LLVMValueRef text = LLVMGetInitializer(variable_under(LLVMGetOperand(note, NOTE_NAME)));
        LLVMValueRef arguments = variable_under(LLVMGetOperand(note, NOTE_ARGUMENTS));
        size_t length = 0;
        const char *name = LLVMIsAConstantDataArray(text) ? LLVMGetAsString(text, &length) : "";
        if (text_equals(name, "nvvm.managed") && variable_under(global))
            mark_managed(ir, variable_under(global));
        else if (text_starts_with(name, "nvvm.") && LLVMIsAFunction(global))
            LLVMAddTargetDependentFunctionAttr(global, name,
                                               arguments ? numbers_of(pool, arguments) : "0");
    }
    if (table)
        LLVMDeleteGlobal(table);
}

void cuda_follow_nvcc(LLVMModuleRef ir) {
    LLVMContextRef context = LLVMGetModuleContext(ir);
    unsigned whole = LLVMGetMDKindIDInContext(context, "tbaa", strlen("tbaa"));
    unsigned members = LLVMGetMDKindIDInContext(context, "tbaa.struct", strlen("tbaa.struct"));
    Pool pool = {0};
    apply_annotations(&pool, ir);
    Values all = gpu_instructions(ir);
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef instruction = all.items[i];
        if (LLVMIsAMemCpyInst(instruction))
            align_copy(instruction, vector_alignment(&pool, LLVMGetMetadata(instruction, whole)));
        if (cuda_is_matrix_call(instruction)) {
            gpu_mark_call(instruction, "convergent", true);
            gpu_mark_call(instruction, "willreturn", true);
        }
        LLVMSetMetadata(instruction, whole, NULL);
        LLVMSetMetadata(instruction, members, NULL);
    }
    free(all.items);
    pool_destroy(&pool);
}
