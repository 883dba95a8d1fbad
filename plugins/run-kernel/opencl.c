/* The OpenCL driver, through the ICD loader. */
#include "launch.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <string.h>

#define MAX_LISTED 64

static struct {
    void *library;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    VEC(cl_mem) buffers;
    VEC(cl_kernel) kernels;
} cl;

#define CL(function) ((__typeof__(&(function)))library_symbol(cl.library, #function))
#define CHECKED(function, ...) check(CL(function)(__VA_ARGS__), #function)

static const struct {
    cl_int code;
    const char *meaning;
} errors[] = {
    {CL_MEM_OBJECT_ALLOCATION_FAILURE, "the device has no room for the buffers"},
    {CL_INVALID_BUFFER_SIZE, "the buffer is too large for the device"},
    {CL_OUT_OF_RESOURCES, "the device ran out of resources"},
    {CL_INVALID_WORK_GROUP_SIZE, "the device or the kernel does not allow this 'block'"},
    {CL_INVALID_WORK_ITEM_SIZE, "the device does not allow this 'block'"},
    {CL_INVALID_GLOBAL_WORK_SIZE, "the device does not allow this 'grid'"},
};

static void check(cl_int code, const char *function) {
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (code == errors[i].code)
            launch_fail("%s (OpenCL error %d in %s)", errors[i].meaning, code, function);
    if (code != CL_SUCCESS)
        launch_fail("OpenCL error %d in %s", code, function);
}

static const char *device_text(Pool *pool, cl_device_id device, cl_device_info what) {
    size_t size = 0;
    bool known = CL(clGetDeviceInfo)(device, what, 0, NULL, &size) == CL_SUCCESS;
    char *text = pool_alloc(pool, size + 1, 1);
    if (known)
        CHECKED(clGetDeviceInfo, device, what, size, text, NULL);
    return text;
}

static const char *opencl_open(Spec *spec) {
    cl.library = dlopen("libOpenCL.so.1", RTLD_NOW);
    if (!cl.library)
        launch_fail("OpenCL is not installed (Debian has it as ocl-icd-libopencl1): %s", dlerror());
    cl_platform_id platforms[MAX_LISTED];
    cl_device_id devices[MAX_LISTED];
    cl_uint platform_count = 0;
    Strings names = {0};
    CL(clGetPlatformIDs)(MAX_LISTED, platforms, &platform_count);
    for (cl_uint i = 0; i < platform_count && i < MAX_LISTED; i++) {
        cl_uint count = 0;
        CL(clGetDeviceIDs)(platforms[i], CL_DEVICE_TYPE_ALL, MAX_LISTED - names.count,
                           devices + names.count, &count);
        while (count-- > 0 && names.count < MAX_LISTED) {
            const char *name = device_text(&spec->pool, devices[names.count], CL_DEVICE_NAME);
            VEC_PUSH(names, name);
        }
    }
    if (!names.count)
        launch_fail("OpenCL has no device; install a driver, or name one with OCL_ICD_VENDORS");
    size_t chosen = choose_device(spec, &names);
    pool_adopt(&spec->pool, names.items);

    cl_int code = CL_SUCCESS;
    cl.device = devices[chosen];
    cl.context = CL(clCreateContext)(NULL, 1, &cl.device, NULL, NULL, &code);
    check(code, "clCreateContext");
    cl.queue = CL(clCreateCommandQueue)(cl.context, cl.device, CL_QUEUE_PROFILING_ENABLE, &code);
    check(code, "clCreateCommandQueue");
    return names.items[chosen];
}

static cl_program program_create(Spec *spec, const Image *image) {
    cl_int code = CL_SUCCESS;
    cl_program program = NULL;
    if (image->format == FORMAT_OPENCL_C) {
        const char *text = buffer_text(&image->bytes);
        program = CL(clCreateProgramWithSource)(cl.context, 1, &text, NULL, &code);
    } else if (strstr(device_text(&spec->pool, cl.device, CL_DEVICE_IL_VERSION), "SPIR-V")) {
        program =
            CL(clCreateProgramWithIL)(cl.context, image->bytes.data, image->bytes.size, &code);
    } else {
        launch_fail("the device '%s' does not take SPIR-V; choose another with 'device'",
                    device_text(&spec->pool, cl.device, CL_DEVICE_NAME));
    }
    check(code, "creating the program");
    return program;
}

