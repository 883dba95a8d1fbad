/* The user's test command, or the program itself: its words, and running it so that a miscompiled
 * program can do no more than fail. Builds have their limit here too. */
#include "trial.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define SLOWDOWN 5
#define SPARE_CPU_SECONDS 2
/* For a program that waits for ever, and so uses no processor time. */
#define SPARE_WALL_SECONDS 60
#define SPARE_BUILD_SECONDS 20
#define MAX_PRINTED_BYTES (256 << 20)

/* Reads one word, which has quotes and backslashes as in a shell. False after an error. */
static bool read_word(const char **text, const char *output, Buffer *word) {
    char quote = '\0';
    const char *at = *text;
    for (; *at && (quote || !strchr(" \t", *at)); at++) {
        if (*at == quote) {
            quote = '\0';
        } else if (!quote && strchr("'\"", *at)) {
            quote = *at;
        } else if (!quote && strchr("|&;<>`$\n", *at)) {
            return diag_error(NOWHERE,
                              "--test runs no shell, so '%c' would be plain text; quote it, "
                              "or name a script",
                              *at);
        } else if (text_starts_with(at, "{}")) {
            buffer_printf(word, "%s", output);
            at++;
        } else {
            at += *at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1])));
            buffer_add(word, at, 1);
        }
    }
    *text = at;
    return !quote || diag_error(NOWHERE, "--test has a %c that is never closed", quote);
}

const char **command_split(Pool *pool, const char *text, const char *output) {
    Strings words = {0};
    bool ok = true;
    while (ok && *(text += strspn(text, " \t"))) {
        Buffer word = {0};
        ok = read_word(&text, output, &word);
        VEC_PUSH(words, pool_printf(pool, "%s", buffer_text(&word)));
        free(word.data);
    }
    ok = ok && (words.count || diag_error(NOWHERE, "--test names no command"));
    VEC_PUSH(words, NULL);
    pool_adopt(pool, words.items);
    return ok ? words.items : NULL;
}

/* ---- The program without a test -------------------------------------------------------------- */

typedef struct {
    const char **words;
    const char *input, *directory; /* or "" */
    const char *streams[2];        /* files for what it prints */
} Command;

static const OptionValue *measure_option(const Run *run, const char *name) {
    static const char *const no_items[] = {NULL};
    static const OptionValue absent = {.text = "", .list = no_items};
    for (size_t i = run->steps.count; i-- > 0;) {
        const Step *step = run->steps.items[i];
        if (step->observer && step->form_out == form_builtin("program") && options_find(step, name))
            return options_find(step, name);
    }
    return &absent;
}

static void put_words(Buffer *fields, const OptionValue *option) {
    for (const char *const *word = option->list; word && *word; word++)
        fields_put_text(fields, *word);
}

bool command_save_recipe(Bisector *bisector) {
    Order *order = &bisector->order;
    Buffer fields = {0};
    fields_put_text(&fields, measure_option(bisector->run, "stdin")->text);
    fields_put_text(&fields, measure_option(bisector->run, "directory")->text);
    put_words(&fields, measure_option(bisector->run, "runner"));
    fields_put_text(&fields, order->output);
    put_words(&fields, measure_option(bisector->run, "arguments"));
    SET_FIELD(order->recipe, pool_printf(&bisector->pool, "%s.recipe", order->log));
    bool ok = file_create(order->recipe, fields.data, fields.size) ||
              diag_error(NOWHERE, "cannot write '%s': %s", order->recipe, strerror(errno));
    free(fields.data);
    return ok;
}

const char *command_stream_path(Pool *pool, const Order *order, size_t stream) {
    return pool_printf(pool, "%s.printed-%zu", order->log, stream);
}

