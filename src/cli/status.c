#include "report/status.h"

#include "cli/ini.h"
#include "cli/results.h"
#include "recipe/folder.h"

#include <stdlib.h>

static void report(Invocation *invocation, const char *folder, const Recipes *recipes) {
    char *entries = status_folder(folder);
    BuildStatus status = {0};
    for (int i = 0; i < recipes->count; i++)
        build_status_add(&status, entries, &recipes->items[i], recipes);
    if (settings_is_on(&invocation->settings, "json"))
        report_status_json(&status, &invocation->output);
    else
        report_status(&status, &invocation->output);
    build_status_release(&status);
    free(entries);
}

static bool run(Invocation *invocation, Error *error) {
    if (!ini_merge_defaults(&invocation->settings, error))
        return false;
    char *folder = results_recipe_folder(&invocation->settings);
    Recipes recipes;
    bool loaded = recipes_load(folder, &recipes, error) == RECIPE_LOADED;
    if (loaded)
        report(invocation, folder, &recipes);
    recipes_release(&recipes);
    free(folder);
    return loaded;
}

const Subcommand status_command = {
    .name = "status",
    .summary = "show what the last build applied of the recipe, and what it missed",
    .usage = "  honecc status [OPTIONS]\n",
    .examples =
        "It builds nothing. To have a build fail where it misses something: HONECC_STRICT=1\n\n"
        "Examples:\n  honecc status\n  honecc status --json\n",
    .scope = FOR_EXPLAIN,
    .run = run,
};
