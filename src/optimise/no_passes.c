// Skips clang's optimiser for a source, to shorten the build.
#include "optimise/optimisation.h"

static void skip_optimiser(const PlanScope *scope) {
    Plan *plan = scope->plan;
    if (!scope_value(scope, KNOB_PASSES) || scope->call->own_profile)
        return;
    if (plan->level == '0' || plan->level == 'f')
        return;
    // Headers must see the macros that they see in the other files.
    strings_add_each(&plan->arguments.flags, "-O0", "-D__OPTIMIZE__", NULL);
    if (plan->level == 's' || plan->level == 'z')
        strings_add(&plan->arguments.flags, "-D__OPTIMIZE_SIZE__");
    plan->level = '0';
    plan->unoptimised = true;
}

const Optimisation optimise_no_passes = {
    .compiler_knob = KNOB_PASSES,
    .requires = WITH_CLANG,
    .excludes = WITH_PROFILE | WITH_LTO,
    .plan_compile = skip_optimiser,
};