static Command read_recipe(Pool *pool, const Order *order) {
    Buffer file = {0};
    buffer_read_file(&file, order->recipe, SIZE_MAX);
    pool_adopt(pool, file.data);
    Fields fields = fields_of((MtlcBytes){buffer_text(&file), file.size});
    Command command = {
        .streams = {command_stream_path(pool, order, 0), command_stream_path(pool, order, 1)}};
    command.input = fields_get_text(&fields);
    command.directory = fields_get_text(&fields);
    Strings words = {0};
    do
        VEC_PUSH(words, fields_get_text(&fields));
    while (fields_remain(&fields));
    VEC_PUSH(words, NULL);
    command.words = pool_adopt(pool, words.items);
    return command;
}

/* ---- Running --------------------------------------------------------------------------------- */

static void set_limit(int resource, rlim_t value) {
    setrlimit(resource, &(struct rlimit){value, value});
}

/* Leaves the hard limit, so that a child can raise this one again. */
static void set_soft_cpu_limit(double seconds) {
    struct rlimit cpu;
    getrlimit(RLIMIT_CPU, &cpu);
    cpu.rlim_cur = (rlim_t)fmin(seconds, (double)cpu.rlim_max);
    setrlimit(RLIMIT_CPU, &cpu);
}

static void on_alarm(int number) {
    (void)number;
    raise(SIGXCPU);
}

void command_limit_build(const Order *order) {
    double seconds = ceil(order->build_limit);
    set_soft_cpu_limit(seconds);
    set_limit(RLIMIT_CORE, 0);
    signal(SIGALRM, on_alarm);
    alarm((unsigned)fmin(SLOWDOWN * seconds + SPARE_BUILD_SECONDS, INT_MAX));
}

static bool redirect(int fd, const char *path, int flags) {
    int opened = open(path, flags | O_CLOEXEC, 0600);
    return opened >= 0 && dup2(opened, fd) >= 0;
}

/* Says on standard error why the command did not start, and prints nothing else there. */
static _Noreturn void become_command(const Command *command, const Order *order, bool capture) {
    int complaints = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    set_limit(RLIMIT_CORE, 0);
    if (order->symptom.seconds > 0) {
        double seconds = SLOWDOWN * order->symptom.seconds + SPARE_CPU_SECONDS;
        /* A project's compilations are far slower with optimization, and have a build's limit. */
        if (order->project)
            set_soft_cpu_limit(seconds);
        else
            set_limit(RLIMIT_CPU, (rlim_t)seconds);
        if (capture)
            set_limit(RLIMIT_FSIZE, MAX_PRINTED_BYTES);
        alarm((unsigned)(4 * SLOWDOWN * order->symptom.seconds) + SPARE_WALL_SECONDS);
    }
    if ((!*command->input || redirect(STDIN_FILENO, command->input, O_RDONLY)) &&
        redirect(STDOUT_FILENO, command->streams[0], O_WRONLY | O_CREAT | O_TRUNC) &&
        redirect(STDERR_FILENO, command->streams[1], O_WRONLY | O_CREAT | O_TRUNC) &&
        (!*command->directory || chdir(command->directory) == 0))
        execvp(command->words[0], (char *const *)command->words);
    const char *why = strerror(errno);
    fd_write_all(complaints, why, strlen(why));
    _exit(EXIT_FAILURE);
}

static void end_group(int number) {
    (void)number;
    kill(0, SIGKILL);
}

/* This process leads a group of its own, and whatever the command leaves running ends with it. */
int command_supervise(Pool *pool, const char *test, const Order *order) {
    Command command = test ? (Command){command_split(pool, test, order->output),
                                       "",
                                       "",
                                       {"/dev/null", "/dev/null"}}
                           : read_recipe(pool, order);
    if (!command.words)
        return EXIT_FAILURE;
    setpgid(0, 0);
    signal(SIGTERM, end_group);
    pid_t child = fork();
    if (child == 0)
        become_command(&command, order, !test);
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        diag_relay(strerror(errno));
        return EXIT_FAILURE;
    }
    signal(SIGTERM, SIG_IGN);
    kill(0, SIGTERM);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
