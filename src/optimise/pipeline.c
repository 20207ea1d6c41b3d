#include "optimise/pipeline.h"

#include "optimise/optimisation.h"
#include "recipe/compilers.h"
#include "recipe/pass_order.h"
#include "util/memory.h"

static bool is_available(const ProjectFacts *facts, const char *value) {
    (void)value;
    return facts->toolchain->pipelines;
}

// The edits are sorted by their places' names, so that the order of a recipe's lines never matters.
void pipeline_plan_edits(const PlanScope *scope, Edits *edits) {
    const Recipe *recipe = scope->recipe;
    edits->order = scope_safe_value(scope, ORDER_KNOB);
    edits->skim = scope_is_on(scope, KNOB_SKIM);
    for (int i = 0; i < HEURISTIC_COUNT; i++)
        edits->formulas[i] = scope_value(scope, heuristics[i].knob);
    Strings knobs = {0};
    for (int i = 0; i < recipe->decision_count; i++)
        if (edit_is_knob(recipe->decisions[i].knob))
            strings_add(&knobs, recipe->decisions[i].knob);
    strings_sort(&knobs);
    for (int i = 0; i < knobs.count; i++) {
        const char *value = scope_safe_value(scope, knobs.items[i]);
        if (value)
            edit_parse(knobs.items[i], value, APPEND(edits->items, edits->count));
    }
    strings_release(&knobs);
}

static bool can_run_passes(const Recipe *recipe) {
    return compiler_has_passes(recipe_compiler(recipe)) && !recipe->is_exported;
}

static void choose_for_compile(const PlanScope *scope) {
    Plan *plan = scope->plan;
    const CompilerCommand *call = scope->call;
    plan->runs_passes = can_run_passes(scope->recipe) && (!call->own_lto || plan->lto);
    // Polly's passes, and the user's own profile, exist only inside clang.
    plan->edits_pipeline = plan->runs_passes && !plan->polly && !call->own_profile &&
                           plan->level != '0' && (plan->whole || !call->own_lto);
}

static void add_edits(const PlanScope *scope) {
    Plan *plan = scope->plan;
    if (!plan->edits_pipeline || plan_is_partitioned(plan))
        return;
    pipeline_plan_edits(scope, &plan->edits);
    // An order is learned on the pipeline of a whole compile, and LTO cuts that pipeline in two.
    if (plan->lto)
        plan->edits.order = NULL;
}

static void choose_for_lto(const PlanScope *scope) {
    scope->plan->runs_passes = can_run_passes(scope->recipe);
}

const Optimisation optimise_pipeline = {
    .compiler_knob = KNOB_SKIM,
    .requires = WITH_CLANG,
    .is_available = is_available,
    .plan_compile = choose_for_compile,
    .finish_compile = add_edits,
    .plan_lto = choose_for_lto,
};
