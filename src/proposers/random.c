// Random search: any value for each major knob, and for a handful of the others that have an
// effect there. Setting every knob at once would give little but broken and slow builds, and be
// too easy a control to beat.
#include "proposers/strategies.h"

enum { MOST_MINOR_KNOBS = 10, MOST_DRAWS = 1000 };

// Gives an active knob a random value. With a `first_value` of UNSET, that may be the baseline's.
static bool choose(const ProposerContext *context, int knob, int first_value, Point *point) {
    const Knob *definition = &context->history->space->knobs[knob];
    if (definition->priority <= 0 || !subject_is_active(context->subject, point, knob))
        return false;
    int value = first_value + random_below(context->random, definition->values.count - first_value);
    point_set(point, knob, value);
    return true;
}

bool propose_random(const ProposerContext *context, Point *point) {
    const Subject *subject = context->subject;
    const Space *space = subject->space;
    if (subject->draw) {
        *point = subject->draw(subject->self, context->random);
        return true;
    }
    *point = (Point){0};
    if (!space->count)
        return true;
    for (int knob = 0; knob < space->count; knob++)
        if (space->knobs[knob].is_base)
            choose(context, knob, UNSET, point);
    int left = random_below(context->random, MOST_MINOR_KNOBS + 1);
    for (int draw = 0; left > 0 && draw < MOST_DRAWS; draw++) {
        int knob = random_below(context->random, space->count);
        if (choose(context, knob, 0, point))
            left--;
    }
    return true;
}
