// Proposers that carry what helped in other trials over to the incumbent.
#include "proposers/strategies.h"

#include "util/memory.h"

#include <stdlib.h>

enum { MOST_BLENDED = 3 };

static bool tried_since(const History *history, int since, Choice choice) {
    for (int i = since + 1; i < history->count; i++)
        if (point_get(&history->trials[i].change, choice.knob) == choice.value)
            return true;
    return false;
}

bool propose_merge(const ProposerContext *context, Point *point) {
    const History *history = context->history;
    const Point *incumbent = &history->trials[history->incumbent].point;
    *point = *incumbent;
    for (int i = history->count - 1; i > BASELINE && point->count == incumbent->count; i--) {
        const Trial *trial = &history->trials[i];
        if (!trial->won || trial->state != TRIAL_MEASURED)
            continue;
        for (int c = 0; c < trial->change.count; c++) {
            Choice choice = trial->change.choices[c];
            if (point_get(incumbent, choice.knob) == UNSET && !tried_since(history, i, choice))
                point_set(point, choice.knob, choice.value);
        }
    }
    return point->count > incumbent->count;
}

bool propose_blend(const ProposerContext *context, Point *point) {
    const History *history = context->history;
    *point = history->trials[history->incumbent].point;
    double *weights = memory_new((size_t)history->count, sizeof *weights);
    for (int i = 0; i < history->count; i++) {
        const Trial *trial = &history->trials[i];
        if (trial->state == TRIAL_MEASURED && trial->relative_gain > 0 && !trial->incumbent_index &&
            !point_includes(point, &trial->change))
            weights[i] = trial->relative_gain;
    }
    int blended = 0;
    while (blended < MOST_BLENDED) {
        int trial = random_weighted(context->random, weights, history->count);
        if (trial < 0)
            break;
        point_apply(point, &history->trials[trial].change);
        weights[trial] = 0;
        blended++;
    }
    free(weights);
    return blended > 1;
}
