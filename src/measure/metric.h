// A cost that the workload prints itself, such as "frames per second: 59.8".
#pragma once

#include "base/file.h"

#include <regex.h>

// {0} is none.
typedef struct {
    const char *text;
    regex_t pattern;
    bool higher; // is better
} Metric;

bool metric_init(Metric *metric, const char *text, bool higher, Error *error);
void metric_release(Metric *metric);

// Reads the last line that matches: the number in the pattern's first brackets, or else the first
// from where the match begins. Gives it as a cost, lower being better; 0 if there is none above 0.
double metric_cost(const Metric *metric, Mapping printed);
