/* LLVM modules as the stages handle them: contexts, diagnostics, bitcode and symbols. */
#ifndef MTLC_SUPPORT_IR_H
#define MTLC_SUPPORT_IR_H

#include "base.h"
#include "source.h"

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>
#include <mtlc/stage.h>

/* The first fields of a descriptor, for a plugin that uses LLVM. */
#define LLVM_PLUGIN(type)                                                                          \
    .abi_major = MTLC_ABI_MAJOR, .size = sizeof(type), .llvm_major = LLVM_VERSION_MAJOR

/* "libstdc++" or "libc++", on a module that was C++. */
#define PROPERTY_RUNTIME "runtime"
/* Set where `optnone` is known to be the user's wish: "source", or "reported" once they were told.
 */
#define PROPERTY_OPTNONE "optnone"
/* Set on the parts that `split` has cut from a module. */
#define PROPERTY_PART "part"

#define FOR_EACH_FUNCTION(function, module)                                                        \
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;                           \
         (function) = LLVMGetNextFunction(function))
#define FOR_EACH_BLOCK(block, function)                                                            \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;                        \
         (block) = LLVMGetNextBasicBlock(block))
#define FOR_EACH_INSTRUCTION(instruction, block)                                                   \
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;                   \
         (instruction) = LLVMGetNextInstruction(instruction))

typedef VEC(LLVMValueRef) Values;

/* Registers the targets' names. Any thread may call it any number of times. */
void ir_initialize(void);
/* A context whose diagnostics go to `host`. */
LLVMContextRef ir_context_create(const MtlcHost *host);
/* Without this, LLVM would end the process on an error. `host` may be NULL between calls. */
void ir_context_attach(LLVMContextRef context, const MtlcHost *host);
/* Returns NULL, or the reason if LLVM has a fatal error in `work`. What LLVM was working on may
 * then be read, but neither changed nor freed. */
const char *ir_attempt(void (*work)(void *context), void *context);
/* Disposes of the module and its context. */
void ir_destroy(LLVMModuleRef module);

/* Reads text or bitcode, which must be followed by a NUL byte. NULL after an error. */
LLVMModuleRef ir_parse(const MtlcHost *host, LLVMContextRef context, MtlcBytes bytes,
                       const char *name);
/* The same, into a context of its own. */
LLVMModuleRef ir_load(const MtlcHost *host, MtlcBytes bytes, const char *name);
/* Emits the module as saved bytes: bitcode, or with `text` its printed form. */
void ir_emit_saved(const MtlcHost *host, const char *name, LLVMModuleRef module, bool text);
MtlcBytes ir_buffer_bytes(LLVMMemoryBufferRef buffer);
/* These report what they find, after `prefix`, and return false. */
bool ir_verify(const MtlcHost *host, LLVMModuleRef module, const char *prefix);
bool ir_succeeded(const MtlcHost *host, LLVMErrorRef error, const char *prefix);

/* Functions, variables, aliases and ifuncs, in that order. free() the items. */
Values ir_globals(LLVMModuleRef module);
LLVMValueRef ir_find_global(LLVMModuleRef module, const char *name, size_t length);
const char *ir_name(LLVMValueRef value);
bool ir_is_local(LLVMValueRef global);
bool ir_is_call(LLVMValueRef instruction);
/* The function that an instruction calls directly, or NULL. */
LLVMValueRef ir_callee(LLVMValueRef instruction);
LLVMValueRef ir_function_of(LLVMValueRef instruction);
unsigned ir_attribute_kind(const char *name);
bool ir_has_attribute(LLVMValueRef function, const char *name);
void ir_set_attribute(LLVMValueRef function, const char *name, bool present);

/* Adds each global that `text` may name as a symbol. */
void ir_add_named_in_asm(LLVMModuleRef module, const char *text, size_t length, Values *named);
/* Keeps the call out of the cache if the module's assembly has the assembler read a file. */
void ir_note_included_files(const MtlcHost *host, LLVMModuleRef module);
/* All that the module's top-level and inline assembly may name. free() the items. */
Values ir_named_in_asm(LLVMModuleRef module);

/* A private symbol that parts of one module share is promoted: it becomes a hidden global whose
 * name ends in a tag that is unique to the module. Whoever joins the parts undoes this. */
void ir_promote(LLVMValueRef global, const char *name, uint64_t tag);
/* The length of the name from before promotion, or 0 if this is no promoted name. */
size_t ir_promoted_length(const char *name, size_t length);

#endif
