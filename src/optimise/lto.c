// Link-time optimisation: the compiler's own (`full` and `thin`), or honecc's (`whole`), in which
// all passes after the profile's run on the joined module. link/ carries it out.
#include "optimise/optimisation.h"

// Clang sees through masks made in other files, and GCC forgets flags that the link is not given.
static const KnobSpec knob = {
    .name = KNOB_LTO,
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .priority = 3,
    .values = VALUES(LTO_WHOLE, "full", "thin", "off"),
    .about = "optimise across files at the link",
    .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES |
               KNOB_EFFECT_HARDENING | KNOB_EFFECT_SECTIONS | KNOB_EFFECT_ABI,
    .per_file = PER_FILE_OFF,
};

static bool is_available(const ProjectFacts *facts, const char *value) {
    const Toolchain *toolchain = facts->toolchain;
    if (!toolchain->lto)
        return false;
    if (text_equal(value, LTO_WHOLE))
        return toolchain->pipelines && facts->can_join_modules;
    if (text_equal(value, "thin") && toolchain->compiler_kind != COMPILER_CLANG)
        return false;
    return facts->has_links && !facts->sample->own_lto;
}

static void choose_for_compile(const PlanScope *scope) {
    Plan *plan = scope->plan;
    const CompilerCommand *call = scope->call;
    bool whole = recipe_is_whole(scope->recipe);
    bool conflicts_with_flags = whole ? call->own_profile : call->own_lto;
    if (conflicts_with_flags || !scope_is_on(scope, knob.name))
        return;
    if (call->no_lto) {
        exclusions_add(&plan->withheld, plan->name, FROM_LTO, "it is compiled with -fno-lto");
        return;
    }
    plan->quick = false;
    plan->lto = plan->level != '0';
    plan->whole = plan->lto && whole;
}

static void add_lto_flags(const PlanScope *scope) {
    Plan *plan = scope->plan;
    Strings *flags = &plan->arguments.lto;
    if (plan->compiler_kind == COMPILER_GCC)
        strings_add_each(flags, GCC_LTO_FLAGS, NULL);
    else if (plan->whole)
        strings_add(flags, "-fno-lto");
    else
        strings_adopt(flags, text_format("-flto=%s", recipe_value(scope->recipe, NULL, knob.name)));
}

static void add_compile_arguments(const PlanScope *scope) {
    Plan *plan = scope->plan;
    if (!plan->lto)
        return;
    add_lto_flags(scope);
    if (plan->compiler_kind == COMPILER_GCC)
        strings_adopt(&plan->arguments.flags,
                      text_format("-frandom-seed=0x" HASH_FORMAT, plan->counts));
}

static void choose_for_link(const PlanScope *scope) {
    Plan *plan = scope->plan;
    plan->lto = scope->lto_inputs && scope_value(scope, knob.name);
    plan->whole = plan->lto && recipe_is_whole(scope->recipe);
}

const Optimisation optimise_lto = {
    .knob = &knob,
    .is_available = is_available,
    .plan_compile = choose_for_compile,
    .finish_compile = add_compile_arguments,
    .plan_link = choose_for_link,
    .plan_lto = add_lto_flags,
};
