#include "optimise/planner.h"

#include "goal/goal.h"
#include "optimise/optimisation.h"

static bool applies(const Optimisation *optimisation, const Plan *plan) {
    unsigned conditions = plan->provided;
    if (plan->compiler_kind == COMPILER_CLANG)
        conditions |= WITH_CLANG;
    if (plan->profile)
        conditions |= WITH_PROFILE;
    if (plan->lto)
        conditions |= WITH_LTO;
    if (plan->whole)
        conditions |= WITH_WHOLE_LTO;
    if (plan->sections)
        conditions |= WITH_SECTIONS;
    if (plan->polly)
        conditions |= WITH_POLLY;
    return optimisation_applies(optimisation, conditions);
}

void plan_compile(const Recipe *recipe, const char *name, const CompilerCommand *call, Plan *plan) {
    *plan = (Plan){.recipe = recipe,
                   .name = name,
                   .compiler_kind = recipe_compiler_kind(recipe),
                   .level = call->level,
                   .quick = goal_times_builds(goal_of_recipe(recipe)) && !call->own_lto};
    PlanScope scope = {.recipe = recipe, .call = call, .file = name, .plan = plan};
    for (const Optimisation *const *row = optimisations; *row; row++)
        if ((*row)->plan_compile && applies(*row, plan))
            (*row)->plan_compile(&scope);
    for (const Optimisation *const *row = optimisations; *row; row++)
        if ((*row)->finish_compile && applies(*row, plan))
            (*row)->finish_compile(&scope);
}

static void add_link_change(const Optimisation *optimisation, const PlanScope *scope) {
    Plan *plan = scope->plan;
    const char *knob = optimisation->knob->name;
    bool is_library =
        recipe_file_is_library(plan->link) || call_has_option(scope->call, LIST("-shared"));
    if (!scope_is_on(scope, knob) || is_library != optimisation->changes_libraries)
        return;
    strings_add_each(&plan->arguments.link_changes, knob, scope_value(scope, knob), NULL);
    plan->provided |= optimisation->provides;
}

void plan_link(const Recipe *recipe, const RecipeFile *link, const CompilerCommand *call,
               bool lto_inputs, Plan *plan) {
    *plan = (Plan){.recipe = recipe,
                   .link = link,
                   .name = link->name,
                   .compiler_kind = recipe_compiler_kind(recipe),
                   .level = link->level};
    PlanScope scope = {.recipe = recipe, .call = call, .lto_inputs = lto_inputs, .plan = plan};
    for (const Optimisation *const *row = optimisations; *row; row++)
        if ((*row)->plan_link && applies(*row, plan))
            (*row)->plan_link(&scope);
    for (const Optimisation *const *row = optimisations; *row; row++)
        if ((*row)->change_link && applies(*row, plan))
            add_link_change(*row, &scope);
    if (!plan->lto)
        return;
    for (const Optimisation *const *row = optimisations; *row; row++)
        if ((*row)->plan_lto && applies(*row, plan))
            (*row)->plan_lto(&scope);
}
