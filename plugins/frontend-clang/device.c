#include "device.h"

#include "flags.h"
#include "gpu.h"

#define PTX_EXTENSIONS                                                                             \
    "+cl_khr_fp16,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,+__opencl_c_fp64"

Dialect dialect_of(const MtlcHost *host, const char *path) {
    const char *language = flags_language(host);
    if (language ? text_equals(language, "cl") : text_ends_with(path, ".cl"))
        return DIALECT_OPENCL;
    if (language ? text_equals(language, "cuda") : text_ends_with(path, ".cu"))
        return DIALECT_CUDA;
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

bool dialect_has_fallback(Dialect dialect) {
    Pool pool = {0};
    bool found = dialect == DIALECT_CUDA && cuda_toolkit_file(&pool, "include/cuda_runtime.h");
    pool_destroy(&pool);
    return found;
}

static void add_words(Pool *pool, Strings *words, const char *text) {
    for (const char **word = pool_split(pool, text, " "); *word; word++)
        VEC_PUSH(*words, *word);
}

/* Host code is parsed too, so the driver is given the host's target. */
static void add_cuda(Pool *pool, Dialect dialect, const char *arch, Strings *words) {
    const char *toolkit = cuda_toolkit(pool);
    add_words(pool, words,
              "--target=" LLVM_DEFAULT_TARGET_TRIPLE " --cuda-device-only -emit-llvm -nocudalib "
              "-fuse-cuid=none -Wno-unknown-cuda-version");
    VEC_PUSH(*words, pool_printf(pool, "--offload-arch=%s", arch));
    VEC_PUSH(*words, pool_printf(pool, "--cuda-path=%s", toolkit ? toolkit : "/dev/null"));
    if (toolkit)
        VEC_PUSH(*words, pool_printf(pool, "-idirafter%s/include/cccl", toolkit));
    if (dialect == DIALECT_CUDA_TOOLKIT)
        return;
    add_words(pool, words, "-nocudainc -include prelude.cuh -isystem");
    VEC_PUSH(*words, gpu_data_path(pool, "cuda"));
    if (toolkit)
        VEC_PUSH(*words, pool_printf(pool, "-idirafter%s/include", toolkit));
    if (dialect_has_fallback(dialect))
        VEC_PUSH(*words, "-Wfatal-errors");
}

bool dialect_add_flags(const MtlcHost *host, Pool *pool, Dialect dialect, Strings *words) {
    const char *target = host->setting(host, MTLC_SETTING_TARGET);
    const char *cpu = host->setting(host, MTLC_SETTING_CPU);
    const char *features = host->setting(host, MTLC_SETTING_FEATURES);
    const char *opencl = host->setting(host, SETTING_OPENCL);
    bool ptx = gpu_target_is_ptx(target) || dialect >= DIALECT_CUDA;
    if (dialect == DIALECT_HOST && !ptx)
        return false;
    if (dialect >= DIALECT_CUDA)
        add_cuda(pool, dialect, cpu ? cpu : PTX_DEFAULT_ARCH, words);
    else if (ptx)
        add_words(
            pool, words,
            pool_printf(pool, "-emit-llvm -nogpulib -march=%s", cpu ? cpu : PTX_DEFAULT_ARCH));
    else
        add_words(pool, words, target ? "-emit-llvm" : "-emit-llvm --target=" SPIRV_TRIPLE);
    if (ptx && features)
        VEC_PUSH(*words, pool_printf(pool, "--cuda-feature=%s", features));
    if (dialect == DIALECT_OPENCL && ptx)
        VEC_PUSH(*words, "-Xclang=-cl-ext=" PTX_EXTENSIONS);
    if (dialect == DIALECT_OPENCL && opencl)
        VEC_PUSH(*words, pool_printf(pool, "-cl-std=CL%s", opencl));
    return true;
}
