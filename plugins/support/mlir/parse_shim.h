/* MLIR's C API cannot give a name to a module that it reads from memory. */
#ifndef MTLC_SUPPORT_MLIR_PARSE_SHIM_H
#define MTLC_SUPPORT_MLIR_PARSE_SHIM_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As mlirModuleCreateParse, with `name` as the file of every location. */
MlirModule shim_parse(MlirContext context, MlirStringRef source, const char *name);

#ifdef __cplusplus
}
#endif

#endif
