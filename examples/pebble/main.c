/* The Pebble compiler. With no output, it runs the program in the JIT. */
#include "pebble.h"

#include <mtlc/mtlc.h>
#include <stdio.h>
#include <string.h>

static void print(void *stream, MtlcDiagSeverity severity, const char *message) {
    (void)severity;
    fprintf(stream, "%s\n", message);
}

/* The exit status. */
static int finish(MtlcContext *context, MtlcModule *module, bool arm64, const char *output) {
    if (!module || !mtlc_optimize(context, module))
        return 1;
    if (arm64)
        return !mtlc_emit(context, module, MTLC_ARCH_ARM64, output);
    if (output)
        return !mtlc_build_executable(context, module, output);
    long long (*entry)(void) = (long long (*)(void))mtlc_jit_function(context, module, "main");
    return entry ? (int)entry() : 1;
}

int main(int argc, char **argv) {
    const char *input = NULL, *output = NULL;
    bool arm64 = false, lines = false, understood = true;
    int level = 0;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "-o") == 0 && i + 1 < argc)
            output = argv[++i];
        else if (strcmp(argv[i], "--arm64") == 0)
            arm64 = true;
        else if (strcmp(argv[i], "-g") == 0)
            lines = true;
        else if (strncmp(argv[i], "-O", 2) == 0 && strlen(argv[i]) == 3 &&
                 strchr("0123", argv[i][2]))
            level = argv[i][2] - '0';
        else if (*argv[i] != '-' && !input)
            input = argv[i];
        else
            understood = false;
    }
    if (!understood || !input || (arm64 && !output) || (output && strcmp(input, output) == 0)) {
        fputs("usage: pebble FILE [-O0|-O1|-O2|-O3] [-g] [-o PROGRAM [--arm64]]\n", stderr);
        return 2;
    }
    MtlcContext *context = mtlc_context_create();
    mtlc_context_set_opt_level(context, level);
    mtlc_context_set_whole_program(context, 1);
    MtlcModule *module = pebble_compile(input, lines, print, stderr);
    int status = finish(context, module, arm64, output);
    mtlc_module_destroy(module);
    mtlc_context_destroy(context);
    return status;
}
