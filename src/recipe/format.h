// A recipe as the text of recipe.json.
#pragma once

#include "recipe/recipe.h"

#include <jansson.h>

// Fills `recipes`, which starts empty, as far as the text is right.
RecipeState recipe_parse(const Buffer *text, Recipes *recipes, Error *error);
void recipe_print(const Recipes *recipes, Buffer *text);

// The value of `excluded`, which results have too.
json_t *recipe_exclusions_json(const Exclusions *exclusions);
