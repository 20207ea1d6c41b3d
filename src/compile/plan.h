// What a recipe means for one compile or one link.
//
// This is where decisions become arguments, for the launcher and the tuner alike.
#pragma once

#include "ir/heuristic.h"
#include "recipe/pipeline_edit.h"
#include "recipe/recipe.h"
#include "toolchain/command.h"

// Without this a static function loses its profile when its file's path is spelt another way.
#define PLAIN_NAMES "-static-func-full-module-prefix=false"

typedef struct {
    Edit *items;
    int count;
    const char *order;                     // of the passes, once they are edited; or NULL
    const char *formulas[HEURISTIC_COUNT]; // each may be NULL
    bool skim;                             // see pass_filter.h; an order goes before it
} Edits;

bool edits_matter(const Edits *edits);

// A function that is compiled apart, or the rest of its module (see partition.h).
typedef struct {
    Hash function;                // its checksum; 0 for the rest
    Strings optimiser, generator; // LLVM's own options
    Edits edits;
    const char *cpu; // to tune for, or NULL
} Partition;

typedef struct {
    Hash function;
    char *site; // as in ir/site.h
    const KnobSpec *spec;
    const char *value;
} Hint;

// It points into the recipe. {0} decides nothing.
typedef struct {
    const Recipe *recipe;
    const RecipeFile *link; // NULL for a compile
    const char *name;       // of the source or the linked file, in the recipe
    CompilerKind compiler_kind;
    char *program;  // the compiler that runs in place of the call's, or NULL
    Strings flags;  // for the compiler; at a link, for its LTO
    Strings hidden; // LLVM's own options, without the -mllvm; or GCC's knobs
    Edits edits;
    const char *profile; // the recipe's, if this compile uses it
    Hash profile_hash;
    Hash counts;   // the source's key in a profile of GCC's
    bool sections; // each function and variable has its own, and the link drops those unused
    bool folds;    // lld folds like code
    bool polly;
    bool lto;
    bool whole; // all passes after the profile's run at the link
    char level;
    Partition *pieces; // the rest first; none if the module is not split
    Hint *marks;
    int piece_count, mark_count;
    Strings expected; // steps of honecc-passes that look for changed functions

    // What the guards (guard/guard.h) go by.
    bool instrumented, native;
    bool may_round;         // floating-point results may change
    bool unoptimised;       // no pass runs, although the user's flags ask for them
    bool runs_passes;       // honecc-passes can work on its bitcode
    bool edits_pipeline;    // and can run clang's pipeline in clang's place
    bool spares_unexecuted; // what the profile never saw is optimised as without one
    bool quick;             // it is for a quicker build, which has no time for the guards
    Strings slowing;        // GCC's flags that wait to be shown harmless to code that never ran
    Exclusions withheld;    // decisions that this call must go without

    // What they add: steps of honecc-passes, for before all passes and for after the profile's.
    Strings first_steps, profiled_steps;
} Plan;

// Whether the code goes through partition.h, in this call or at the link.
bool plan_is_partitioned(const Plan *plan);

// Whether honecc-passes is installed.
bool plan_has_passes(void);

// Tells which intermediate code a link can take.
Hash plan_lto_kind(const Plan *plan);

bool plan_is_empty(const Plan *plan);
Hash plan_hash(const Plan *plan);
void plan_release(Plan *plan);
