// Gives each function and variable a section of its own, so that the link can drop the unused ones.
#include "optimise/optimisation.h"

static const KnobSpec knob = {
    .name = KNOB_SECTIONS,
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .values = VALUES("on"),
    .about = "leave out functions and data that nothing uses",
    .effects = KNOB_EFFECT_SECTIONS,
};

static bool is_available(const ProjectFacts *facts, const char *value) {
    (void)value;
    return facts->has_links;
}

static void choose(const PlanScope *scope) {
    scope->plan->sections = scope_value(scope, knob.name) != NULL;
}

static void add_flags(const PlanScope *scope) {
    if (scope->plan->sections)
        strings_add_each(&scope->plan->arguments.flags, "-ffunction-sections", "-fdata-sections",
                         NULL);
}

static void choose_and_add_flags(const PlanScope *scope) {
    choose(scope);
    add_flags(scope);
}

const Optimisation optimise_sections = {
    .knob = &knob,
    .is_available = is_available,
    .plan_compile = choose_and_add_flags,
    .plan_link = choose,
    .plan_lto = add_flags,
};
