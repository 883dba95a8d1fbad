/* Vectors and complex numbers: values with parts. Arithmetic on whole vectors is in arithmetic.c.
 */
#include "ops.h"

static LLVMValueRef lower_create(Lower *lower, Op *op) {
    LLVMValueRef vector = LLVMGetPoison(result_llvm_type(lower, op));
    require(lower, op, op->operand_count == op->type->count);
    for (uint32_t i = 0; i < op->operand_count; i++) {
        require(lower, op, types_agree(lower, operand_type(op, i), op->type->element));
        vector =
            LLVMBuildInsertElement(lower->builder, vector, operand(op, i), int64(lower, i), "");
    }
    return vector;
}

static LLVMValueRef lower_splat(Lower *lower, Op *op) {
    require(lower, op, types_agree(lower, operand_type(op, 0), op->type->element));
    LLVMValueRef none = LLVMGetPoison(result_llvm_type(lower, op));
    LLVMValueRef first =
        LLVMBuildInsertElement(lower->builder, none, operand(op, 0), int64(lower, 0), "");
    LLVMValueRef zeros = LLVMConstNull(LLVMVectorType(lower->i32, (unsigned)op->type->count));
    return LLVMBuildShuffleVector(lower->builder, first, none, zeros, "");
}

static LLVMValueRef index_operand(Lower *lower, const Op *op, size_t position) {
    return resize_integer(lower, operand_type(op, position), operand(op, position), lower->i64);
}

static LLVMValueRef lower_insert(Lower *lower, Op *op) {
    require(lower, op, types_agree(lower, operand_type(op, 0), op->type->element));
    return LLVMBuildInsertElement(lower->builder, operand(op, 1), operand(op, 0),
                                  index_operand(lower, op, 2), "");
}

static LLVMValueRef lower_extract(Lower *lower, Op *op) {
    op->type = operand_type(op, 0)->element;
    return LLVMBuildExtractElement(lower->builder, operand(op, 0), index_operand(lower, op, 1), "");
}

static LLVMValueRef lower_shuffle(Lower *lower, Op *op) {
    VEC(LLVMValueRef) mask = {0};
    FOR_EACH_ITEM (item, op_item(lower, op, ITEM_LIST)->first) {
        int64_t index = item_integer(lower, item->kind == ITEM_ATTRIBUTE ? item->first : item);
        if (index < -1 || index >= 2 * (int64_t)operand_type(op, 0)->count)
            cir_fail(lower->cir, item->at, "the vectors have no such element");
        CIR_PUSH(lower->cir, mask, index < 0 ? LLVMGetPoison(lower->i32) : int32(lower, index));
    }
    require(lower, op, mask.count == op->type->count);
    return LLVMBuildShuffleVector(lower->builder, operand(op, 0), operand(op, 1),
                                  LLVMConstVector(mask.items, (unsigned)mask.count), "");
}

/* Indices wrap around at the next power of two. */
static LLVMValueRef lower_dynamic_shuffle(Lower *lower, Op *op) {
    LLVMBuilderRef builder = lower->builder;
    require(lower, op, same_lanes(op->type, operand_type(op, 1)));
    int64_t mask = 0;
    while ((uint64_t)mask + 1 < op->type->count)
        mask = 2 * mask + 1;
    LLVMValueRef result = LLVMGetPoison(result_llvm_type(lower, op));
    for (int64_t i = 0; i < (int64_t)op->type->count; i++) {
        LLVMValueRef index = LLVMBuildExtractElement(builder, operand(op, 1), int64(lower, i), "");
        index = LLVMBuildAnd(builder, LLVMBuildIntCast2(builder, index, lower->i64, false, ""),
                             int64(lower, mask), "");
        result = LLVMBuildInsertElement(builder, result,
                                        LLVMBuildExtractElement(builder, operand(op, 0), index, ""),
                                        int64(lower, i), "");
    }
    return result;
}

static LLVMValueRef lower_masked_load(Lower *lower, Op *op) {
    LLVMValueRef call = lower_intrinsic(lower, op);
    add_attribute(lower, call, 1, "align", op_alignment(lower, op, 1));
    return call;
}

