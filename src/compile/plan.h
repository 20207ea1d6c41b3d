// What is to be done for one compile or one link. optimise/planner.h makes a plan from a recipe,
// the guards (guard/guard.h) amend it, and apply.h or link/link.h runs it.
#pragma once

#include "ir/heuristic.h"
#include "recipe/pipeline_edit.h"
#include "recipe/recipe.h"
#include "toolchain/command.h"

// Without this option a static function loses its profile when its file's path is spelt another
// way.
#define PLAIN_NAMES "-static-func-full-module-prefix=false"

// With these flags GCC writes intermediate code alone.
#define GCC_LTO_FLAGS "-flto", "-fno-fat-lto-objects"

// These stand among a step's arguments for the file that it reads, and the file that it writes.
#define STEP_INPUT "<input>"
#define STEP_OUTPUT "<output>"

// The changes to clang's pass pipeline.
typedef struct {
    Edit *items;
    int count;
    const char *order;                     // of the passes, once they are edited; or NULL
    const char *formulas[HEURISTIC_COUNT]; // each may be NULL
    bool skim;                             // see pass_filter.h; an order overrides it
} Edits;

bool edits_matter(const Edits *edits);

// A function that is compiled apart, or the rest of its module (see partition.h).
typedef struct {
    Hash function;                // its checksum; 0 for the rest
    Strings optimiser, generator; // LLVM's own options
    Edits edits;
    const char *cpu;       // to tune for, or NULL
    bool has_avx2_version; // see llvm/isa.h
} Partition;

// A decision on one function, loop or call.
typedef struct {
    Hash function;
    char *site; // as in ir/site.h; NULL under GCC
    const KnobSpec *spec;
    const char *value;
} Hint;

// All that a plan adds to the tools' command lines. Every member must be a Strings: plan_hash and
// plan_release go through them as an array, and so cover a new one.
typedef struct {
    Strings flags;   // for the compiler; at a link, for its LTO
    Strings lto;     // the compiler's flags that choose between machine code and intermediate code
    Strings backend; // LLVM's own options, without the -mllvm; or GCC's knobs
    Strings profile; // the compiler's flags that read the profile
    Strings slowing; // GCC's knobs that a guard must first show harmless to code that never ran

    Strings link_changes; // each knob that changes the link itself, followed by its value

    // Steps of honecc-passes.
    Strings expected;       // that look for changed functions
    Strings first_steps;    // that the guards add before all passes
    Strings profiled_steps; // that the guards add after the profile is read
} PlanArguments;

// A command that reads the linked file, STEP_INPUT, and writes a better one, STEP_OUTPUT. If it
// fails, or its output is not the same program, the link goes without `knob`.
typedef struct {
    const char *knob;
    Strings arguments;
} LinkStep;

// Counters that a link under `lto=whole` adds to the optimised code. Such a program is never
// shipped.
typedef enum {
    LATE_COUNTERS_NONE,
    LATE_COUNTERS_CONTEXTS, // they write a context profile
    LATE_COUNTERS_SITES,    // see llvm/site_profile.h
} LateCounters;

// A plan points into its recipe. {0} decides nothing.
typedef struct {
    const Recipe *recipe;
    const RecipeFile *link; // NULL for a compile
    const char *name;       // of the source or the linked file, in the recipe
    CompilerKind compiler_kind;
    char *program; // the compiler that runs in place of the call's, or NULL
    PlanArguments arguments;
    Edits edits;
    Partition *partitions; // the rest first; none if the module is not split
    Hint *hints;
    int partition_count, hint_count;

    // These run in order after the link. The launcher plans only a link that takes tuned objects.
    LinkStep *link_steps;
    int link_step_count;

    // What is in effect.
    char level;
    const Profile *profile;         // the recipe's counts, if this call reads them
    const Profile *context_profile; // the counts for a link's code generator, or NULL
    LateCounters late_counters;
    Hash counts; // the source's key in a profile of GCC's
    bool lto;
    bool whole;    // all passes after the profile's run at the link
    bool sections; // each function and variable has its own, and the link drops those unused
    bool folds;    // lld folds identical code
    bool polly;
    bool binds_libc_early; // see optimise/no_plt.c
    bool gcc_partitions;   // GCC's LTO runs as link/gcc_partitions.h says
    bool binds_locally;    // a library's calls of its own functions need not stay interposable
    unsigned provided; // the conditions that the optimisations provide (optimise/optimisation.h)

    // The source has another base name than the one by which clang's profile knows its static
    // functions.
    bool is_renamed;

    // What the guards go by.
    bool instrumented, native;
    bool may_round;         // floating-point results may change
    bool unoptimised;       // no pass runs, although the user's flags ask for them
    bool runs_passes;       // honecc-passes can work on the bitcode
    bool edits_pipeline;    // honecc-passes can also run clang's pipeline in clang's place
    bool spares_unexecuted; // code that the profile never saw is optimised as without a profile
    bool quick;             // the plan is for a quicker build, which has no time for the guards
    Exclusions withheld;    // decisions that this call must go without
} Plan;

// Whether honecc-passes is installed.
bool plan_has_passes(void);

// Whether the code goes through partition.h, in this call or at the link.
bool plan_is_partitioned(const Plan *plan);

// Has a compile write machine code after all.
void plan_drop_lto(Plan *plan);

// Tells which intermediate code a link can take.
Hash plan_lto_kind(const Plan *plan);

bool plan_is_empty(const Plan *plan);

// Two plans with the same hash make the same file of the same call.
Hash plan_hash(const Plan *plan);
void plan_release(Plan *plan);
