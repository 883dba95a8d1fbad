/* mtlc-launch: runs one kernel, checks its results and times it. It needs neither LLVM nor the rest
 * of mtlc. run-kernel starts it, which keeps a driver's libraries and crashes out of the compiler.
 *
 * Every launch starts from the same buffers, and a kernel and its baseline take turns. */
#include "launch.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define GUARD_SIZE 4096 /* after each buffer, to catch a kernel that writes past it */
#define GUARD_BYTE 0xa5

typedef struct {
    Image image;
    void *kernel;
    void **results;
    double *seconds;
} Rival;

typedef struct {
    Spec spec;
    const Driver *driver;
    void **buffers;
    Rival rivals[2];
    size_t rival_count;
} Launch;

void launch_fail(const char *format, ...) {
    va_list args;
    va_start(args, format);
    fflush(stdout);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
    _exit(1);
}

void *library_symbol(void *library, const char *name) {
    void *symbol = dlsym(library, name);
    if (!symbol)
        launch_fail("%s", dlerror());
    return symbol;
}

size_t choose_device(Spec *spec, const Strings *names) {
    const char *wanted = spec->device ? spec->device : "0";
    bool is_number = !wanted[strspn(wanted, "0123456789")];
    Buffer all = {0};
    for (size_t i = 0; i < names->count; i++) {
        if (is_number ? strtoul(wanted, NULL, 10) == i
                      : strcasestr(names->items[i], wanted) != NULL) {
            free(all.data);
            return i;
        }
        buffer_printf(&all, "\n  %zu: %s", i, names->items[i]);
    }
    launch_fail("there is no device '%s'; the devices are:%s", wanted, buffer_text(&all));
}

/* Whether a C++ symbol is that of a function with this name, maybe in a namespace or a template. */
static bool is_mangled_from(const char *symbol, const char *name) {
    if (!text_starts_with(symbol, "_Z"))
        return false;
    bool nested = symbol[2] == 'N', found = false;
    const char *at = symbol + 2 + nested;
    do {
        char *start = NULL;
        size_t length = strtoul(at + (*at == 'L'), &start, 10);
        if (!length || strlen(start) < length)
            break;
        found = length == strlen(name) && text_starts_with(start, name);
        at = start + length;
    } while (nested);
    return found;
}

const char *choose_kernel(Spec *spec, const Image *image, const Strings *names) {
    const char *found = NULL;
    size_t matches = 0;
    Buffer all = {0};
    for (size_t i = 0; i < names->count; i++) {
        buffer_printf(&all, " %s", names->items[i]);
        if (!spec->kernel || text_equals(names->items[i], spec->kernel) ||
            is_mangled_from(names->items[i], spec->kernel)) {
            found = names->items[i];
            matches++;
        }
    }
    if (matches != 1)
        launch_fail("'kernel' must name one of the kernels in %s:%s", path_base(image->path),
                    buffer_text(&all));
    free(all.data);
    if (!spec->kernel)
        spec->kernel = found;
    return found;
}

static void image_read(Image *image, const char *path) {
    image->path = path;
    if (!buffer_read_file(&image->bytes, path, SIZE_MAX))
        launch_fail("cannot read %s: %s", path, strerror(errno));
    const char *text = buffer_text(&image->bytes);
    if (text_starts_with(text, "\003\002\043\007"))
        image->format = FORMAT_SPIRV;
    else if (text_starts_with(text, "\177ELF"))
        image->format = FORMAT_CUBIN;
    else if (text_ends_with(path, ".cl"))
        image->format = FORMAT_OPENCL_C;
    else if (text_ends_with(path, ".ptx"))
        image->format = FORMAT_PTX;
    else
        launch_fail("%s is not binary SPIR-V, PTX, a cubin or a .cl file", path_base(path));
}

static const Driver *driver_for(const Image *image) {
    return image->format >= FORMAT_PTX ? &cuda_driver : &opencl_driver;
}

