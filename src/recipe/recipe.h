// A recipe: the decisions that won, and what they were tuned for. docs/recipe.md has the format.
//
// A recipe is data from a closed vocabulary (knobs.h, edit.h). Reading one checks every word, so
// the rest of honecc can hand its decisions to a compiler as they are.
#pragma once

#include "base/error.h"
#include "base/hash.h"

#define RECIPE_FOLDER "honecc-recipe"
#define RECIPE_FILE "recipe.json"

enum { RECIPE_VERSION = 1 };

typedef struct {
    char *file; // NULL for the whole build
    char *knob, *value;
    double buys; // gain with it over without it; 0 if not measured
} Decision;

// A source or a linked file that was tuned, with the fingerprint of the flags that it was built
// with.
typedef struct {
    char *name; // a source's path from the project's folder; a linked file's base name
    Hash flags;
    char level; // of a link: the optimisation level of its sources, '1' to '3'
} Tuned;

typedef struct {
    char *compiler; // "clang 22.1.8"
    char *target;
    Decision *decisions;
    int decision_count;
    Tuned *sources, *links;
    int source_count, link_count;
    char *profile;          // the path of the profile data, or NULL
    Hash profile_hash;      // what its content must be
    double gain, low, high; // as confirmed; 0 if never
} Recipe;

void recipe_decide(Recipe *recipe, const char *file, const char *knob, const char *value);

// The value decided for exactly this file, or for the whole build if `file` is NULL; else NULL.
const char *recipe_value(const Recipe *recipe, const char *file, const char *knob);

// The entry with this name and these flags, or NULL.
const Tuned *recipe_find(const Tuned *list, int count, const char *name, Hash flags);

// Whether a recipe can hold this name of a file.
bool recipe_can_name(const char *name);

typedef enum { RECIPE_LOADED, RECIPE_ABSENT, RECIPE_DAMAGED, RECIPE_NEWER } RecipeState;

// For every state but the first, `error` says what is wrong and `recipe` is empty.
RecipeState recipe_load(const char *folder, Recipe *recipe, Error *error);

// Checks the profile data, which recipe_load does not read.
bool recipe_check_profile(const Recipe *recipe, Error *error);

// Writes the recipe and its profile. At every moment the folder holds a whole recipe, old or new.
bool recipe_save(const Recipe *recipe, const char *folder, Error *error);

// The nearest recipe folder in or above `start`, or NULL.
char *recipe_search(const char *start);

void recipe_release(Recipe *recipe);
