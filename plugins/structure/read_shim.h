/* What LLVM's C API cannot read: debug information, wide constants, mangled names and the like.
 * Texts are never NULL, and last as long as the module. */
#ifndef MTLC_STRUCTURE_READ_SHIM_H
#define MTLC_STRUCTURE_READ_SHIM_H

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    DEBUG_OTHER,
    DEBUG_BOOL,
    DEBUG_SIGNED,
    DEBUG_UNSIGNED,
    DEBUG_FLOAT,
    DEBUG_COMPLEX,
    DEBUG_POINTER,
    DEBUG_TYPEDEF,
    DEBUG_CONST,
    DEBUG_VOLATILE,
    DEBUG_WRAPPER, /* means the same as its base */
    DEBUG_ENUM,
    DEBUG_ARRAY,
    DEBUG_STRUCT,
    DEBUG_UNION,
    DEBUG_FUNCTION,
    DEBUG_MEMBER,
    DEBUG_BASE_CLASS,
} DebugKind;

typedef struct {
    DebugKind kind;
    const char *name;
    LLVMMetadataRef base;
    uint64_t size, offset, align; /* in bits */
    /* Of members, of dimensions, or of a function's result and parameters. */
    unsigned count;
    bool is_declaration, is_bit_field, by_reference;
} DebugType;

/* NULL gives DEBUG_OTHER. */
DebugType shim_debug_type(LLVMMetadataRef type);
/* NULL for void, for `...` and for what is no type. */
LLVMMetadataRef shim_debug_element(LLVMMetadataRef type, unsigned index);
/* False if it is no constant that an int can hold. */
bool shim_debug_enumerator(LLVMMetadataRef enumeration, unsigned index, const char **name,
                           int64_t *value);
/* 0 if the array has no fixed length there. */
uint64_t shim_debug_dimension(LLVMMetadataRef array, unsigned index);
void shim_debug_each_type(LLVMModuleRef module, void (*visit)(void *context, LLVMMetadataRef type),
                          void *context);
/* Whether there is debug information, and all of it is of C. */
bool shim_debug_is_all_c(LLVMModuleRef module);

typedef struct {
    const char *name;
    LLVMMetadataRef type, scope;
    unsigned line;
    bool is_artificial, is_aligned;
} DebugEntity;

/* Of a global variable or a function. */
DebugEntity shim_debug_global(LLVMValueRef global);
/* The variable that a record says is just `*value`, or lies at it; or the label. */
DebugEntity shim_debug_record(LLVMDbgRecordRef record, LLVMValueRef *value);
/* The scope around a block, or NULL if this is no block. */
LLVMMetadataRef shim_debug_outer_scope(LLVMMetadataRef scope);

/* Of an integer or a float of up to 128 bits. */
unsigned __int128 shim_constant_bits(LLVMValueRef constant);
/* Whether a load or a store promises that its object has the type that it uses. */
bool shim_obeys_aliasing(LLVMValueRef access);
/* For a call that is sure to return, whether it may read and write memory. Otherwise both. */
void shim_call_effects(LLVMValueRef call, bool *reads, bool *writes);
/* Whether compilers take a function of this name for the C library's. */
bool shim_is_library_name(const char *name);

/* The parts of a C++ symbol's name, to free(). `parameters` is NULL unless it is a function. False
 * if the name is not mangled. */
bool shim_demangle(const char *symbol, char **name, char **parameters);

typedef void ShimTextVisitor(void *context, LLVMValueRef instruction, const char *text,
                             size_t size);
/* Printing instructions one by one would take quadratic time. */
void shim_each_instruction_text(LLVMModuleRef module, ShimTextVisitor *visit, void *context);

#ifdef __cplusplus
}
#endif

#endif
