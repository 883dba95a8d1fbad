/* Reading IR where LLVM's C API cannot, or would write to the context as it reads. Hashes are of
 * structure, so they compare across contexts. */
#ifndef MTLC_VERIFY_READ_SHIM_H
#define MTLC_VERIFY_READ_SHIM_H

#include "float_shim.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An attribute or a piece of metadata. */
typedef struct {
    const char *name, *text; /* `text` is a string attribute's value, and otherwise NULL */
    uint64_t number, hash;   /* the hash of metadata leaves out its node */
    LLVMTypeRef type;
    const void *node;
    unsigned bound_count; /* the ends of half-open ranges; 0 if there are too many */
    Word bounds[8];
} Note;

typedef void NoteVisitor(void *context, const Note *note);

/* `holder` is a function or a call, and `index` an LLVMAttributeIndex. */
void shim_each_attribute(LLVMValueRef holder, unsigned index, NoteVisitor *visit, void *context);
void shim_each_metadata(LLVMValueRef instruction, NoteVisitor *visit, void *context);

/* For the nodes of !tbaa. The hash of the accessed type is 0 if that may alias anything. */
bool shim_tags_may_alias(const void *tag, const void *other);
uint64_t shim_tag_type_hash(const void *tag);
bool shim_tag_has_path(const void *tag);
/* The tag and offset of one field in a !tbaa.struct. NULL past the last. */
const void *shim_field_tag(const void *fields, unsigned index, uint64_t *offset);
uint64_t shim_metadata_hash(const void *node);

/* Of an integer or float, or of one element of a splat or of packed data. Of an integer of over 128
 * bits, those from that limb on. */
Word shim_constant_bits(LLVMValueRef constant, uint64_t element);

/* Whether a constant expression has nuw, nsw or the like. */
bool shim_has_flags(LLVMValueRef constant);

bool shim_is_scalable(LLVMTypeRef type);
unsigned shim_index_width(LLVMTargetDataRef layout);

uint64_t shim_type_hash(LLVMTypeRef type);
/* Other globals count by name alone. */
uint64_t shim_constant_hash(LLVMValueRef constant);
/* The opcode, type, ordering, alignment and the like, without operands, flags or attributes. */
uint64_t shim_operation_hash(LLVMValueRef instruction);
uint64_t shim_global_hash(LLVMValueRef global);

/* Without the suffixes for types. NULL if the function is no intrinsic that LLVM knows. */
const char *shim_intrinsic_name(LLVMValueRef function);
/* Whether LLVM knows what a function of this name does, on any target. */
bool shim_is_library_name(const char *name);
/* Whether the linker may put a different definition in this one's place. */
bool shim_is_interposable(LLVMValueRef global);

#ifdef __cplusplus
}
#endif

#endif
