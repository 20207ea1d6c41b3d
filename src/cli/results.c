#include "cli/results.h"

#include "launcher/launch.h"
#include "recipe/folder.h"
#include "report/format.h"
#include "report/json.h"
#include "util/path.h"
#include "util/progress.h"

#include <stdlib.h>

char *results_recipe_folder(const Settings *settings) {
    const char *named = settings_get(settings, "recipe");
    if (named)
        return text_copy(named);
    const char *variable = getenv(RECIPE_VARIABLE);
    if (variable && *variable && !text_equal(variable, "off"))
        return text_copy(variable);
    char *here = path_current();
    char *nearest = recipe_search(here);
    if (!nearest)
        nearest = recipe_search_for(here, KERNELS_FILE);
    free(here);
    return nearest ? nearest : text_copy(RECIPE_FOLDER);
}

RecipeState results_load_recipe(const char *folder, Recipes *recipes, Kernels *kernels,
                                Error *error) {
    *recipes = (Recipes){0};
    RecipeState state = kernels_load(folder, kernels, error);
    if (state != RECIPE_LOADED && state != RECIPE_ABSENT)
        return state;
    state = recipes_load(folder, recipes, error);
    if (state == RECIPE_LOADED && !recipes_check_profiles(recipes, error))
        return RECIPE_DAMAGED;
    return state == RECIPE_ABSENT && kernels->count ? RECIPE_LOADED : state;
}

json_t *results_recipe_json(const char *folder, RecipeState *state, Error *error) {
    Recipes recipes;
    Kernels kernels;
    *state = results_load_recipe(folder, &recipes, &kernels, error);
    json_t *object = *state == RECIPE_LOADED ? report_recipe_json(&recipes, &kernels) : NULL;
    kernels_release(&kernels);
    recipes_release(&recipes);
    return object;
}

// The work is done, so a result that cannot be saved is no failure.
void results_deliver(Invocation *invocation, ResultKind kind, const char *about, json_t *result,
                     const char *recipe) {
    Error error;
    json_t *recipe_json = recipe ? results_recipe_json(recipe, &(RecipeState){0}, &error) : NULL;
    if (!saved_result_save(kind, about, result, recipe_json, &error))
        progress_warn("`honecc report` will not show this result: %s", error.message);
    if (settings_is_on(&invocation->settings, "json"))
        format_print(json_incref(result), 6, &invocation->output);
    json_decref(recipe_json);
    json_decref(result);
}

void results_deliver_verification(Invocation *invocation, const Request *request,
                                  const Result *result,
                                  void (*report)(const Request *, const Result *, Buffer *)) {
    results_deliver(invocation, KIND_VERIFY, request_typed_build(request),
                    report_verification_json(request, result), NULL);
    if (!settings_is_on(&invocation->settings, "json"))
        report(request, result, &invocation->output);
    if (result->verdict == VERDICT_LOSS || result->verdict == VERDICT_MISMATCH)
        invocation->status = EXIT_UNUSABLE;
}
