// Random search: any value for each major knob, and for a handful of the others that have an
// effect there. Setting every knob at once would give little but broken and slow builds, and be
// too easy a control to beat.
#include "search/proposer.h"

enum { MOST_MINOR_KNOBS = 10, MOST_DRAWS = 1000 };

static bool choose(const Outlook *outlook, int knob, int first_value, Point *point) {
    const Knob *about = &outlook->history->space->knobs[knob];
    if (about->promise <= 0 || !subject_is_open(outlook->subject, point, knob))
        return false;
    point_set(point, knob,
              first_value + random_below(outlook->random, about->values.count - first_value));
    return true;
}

bool propose_random(const Outlook *outlook, Point *point) {
    const Subject *subject = outlook->subject;
    const Space *space = subject->space;
    *point = subject->draw ? subject->draw(subject->self, outlook->random) : (Point){0};
    if (subject->draw || !space->count)
        return true;
    for (int knob = 0; knob < space->count; knob++)
        if (space->knobs[knob].major)
            choose(outlook, knob, UNSET, point);
    int left = random_below(outlook->random, MOST_MINOR_KNOBS + 1);
    for (int draw = 0; left > 0 && draw < MOST_DRAWS; draw++)
        left -= choose(outlook, random_below(outlook->random, space->count), 0, point);
    return true;
}
