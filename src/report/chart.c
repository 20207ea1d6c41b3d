#include "report/chart.h"

#include "report/html.h"
#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

// The edges of the plot within the SVG.
static const double left = 50, right = 346, top = 22, bottom = 170;

// Larger values are not drawn.
static const double largest = 1e15;

// Values from `low` to `high` are drawn from `start` to `end`.
typedef struct {
    double low, high, step, start, end;
} Axis;

void series_add(Series *series, double x, double y) {
    if (fabs(x) < largest && fabs(y) < largest)
        *APPEND(series->dots, series->count) = (Dot){x, y};
}

// Rounds up to 1, 2 or 5 times a power of ten.
static double round_step(double step) {
    double power = pow(10, floor(log10(step)));
    double mantissa = step / power;
    if (mantissa > 5)
        return power * 10;
    if (mantissa > 2)
        return power * 5;
    return mantissa > 1 ? power * 2 : power;
}

// Widens the range to about four round steps.
static Axis axis_over(double low, double high, double least_step, double start, double end) {
    double rough = fmax(fmax((high - low) / 4, least_step), fmax(fabs(high) / 500, 1e-12));
    double step = round_step(rough);
    Axis axis = {.low = step * floor(low / step),
                 .high = step * ceil(high / step),
                 .step = step,
                 .start = start,
                 .end = end};
    axis.high = fmax(axis.high, axis.low + step);
    return axis;
}

static double place(Axis axis, double value) {
    return axis.start + (axis.end - axis.start) * (value - axis.low) / (axis.high - axis.low);
}

static int steps_of(Axis axis) {
    return (int)lround((axis.high - axis.low) / axis.step);
}

static void add_tick(Buffer *page, double value) {
    double size = fabs(value);
    if (size >= 1e6)
        html_add(page, "%.4gM</text>", value / 1e6);
    else if (size >= 1e4)
        html_add(page, "%.4gk</text>", value / 1e3);
    else
        html_add(page, "%.4g</text>", size < 1e-13 ? 0 : value);
}

static void add_x_axis(Buffer *page, Axis x, double y) {
    html_add(page, "<path class=axis d=\"M%.1f %.1fH%.1f\"/>", x.start, y, x.end);
    for (int i = 0; i <= steps_of(x); i++) {
        double at = place(x, x.low + i * x.step);
        html_add(page,
                 "<path class=axis d=\"M%.1f %.1fv4\"/><text x=%.1f y=%.1f text-anchor=middle>", at,
                 y, at, y + 16);
        add_tick(page, x.low + i * x.step);
    }
}

static void add_y_axis(Buffer *page, Axis y) {
    for (int i = 0; i <= steps_of(y); i++) {
        double at = place(y, y.low + i * y.step);
        html_add(page,
                 "<path class=grid d=\"M%.0f %.1fH%.0f\"/><text x=%.0f y=%.1f text-anchor=end>",
                 left, at, right, left - 6, at + 4);
        add_tick(page, y.low + i * y.step);
    }
}

static void add_mark(Buffer *page, Style style, double x, double y) {
    if (style == STYLE_RINGS)
        html_add(page, "<circle class=ring cx=%.1f cy=%.1f r=3 />", x, y);
    else
        html_add(page, "<rect class=square x=%.1f y=%.1f width=6 height=6 />", x - 3, y - 3);
}

static void add_line(Buffer *page, const Series *series, Axis x, Axis y) {
    const Dot *dots = series->dots;
    html_add(page, "<path class=line d=\"M%.1f %.1f", place(x, dots[0].x), place(y, dots[0].y));
    for (int i = 1; i < series->count; i++)
        html_add(page, series->style == STYLE_STEPS ? "H%.1fV%.1f" : "L%.1f %.1f",
                 place(x, dots[i].x), place(y, dots[i].y));
    html_add(page, "\"/>");
}

static void add_series(Buffer *page, const Series *series, Axis x, Axis y) {
    if (series->count && (series->style == STYLE_LINE || series->style == STYLE_STEPS))
        add_line(page, series, x, y);
    if (series->style == STYLE_STEPS)
        return;
    for (int i = 0; i < series->count; i++)
        add_mark(page, series->style, place(x, series->dots[i].x), place(y, series->dots[i].y));
}

static void add_legend(Buffer *page, const Chart *chart) {
    for (const Series *series = chart->series; series < chart->series + COUNT(chart->series);
         series++) {
        if (!series->name || !series->count)
            continue;
        html_add(page, "<span class=key><svg viewBox=\"0 0 14 10\" aria-hidden=true>");
        if (series->style == STYLE_STEPS)
            html_add(page, "<path class=line d=\"M0 5H14\"/>");
        else
            add_mark(page, series->style, 7, 5);
        html_add(page, "</svg>%s</span> ", series->name);
    }
}

static void add_chart(const Chart *chart, Dot least, Dot most, Buffer *page) {
    Axis x = axis_over(least.x, most.x, chart->counted ? 1 : 0, left, right);
    Axis y = axis_over(least.y, most.y, 0, bottom, top);
    html_add(page, "<figure><h3>%s</h3><svg viewBox=\"0 0 360 206\" role=img aria-label=\"%s\">",
             chart->title, chart->title);
    html_add(page, "<text y=11>%s</text><text x=%.0f y=202 text-anchor=middle>%s</text>",
             chart->y_label, (left + right) / 2, chart->x_label);
    add_y_axis(page, y);
    add_x_axis(page, x, bottom);
    if (chart->level > 0)
        html_add(page, "<path class=level d=\"M%.0f %.1fH%.0f\"/>", left, place(y, chart->level),
                 right);
    for (int i = 0; i < COUNT(chart->series); i++)
        add_series(page, &chart->series[i], x, y);
    html_add(page, "</svg><figcaption>");
    add_legend(page, chart);
    html_add(page, "<p>%s</figcaption></figure>\n", chart->note);
}

void chart_draw(Chart *chart, Buffer *page) {
    Dot least = {INFINITY, INFINITY}, most = {-INFINITY, -INFINITY};
    if (chart->level > 0)
        least.y = most.y = chart->level;
    for (const Series *series = chart->series; series < chart->series + COUNT(chart->series);
         series++)
        for (const Dot *dot = series->dots; dot < series->dots + series->count; dot++) {
            least = (Dot){fmin(least.x, dot->x), fmin(least.y, dot->y)};
            most = (Dot){fmax(most.x, dot->x), fmax(most.y, dot->y)};
        }
    if (isfinite(least.x))
        add_chart(chart, least, most, page);
    for (int i = 0; i < COUNT(chart->series); i++)
        free(chart->series[i].dots);
}

void chart_interval(Interval interval, Buffer *page) {
    double gain = interval.gain, low = interval.low, high = interval.high;
    if (!(0 < low && low < high && low <= gain && gain <= high && high < largest))
        return;
    double margin = (fmax(1, high) - fmin(1, low)) / 20;
    Axis x =
        axis_over(low < 1 ? fmax(0, low - margin) : 1, high > 1 ? high + margin : 1, 0, 14, right);
    html_add(
        page,
        "<svg class=interval viewBox=\"0 0 360 46\" role=img aria-label=\"from %.3f to %.3f\">",
        low, high);
    add_x_axis(page, x, 26);
    html_add(
        page,
        "<path class=level d=\"M%.1f 0V26\"/><path class=line d=\"M%.1f 6v12m0 -6H%.1fm0 -6v12\"/>",
        place(x, 1), place(x, low), place(x, high));
    add_mark(page, STYLE_SQUARES, place(x, gain), 12);
    html_add(page, "</svg>\n");
}
