/* The commands that clang's driver would run, and running those that involve no IR. */
#include "call.h"
#include "cc.h"
#include "cleanup.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CLANG MTLC_LLVM_BIN_DIR "/clang"

/* What the front end assumes too, so that -E sees the same macros as -c. */
static void add_defaults(Cc *cc, Strings *words) {
    Run *survey = cc->survey;
    const char *target = pairs_get(&survey->settings, MTLC_SETTING_TARGET);
    cc->tools.target_initialize(target ? target : "");
    VEC_PUSH(*words, "--start-no-unused-arguments");
    if (target)
        VEC_PUSH(*words, pool_printf(&cc->pool, "--target=%s", target));
    const char *level = pairs_get(&survey->settings, SETTING_LEVEL_FLAG);
    VEC_PUSH(*words, level ? level : "-O2");
    VEC_PUSH(*words, "-fuse-ld=lld");
    Call call = {.kind = CALL_FORM, .run = survey, .step = survey->steps.items[0]};
    call_begin(&call);
    cc->tools.driver_add_processor(&call.host, &cc->pool, words);
    call_end(&call);
    for (const char **flag = survey->flags; *flag; flag++)
        VEC_PUSH(*words, *flag);
    VEC_PUSH(*words, "--end-no-unused-arguments");
}

static void on_word(void *context, size_t command, const char *word) {
    Cc *cc = context;
    if (command == cc->jobs.count)
        VEC_PUSH(cc->jobs, (Job){0});
    VEC_PUSH(cc->jobs.items[command].words, pool_adopt(&cc->pool, text_copy(word)));
}

static void on_diagnostics(void *context, const char *text) {
    Cc *cc = context;
    if (!*text)
        return;
    diag_relay(text);
    /* The cache would not repeat this. */
    cc->recall = NULL;
}

static bool flush(const Cc *cc) {
    return cc->tools.shim_flush() ||
           diag_error(NOWHERE, "cannot write to standard output: %s", strerror(errno));
}

/* The driver names its temporary files by TMPDIR, and ours go however the process ends. */
static bool ask_driver(Cc *cc, const Strings *words) {
    const char *before = getenv("TMPDIR");
    before = before ? pool_adopt(&cc->pool, text_copy(before)) : NULL;
    const char *scratch = cleanup_scratch_folder(&cc->pool);
    if (scratch)
        setenv("TMPDIR", scratch, true);
    bool ok = cc->tools.shim_driver_plan(NULL, words->items, words->count, true, on_word,
                                         on_diagnostics, cc);
    ok &= flush(cc);
    if (before)
        setenv("TMPDIR", before, true);
    else
        unsetenv("TMPDIR");
    return ok;
}

const char *job_value(const Job *job, const char *flag) {
    for (size_t i = 0; i + 1 < job->words.count; i++)
        if (text_equals(job->words.items[i], flag))
            return job->words.items[i + 1];
    return NULL;
}

/* Whether the job only has a tool print something about itself, as -Wl,--version does. */
static bool is_question(const Cc *cc, const Job *job) {
    const char *const *words = job->words.items;
    return list_contains(words, "--version") || list_contains(words, "--help") ||
           ((list_contains(words, "-v") || list_contains(words, "-V")) &&
            !arguments_find(cc, "<input>"));
}

static Goal goal_of(const Cc *cc, const Job *job) {
    static const struct {
        const char *action;
        Goal goal;
    } actions[] = {{"-emit-obj", GOAL_OBJECT},
                   {"-S", GOAL_ASSEMBLY},
                   {"-emit-llvm", GOAL_IR},
                   {"-emit-llvm-bc", GOAL_BITCODE},
                   {"-emit-pch", GOAL_NONE}};
    const char *mode = job->words.items[1];
    if (!text_starts_with(mode, "-cc1")) {
        bool is_last = job == &cc->jobs.items[cc->jobs.count - 1];
        /* `ld -r` makes no program, so there is nothing for the steps after `link`. */
        bool links = is_last && !arguments_find(cc, "-c") && !arguments_find(cc, "-r");
        return links && !is_question(cc, job) ? GOAL_LINK : GOAL_NONE;
    }
    Goal goal = GOAL_NONE;
    for (size_t i = 0; i < job->words.count && text_equals(mode, "-cc1"); i++)
        for (size_t j = 0; j < COUNT_OF(actions); j++)
            if (text_equals(job->words.items[i], actions[j].action))
                goal = actions[j].goal;
    return goal;
}

/* The driver gives jobs in the order of their files. `*next` is the first argument not yet used. */
static const Argument *source_of(const Cc *cc, const Job *job, size_t *next) {
    if (job > cc->jobs.items && text_equals(job[-1].output, job->input) &&
        !text_equals(job->input, "-"))
        return job[-1].source;
    for (size_t i = *next; i < cc->arguments.count; i++) {
        const Argument *argument = &cc->arguments.items[i];
        if (argument->role == ROLE_FILE && text_equals(argument->value, job->input)) {
            *next = i + 1;
            return argument;
        }
    }
    return NULL;
}

