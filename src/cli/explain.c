#include "cli/ini.h"
#include "cli/results.h"
#include "report/format.h"
#include "report/json.h"
#include "report/kernels.h"
#include "report/text.h"

#include <stdlib.h>

static bool run(Invocation *invocation, Error *error) {
    if (!ini_merge_defaults(&invocation->settings, error))
        return false;
    char *folder = results_recipe_folder(&invocation->settings);
    Recipes recipes;
    Kernels kernels;
    bool loaded = results_load_recipe(folder, &recipes, &kernels, error) == RECIPE_LOADED;
    if (loaded && settings_is_on(&invocation->settings, "json")) {
        format_print(report_recipe_json(&recipes, &kernels), 6, &invocation->output);
    } else if (loaded) {
        report_recipes(&recipes, &invocation->output);
        report_kernels(&kernels, &invocation->output);
    }
    kernels_release(&kernels);
    recipes_release(&recipes);
    free(folder);
    return loaded;
}

const Subcommand explain_command = {
    .name = "explain",
    .summary = "show what the recipe decides, and what each decision gains",
    .usage = "  honecc explain [OPTIONS]\n",
    .examples =
        "Examples:\n  honecc explain\n  honecc explain --recipe other/honecc-recipe --json\n",
    .scope = FOR_EXPLAIN,
    .run = run,
};
