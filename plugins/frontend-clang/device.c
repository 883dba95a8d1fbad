#include "device.h"

#include "flags.h"
#include "gpu.h"

#include <string.h>
#include <unistd.h>

#define USUAL_PTX "+ptx80"
#define PTX_EXTENSIONS                                                                             \
    "+cl_khr_fp16,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,+__opencl_c_fp64"

static const char *arch_of(const MtlcHost *host) {
    const char *cpu = host->setting(host, MTLC_SETTING_CPU);
    return cpu ? cpu : PTX_DEFAULT_ARCH;
}

/* Left to itself, clang picks a version by the toolkit that it finds, and too old a one if none. */
static const char *features_of(const MtlcHost *host) {
    const char *features = host->setting(host, MTLC_SETTING_FEATURES);
    return features ? features : USUAL_PTX;
}

static const char *precompiled_path(const MtlcHost *host, Pool *pool) {
    return gpu_data_path(pool, pool_printf(pool, "%s.pch", arch_of(host)));
}

/* Whether a flag, or a flag's value, leaves the precompiled header as it is. Macros that steer
 * system headers start with '_'. */
static bool spares_headers(const char *flag) {
    if (*flag != '-')
        return *flag != '_';
    return words_contain("-O1 -O2 -O3 -g -gline-tables-only -std=gnu++17", flag) ||
           (flag[1] && strchr("DIWw", flag[1]) && flag[2] != '_' &&
            !text_starts_with(flag, "-Wp,"));
}

static bool can_use_precompiled(const MtlcHost *host) {
    Pool pool = {0};
    bool usable = text_equals(features_of(host), USUAL_PTX) &&
                  access(precompiled_path(host, &pool), F_OK) == 0;
    pool_destroy(&pool);
    for (const char *const *flag = host->flags(host); usable && *flag; flag++)
        usable = spares_headers(*flag);
    return usable;
}

Dialect dialect_of(const MtlcHost *host, const char *path) {
    const char *language = flags_language(host);
    if (language ? text_equals(language, "cl") : text_ends_with(path, ".cl"))
        return DIALECT_OPENCL;
    if (language ? text_equals(language, "cuda") : text_ends_with(path, ".cu"))
        return can_use_precompiled(host) ? DIALECT_CUDA_PRECOMPILED : DIALECT_CUDA;
    return DIALECT_HOST;
}

bool dialect_fits_target(const MtlcHost *host, Dialect dialect, const char *path) {
    const char *target = host->setting(host, MTLC_SETTING_TARGET);
    if (dialect == DIALECT_HOST || !target || gpu_target_is_ptx(target) ||
        (dialect == DIALECT_OPENCL && gpu_target_is_spirv(target)))
        return true;
    host->error(host, "'%s' is %s, but this pipeline's target is %s; use the pipeline %s", path,
                dialect == DIALECT_OPENCL ? "OpenCL C" : "CUDA", target,
                dialect == DIALECT_OPENCL ? "spirv or ptx" : "ptx");
    return false;
}

Dialect dialect_fallback(const MtlcHost *host, Dialect dialect) {
    if (dialect != DIALECT_CUDA_PRECOMPILED && dialect != DIALECT_CUDA)
        return dialect;
    Pool pool = {0};
    bool has_toolkit = cuda_toolkit_file(host, &pool, "include/cuda_runtime.h") != NULL;
    pool_destroy(&pool);
    return has_toolkit ? DIALECT_CUDA_TOOLKIT : DIALECT_CUDA;
}

static void add_words(Pool *pool, Strings *words, const char *text) {
    for (const char **word = pool_split(pool, text, " "); *word; word++)
        VEC_PUSH(*words, *word);
}

/* Host code is parsed too, so the driver is given the host's target. */
static void add_cuda(const MtlcHost *host, Pool *pool, Dialect dialect, Strings *words) {
    const char *toolkit = cuda_toolkit(host, pool);
    add_words(pool, words,
              "--target=" LLVM_DEFAULT_TARGET_TRIPLE " --cuda-device-only -emit-llvm -nocudalib "
              "-fuse-cuid=none -Wno-unknown-cuda-version " CUDA_CLANG_FLAG);
    /* For a toolkit newer than itself, clang would take <<<>>> for a call that CUDA 10 removed. */
    if (dialect == DIALECT_CUDA_TOOLKIT)
        add_words(pool, words,
                  "-Xclang=-target-sdk-version=12.9 -D_CG_CLUSTER_INTRINSICS_AVAILABLE");
    VEC_PUSH(*words, pool_printf(pool, "--offload-arch=%s", arch_of(host)));
    VEC_PUSH(*words, pool_printf(pool, "--cuda-path=%s", toolkit ? toolkit : "/dev/null"));
    if (toolkit)
        VEC_PUSH(*words, pool_printf(pool, "-idirafter%s/include/cccl", toolkit));
    if (dialect == DIALECT_CUDA_TOOLKIT) {
        VEC_PUSH(*words, "-include");
        VEC_PUSH(*words, gpu_data_path(pool, "cuda/amends.cuh"));
        return;
    }
    if (dialect == DIALECT_CUDA_PRECOMPILED) {
        /* The level must be the header's. With no passes run, -O1 to -O3 give the same IR. */
        add_words(pool, words, "-Xclang=-O2 -Xclang=-include-pch");
        VEC_PUSH(*words, pool_printf(pool, "-Xclang=%s", precompiled_path(host, pool)));
    } else {
        add_words(pool, words, "-include prelude.cuh");
    }
    add_words(pool, words, "-nocudainc -isystem");
    VEC_PUSH(*words, gpu_data_path(pool, "cuda"));
    if (toolkit)
        VEC_PUSH(*words, pool_printf(pool, "-idirafter%s/include", toolkit));
    if (dialect_fallback(host, dialect) != dialect)
        VEC_PUSH(*words, "-Wfatal-errors");
}

bool dialect_add_flags(const MtlcHost *host, Pool *pool, Dialect dialect, Strings *words) {
    const char *target = host->setting(host, MTLC_SETTING_TARGET);
    const char *opencl = host->setting(host, SETTING_OPENCL);
    bool ptx = gpu_target_is_ptx(target) || dialect > DIALECT_OPENCL;
    if (dialect == DIALECT_HOST && !ptx && !gpu_target_is_spirv(target))
        return false;
    if (dialect == DIALECT_HOST)
        add_words(pool, words, "-ffreestanding -nostdlibinc");
    if (dialect > DIALECT_OPENCL)
        add_cuda(host, pool, dialect, words);
    else if (ptx)
        add_words(pool, words, pool_printf(pool, "-emit-llvm -nogpulib -march=%s", arch_of(host)));
    else
        add_words(pool, words, target ? "-emit-llvm" : "-emit-llvm --target=" SPIRV_TRIPLE);
    if (ptx)
        VEC_PUSH(*words, pool_printf(pool, "--cuda-feature=%s", features_of(host)));
    if (dialect == DIALECT_OPENCL && ptx)
        VEC_PUSH(*words, "-Xclang=-cl-ext=" PTX_EXTENSIONS);
    if (dialect == DIALECT_OPENCL && opencl)
        VEC_PUSH(*words, pool_printf(pool, "-cl-std=CL%s", opencl));
    return true;
}
