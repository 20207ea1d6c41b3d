// What the subcommands do alike with their results, and with the recipe that goes with them.
#pragma once

#include "cli/commands.h"
#include "recipe/kernels.h"
#include "recipe/recipe.h"
#include "report/saved.h"

// Takes the result over and keeps it for `honecc report`; with --json it is the output too. `about`
// names what was worked on. `recipe` is a folder whose present content belongs to it, or NULL.
void results_deliver(Invocation *invocation, ResultKind kind, const char *about, json_t *result,
                     const char *recipe);

// The folder that --recipe or the environment names, else the nearest. The caller frees it.
char *results_recipe_folder(const Settings *settings);

// Loads a folder's recipe for builds and that for kernels. It is absent if both are.
RecipeState results_load_recipe(const char *folder, Recipes *recipes, Kernels *kernels,
                                Error *error);

// The same as `explain --json` prints it; NULL unless it is loaded.
json_t *results_recipe_json(const char *folder, RecipeState *state, Error *error);
