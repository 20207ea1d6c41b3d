// Several programs in one recipe: which is which, and what a new tuning leaves of the others.
//
// A `blank` is a recipe that names all the sources and links of a tuning.
#pragma once

#include "recipe/recipe.h"

// Its executables, or else its libraries: "one, two". The caller frees it.
char *program_name(const Recipe *recipe);

// Whether both link a program of one name from some of the same sources. One that names no source
// or link is of any program.
bool programs_are_same(const Recipe *recipe, const Recipe *blank);

typedef struct {
    const Recipe *recipe; // NULL only to remove what `blank` covers
    const Recipe *blank;
    const char *names;      // the folder that the names of sources start from
    const Recipe *replaced; // an earlier recipe that goes even if it is not covered; may be NULL
} RecipeAddition;

// Saves a program's recipe before those in the folder. Of these it drops each that has no source,
// flags or executable beyond the blank's, and gives the number of the others.
bool programs_add(RecipeAddition addition, const char *folder, int *others, Error *error);
