// Reads a cost that the workload prints itself, such as "frames per second: 59.8".
#pragma once

#include "util/file.h"
#include "util/hash.h"
#include "util/regex.h"

// {0} stands for no metric.
typedef struct {
    const char *text;
    Regex *pattern;
    bool is_cpu_time; // so the workload may share a core
    bool higher;      // a higher number is better
} Metric;

bool metric_init(Metric *metric, const char *text, bool higher, Error *error);
void metric_release(Metric *metric);

// What one run has printed. Of the matching lines, the last of each name counts.
typedef struct {
    double value; // their geometric mean, in units without a prefix; 0 unless all are above 0
    double scale; // the geometric mean of their units' scales
    int lines, names;
    int kinds;       // how many names differ in more than numbers
    int times;       // how many of the kinds have a time for their figure
    unsigned commas; // the COMMA_ bits of all figures
    Hash unknown_prefixes;
} MetricReading;

// A line's number is the one in the pattern's first brackets, or else the first from where the
// match begins. Its name is the text before that, without the measurements in it.
MetricReading metric_read(const Metric *metric, Mapping printed);

// Returns whether two runs have printed the same kinds of figures.
bool metric_is_comparable(const MetricReading *a, const MetricReading *b);

// Returns the reading as a cost, lower being better, in the units of `reference`; 0 if it has no
// value.
double metric_cost(const Metric *metric, const MetricReading *reading,
                   const MetricReading *reference);
