// Reads a tuning problem in the T1 format: a kernel, its parameters and their conditions.
//
// Each parameter is a macro. The baseline is the parameters' defaults, or else the first
// configuration that is found to meet the conditions.
#pragma once

#include "opencl/subject.h"
#include "opencl/t1/expression.h"

// Starts as {0}.
typedef struct {
    json_t *root, *kernel; // the file, and its KernelSpecification
    char *folder;
    Buffer source;
    json_t *sizes;  // its ProblemSize, as numbers; or NULL
    json_t *values; // for each parameter's name: a list, the baseline's first
    Expression *conditions;
    int condition_count;
    Space space;
    Strings defaults;
    Point presets[8];
} Problem;

// The file may hold 16 MiB. The caller releases `problem` even after a failure.
bool problem_read(const char *path, Problem *problem, Error *error);
void problem_release(Problem *problem);
// Returns the problem as a space for the search. The result points into `problem`.
KernelSetting problem_setting(Problem *problem, uint64_t seed);
// Returns the number of configurations that meet the conditions. For a large space it is an
// estimate.
double problem_count(const Problem *problem);
// Returns an object with each parameter's value, which the caller releases.
json_t *problem_configuration(const Problem *problem, const Point *point);

// Reads a number, which may be written as text. `number` is unchanged if the object lacks the key.
bool problem_number(const json_t *object, const char *key, double *number, Error *error);
// Evaluates a number or an expression as a size above 0. Returns 0 on an error.
size_t problem_size(const Problem *problem, const json_t *entry, const json_t *names, int *steps,
                    Error *error);
