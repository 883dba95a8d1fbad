// A builder that runs out of memory latches an error, and the process goes on.
// UNSUPPORTED: sanitized
// RUN: %fresh && %client %s -o test && ./test 2>&1 | grep -x 'mtlc: error: out of memory' | count 2
// RUN: ./test 2> /dev/null
#include "Inputs/check.h"

#include <sys/resource.h>
#include <unistd.h>

static void leave_room(rlim_t bytes) {
    char pages[64] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(pages, sizeof(pages), file));
    fclose(file);
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = strtoul(pages, NULL, 10) * (rlim_t)getpagesize() + bytes;
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
}

int main(void) {
    leave_room(32 << 20);
    for (int with_names = 0; with_names < 2; with_names++) {
        MtlcBuilder *builder = mtlc_builder_create();
        MtlcFn *fn = mtlc_builder_function(builder, "f", T(VOID), NULL, NULL, 0, 0);
        for (int i = 0; mtlc_builder_ok(builder); i++) {
            char name[128];
            snprintf(name, sizeof(name), "%100d", i * with_names);
            MtlcValue local = mtlc_local(fn, name, T(INT8));
            mtlc_assign(fn, local, mtlc_unary(fn, "~", local, T(INT8)));
        }
        CHECK(!mtlc_builder_finish(builder));
    }
    MtlcModule *module = scaling_module(2);
    CHECK(mtlc_module_function_count(module) == 2);
    mtlc_module_destroy(module);
    return 0;
}
