/* lower-gpu: makes a module self-contained for its GPU target, so that the optimizer sees the
 * device libraries. The emitters do the same for a pipeline that lacks this step. */
#include "gpu.h"

static MtlcStatus lower_gpu_check(const MtlcHost *host) {
    const char *target = host->setting(host, MTLC_SETTING_TARGET);
    if (gpu_target_is_ptx(target) || gpu_target_is_spirv(target))
        return MTLC_OK;
    host->error(host, "the target is not a GPU; end the pipeline with emit-ptx or emit-spirv, or "
                      "set 'target' to " PTX_TRIPLE " or " SPIRV_TRIPLE);
    return MTLC_FAILED;
}

static MtlcStatus lower_gpu_run(const MtlcHost *host, MtlcModule *module) {
    return gpu_lower(host, host->module_data(module)) ? MTLC_OK : MTLC_FAILED;
}

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "lower-gpu",
    .summary = "Makes entry points, and links the device libraries for the GPU target",
    .form_in = "llvm",
    .form_out = "llvm",
    .pure = true,
    .check = lower_gpu_check,
    .run = lower_gpu_run,
};