static void create_buffers(Launch *launch) {
    Spec *spec = &launch->spec;
    char guard[GUARD_SIZE];
    memset(guard, GUARD_BYTE, sizeof(guard));
    launch->buffers = pool_alloc(&spec->pool, spec->arguments.count + 1, sizeof(void *));
    for (size_t i = 0; i < spec->arguments.count; i++) {
        Argument *argument = spec->arguments.items[i];
        const char *error = NULL;
        if (argument->kind != ARGUMENT_BUFFER)
            continue;
        launch->buffers[i] = launch->driver->allocate(argument_size(argument) + GUARD_SIZE);
        launch->driver->write(launch->buffers[i], argument_size(argument), guard, GUARD_SIZE);
        argument->bytes = contents_make(spec, argument, &argument->initial, &error);
        if (error)
            launch_fail("%s", error);
    }
}

static double run_once(Launch *launch, const Rival *rival) {
    Spec *spec = &launch->spec;
    for (size_t i = 0; i < spec->arguments.count; i++)
        if (spec->arguments.items[i]->kind == ARGUMENT_BUFFER)
            launch->driver->write(launch->buffers[i], 0, spec->arguments.items[i]->bytes,
                                  argument_size(spec->arguments.items[i]));
    return launch->driver->launch(spec, rival->kernel, launch->buffers);
}

static void collect_results(Launch *launch, Rival *rival) {
    Spec *spec = &launch->spec;
    run_once(launch, rival);
    rival->results = pool_alloc(&spec->pool, spec->arguments.count + 1, sizeof(void *));
    for (size_t i = 0; i < spec->arguments.count; i++) {
        const Argument *argument = spec->arguments.items[i];
        if (argument->kind != ARGUMENT_BUFFER)
            continue;
        size_t size = argument_size(argument);
        unsigned char *bytes = rival->results[i] = pool_alloc(&spec->pool, size + GUARD_SIZE, 1);
        launch->driver->read(launch->buffers[i], bytes, size + GUARD_SIZE);
        for (size_t at = size; at < size + GUARD_SIZE; at++)
            if (bytes[at] != GUARD_BYTE)
                launch_fail("the kernel in %s wrote %s[%zu], past the buffer's end",
                            path_base(rival->image.path), argument->name,
                            at / argument->element->size);
    }
}

/* Returns how many buffers were checked. */
static size_t check_results(Launch *launch) {
    Spec *spec = &launch->spec;
    void **reference = spec->reference ? reference_run(spec) : NULL;
    size_t checked = 0;
    for (size_t i = 0; i < spec->arguments.count; i++) {
        const Argument *argument = spec->arguments.items[i];
        const void *found = launch->rivals[0].results[i];
        const char *error = NULL;
        if (argument->kind != ARGUMENT_BUFFER)
            continue;
        if (argument->is_shown)
            buffer_show(argument, found);
        const void *expected = argument->is_expected
                                   ? contents_make(spec, argument, &argument->expected, &error)
                                   : NULL;
        if (error)
            launch_fail("%s", error);
        if (expected)
            buffer_compare(spec, argument, found, expected, "'expect'");
        if (reference)
            buffer_compare(spec, argument, found, reference[i], "the reference");
        if (spec->baseline)
            buffer_compare(spec, argument, found, launch->rivals[1].results[i], "the baseline");
        checked += expected || reference || spec->baseline;
    }
    return checked;
}

