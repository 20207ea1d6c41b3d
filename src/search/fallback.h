// Keeps a search going when some choices make a candidate take too much memory.
//
// Such a candidate is rejected, but its other choices may be good. So it is tried again without
// the choices to blame, and later candidates do not repeat them. Both functions need the search's
// lock held.
#pragma once

#include "search/history.h"

// Removes the choices of all knobs that have `affects_memory`.
Point fallback_without_memory(const Space *space, const Point *point);

// If the point's choices on memory are known to take too much, replaces them by the incumbent's.
void fallback_avoid(const History *history, Point *point);

// Finds the point to try in place of a trial that has taken too much memory. It returns each such
// trial's point once, and false when there is none left.
bool fallback_next(History *history, Point *point);
