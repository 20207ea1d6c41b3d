// A tuning problem in the T1 format: a kernel, its parameters, their conditions, and its arguments.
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
    Strings usuals;
    Point stock[8];
} Problem;

// The problem must be released, whatever happens. The file may hold 16 MiB.
bool problem_read(const char *path, Problem *problem, Error *error);
void problem_release(Problem *problem);
// It points into the problem.
KernelSetting problem_field(Problem *problem, uint64_t seed);
// An object of each parameter's value. The caller releases it.
json_t *problem_configuration(const Problem *problem, const Point *point);

// Reads a number, which may be written as text. It stays as it is if the object has none.
bool problem_number(const json_t *object, const char *key, double *number, Error *error);
// The value of a number or an expression, as a size above 0. It is 0 on an error.
size_t problem_size(const Problem *problem, const json_t *entry, const json_t *names, int *steps,
                    Error *error);
