/* Rewriting a module: finding instructions, building new ones with a source location, and refusing
 * with one. */
#ifndef MTLC_SUPPORT_EDIT_H
#define MTLC_SUPPORT_EDIT_H

#include "analysis_shim.h"
#include "edit_shim.h"
#include "ir.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>

#define FOR_EACH_VARIABLE(variable, module)                                                        \
    for (LLVMValueRef variable = LLVMGetFirstGlobal(module); variable;                             \
         (variable) = LLVMGetNextGlobal(variable))
#define FOR_EACH_USE(use, value)                                                                   \
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; (use) = LLVMGetNextUse(use))
/* Over a list that ends with NULL. */
#define FOR_EACH_VALUE(value, list)                                                                \
    for (LLVMValueRef *value##_at = (list), value; ((value) = *value##_at); value##_at++)

/* An array of values and its length, as two arguments. */
#define VALUES(...)                                                                                \
    (LLVMValueRef[]){__VA_ARGS__}, sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(LLVMValueRef)

typedef struct {
    const MtlcHost *host;
    LLVMModuleRef ir;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMTargetDataRef layout;
    LLVMTypeRef none, pointer, i1, i8, i32, i64;
    Pool pool; /* holds every list and string that these functions return */
    bool failed;
} Editor;

Editor editor_open(const MtlcHost *host, LLVMModuleRef ir);
/* MTLC_FAILED if anything was refused. */
MtlcStatus editor_close(Editor *editor);

/* ---- Finding. Lists end with NULL, and do not follow later changes. ------------------------- */

LLVMValueRef *edit_list(Editor *editor, Values values);
LLVMValueRef *edit_functions(Editor *editor);
LLVMValueRef *edit_instructions(Editor *editor, LLVMValueRef function);
/* The calls and invokes of a function, which may be NULL. */
LLVMValueRef *edit_calls_of(Editor *editor, LLVMValueRef function);
LLVMValueRef *edit_arguments(Editor *editor, LLVMValueRef call);
LLVMValueRef *edit_parameters(Editor *editor, LLVMValueRef function);
/* The function of that name, if it has no body. */
LLVMValueRef edit_declared(const Editor *editor, const char *name);
LLVMValueRef edit_defined(const Editor *editor, const char *name);
/* Whether a function is used other than by calling it. */
bool edit_address_is_taken(LLVMValueRef function);
bool edit_has_kind(LLVMValueRef value, LLVMTypeKind kind);
/* Of a function or a call, or NULL. Index 0 is the result, and 1 the first parameter. */
LLVMAttributeRef edit_attribute(LLVMValueRef owner, LLVMAttributeIndex index, const char *name);

/* ---- Building ------------------------------------------------------------------------------- */

/* These place the builder. An instruction with no source location borrows one from nearby. */
void edit_before(Editor *editor, LLVMValueRef instruction);
void edit_after(Editor *editor, LLVMValueRef instruction);
/* After the allocas. */
void edit_at_start(Editor *editor, LLVMValueRef function);
/* Moves what follows an instruction to the block that it returns, and places the builder at the end
 * of the old one, which needs a terminator. */
LLVMBasicBlockRef edit_split_after(Editor *editor, LLVMValueRef instruction);
/* A new block after the builder's own. */
LLVMBasicBlockRef edit_block(Editor *editor, const char *name);
/* Branches on `condition` and goes on in the block for true. Returns the block for false. */
LLVMBasicBlockRef edit_if(Editor *editor, LLVMValueRef condition, const char *name);
/* A private function, with the builder in its first block. */
LLVMValueRef edit_define(Editor *editor, const char *name, LLVMTypeRef type);
/* The same for a function that exists. A body that it had is dropped. */
void edit_redefine(Editor *editor, LLVMValueRef function);
/* A private variable that starts as zero. */
LLVMValueRef edit_variable(Editor *editor, const char *name, LLVMTypeRef type);
LLVMValueRef edit_text(Editor *editor, const char *text);
/* In the entry block of the builder's function. */
LLVMValueRef edit_alloca(Editor *editor, LLVMTypeRef type, const char *name);
LLVMValueRef edit_pair(Editor *editor, LLVMTypeRef type, LLVMValueRef first, LLVMValueRef second);
LLVMValueRef edit_offset(Editor *editor, LLVMValueRef pointer, int64_t bytes);
/* Declares the function if the module has none of that name. */
LLVMValueRef edit_call(Editor *editor, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                       unsigned count);
LLVMValueRef edit_call_function(Editor *editor, LLVMValueRef function, LLVMValueRef *args,
                                unsigned count);
/* A call, or with `may_invoke` an invoke if `model` is one, with the attributes of the model's
 * result and of the call as a whole. */
LLVMValueRef edit_call_like(Editor *editor, LLVMValueRef model, LLVMTypeRef type,
                            LLVMValueRef callee, LLVMValueRef *args, bool may_invoke);
/* Between functions and calls alike. */
void edit_copy_attributes(LLVMValueRef from, LLVMAttributeIndex from_index, LLVMValueRef to,
                          LLVMAttributeIndex to_index);
void edit_add_attribute(LLVMValueRef owner, LLVMAttributeIndex index, const char *name);
/* `names` are separated by spaces. */
void edit_remove_attributes(LLVMValueRef owner, LLVMAttributeIndex index, const char *names);

/* ---- Removing ------------------------------------------------------------------------------- */

/* Gives an instruction's uses to `value`, or with NULL to poison, and erases it. */
void edit_replace(LLVMValueRef instruction, LLVMValueRef value);
/* The same, where `value` may be a chain of insertvalue. Its members go straight to whatever
 * extracted them, and the chain is erased if that leaves it unused. */
void edit_replace_aggregate(Editor *editor, LLVMValueRef instruction, LLVMValueRef value);
/* Erases a call or an invoke whose result is unused. */
void edit_remove_call(Editor *editor, LLVMValueRef call);
/* A member of a struct value, with no new instruction if a chain of insertvalue holds it. */
LLVMValueRef edit_member(Editor *editor, LLVMValueRef whole, unsigned index);
/* Erases the unused pieces of aggregates and vectors, and unused loads of local variables. */
void edit_sweep(Editor *editor, LLVMValueRef function);
/* Runs LLVM's passes for no particular processor, on one function or with NULL on all. */
void edit_run_passes(Editor *editor, LLVMValueRef function, const char *passes);

/* ---- Messages ------------------------------------------------------------------------------- */

/* As the source spells it, without parameters. */
const char *edit_source_name(Editor *editor, LLVMValueRef global);
const char *edit_type_name(Editor *editor, LLVMTypeRef type);
/* Whether a function's debug information puts it in the C++ library's headers or in a model. */
bool edit_is_from_library(LLVMValueRef function);
/* "FILE:LINE: in function 'NAME'" for the user's code nearest to an instruction, or to a use of a
 * global. */
const char *edit_place(Editor *editor, LLVMValueRef where);
/* Reports an error at that place, unless one was reported already. */
void edit_refuse(Editor *editor, LLVMValueRef where, const char *format, ...) PRINTF_LIKE(3);

#endif
