/* The stage ABI: all that a plugin and the host know of each other.
 *
 * A plugin is a shared object that exports a constant `mtlc_stage_entry`, a constant
 * `mtlc_form_entry`, or both. It links against nothing of mtlc's and reaches the host through the
 * MtlcHost table that each callback is given.
 *
 * Compatibility. Within one MTLC_ABI_MAJOR, structs grow at the end only, and a zero field means
 * "not used". The host reads no further into a plugin's struct than its `size`.
 *
 * Threads. `plan` and `check` run on one thread, before any work. `run`, `join` and a form's
 * functions run on many threads at once, but a module is only ever on one thread at a time.
 *
 * Ownership. Pointers are borrowed for the call unless their comment says otherwise. Strings are
 * NUL-terminated. A callback reports a failure through the host and returns; it never exits. */
#ifndef MTLC_STAGE_H
#define MTLC_STAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MTLC_ABI_MAJOR 1

/* The LLVM whose modules this installation passes around. */
#define MTLC_LLVM_MAJOR 22

#define MTLC_EXPORT __attribute__((visibility("default")))
#define MTLC_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

typedef enum MtlcStatus { MTLC_OK = 0, MTLC_FAILED = 1 } MtlcStatus;

/* A unit of work: data in some form, with a name and properties. Owned by the host. */
typedef struct MtlcModule MtlcModule;
typedef struct MtlcHost MtlcHost;

/* ---- Forms ---------------------------------------------------------------------------------- */

/* A form says what a module's data points to. The host defines these:
 *
 *     source                     no data; the module's name is the path of an input file
 *     object, program, binary    an MtlcBytes; a `program` is written with execute permission
 *     assembly, text             an MtlcBytes that is fit for a terminal
 *
 * Plugins define the rest. In `llvm` the data is an LLVMModuleRef that is alone in its
 * LLVMContextRef, and destroying the module disposes of both. */
typedef struct MtlcBytes {
    const char *data;
    size_t size;
} MtlcBytes;

/* Where a form writes. */
typedef struct MtlcSink {
    void (*write)(struct MtlcSink *sink, const void *bytes, size_t size);
} MtlcSink;

/* The host looks for a form among the pipeline's plugins, then for `form-NAME.so`. */
typedef struct MtlcForm {
    uint32_t abi_major;  /* MTLC_ABI_MAJOR */
    uint32_t size;       /* sizeof(MtlcForm) */
    uint32_t llvm_major; /* LLVM_VERSION_MAJOR, or 0 for a plugin that uses no LLVM */
    const char *name;
    const char *extension; /* of a saved module, such as ".bc" */

    /* A copy that shares nothing with `data`, or NULL after reporting an error. */
    void *(*clone)(const MtlcHost *host, void *data);
    /* Writes all that `load` needs. Equal modules must give equal bytes. */
    MtlcStatus (*save)(const MtlcHost *host, void *data, MtlcSink *sink);
    /* New data, or NULL after reporting an error. `bytes` may be damaged. */
    void *(*load)(const MtlcHost *host, MtlcBytes bytes);
    void (*destroy)(void *data);

    /* Optional. Writes the module for a person to read. */
    MtlcStatus (*print)(const MtlcHost *host, void *data, MtlcSink *sink);
    /* Optional. Reports an error if the module is malformed. */
    MtlcStatus (*verify)(const MtlcHost *host, void *data);
    /* Optional. Called with the host before a stage gets `data`, and with NULL afterwards, so that
     * diagnostics from the form's own library reach the right step. */
    void (*attach)(const MtlcHost *host, void *data);
} MtlcForm;

/* ---- Stages --------------------------------------------------------------------------------- */

typedef enum MtlcOptionType {
    MTLC_OPTION_STRING = 0,
    MTLC_OPTION_BOOL = 1,
    MTLC_OPTION_INT = 2,    /* from `min` to `max`; any 64-bit value if both are 0 */
    MTLC_OPTION_CHOICE = 3, /* one of `choices` */
    MTLC_OPTION_LIST = 4,   /* strings; a single string counts as a list of one */
    MTLC_OPTION_PATH = 5,   /* a string that is relative to the pipeline file */
    MTLC_OPTION_PATHS = 6,  /* a list of such strings */
} MtlcOptionType;

