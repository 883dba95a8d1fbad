/* Crashes and interruptions. Handlers use only calls that are safe in one.
 *
 * After a crash the process replaces itself with a fresh copy that has REPLAY_VARIABLE set to
 * "RUN:STEP:MODULE", where RUN counts the process's runs. That copy writes the reproducer and exits
 * with code 4. */
#include "call.h"
#include "cleanup.h"
#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define REPLAY_VARIABLE "MTLC_REPLAY"
#define HANDLER_STACK_BYTES (256 << 10)

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU};

static char **own_argv;
static char **replay_environment;
static char replay_entry[512];
static size_t run_number;
static void (*ending_hook)(void);
static bool is_replay, on_terminal;
static atomic_bool exit_expected, ending;

static void say(const char *text) {
    fd_write_all(STDERR_FILENO, text, strlen(text));
}

/* Only the first thread to come here goes on. */
static void begin_ending(void) {
    if (atomic_exchange(&ending, true))
        for (;;)
            pause();
    cleanup_all();
    if (ending_hook)
        ending_hook();
    if (on_terminal)
        say("\r\033[K");
}

static void on_stop(int number) {
    begin_ending();
    signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    raise(number);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
}

/* Writes "NUMBER:" at `end`, and returns the new end. */
static char *add_field(char *end, size_t number) {
    char digits[24];
    char *first = digits + sizeof(digits) - 1;
    *first = '\0';
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return stpcpy(stpcpy(end, first), ":");
}

static void start_replay(const Call *call) {
    if (!own_argv || strlen(call->module_id) > sizeof(replay_entry) / 2)
        return;
    char *end = stpcpy(replay_entry, REPLAY_VARIABLE "=");
    stpcpy(add_field(add_field(end, run_number), call->step_index), call->module_id);
    execve("/proc/self/exe", own_argv, replay_environment);
}

static _Noreturn void crash(const char *how) {
    const Call *call = call_current() ? call_current() : call_suspect();
    const char *plugin = loader_now_opening();
    begin_ending();
    if (is_replay) {
        say("note: no reproducer was written: an earlier step crashed when it was run again\n");
        _exit(EXIT_CRASHED);
    }
    say(program_invocation_short_name);
    say(plugin ? ": error: plugin '" : call ? ": error: stage '" : ": error: mtlc itself");
    if (plugin || call) {
        say(plugin ? plugin : call->step->plugin->stage.name);
        say("'");
    }
    say(" crashed (");
    say(how);
    say(plugin ? ") while it was being loaded" : ")");
    if (!plugin && call && call->kind == CALL_RUN) {
        say(" in step '");
        say(call->step->id);
        say("' on ");
        say(call->module_name);
        say("\n");
        start_replay(call);
    } else {
        say("\n");
    }
    _exit(plugin ? EXIT_USAGE : EXIT_CRASHED);
}

static void on_crash(int number) {
    crash(sigdescr_np(number));
}

static void on_exit_call(void) {
    if (!exit_expected)
        crash("it called exit");
}

void signals_before_ending(void (*hook)(void)) {
    ending_hook = hook;
}

void signals_expect_exit(void) {
    exit_expected = true;
}

/* A stack of its own lets the handler run after a stack overflow. */
typedef struct {
    stack_t before;
    char bytes[HANDLER_STACK_BYTES];
} HandlerStack;

static void *handler_stack_enter(void) {
    HandlerStack *stack = malloc(sizeof(*stack));
    if (stack)
        sigaltstack(&(stack_t){.ss_sp = stack->bytes, .ss_size = sizeof(stack->bytes)},
                    &stack->before);
    /* The latest handler runs first: this one must come before the destructors of the libraries
     * that the plugins loaded, which other threads are still using. */
    atexit(on_exit_call);
    return stack;
}

static void handler_stack_leave(void *state) {
    HandlerStack *stack = state;
    if (stack)
        sigaltstack(&stack->before, NULL);
    free(stack);
}

static void prepare_replay(Run *run) {
    static char wanted[sizeof(replay_entry)];
    const char *value = getenv(REPLAY_VARIABLE);
    if (value && strchr(value, ':') != strrchr(value, ':')) {
        is_replay = true;
        snprintf(wanted, sizeof(wanted), "%s", value);
        unsetenv(REPLAY_VARIABLE);
        diag_silence();
        if (!freopen("/dev/null", "w", stdout))
            _exit(EXIT_CRASHED);
    }
    char *rest = NULL;
    if (++run_number == strtoul(wanted, &rest, 10) && *rest == ':') {
        run->replay.step = strtoul(rest + 1, &rest, 10);
        run->replay.module_id = *rest ? rest + 1 : rest;
    }
    free(replay_environment);
    size_t count = 0;
    while (environ[count])
        count++;
    replay_environment = mem_alloc(count + 2, sizeof(char *));
    replay_environment[0] = replay_entry;
    memcpy(replay_environment + 1, environ, count * sizeof(char *));
}

static void handle(int number, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK}, before;
    sigfillset(&action.sa_mask);
    /* Under nohup, or in a shell's background job, what was ignored stays ignored. */
    sigaction(number, NULL, &before);
    if (handler != on_stop || before.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

/* A file that was opened in a closed stream's place would get what is written to that stream. Its
 * stand-in is open the other way round, so that using it still fails. */
static void hold_closed_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd ? O_RDONLY : O_WRONLY) < 0)
            return;
}

void signals_install(Run *run, char **argv) {
    static void *main_stack;
    hold_closed_streams();
    own_argv = argv;
    on_terminal = diag_is_terminal();
    prepare_replay(run);
    run->thread_enter = handler_stack_enter;
    run->thread_leave = handler_stack_leave;
    if (!main_stack)
        main_stack = handler_stack_enter();

    for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
        handle(crash_signals[i], on_crash);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        handle(stop_signals[i], on_stop);
    /* These come back from write() as errors instead. */
    handle(SIGPIPE, SIG_IGN);
    handle(SIGXFSZ, SIG_IGN);
    handle(SIGCHLD, SIG_DFL);

    /* A replay inherits the mask of the handler that started it. */
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
}
