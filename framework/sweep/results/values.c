#include "values.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#define ONE_LINE (JSON_ENCODE_ANY | JSON_REAL_PRECISION(9))

json_t *json_text(const char *text) {
    json_t *string = json_string(text);
    if (string)
        return string;
    char *ascii = text_copy(text);
    for (char *at = ascii; *at; at++)
        if (*at & 0x80)
            *at = '?';
    string = json_string(ascii);
    free(ascii);
    return string;
}

json_t *json_text_within(const char *text, size_t limit) {
    if (strnlen(text, limit + 1) <= limit)
        return json_text(text);
    while (limit && (text[limit] & 0xc0) == 0x80)
        limit--;
    Buffer cut = {0};
    buffer_printf(&cut, "%.*s\n[the rest is left out]\n", (int)limit, text);
    json_t *string = json_text(cut.data);
    free(cut.data);
    return string;
}

void json_set_text_key(json_t *object, const char *key, json_t *value) {
    json_t *name = json_text(key);
    json_object_set_new(object, json_string_value(name), value);
    json_decref(name);
}

const char *json_get_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double json_get_number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static int add_to_buffer(const char *bytes, size_t size, void *text) {
    buffer_add(text, bytes, size);
    return 0;
}

void json_add_line(Buffer *text, const json_t *value) {
    json_dump_callback(value, add_to_buffer, text, ONE_LINE);
    buffer_add(text, "\n", 1);
}

void json_print(FILE *file, const json_t *value) {
    json_dumpf(value, file, ONE_LINE);
}

static Fingerprint spell(XXH128_hash_t hash) {
    Fingerprint print;
    snprintf(print.text, sizeof(print.text), "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return print;
}

Fingerprint fingerprint_bytes(MtlcBytes bytes) {
    return spell(XXH3_128bits(bytes.data, bytes.size));
}

Fingerprint fingerprint_json(const json_t *value) {
    Buffer text = {0};
    json_add_line(&text, value);
    Fingerprint print = fingerprint_bytes((MtlcBytes){text.data, text.size});
    free(text.data);
    return print;
}

bool fingerprint_file(const char *path, Fingerprint *print) {
    struct stat file;
    int fd =
        stat(path, &file) == 0 && S_ISREG(file.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_128bits_reset(&state);
    char chunk[1 << 16];
    ssize_t got = 0;
    while ((got = read(fd, chunk, sizeof(chunk))) > 0)
        XXH3_128bits_update(&state, chunk, (size_t)got);
    *print = spell(XXH3_128bits_digest(&state));
    return fd_close_after(fd, got == 0);
}
