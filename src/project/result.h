// The result of a tuning or a verification of the user's build.
#pragma once

#include "goal/limit.h"
#include "measure/elf_size.h"
#include "measure/huge_pages.h"
#include "measure/time_split.h"
#include "recipe/recipe.h"
#include "search/search.h"
#include "util/budget.h"
#include "workload/written_files.h"

typedef enum {
    VERDICT_GAIN,
    VERDICT_NO_GAIN,
    VERDICT_LOSS,
    VERDICT_MISMATCH,
    VERDICT_FITS, // there is no gain, but the recipe keeps limits that the baseline breaks
} Verdict;

// Whether a recipe with this verdict is worth having.
bool verdict_is_good(Verdict verdict);

// A candidate on the Pareto front of gain against limited costs, by the search's own estimates.
typedef struct {
    double gain;
    double costs[MOST_LIMITS]; // in the unit of each limit
    bool allowed;              // it keeps all limits
} ParetoPoint;

// A file or a function in which the workloads spend their time.
typedef struct {
    char *file, *function; // either may be NULL
    double share;
} HotSpot;

// The peak memory of each workload, in bytes; 0 if it was not measured.
typedef struct {
    double before[MOST_WORKLOADS], after[MOST_WORKLOADS];
} PeakMemory;

double peak_memory_greatest(const double peaks[MOST_WORKLOADS]);

enum { MOST_NOT_ALLOWED = 8 };

// A decision that the user has not allowed, and its gain over the winner. The texts are static.
typedef struct {
    const char *allowance, *knob, *value;
    Interval interval;
} NotAllowed;

// What a cluster has done for one run.
typedef struct {
    int tasks;
    double seconds;        // from the cluster's start to its end
    double working;        // the workers' seconds, without the workflow engine's overhead
    double sent, received; // bytes of tasks and answers
} ClusterStats;

typedef struct {
    Verdict verdict;
    Interval interval; // all 1 if nothing was measured, 0 after a mismatch
    Interval wall;     // see Comparison
    Method method;
    int rounds;
    Rounds shown;
    double workload_gains[MOST_WORKLOADS];
    char detail[1024]; // why there is no gain, or ""
    ElfSize before, after;
    PeakMemory peaks;
    bool takes_too_much_memory; // for a limit, or for the bound of project/peak_memory.h
    bool has_memory_decision;
    Interval without_memory; // the gain without such decisions; 0 if it was not measured
    HugePageSetting huge_pages;
    NotAllowed not_allowed[MOST_NOT_ALLOWED];
    int not_allowed_count;
    bool unchecked; // there was no workload to run
    Compared compared;
    double costs[MOST_LIMITS]; // in the unit of each limit; 0 if not measured
    bool within_limits;
    ParetoPoint *front; // the greatest gain first
    int front_count;
    SearchSummary search; // its times count from the start of the tuning
    int decisions;
    bool previous_stays;  // the previous recipe was not beaten
    TimeSplit time_split; // of the baseline
    HotSpot *hot;
    int hot_count;
    double seconds; // the duration of the whole tuning
    Phases phases;
    ClusterStats cluster_stats;
    Exclusions exclusions;   // of the recipe; without one, of all candidates
    Strings stale_decisions; // labels of the decisions whose functions have changed
    Strings misfits;         // each file that is not as at the tuning, followed by what differs
} Result;

// Sets the verdict and clears the gain. The caller writes the detail.
void result_set_mismatch(Result *result);

// For a recipe that has been confirmed: puts the result's gain into the recipe, and the recipe's
// facts into the result.
void result_describe_recipe(Result *result, Recipe *recipe);

// What a survey (tune/survey.h) and the earlier ones of the same program have measured.
typedef struct {
    int sites, effects;
    int earlier_effects;
    int unchanged; // the decisions that changed no code
    int gains;     // those that clearly gained
} SurveyResult;

void result_release(Result *result);
