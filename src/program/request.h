// What a user asks of a tuning or a verification, and what they get back.
#pragma once

#include "measure/run.h"
#include "recipe/recipe.h"
#include "search/search.h"

// Bits: what --allow permits.
enum { ALLOW_NATIVE = 1 << 0, ALLOW_OTHER_COMPILER = 1 << 1, ALLOW_FAST_MATH = 1 << 2 };

typedef struct {
    char *build;
    const char *clean, *check; // may be NULL
    char *rebuild_hint;        // the build as the user would type it, if not `build`; or NULL
    Workloads workloads;
    char *recipe;  // its folder, resolved
    char *names;   // the folder that the recipe's names of files start from
    double budget; // seconds; may be INFINITY
    int evals;     // 0 for no limit
    int jobs;
    uint64_t seed;
    const Strategy *strategy;
    unsigned allowed;
    Goal goal;
    const char *model; // NULL for honecc's own
} Request;

void request_release(Request *request);

void request_set_recipe(Request *request, const char *folder);

// The quick form: makes the build, and unless there is one the workload, for a few source files.
// `flags` and `arguments` are shell text. They and `program` may be NULL.
bool request_from_files(Request *request, const Strings *files, const char *flags,
                        const char *program, const char *arguments, Error *error);

typedef enum { FINDING_GAIN, FINDING_NO_GAIN, FINDING_LOSS, FINDING_MISMATCH } Finding;

typedef struct {
    Finding finding;
    Goal goal;
    double gain, low, high; // all 1 if nothing was measured, 0 after a mismatch
    Method method;
    int rounds;
    double workload_gains[MOST_WORKLOADS];
    char detail[1024]; // why it is not a gain, or ""
    Tally tally;
    int decisions;
    bool earlier_stays;    // an earlier recipe was not beaten
    Milestone *milestones; // their times count from the start of the tuning
    int milestone_count;
    double building, racing; // the workers' seconds
    Strings lapsed;          // labels of the decisions whose functions have changed
} Result;

void result_release(Result *result);
