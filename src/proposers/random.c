// Random search: any value for each major knob, and for a handful of the others that have an
// effect there. Setting every knob at once would give little but broken and slow builds, and be
// too easy a control to beat.
#include "search/proposer.h"

enum { MOST_MINOR_KNOBS = 10, MOST_DRAWS = 1000 };

static bool choose(const ProposerContext *proposer_context, int knob, int first_value,
                   Point *point) {
    const Knob *about = &proposer_context->history->space->knobs[knob];
    if (about->promise <= 0 || !subject_is_active(proposer_context->subject, point, knob))
        return false;
    point_set(point, knob,
              first_value +
                  random_below(proposer_context->random, about->values.count - first_value));
    return true;
}

bool propose_random(const ProposerContext *proposer_context, Point *point) {
    const Subject *subject = proposer_context->subject;
    const Space *space = subject->space;
    *point = subject->draw ? subject->draw(subject->self, proposer_context->random) : (Point){0};
    if (subject->draw || !space->count)
        return true;
    for (int knob = 0; knob < space->count; knob++)
        if (space->knobs[knob].major)
            choose(proposer_context, knob, UNSET, point);
    int left = random_below(proposer_context->random, MOST_MINOR_KNOBS + 1);
    for (int draw = 0; left > 0 && draw < MOST_DRAWS; draw++)
        left -= choose(proposer_context, random_below(proposer_context->random, space->count), 0,
                       point);
    return true;
}
