// The goals of a tuning: which cost each lowers, how to search for it, and how to report a gain.
//
// Each goal is defined in goal/NAME.c and listed in goal/table.c. A limit brings in the goal of its
// cost beside the user's own, with less weight.
#pragma once

#include "goal/limit.h"
#include "recipe/recipe.h"
#include "util/text.h"

// These bits name the analyses that only some goals need. analysis/analyses.c runs them.
enum {
    ANALYSIS_PROFILES = 1 << 0,
    ANALYSIS_FILE_COUNTS = 1 << 1,
    ANALYSIS_UNEXECUTED = 1 << 2,
    ANALYSIS_HOT_FUNCTIONS = 1 << 3,
    ANALYSIS_PASS_ORDERS = 1 << 4,
    ANALYSIS_INLINING = 1 << 5,
};

// A knob that may lower a cost.
typedef struct {
    const char *name;
    int priority;              // as in a KnobSpec
    const char *const *values; // NULL for those of its KnobSpec
} KnobPriority;

typedef struct GoalClass GoalClass;

// A build that an expert would try. A knob that the toolchain lacks, or that the user does not
// allow, is left out.
typedef struct {
    CompilerKind compiler_kind;
    // KNOB=VALUE, separated by spaces. `hot:KNOB` is for each hot file, and `function:KNOB` for
    // each hot function.
    const char *decisions;
    const GoalClass *only_with; // a second class that the request must have, or NULL
    bool
        is_sure; // it is tried however little time there is, and before the recipes of past tunings
} Preset;

// How to search. Goals that the same optimisations serve have one class, and share their
// experience. Each list ends in a row of zeros.
struct GoalClass {
    const char *name; // past tunings are stored under it

    // These apply whether the class comes from the user's goal or from a limit.
    unsigned analyses;
    const KnobPriority *priorities; // NULL for those in the knob tables, which are for speed
    bool build_wide_flags;          // hot files get only the knobs with PER_FILE_ANY
    bool all_formulas;              // without it, only the inliner's heuristic gets a formula
    const Preset *presets;
    bool presets_only_if_needed; // a limit brings them in only if the baseline breaks a limit

    // These apply only to the class of the user's goal.
    unsigned skipped_analyses;      // not even a limit brings these in
    const GoalClass *ignored_class; // a limit does not bring it in; may be NULL
    bool edits_pipeline;            // the search may drop, repeat and move passes
    const char *pipeline_level;     // the level of that pipeline; NULL for the profile's
    const char *const *suggestions; // the decisions that `honecc suggest` begins with; may be NULL
};

typedef struct {
    const char *name;
    CostKind cost;
    bool takes_metric;         // the user's --metric replaces the cost
    const char *default_limit; // added unless the user limits speed; may be NULL
    const GoalClass *class;
    const char *gain_words; // they follow the figure: "1.20× faster", "8.0% smaller"
    const char *loss_words; // the same for a gain below 1; NULL for `gain_words`
    const char *caveat;     // a line to print under a gain; may be NULL
} Goal;

extern const GoalClass speed_class;

// The list ends in NULL.
extern const Goal *const goals[];

const Goal *goal_default(void);

// Returns NULL for an unknown name. Case does not matter.
const Goal *goal_named(const char *name);

const Goal *goal_of_recipe(const Recipe *recipe);

// Returns the goal that a limit on this cost brings in.
const Goal *goal_of_cost(CostKind cost);

// Returns the goal's position in `goals`.
int goal_index(const Goal *goal);

void goal_list_names(Strings *names);

// Whether the cost is read from the built files, and so needs no workload.
bool goal_counts_bytes(const Goal *goal);

// Whether the cost is that of the build itself, so that an unchanged program can be a gain.
bool goal_times_builds(const Goal *goal);

// Returns NULL if the class does not list the knob.
const KnobPriority *goal_class_priority(const GoalClass *class, const char *knob);
