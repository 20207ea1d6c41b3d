#include "base/path.h"
#include "cli/commands.h"
#include "cli/ini.h"
#include "compile/launch.h"
#include "report/json.h"
#include "report/kernels.h"
#include "report/text.h"

#include <stdlib.h>

static char *find_folder(const Settings *settings) {
    const char *named = settings_get(settings, "recipe"), *variable = getenv(RECIPE_VARIABLE);
    if (named || (variable && *variable && !text_equal(variable, "off")))
        return text_copy(named ? named : variable);
    char *here = path_current(), *nearest = recipe_search(here);
    nearest = nearest ? nearest : recipe_search_for(here, KERNELS_FILE);
    free(here);
    return nearest ? nearest : text_copy(RECIPE_FOLDER);
}

static bool run(Invocation *invocation, Error *error) {
    if (!ini_underlay(&invocation->settings, error))
        return false;
    char *folder = find_folder(&invocation->settings);
    Recipe recipe = {0};
    Kernels kernels;
    RecipeState state = kernels_load(folder, &kernels, error);
    bool loaded = state == RECIPE_LOADED || state == RECIPE_ABSENT;
    if (loaded) {
        state = recipe_load(folder, &recipe, error);
        loaded = state == RECIPE_LOADED ? recipe_check_profile(&recipe, error)
                                        : state == RECIPE_ABSENT && kernels.count;
    }
    if (loaded && settings_is_on(&invocation->settings, "json")) {
        report_recipe_json(&recipe, &kernels, &invocation->output);
    } else if (loaded) {
        if (state == RECIPE_LOADED)
            report_recipe(&recipe, &invocation->output);
        report_kernels(&kernels, &invocation->output);
    }
    kernels_release(&kernels);
    recipe_release(&recipe);
    free(folder);
    return loaded;
}

const Command explain_command = {
    .name = "explain",
    .summary = "show what the recipe decides, and what each decision buys",
    .usage = "  honecc explain [OPTIONS]\n",
    .examples =
        "Examples:\n  honecc explain\n  honecc explain --recipe other/honecc-recipe --json\n",
    .scope = FOR_EXPLAIN,
    .run = run,
};
