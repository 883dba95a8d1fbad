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

bool gpu_file_exists(const MtlcHost *host, const char *path) {
    host->depend_on_presence(host, path);
    return access(path, F_OK) == 0;
}

static bool is_toolkit(const MtlcHost *host, Pool *pool, const char *folder) {
    return gpu_file_exists(host, pool_printf(pool, "%s/nvvm/libdevice", folder));
}

/* A variable that is set has the last word, so that a toolkit can also be hidden. */
const char *cuda_toolkit(const MtlcHost *host, Pool *pool) {
    const char *named = host->environment(host, "CUDA_PATH");
    if (!named)
        named = host->environment(host, "CUDA_HOME");
    if (named)
        return is_toolkit(host, pool, named) ? named : NULL;
    const char *path = host->environment(host, "PATH");
    for (const char **bin = pool_split(pool, path ? path : "", ":"); *bin; bin++) {
        const char *link = pool_printf(pool, "%s/ptxas", *bin);
        char *ptxas = **bin == '/' && gpu_file_exists(host, link) ? realpath(link, NULL) : NULL;
        if (!ptxas)
            continue;
        const char *folder = path_directory(pool, path_directory(pool, pool_adopt(pool, ptxas)));
        if (is_toolkit(host, pool, folder))
            return folder;
    }
    for (const char **folder = pool_split(pool, "/usr/local/cuda /opt/cuda /usr/lib/cuda", " ");
         *folder; folder++)
        if (is_toolkit(host, pool, *folder))
            return *folder;
    return NULL;
}

const char *cuda_toolkit_file(const MtlcHost *host, Pool *pool, const char *name) {
    const char *toolkit = cuda_toolkit(host, pool);
    const char *path = toolkit ? pool_printf(pool, "%s/%s", toolkit, name) : NULL;
    return path && gpu_file_exists(host, path) ? path : NULL;
}
