#include "tune/verify.h"

#include "project/peak_memory.h"
#include "recipe/folder.h"
#include "recipe/programs.h"
#include "tune/final_measure.h"
#include "tune/stale_decisions.h"
#include "util/cancel.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <stdio.h>
#include <stdlib.h>

static void note_failed_command(Result *result, const char *what, const CommandResult *command) {
    Error evidence;
    error_set(&evidence, ERROR_PROJECT, "%s fails with the recipe", what);
    process_quote(&command->printed, &evidence);
    snprintf(result->detail, sizeof result->detail, "%.1000s", evidence.message);
    result_set_mismatch(result);
}

// Returns why the tuned program may be another one, or NULL. A recipe for compile time runs no
// guard, so it leaves alone only the files that it lists.
static char *find_difference(const Baseline *baseline, const Recipe *recipe,
                             const Executable *tuned, const Exclusions *found) {
    bool unguarded = goal_times_builds(goal_of_recipe(recipe)) && recipe->guarded;
    for (int i = 0; unguarded && i < found->count; i++) {
        const Exclusion *exclusion = &found->items[i];
        if (text_equal(exclusion->from, FROM_ALL) &&
            !exclusions_have(&recipe->exclusions, exclusion->file, FROM_ALL))
            return text_format("%s should now be left alone, as %s", exclusion->file,
                               exclusion->reason);
    }
    return baseline_compare(baseline, tuned, recipe);
}

typedef struct {
    Baseline *baseline;
    Recipe *recipe;
    char *staged; // the folder of the recipe's staged copy
    Executable tuned;
    CommandResult build, check;
    bool ran; // the workloads were run on a program that the recipe has changed
} Verification;

static bool check_and_measure(Verification *verification, Hash content, Result *result,
                              Error *error) {
    const Baseline *baseline = verification->baseline;
    const Request *request = baseline->request;
    BuildEnv env = {.recipe = verification->staged};
    if (!project_check(baseline->project, request, env, &verification->check, error))
        return false;
    if (!verification->check.succeeded) {
        note_failed_command(result, "your check", &verification->check);
        return true;
    }
    verification->ran = request->workloads.commands.count > 0;
    FinalBuild build = {.executable = &verification->tuned,
                        .content = content,
                        .recipe = verification->staged,
                        .has_memory_decision = result->has_memory_decision,
                        .bounds_memory = peak_memory_is_bounded(request, verification->recipe)};
    double seconds = 2 * final_measure_seconds(baseline, request->budget);
    FinalistOutcome unused;
    return final_measure_run(baseline, &build, seconds, result, &unused, error);
}

static bool build_and_measure(Verification *verification, Result *result, Error *error) {
    Baseline *baseline = verification->baseline;
    const Request *request = baseline->request;
    CommandResult *build = &verification->build;
    progress_phase("running your build with the recipe");
    if (!project_rebuild_under(baseline->project, request, &result->exclusions, build, error))
        return false;
    Hash content;
    if (!baseline_capture(baseline, &verification->tuned, &content, error))
        return false;
    char *warning = command_result_warning(build);
    if (warning)
        progress_warn("%s", warning);
    free(warning);
    if (!build->succeeded || !content) {
        note_failed_command(result, "your build", build);
        return true;
    }
    char *difference =
        find_difference(baseline, verification->recipe, &verification->tuned, &result->exclusions);
    if (difference) {
        snprintf(result->detail, sizeof result->detail,
                 "with the recipe it may be another program: %s", difference);
        result_set_mismatch(result);
        free(difference);
        return true;
    }
    if (content == baseline->content && !goal_times_builds(request->goal)) {
        result->within_limits = costs_baseline_fits(baseline);
        result->verdict = result->within_limits ? VERDICT_NO_GAIN : VERDICT_LOSS;
        snprintf(result->detail, sizeof result->detail,
                 "the recipe changes nothing in this build: its compiler, flags or files are not "
                 "those that were tuned");
        return true;
    }
    return check_and_measure(verification, content, result, error);
}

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
            progress_note("the recipe also has %s; to verify that: --goal %s, and its own --run",
                          name, goal_of_recipe(other)->name);
        free(name);
    }
}

static bool verify_recipe(Verification *verification, Recipes *recipes, Result *result,
                          Error *error) {
    Baseline *baseline = verification->baseline;
    Recipe *recipe = verification->recipe;
    if (!stale_decisions_find(baseline, recipe, &result->stale_decisions, error))
        return false;
    if (!build_and_measure(verification, result, error))
        return false;
    runner_compared(&baseline->runner, &result->compared);
    bool passed = verdict_is_good(result->verdict) || result->verdict == VERDICT_NO_GAIN;
    if (!passed)
        return project_restore(baseline->project, baseline->request, error);
    if (verification->ran && recipe->unchecked) {
        recipe->unchecked = false;
        if (!recipes_save(recipes, baseline->request->recipe, error))
            return false;
    }
    return project_keep_build(baseline->project, error);
}

static bool verify_program(Baseline *baseline, Recipes *recipes, Result *result, Error *error) {
    Recipe *recipe = choose_program(recipes, baseline);
    Verification verification = {
        .baseline = baseline, .recipe = recipe, .staged = project_staged_recipe(baseline->project)};
    mention_others(recipes, recipe);
    result->method = baseline->runner.method;
    result->decisions = recipe->decision_count;
    result->has_memory_decision = recipe_has_memory_decision(recipe);
    result->huge_pages = huge_pages_setting();
    bool done = verify_recipe(&verification, recipes, result, error);
    buffer_release(&verification.build.printed);
    buffer_release(&verification.check.printed);
    executable_release(&verification.tuned);
    free(verification.staged);
    return done;
}

static bool prepare(Project *project, Request *request, Recipes *recipes, Baseline *baseline,
                    Error *error) {
    RecipeState state = recipes_load(request->recipe, recipes, error);
    request->goal = choose_goal(recipes, request->goal);
    if (state != RECIPE_LOADED)
        return false;
    if (!recipes_check_profiles(recipes, error))
        return false;
    if (!request_complete(request, error))
        return false;
    if (!baseline_build(baseline, project, request, error))
        return false;
    Budget budget;
    budget_init(&budget, clock_now(), request->budget);
    budget_begin_until_deadline(&budget, "study");
    bool calibrated = baseline_calibrate(baseline, error);
    budget_end(&budget);
    return calibrated;
}

bool verify_build(Project *project, Request *request, Result *result, Error *error) {
    *result = (Result){.verdict = VERDICT_NO_GAIN, .interval = {.gain = 1, .low = 1, .high = 1}};
    Baseline baseline = {0};
    Recipes recipes;
    bool done = prepare(project, request, &recipes, &baseline, error);
    if (done)
        done = verify_program(&baseline, &recipes, result, error);
    else if (error->kind == ERROR_DEADLINE)
        baseline_too_slow(&baseline, error);
    baseline_release(&baseline);
    recipes_release(&recipes);
    return done;
}
