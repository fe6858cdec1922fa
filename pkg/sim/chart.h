/* Draws figures over simulated time as inline SVG. */
#pragma once

#include "sim/time_series.h"

enum {
    CHART_MAX_LAYERS = 12
};

enum chart_unit {
    CHART_SHARE,
    CHART_COUNT,
    CHART_SPAN,
};

/* Layer i has the CSS class `qi`. A value that is not a number leaves a gap. */
struct chart {
    const char *title; /* markup */
    enum chart_unit unit;
    bool is_stacked; /* else each value is a dot */
    size_t layer_count;
    const char *names[CHART_MAX_LAYERS]; /* text */
    double values[CHART_MAX_LAYERS][TIMELINE_SLOTS];
};

/* The timeline gives only the slots' times. */
void chart_append(GString *page, const struct chart *chart, const struct time_series *timeline);

/* Appends text that a user wrote. */
void page_append_text(GString *page, const char *text);