/* One key of a step's `with:`. The host checks values and writes the help from these. Options
 * stand in arrays, so this struct alone never grows. */
typedef struct MtlcOption {
    const char *name;
    MtlcOptionType type;
    const char *fallback; /* the default as YAML would spell it; NULL is "", false, 0 or [] */
    const char *help;
    const char *choices; /* separated by spaces */
    int64_t min, max;
} MtlcOption;

typedef enum MtlcShape {
    /* `run` changes its module in place, or emits one that replaces it. */
    MTLC_ONE_TO_ONE = 0,
    /* `run` emits any number of modules. Each may start on the next step at once, so emit the
     * costliest first. If it emits none, its own module goes on. */
    MTLC_ONE_TO_MANY = 1,
    /* `join` gets every module, in an order that does not depend on -j, and emits one. */
    MTLC_MANY_TO_ONE = 2,
    /* The stage has only a `plan`, which requires the stages that do its work. */
    MTLC_ROUTER = 3,
    /* The stage has only a `validate`. `validate: true` on a step uses `validate-FORM`. */
    MTLC_VALIDATOR = 4,
} MtlcShape;

/* Hears from a stage that is made of passes, when it is run again to find a guilty one. */
typedef struct MtlcWatcher {
    /* `data` is the module as `pass` left it. `function` names the only function that the pass
     * looked at, or is NULL if it may have looked at others. */
    void (*passed)(struct MtlcWatcher *watcher, void *data, const char *pass, const char *function);
    /* Optional. The same before the pass. Passes may nest. */
    void (*starting)(struct MtlcWatcher *watcher, void *data, const char *pass,
                     const char *function);
} MtlcWatcher;

typedef enum MtlcVerdict {
    MTLC_PROVEN = 0,
    MTLC_BOUNDED = 1,
    MTLC_TESTED = 2,
    MTLC_UNKNOWN = 3,
    MTLC_REFUTED = 4,
    MTLC_VERDICT_COUNT = 5,
} MtlcVerdict;

/* One module that a step changed, for a validator. */
typedef struct MtlcValidation {
    uint32_t size;
    const char *step;     /* its id */
    void *before, *after; /* `before` is a copy, and may be changed */
    bool isolated;        /* as the step's stage says */
    /* Rather than fail, put what is refuted back as it was, or else set `restore`. */
    bool revert;
    /* Runs the stage again on a copy of `before`. NULL unless the stage is `watchable`. */
    void (*replay)(struct MtlcValidation *validation, MtlcWatcher *watcher);

    /* For the validator to set. */
    size_t verdicts[MTLC_VERDICT_COUNT]; /* how many functions got each */
    bool restore;                        /* the host is to go on with `before` */
} MtlcValidation;

/* The `form_out` of a stage that only looks. It takes the form that the step before it gives, and
 * its module goes on unchanged. It may set properties, count and report. */
#define MTLC_FORM_SAME "same"

