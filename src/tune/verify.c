#include "tune/verify.h"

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

static void find_mismatch(Result *result, const char *what, const CommandResult *ran) {
    Error evidence;
    error_set(&evidence, ERROR_PROJECT, "%s fails with the recipe", what);
    process_quote(&ran->printed, &evidence);
    snprintf(result->detail, sizeof result->detail, "%.1000s", evidence.message);
    result->finding = VERDICT_MISMATCH;
    result->gain = result->low = result->high = 0;
}

// A quick build runs no guard, and leaves alone only the files that its recipe lists.
static char *find_difference(const Baseline *baseline, const Recipe *recipe,
                             const Executable *tuned, const Exclusions *found) {
    bool unguarded = recipe->goal == GOAL_COMPILE_TIME && recipe->guarded;
    for (int i = 0; unguarded && i < found->count; i++) {
        const Exclusion *exclusion = &found->items[i];
        if (text_equal(exclusion->from, FROM_ALL) &&
            !exclusions_have(&recipe->exclusions, exclusion->file, FROM_ALL))
            return text_format("%s should now be left alone, as %s", exclusion->file,
                               exclusion->reason);
    }
    return baseline_compare(baseline, tuned, recipe);
}

// `ran` is set if the workloads were run on a program that the recipe has changed.
static bool judge(Baseline *baseline, const Recipe *recipe, const char *staged, Executable *tuned,
                  CommandResult *build, CommandResult *check, Result *result, bool *ran,
                  Error *error) {
    const Request *request = baseline->request;
    BuildEnv terms = {.recipe = staged};
    Hash content;
    progress_phase("running your build with the recipe");
    if (!project_rebuild_under(baseline->project, request, &result->exclusions, build, error) ||
        !baseline_capture(baseline, tuned, &content, error))
        return false;
    char *warning = command_result_warning(build);
    if (warning)
        progress_warn("%s", warning);
    free(warning);
    if (!build->succeeded || !content) {
        find_mismatch(result, "your build", build);
        return true;
    }
    char *difference = find_difference(baseline, recipe, tuned, &result->exclusions);
    if (difference) {
        snprintf(result->detail, sizeof result->detail,
                 "with the recipe it may be another program: %s", difference);
        result->finding = VERDICT_MISMATCH;
        result->gain = result->low = result->high = 0;
        free(difference);
        return true;
    }
    if (content == baseline->content && request->goal != GOAL_COMPILE_TIME) {
        result->within_limits = costs_baseline_fits(baseline);
        result->finding = result->within_limits ? VERDICT_NO_GAIN : VERDICT_LOSS;
        snprintf(result->detail, sizeof result->detail,
                 "the recipe changes nothing in this build: its compiler, flags or files are not "
                 "those that were tuned");
        return true;
    }
    if (!project_check(baseline->project, request, terms, check, error))
        return false;
    if (!check->succeeded) {
        find_mismatch(result, "your check", check);
        return true;
    }
    *ran = request->workloads.commands.count;
    return final_measure_run(baseline, &(FinalBuild){tuned, content, staged},
                             2 * final_measure_seconds(baseline, request->budget), result, error);
}

// Where the programs have different goals, the request's says which are meant.
static Goal choose_goal(const Recipes *recipes, Goal asked) {
    for (int i = 0; i < recipes->count; i++)
        if (recipes->items[i].goal == asked)
            return asked;
    return recipes->count ? recipes->items[0].goal : asked;
}

// The latest with that goal whose program the workloads run. Without one, the build shows that the
// recipe changes nothing.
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
    for (Recipe *recipe = recipes->items; recipe < recipes->items + recipes->count; recipe++) {
        if (recipe->goal != baseline->request->goal)
            continue;
        first = first ? first : recipe;
        if (!chosen && programs_are_same(recipe, &run))
            chosen = recipe;
    }
    recipe_release(&run);
    return chosen ? chosen : first;
}

static void name_others(const Recipes *recipes, const Recipe *chosen) {
    for (const Recipe *other = recipes->items; other < recipes->items + recipes->count; other++) {
        char *name = program_name(other);
        if (other != chosen)
            progress_note("the recipe also has %s; to verify that: --goal %s, and its own --run",
                          name, goal_names[other->goal]);
        free(name);
    }
}

static bool verify_program(Baseline *baseline, Recipes *recipes, Result *result, Error *error) {
    Project *project = baseline->project;
    Recipe *recipe = choose_program(recipes, baseline);
    char *staged = project_staged_recipe(project);
    Executable tuned = {0};
    CommandResult build = {0}, check = {0};
    name_others(recipes, recipe);
    result->method = baseline->runner.method;
    result->decisions = recipe->decision_count;
    result->goal = recipe->goal;
    bool ran = false;
    bool done = stale_decisions_find(baseline, recipe, &result->stale_decisions, error) &&
                judge(baseline, recipe, staged, &tuned, &build, &check, result, &ran, error);
    if (done)
        runner_compared(&baseline->runner, &result->compared);
    bool passed = done && (verdict_is_good(result->finding) || result->finding == VERDICT_NO_GAIN);
    if (passed && ran && recipe->unchecked) {
        recipe->unchecked = false;
        done = recipes_save(recipes, baseline->request->recipe, error);
    }
    done = done && (passed ? project_keep_build(project, error)
                           : project_restore(project, baseline->request, error));
    buffer_release(&build.printed);
    buffer_release(&check.printed);
    executable_release(&tuned);
    free(staged);
    return done;
}

bool verify_build(Project *project, Request *request, Result *result, Error *error) {
    *result = (Result){.finding = VERDICT_NO_GAIN, .gain = 1, .low = 1, .high = 1};
    Baseline baseline = {0};
    Recipes recipes;
    bool done = recipes_load(request->recipe, &recipes, error) == RECIPE_LOADED &&
                recipes_check_profiles(&recipes, error);
    request->goal = choose_goal(&recipes, request->goal);
    done = done && request_settle(request, error) &&
           baseline_build(&baseline, project, request, error) &&
           baseline_calibrate(&baseline, clock_now() + request->budget, error);
    if (!done && error->kind == ERROR_DEADLINE)
        baseline_too_slow(&baseline, error);
    done = done && verify_program(&baseline, &recipes, result, error);
    baseline_release(&baseline);
    recipes_release(&recipes);
    return done;
}
