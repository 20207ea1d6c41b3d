#include "tune/worth.h"

#include "search/subject.h"

#include <math.h>

enum { MOST_NAMED = 4 };

// Returns the measured trial that has most of this one's choices and no others.
static const Trial *largest_part(const History *history, const Trial *whole) {
    const Trial *found = &history->trials[BASELINE];
    for (const Trial *trial = history->trials; trial < history->trials + history->count; trial++)
        if (trial->state == TRIAL_MEASURED && trial->point.count < whole->point.count &&
            trial->point.count > found->point.count && point_includes(&whole->point, &trial->point))
            found = trial;
    return found;
}

static bool is_added(const Point *winner, int choice, const Trial *from, const Trial *to) {
    int knob = winner->choices[choice].knob;
    return point_get(&to->point, knob) != UNSET && point_get(&from->point, knob) == UNSET;
}

// Names the other decisions of the step, or returns NULL if there are none.
static char *name_others(const Point *winner, int choice, const Trial *from, const Trial *to,
                         const Recipe *recipe) {
    Buffer names = {0};
    int count = 0;
    for (int i = 0; i < winner->count && i < recipe->decision_count; i++)
        if (i != choice && is_added(winner, i, from, to) && ++count <= MOST_NAMED)
            buffer_format(&names, "%s%s", names.size ? ", " : "", recipe->decisions[i].knob);
    if (count > MOST_NAMED)
        buffer_format(&names, " and %d more", count - MOST_NAMED);
    return count ? buffer_take(&names) : NULL;
}

void worth_add_shared(const History *history, int trial, Recipe *recipe) {
    const Trial *to = &history->trials[trial];
    const Point *winner = &to->point;
    while (to->point.count && to->state == TRIAL_MEASURED) {
        const Trial *from = largest_part(history, to);
        bool keeps_limits = fabs(to->gain - from->gain) < log(PENALTY) / 2;
        for (int i = 0; keeps_limits && i < winner->count && i < recipe->decision_count; i++) {
            if (recipe->decisions[i].buys > 0 || !is_added(winner, i, from, to))
                continue;
            recipe->decisions[i].buys = exp(to->gain - from->gain);
            recipe->decisions[i].together = name_others(winner, i, from, to, recipe);
        }
        to = from;
    }
}
