/* Questions about strings and paths. None of them touches the file system. */
#include "base.h"

#include <string.h>

bool text_equals(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

const char *text_after_mark(const char *text) {
    static const char utf8[] = "\xef\xbb\xbf";
    if (text_starts_with(text, "\xff\xfe") || text_starts_with(text, "\xfe\xff"))
        return NULL;
    return text_starts_with(text, utf8) ? text + strlen(utf8) : text;
}

bool words_contain(const char *words, const char *word) {
    size_t length = strlen(word);
    while (*(words += strspn(words, " "))) {
        size_t span = strcspn(words, " ");
        if (span == length && memcmp(words, word, length) == 0)
            return true;
        words += span;
    }
    return false;
}

bool list_contains(const char *const *list, const char *text) {
    for (; *list; list++)
        if (text_equals(*list, text))
            return true;
    return false;
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size) {
    /* FNV-1a, then a shift and multiply so that the last byte reaches the high bits too. */
    uint64_t hash = seed ^ 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
    hash = (hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 29);
}

const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path) {
    const char *dot = strrchr(path_base(path), '.');
    return dot ? dot : "";
}

const char *path_ending(const char *path) {
    for (const char *at = strstr(path_base(path), ".so."); at; at = strstr(at + 1, ".so."))
        if (!at[3 + strspn(at + 3, ".0123456789")])
            return ".so";
    const char *extension = path_extension(path);
    return extension[strspn(extension, ".0123456789")] ? extension : "";
}

const char *path_directory(Pool *pool, const char *path) {
    int length = (int)(path_base(path) - path);
    return length ? pool_printf(pool, "%.*s", length > 1 ? length - 1 : 1, path) : ".";
}

const char *path_resolve(Pool *pool, const char *directory, const char *path) {
    if (path[0] == '/' || text_equals(directory, "."))
        return path;
    while (text_starts_with(path, "./") && path[2] != '/')
        path += 2;
    return pool_printf(pool, "%s%s%s", directory, text_ends_with(directory, "/") ? "" : "/", path);
}
