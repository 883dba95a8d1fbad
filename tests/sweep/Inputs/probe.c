/* A stage that does what its option names, and writes a line to calls.log each time that it runs.
 * It is pure if built with -DPURE=true. */
#include <llvm-c/Core.h>
#include <mtlc/stage.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef PURE
#define PURE false
#endif

static int calls;

static void append(const char *path, const char *line) {
    FILE *file = fopen(path, "a");
    if (file) {
        fprintf(file, "%s\n", line);
        fclose(file);
    }
}

/* Waits for as long as the file `gate` exists, and says so in the file `waiting`. */
static void wait_at_gate(void) {
    if (access("gate", F_OK) == 0)
        append("waiting", "");
    while (access("gate", F_OK) == 0)
        usleep(10000);
}

static void hoard(void) {
    enum { BLOCK = 8 << 20 };
    static char *volatile blocks[128];
    for (size_t i = 0; i < sizeof(blocks) / sizeof(blocks[0]); i++) {
        char *block = malloc(BLOCK);
        blocks[i] = block ? memset(block, 1, BLOCK) : NULL;
        usleep(2000);
    }
    pause();
}

static MtlcStatus run(const MtlcHost *host, MtlcModule *module) {
    const char *how = host->option_string(host, "how");
    LLVMModuleRef ir = host->module_data(module);
    LLVMValueRef knob = LLVMGetNamedGlobal(ir, "knob");
    append("calls.log", how);
    host->count(host, "calls_in_process", ++calls);

    /* A number becomes the value of the program's `knob`. */
    if (knob && *how >= '0' && *how <= '9')
        LLVMSetInitializer(knob,
                           LLVMConstInt(LLVMGlobalGetValueType(knob), strtoul(how, NULL, 10), 0));
    if (!strcmp(how, "crash"))
        (void)raise(SIGSEGV);
    if (!strcmp(how, "killed"))
        (void)raise(SIGKILL);
    if (!strcmp(how, "exit"))
        _exit(0);
    if (!strcmp(how, "hoard"))
        hoard();
    if (!strcmp(how, "gate"))
        wait_at_gate();
    if (!strcmp(how, "error"))
        host->error(host, "this is <b>no</b> good");
    if (!strcmp(how, "warn"))
        host->warning(host, "this is odd");
    if (!strcmp(how, "report"))
        host->report(host, "saw %s\n", host->module_name(module));
    while (!strcmp(how, "babble")) {
        fprintf(stderr, "on and on \xff%1000s\n", "");
        usleep(1000);
    }
    while (!strcmp(how, "hang"))
        pause();
    return MTLC_OK;
}

static const MtlcOption options[] = {{.name = "how"}, {0}};

const MtlcStage mtlc_stage_entry = {
    .abi_major = MTLC_ABI_MAJOR,
    .size = sizeof(MtlcStage),
    .llvm_major = MTLC_LLVM_MAJOR,
    .name = "probe",
    .form_in = "llvm",
    .form_out = "llvm",
    .options = options,
    .pure = PURE,
    .run = run,
};
