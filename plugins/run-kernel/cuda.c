/* The CUDA driver. Its few functions are declared here, so that mtlc builds without a toolkit. Each
 * returns 0 or an error code, and a device address is as wide as a pointer. */
#include "launch.h"

#include <dlfcn.h>
#include <string.h>

#define LOCAL_ALIGNMENT 128 /* of an OpenCL `local` argument in dynamic shared memory */
#define DEFAULT_SHARED_LIMIT (48 * 1024UL)

enum { JIT_ERROR_LOG_BUFFER = 5, JIT_ERROR_LOG_BUFFER_SIZE = 6, MAX_DYNAMIC_SHARED_ATTRIBUTE = 8 };

int cuInit(unsigned flags);
int cuGetErrorString(int code, const char **text);
int cuDeviceGetCount(int *count);
int cuDeviceGet(int *device, int ordinal);
int cuDeviceGetName(char *name, int size, int device);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuDevicePrimaryCtxRelease_v2(int device);
int cuCtxSetCurrent(void *context);
int cuCtxSynchronize(void);
int cuModuleLoadDataEx(void **module, const void *image, unsigned count, int *options,
                       void **values);
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuModuleGetFunctionCount(unsigned *count, void *module);
int cuModuleEnumerateFunctions(void **functions, unsigned count, void *module);
int cuFuncGetName(const char **name, void *function);
int cuFuncGetParamInfo(void *function, size_t index, size_t *offset, size_t *size);
int cuFuncSetAttribute(void *function, int attribute, int value);
int cuMemAlloc_v2(void **address, size_t size);
int cuMemcpyHtoD_v2(void *address, const void *bytes, size_t size);
int cuMemcpyDtoH_v2(void *bytes, void *address, size_t size);
int cuEventCreate(void **event, unsigned flags);
int cuEventRecord(void *event, void *stream);
int cuEventElapsedTime(float *milliseconds, void *start, void *end);
int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                   void *stream, void **args, void **extra);

static struct {
    void *library, *start, *end;
    int device;
} cuda;

#define CU(function) ((__typeof__(&(function)))library_symbol(cuda.library, #function))
#define CHECKED(function, ...) check(CU(function)(__VA_ARGS__), #function, "")

static void check(int code, const char *function, const char *log) {
    const char *meaning = NULL;
    if (!code)
        return;
    CU(cuGetErrorString)(code, &meaning);
    launch_fail("%s (CUDA error %d in %s)%s%s", meaning ? meaning : "unknown error", code, function,
                *log ? "\n" : "", log);
}

/* The calls that describe a module came with CUDA 12.4. */
static bool can_describe_modules(void) {
    return dlsym(cuda.library, "cuFuncGetParamInfo") != NULL;
}

static const char *cuda_open(Spec *spec) {
    cuda.library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!cuda.library)
        launch_fail("PTX runs only on an NVIDIA GPU, and its driver is not installed: %s",
                    dlerror());
    int count = 0;
    Strings names = {0};
    CHECKED(cuInit, 0);
    CHECKED(cuDeviceGetCount, &count);
    for (int i = 0; i < count; i++) {
        char name[256] = "";
        CHECKED(cuDeviceGet, &cuda.device, i);
        CHECKED(cuDeviceGetName, name, sizeof(name) - 1, cuda.device);
        VEC_PUSH(names, pool_printf(&spec->pool, "%s", name));
    }
    if (!names.count)
        launch_fail("CUDA has no device");
    size_t chosen = choose_device(spec, &names);
    pool_adopt(&spec->pool, names.items);
    void *context = NULL;
    CHECKED(cuDeviceGet, &cuda.device, (int)chosen);
    CHECKED(cuDevicePrimaryCtxRetain, &context, cuda.device);
    CHECKED(cuCtxSetCurrent, context);
    CHECKED(cuEventCreate, &cuda.start, 0);
    CHECKED(cuEventCreate, &cuda.end, 0);
    return names.items[chosen];
}

static Strings kernel_names(Spec *spec, const Image *image, void *module) {
    Strings names = {0};
    if (image->format == FORMAT_PTX) {
        for (const char *at = buffer_text(&image->bytes); (at = strstr(at, ".entry "));) {
            at += strlen(".entry ");
            VEC_PUSH(names, pool_printf(&spec->pool, "%.*s", (int)strcspn(at, "( \r\n"), at));
        }
    } else if (can_describe_modules()) {
        unsigned count = 0;
        CHECKED(cuModuleGetFunctionCount, &count, module);
        void **functions = pool_alloc(&spec->pool, count + 1, sizeof(*functions));
        CHECKED(cuModuleEnumerateFunctions, functions, count, module);
        for (unsigned i = 0; i < count; i++) {
            VEC_PUSH(names, "");
            CHECKED(cuFuncGetName, &names.items[i], functions[i]);
        }
    } else if (spec->kernel) {
        VEC_PUSH(names, spec->kernel);
    }
    pool_adopt(&spec->pool, names.items);
    return names;
}

