// Says which knobs of a build go together, and what changing them costs, so that no build is spent
// on a knob that has no effect. search/subject.h describes each function.
#pragma once

#include "tune/space.h"

void constraints_normalise(const BuildSpace *build_space, Point *point);
bool constraints_is_active(const BuildSpace *build_space, const Point *point, int knob);
double constraints_expected_seconds(const BuildSpace *build_space, const Point *from,
                                    const Point *to);
