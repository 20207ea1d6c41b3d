// Identical code folding by lld, which needs each function in a section of its own.
#include "optimise/optimisation.h"

static bool is_available(const ProjectFacts *facts, const char *value) {
    (void)value;
    return facts->has_links && facts->toolchain->lto;
}

// The user's own compiler drives the final link, whichever has made the objects.
static void choose(const PlanScope *scope) {
    if (scope->call->compiler_kind == COMPILER_CLANG)
        scope->plan->folds = scope_safe_value(scope, KNOB_FOLD) != NULL;
}

const Optimisation optimise_fold = {
    .compiler_knob = KNOB_FOLD,
    .requires_any = WITH_LTO | WITH_SECTIONS,
    .is_available = is_available,
    .plan_link = choose,
};