/* The driver copies as many bytes as each parameter has, from wherever it is pointed. */
static void check_arguments(const Spec *spec, void *function) {
    size_t count = 0, offset = 0, size = 0;
    for (; CU(cuFuncGetParamInfo)(function, count, &offset, &size) == 0; count++) {
        if (count >= spec->arguments.count)
            continue;
        const Argument *argument = spec->arguments.items[count];
        size_t given = argument->kind == ARGUMENT_BUFFER  ? sizeof(void *)
                       : argument->kind == ARGUMENT_LOCAL ? sizeof(uint32_t)
                                                          : argument_size(argument);
        if (given != size)
            launch_fail("'%s' is passed as %zu bytes, but the kernel takes %zu there",
                        argument->name, given, size);
    }
    if (count != spec->arguments.count)
        launch_fail("the kernel takes %zu arguments, but 'args' has %zu", count,
                    spec->arguments.count);
}

static void *cuda_load(Spec *spec, const Image *image) {
    char log[8192] = "";
    int options[] = {JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver wants the size so
    void *values[] = {log, (void *)(sizeof(log) - 1)};
    void *module = NULL, *function = NULL;
    check(CU(cuModuleLoadDataEx)(&module, buffer_text(&image->bytes), 2, options, values),
          "cuModuleLoadDataEx", log);
    Strings names = kernel_names(spec, image, module);
    CHECKED(cuModuleGetFunction, &function, module, choose_kernel(spec, image, &names));
    if (can_describe_modules())
        check_arguments(spec, function);
    return function;
}

static void *cuda_allocate(size_t size) {
    void *address = NULL;
    CHECKED(cuMemAlloc_v2, &address, size);
    return address;
}

static void cuda_write(void *buffer, size_t offset, const void *bytes, size_t size) {
    CHECKED(cuMemcpyHtoD_v2, (char *)buffer + offset, bytes, size);
}

static void cuda_read(void *buffer, void *bytes, size_t size) {
    CHECKED(cuMemcpyDtoH_v2, bytes, buffer, size);
}

static double cuda_launch(Spec *spec, void *function, void **buffers) {
    void **args = mem_alloc(spec->arguments.count + 1, sizeof(*args));
    uint32_t *offsets = mem_alloc(spec->arguments.count + 1, sizeof(*offsets));
    size_t shared = spec->shared;
    for (size_t i = 0; i < spec->arguments.count; i++) {
        const Argument *argument = spec->arguments.items[i];
        args[i] = argument->kind == ARGUMENT_BUFFER ? (void *)&buffers[i] : argument->bytes;
        if (argument->kind == ARGUMENT_LOCAL) {
            shared = (shared + LOCAL_ALIGNMENT - 1) / LOCAL_ALIGNMENT * LOCAL_ALIGNMENT;
            offsets[i] = (uint32_t)shared;
            args[i] = &offsets[i];
            shared += argument_size(argument);
        }
    }
    if (shared > INT32_MAX)
        launch_fail("no device has %zu bytes of shared memory", shared);
    if (shared > DEFAULT_SHARED_LIMIT)
        CHECKED(cuFuncSetAttribute, function, MAX_DYNAMIC_SHARED_ATTRIBUTE, (int)shared);

    /* Looked up first, so that the device waits for no more than it must between the events. */
    __typeof__(&cuEventRecord) record = CU(cuEventRecord);
    __typeof__(&cuLaunchKernel) launch = CU(cuLaunchKernel);
    const size_t *grid = spec->grid, *block = spec->block;
    float milliseconds = 0;
    CHECKED(cuCtxSynchronize);
    check(record(cuda.start, NULL), "cuEventRecord", "");
    check(launch(function, grid[0], grid[1], grid[2], block[0], block[1], block[2], shared, NULL,
                 args, NULL),
          "cuLaunchKernel", "");
    check(record(cuda.end, NULL), "cuEventRecord", "");
    CHECKED(cuCtxSynchronize);
    CHECKED(cuEventElapsedTime, &milliseconds, cuda.start, cuda.end);
    free(args);
    free(offsets);
    return milliseconds * 1e-3;
}

/* The context takes its modules, buffers and events with it. */
static void cuda_close(void) {
    CHECKED(cuDevicePrimaryCtxRelease_v2, cuda.device);
}

const Driver cuda_driver = {cuda_open, cuda_load,   cuda_allocate, cuda_write,
                            cuda_read, cuda_launch, cuda_close};
