// Which knobs of a build go together, and what changing them costs. These are compile/plan.c's
// conditions, so that no build is spent on finding them out. See search/subject.h for each.
#pragma once

#include "tune/space.h"

void constraints_normalise(const BuildSpace *choices, Point *point);
bool constraints_is_active(const BuildSpace *choices, const Point *point, int knob);
double constraints_expected_seconds(const BuildSpace *choices, const Point *from, const Point *to);
