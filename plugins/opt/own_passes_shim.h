#ifndef MTLC_OWN_PASSES_SHIM_H
#define MTLC_OWN_PASSES_SHIM_H

#include <llvm/Passes/PassBuilder.h>

/* One to a line and indented, as PassBuilder lists its own. */
inline constexpr const char *own_pass_names =
    "  constant-args\n  inline-hot\n  if-loops\n  if-tight\n  if-arithmetic\n  if-inlinable\n  "
    "if-small\n";

/* A parsing callback cannot return an error, so those of nested passes gather in `errors`. */
void register_own_passes(llvm::PassBuilder &builder, llvm::Error &errors);

#endif
