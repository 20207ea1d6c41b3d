// The optimisation level: -O1 to -O3, -Os or -Oz.
#include "optimise/optimisation.h"
#include "optimise/pgo.h"

static const KnobSpec knob = {
    .name = KNOB_LEVEL,
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .priority = 2,
    .values = VALUES("3", "2", "s", "1", "z"),
    .about = "optimisation level",
    .effects =
        KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN,
    .per_file = PER_FILE_ANY,
};

static bool is_available(const ProjectFacts *facts, const char *value) {
    return facts->aims_at_size || !text_equal(value, "z");
}

static void set_for_compile(const PlanScope *scope) {
    Plan *plan = scope->plan;
    // A profile fits only the level that it was taken at, which is the whole build's.
    const char *level = pgo_is_wanted(scope) ? recipe_value(scope->recipe, NULL, knob.name)
                                             : scope_value(scope, knob.name);
    // -Ofast is more than a level, and so it stays.
    if (!level || plan->level == 'f' || plan->level == *level)
        return;
    plan->level = *level;
    strings_adopt(&plan->arguments.flags, text_format("-O%s", level));
}

static void set_for_lto(const PlanScope *scope) {
    Plan *plan = scope->plan;
    const char *level = scope_value(scope, knob.name);
    if (level)
        plan->level = *level;
    strings_adopt(&plan->arguments.flags, text_format("-O%c", plan->level));
}

const Optimisation optimise_level = {
    .knob = &knob,
    .excludes_per_file = WITH_PROFILE | WITH_WHOLE_LTO,
    .is_available = is_available,
    .plan_compile = set_for_compile,
    .plan_lto = set_for_lto,
};