static LLVMValueRef part_of(Lower *lower, LLVMValueRef complex, unsigned index) {
    return LLVMBuildExtractValue(lower->builder, complex, index, "");
}

static LLVMValueRef lower_complex_create(Lower *lower, Op *op) {
    require(lower, op, types_agree(lower, operand_type(op, 0), op->type->element));
    return make_pair(lower, result_llvm_type(lower, op), operand(op, 0), operand(op, 1));
}

/* A scalar counts as a complex number with no imaginary part. */
static LLVMValueRef lower_complex_part(Lower *lower, Op *op) {
    unsigned index = (unsigned)row_of(op)->code;
    if (operand_type(op, 0)->kind == TYPE_COMPLEX)
        return part_of(lower, operand(op, 0), index);
    return index ? LLVMConstNull(result_llvm_type(lower, op)) : operand(op, 0);
}

static LLVMValueRef lower_imaginary_address(Lower *lower, Op *op) {
    return add_offset(lower, operand(op, 0), (int64_t)layout_of(lower, op->type->element)->size);
}

static LLVMValueRef lower_complex_sum(Lower *lower, Op *op) {
    LLVMOpcode opcode = row_of(op)->code;
    if (op->type->element->kind == TYPE_FLOAT)
        opcode = opcode == LLVMAdd ? LLVMFAdd : LLVMFSub;
    LLVMValueRef parts[2];
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef left = part_of(lower, operand(op, 0), i);
        parts[i] =
            LLVMBuildBinOp(lower->builder, opcode, left, part_of(lower, operand(op, 1), i), "");
    }
    return make_pair(lower, result_llvm_type(lower, op), parts[0], parts[1]);
}

static LLVMValueRef lower_conjugate(Lower *lower, Op *op) {
    LLVMValueRef imaginary = (op->type->element->kind == TYPE_FLOAT ? LLVMBuildFNeg : LLVMBuildNeg)(
        lower->builder, part_of(lower, operand(op, 0), 1), "");
    return LLVMBuildInsertValue(lower->builder, operand(op, 0), imaginary, 1, "");
}

#define REDUCE(kind, operands)                                                                     \
    {"vec.reduce." kind,                                                                           \
     operands,                                                                                     \
     'N',                                                                                          \
     "",                                                                                           \
     lower_intrinsic,                                                                              \
     .intrinsic = "llvm.vector.reduce." kind}

const OpRow vector_ops[] = {
    {"vec.create", "*", 'v', "", lower_create},
    {"vec.splat", "a", 'v', "", lower_splat},
    {"vec.insert", "avi", AS_SECOND, "[", lower_insert},
    {"vec.extract", "vi", OWN_TYPE, "[", lower_extract},
    {"vec.shuffle", "v=", 'v', "[", lower_shuffle},
    {"vec.shuffle.dynamic", "vI", AS_FIRST, "", lower_dynamic_shuffle},
    {"vec.masked_load", "pvv", 'v', "align", lower_masked_load, .intrinsic = "llvm.masked.load"},
    REDUCE("add", "v"),
    REDUCE("mul", "v"),
    REDUCE("and", "v"),
    REDUCE("or", "v"),
    REDUCE("xor", "v"),
    REDUCE("smax", "v"),
    REDUCE("smin", "v"),
    REDUCE("umax", "v"),
    REDUCE("umin", "v"),
    REDUCE("fmax", "v"),
    REDUCE("fmin", "v"),
    REDUCE("fadd", "fv"),
    REDUCE("fmul", "fv"),
    {"complex.create", "N=", 'c', "", lower_complex_create},
    {"complex.real", "a", 'N', "", lower_complex_part, 0},
    {"complex.imag", "a", 'N', "", lower_complex_part, 1},
    {"complex.real_ptr", "p", 'p', "", lower_identity},
    {"complex.imag_ptr", "p", 'p', "", lower_imaginary_address},
    {"complex.add", "c=", AS_FIRST, "", lower_complex_sum, LLVMAdd},
    {"complex.sub", "c=", AS_FIRST, "", lower_complex_sum, LLVMSub},
    {"complex.conj", "c", AS_FIRST, "", lower_conjugate},
    {0},
};
