// A recipe as the text of recipe.json.
#pragma once

#include "recipe/recipe.h"

#include <jansson.h>

// Fills `recipes`, which starts empty, as far as the text is right.
RecipeState format_parse(const Buffer *text, Recipes *recipes, Error *error);
void format_print(const Recipes *recipes, Buffer *text);

// The value of `excluded`, which results have too.
json_t *format_exclusions(const Exclusions *exclusions);
