// The space of a build: which knobs it has, which go together, and the recipe of each point.
#pragma once

#include "program/profile.h"

enum { STOCK_COUNT = 10 };

typedef struct {
    const Factory *factory;
    const Profile *profile;
    const Recipe *earlier_recipe; // may be NULL
    Space space;
    Point stock[STOCK_COUNT];
    Point earlier; // if there is an earlier recipe
} Choices;

bool choices_make(Choices *choices, const Factory *factory, const Profile *profile,
                  const Recipe *earlier, Error *error);
void choices_release(Choices *choices);

// See Subject.settle.
void choices_settle(const Choices *choices, Point *point);

// The decisions come in the order of the point's choices. The caller releases the recipe.
void choices_recipe(const Choices *choices, const Point *point, Recipe *recipe);
