// Saves and prints the subcommands' results, and finds the recipe that goes with them.
#pragma once

#include "cli/commands.h"
#include "project/request.h"
#include "recipe/kernels.h"
#include "recipe/recipe.h"
#include "report/saved.h"

// Takes ownership of `result` and saves it for `honecc report`; with --json it also becomes the
// output. `about` names what was worked on. `recipe` is a folder whose current recipe is saved with
// the result, or NULL.
void results_deliver(Invocation *invocation, ResultKind kind, const char *about, json_t *result,
                     const char *recipe);

// Delivers the result of `verify` or `refresh`, with `report` as its text, and sets the exit
// status.
void results_deliver_verification(Invocation *invocation, const Request *request,
                                  const Result *result,
                                  void (*report)(const Request *, const Result *, Buffer *));

// Returns the folder that --recipe or the environment names, or else the nearest recipe's. The
// caller frees it.
char *results_recipe_folder(const Settings *settings);

// Loads a folder's recipes for builds and for kernels. Returns RECIPE_ABSENT only if it has
// neither.
RecipeState results_load_recipe(const char *folder, Recipes *recipes, Kernels *kernels,
                                Error *error);

// Returns a folder's recipes as `explain --json` prints them, or NULL unless they could be loaded.
json_t *results_recipe_json(const char *folder, RecipeState *state, Error *error);
