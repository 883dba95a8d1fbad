/* Hashes of content, and the encoding of keys and entries: a row of fields that each know their
 * length, so that different rows never give the same bytes. */
#ifndef MTLC_CACHE_DIGEST_H
#define MTLC_CACHE_DIGEST_H

#include "base.h"

#include <mtlc/stage.h>

/* XXH3 of 128 bits. */
typedef struct {
    uint64_t low, high;
} Digest;

Digest digest_bytes(const void *bytes, size_t size);
/* Frees and empties `fields`. */
Digest digest_finish(Buffer *fields);
/* False unless `path` is a regular file that can be read. */
bool digest_file(const char *path, Digest *digest);
bool digest_equals(Digest a, Digest b);

/* In hexadecimal, as `xxhsum -H2` prints it. */
typedef struct {
    char text[33];
} DigestText;

DigestText digest_text(Digest digest);

void fields_put_number(Buffer *fields, uint64_t number);
void fields_put_digest(Buffer *fields, Digest digest);
void fields_put_bytes(Buffer *fields, const void *bytes, size_t size);
/* `text` may be NULL. */
void fields_put_text(Buffer *fields, const char *text);
/* `texts` ends with NULL. */
void fields_put_texts(Buffer *fields, const char *const *texts);

/* Reading past the end, or a field of the wrong shape, sets `bad` and gives something empty. */
typedef struct {
    const char *at, *end;
    bool bad;
} Fields;

Fields fields_of(MtlcBytes bytes);
bool fields_remain(const Fields *fields);
uint64_t fields_get_number(Fields *fields);
Digest fields_get_digest(Fields *fields);
MtlcBytes fields_get_bytes(Fields *fields);
/* Never NULL. */
const char *fields_get_text(Fields *fields);

#endif
