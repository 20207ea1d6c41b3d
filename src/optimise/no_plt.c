// Calls the C library's most used functions through the GOT, which saves the jump in the PLT.
//
// Such a call is bound when the program is loaded, and not at its first use. -fno-plt would do that
// to every import, and a program might then fail to load for lack of a function that it never
// calls.
#include "optimise/optimisation.h"

static const KnobSpec knob = {
    .name = "no-plt",
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .priority = 5,
    .values = VALUES("on"),
    .about = "call the C library's memory and string functions without the PLT",
    .effects = KNOB_EFFECT_NONE,
};

static bool is_available(const ProjectFacts *facts, const char *value) {
    (void)value;
    return facts->can_join_modules && facts->links_program &&
           text_starts(facts->toolchain->compiler.target, "x86_64");
}

static void choose(const PlanScope *scope) {
    scope->plan->binds_libc_early = scope_is_on(scope, knob.name);
}

const Optimisation optimise_no_plt = {
    .knob = &knob,
    .requires = WITH_CLANG | WITH_WHOLE_LTO,
    .lowers = LOWERS_ALLOCATOR | LOWERS_LIBRARIES,
    .is_available = is_available,
    .plan_lto = choose,
};
