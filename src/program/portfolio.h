// What an expert would try for the goal and the limits, as the first points of a search.
#pragma once

#include "program/choices.h"

void portfolio_add(Choices *choices);
