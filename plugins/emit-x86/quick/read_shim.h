/* What LLVM's C API cannot read, or can read only by changing the context, which threads share. */
#ifndef MTLC_QUICK_READ_SHIM_H
#define MTLC_QUICK_READ_SHIM_H

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The same for functions and calls with the same attributes; NULL if there are none. */
const void *shim_attributes_identity(LLVMValueRef function_or_call);
/* How many parameters may have attributes. */
unsigned shim_attributed_parameters(LLVMValueRef function_or_call);
const char *shim_attribute_name(LLVMAttributeRef attribute, size_t *length);
/* The bits of an integer or float constant, or of each element of a vector that repeats one. Up to
 * `size` bytes are written, lowest first. */
void shim_constant_bits(LLVMValueRef constant, void *bytes, size_t size);
/* The successor of a conditional branch that is marked as rarely taken, or -1. */
int shim_unlikely_successor(LLVMValueRef branch);
bool shim_address_is_taken(LLVMBasicBlockRef block);
bool shim_is_dso_local(LLVMValueRef global);
/* Whether it has a partition, a code model or attributes that name sections. */
bool shim_has_placement(LLVMValueRef global);
bool shim_is_thread_local(LLVMValueRef global);
const char *shim_comdat_name(LLVMComdatRef comdat);
bool shim_is_pic(LLVMModuleRef module);
bool shim_is_pie(LLVMModuleRef module);

typedef enum { DEBUG_NONE, DEBUG_LINES, DEBUG_MORE } DebugLevel;

/* DEBUG_MORE if it describes any variable, type or macro. */
DebugLevel shim_debug_level(LLVMModuleRef module);

typedef struct {
    const char *name, *producer;
    LLVMMetadataRef unit_file;
    unsigned language, line;
} Subprogram;

/* False if the function has no debug information. */
bool shim_subprogram(LLVMValueRef function, Subprogram *found);

typedef struct {
    bool (*wants_definition)(void *context, LLVMValueRef original);
    void (*copied)(void *context, LLVMValueRef original, LLVMValueRef copy);
    void *context;
} CopyPlan;

/* A copy of the module in which globals are only declared, unless the plan wants more. */
LLVMModuleRef shim_copy_module(LLVMModuleRef module, const CopyPlan *plan);

#ifdef __cplusplus
}
#endif

#endif
