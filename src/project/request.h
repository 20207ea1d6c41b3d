// What a user asks of a tuning or a verification, and what they get back.
#pragma once

#include "cluster/engine.h"
#include "goal/limit.h"
#include "measure/elf_size.h"
#include "recipe/recipe.h"
#include "search/search.h"
#include "workload/written_files.h"

// Bits: what --allow permits.
enum {
    ALLOW_NATIVE = 1 << 0,
    ALLOW_OTHER_COMPILER = 1 << 1,
    ALLOW_FAST_MATH = 1 << 2,
    ALLOW_ROUNDING = 1 << 3
};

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
    bool no_experience; // neither reads experience nor adds to it
    Goal goal;
    const char *model; // NULL for honecc's own
    Strings artifacts; // whose size counts; none for all that are tuned
    Limit bounds[MOST_BOUNDS];
    int bound_count;
    ClusterOptions cluster;
} Request;

void request_release(Request *request);

void request_set_recipe(Request *request, const char *folder);

// For a request that is to be measured, once its goal is known: sees that it has the workload and
// the meter that it needs.
bool request_settle(Request *request, Error *error);

CostKind request_quantity(const Request *request); // of its goal

bool request_allows_rounding(const Request *request);

// The build as the user would type it.
const char *request_typed_build(const Request *request);

// Bits: what the goal and the limits ask of a candidate.
typedef enum { AIM_SPEED = 1 << 0, AIM_SIZE = 1 << 1, AIM_COMPILE_TIME = 1 << 2 } Aim;
unsigned request_aims(const Request *request);

// The quick form: makes the build, and unless there is one the workload, for a few source files.
// `flags` and `arguments` are shell text. They and `program` may be NULL.
bool request_from_files(Request *request, const Strings *files, const char *flags,
                        const char *program, const char *arguments, Error *error);

typedef enum {
    VERDICT_GAIN,
    VERDICT_NO_GAIN,
    VERDICT_LOSS,
    VERDICT_MISMATCH,
    VERDICT_FITS, // no gain, but it keeps limits that the baseline breaks
} Verdict;

// Whether a recipe with this finding is worth having.
bool verdict_is_good(Verdict finding);

// A candidate on the trade-off front, by the search's own estimates.
typedef struct {
    double gain;
    double costs[MOST_BOUNDS]; // in each bound's terms
    bool allowed;
} ParetoPoint;

// A file or a function in which the workloads spend their time.
typedef struct {
    char *file, *function; // either may be NULL
    double share;
} HotSpot;

// What a cluster has done for one run.
typedef struct {
    int tasks;
    double seconds,
        working; // from its start to its end; and those of all workers, without the engine's
    double sent, received; // bytes of tasks and answers
} ClusterStats;

typedef struct {
    Verdict finding;
    Goal goal;
    double gain, low, high; // all 1 if nothing was measured, 0 after a mismatch
    Method method;
    int rounds;
    Rounds shown;
    double workload_gains[MOST_WORKLOADS];
    char detail[1024]; // why it is not a gain, or ""
    ElfSize before, after;
    bool unchecked; // there was no workload to run
    Compared compared;
    double costs[MOST_BOUNDS]; // in each bound's terms; 0 if not measured
    bool within_limits;
    bool gain_refuted;  // fresh runs have not confirmed it, or have shown a workload to be slowed
    ParetoPoint *front; // the greatest gain first
    int front_count;
    SearchStats search_stats;
    int decisions;
    bool earlier_stays;        // an earlier recipe was not beaten
    Improvements improvements; // their times count from the start of the tuning
    HotSpot *hot;
    int hot_count;
    double seconds;          // that it took
    double building, racing; // the workers' seconds
    ClusterStats cluster_stats;
    Exclusions exclusions;   // of the recipe; without one, of all candidates
    Strings stale_decisions; // labels of the decisions whose functions have changed
} Result;

void result_release(Result *result);
