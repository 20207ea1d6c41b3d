// The closed vocabulary of a recipe: every compiler option that honecc may choose, and its values.
//
// Only `native` and `fast-math`, which the user must allow, change the language's rules or the set
// of CPUs that a program runs on; nothing changes the ABI.
// The rest of the vocabulary concerns the pass pipeline; see edit.h, order.h and base/heuristic.h.
#pragma once

#include "base/site.h"

typedef enum { FAMILY_CLANG, FAMILY_GCC, FAMILY_COUNT } Family;

const char *family_name(Family family);
Family family_of(const char *compiler); // by a name such as "gcc 12.2.0"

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
    STAGE_DRIVER,    // an ordinary flag of the compiler; compile/plan.c spells it
    STAGE_EARLY,     // also in passes that run before a profile is read, and so would spoil it
    STAGE_IR,        // in the optimiser
    STAGE_MACHINE,   // in the code generator, which under LTO runs at the link
    STAGE_MARK,      // a mark on one function, loop or call, set before the optimiser runs
    STAGE_LAST_MARK, // the same, after it
} Stage;

typedef struct {
    const char *name; // for most of clang's, a hidden `-mllvm` option
    Group group;
    Stage stage;
    int promise;               // 1 to 9: how early the search tries it; 0 for never
    const char *const *values; // ends in NULL; the likeliest first
    const char *about;
    const char *twin; // a second option that gets the same value, or NULL
    int since;        // the version of the recipe's format that brought it, if that is after 3
} KnobSpec;

#define VALUES(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    const KnobSpec *specs;
    int count;
} KnobTable;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_SPEC(name, table)                                                                     \
    for (const KnobSpec *name = (table)->specs; name < (table)->specs + (table)->count; name++)
// NOLINTEND(bugprone-macro-parentheses)

// For any compiler, and for each family. A recipe may hold another family's, to no effect.
extern const KnobTable common_knobs, clang_knobs, gcc_knobs;
const KnobTable *knobs_of(Family family);

// Marks, for clang. A loop's or call's is named after its site, as in `loop.2.unroll`.
extern const KnobTable function_knobs, loop_knobs, call_knobs;
bool knob_is_mark(const KnobSpec *spec); // may be NULL

// The site that a function's decision is on: "loop.2", or FUNCTION_SITE. The caller frees it.
char *knob_site(const char *name);

// Both give NULL if there is no such knob.
const KnobSpec *knob_in(const KnobTable *table, const char *name);
const KnobSpec *knob_spec_named(const char *name);

// A knob that may save bytes, or seconds of the build, with the promise and the values that it has
// for that.
typedef struct {
    const char *name;
    int promise;
    const char *const *values; // NULL for those of its KnobSpec
} Saver;

typedef enum { SAVING_BYTES, SAVING_SECONDS, SAVING_COUNT } Saving;

const Saver *saver_named(Saving saving, const char *name); // or NULL
bool saver_has(const char *name, const char *value);

// The oldest version of the recipe's format that can hold this decision.
int knob_version(const char *name, const char *value);

typedef enum { REACH_BUILD, REACH_FILE, REACH_FUNCTION } Reach;

// Whether a recipe may hold this decision.
bool knob_accepts(const char *name, const char *value, Reach reach);
