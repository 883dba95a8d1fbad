/* A client of GNU make's jobserver. The process is one job; each further thread that works needs a
 * token, which is a byte taken from a pipe and later put back as it was. */
#include "cc.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Our own opening of the pipe, so that it can be non-blocking without changing make's. */
static int server = -1;
/* How many tokens are held, by their byte. */
static atomic_int held[UCHAR_MAX + 1];

static bool token_take(void) {
    unsigned char token = 0;
    if (read(server, &token, 1) != 1)
        return false;
    held[token]++;
    return true;
}

/* False if none is held. Safe in a signal handler. */
static bool token_return(void) {
    for (size_t i = 0; i < COUNT_OF(held); i++) {
        for (int count = held[i]; count > 0;) {
            unsigned char token = (unsigned char)i;
            if (atomic_compare_exchange_weak(&held[i], &count, count - 1))
                return fd_write_all(server, &token, 1);
        }
    }
    return false;
}

static void token_give(void) {
    token_return();
}

static void tokens_give_all(void) {
    while (token_return())
        continue;
}

static bool is_pipe(int fd, struct stat *file) {
    return fd > STDERR_FILENO && fstat(fd, file) == 0 && S_ISFIFO(file->st_mode);
}

/* Up to version 4.3, make names its descriptors to every recipe but closes them for most. The
 * numbers may then belong to something else, so they must be the two ends of one pipe. */
static int open_server(Pool *pool, const char *address) {
    struct stat file, other;
    if (text_starts_with(address, "fifo:")) {
        address += strlen("fifo:");
    } else {
        char *rest = NULL;
        int reading = (int)strtol(address, &rest, 10);
        int writing = *rest == ',' ? (int)strtol(rest + 1, NULL, 10) : -1;
        if (reading == writing || !is_pipe(reading, &file) || !is_pipe(writing, &other) ||
            file.st_ino != other.st_ino)
            return -1;
        address = pool_printf(pool, "/proc/self/fd/%d", reading);
    }
    if (stat(address, &file) != 0 || !S_ISFIFO(file.st_mode))
        return -1;
    return open(address, O_RDWR | O_NONBLOCK | O_CLOEXEC);
}

/* The next word of MAKEFLAGS, where a backslash quotes a character. NULL at the end. */
static const char *next_word(Pool *pool, const char **at) {
    Buffer word = {0};
    for (bool quoted = false; **at && (quoted || **at != ' ' || !word.size); ++*at) {
        if (quoted || (**at != '\\' && **at != ' '))
            buffer_add(&word, *at, 1);
        quoted = !quoted && **at == '\\';
    }
    return pool_adopt(pool, word.data);
}

size_t jobserver_connect(size_t cores) {
    Pool pool = {0};
    const char *flags = getenv("MAKEFLAGS"), *address = NULL;
    bool serial = false;
    /* Variables follow "--". */
    for (const char *word;
         flags && (word = next_word(&pool, &flags)) && !text_equals(word, "--");) {
        if (text_starts_with(word, "--jobserver-auth=") ||
            text_starts_with(word, "--jobserver-fds="))
            address = strchr(word, '=') + 1;
        serial |= text_equals(word, "-j1");
    }
    if (address)
        server = open_server(&pool, address);
    pool_destroy(&pool);
    if (server >= 0)
        signals_before_ending(tokens_give_all);
    return server < 0 && (address || serial) ? 1 : cores;
}

void jobserver_govern(Run *run) {
    if (server >= 0) {
        run->slot_take = token_take;
        run->slot_give = token_give;
    }
}
