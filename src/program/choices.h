// The space of a build: which knobs it has, and the recipe of each point. conditions.h says which
// of them go together.
#pragma once

#include "program/adviser.h"

// All that the space is made from.
typedef struct {
    const Factory *factory;
    const Profile *profiles; // for each family
    const Heat *heat;
    const Survey *survey;
    const Advice *advice;
    const struct Recall *recall;
    const Recipe *calls;   // what the knob of that name stands for
    const Recipe *earlier; // may be NULL
} Grounds;

// What a knob of the space stands for.
typedef struct {
    const KnobSpec *spec; // NULL for an order, a formula, or a place in the pipeline
    const char *file;     // NULL for the whole build
    Function function;    // {0} for the whole file
    double bulk;          // the share of the program that a change compiles again
    bool of_gcc;          // it is in GCC's table
} Meaning;

typedef struct {
    Grounds grounds;
    Space space;
    Meaning *meanings; // for each knob
    Point *stock;
    int stock_count;
    Tip *tips;
    int tip_count;
    Point earlier; // if there is an earlier recipe
} Choices;

// The value of `pgo` that stands for an earlier recipe's profile; its hash follows.
#define EARLIER_PROFILE "earlier profile "

// Stands for all of an earlier recipe that is too long for a point, and goes with no other knob.
#define EARLIER_KNOB "earlier recipe"

bool choices_make(Choices *choices, Grounds grounds, Error *error);
void choices_release(Choices *choices);

// The knob's value at this point, or NULL.
const char *choices_value(const Choices *choices, const Point *point, const char *scope,
                          const char *name);

// Does nothing if there is no such knob. A `value` that it lacks, or NULL, is the baseline's.
void choices_set(const Choices *choices, Point *point, const char *scope, const char *name,
                 const char *value);

Family choices_family(const Choices *choices, const Point *point);

// The decisions come in the order of the point's choices, of which `compiler` is the first;
// then those that `calls` and `cold` stand for.
// The caller releases the recipe.
void choices_recipe(const Choices *choices, const Point *point, Recipe *recipe);
