// What one tuning leaves for later ones. docs/experience.md has its form as JSON.
//
// A decision is the text ROLE=VALUE, with the role of a knob (search/space.h). So a precedent names
// no file or function, and can offer nothing that the later tuning's own space lacks.
#pragma once

#include "experience/traits.h"
#include "recipe/recipe.h"

enum { MOST_WINNERS = 4, MOST_EFFECTS = 256 };

// Starts as {0}.
typedef struct {
    Hash id;
    char *program; // for people
    Goal goal;
    Family family; // of the user's own compiler
    char level;    // of their build
    double gain;   // as confirmed
    Traits traits;
    Strings winners[MOST_WINNERS]; // the decisions of the recipe, and of the next best trials
    int winner_count;
    Strings tried;   // decisions
    double *effects; // for each, its log gain
} Precedent;

// Starts as {0}.
typedef struct {
    Precedent *items;
    int count;
} Precedents;

struct json_t;
// `precedent` must be released, whatever happens.
bool precedent_read(struct json_t *object, Precedent *precedent, Error *error);
// One line of JSON. The caller frees it.
char *precedent_print(const Precedent *precedent);
void precedent_release(Precedent *precedent);
void precedents_release(Precedents *precedents);
