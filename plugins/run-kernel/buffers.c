/* Judging and printing what a kernel left in its buffers. */
#include "launch.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static int digits_of(const Element *element) {
    return element->kind != FLOATING ? 20 : element->size == 8 ? 17 : 9;
}

/* A result near zero may be what is left of large terms, so it is judged by the buffer's median
 * magnitude. A sample finds that well enough. */
static Number typical_size(const Argument *argument, const void *bytes) {
    enum { SAMPLES = 63 };
    Number sorted[SAMPLES];
    size_t count = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        size_t index = hash_bytes(0, &i, sizeof(i)) % argument->count, at = count;
        Number size = fabsl(element_get(argument->element, bytes, index));
        if (!isfinite(size))
            continue;
        for (count++; at && sorted[at - 1] > size; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = size;
    }
    return count ? sorted[count / 2] : 0;
}

void buffer_compare(const Spec *spec, const Argument *argument, const void *found,
                    const void *expected, const char *whose) {
    const Element *element = argument->element;
    if (memcmp(found, expected, argument_size(argument)) == 0)
        return;
    Number tolerance =
        element->kind == FLOATING && spec->tolerance >= 0 ? spec->tolerance : element->tolerance;
    Number typical = typical_size(argument, expected);
    size_t wrong = 0, first = 0;
    for (size_t i = argument->count; i-- > 0;) {
        Number a = element_get(element, found, i), b = element_get(element, expected, i);
        if (a == b || (isnan(a) && isnan(b)) ||
            (isfinite(b) && fabsl(a - b) <= tolerance * fmaxl(fabsl(b), typical)))
            continue;
        wrong++;
        first = i;
    }
    if (wrong)
        launch_fail("%s[%zu] is %.*Lg, but %s gives %.*Lg; %zu of %zu elements differ",
                    argument->name, first, digits_of(element), element_get(element, found, first),
                    whose, digits_of(element), element_get(element, expected, first), wrong,
                    argument->count);
}

void buffer_show(const Argument *argument, const void *bytes) {
    printf("%s = {", argument->name);
    for (size_t i = 0; i < argument->count; i++)
        printf("%s%.*Lg", i ? ", " : "", digits_of(argument->element),
               element_get(argument->element, bytes, i));
    printf("}\n");
}

void **reference_run(Spec *spec) {
    const char *path = strchr(spec->reference, '/')
                           ? spec->reference
                           : pool_printf(&spec->pool, "./%s", spec->reference);
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        launch_fail("cannot load the reference: %s", dlerror());
    void **args = pool_alloc(&spec->pool, spec->arguments.count + 1, sizeof(*args));
    for (size_t i = 0; i < spec->arguments.count; i++) {
        const Argument *argument = spec->arguments.items[i];
        args[i] = pool_alloc(&spec->pool, argument->count, argument->element->size);
        if (argument->bytes)
            memcpy(args[i], argument->bytes, argument_size(argument));
    }
    ((void (*)(void **))library_symbol(library, spec->kernel))(args);
    return args;
}