typedef struct MtlcStage {
    uint32_t abi_major;  /* MTLC_ABI_MAJOR */
    uint32_t size;       /* sizeof(MtlcStage) */
    uint32_t llvm_major; /* LLVM_VERSION_MAJOR, or 0 for a plugin that uses no LLVM */
    MtlcShape shape;
    const char *name;
    const char *summary; /* one line */
    /* The forms taken, separated by spaces. Modules in other forms pass the stage untouched. */
    const char *form_in;
    const char *form_out;      /* one form, or MTLC_FORM_SAME */
    const MtlcOption *options; /* ends with a NULL name; may be NULL */
    /* True if the result depends on nothing but the modules, options, settings and flags, and what
     * the stage declares with `depend` and `environment`; and if it has no effect but through the
     * host. Only such a stage is cached. */
    bool pure;

    /* Optional. Shapes the run, with `settle`, `require` and `set_form_out`. */
    MtlcStatus (*plan)(const MtlcHost *host);
    /* Optional. Refuses what cannot work, once every step has planned. */
    MtlcStatus (*check)(const MtlcHost *host);
    MtlcStatus (*run)(const MtlcHost *host, MtlcModule *module);
    MtlcStatus (*join)(const MtlcHost *host, MtlcModule *const *modules, size_t count);

    MtlcStatus (*validate)(const MtlcHost *host, MtlcValidation *validation);
    /* True if the stage changes each function by looking at that function alone. Validation can
     * then refute a change without asking whether callers or callees explain it. */
    bool isolated;
    /* True if `run` tells the host's `watcher` of each pass, whenever there is one. */
    bool watchable;
} MtlcStage;

MTLC_EXPORT extern const MtlcStage mtlc_stage_entry;
MTLC_EXPORT extern const MtlcForm mtlc_form_entry;

/* ---- The host ------------------------------------------------------------------------------- */

/* Settings hold for the whole run. Stages may agree on further keys among themselves. */
#define MTLC_SETTING_TARGET "target"       /* the triple; the emitter settles it */
#define MTLC_SETTING_CPU "cpu"             /* the processor to compile for */
#define MTLC_SETTING_FEATURES "features"   /* such as "+avx2,-fma" */
#define MTLC_SETTING_OUTPUT "output"       /* the path; unsettled means standard output */
#define MTLC_SETTING_ENDING "ending"       /* of the output, such as ".o"; ".so" for libz.so.1 */
#define MTLC_SETTING_LOCATIONS "locations" /* settled if a step needs source lines in the IR */
#define MTLC_SETTING_COLOR "color"         /* settled if diagnostics may use colour */
#define MTLC_SETTING_FOREIGN "foreign"     /* settled if a step loads code that has destructors */

/* Properties belong to a module. This one replaces the form's extension in an output folder. */
#define MTLC_PROPERTY_EXTENSION "extension"

#define MTLC_EVERY_INPUT SIZE_MAX

/* Valid until the callback returns, and only on the callback's thread. Test `size` before using a
 * function that an older host may lack. */
struct MtlcHost {
    uint32_t abi_major;
    uint32_t size;

    /* Diagnostics, to standard error. The host adds the stage and the place. An error fails the
     * callback, whatever it returns. */
    void (*error)(const MtlcHost *host, const char *format, ...) MTLC_PRINTF(2);
    void (*warning)(const MtlcHost *host, const char *format, ...) MTLC_PRINTF(2);
    /* An error that points at an option's value in the pipeline file. */
    void (*option_error)(const MtlcHost *host, const char *option, const char *format, ...)
        MTLC_PRINTF(3);
    /* Passes on another tool's diagnostics as they are. With `failed`, they count as an error. */
    void (*relay)(const MtlcHost *host, const char *text, bool failed);
    /* Adds to the run's report, which is printed at the end, by step and then by module. */
    void (*report)(const MtlcHost *host, const char *format, ...) MTLC_PRINTF(2);

    /* The step's options. Results are never NULL and last for the run; lists end with NULL. Asking
     * for an option that the stage did not declare is an error. */
    const char *(*option_string)(const MtlcHost *host, const char *name);
    bool (*option_bool)(const MtlcHost *host, const char *name);
    int64_t (*option_int)(const MtlcHost *host, const char *name);
    const char *const *(*option_list)(const MtlcHost *host, const char *name);

    /* The run's input paths and cc flags. Both end with NULL and last for the run. */
    const char *const *(*inputs)(const MtlcHost *host);
    const char *const *(*flags)(const MtlcHost *host);
    /* A setting, or NULL if it is unsettled. Lasts for the run. */
    const char *(*setting)(const MtlcHost *host, const char *key);

