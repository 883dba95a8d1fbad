/* Preloaded, this stands a software counter in for the processor's count of instructions, which
 * virtual machines often lack. It counts page faults, which are as much the child's own. With
 * NO_COUNTER set there is no counter at all. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>

long syscall(long number, ...) {
    enum { MOST = 6 };
    void *words[MOST];
    va_list args;
    va_start(args, number);
    for (int i = 0; i < MOST; i++)
        words[i] = va_arg(args, void *);
    va_end(args);
    struct perf_event_attr *event = number == SYS_perf_event_open ? words[0] : NULL;
    if (event && getenv("NO_COUNTER")) {
        errno = ENOENT;
        return -1;
    }
    if (event && event->type == PERF_TYPE_HARDWARE && event->config == PERF_COUNT_HW_INSTRUCTIONS) {
        event->type = PERF_TYPE_SOFTWARE;
        event->config = PERF_COUNT_SW_PAGE_FAULTS;
    }
    long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
