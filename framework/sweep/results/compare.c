/* Statistics. Times and ratios are averaged as logarithms, so a ratio and its inverse are equally
 * far from 1. Intervals are Student's, at 95%. */
#include "results.h"

#include <math.h>

/* The 97.5th percentile of Student's t: tabled up to 4 degrees of freedom, and from there by its
 * expansion about the normal distribution, which is then right to three places. */
static double student(size_t freedom) {
    static const double tabled[] = {12.7062, 4.3027, 3.1824, 2.7764};
    static const double terms[] = {1.959964, 2.372272, 2.822499, 2.555852, 1.589537};
    if (freedom <= COUNT_OF(tabled))
        return tabled[freedom - 1];
    double t = 0;
    for (size_t i = COUNT_OF(terms); i-- > 0;)
        t = t / (double)freedom + terms[i];
    return t;
}

/* Of logarithms. The margin is negative if there is only one. */
typedef struct {
    double mean, margin;
} Estimate;

/* From each of `values` over the one of `others` in the same round, or over 1 if that is NULL.
 * False unless there are some and all are positive. */
static bool estimate(const json_t *values, const json_t *others, Estimate *result) {
    size_t count = json_array_size(values);
    if (others && json_array_size(others) < count)
        count = json_array_size(others);
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double value = json_number_value(json_array_get(values, i));
        double other = others ? json_number_value(json_array_get(others, i)) : 1;
        if (!(value > 0 && other > 0))
            return false;
        double logarithm = log(value / other), step = logarithm - mean;
        mean += step / (double)(i + 1);
        squares += step * (logarithm - mean);
    }
    double margin =
        count > 1 ? student(count - 1) * sqrt(squares / (double)(count - 1) / (double)count) : -1;
    *result = (Estimate){mean, margin};
    return count > 0;
}

static void set_interval(json_t *object, const char *key, Estimate value) {
    if (value.margin >= 0)
        json_object_set_new(
            object, key,
            json_pack("[f, f]", exp(value.mean - value.margin), exp(value.mean + value.margin)));
}

void compare_add_samples(json_t *row, const json_t *samples) {
    static const Pair series[] = {{"seconds", "run_seconds"},
                                  {"cpu_seconds", "run_cpu_seconds"},
                                  {"instructions", "run_instructions"}};
    json_t *run = json_object_get(row, "run");
    for (size_t i = 0; i < COUNT_OF(series); i++) {
        json_t *values = json_array();
        for (size_t j = 0; j < json_array_size(samples); j++)
            json_array_append(values, json_object_get(json_array_get(samples, j), series[i].key));
        Estimate value;
        if (json_array_size(values) == json_array_size(samples) && estimate(values, NULL, &value)) {
            bool whole = json_is_integer(json_array_get(values, 0));
            json_object_set(run, series[i].key, values);
            json_object_set_new(json_object_get(row, "metrics"), series[i].value,
                                whole ? json_integer(llround(exp(value.mean)))
                                      : json_real(exp(value.mean)));
            if (i == 0)
                set_interval(run, "interval", value);
        }
        json_decref(values);
    }
}

void compare_with_control(json_t *row, const json_t *control) {
    const json_t *standards = json_object_get(control, "metrics");
    json_t *ratios = json_object_get(row, "ratios"), *value = NULL;
    const char *name = NULL;
    json_object_foreach (json_object_get(row, "metrics"), name, value) {
        if (json_get_number(standards, name) > 0)
            json_object_set_new(
                ratios, name,
                json_real(json_number_value(value) / json_get_number(standards, name)));
    }
    if (*json_get_text(row, "digest"))
        json_object_set_new(row, "same_as_control",
                            json_boolean(text_equals(json_get_text(row, "digest"),
                                                     json_get_text(control, "digest"))));

    json_t *run = json_object_get(row, "run");
    const json_t *rounds = json_object_get(json_object_get(control, "run"), "seconds");
    Estimate ratio;
    if (rounds && estimate(json_object_get(run, "seconds"), rounds, &ratio)) {
        json_object_set_new(ratios, "run_seconds", json_real(exp(ratio.mean)));
        set_interval(run, "ratio_interval", ratio);
    }
}

bool compare_has_summary(const Results *results) {
    return results->matrix->configs > 1 && results->matrix->count > results->matrix->configs;
}

typedef struct {
    json_t *ratios; /* from metrics to lists */
    double squared_margins;
    size_t margins;
} Totals;

static void totals_add(Totals *totals, const json_t *row) {
    const char *name = NULL;
    json_t *ratio = NULL;
    json_object_foreach (json_object_get(row, "ratios"), name, ratio) {
        if (!json_object_get(totals->ratios, name))
            json_object_set_new(totals->ratios, name, json_array());
        json_array_append(json_object_get(totals->ratios, name), ratio);
    }
    const json_t *interval = json_object_get(json_object_get(row, "run"), "ratio_interval");
    if (json_array_size(interval) == 2) {
        double width = log(json_number_value(json_array_get(interval, 1)) /
                           json_number_value(json_array_get(interval, 0)));
        totals->squared_margins += width * width / 4;
        totals->margins++;
    }
}

json_t *compare_summarize(Results *results, size_t config) {
    const Matrix *matrix = results->matrix;
    Totals totals = {.ratios = json_object()};
    json_int_t programs = 0, ok = 0;
    for (size_t variant = config; variant < matrix->count; variant += matrix->configs) {
        json_t *row = results->places[variant].listed ? results_get(results, variant) : NULL;
        programs += row != NULL;
        if (row && row_status(row) == STATUS_OK) {
            ok++;
            totals_add(&totals, row);
        }
        json_decref(row);
    }

    json_t *values = json_object(), *ratios = json_object(), *list = NULL;
    for (size_t i = 0; i < matrix->axis_count; i++)
        if (!matrix->axes[i].is_program)
            json_set_text_key(values, matrix->axes[i].name,
                              json_text(matrix_value(&matrix->axes[i], config)->label));
    json_t *summary =
        json_pack("{s:o, s:b, s:I, s:I, s:o}", "values", values, "is_control",
                  config == matrix->control, "programs", programs, "ok", ok, "ratios", ratios);
    const char *name = NULL;
    json_object_foreach (totals.ratios, name, list) {
        Estimate ratio;
        if (!estimate(list, NULL, &ratio))
            continue;
        json_object_set_new(ratios, name, json_real(exp(ratio.mean)));
        /* The doubt is that of the timings, not of how far the programs differ from each other. */
        ratio.margin = sqrt(totals.squared_margins) / (double)json_array_size(list);
        if (text_equals(name, "run_seconds") && totals.margins == json_array_size(list))
            set_interval(summary, "ratio_interval", ratio);
    }
    json_decref(totals.ratios);
    if (programs)
        return summary;
    json_decref(summary);
    return NULL;
}
