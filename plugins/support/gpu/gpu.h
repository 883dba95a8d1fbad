/* Device code: what lower-gpu, emit-ptx and emit-spirv share. docs/gpu.md has the target-neutral
 * functions that a module may call. */
#ifndef MTLC_SUPPORT_GPU_H
#define MTLC_SUPPORT_GPU_H

#include "target.h"

#define PTX_TRIPLE "nvptx64-nvidia-cuda"
#define PTX_DEFAULT_ARCH "sm_75"
#define SPIRV_TRIPLE "spirv64-unknown-unknown"

/* The OpenCL version that SPIR-V is for, such as "1.2". */
#define SETTING_OPENCL "opencl"

/* Address spaces. The two targets number the rest differently. */
enum {
    SPACE_GLOBAL = 1,
    SPACE_WORKGROUP = 3,
    SPACE_PTX_CONSTANT = 4,
    SPACE_SPIRV_CONSTANT = 2,
    SPACE_SPIRV_GENERIC = 4
};

bool gpu_target_is_ptx(const char *triple);
bool gpu_target_is_spirv(const char *triple);
bool gpu_is_kernel(LLVMValueRef function);
/* Every instruction of the module. free() the items. */
Values gpu_instructions(LLVMModuleRef ir);
/* 120 for OpenCL 1.2: the later of the setting and the version that the source was written in. */
unsigned gpu_opencl_version(const MtlcHost *host, LLVMModuleRef ir);

/* In an emitter's `plan`: settles the target, and asks for source lines. */
bool gpu_plan(const MtlcHost *host, const char *triple);
/* Makes a module self-contained for the run's target: entry points, indices, libraries and address
 * spaces. Refuses what the device cannot do. A second call lowers only what was added since. */
bool gpu_lower(const MtlcHost *host, LLVMModuleRef ir);
/* Refuses the first intrinsic that neither both back ends know nor `known` lists. It lists the
 * first part of each name, as in "abs nvvm". */
bool gpu_check_intrinsics(const MtlcHost *host, LLVMModuleRef ir, const char *known);
/* An object file or assembly, from a machine of its own. NULL after an error. */
LLVMMemoryBufferRef gpu_generate(const MtlcHost *host, LLVMModuleRef ir, const char *triple,
                                 LLVMCodeGenOptLevel level, bool assembly);

/* "FILE:LINE: in function 'NAME'" for the user's code nearest to an instruction, or to a use of a
 * global. */
const char *gpu_place(Pool *pool, LLVMValueRef where);
/* Whether an instruction has a source line outside the device headers. */
bool gpu_is_user_code(LLVMValueRef instruction);
/* As the source spells it, without parameters. */
const char *gpu_source_name(Pool *pool, LLVMValueRef global);
/* Reports an error at that place, and returns false. */
bool gpu_refuse(const MtlcHost *host, LLVMValueRef where, const char *format, ...) PRINTF_LIKE(3);

/* Declares the function if the module has none of that name. */
LLVMValueRef gpu_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result,
                      LLVMValueRef *args, unsigned count);
/* Calls an intrinsic, such as "llvm.fma", whose arguments and result are of one type. */
LLVMValueRef gpu_call_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *args,
                                unsigned count);
/* Calls an OpenCL built-in whose arguments are all floats, or all unsigned integers, of one type.
 */
LLVMValueRef gpu_call_opencl(LLVMBuilderRef builder, const char *name, LLVMTypeRef result,
                             LLVMValueRef *args, unsigned count);
/* What a call promises of a pointer that it passes. */
unsigned gpu_argument_alignment(LLVMValueRef call, unsigned argument);
void gpu_mark_call(LLVMValueRef call, const char *attribute, bool present);
/* Has the builder insert before an instruction, with its source line. */
void gpu_build_before(LLVMBuilderRef builder, LLVMValueRef instruction);
/* Gives an instruction's uses to `value`, if it has any, and erases it. */
void gpu_replace(LLVMValueRef instruction, LLVMValueRef value);

/* Gives nvcc's meaning to CUDA code that is fresh from clang, which must have had this flag. */
void cuda_follow_nvcc(LLVMModuleRef ir);
#define CUDA_CLANG_FLAG "-Xclang=-new-struct-path-tbaa"
bool cuda_is_matrix_call(LLVMValueRef instruction);

/* Whether there is a file, which the cache is told. */
bool gpu_file_exists(const MtlcHost *host, const char *path);
/* A file of mtlc's own device library. */
const char *gpu_data_path(Pool *pool, const char *name);
/* The CUDA toolkit's folder, or NULL. */
const char *cuda_toolkit(const MtlcHost *host, Pool *pool);
/* A file of the toolkit, or NULL if either is missing. */
const char *cuda_toolkit_file(const MtlcHost *host, Pool *pool, const char *name);
#define CUDA_TOOLKIT_HINT "install the CUDA toolkit, or set CUDA_PATH to its folder"

#endif
