// The closed vocabulary of a recipe: every compiler option that honecc may choose, and its values.
//
// Nothing here changes the language's rules, the ABI or the set of CPUs that a program runs on.
// Edits of the pass pipeline are the other half of the vocabulary; see edit.h.
#pragma once

#include <stdbool.h>

// Knobs of one group bear on each other, and the search likes to move them together.
typedef enum {
    GROUP_BUILD,
    GROUP_INLINING,
    GROUP_UNROLLING,
    GROUP_VECTORS,
    GROUP_LOOPS,
    GROUP_BRANCHES,
    GROUP_SCALARS,
    GROUP_SELECTS,
    GROUP_TAILS,
    GROUP_LAYOUT,
    GROUP_ALIGNMENT,
    GROUP_REGISTERS,
    GROUP_SCHEDULING,
    GROUP_PIPELINE,
} Group;

// When a knob takes effect, which decides where it must be given under PGO and LTO.
typedef enum {
    STAGE_DRIVER,  // an ordinary flag of the compiler; compile/plan.c spells it
    STAGE_EARLY,   // also in passes that run before a profile is read, and so would spoil it
    STAGE_IR,      // in the optimiser
    STAGE_MACHINE, // in the code generator, which under LTO runs at the link
} Stage;

typedef struct {
    const char *name; // for all stages but the driver's, a hidden `-mllvm` option
    Group group;
    Stage stage;
    int promise;               // 1 to 9: how early the search tries it; 0 for never
    const char *const *values; // ends in NULL; the likeliest first
    const char *about;
    const char *twin; // a second hidden option that gets the same value, or NULL
} KnobSpec;

extern const KnobSpec knob_specs[];
extern const int knob_spec_count;

// NULL if there is no such knob.
const KnobSpec *knob_spec_named(const char *name);

// Whether a recipe may hold this decision, for one file or for the whole build.
bool knob_accepts(const char *name, const char *value, bool for_file);
