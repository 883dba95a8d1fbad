/* Growable bytes, and moving them to and from files. */
#include "base.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static char *buffer_room(Buffer *buffer, size_t size) {
    buffer->data = mem_reserve(buffer->data, &buffer->capacity, buffer->size + size + 1, 1);
    buffer->data[buffer->size] = '\0';
    return buffer->data + buffer->size;
}

static void buffer_commit(Buffer *buffer, size_t size) {
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

void buffer_add(Buffer *buffer, const void *bytes, size_t size) {
    char *room = buffer_room(buffer, size);
    if (size)
        memcpy(room, bytes, size);
    buffer_commit(buffer, size);
}

void buffer_vprintf(Buffer *buffer, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t size = length > 0 ? (size_t)length : 0;
    vsnprintf(buffer_room(buffer, size), size + 1, format, args);
    buffer_commit(buffer, size);
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buffer_vprintf(buffer, format, args);
    va_end(args);
}

void buffer_add_quoted(Buffer *buffer, const char *text) {
    buffer_add(buffer, "\"", 1);
    for (const char *at = text; *at; at++) {
        if (*at == '"' || *at == '\\')
            buffer_printf(buffer, "\\%c", *at);
        else if ((unsigned char)*at < 0x20 || *at == 0x7f)
            buffer_printf(buffer, "\\u%04x", (unsigned)*at);
        else
            buffer_add(buffer, at, 1);
    }
    buffer_add(buffer, "\"", 1);
}

const char *buffer_text(const Buffer *buffer) {
    return buffer->data ? buffer->data : "";
}

bool buffer_read_fd(Buffer *buffer, int fd, size_t limit) {
    enum { LEAST_ROOM = 1 << 12 };
    struct stat file;
    if (fstat(fd, &file) != 0)
        return false;
    size_t size = S_ISREG(file.st_mode) ? (size_t)file.st_size : 0;
    if (!S_ISREG(file.st_mode) && limit > STREAM_MAX_BYTES)
        limit = STREAM_MAX_BYTES;
    /* The spare byte lets the last read see the end without the buffer growing. */
    for (size_t wanted = size < LEAST_ROOM ? LEAST_ROOM : size + 1;
         size <= limit && buffer->size <= limit; wanted = 1) {
        char *room = buffer_room(buffer, wanted);
        size_t fits = buffer->capacity - buffer->size - 1, allowed = limit - buffer->size;
        ssize_t got = read(fd, room, fits <= allowed ? fits : allowed + 1);
        if (got == 0)
            return true;
        if (got > 0)
            buffer_commit(buffer, (size_t)got);
        else if (errno != EINTR)
            return false;
    }
    errno = EFBIG;
    return false;
}

const char *buffer_read_error(const Buffer *buffer, size_t limit) {
    static _Thread_local char text[80];
    if (errno != EFBIG)
        return strerror(errno);
    bool is_stream = buffer->size && limit > STREAM_MAX_BYTES;
    snprintf(text, sizeof(text), "it is over the limit of %zu MiB%s",
             (is_stream ? STREAM_MAX_BYTES : limit) >> 20, is_stream ? " for a pipe" : "");
    return text;
}

bool buffer_read_start(Buffer *buffer, const char *path, size_t size) {
    int fd = file_is_regular(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    ssize_t got = read(fd, buffer_room(buffer, size), size);
    buffer_commit(buffer, got > 0 ? (size_t)got : 0);
    return fd_close_after(fd, got >= 0);
}

bool fd_close_after(int fd, bool ok) {
    int error = errno;
    if (close(fd) != 0 && ok)
        return false;
    errno = error;
    return ok;
}

bool buffer_read_file(Buffer *buffer, const char *path, size_t limit) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && fd_close_after(fd, buffer_read_fd(buffer, fd, limit));
}

bool fd_write_all(int fd, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t put = write(fd, (const char *)bytes + done, size - done);
        if (put >= 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool file_create(const char *path, const void *bytes, size_t size) {
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return fd >= 0 && fd_close_after(fd, fd_write_all(fd, bytes, size));
}

bool file_is_regular(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

bool file_is_endless(const char *path) {
    /* Linux's numbers for /dev/zero, /dev/random and their kind, and for /dev/null among them. */
    enum { MEMORY_DEVICES = 1, NULL_DEVICE = 3 };
    struct stat file;
    return stat(path, &file) == 0 && S_ISCHR(file.st_mode) &&
           major(file.st_rdev) == MEMORY_DEVICES && minor(file.st_rdev) != NULL_DEVICE;
}

bool files_are_same(const char *path, const char *other) {
    struct stat a, b;
    return path && other && stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}
