// Finds and loads the recipes for one call of a build.
#pragma once

#include "launcher/match.h"

// Starts as {0}.
typedef struct {
    char *working_folder;
    char *folder;  // the recipe's; NULL if there is none
    char *project; // the folder that the recipe's names are relative to
    bool is_named; // by the environment, and not found by a search
    bool foreign;  // it was named by hand, and may have come from another tree
    Recipes recipes;
    LinkedObjects objects; // of a link, if it has a recipe
} Lookup;

// Returns RECIPE_ABSENT with no folder if the call has no recipe. With a folder, `error` says what
// is wrong for any state but RECIPE_LOADED. `lookup` must be released either way.
RecipeState lookup_load(const CompilerCommand *call, Lookup *lookup, Error *error);
void lookup_release(Lookup *lookup);

MatchPlace lookup_place(const Lookup *lookup, const CompilerCommand *call);

// Returns the folder that the user knows the recipe by. During a tuning it is not there yet.
const char *lookup_final_folder(const Lookup *lookup);
