#include "tune/recipe_study.h"

#include "launcher/match.h"
#include "optimise/optimisation.h"
#include "project/costs.h"
#include "recipe/folder.h"
#include "recipe/programs.h"
#include "util/cancel.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <stdlib.h>

// Returns the goal that was asked for if some program of the recipe has it, or else the first
// one's.
static const Goal *choose_goal(const Recipes *recipes, const Goal *asked) {
    for (int i = 0; i < recipes->count; i++)
        if (goal_of_recipe(&recipes->items[i]) == asked)
            return asked;
    return recipes->count ? goal_of_recipe(&recipes->items[0]) : asked;
}

// Returns the latest recipe with the request's goal whose program the workloads run. If there is
// none it returns any with that goal, and the build then shows that the recipe changes nothing.
static Recipe *choose_program(const Recipes *recipes, const Baseline *baseline) {
    const Recording *recording = &baseline->recording;
    Recipe run = {0}, *first = NULL, *chosen = NULL;
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++) {
        if (node->live && node->call.links)
            *APPEND(run.links, run.link_count) =
                (RecipeFile){.name = text_copy(path_base(node->call.output))};
        else if (node->live && node->call.source)
            *APPEND(run.sources, run.source_count) =
                (RecipeFile){.name = baseline_source_name(baseline, node)};
    }
    for (int i = 0; i < recipes->count; i++) {
        Recipe *recipe = &recipes->items[i];
        if (goal_of_recipe(recipe) != baseline->request->goal)
            continue;
        if (!first)
            first = recipe;
        if (!chosen && programs_are_same(recipe, &run))
            chosen = recipe;
    }
    recipe_release(&run);
    return chosen ? chosen : first;
}

static void mention_others(const Recipes *recipes, const Recipe *chosen) {
    for (int i = 0; i < recipes->count; i++) {
        const Recipe *other = &recipes->items[i];
        char *name = program_name(other);
        if (other != chosen)
            progress_note("the recipe also has %s; for that: --goal %s, and its own --run", name,
                          goal_of_recipe(other)->name);
        free(name);
    }
}

static void allow_decisions(const Recipe *recipe, Request *request) {
    if (recipe->other)
        request->allowed |= ALLOW_OTHER_COMPILER;
    for (int i = 0; i < recipe->decision_count; i++) {
        const Optimisation *optimisation = optimisation_of(recipe->decisions[i].knob);
        if (optimisation)
            request->allowed |= allowance_bit(optimisation->allowance);
    }
}

static bool calibrate(Baseline *baseline, Error *error) {
    const Request *request = baseline->request;
    Budget budget;
    budget_init(&budget, clock_now(), request->budget);
    budget_begin_seconds(&budget, "study", request_study_seconds(request));
    bool calibrated = baseline_calibrate(baseline, error);
    budget_end(&budget);
    if (!calibrated && error->kind == ERROR_DEADLINE)
        return baseline_too_slow(baseline, error);
    return calibrated;
}

bool recipe_study_run(RecipeStudy *study, Project *project, Request *request, Error *error) {
    if (recipes_load(request->recipe, &study->all, error) != RECIPE_LOADED)
        return false;
    request->goal = choose_goal(&study->all, request->goal);
    if (!recipes_check_profiles(&study->all, error))
        return false;
    if (!request_complete(request, error))
        return false;
    if (!baseline_build(&study->baseline, project, request, error))
        return false;
    if (!calibrate(&study->baseline, error))
        return false;
    study->recipe = choose_program(&study->all, &study->baseline);
    mention_others(&study->all, study->recipe);
    allow_decisions(study->recipe, request);
    return true;
}

void recipe_study_release(RecipeStudy *study) {
    baseline_release(&study->baseline);
    recipes_release(&study->all);
}

const RecipeFile *recipe_study_find_source(const Baseline *baseline, const Recipe *recipe,
                                           const Node *node) {
    if (!call_is_compile(&node->call))
        return NULL;
    MatchPlace place = {.project = baseline->request->names, .working_folder = node->step.folder};
    const RecipeFile *found = match_source_exactly(recipe, place, &node->call);
    return found ? found : match_source_loosely(recipe, place, &node->call);
}
