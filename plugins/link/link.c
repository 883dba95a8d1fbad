/* link: objects to a program, a shared library or one relocatable object, through lld.
 *
 * If the modules hold a fallback, that is linked as well, and the smaller result is kept. */
#include "fallback.h"
#include "flags.h"
#include "linker.h"
#include "object_shim.h"
#include "packages.h"
#include "side_files.h"
#include "size.h"

#include <errno.h>
#include <string.h>

typedef struct {
    const MtlcHost *host;
    MtlcModule *const *modules;
    size_t count;
} Job;

typedef struct {
    int status; /* lld's, or -1 after an error */
    Buffer file, messages;
} Outcome;

static MtlcStatus link_check(const MtlcHost *host) {
    const char *output = host->setting(host, MTLC_SETTING_OUTPUT);
    if (!output) {
        bool object = flags_product(host) == PRODUCT_OBJECT;
        return host->settle(host, MTLC_SETTING_OUTPUT,
                            object                        ? "a.o"
                            : linker_is_for_windows(host) ? "a.exe"
                                                          : "a.out");
    }
    if (text_ends_with(output, "/") ||
        words_contain(".a .lib .s .ll .bc .c .cc .cpp .cxx .h .hpp .yaml .yml",
                      path_extension(output))) {
        host->error(host,
                    "cannot write '%s': the result is a program, a shared library (.so, .dll) "
                    "or an object (.o, .obj)",
                    output);
        return MTLC_FAILED;
    }
    return MTLC_OK;
}

static MtlcStatus link_plan(const MtlcHost *host) {
    if (flags_product(host) == PRODUCT_OBJECT)
        host->set_form_out(host, "object");
    else if (host->settle(host, SETTING_LINKED,
                          host->option_bool(host, "static") ? "static" : "dynamic") != MTLC_OK)
        return MTLC_FAILED;
    if (flags_product(host) == PRODUCT_PROGRAM)
        return host->settle(host, "program", "yes");
    return MTLC_OK;
}

/* An input file goes to the linker as it is; an object in memory gets a file named after it. */
static bool add_modules(const Job *job, Linker *linker) {
    const MtlcHost *host = job->host;
    for (size_t i = 0; i < job->count; i++) {
        const MtlcBytes *bytes = host->module_data(job->modules[i]);
        const char *name = host->module_name(job->modules[i]);
        if (!bytes && !path_is_linker_input(name)) {
            host->error(host, "'%s' is not an object file or a library; start with 'frontend'",
                        name);
            return false;
        }
        if (!bytes)
            linker_add_file(linker, name);
        else if (!linker_add_bytes(linker, host->module_id(job->modules[i]), name, *bytes))
            return false;
    }
    return true;
}

static bool add_fallback(const Job *job, Linker *linker) {
    const char *const *inputs = job->host->inputs(job->host);
    bool ok = true;
    for (size_t i = 0; ok && inputs[i]; i++) {
        Buffer object = fallback_object(job->host, job->modules, job->count, inputs[i]);
        if (path_is_linker_input(inputs[i]))
            linker_add_file(linker, inputs[i]);
        else
            ok = linker_add_bytes(linker, pool_printf(&linker->pool, "%zu", i), inputs[i],
                                  (MtlcBytes){object.data, object.size});
        free(object.data);
    }
    return ok;
}

static Outcome link_files(const Job *job, bool (*add)(const Job *job, Linker *linker)) {
    const MtlcHost *host = job->host;
    Outcome outcome = {.status = -1};
    Linker linker;
    if (linker_open(host, &linker) && add(job, &linker)) {
        for (size_t i = 0; i < job->count; i++)
            linker_add_needs(&linker, job->modules[i]);
        /* One object of our own making needs no joining. */
        bool alone = flags_product(host) == PRODUCT_OBJECT && linker.files.count == 1 &&
                     text_starts_with(linker.files.items[0], linker.folder);
        const char *path = alone ? linker.files.items[0] : linker.result;
        outcome.status = alone ? 0 : linker_run(&linker, (const char *[]){NULL});
        if (outcome.status == 0 && !side_files_write(&linker))
            outcome.status = -1;
        if (outcome.status == 0 && !buffer_read_file(&outcome.file, path, SIZE_MAX)) {
            host->error(host, "cannot read what the linker wrote: %s", strerror(errno));
            outcome.status = -1;
        }
        buffer_printf(&outcome.messages, "%s", buffer_text(&linker.messages));
    }
    linker_close(&linker);
    return outcome;
}

