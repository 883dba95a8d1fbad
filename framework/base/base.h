/* Memory, growable arrays, text and paths: the plumbing that the host and the stages share.
 * Running out of memory ends the process, as it does inside LLVM. */
#ifndef MTLC_BASE_H
#define MTLC_BASE_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Zeroed, never NULL; release with free(). */
void *mem_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *mem_reserve(void *items, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));

/* A growable array. Start it at {0} and free() its items. */
#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }
#define VEC_PUSH(vec, ...)                                                                         \
    ((vec).items =                                                                                 \
         mem_reserve((void *)(vec).items, &(vec).capacity, (vec).count + 1, sizeof(*(vec).items)), \
     (vec).items[(vec).count] = (__VA_ARGS__), (void)(vec).count++)

typedef VEC(const char *) Strings;

/* Growable bytes, followed by a NUL once anything was added. Start it at {0} and free() its data.
 */
typedef struct {
    char *data;
    size_t size, capacity;
} Buffer;

void buffer_add(Buffer *buffer, const void *bytes, size_t size);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vprintf(Buffer *buffer, const char *format, va_list args);
/* Adds `text` as a quoted string that is valid in both JSON and YAML. */
void buffer_add_quoted(Buffer *buffer, const char *text);

/* The most that any input may hold, and the most that is read from a pipe or a device. */
#define INPUT_MAX_BYTES ((size_t)1 << 30)
#define STREAM_MAX_BYTES ((size_t)256 << 20)

/* Adds the rest of a file. False with errno set; EFBIG past `limit` bytes or STREAM_MAX_BYTES. */
bool buffer_read_fd(Buffer *buffer, int fd, size_t limit);
bool buffer_read_file(Buffer *buffer, const char *path, size_t limit);
/* Why one of those two has just failed on this buffer. Valid until the thread asks again. */
const char *buffer_read_error(const Buffer *buffer, size_t limit);
/* Adds up to `size` bytes of a regular file. A pipe is not read, since that would empty it. */
bool buffer_read_start(Buffer *buffer, const char *path, size_t size);
const char *buffer_text(const Buffer *buffer);

/* False with errno set. */
bool fd_write_all(int fd, const void *bytes, size_t size);
/* Closes `fd` after work that went `ok` or not, keeping the errno of the first failure. */
bool fd_close_after(int fd, bool ok);
bool file_create(const char *path, const void *bytes, size_t size);
bool file_is_regular(const char *path);
/* Whether it is a device, such as /dev/zero, that would never stop giving bytes. */
bool file_is_endless(const char *path);
#define ENDLESS_REFUSAL "it is a device that never ends"
/* Whether both paths lead to one file that exists. */
bool files_are_same(const char *path, const char *other);

/* Allocations that are all freed together. Start it at {0}. Not for two threads at once. */
typedef VEC(void *) Pool;

void *pool_adopt(Pool *pool, void *memory);
void *pool_alloc(Pool *pool, size_t count, size_t size) __attribute__((returns_nonnull));
char *pool_printf(Pool *pool, const char *format, ...) PRINTF_LIKE(2)
    __attribute__((returns_nonnull));
/* Splits at any of `separators`, dropping empty pieces. The result ends with NULL. */
const char **pool_split(Pool *pool, const char *text, const char *separators);
Strings pool_split_strings(Pool *pool, const char *text, const char *separators);
void pool_destroy(Pool *pool);

/* From addresses to numbers. Start it at {0} and free() its slots. */
typedef struct {
    struct MapSlot {
        const void *key;
        size_t value;
    } *slots;
    size_t count, capacity;
} Map;

#define MAP_ABSENT SIZE_MAX

/* A hash as a key. Hashes that differ only in their lowest bit give the same one. */
static inline const void *map_key_of(uint64_t hash) {
    return (const void *)(uintptr_t)(hash | 1); // NOLINT(performance-no-int-to-ptr)
}

size_t map_get(const Map *map, const void *key);
void map_put(Map *map, const void *key, size_t value);

char *text_copy(const char *text) __attribute__((returns_nonnull));
bool text_equals(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* A file's text after its UTF-8 byte order mark, if it has one. NULL if it is marked as UTF-16. */
const char *text_after_mark(const char *text);
#define UTF16_REFUSAL "the file is UTF-16; save it as UTF-8"
/* Whether `word` is one of the space-separated `words`. */
bool words_contain(const char *words, const char *word);
/* For lists that end with NULL. */
bool list_contains(const char *const *list, const char *text);
/* "unknown WHAT 'name'", with the nearest of the `known` names, or all of them if none is near. */
const char *text_unknown(Pool *pool, const char *what, const char *name, const Strings *known);
/* Stable across runs and machines. Chain calls through `seed`, starting from 0. */
uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size);

const char *path_base(const char *path);
/* With its dot; "" if there is none. */
const char *path_extension(const char *path);
/* The extension that tells what kind of file it is: ".so" for libz.so.1.2, and "" for app-1.5. */
const char *path_ending(const char *path);
const char *path_directory(Pool *pool, const char *path);
/* `path` as seen from `directory`. */
const char *path_resolve(Pool *pool, const char *directory, const char *path);

#endif
