/* A stage that appends to the module's source file name, and logs each call to the file `calls`. */
#include <llvm-c/Core.h>
#include <mtlc/stage.h>
#include <stdio.h>

#ifndef MARK
#define MARK "one"
#endif
#ifndef PURE
#define PURE true
#endif

const char *library_mark(void) __attribute__((weak));

static void first_line(const char *path, char *line, int size) {
    FILE *file = fopen(path, "r");
    if (file && !fgets(line, size, file))
        *line = '\0';
    if (file)
        fclose(file);
}

static MtlcStatus run(const MtlcHost *host, MtlcModule *module) {
    FILE *log = fopen("calls", "a");
    if (!log)
        return MTLC_FAILED;
    fputs("call\n", log);
    fclose(log);

    char table[32] = "", inner[32] = "", extra[32] = "", path[512], name[256];
    first_line(host->option_string(host, "table"), table, sizeof(table));
    snprintf(path, sizeof(path), "%s/deep/file", host->option_string(host, "folder"));
    first_line(path, inner, sizeof(inner));
    host->depend(host, "extra");
    first_line("extra", extra, sizeof(extra));
    const char *variable = host->environment(host, "STAMP");
    int length = snprintf(name, sizeof(name), "%s %s %s %s %s %s %s", MARK,
                          host->option_string(host, "word"), table, inner, extra,
                          variable ? variable : "", library_mark ? library_mark() : "");
    LLVMSetSourceFileName(host->module_data(module), name, (size_t)length);
    host->warning(host, "a warning");
    host->report(host, "a report\n");
    host->count(host, "stamps", 1);
    return host->write(host, "beside", (MtlcBytes){name, (size_t)length});
}

static const MtlcOption options[] = {
    {.name = "word"},
    {.name = "table", .type = MTLC_OPTION_PATH},
    {.name = "folder", .type = MTLC_OPTION_PATH},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    .abi_major = MTLC_ABI_MAJOR,
    .size = sizeof(MtlcStage),
    .name = "stamp",
    .form_in = "llvm",
    .form_out = "llvm",
    .options = options,
    .pure = PURE,
    .run = run,
};