static bool understand_jobs(Cc *cc) {
    for (size_t i = 0, next = 0; i < cc->jobs.count; i++) {
        Job *job = &cc->jobs.items[i];
        job->input = job->words.items[job->words.count - 1];
        VEC_PUSH(job->words, NULL);
        job->words.count--;
        job->output = job_value(job, "-o");
        job->goal = goal_of(cc, job);
        if (job->goal == GOAL_LINK)
            continue;
        job->source = source_of(cc, job, &next);
        if (job->goal != GOAL_NONE && !(job->source && text_equals(job->source->value, job->input)))
            return diag_error(NOWHERE,
                              "clang would compile '%s' in several rounds, as for -save-temps or "
                              "offloading, and a pipeline takes a file once",
                              job->source ? job->source->value : job->input);
    }
    return true;
}

bool jobs_plan(Cc *cc) {
    Strings words = {0};
    VEC_PUSH(words, CLANG);
    if (cc->is_cxx)
        VEC_PUSH(words, "--driver-mode=g++");
    add_defaults(cc, &words);
    for (size_t i = 0; i < cc->arguments.count; i++)
        if (cc->arguments.items[i].role != ROLE_OURS)
            arguments_add_words(cc, &cc->arguments.items[i], &words);
    /* An option that lacks its value is no argument, and the driver must see it to say so. */
    for (size_t i = 0; cc->arguments.count == 0 && i < cc->words.count; i++)
        VEC_PUSH(words, cc->words.items[i]);
    bool ok = ask_driver(cc, &words) && understand_jobs(cc);
    free(words.items);
    return ok;
}

bool jobs_check_outputs(Cc *cc) {
    static const char *const flags[] = {"-o", "-dependency-file", "-serialize-diagnostic-file"};
    Reads *reads = cc->survey->reads;
    reads_clear(reads);
    for (char **word = cc->argv + 1; *word; word++)
        if (**word == '@')
            reads_add(reads, *word + 1);
    for (size_t i = 0; i < cc->arguments.count; i++)
        if (cc->arguments.items[i].role == ROLE_FILE)
            reads_add(reads, cc->arguments.items[i].value);
    for (size_t i = 0; i < cc->jobs.count; i++) {
        for (size_t j = 0; j < COUNT_OF(flags); j++) {
            const char *path = job_value(&cc->jobs.items[i], flags[j]);
            if (path && file_is_regular(path) && !output_check_path(cc->survey, path))
                return false;
        }
    }
    return true;
}

/* As clang prints it, since CMake and libtool read the linker's folders and libraries from this. */
void job_print(const Job *job) {
    Buffer line = {0};
    for (size_t i = 0; i < job->words.count; i++) {
        const char *word = job->words.items[i];
        buffer_add(&line, " ", 1);
        if (i == 0 || strpbrk(word, " \"\\$"))
            buffer_add_quoted(&line, word);
        else
            buffer_printf(&line, "%s", word);
    }
    buffer_printf(&line, "\n");
    diag_relay(line.data);
    free(line.data);
}

const char *scratch_create(Cc *cc, const char *name, MtlcBytes bytes) {
    const char *folder = cleanup_scratch_folder(&cc->pool);
    const char *path = folder ? path_resolve(&cc->pool, folder, name) : NULL;
    if (path && file_create(path, bytes.data, bytes.size))
        return path;
    diag_error(NOWHERE, "cannot create a file in '%s': %s", cleanup_temp_root(), strerror(errno));
    return NULL;
}

static bool read_standard_input(Buffer *bytes) {
    return buffer_read_fd(bytes, STDIN_FILENO, INPUT_MAX_BYTES) ||
           diag_error(NOWHERE, "cannot read standard input: %s",
                      buffer_read_error(bytes, INPUT_MAX_BYTES));
}

const char *job_input_file(Cc *cc, const Job *job) {
    if (!text_equals(job->input, "-"))
        return job->input;
    Buffer read = {0}, text = {0};
    if (!read_standard_input(&read)) {
        free(read.data);
        return NULL;
    }
    const char *language = job_value(job, "-x"), *start = buffer_text(&read);
    bool is_ir = text_equals(language, "ir");
    if (language && !is_ir && text_after_mark(start)) {
        start = text_after_mark(start);
        buffer_printf(&text, text_ends_with(language, "cpp-output") ? "# 1 \"<stdin>\"\n"
                                                                    : "#line 1 \"<stdin>\"\n");
    }
    buffer_add(&text, start, read.size - (size_t)(start - buffer_text(&read)));
    const char *path = scratch_create(cc, is_ir ? "stdin.ll" : "stdin",
                                      (MtlcBytes){buffer_text(&text), text.size});
    free(read.data);
    free(text.data);
    return path;
}

/* The survey's run learns which files clang reads. */
static bool run_compiler(const Cc *cc, const char *const *words, size_t count) {
    Call call = {.kind = CALL_FORM, .run = cc->survey, .step = cc->survey->steps.items[0]};
    call_begin(&call);
    bool ok = cc->tools.shim_run_compiler(&call.host, words, count);
    call_end(&call);
    return ok;
}

