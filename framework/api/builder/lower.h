/* From the builder's record to LLVM IR.
 *
 * The IR is valid by construction, so no verifier runs on it. It promises LLVM nothing that the
 * caller did not: no instruction can give poison, and no access claims an alignment or a bound.
 * After an error, lowering goes on with placeholders to the end of the function. */
#ifndef MTLC_API_LOWER_H
#define MTLC_API_LOWER_H

#include "flow.h"

#include <llvm-c/Core.h>

/* A value as an instruction reads it. */
typedef struct {
    LLVMValueRef ir;      /* NULL for an integer literal; an i1 for a truth value */
    const MtlcType *type; /* of a literal, only advice, and perhaps NULL */
    long long literal;
} Operand;

typedef struct {
    LLVMBasicBlockRef first, last;
    LLVMValueRef *values; /* by slot: each promoted variable at the end of what is lowered so far */
} LoweredBlock;

typedef struct {
    MtlcBuilder *program;
    bool for_gpu;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef bit, integers[4], floats[2], pointer;
    LLVMValueRef *symbols;
    /* By handle. For a variable in memory or a stray temporary, its address. */
    LLVMValueRef *values;
    bool *is_stray;

    /* Whether any address becomes an integer; and the sums of a pointer and a variable. */
    bool exposes_addresses;
    VEC(LLVMValueRef) pointer_sums;

    struct {
        LLVMDIBuilderRef builder;
        LLVMMetadataRef function, scope;
        const char *scope_file;
        int place;
    } lines;

    const MtlcFn *fn;
    const Op *op;
    Flow flow;
    LLVMValueRef function;
    LLVMBasicBlockRef division_fault;
    LLVMValueRef *current; /* the `values` of the block that is being lowered */
    VEC(LoweredBlock) blocks;
    VEC(LLVMValueRef) block_values, arguments;
    VEC(LLVMTypeRef) types;
} Lowering;

#define LOWER_FAIL(l, ...) builder_fail((l)->program, (l)->fn, (l)->op->place, __VA_ARGS__)

/* lower.c */
LLVMTypeRef lower_type(const Lowering *l, const MtlcType *type);
/* Sets an attribute without a value, at one of LLVM's attribute indices. */
void lower_attribute(LLVMValueRef function_or_call, unsigned index, const char *name);
/* A function's symbol, which is declared as `type` if it was not. */
LLVMValueRef lower_function_symbol(Lowering *l, int symbol, LLVMTypeRef type);

/* function.c */
void lower_function(Lowering *l, const MtlcFn *fn);
/* Reads one of the current op's operands. */
Operand lower_operand(Lowering *l, int index);
const Value *lower_operand_value(const Lowering *l, int index);

/* arithmetic.c */
LLVMValueRef lower_convert(Lowering *l, Operand operand, const MtlcType *type);
/* An i1 that says whether the operand is not zero. */
LLVMValueRef lower_truth(Lowering *l, Operand operand);
/* If `value` is this operation with a constant, its other operand; otherwise NULL. */
LLVMValueRef lower_match(LLVMValueRef value, LLVMOpcode opcode, uint64_t *constant);
Operand lower_binary(Lowering *l);
Operand lower_unary(Lowering *l);

/* pointers.c */
LLVMValueRef lower_offset(Lowering *l, LLVMValueRef base, LLVMTypeRef element, LLVMValueRef index);
Operand lower_pointer_sum(Lowering *l, Operand base, Operand bytes, bool subtract);
void lower_finish_pointer_sums(Lowering *l);

/* calls.c */
/* The type that a function really returns: a void `main` gives the exit status 0. */
const MtlcType *lower_result_type(const Symbol *symbol);
LLVMValueRef lower_declare_function(Lowering *l, const Symbol *symbol);
Operand lower_call(Lowering *l);

/* lines.c */
void lines_begin_function(Lowering *l);
void lines_move_to(Lowering *l, int place);
void lines_finish(Lowering *l);

/* kernels.c */
LLVMValueRef kernel_index(LLVMBuilderRef builder, MtlcGpuIndex index, unsigned dimension);
void kernel_barrier(LLVMBuilderRef builder);

#endif
