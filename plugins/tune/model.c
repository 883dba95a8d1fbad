/* The model: two small networks, one for inlining and one for switches, and the samples that
 * training/tune.py learns them from.
 *
 * A network's outputs come in pairs: the logarithms of a forecast's gain and loss, as multiples of
 * a scale that grows with the code. Whatever the weights, a forecast only ranks or picks among
 * choices that are all right. */
#include "search.h"
#include "weights.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MODEL_NAME "tune"
#define MODEL_VERSION 1
#define LAYERS 3
#define MAX_WIDTH 512
#define MAX_LOGARITHM 8.0F

/* Each has its own pair of outputs. */
enum { KEEP_ORIGINAL, COPY_AND_DELETE, MOVE, INLINE_KINDS };

typedef struct {
    size_t widths[LAYERS + 1];
    const float *weights[LAYERS], *biases[LAYERS]; /* weights have a row for each input */
} Network;

struct Model {
    Weights *file;
    Network inlining, switches;
};

static void read_network(Pool *pool, const Weights *file, const char *name, size_t inputs,
                         size_t outputs, Network *network, const char **why) {
    network->widths[0] = inputs;
    for (size_t i = 0; i < LAYERS; i++) {
        const char *weights = pool_printf(pool, "%s.%zu.weight", name, i);
        const char *biases = pool_printf(pool, "%s.%zu.bias", name, i);
        size_t width = i + 1 < LAYERS ? weights_extent(file, biases, 0) : outputs;
        if (!*why && (width == 0 || width > MAX_WIDTH))
            *why = pool_printf(pool, "'%s' must have from 1 to %d numbers", biases, MAX_WIDTH);
        network->widths[i + 1] = width;
        network->weights[i] = weights_tensor(pool, file, weights, network->widths[i], width, why);
        network->biases[i] = weights_tensor(pool, file, biases, 0, width, why);
    }
}

static void add_switch_names(Buffer *text) {
    for (size_t i = 0; i < switch_count(); i++)
        buffer_printf(text, "%s%s", i ? " " : "", switch_name(i));
}

Model *model_read(Pool *pool, const char *path, const char **why) {
    *why = NULL;
    Weights *file = weights_read(pool, path, MODEL_NAME, MODEL_VERSION, why);
    if (!file)
        return NULL;
    Model *model = mem_alloc(1, sizeof(Model));
    model->file = file;
    Buffer names = {0};
    add_switch_names(&names);
    if (!text_equals(weights_note(file, "switches"), names.data))
        *why = "it was trained for other switches than this version has";
    free(names.data);
    read_network(pool, file, "inline", INLINE_FEATURES, 2 * INLINE_KINDS, &model->inlining, why);
    read_network(pool, file, "switch", CODE_FEATURES + switch_count(), 2 * switch_count(),
                 &model->switches, why);
    if (!*why)
        return model;
    model_destroy(model);
    return NULL;
}

void model_destroy(Model *model) {
    if (model)
        weights_destroy(model->file);
    free(model);
}

static void add_multiple(float *restrict sums, const float *restrict row, float factor,
                         size_t count) {
    for (size_t i = 0; i < count; i++)
        sums[i] += factor * row[i];
}

static void forecast(const Network *network, const float *inputs, float scale, Forecast *results) {
    float values[LAYERS][MAX_WIDTH];
    for (size_t layer = 0; layer < LAYERS; inputs = values[layer++]) {
        size_t width = network->widths[layer + 1];
        memcpy(values[layer], network->biases[layer], width * sizeof(float));
        for (size_t i = 0; i < network->widths[layer]; i++)
            if (layer ? inputs[i] > 0 : inputs[i] != 0)
                add_multiple(values[layer], network->weights[layer] + i * width, inputs[i], width);
    }
    /* fminf also turns a NaN into a number. */
    for (size_t i = 0; i < network->widths[LAYERS] / 2; i++)
        results[i] = (Forecast){scale * expf(fminf(inputs[2 * i], MAX_LOGARITHM)),
                                scale * expf(fminf(inputs[2 * i + 1], MAX_LOGARITHM))};
}

static float scale_of(size_t instructions) {
    return powf((float)instructions + 8, 0.75F);
}

static float scale_of_calls(const Calls *calls) {
    return scale_of(calls->count * (calls->profile->instructions + 4));
}

static int kind_of(const Calls *calls) {
    return !calls->all ? KEEP_ORIGINAL : calls->count == 1 ? MOVE : COPY_AND_DELETE;
}

Forecast model_inline(const Model *model, const Calls *calls) {
    float features[INLINE_FEATURES];
    features_of_calls(calls, features);
    Forecast results[INLINE_KINDS] = {0};
    forecast(&model->inlining, features, scale_of_calls(calls), results);
    return results[kind_of(calls)];
}

void model_switches(const Model *model, const Profile *profile, Recipe recipe,
                    Forecast forecasts[MAX_SWITCHES]) {
    float features[CODE_FEATURES + MAX_SWITCHES];
    memcpy(features, profile->features, sizeof(profile->features));
    for (size_t i = 0; i < MAX_SWITCHES; i++)
        features[CODE_FEATURES + i] = (float)(recipe >> i & 1);
    forecast(&model->switches, features, scale_of(profile->instructions), forecasts);
    /* The outputs are about leaving the default, so going back swaps them. */
    for (size_t i = 0; i < MAX_SWITCHES; i++)
        if (recipe >> i & 1)
            forecasts[i] = (Forecast){forecasts[i].loss, forecasts[i].gain};
}

void samples_begin(Buffer *samples) {
    buffer_printf(samples, "%s %d ", MODEL_NAME, MODEL_VERSION);
    add_switch_names(samples);
    buffer_printf(samples, "\n");
}

static void end_sample(Buffer *samples, const float *features, size_t count) {
    for (size_t i = 0; i < count; i++)
        buffer_printf(samples, " %.4g", features[i]);
    buffer_printf(samples, "\n");
}

void samples_add_inline(Buffer *samples, const Calls *calls, int64_t gain) {
    float features[INLINE_FEATURES];
    features_of_calls(calls, features);
    buffer_printf(samples, "inline %" PRId64 " %.4g %d", gain, scale_of_calls(calls),
                  kind_of(calls));
    end_sample(samples, features, INLINE_FEATURES);
}

void samples_add_switch(Buffer *samples, const Profile *profile, Recipe recipe, size_t index,
                        int64_t gain) {
    buffer_printf(samples, "switch %" PRId64 " %.4g %zu %" PRIu64, gain,
                  scale_of(profile->instructions), index, recipe);
    end_sample(samples, profile->features, CODE_FEATURES);
}