static int by_size(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void time_rivals(Launch *launch) {
    Spec *spec = &launch->spec;
    size_t count = launch->rival_count, middle = spec->repeats / 2;
    for (size_t i = 0; i < count; i++)
        launch->rivals[i].seconds = pool_alloc(&spec->pool, spec->repeats, sizeof(double));
    for (size_t turn = 0; turn < spec->repeats; turn++) {
        for (size_t i = 0; i < count; i++) {
            Rival *rival = &launch->rivals[(turn + i) % count];
            rival->seconds[turn] = run_once(launch, rival);
        }
    }
    Buffer metrics = {0};
    for (size_t i = 0; i < count; i++) {
        double *seconds = launch->rivals[i].seconds;
        qsort(seconds, spec->repeats, sizeof(*seconds), by_size);
        printf("%-9s best %.4f ms, median %.4f ms, of %zu\n",
               i ? "baseline:" : "time:", seconds[0] * 1e3, seconds[middle] * 1e3, spec->repeats);
        const char *whose = i ? "baseline" : "kernel";
        buffer_printf(&metrics, "%s_best_ns %.0f\n%s_median_ns %.0f\n", whose, seconds[0] * 1e9,
                      whose, seconds[middle] * 1e9);
    }
    if (count == 2)
        printf("ratio:    %.3f of the baseline's best\n",
               launch->rivals[0].seconds[0] / launch->rivals[1].seconds[0]);
    FILE *file = spec->metrics ? fopen(spec->metrics, "w") : NULL;
    if (spec->metrics && (!file || fputs(buffer_text(&metrics), file) < 0 || fclose(file) != 0))
        launch_fail("cannot write %s: %s", spec->metrics, strerror(errno));
    free(metrics.data);
}

static _Noreturn void usage(const char *problem) {
    fprintf(problem ? stderr : stdout,
            "%s%susage: mtlc-launch MODULE OPTION=VALUE...\n\nRepeat a list's name for each item. "
            "Give 'files' and 'args' before what uses them.\n\n",
            problem ? problem : "", problem ? "\n\n" : "");
    for (const MtlcOption *option = spec_options; option->name; option++)
        fprintf(problem ? stderr : stdout, "  %-10s %s\n", option->name, option->help);
    fflush(stdout);
    _exit(problem ? 2 : 0);
}

static void read_command(Spec *spec, char **argv) {
    if (!argv[1] || words_contain("-h --help", argv[1]))
        usage(argv[1] ? NULL : "no module is named");
    for (char **word = argv + 2; *word; word++) {
        const char *value = strchr(*word, '=');
        const char *error =
            value ? spec_set(spec, pool_printf(&spec->pool, "%.*s", (int)(value - *word), *word),
                             value + 1)
                  : "expected OPTION=VALUE";
        if (error)
            usage(pool_printf(&spec->pool, "%s: %s", *word, error));
    }
    if (spec_missing(spec))
        usage(pool_printf(&spec->pool, "'%s' is missing", spec_missing(spec)));
}

int main(int argc, char **argv) {
    (void)argc;
    Launch launch = {.spec = SPEC_DEFAULTS};
    Spec *spec = &launch.spec;
    setvbuf(stdout, NULL, _IOLBF, 0);
    read_command(spec, argv);
    image_read(&launch.rivals[launch.rival_count++].image, argv[1]);
    launch.driver = driver_for(&launch.rivals[0].image);
    if (spec->baseline)
        image_read(&launch.rivals[launch.rival_count++].image, spec->baseline);
    if (spec->baseline && driver_for(&launch.rivals[1].image) != launch.driver)
        launch_fail("the kernel and its baseline must both be for OpenCL, or both for CUDA");

    const char *device = launch.driver->open(spec);
    for (size_t i = 0; i < launch.rival_count; i++)
        launch.rivals[i].kernel = launch.driver->load(spec, &launch.rivals[i].image);
    printf("kernel:   %s, on %s\n", spec->kernel, device);
    create_buffers(&launch);
    for (size_t i = 0; i < launch.rival_count; i++)
        collect_results(&launch, &launch.rivals[i]);
    size_t checked = check_results(&launch);
    if (checked)
        printf("results:  right in %zu buffer%s\n", checked, checked == 1 ? "" : "s");
    else
        printf("results:  not checked\n");
    if (spec->repeats)
        time_rivals(&launch);

    launch.driver->close();
    for (size_t i = 0; i < launch.rival_count; i++)
        free(launch.rivals[i].image.bytes.data);
    spec_destroy(spec);
    return 0;
}
