/* Small help with JSON values and with hashes of content. */
#ifndef MTLC_SWEEP_VALUES_H
#define MTLC_SWEEP_VALUES_H

#include "base.h"

#include <jansson.h>
#include <mtlc/stage.h>
#include <stdio.h>

/* A string, never NULL. In text that is not UTF-8, each byte outside ASCII becomes '?'. */
json_t *json_text(const char *text);
/* The same, cut short with a note if it is longer than `limit` bytes. */
json_t *json_text_within(const char *text, size_t limit);
/* Sets a key that may not be UTF-8, and takes `value` over. */
void json_set_text_key(json_t *object, const char *key, json_t *value);

/* "" and 0 for what is absent or of another type. */
const char *json_get_text(const json_t *object, const char *key);
double json_get_number(const json_t *object, const char *key);

/* Each writes the value on one line. The first ends the line. */
void json_add_line(Buffer *text, const json_t *value);
void json_print(FILE *file, const json_t *value);

/* XXH3's 128 bits in hexadecimal, as `xxhsum -H2` prints them. */
typedef struct {
    char text[33];
} Fingerprint;

Fingerprint fingerprint_bytes(MtlcBytes bytes);
Fingerprint fingerprint_json(const json_t *value);
/* False unless `path` is a regular file that can be read. */
bool fingerprint_file(const char *path, Fingerprint *print);

#endif
