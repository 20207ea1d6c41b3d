#include "program/verify.h"

#include "base/progress.h"
#include "base/stop.h"
#include "program/claim.h"
#include "program/outline.h"

#include <stdio.h>
#include <stdlib.h>

static void find_mismatch(Result *result, const char *what, const Ran *ran) {
    Error evidence;
    error_set(&evidence, ERROR_PROJECT, "%s fails with the recipe", what);
    process_quote(&ran->printed, &evidence);
    snprintf(result->detail, sizeof result->detail, "%.1000s", evidence.message);
    result->finding = FINDING_MISMATCH;
    result->gain = result->low = result->high = 0;
}

// A quick build runs no guard, and leaves alone only the files that its recipe lists.
static char *find_difference(const Baseline *baseline, const Recipe *recipe, const Contender *tuned,
                             const Exclusions *found) {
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
static bool judge(Baseline *baseline, const Recipe *recipe, Contender *tuned, Ran *build,
                  Ran *check, Result *result, bool *ran, Error *error) {
    const Request *request = baseline->request;
    Terms terms = {.recipe = request->recipe};
    Hash content;
    terms.exclusions = &result->exclusions;
    progress_phase("running your build with the recipe");
    if (!project_rebuild(baseline->project, request, terms, build, error) ||
        !baseline_capture(baseline, tuned, &content, error))
        return false;
    char *warning = ran_warning(build);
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
        result->finding = FINDING_MISMATCH;
        result->gain = result->low = result->high = 0;
        free(difference);
        return true;
    }
    if (content == baseline->content && request->goal != GOAL_COMPILE_TIME) {
        result->within_limits = costs_baseline_fits(baseline);
        result->finding = result->within_limits ? FINDING_NO_GAIN : FINDING_LOSS;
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
    return claim_measure(baseline, &(Shipped){tuned, content, request->recipe},
                         2 * claim_seconds(baseline, request->budget), result, error);
}

bool verify_build(Project *project, Request *request, Result *result, Error *error) {
    *result = (Result){.finding = FINDING_NO_GAIN, .gain = 1, .low = 1, .high = 1};
    Baseline baseline = {0};
    Contender tuned = {0};
    Ran build = {0}, check = {0};
    Recipe recipe;
    bool done = recipe_load(request->recipe, &recipe, error) == RECIPE_LOADED &&
                recipe_check_profile(&recipe, error);
    request->goal = recipe.goal;
    done = done && request_settle(request, error) &&
           baseline_build(&baseline, project, request, error) &&
           baseline_study(&baseline, clock_now() + request->budget, error);
    if (!done && error->kind == ERROR_DEADLINE)
        baseline_too_slow(&baseline, error);
    result->method = baseline.arena.method;
    result->decisions = recipe.decision_count;
    result->goal = recipe.goal;
    bool ran = false;
    done = done && outline_recipe(&baseline, &recipe, &result->lapsed, error) &&
           judge(&baseline, &recipe, &tuned, &build, &check, result, &ran, error);
    if (done)
        arena_compared(&baseline.arena, &result->compared);
    bool passed = done && (finding_is_good(result->finding) || result->finding == FINDING_NO_GAIN);
    project->altered &= !passed;
    if (passed && ran && recipe.unchecked) {
        recipe.unchecked = false;
        done = recipe_save(&recipe, request->recipe, error);
    }
    done = done && project_restore(project, request, error);
    buffer_release(&build.printed);
    buffer_release(&check.printed);
    contender_release(&tuned);
    baseline_release(&baseline);
    recipe_release(&recipe);
    return done;
}
