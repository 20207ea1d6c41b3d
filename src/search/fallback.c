#include "search/fallback.h"

static Point select_choices(const Space *space, const Point *point, bool affects_memory) {
    Point selected = {0};
    for (const Choice *choice = point->choices; choice < point->choices + point->count; choice++)
        if (space->knobs[choice->knob].affects_memory == affects_memory)
            point_set(&selected, choice->knob, choice->value);
    return selected;
}

Point fallback_without_memory(const Space *space, const Point *point) {
    return select_choices(space, point, false);
}

static Point memory_choices(const History *history, const Point *point) {
    return select_choices(history->space, point, true);
}

static bool took_too_much(const Trial *trial) {
    return trial->state == TRIAL_REJECTED && trial->rejection == REJECTED_MEMORY;
}

// Choices that have once kept the bound are not to blame when another trial with them breaks it.
static bool are_to_blame(const History *history, const Point *choices) {
    bool broke = false;
    for (const Trial *trial = history->trials; trial < history->trials + history->count; trial++) {
        Point own = memory_choices(history, &trial->point);
        if (!point_equal(&own, choices))
            continue;
        if (trial->state == TRIAL_MEASURED)
            return false;
        broke |= took_too_much(trial);
    }
    return broke;
}

void fallback_avoid(const History *history, Point *point) {
    Point choices = memory_choices(history, point);
    if (!choices.count || !are_to_blame(history, &choices))
        return;
    Point safe = memory_choices(history, &history->trials[history->incumbent].point);
    *point = fallback_without_memory(history->space, point);
    point_apply(point, &safe);
}

bool fallback_next(History *history, Point *point) {
    for (Trial *trial = history->trials; trial < history->trials + history->count; trial++) {
        if (!took_too_much(trial) || trial->has_fallback)
            continue;
        trial->has_fallback = true;
        *point = trial->point;
        fallback_avoid(history, point);
        if (point_equal(point, &trial->point))
            *point = fallback_without_memory(history->space, point);
        return true;
    }
    return false;
}
