// What an expert would try for the goal and the limits, as the first points of a search.
// The recipes of the most similar earlier programs come right after the first.
#pragma once

#include "program/choices.h"

void portfolio_add(Choices *choices);
