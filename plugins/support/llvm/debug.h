/* The start of a module's debug information, for front ends that make their own. */
#ifndef MTLC_SUPPORT_DEBUG_H
#define MTLC_SUPPORT_DEBUG_H

#include <llvm-c/DebugInfo.h>
#include <mtlc/stage.h>

/* DWARF's encodings of basic types. */
enum { DEBUG_BOOLEAN = 2, DEBUG_FLOAT = 4, DEBUG_SIGNED = 5, DEBUG_UNSIGNED = 7 };

/* What the -g flags ask for: nothing, lines, or variables too. */
LLVMDWARFEmissionKind debug_wanted(const MtlcHost *host);

/* Adds a unit for `file`, and the module flag without which LLVM drops it. */
void debug_begin_unit(LLVMModuleRef module, LLVMDIBuilderRef builder, LLVMMetadataRef file,
                      LLVMDWARFSourceLanguage language, LLVMDWARFEmissionKind kind);
/* Says, at the end of `block`, that `slot` holds a local variable. `place` is a debug location. */
void debug_declare(LLVMDIBuilderRef builder, LLVMBasicBlockRef block, LLVMMetadataRef place,
                   const char *name, LLVMMetadataRef type, LLVMValueRef slot);

#endif
