/* Stands in for libcuda.so.1. Device memory is a file, and each launch runs ptx_machine.py on it.
 * It holds a caller to the driver's rules, with the driver's error codes. */
#include <fcntl.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define BASE (1ULL << 40) /* where ptx_machine.py has the file */
#define MAX_PARAMETERS 32
#define MAX_MODULES 2

enum {
    INVALID_VALUE = 1,
    NO_CONTEXT = 201,
    INVALID_PTX = 218,
    NOT_FOUND = 500,
    ILLEGAL_ADDRESS = 700
};

typedef struct {
    const char *text;
    int file, shared_limit;
    char kernel[256];
    size_t sizes[MAX_PARAMETERS], count;
} Module;

static Module modules[MAX_MODULES];
static int module_count, memory, has_context, pending_error;
static size_t allocated;

int cuInit(unsigned flags) {
    memory = memfd_create("memory", 0);
    return flags ? INVALID_VALUE : 0;
}

int cuGetErrorString(int code, const char **text) {
    *text = code == ILLEGAL_ADDRESS ? "the kernel faulted" : "the mock refuses";
    return 0;
}

int cuDeviceGetCount(int *count) {
    *count = 2;
    return 0;
}

int cuDeviceGet(int *device, int ordinal) {
    *device = 10 + ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device) {
    snprintf(name, size, "Mock %s", device == 10 ? "Alpha" : "Beta");
    return device >= 10 ? 0 : INVALID_VALUE;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    *context = &has_context;
    return device >= 10 ? 0 : INVALID_VALUE;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
    has_context = 0;
    return device >= 10 ? 0 : INVALID_VALUE;
}

int cuCtxSetCurrent(void *context) {
    has_context = context == &has_context;
    return 0;
}

/* As on a GPU, a kernel's fault shows only here. */
int cuCtxSynchronize(void) {
    return pending_error;
}

int cuModuleLoadDataEx(Module **module, const char *text, unsigned count, const int *options,
                       void **values) {
    if (!has_context || module_count == MAX_MODULES)
        return NO_CONTEXT;
    if (!strstr(text, ".target")) {
        if (count == 2 && options[0] == 5 && options[1] == 6)
            snprintf(values[0], (size_t)values[1], "the mock finds no .target");
        return INVALID_PTX;
    }
    *module = &modules[module_count++];
    **module = (Module){.text = text, .file = memfd_create("ptx", 0), .shared_limit = 48 * 1024};
    return write(modules[module_count - 1].file, text, strlen(text)) < 0;
}

/* Parameters read ".param .u32 name" or ".param .align 8 .b8 name[24]". */
int cuModuleGetFunction(Module **function, Module *module, const char *name) {
    char header[300];
    snprintf(header, sizeof(header), ".entry %s(", name);
    const char *at = strstr(module->text, header);
    if (!at)
        return NOT_FOUND;
    snprintf(module->kernel, sizeof(module->kernel), "%s", name);
    for (const char *end = strchr(at, ')');
         (at = strstr(at + 1, ".param ")) && at < end && module->count < MAX_PARAMETERS;) {
        const char *stop = at + strcspn(at, "[,)");
        module->sizes[module->count++] = *stop == '['
                                             ? strtoul(stop + 1, NULL, 10)
                                             : strtoul(at + strlen(".param .u"), NULL, 10) / 8;
    }
    *function = module;
    return 0;
}

int cuFuncGetParamInfo(const Module *function, size_t index, size_t *offset, size_t *size) {
    *offset = 0;
    *size = index < function->count ? function->sizes[index] : 0;
    return *size ? 0 : INVALID_VALUE;
}

int cuFuncSetAttribute(Module *function, int attribute, int value) {
    function->shared_limit = value;
    return attribute == 8 ? 0 : INVALID_VALUE;
}

int cuMemAlloc_v2(uint64_t *address, size_t size) {
    *address = BASE + allocated;
    allocated += (size + 255) / 256 * 256;
    return !has_context ? NO_CONTEXT : ftruncate(memory, (off_t)allocated) != 0;
}

int cuMemcpyHtoD_v2(uint64_t address, const void *bytes, size_t size) {
    return address - BASE + size > allocated ||
           pwrite(memory, bytes, size, (off_t)(address - BASE)) != (ssize_t)size;
}

int cuMemcpyDtoH_v2(void *bytes, uint64_t address, size_t size) {
    return pread(memory, bytes, size, (off_t)(address - BASE)) != (ssize_t)size;
}

/* The clock advances with each launch, by a millisecond for the first module and two for the next.
 */
static float now, events[2];

int cuEventCreate(float **event, unsigned flags) {
    static int created;
    *event = &events[created++ % 2];
    return flags ? INVALID_VALUE : 0;
}

int cuEventRecord(float *event, void *stream) {
    *event = now;
    return stream ? INVALID_VALUE : 0;
}

int cuEventElapsedTime(float *milliseconds, const float *start, const float *end) {
    *milliseconds = *end - *start;
    return 0;
}

int cuLaunchKernel(Module *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                   void *stream, unsigned char **args, void **extra) {
    if (stream || extra || block_x * block_y * block_z > 1024 ||
        (int)shared > function->shared_limit)
        return INVALID_VALUE;
    char *text = NULL;
    size_t length = 0;
    FILE *request = open_memstream(&text, &length);
    fprintf(request, "%s %d %d %u %u %u %u %u %u %u", function->kernel, function->file, memory,
            shared, grid_x, grid_y, grid_z, block_x, block_y, block_z);
    for (size_t i = 0; i < function->count; i++)
        for (size_t at = 0; at < function->sizes[i]; at++)
            fprintf(request, "%s%02x", at ? "" : " ", args[i][at]);
    fclose(request);

    char *argv[] = {getenv("MOCK_CUDA_MACHINE"), text, NULL};
    pid_t child = 0;
    int status = 1;
    if (argv[0] && posix_spawn(&child, argv[0], NULL, NULL, argv, environ) == 0)
        waitpid(child, &status, 0);
    free(text);
    pending_error = status ? ILLEGAL_ADDRESS : 0;
    now += (float)(function - modules + 1);
    return 0;
}
