// Charts as inline SVG. They are drawn for a phone's width, and tell series apart by shape and
// never by colour alone.
#pragma once

#include "stats/interval.h"
#include "util/text.h"

typedef struct {
    double x, y;
} Dot;

typedef enum { STYLE_RINGS, STYLE_SQUARES, STYLE_LINE, STYLE_STEPS } Style;

// The caller sets the name, which may be NULL, and the style.
typedef struct {
    const char *name;
    Style style;
    Dot *dots;
    int count;
} Series;

typedef struct {
    const char *title, *x_label, *y_label, *note;
    Series series[2];
    double level; // the height of a dashed horizontal line; 0 for none
    bool counted; // x is a whole number
} Chart;

void series_add(Series *series, double x, double y);

// Draws the chart unless it has no dots, and frees the dots.
void chart_draw(Chart *chart, Buffer *page);

// Draws a gain and its interval, on a scale that shows 1.
void chart_interval(Interval interval, Buffer *page);
