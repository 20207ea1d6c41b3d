// The interface of a build-level optimisation, such as PGO or LTO.
//
// Each optimisation is one file in this folder and one row in table.c. The file holds its knob,
// when the search may offer it, what it goes with, and what it adds to a plan. The planner
// (planner.h) and the search (tune/constraints.h) read the same conditions.
#pragma once

#include "measure/time_split.h"
#include "optimise/link_change.h"
#include "optimise/scope.h"
#include "toolchain/probe.h"

// Bits: what is in effect for a source or a link.
typedef enum {
    WITH_CLANG = 1 << 0,
    WITH_PROFILE = 1 << 1,
    WITH_LTO = 1 << 2,
    WITH_WHOLE_LTO = 1 << 3,
    WITH_SECTIONS = 1 << 4,
    WITH_POLLY = 1 << 5,
    WITH_ALLOCATOR = 1 << 6,
} BuildCondition;

// Bits: the parts of the run time that an optimisation can lower.
enum {
    LOWERS_PROGRAM = 1 << TIME_PROGRAM,
    LOWERS_ALLOCATOR = 1 << TIME_ALLOCATOR,
    LOWERS_LIBRARIES = 1 << TIME_LIBRARIES,
    LOWERS_KERNEL = 1 << TIME_KERNEL,
};

// What a tuning knows of the project, and of one compiler that it may use.
typedef struct {
    const Toolchain *toolchain;
    const CompilerCommand *sample;     // a typical compile of the user's
    bool has_links;                    // the build has a link that may be tuned
    bool links_program, links_library; // what such links make
    bool has_profile, has_context_profile;
    bool can_join_modules;     // the program's bitcode links into one module
    bool has_hot_functions;    // that can be compiled apart
    bool has_file_shares;      // the share of the run time is known for several files
    bool has_inline_decisions; // the search for inlining has found some
    bool aims_at_size;
    double peak_bytes; // of the workload that takes most memory
} ProjectFacts;

// Any member may be left out.
typedef struct {
    // A build-level knob, which is declared in the optimisation's own file; or the name of a row in
    // a compiler's table.
    const KnobSpec *knob;
    const char *compiler_knob;

    // The optimisation applies where all of `requires`, one of `requires_any` and none of
    // `excludes` hold. The search also does not vary its knob for a single file under
    // `excludes_per_file`.
    // clang-format off
    unsigned requires, requires_any, excludes, excludes_per_file;
    // clang-format on

    // Bits of LOWERS_; 0 stands for LOWERS_PROGRAM. The knob's priority goes with the share of
    // those parts. Without LOWERS_PROGRAM it needs no preset: the search adds its values to
    // the incumbent by itself (tune/time_weights.h).
    unsigned lowers;

    // The word of --allow that the search needs (allowance.h), or NULL.
    const char *allowance;
    const char *needs; // what a project must have for that word to be of use, for a message

    // The condition that holds for the rows below wherever the knob is on for the whole build.
    unsigned provides;

    // Whether the search may offer this value of the knob.
    bool (*is_available)(const ProjectFacts *facts, const char *value);

    // The planner calls these in the order of the table wherever the conditions hold, whether or
    // not the recipe decides on the knob. So `plan_compile` and `plan_link` see what the rows above
    // have planned, and the other two see what all rows have.
    void (*plan_compile)(const PlanScope *scope);
    void (*finish_compile)(const PlanScope *scope);
    void (*plan_link)(const PlanScope *scope);
    void (*plan_lto)(const PlanScope *scope); // only for a link that generates code

    // Changes the link of a program, or with `changes_libraries` that of a shared library, where
    // the knob is on. Returns why this link must go without the change, or NULL. The caller frees
    // the text. The linked file must keep all its facts (elf/linked.h) that `may_change` does not
    // name.
    char *(*change_link)(const OwnLink *link, const char *value, LinkAddition *addition);
    bool changes_libraries;
    FactWaiver *may_change;
} Optimisation;

// Ends in NULL.
extern const Optimisation *const optimisations[];

// Returns the optimisation that owns this knob, or NULL.
const Optimisation *optimisation_of(const char *knob);

// Returns the `may_change` of each of these knobs, in a list that ends in NULL. The caller frees
// it.
FactWaiver **optimisation_waivers(const Strings *knobs);

// `conditions` holds bits of BuildCondition.
bool optimisation_applies(const Optimisation *optimisation, unsigned conditions);
