/* Learned models: safetensors files of 32-bit floats, and the place where the shipped ones are.
 *
 * A file's `__metadata__` names the `model` that it is for and the `version` of that model's
 * layout. training/weights.py also adds `crc32`, of all the tensors' bytes, which is checked
 * where it is present. */
#ifndef MTLC_SUPPORT_WEIGHTS_H
#define MTLC_SUPPORT_WEIGHTS_H

#include "base.h"

#define WEIGHTS_MAX_BYTES ((size_t)64 << 20)

typedef struct Weights Weights;

/* The path of a file that mtlc_model_files() ships. */
const char *model_shipped(Pool *pool, const char *name);

/* Reads and checks the whole file: every number in the result is finite. On failure gives NULL,
 * and a `why` in `pool` that does not repeat the path. Any threads may then share the result. */
Weights *weights_read(Pool *pool, const char *path, const char *model, unsigned version,
                      const char **why);
void weights_destroy(Weights *weights);

/* A matrix in row-major order, or with 0 `rows` a vector. It lasts as long as `weights`. If there
 * is none of that name and shape, gives NULL, and sets `why` unless it is set already. */
const float *weights_tensor(Pool *pool, const Weights *weights, const char *name, size_t rows,
                            size_t columns, const char **why);
/* A tensor's extent along an axis, or 0 if it has no such axis or does not exist. */
size_t weights_extent(const Weights *weights, const char *name, size_t axis);
/* An entry of `__metadata__`, or NULL. */
const char *weights_note(const Weights *weights, const char *key);

#endif
