/* Small help with JSON values. */
#ifndef MTLC_SWEEP_VALUES_H
#define MTLC_SWEEP_VALUES_H

#include "cache/digest.h"

#include <jansson.h>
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

Digest json_digest(const json_t *value);

#endif
