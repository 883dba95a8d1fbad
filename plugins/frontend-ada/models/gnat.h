/* The data that GNAT's code and the models of its run time share, laid out as GNAT 12 does. */
#ifndef MTLC_ADA_GNAT_H
#define MTLC_ADA_GNAT_H

#include "model.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the names are libgnat's

typedef struct {
    int32_t first, last;
} Bounds;

/* An unconstrained String. */
typedef struct {
    char *characters;
    Bounds *bounds;
} String;

static inline size_t string_length(String text) {
    int64_t length = (int64_t)text.bounds->last - text.bounds->first + 1;
    return length < 0 ? 0 : (size_t)length;
}

void *__gnat_malloc(size_t size);
/* A copy on the secondary stack, as a function returns it. */
String __gnat_model_string(const char *characters, size_t length);

/* Set just before an exception is raised: the number of the `raise` in the program, or -1 where a
 * property has failed already. 0 stands for the models themselves. */
extern int __gnat_model_site;
/* Written by the front end: fails the property of the site. */
void __gnat_model_unhandled(int site);

// NOLINTEND(bugprone-reserved-identifier)

long write(int file, const void *bytes, size_t count);

#endif
