#include "optimise/split.h"

#include "optimise/flags.h"
#include "optimise/optimisation.h"
#include "optimise/pgo.h"
#include "optimise/pipeline.h"
#include "util/memory.h"

static const KnobSpec knob = {
    .name = KNOB_SPLIT,
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .priority = 2,
    .values = VALUES("on"),
    .about = "compile the hot functions apart",
    .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SECTIONS,
};

static bool is_available(const ProjectFacts *facts, const char *value) {
    (void)value;
    return facts->has_hot_functions;
}

static void add_partition(const PlanScope *scope) {
    Plan *plan = scope->plan;
    Partition *partition = APPEND(plan->partitions, plan->partition_count);
    pgo_add_llvm_options(plan, &partition->optimiser);
    pgo_add_llvm_options(plan, &partition->generator);
    flags_add_options(scope, STAGES_EARLY | STAGES_IR, &partition->optimiser);
    flags_add_options(scope, STAGES_MACHINE, &partition->generator);
    pipeline_plan_edits(scope, &partition->edits);
    if (!scope->function)
        return;
    partition->function = scope->function->checksum;
    partition->cpu = recipe_value_in(scope->recipe, scope->function, "tune");
    // On cache lines of its own, a function keeps its speed when another one changes its size.
    if (!scope_value(scope, "align-all-functions") && !scope_value(scope, "align"))
        strings_add(&partition->generator, "-align-all-functions=6");
}

// The hints are sorted, so that the order of a recipe's lines never matters.
static void add_hints(const Recipe *recipe, const Function *function, Plan *plan) {
    Strings names = {0};
    for (int i = 0; i < recipe->decision_count; i++)
        if (decision_is_in(&recipe->decisions[i], function))
            strings_add(&names, recipe->decisions[i].knob);
    strings_sort(&names);
    for (int i = 0; i < names.count; i++) {
        const KnobSpec *spec = knob_spec_named(names.items[i]);
        if (knob_is_hint(spec))
            *APPEND(plan->hints, plan->hint_count) =
                (Hint){.function = function->checksum,
                       .site = knob_site(names.items[i]),
                       .spec = spec,
                       .value = recipe_value_in(recipe, function, names.items[i])};
    }
    strings_release(&names);
}

static void add_partitions(const PlanScope *scope) {
    const Recipe *recipe = scope->recipe;
    add_partition(scope);
    for (int i = 0; i < recipe->function_count; i++) {
        PlanScope inner = *scope;
        inner.function = &recipe->functions[i];
        if (scope->file && !text_equal(inner.function->file, scope->file))
            continue;
        if (inner.function->apart)
            add_partition(&inner);
        add_hints(recipe, inner.function, scope->plan);
    }
}

static bool names_function_in(const Recipe *recipe, const char *file) {
    for (int i = 0; i < recipe->function_count; i++)
        if (text_equal(recipe->functions[i].file, file))
            return true;
    return false;
}

// Under LTO the link splits the joined module instead.
static void split_source(const PlanScope *scope) {
    Plan *plan = scope->plan;
    if (!plan->edits_pipeline || plan->lto || !names_function_in(scope->recipe, scope->file))
        return;
    add_partitions(scope);
    strings_add(&plan->arguments.lto, "-fno-lto");
}

static void split_program(const PlanScope *scope) {
    if (!scope->plan->whole)
        return;
    flags_withhold_merging(scope);
    add_partitions(scope);
}

void plan_expect(const Recipe *recipe, Plan *plan) {
    if (!plan_is_partitioned(plan))
        return;
    for (int i = 0; i < recipe->decision_count; i++) {
        const Function *function = recipe_function_of(recipe, &recipe->decisions[i]);
        if (function && text_equal(function->file, plan->name))
            strings_adopt(&plan->arguments.expected,
                          text_format("--expect=" HASH_FORMAT, function->checksum));
    }
    strings_sort(&plan->arguments.expected);
}

// The knob also serves GCC, for which gcc_functions.c makes the plan.
const Optimisation optimise_split = {
    .knob = &knob,
    .excludes = WITH_POLLY,
    .is_available = is_available,
    .finish_compile = split_source,
    .plan_lto = split_program,
};
