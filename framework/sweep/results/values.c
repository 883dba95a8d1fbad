#include "values.h"

#include <string.h>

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

Digest json_digest(const json_t *value) {
    Buffer text = {0};
    json_add_line(&text, value);
    return digest_finish(&text);
}
