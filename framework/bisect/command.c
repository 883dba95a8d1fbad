/* The user's test command: its words, and running it so that a miscompiled program can do no more
 * than fail. */
#include "trial.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define SLOWDOWN 5
#define SPARE_CPU_SECONDS 2
/* For a program that waits for ever, and so uses no processor time. */
#define SPARE_WALL_SECONDS 60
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

static void set_limit(int resource, rlim_t value) {
    setrlimit(resource, &(struct rlimit){value, value});
}

/* Says on standard error why the command did not start, and prints nothing else there. */
static _Noreturn void become_command(const char **words, const Order *order, bool capture) {
    int complaints = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    int printed =
        capture ? open(order->log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600) : nowhere;
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    set_limit(RLIMIT_CORE, 0);
    if (order->symptom.seconds > 0) {
        set_limit(RLIMIT_CPU, (rlim_t)(SLOWDOWN * order->symptom.seconds) + SPARE_CPU_SECONDS);
        if (capture)
            set_limit(RLIMIT_FSIZE, MAX_PRINTED_BYTES);
        alarm((unsigned)(4 * SLOWDOWN * order->symptom.seconds) + SPARE_WALL_SECONDS);
    }
    if (nowhere >= 0 && printed >= 0 && dup2(printed, STDOUT_FILENO) >= 0 &&
        dup2(nowhere, STDERR_FILENO) >= 0)
        execvp(words[0], (char *const *)words);
    const char *why = strerror(errno);
    fd_write_all(complaints, why, strlen(why));
    _exit(EXIT_FAILURE);
}

static void end_group(int number) {
    (void)number;
    kill(0, SIGKILL);
}

/* This process leads a group of its own, and whatever the command leaves running ends with it. */
int command_supervise(const char **words, const Order *order, bool capture) {
    setpgid(0, 0);
    signal(SIGTERM, end_group);
    pid_t child = fork();
    if (child == 0)
        become_command(words, order, capture);
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        diag_relay(strerror(errno));
        return EXIT_FAILURE;
    }
    signal(SIGTERM, SIG_IGN);
    kill(0, SIGTERM);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
