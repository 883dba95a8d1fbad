/* The parts of mtlc-launch. It is a process of its own, so on any failure it says why and exits. */
#ifndef MTLC_RUN_KERNEL_LAUNCH_H
#define MTLC_RUN_KERNEL_LAUNCH_H

#include "spec.h"

typedef struct {
    const char *path;
    Buffer bytes;
    enum { FORMAT_OPENCL_C, FORMAT_SPIRV, FORMAT_PTX, FORMAT_CUBIN } format;
} Image;

/* OpenCL or CUDA. Handles are the driver's own. */
typedef struct {
    /* Loads the library, opens the spec's device, and returns its name. */
    const char *(*open)(Spec *spec);
    /* Sets the spec's kernel name if it has none. */
    void *(*load)(Spec *spec, const Image *image);
    void *(*allocate)(size_t size);
    void (*write)(void *buffer, size_t offset, const void *bytes, size_t size);
    void (*read)(void *buffer, void *bytes, size_t size);
    /* Runs to the end, and returns the seconds that the device measured. */
    double (*launch)(Spec *spec, void *kernel, void **buffers);
    void (*close)(void);
} Driver;

extern const Driver opencl_driver, cuda_driver;

_Noreturn void launch_fail(const char *format, ...) PRINTF_LIKE(1);
void *library_symbol(void *library, const char *name);
/* Which of the devices the spec asks for. */
size_t choose_device(Spec *spec, const Strings *names);
/* Which of a module's kernels the spec asks for. C++ names may be given as the source has them. */
const char *choose_kernel(Spec *spec, const Image *image, const Strings *names);

static inline size_t argument_size(const Argument *argument) {
    return argument->count * argument->element->size;
}

/* Compares one buffer, and fails on a difference. `whose` says what `expected` came from. */
void buffer_compare(const Spec *spec, const Argument *argument, const void *found,
                    const void *expected, const char *whose);
void buffer_show(const Argument *argument, const void *bytes);
/* What the spec's reference library leaves in each argument. */
void **reference_run(Spec *spec);

#endif
