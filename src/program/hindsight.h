// A build's part in experience: what it is like, what earlier tunings say about it, and what it
// leaves for later ones. No trouble with experience stops a tuning; it is a warning.
#pragma once

#include "experience/recall.h"
#include "program/heat.h"
#include "search/search.h"

// Starts as {0}.
typedef struct {
    Traits traits;
    Recall recall;
    bool usable; // the user allows it, and the store could be read
} Hindsight;

// `heat` may be empty. It fails only when it is time to stop.
bool hindsight_take(Hindsight *hindsight, const Factory *factory, const Heat *heat, Error *error);
// `confirmed` is the point of the recipe, or NULL.
void hindsight_keep(const Hindsight *hindsight, const Factory *factory, const Search *search,
                    const Point *confirmed, double gain);
void hindsight_release(Hindsight *hindsight);
