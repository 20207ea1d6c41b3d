// A recipe's folder: recipe.json and the profiles that it names. Other files there are the user's.
#pragma once

#include "recipe/recipe.h"

// For every state but the first, `error` says what is wrong and `recipes` is empty.
RecipeState recipes_load(const char *folder, Recipes *recipes, Error *error);

// Checks the profile data, which recipes_load does not read.
bool recipe_check_profile(const Recipe *recipe, Error *error);
bool recipes_check_profiles(const Recipes *recipes, Error *error);

// Writes them and their profiles. At every moment the folder holds a whole recipe, old or new.
// With none, it removes the recipe.
bool recipes_save(const Recipes *recipes, const char *folder, Error *error);

// The same for one alone.
bool recipe_save(const Recipe *recipe, const char *folder, Error *error);

// Adds the paths of honecc's own files in the folder.
void recipe_list_files(const char *folder, Strings *paths);

// The nearest recipe folder in or above `start`, or NULL. The second wants this file in it instead.
char *recipe_search(const char *start);
char *recipe_search_for(const char *start, const char *name);
