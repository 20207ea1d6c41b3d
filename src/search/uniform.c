// Random search: any value for each major knob, and for a handful of the others. Setting every
// knob at once would give little but broken and slow builds, and be too easy a control to beat.
#include "search/proposer.h"

enum { MOST_MINOR_KNOBS = 10 };

static void choose(const Space *space, int knob, int first_value, Random *random, Point *point) {
    int count = space->knobs[knob].values.count;
    if (space->knobs[knob].promise > 0)
        point_set(point, knob, first_value + random_below(random, count - first_value));
}

bool propose_random(const History *history, Random *random, Point *point) {
    const Space *space = history->space;
    *point = (Point){0};
    for (int knob = 0; knob < space->count; knob++)
        if (space->knobs[knob].major)
            choose(space, knob, UNSET, random, point);
    for (int left = random_below(random, MOST_MINOR_KNOBS + 1); left > 0 && space->count; left--)
        choose(space, random_below(random, space->count), 0, random, point);
    return true;
}
