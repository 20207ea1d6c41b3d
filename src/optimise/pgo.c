#include "optimise/pgo.h"

#include "compile/pipeline.h"
#include "compile/profile_hook.h"
#include "goal/goal.h"
#include "optimise/compiler.h"
#include "optimise/optimisation.h"
#include "toolchain/gcda.h"

// Code that never ran is optimised for size, and a choice that always went one way becomes a
// branch.
static const KnobSpec knob = {
    .name = KNOB_PGO,
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .priority = 2,
    .values = VALUES("on", "off"),
    .about = "optimise by the workload's profile",
    .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES |
               KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_SECTIONS,
    .per_file = PER_FILE_OFF,
};

static bool is_available(const ProjectFacts *facts, const char *value) {
    (void)value;
    return facts->toolchain->profiles && facts->has_profile;
}

bool pgo_is_wanted(const PlanScope *scope) {
    return scope->recipe->profiles[PROFILE_COUNTS].path && !scope->call->own_profile &&
           scope_is_on(scope, knob.name);
}

static void use_profile(const PlanScope *scope) {
    Plan *plan = scope->plan;
    const Goal *goal = goal_of_recipe(scope->recipe);
    plan->profile = &scope->recipe->profiles[PROFILE_COUNTS];
    // Size and a quick build are asked of all code, whether it has run or not.
    plan->spares_unexecuted = cost_kind_needs_runs(goal->cost);
}

static void choose(const PlanScope *scope) {
    Plan *plan = scope->plan;
    if (plan->compiler_kind == COMPILER_GCC)
        plan->counts = gcda_key(plan->name, scope->call->flags);
    if (!pgo_is_wanted(scope))
        return;
    plan->quick = false;
    if (plan->level != '0')
        use_profile(scope);
}

void pgo_add_llvm_options(const Plan *plan, Strings *options) {
    // With a profile, LLVM sinks code into loops wrongly (llvm-project#191581).
    if (plan->profile)
        strings_add(options, "-max-uses-for-sinking=0");
    if (!plan->spares_unexecuted)
        return;
    // LLVM would optimise what never ran for size, and hardly inline into it.
    int threshold = pipeline_inline_threshold(plan->level);
    strings_add(options, "-pgso=false");
    strings_adopt(options, text_format("-inline-cold-callsite-threshold=%d", threshold));
    strings_adopt(options, text_format("-inlinecold-threshold=%d", threshold));
}

// GCC's LTO has its own measure of what is hot.
void pgo_add_gcc_lto_options(const Plan *plan, Strings *options) {
    if (plan->spares_unexecuted)
        strings_add(options, "--param=hot-bb-count-ws-permille=1000");
}

// compile/gcc_profile.h tells GCC where the source's counts are.
static void add_gcc_arguments(Plan *plan) {
    strings_add_each(&plan->arguments.profile, "-fprofile-use", "-fprofile-correction",
                     "-Wno-missing-profile", NULL);
    strings_add(&plan->arguments.flags, PLAIN_IDS);
    // All code with counts is hot, including the counts that toolchain/gcda_smoothing.h adds.
    if (plan->spares_unexecuted)
        strings_add(&plan->arguments.flags, "--param=hot-bb-count-fraction=2000000000");
}

static void add_clang_profile(Plan *plan) {
    strings_adopt(&plan->arguments.profile, text_format("-fprofile-use=%s", plan->profile->path));
    strings_add_each(&plan->arguments.profile, "-Wbackend-plugin", "-Wno-error=backend-plugin",
                     NULL);
}

static void add_clang_arguments(Plan *plan) {
    add_clang_profile(plan);
    strings_add(&plan->arguments.backend, PLAIN_NAMES);
    pgo_add_llvm_options(plan, &plan->arguments.backend);
}

static void add_arguments(const PlanScope *scope) {
    Plan *plan = scope->plan;
    if (!plan->profile)
        return;
    if (plan->compiler_kind == COMPILER_GCC)
        add_gcc_arguments(plan);
    else
        add_clang_arguments(plan);
}

static void use_in_lto(const PlanScope *scope) {
    Plan *plan = scope->plan;
    if (!pgo_is_wanted(scope))
        return;
    use_profile(scope);
    if (plan->whole) {
        add_clang_profile(plan);
        return;
    }
    if (plan->compiler_kind == COMPILER_CLANG)
        pgo_add_llvm_options(plan, &plan->arguments.backend);
    // The compiler's own LTO finds the counts in the intermediate code.
    plan->profile = NULL;
}

// The program that counts runs only once, so it goes without slow passes that follow the counting.
// Inlining stays, since some sources do not build without it.
static void skip_late_passes(Plan *plan) {
    Strings *options = &plan->arguments.backend;
    if (plan->compiler_kind == COMPILER_CLANG) {
        strings_add_each(options, "-fast-isel", "-enable-misched=false", NULL);
        return;
    }
    strings_add_each(options, "-fno-tree-loop-optimize", "-fno-tree-slp-vectorize",
                     "-fno-ipa-cp-clone", "-fno-tree-pre", "-fno-code-hoisting", "-fno-gcse",
                     "-fno-gcse-after-reload", "-fno-rerun-cse-after-loop", "-fno-dse",
                     "-fno-schedule-insns2", "-fno-unswitch-loops", "-fno-split-loops", NULL);
}

void plan_instrument(const Recipe *recipe, const CompilerCommand *call, const char *folder,
                     Plan *plan) {
    plan_choose_compiler(recipe, call, plan);
    plan->instrumented = true;
    strings_add(&plan->arguments.flags, "-fprofile-generate");
    if (call->links) {
        profile_hook_add(recipe, call, &plan->arguments.flags);
        return;
    }
    // Nobody debugs this build, and a profile does not depend on debug information.
    strings_add(&plan->arguments.flags, "-g0");
    skip_late_passes(plan);
    if (plan->compiler_kind == COMPILER_CLANG) {
        strings_add(&plan->arguments.backend, PLAIN_NAMES);
        return;
    }
    strings_add_each(&plan->arguments.flags, PLAIN_IDS, "-dumpdir", NULL);
    strings_adopt(&plan->arguments.flags, text_format("%s/", folder));
    strings_add(&plan->arguments.flags, "-dumpbase");
    strings_adopt(&plan->arguments.flags,
                  text_format(HASH_FORMAT, gcda_variant_key(plan->counts, call)));
}

const Optimisation optimise_pgo = {
    .knob = &knob,
    .is_available = is_available,
    .plan_compile = choose,
    .finish_compile = add_arguments,
    .plan_lto = use_in_lto,
};
