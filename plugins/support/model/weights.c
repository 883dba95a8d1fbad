/* A safetensors file is the header's length in 8 bytes, the header in JSON, and then the tensors,
 * all little-endian. Nothing in it is trusted until weights_read has checked it. */
#include "weights.h"

#include <dlfcn.h>
#include <endian.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

#define METADATA "__metadata__"
#define MAX_HEADER_BYTES (1 << 20)
#define CRC32_POLYNOMIAL 0xedb88320U

struct Weights {
    json_t *header;
    float *numbers;
    size_t count;
};

const char *model_shipped(Pool *pool, const char *name) {
    static const char in_this_library = 0;
    Dl_info self = {0};
    const char *library = dladdr(&in_this_library, &self) ? self.dli_fname : "";
    return pool_printf(pool, "%s/" MODELS_FROM_LIBRARY "/%s", path_directory(pool, library), name);
}

static uint32_t crc32_of(const unsigned char *bytes, size_t size) {
    uint32_t table[256], crc = ~0U;
    for (uint32_t byte = 0; byte < COUNT_OF(table); byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? CRC32_POLYNOMIAL : 0);
    }
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ table[(crc ^ bytes[i]) & 0xff];
    return ~crc;
}

/* SIZE_MAX unless the array has a count there that a file could hold. */
static size_t count_at(const json_t *tensor, const char *key, size_t index) {
    const json_t *item = json_array_get(json_object_get(tensor, key), index);
    size_t count = (size_t)json_integer_value(item);
    return json_is_integer(item) && count <= WEIGHTS_MAX_BYTES ? count : SIZE_MAX;
}

static size_t rank_of(const json_t *tensor) {
    return json_array_size(json_object_get(tensor, "shape"));
}

static const char *tensor_flaw(const json_t *tensor, size_t data_size) {
    const char *type = json_string_value(json_object_get(tensor, "dtype"));
    if (!type || !text_equals(type, "F32"))
        return "is not of type F32";
    size_t bytes = sizeof(float);
    for (size_t axis = 0; axis < rank_of(tensor); axis++)
        if (__builtin_mul_overflow(bytes, count_at(tensor, "shape", axis), &bytes))
            return "has an impossible shape";
    size_t begin = count_at(tensor, "data_offsets", 0), end = count_at(tensor, "data_offsets", 1);
    if (begin > end || end > data_size)
        return "lies outside the file, which may have been cut short";
    return end - begin != bytes || begin % sizeof(float) ? "does not fill its place" : NULL;
}

static const char *identity_flaw(Pool *pool, const Weights *weights, const char *model,
                                 unsigned version) {
    const char *own_model = weights_note(weights, "model");
    const char *own_version = weights_note(weights, "version");
    if (!own_model || !text_equals(own_model, model))
        return pool_printf(pool, "its metadata does not give 'model' as '%s'", model);
    if (!own_version || !text_equals(own_version, pool_printf(pool, "%u", version)))
        return pool_printf(pool, "it is of version %s, but this mtlc reads version %u",
                           own_version ? own_version : "unknown", version);
    return NULL;
}

static const char *read_numbers(Pool *pool, Weights *weights, const char *data, size_t size) {
    const char *name = NULL, *crc = weights_note(weights, "crc32");
    json_t *tensor = NULL;
    json_object_foreach (weights->header, name, tensor) {
        const char *flaw = text_equals(name, METADATA) ? NULL : tensor_flaw(tensor, size);
        if (flaw)
            return pool_printf(pool, "the tensor '%s' %s", name, flaw);
    }
    if (crc && !text_equals(crc, pool_printf(pool, "%08x", crc32_of((const void *)data, size))))
        return "it is damaged: the tensors do not match their checksum";
    weights->count = size / sizeof(float);
    weights->numbers = mem_alloc(weights->count + 1, sizeof(float));
    for (size_t i = 0; i < weights->count; i++) {
        uint32_t bits = 0;
        memcpy(&bits, data + i * sizeof(bits), sizeof(bits));
        bits = le32toh(bits);
        memcpy(&weights->numbers[i], &bits, sizeof(bits));
        if (!isfinite(weights->numbers[i]))
            return "it holds a number that is not finite";
    }
    return NULL;
}

static const char *parse(Pool *pool, Weights *weights, const Buffer *file, const char *model,
                         unsigned version) {
    uint64_t length = 0;
    if (file->size <= sizeof(length) || file->data[sizeof(length)] != '{')
        return "it is not a safetensors file";
    memcpy(&length, file->data, sizeof(length));
    length = le64toh(length);
    const char *header = file->data + sizeof(length);
    size_t rest = file->size - sizeof(length);
    if (length > rest)
        return "its header is cut short";
    if (length > MAX_HEADER_BYTES)
        return "its header is over the limit of 1 MiB";
    json_error_t error;
    weights->header = json_loadb(header, length, JSON_REJECT_DUPLICATES, &error);
    if (!weights->header)
        return pool_printf(pool, "its header is damaged: %s", error.text);
    const char *flaw = identity_flaw(pool, weights, model, version);
    return flaw ? flaw : read_numbers(pool, weights, header + length, rest - length);
}

Weights *weights_read(Pool *pool, const char *path, const char *model, unsigned version,
                      const char **why) {
    Weights *weights = mem_alloc(1, sizeof(Weights));
    Buffer file = {0};
    *why = buffer_read_file(&file, path, WEIGHTS_MAX_BYTES)
               ? parse(pool, weights, &file, model, version)
               : pool_printf(pool, "%s", buffer_read_error(&file, WEIGHTS_MAX_BYTES));
    free(file.data);
    if (!*why)
        return weights;
    weights_destroy(weights);
    return NULL;
}

void weights_destroy(Weights *weights) {
    if (!weights)
        return;
    json_decref(weights->header);
    free(weights->numbers);
    free(weights);
}

const float *weights_tensor(Pool *pool, const Weights *weights, const char *name, size_t rows,
                            size_t columns, const char **why) {
    const json_t *tensor = json_object_get(weights->header, name);
    size_t rank = rows ? 2 : 1;
    if (rank_of(tensor) == rank && count_at(tensor, "shape", rank - 1) == columns &&
        (!rows || count_at(tensor, "shape", 0) == rows))
        return (const float *)((const char *)weights->numbers +
                               count_at(tensor, "data_offsets", 0));
    if (!*why)
        *why = rows ? pool_printf(pool, "it has no tensor '%s' of %zu by %zu", name, rows, columns)
                    : pool_printf(pool, "it has no tensor '%s' of length %zu", name, columns);
    return NULL;
}

size_t weights_extent(const Weights *weights, const char *name, size_t axis) {
    size_t extent = count_at(json_object_get(weights->header, name), "shape", axis);
    return extent == SIZE_MAX ? 0 : extent;
}

const char *weights_note(const Weights *weights, const char *key) {
    return json_string_value(json_object_get(json_object_get(weights->header, METADATA), key));
}