static void program_build(Spec *spec, const Image *image, cl_program program) {
    if (CL(clBuildProgram)(program, 1, &cl.device, "-cl-kernel-arg-info", NULL, NULL) == CL_SUCCESS)
        return;
    size_t size = 0;
    CHECKED(clGetProgramBuildInfo, program, cl.device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = pool_alloc(&spec->pool, size + 1, 1);
    CHECKED(clGetProgramBuildInfo, program, cl.device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    launch_fail("the driver cannot build %s:\n%s", path_base(image->path), log);
}

/* The driver would take a number for a buffer's handle, and crash. */
static void check_arguments(const Spec *spec, cl_kernel kernel) {
    static const char *const kinds[] = {"a value", "a buffer", "local memory"};
    cl_uint count = 0;
    CHECKED(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS, sizeof(count), &count, NULL);
    if (count != spec->arguments.count)
        launch_fail("the kernel takes %u arguments, but 'args' has %zu", count,
                    spec->arguments.count);
    for (cl_uint i = 0; i < count; i++) {
        cl_kernel_arg_address_qualifier space = 0;
        if (CL(clGetKernelArgInfo)(kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof(space),
                                   &space, NULL) != CL_SUCCESS)
            return;
        unsigned kind = space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? ARGUMENT_VALUE
                        : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? ARGUMENT_LOCAL
                                                               : ARGUMENT_BUFFER;
        const Argument *argument = spec->arguments.items[i];
        if (kind != argument->kind)
            launch_fail("'%s' is %s, but the kernel takes %s there", argument->name,
                        kinds[argument->kind], kinds[kind]);
    }
}

static void *opencl_load(Spec *spec, const Image *image) {
    cl_program program = program_create(spec, image);
    program_build(spec, image, program);
    size_t size = 0;
    CHECKED(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
    char *all = pool_alloc(&spec->pool, size + 1, 1);
    CHECKED(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES, size, all, NULL);
    Strings names = pool_split_strings(&spec->pool, all, ";");
    cl_int code = CL_SUCCESS;
    cl_kernel kernel = CL(clCreateKernel)(program, choose_kernel(spec, image, &names), &code);
    check(code, "clCreateKernel");
    CHECKED(clReleaseProgram, program);
    check_arguments(spec, kernel);
    VEC_PUSH(cl.kernels, kernel);
    return kernel;
}

static void *opencl_allocate(size_t size) {
    cl_int code = CL_SUCCESS;
    cl_mem buffer = CL(clCreateBuffer)(cl.context, CL_MEM_READ_WRITE, size, NULL, &code);
    check(code, "clCreateBuffer");
    VEC_PUSH(cl.buffers, buffer);
    return buffer;
}

static void opencl_write(void *buffer, size_t offset, const void *bytes, size_t size) {
    CHECKED(clEnqueueWriteBuffer, cl.queue, buffer, CL_TRUE, offset, size, bytes, 0, NULL, NULL);
}

static void opencl_read(void *buffer, void *bytes, size_t size) {
    CHECKED(clEnqueueReadBuffer, cl.queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL);
}

static double opencl_launch(Spec *spec, void *kernel, void **buffers) {
    for (cl_uint i = 0; i < spec->arguments.count; i++) {
        const Argument *argument = spec->arguments.items[i];
        bool is_buffer = argument->kind == ARGUMENT_BUFFER;
        cl_int code =
            CL(clSetKernelArg)(kernel, i, is_buffer ? sizeof(cl_mem) : argument_size(argument),
                               is_buffer ? &buffers[i] : argument->bytes);
        if (code != CL_SUCCESS)
            launch_fail("'%s' does not fit the kernel's parameter (OpenCL error %d)",
                        argument->name, code);
    }
    size_t threads[3];
    for (size_t i = 0; i < 3; i++)
        threads[i] = spec->grid[i] * spec->block[i];
    cl_uint rank = spec->grid_rank > spec->block_rank ? spec->grid_rank : spec->block_rank;
    cl_event event = NULL;
    cl_ulong start = 0, end = 0;
    CHECKED(clEnqueueNDRangeKernel, cl.queue, kernel, rank, NULL, threads, spec->block, 0, NULL,
            &event);
    CHECKED(clWaitForEvents, 1, &event);
    CHECKED(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START, sizeof(start), &start,
            NULL);
    CHECKED(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, sizeof(end), &end, NULL);
    CHECKED(clReleaseEvent, event);
    return (double)(end - start) * 1e-9;
}

static void opencl_close(void) {
    for (size_t i = 0; i < cl.kernels.count; i++)
        CHECKED(clReleaseKernel, cl.kernels.items[i]);
    for (size_t i = 0; i < cl.buffers.count; i++)
        CHECKED(clReleaseMemObject, cl.buffers.items[i]);
    CHECKED(clReleaseCommandQueue, cl.queue);
    CHECKED(clReleaseContext, cl.context);
    free(cl.kernels.items);
    free(cl.buffers.items);
}

const Driver opencl_driver = {opencl_open, opencl_load,   opencl_allocate, opencl_write,
                              opencl_read, opencl_launch, opencl_close};
