// A cost that the workload prints itself, such as "frames per second: 59.8".
#pragma once

#include "util/file.h"
#include "util/hash.h"
#include "util/regex.h"

// {0} is none.
typedef struct {
    const char *text;
    Regex *pattern;
    bool higher; // is better
} Metric;

bool metric_init(Metric *metric, const char *text, bool higher, Error *error);
void metric_release(Metric *metric);

// What one run has printed. Of the matching lines, the last of each name counts.
typedef struct {
    double value; // their geometric mean, in units without a prefix; 0 unless all are above 0
    double scale; // that of their units
    int lines, names;
    int kinds, times; // the names that differ in more than numbers, and those of them with a time
    unsigned commas;
    Hash unknown_prefixes;
} MetricReading;

// A line's number is the one in the pattern's first brackets, or else the first from where the
// match begins. Its name is the text before that, without the measurements in it.
MetricReading metric_read(const Metric *metric, Mapping printed);

// Whether two runs have printed the same kinds of figures.
bool metric_is_comparable(const MetricReading *a, const MetricReading *b);

// The readout as a cost, lower being better, in the units of `reference`; 0 if it has no value.
double metric_cost(const Metric *metric, const MetricReading *metric_reading,
                   const MetricReading *reference);
