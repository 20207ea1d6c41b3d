// Which knobs of a build go together, and what changing them costs. These are compile/plan.c's
// conditions, so that no build is spent on finding them out. See search/subject.h for each.
#pragma once

#include "program/choices.h"

void conditions_settle(const Choices *choices, Point *point);
bool conditions_open(const Choices *choices, const Point *point, int knob);
double conditions_price(const Choices *choices, const Point *from, const Point *to);
