// The closed vocabulary of a recipe: every compiler option that honecc may choose, and its values.
//
// Each row records what its option may change besides the program's cost. There is a guard against
// each such effect, so that a row needs no code of its own.
// The rest of the vocabulary concerns the pass pipeline; see pipeline_edit.h, pass_order.h and
// ir/heuristic.h.
#pragma once

#include "ir/site.h"

typedef enum { COMPILER_CLANG, COMPILER_GCC, COMPILER_COUNT } CompilerKind;

const char *compiler_kind_name(CompilerKind compiler_kind);
CompilerKind compiler_kind_of(const char *compiler); // by a name such as "gcc 12.2.0"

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
    GROUP_COUNT,
} Group;

// When a knob takes effect, which decides where it must be given under PGO and LTO.
typedef enum {
    STAGE_DRIVER,    // an ordinary flag of the compiler; optimise/ spells it
    STAGE_EARLY,     // also in passes that run before a profile is read, and so would disturb it
    STAGE_IR,        // in the optimiser
    STAGE_MACHINE,   // in the code generator, which under LTO runs at the link
    STAGE_MARK,      // a mark on one function, loop or call, set before the optimiser runs
    STAGE_LAST_MARK, // the same, after it
} Stage;

// Bits: what a knob may change, by its compiler's manual, source and open bugs. docs/guarantees.md
// has the guard for each.
typedef enum {
    KNOB_EFFECT_NONE = 1 << 0,     // it only picks among instructions and orders that mean the same
    KNOB_EFFECT_CALLS = 1 << 1,    // which calls remain, and which inline functions get a symbol
    KNOB_EFFECT_ROUNDING = 1 << 2, // which floating-point operations are fused, regrouped or folded
    KNOB_EFFECT_BRANCHES = 1 << 3, // a conditional move may become a branch
    KNOB_EFFECT_SLOWDOWN = 1 << 4, // it takes away what makes some loops several times as fast
    KNOB_EFFECT_REGISTERS =
        1 << 5, // a caller relies on the registers that its callee's code spares
    KNOB_EFFECT_HARDENING = 1 << 6, // it emits code that lacks the hardening of the code around it
    KNOB_EFFECT_SECTIONS = 1 << 7,  // the section that code lands in, or whether it is kept
    KNOB_EFFECT_MASKS = 1 << 8,     // it makes a branch of a mask that honecc cannot hide from it
    KNOB_EFFECT_ABI = 1 << 9,       // the layout of types, or how arguments are passed
    KNOB_EFFECT_CPU = 1 << 10,      // the processors that the program runs on
    KNOB_EFFECT_WRONG_CODE = 1 << 11, // it miscompiles
    KNOB_EFFECT_MEMORY = 1 << 12,     // how much memory the program takes
    KNOB_EFFECT_BINDING = 1 << 13, // which definition a call reaches, or which libraries are loaded

} KnobEffect;

// A recipe may hold a knob with one of these, but it is never applied.
enum { EFFECTS_BANNED = KNOB_EFFECT_WRONG_CODE | KNOB_EFFECT_MASKS };

// What a recipe may decide for a single file, for a knob of GROUP_BUILD.
typedef enum {
    PER_FILE_NEVER,
    PER_FILE_OFF, // a file can only stay out of what the whole build does
    PER_FILE_ANY,
} PerFile;

typedef struct {
    const char *name; // for most of clang's, a hidden `-mllvm` option
    Group group;
    Stage stage;
    int priority;              // 1 to 9: how early the search tries it; 0 for never
    const char *const *values; // ends in NULL; the likeliest first
    const char *about;
    const char *twin;            // a second option that gets the same value, or NULL
    bool dormant;                // the space for speed holds the knob, although its priority is 0
    unsigned effects;            // never 0
    const char *const *harmless; // its values that do not have KNOB_EFFECT_SLOWDOWN; may be NULL
    PerFile per_file;
    bool per_function; // the knob is only for a function that is compiled apart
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

// The knobs that the code refers to by name.
#define KNOB_COMPILER "compiler"
#define KNOB_LEVEL "opt"
#define KNOB_PGO "pgo"
#define KNOB_CSPGO "cspgo"
#define KNOB_LTO "lto"
#define KNOB_SPLIT "split"
#define KNOB_ISA "isa"
#define KNOB_NATIVE "native"
#define KNOB_FAST_MATH "fast-math"
#define KNOB_ROUNDING "rounding"
#define KNOB_LOCAL_BINDING "local-binding"
#define KNOB_SECTIONS "sections"
#define KNOB_FOLD "fold"
#define KNOB_COLD "cold"
#define KNOB_BARE "bare"
#define KNOB_CALLS "calls"
#define KNOB_LATE_ORDER "late-order"
#define KNOB_PASSES "passes"
#define KNOB_POLLY "polly"
#define KNOB_SKIM "skim"

// The value of KNOB_LTO for honecc's own LTO.
#define LTO_WHOLE "whole"

// Returns one of the knobs of GROUP_BUILD, or NULL after the last. Each is declared beside its
// optimisation, and so optimise/table.c defines this function.
const KnobSpec *build_knob_at(int index);

// The knobs of each compiler. A recipe may hold the other compiler's, to no effect.
extern const KnobTable clang_knobs, gcc_knobs;
const KnobTable *knobs_of(CompilerKind compiler_kind);

// GCC's passes, which its LTO can switch for one function.
extern const KnobTable gcc_pass_knobs;

// Marks, for clang. A loop's or call's is named after its site, as in `loop.2.unroll`.
extern const KnobTable function_knobs, loop_knobs, call_knobs;
bool knob_is_hint(const KnobSpec *spec); // may be NULL

// The site that a function's decision is on: "loop.2", or FUNCTION_SITE. The caller frees it.
char *knob_site(const char *name);

// Both return NULL if there is no such knob.
const KnobSpec *knob_in(const KnobTable *table, const char *name);
const KnobSpec *knob_spec_named(const char *name);

// Whether some goal tries this value for the knob, besides those of its KnobSpec. goal/table.c
// defines this function.
bool knob_has_goal_value(const char *name, const char *value);

// Returns bits of KnobEffect, also for a decision that has no row.
unsigned knob_effects(const char *name, const char *value);

typedef enum { SCOPE_BUILD, SCOPE_FILE, SCOPE_FUNCTION } KnobScope;

// Returns the scope of a decision on this file and function, either of which may be NULL.
KnobScope knob_scope_of(const char *file, const char *function);

// Whether a recipe may hold this decision.
bool knob_accepts(const char *name, const char *value, KnobScope reach);
