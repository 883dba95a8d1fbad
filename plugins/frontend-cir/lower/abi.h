/* How x86-64 System V passes values.
 *
 * Text that has been through ClangIR's own calling-convention pass has only scalars left, and pairs
 * of them as results. Those are passed as they stand, so lowering it again changes nothing. */
#ifndef MTLC_CIR_ABI_H
#define MTLC_CIR_ABI_H

#include "lower.h"

typedef enum {
    PASS_NOTHING,
    PASS_DIRECT,
    PASS_PIECES,  /* its bytes, in one or two registers */
    PASS_COPY,    /* byval, or a result in the caller's memory */
    PASS_ADDRESS, /* a C++ object that may not be moved */
} PassKind;

typedef struct {
    PassKind kind;
    Type *type;
    unsigned index; /* of its first LLVM parameter */
    unsigned piece_count;
    LLVMTypeRef pieces[2];
    unsigned offsets[2];
    bool in_sse[2];
} Passing;

typedef struct Signature {
    Passing result;
    Passing *parameters;
    size_t count;
    unsigned llvm_count;
    LLVMTypeRef type;
} Signature;

static inline bool returns_in_memory(const Signature *signature) {
    return signature->result.kind >= PASS_COPY;
}

const Signature *signature_of(Lower *lower, Type *function);
/* Of a call that passes these, of which the first `fixed` are declared. */
const Signature *signature_of_call(Lower *lower, Type *result, Value *const *arguments,
                                   size_t count, size_t fixed, bool variadic);
/* The attributes that the convention needs, and those of `op`, whose parameter types start at
 * index `first_type`. */
void signature_annotate(Lower *lower, const Signature *signature, LLVMValueRef holder, const Op *op,
                        size_t first_type);

/* Writes the LLVM arguments for a value. */
void abi_pass(Lower *lower, const Passing *passing, LLVMValueRef value, LLVMValueRef *arguments);
/* The value that these LLVM values carry. A record is put in `home`, if that is given. */
LLVMValueRef abi_receive(Lower *lower, const Passing *passing, const LLVMValueRef *values,
                         LLVMValueRef home);
LLVMValueRef abi_next_variadic(Lower *lower, LLVMValueRef list, Type *type);

#endif
