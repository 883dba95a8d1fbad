/* Functions of the C library that CBMC has no model of. Only emit-goto asks for these, and each is
 * copied into its callers, so that a fault in it has the line of the call. */
#include "model.h"

void *memcpy(void *to, const void *from, size_t size) __attribute__((nothrow));
size_t strlen(const char *text) __attribute__((nothrow));

typedef int Compare(const void *, const void *);

void qsort(void *elements, size_t count, size_t size, Compare *compare) {
    __mtlc_approximation("unsound", "qsort keeps equal elements in their order");
    char held[size ? size : 1];
    for (size_t sorted = 1; sorted < count; sorted++) {
        for (size_t i = sorted; i > 0; i--) {
            char *right = (char *)elements + i * size, *left = right - size;
            if (compare(left, right) <= 0)
                break;
            memcpy(held, left, size);
            memcpy(left, right, size);
            memcpy(right, held, size);
        }
    }
}

void *bsearch(const void *key, const void *elements, size_t count, size_t size, Compare *compare) {
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        char *element = (char *)elements + middle * size;
        int order = compare(key, element);
        if (!order)
            return element;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

void *memchr(const void *memory, int sought, size_t size) {
    const unsigned char *bytes = memory;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] == (unsigned char)sought)
            return (void *)&bytes[i];
    return NULL;
}

size_t strnlen(const char *text, size_t limit) {
    size_t length = 0;
    while (length < limit && text[length])
        length++;
    return length;
}

char *strndup(const char *text, size_t limit) {
    size_t length = strnlen(text, limit);
    char *copy = malloc(length + 1);
    if (copy) {
        memcpy(copy, text, length);
        copy[length] = 0;
    }
    return copy;
}

char *stpcpy(char *to, const char *from) {
    size_t length = strlen(from);
    return (char *)memcpy(to, from, length + 1) + length;
}

char *strstr(const char *text, const char *sought) {
    for (;; text++) {
        size_t same = 0;
        while (sought[same] && sought[same] == text[same])
            same++;
        if (!sought[same])
            return (char *)text;
        if (!text[same])
            return NULL;
    }
}

/* How many characters at the start are in the set, or how many are not. */
static size_t __mtlc_span(const char *text, const char *set, bool is_in) {
    size_t length = 0;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): that would be the program's fault
    for (; text[length]; length++) {
        const char *member = set;
        while (*member && *member != text[length])
            member++;
        if ((*member != 0) != is_in)
            break;
    }
    return length;
}

size_t strspn(const char *text, const char *set) {
    return __mtlc_span(text, set, true);
}

size_t strcspn(const char *text, const char *set) {
    return __mtlc_span(text, set, false);
}

char *strpbrk(const char *text, const char *set) {
    text += __mtlc_span(text, set, false);
    return *text ? (char *)text : NULL;
}

static char *__mtlc_next_token(char *text, const char *separators, char **rest) {
    char *token = text ? text : *rest;
    token += __mtlc_span(token, separators, true);
    *rest = token + __mtlc_span(token, separators, false);
    if (**rest)
        *(*rest)++ = 0;
    return *token ? token : NULL;
}

char *strtok_r(char *text, const char *separators, char **rest) {
    return __mtlc_next_token(text, separators, rest);
}

char *strtok(char *text, const char *separators) {
    static char *rest;
    return __mtlc_next_token(text, separators, &rest);
}

/* What sprintf leaves. The size includes the terminator. */
void __mtlc_write_text(char *to, size_t size) {
    if (size) {
        __VERIFIER_nondet_memory(to, size - 1);
        to[size - 1] = 0;
    }
}
