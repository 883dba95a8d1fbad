/* Where the device libraries are: mtlc's own, and the CUDA toolkit's if there is one. */
#include "gpu.h"

#include <dlfcn.h>
#include <unistd.h>

const char *gpu_data_path(Pool *pool, const char *name) {
    Dl_info self = {.dli_fname = ""};
    dladdr((const void *)gpu_data_path, &self);
    return pool_printf(pool, "%s/../../share/mtlc/gpu/%s", path_directory(pool, self.dli_fname),
                       name);
}

static bool is_toolkit(Pool *pool, const char *folder) {
    return access(pool_printf(pool, "%s/nvvm/libdevice", folder), F_OK) == 0;
}

/* A variable that is set has the last word, so that a toolkit can also be hidden. */
const char *cuda_toolkit(Pool *pool) {
    const char *named = getenv("CUDA_PATH") ? getenv("CUDA_PATH") : getenv("CUDA_HOME");
    if (named)
        return is_toolkit(pool, named) ? named : NULL;
    const char *path = getenv("PATH");
    for (const char **bin = pool_split(pool, path ? path : "", ":"); *bin; bin++) {
        char *ptxas = **bin == '/' ? realpath(pool_printf(pool, "%s/ptxas", *bin), NULL) : NULL;
        if (!ptxas)
            continue;
        const char *folder = path_directory(pool, path_directory(pool, pool_adopt(pool, ptxas)));
        if (is_toolkit(pool, folder))
            return folder;
    }
    for (const char **folder = pool_split(pool, "/usr/local/cuda /opt/cuda /usr/lib/cuda", " ");
         *folder; folder++)
        if (is_toolkit(pool, *folder))
            return *folder;
    return NULL;
}

const char *cuda_toolkit_file(Pool *pool, const char *name) {
    const char *toolkit = cuda_toolkit(pool);
    const char *path = toolkit ? pool_printf(pool, "%s/%s", toolkit, name) : NULL;
    return path && access(path, F_OK) == 0 ? path : NULL;
}
