#include "digest.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_STATIC_LINKING_ONLY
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

bool digest_file(const char *path, Digest *digest) {
    struct stat file;
    int fd =
        stat(path, &file) == 0 && S_ISREG(file.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_128bits_reset(&state);
    char chunk[1 << 15];
    ssize_t got = 0;
    while ((got = read(fd, chunk, sizeof(chunk))) > 0)
        XXH3_128bits_update(&state, chunk, (size_t)got);
    XXH128_hash_t hash = XXH3_128bits_digest(&state);
    *digest = (Digest){hash.low64, hash.high64};
    return fd_close_after(fd, got == 0);
}

DigestText digest_text(Digest digest) {
    DigestText spelt;
    snprintf(spelt.text, sizeof(spelt.text), "%016" PRIx64 "%016" PRIx64, digest.high, digest.low);
    return spelt;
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
