/* The data that GNAT's code and the models of its run time share, laid out as GNAT 12 does. */
#ifndef MTLC_ADA_GNAT_H
#define MTLC_ADA_GNAT_H

#include "model.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the names are libgnat's

typedef uint8_t Boolean;

typedef struct {
    int32_t first, last;
} Bounds;

/* An unconstrained String. As a parameter it is spelt out, the way the front end passes it. */
typedef struct {
    char *characters;
    Bounds *bounds;
} String;

static inline size_t string_length(const Bounds *bounds) {
    int64_t length = (int64_t)bounds->last - bounds->first + 1;
    return length < 0 ? 0 : (size_t)length;
}

void *__gnat_malloc(size_t size);
/* Room on the secondary stack, where a function returns a String. */
String __gnat_model_string(size_t length);

/* Ends any line of Ada.Text_IO that is still open. */
void __gnat_model_close_files(void);

/* Set just before an exception is raised: the number of the `raise` in the program, or -1 where a
 * property has failed already. 0 stands for the models themselves. */
extern int __gnat_model_site;
/* Written by the front end: fails the property of the site. */
void __gnat_model_unhandled(int site);

// NOLINTEND(bugprone-reserved-identifier)

_Noreturn void exit(int status);

/* `file` is 1 or 2. */
static inline void put_bytes(int file, const void *bytes, size_t count) {
    extern struct _IO_FILE *stdout, *stderr; // NOLINT(bugprone-reserved-identifier)
    size_t stream_write(const void *, size_t, size_t, struct _IO_FILE *) __asm__("fwrite");
    stream_write(bytes, 1, count, file == 1 ? stdout : stderr);
}

#endif