    /* In `plan` or `check`: fixes a setting. A second, different value is an error. */
    MtlcStatus (*settle)(const MtlcHost *host, const char *key, const char *value);
    /* In `plan`: has the named stage run just before this one, on one input (an index into
     * `inputs`) or on MTLC_EVERY_INPUT. Returns false, silently, if there is no such stage. */
    bool (*require)(const MtlcHost *host, const char *stage, size_t input);
    /* In `plan`: replaces `form_out`, where an option decides it. */
    void (*set_form_out)(const MtlcHost *host, const char *form);

    void *(*module_data)(MtlcModule *module);
    /* Takes the data over. The stage must emit it or destroy it. */
    void *(*module_take)(MtlcModule *module);
    const char *(*module_form)(const MtlcModule *module);
    /* For messages: usually the input's path. */
    const char *(*module_name)(const MtlcModule *module);
    /* Tells the module from all others at this step, and is the same in every run. */
    const char *(*module_id)(const MtlcModule *module);
    /* What an earlier stage recorded, or NULL. */
    const char *(*module_property)(const MtlcModule *module, const char *key);

    /* In `run` or `join`: records a property on this call's modules and on all that descend from
     * them. Call it before emitting. */
    void (*set_property)(const MtlcHost *host, const char *key, const char *value);
    /* In `run` or `join`: hands the host new data in `form_out`, which the stage may not touch
     * again. A NULL name keeps the incoming module's. Not for the host's byte forms. */
    void (*emit)(const MtlcHost *host, const char *name, void *data);
    /* The same from saved bytes, which are copied now and loaded on the thread that needs them. */
    void (*emit_saved)(const MtlcHost *host, const char *name, MtlcBytes bytes);

    /* A fresh path ending in `name`, in a private folder that is removed however the run ends.
     * NULL after an error. */
    const char *(*scratch_path)(const MtlcHost *host, const char *name);
    /* Runs the program at argv[0], with no shell, and kills it if the run is cut short. Returns its
     * exit status and stores what it printed in `*output`; or reports an error and returns -1 if it
     * did not start or died of a signal. */
    int (*spawn)(const MtlcHost *host, const char *const *argv, const char **output);

    /* Calls `task` for each index below `count`, in that order, on up to -j threads, and returns
     * when all are done. A task may use nothing of the host but `spawn`. */
    void (*parallel)(const MtlcHost *host, size_t count, void (*task)(void *context, size_t index),
                     void *context);
    /* Says that a transformation was refuted. The run goes on, and ends with exit code 3. */
    void (*refute)(const MtlcHost *host);
    /* NULL, except when a `watchable` stage is run again for a validator. */
    MtlcWatcher *watcher;

    /* In `run` or `join`: adds to a metric of this step, which --time and sweeps show. */
    void (*count)(const MtlcHost *host, const char *name, int64_t amount);

    /* In `run` or `join`: replaces a file other than the output, whole or not at all. */
    MtlcStatus (*write)(const MtlcHost *host, const char *path, MtlcBytes bytes);

    /* Whether this is the pipeline's last step, for a stage whose `plan` chooses its form by that.
     */
    bool (*is_last)(const MtlcHost *host);

    /* The rest keep the cache right for a `pure` stage. In `plan` or `check` they hold for every
     * call of the step. */

    /* The result depends on what is at `path`: a file's bytes, a folder's names, or that there is
     * nothing. The host already knows of a source module's own file, and of the options that are
     * paths. */
    void (*depend)(const MtlcHost *host, const char *path);
    /* The same, if all that matters is whether it is a file, a folder or absent. */
    void (*depend_on_presence)(const MtlcHost *host, const char *path);
    /* An environment variable, or NULL. The result depends on it. */
    const char *(*environment)(const MtlcHost *host, const char *name);
    /* In `run` or `join`: the stage has written this file by other means than `write`, and a cache
     * hit must write it too. */
    void (*wrote)(const MtlcHost *host, const char *path);
    /* This time the stage is not pure after all. */
    void (*impure)(const MtlcHost *host);
};

#ifdef __cplusplus
}
#endif

#endif
