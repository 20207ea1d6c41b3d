#include "tune/verify.h"

#include "project/peak_memory.h"
#include "recipe/folder.h"
#include "tune/confirm_build.h"
#include "tune/misfits.h"
#include "tune/stale_decisions.h"
#include "util/progress.h"

#include <stdio.h>
#include <stdlib.h>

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
    RecipeStudy *study;
    Baseline *baseline;
    Recipe *recipe;
    char *staged; // the folder of the recipe's staged copy
    Executable tuned;
    CommandResult build;
    bool ran; // the workloads were run on a program that the recipe has changed
} Verification;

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
    misfits_list(verification->study, &result->misfits);
    char *warning = command_result_warning(build);
    if (warning)
        progress_warn("%s", warning);
    free(warning);
    if (!build->succeeded || !content) {
        confirm_build_note_failure(result, "your build", build);
        return true;
    }
    char *difference =
        find_difference(baseline, verification->recipe, &verification->tuned, &result->exclusions);
    if (difference) {
        confirm_build_note_difference(result, "the recipe", difference);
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
    verification->ran = request->workloads.commands.count > 0;
    return confirm_build(baseline, verification->recipe, (BuildEnv){.recipe = verification->staged},
                         &verification->tuned, content, result, error);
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

bool verify_recipe_holds(RecipeStudy *study, Result *result, Error *error) {
    Baseline *baseline = &study->baseline;
    Verification verification = {.study = study,
                                 .baseline = baseline,
                                 .recipe = study->recipe,
                                 .staged = project_staged_recipe(baseline->project)};
    *result = confirm_build_start(baseline);
    result->decisions = study->recipe->decision_count;
    result->has_memory_decision = recipe_has_memory_decision(study->recipe);
    bool done = verify_recipe(&verification, &study->all, result, error);
    buffer_release(&verification.build.printed);
    executable_release(&verification.tuned);
    free(verification.staged);
    return done;
}

bool verify_build(Project *project, Request *request, Result *result, Error *error) {
    RecipeStudy study = {0};
    bool done = recipe_study_run(&study, project, request, error);
    if (done)
        done = verify_recipe_holds(&study, result, error);
    recipe_study_release(&study);
    return done;
}