static MtlcBytes outcome_bytes(const Outcome *outcome) {
    return (MtlcBytes){outcome->file.data, outcome->file.size};
}

static void outcome_destroy(Outcome *outcome) {
    free(outcome->file.data);
    free(outcome->messages.data);
}

/* A file that is no object, as with --oformat=binary, goes by its length. */
static bool is_no_larger(const Outcome *own, const Outcome *fallback) {
    Sizes ours, theirs;
    bool readable = sizes_of_file(outcome_bytes(own), &ours);
    readable &= sizes_of_file(outcome_bytes(fallback), &theirs);
    bool result =
        readable ? sizes_no_larger(&ours, &theirs) : own->file.size <= fallback->file.size;
    sizes_destroy(&ours);
    sizes_destroy(&theirs);
    return result;
}

static Outcome link_smaller(const Job *job) {
    const MtlcHost *host = job->host;
    Outcome fallback = link_files(job, add_fallback);
    bool forced = false;
    for (size_t i = 0; i < job->count; i++)
        forced |= fallback_is_forced(host, job->modules[i]);
    if (fallback.status != 0 || forced)
        return fallback;
    Outcome own = link_files(job, add_modules);
    bool keep = own.status < 0 || (own.status == 0 && is_no_larger(&own, &fallback));
    outcome_destroy(&fallback);
    if (keep)
        return own;
    if (own.status > 0) {
        fallback_force(host, "the tuned code does not link");
        host->relay(host, buffer_text(&own.messages), false);
    }
    host->count(host, "fell back", 1);
    outcome_destroy(&own);
    /* Again, so that a link map or any other file that lld writes is this link's. */
    return link_files(job, add_fallback);
}

static bool emit_outcome(const MtlcHost *host, const Outcome *outcome) {
    if (outcome->status >= 0)
        host->relay(host, buffer_text(&outcome->messages), false);
    if (outcome->status > 0) {
        host->error(host, "the linker failed");
        packages_note_missing(host, buffer_text(&outcome->messages), false);
    }
    if (outcome->status != 0)
        return false;
    MtlcBytes bytes = outcome_bytes(outcome);
    LLVMMemoryBufferRef demoted = NULL;
    if (flags_product(host) == PRODUCT_OBJECT &&
        !ir_succeeded(host, shim_demote(bytes.data, bytes.size, ir_promoted_length, &demoted), ""))
        return false;
    host->emit_saved(host, NULL, demoted ? ir_buffer_bytes(demoted) : bytes);
    if (demoted)
        LLVMDisposeMemoryBuffer(demoted);
    return true;
}

static MtlcStatus link_join(const MtlcHost *host, MtlcModule *const *modules, size_t count) {
    bool has_fallback = fallback_is_held(host, modules, count);
    if (!has_fallback && flags_product(host) == PRODUCT_OBJECT && count == 1 &&
        host->module_data(modules[0]))
        return MTLC_OK;
    Job job = {host, modules, count};
    Outcome outcome = has_fallback ? link_smaller(&job) : link_files(&job, add_modules);
    bool ok = emit_outcome(host, &outcome);
    outcome_destroy(&outcome);
    return ok ? MTLC_OK : MTLC_FAILED;
}

static const MtlcOption options[] = {
    {.name = "static",
     .type = MTLC_OPTION_BOOL,
     .fallback = "false",
     .help = "Link the C and C++ runtimes into the program."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .shape = MTLC_MANY_TO_ONE,
    .name = "link",
    .summary = "Links a program, a shared library or one object with lld, by the output's name",
    .form_in = "object source",
    .form_out = "program",
    .options = options,
    .pure = true,
    .plan = link_plan,
    .check = link_check,
    .join = link_join,
};