/* Compiles to a new bitcode file. Later words win over earlier ones, but for the input. */
static const char *compile_round(Cc *cc, const Job *job, const char *bitcode, Strings changes) {
    const char *name = pool_printf(&cc->pool, "%.128s.bc", path_base(job->input));
    const char *output = scratch_create(cc, name, (MtlcBytes){"", 0});
    Strings words = {0};
    for (size_t i = 2; i + 1 < job->words.count; i++) {
        const char *word = job->words.items[i];
        if (word == job->output)
            VEC_PUSH(words, output);
        else if (bitcode && words_contain("-dependency-file -x", word))
            i++;
        else
            VEC_PUSH(words,
                     words_contain("-emit-obj -S -emit-llvm", word) ? "-emit-llvm-bc" : word);
    }
    for (size_t i = 0; i < changes.count; i++)
        VEC_PUSH(words, changes.items[i]);
    VEC_PUSH(words, bitcode ? bitcode : job->input);
    bool ok = output && run_compiler(cc, words.items, words.count);
    free(words.items);
    return ok ? output : NULL;
}

/* The first round gives the IR of the level that was asked for. At -O0, the second runs no passes
 * but those that the flags add. */
const char *job_instrument(Cc *cc, const Job *job, const Strings *extra) {
    Strings first = {0};
    for (size_t i = 0; i < extra->count; i++)
        VEC_PUSH(first, extra->items[i]);
    VEC_PUSH(first, "-disable-llvm-passes");
    const char *plain = compile_round(cc, job, NULL, first);
    free(first.items);
    return plain ? compile_round(cc, job, plain, pool_split_strings(&cc->pool, "-O0 -x ir", " "))
                 : NULL;
}

/* Clang would read a pipe that never ends until memory ran out. */
static bool bound_standard_input(Cc *cc) {
    Buffer bytes = {0};
    const char *copy = read_standard_input(&bytes)
                           ? scratch_create(cc, "stdin", (MtlcBytes){bytes.data, bytes.size})
                           : NULL;
    free(bytes.data);
    return copy && freopen(copy, "r", stdin);
}

static bool run_in_process(Cc *cc, const Job *job) {
    if (text_equals(job->input, "-") && !bound_standard_input(cc))
        return false;
    /* Clang takes a closed pipe for a fatal error, unless the signal ends it first. */
    signal(SIGPIPE, SIG_DFL);
    bool ok = run_compiler(cc, job->words.items + 2, job->words.count - 2);
    ok &= flush(cc);
    signal(SIGPIPE, SIG_IGN);
    return ok;
}

static bool run_as_child(Cc *cc, Job *job) {
    const char **words = job->words.items;
    if (text_equals(words[job->words.count - 1], "-") &&
        !(words[job->words.count - 1] = job_input_file(cc, job)))
        return false;
    Buffer printed = {0};
    double cpu = 0;
    int status = cleanup_run_child(words, &printed, &cpu);
    if (status < 0)
        diag_error(NOWHERE, "cannot run '%s': %s", words[0], strerror(errno));
    bool ok = status == 0;
    if (is_question(cc, job))
        ok &= output_to_stdout((MtlcBytes){buffer_text(&printed), printed.size});
    else
        on_diagnostics(cc, buffer_text(&printed));
    if (status > 0 && WIFSIGNALED(status))
        diag_error(NOWHERE, "'%s' was killed (%s)", words[0], strsignal(WTERMSIG(status)));
    free(printed.data);
    return ok;
}

static bool deliver(const Cc *cc, const char *result, const char *path) {
    Buffer bytes = {0};
    bool ok = (buffer_read_file(&bytes, result, SIZE_MAX) ||
               diag_error(NOWHERE, "cannot read '%s': %s", result, strerror(errno))) &&
              (!file_is_regular(path) || output_check_path(cc->survey, path)) &&
              output_replace(path, (MtlcBytes){bytes.data, bytes.size}, access(result, X_OK) == 0);
    free(bytes.data);
    return ok;
}

/* The tool writes scratch files, so that its outputs are replaced as a pipeline's are. Only clang
 * in this process has standard output, since all that a child prints is taken for diagnostics. */
bool job_run(Cc *cc, Job *job) {
    const char **words = job->words.items;
    bool in_process = text_equals(words[1], "-cc1");
    const char *const paths[] = {job->output, job_value(job, "-dependency-file")};
    const char *results[COUNT_OF(paths)] = {0};
    for (size_t i = 0; i < COUNT_OF(paths) && !is_question(cc, job); i++)
        for (size_t j = 1; j < job->words.count; j++)
            if (words[j] == paths[i] && !(in_process && text_equals(paths[i], "-")) &&
                !(words[j] = results[i] = scratch_create(cc, "out", (MtlcBytes){"", 0})))
                return false;
    bool ok = in_process ? run_in_process(cc, job) : run_as_child(cc, job);
    for (size_t i = 0; ok && i < COUNT_OF(paths); i++)
        ok = !results[i] || deliver(cc, results[i], paths[i]);
    return ok;
}
