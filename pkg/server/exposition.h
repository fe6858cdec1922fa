/* Writes metrics in Prometheus's text format. It holds no state: the caller keeps the numbers. */
#pragma once

#include "base/base.h"

#define EXPOSITION_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Label names and values in turn: LABELS("queue", name). Pass NULL for no labels. */
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum metric_type {
    METRIC_COUNTER,
    METRIC_GAUGE,
    METRIC_HISTOGRAM,
};

enum {
    HISTOGRAM_MAX_BOUNDS = 24
};

/* Plain data: copy it under a lock, and write the copy. */
struct histogram {
    const double *bounds; /* ascending and finite; static */
    size_t bound_count;
    uint64_t counts[HISTOGRAM_MAX_BOUNDS + 1]; /* of each bucket alone, then of what is above all */
    double sum;
};

/* An empty histogram over a static array of bounds. */
#define HISTOGRAM(array) ((struct histogram){.bounds = (array), .bound_count = G_N_ELEMENTS(array)})

void histogram_observe(struct histogram *histogram, double value);

/* The HELP and TYPE lines, which go once before all the series of `name`. */
void exposition_family(GString *out, const char *name, enum metric_type type, const char *help);

/* One series of a family. */
void exposition_sample(GString *out, const char *name, const char *const *labels, double value);
void exposition_histogram(GString *out, const char *name, const char *const *labels,
                          const struct histogram *histogram);

/* A whole family that has a single series, without labels. */
void exposition_counter(GString *out, const char *name, const char *help, uint64_t value);
void exposition_gauge(GString *out, const char *name, const char *help, double value);
