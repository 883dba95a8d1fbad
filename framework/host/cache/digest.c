#include "digest.h"

#include <string.h>
#include <xxhash.h>

Digest digest_bytes(const void *bytes, size_t size) {
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (Digest){hash.low64, hash.high64};
}

Digest digest_finish(Buffer *fields) {
    Digest digest = digest_bytes(fields->data, fields->size);
    free(fields->data);
    *fields = (Buffer){0};
    return digest;
}

bool digest_equals(Digest a, Digest b) {
    return a.low == b.low && a.high == b.high;
}

void fields_put_number(Buffer *fields, uint64_t number) {
    buffer_add(fields, &number, sizeof(number));
}

void fields_put_digest(Buffer *fields, Digest digest) {
    buffer_add(fields, &digest, sizeof(digest));
}

void fields_put_bytes(Buffer *fields, const void *bytes, size_t size) {
    fields_put_number(fields, size);
    buffer_add(fields, bytes, size);
}

void fields_put_text(Buffer *fields, const char *text) {
    fields_put_bytes(fields, text, text ? strlen(text) + 1 : 0);
}

void fields_put_texts(Buffer *fields, const char *const *texts) {
    for (; *texts; texts++)
        fields_put_text(fields, *texts);
    fields_put_text(fields, NULL);
}

Fields fields_of(MtlcBytes bytes) {
    return (Fields){bytes.data, bytes.data + bytes.size, false};
}

bool fields_remain(const Fields *fields) {
    return !fields->bad && fields->at < fields->end;
}

static MtlcBytes advance(Fields *fields, uint64_t size) {
    fields->bad |= size > (uint64_t)(fields->end - fields->at);
    if (fields->bad)
        return (MtlcBytes){"", 0};
    fields->at += size;
    return (MtlcBytes){fields->at - size, size};
}

uint64_t fields_get_number(Fields *fields) {
    uint64_t number = 0;
    MtlcBytes bytes = advance(fields, sizeof(number));
    memcpy(&number, bytes.data, bytes.size);
    return number;
}

Digest fields_get_digest(Fields *fields) {
    uint64_t low = fields_get_number(fields);
    return (Digest){low, fields_get_number(fields)};
}

MtlcBytes fields_get_bytes(Fields *fields) {
    return advance(fields, fields_get_number(fields));
}

const char *fields_get_text(Fields *fields) {
    MtlcBytes bytes = fields_get_bytes(fields);
    fields->bad |= bytes.size && bytes.data[bytes.size - 1];
    return bytes.size && !fields->bad ? bytes.data : "";
}
