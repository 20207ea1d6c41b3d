// Proposers that carry what helped in other trials over to the leader.
#include "search/proposer.h"

#include "base/memory.h"

#include <stdlib.h>

enum { MOST_BLENDED = 3 };

static bool tried_since(const History *history, int since, Choice choice) {
    for (int i = since + 1; i < history->count; i++)
        if (point_get(&history->trials[i].change, choice.knob) == choice.value)
            return true;
    return false;
}

bool propose_merge(const Outlook *outlook, Point *point) {
    const History *history = outlook->history;
    const Point *leader = &history->trials[history->leader].point;
    *point = *leader;
    for (int i = history->count - 1; i > BASELINE && point->count == leader->count; i--) {
        const Trial *trial = &history->trials[i];
        for (int c = 0; trial->won && trial->state == TRIAL_MEASURED && c < trial->change.count;
             c++) {
            Choice choice = trial->change.choices[c];
            if (point_get(leader, choice.knob) == UNSET && !tried_since(history, i, choice))
                point_set(point, choice.knob, choice.value);
        }
    }
    return point->count > leader->count;
}

bool propose_blend(const Outlook *outlook, Point *point) {
    const History *history = outlook->history;
    *point = history->trials[history->leader].point;
    double *weights = memory_new((size_t)history->count, sizeof *weights);
    for (int i = 0; i < history->count; i++) {
        const Trial *trial = &history->trials[i];
        if (trial->state == TRIAL_MEASURED && trial->edge > 0 && !trial->reign &&
            !point_includes(point, &trial->change))
            weights[i] = trial->edge;
    }
    int blended = 0;
    for (int i; blended < MOST_BLENDED &&
                (i = random_weighted(outlook->random, weights, history->count)) >= 0;
         blended++) {
        point_apply(point, &history->trials[i].change);
        weights[i] = 0;
    }
    free(weights);
    return blended > 1;
}
