/* The parts of lower-mlir. Each returns false after reporting an error. */
#ifndef MTLC_LOWER_MLIR_H
#define MTLC_LOWER_MLIR_H

#include "operations.h"

#define CAST "builtin.unrealized_conversion_cast"

/* An LLVM attribute that a function gets once it is translated. */
typedef struct {
    const char *function;
    LLVMAttributeIndex index;
    const char *attribute;
} Mark;

typedef struct {
    const MtlcHost *host;
    MlirContext context;
    MlirOperation top;
    Strings private_functions; /* they get internal linkage, which MLIR does not give them */
    VEC(Mark) marks;
} Lowering;

/* steps.c: takes the module to the dialects that translate to LLVM IR. */
bool steps_run(Lowering *lowering);
/* Whether a func.func ends up as a definition that no other module can call. */
bool function_is_local(MlirOperation function);

/* flatten.c */
bool flatten_elementwise(Lowering *lowering);

/* kernels.c: adds to `marks`. */
bool kernels_describe(Lowering *lowering);

/* tensors.c: turns tensors into buffers, and frees them. */
bool tensors_bufferize(Lowering *lowering);

/* rewrites.c: what upstream has no pass for. */
bool rewrite_drop_schedules(Lowering *lowering);
bool rewrite_decompose(Lowering *lowering);
bool rewrite_locate_assertions(Lowering *lowering);
bool rewrite_hoist_allocas(Lowering *lowering);
bool rewrite_tile_accesses(Lowering *lowering);
bool rewrite_float_classes(Lowering *lowering);
bool rewrite_split_blocks(Lowering *lowering);
bool rewrite_math(Lowering *lowering);

/* entry.c: the function that a program starts in. Its name is "" if the module has none. */
bool entry_find(const Lowering *lowering, const char **name);
void entry_adapt(LLVMModuleRef ir, const char *name);

/* link_runtime.c: gives the module the library functions that it calls. */
bool runtime_link(const MtlcHost *host, LLVMModuleRef ir);
/* The function of this name; declared with this type if the module has none. */
LLVMValueRef runtime_declare(LLVMModuleRef ir, const char *name, LLVMTypeRef type);

/* `link` settles this when it makes a program. */
#define SETTING_PROGRAM "program"
/* Settled when the run's only input is to become a program. */
#define SETTING_SOLE_INPUT "sole-input"

#endif
