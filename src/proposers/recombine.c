// Proposers that carry what helped in other trials over to the leader.
#include "search/proposer.h"

#include "util/memory.h"

#include <stdlib.h>

enum { MOST_BLENDED = 3 };

static bool tried_since(const History *history, int since, Choice choice) {
    for (int i = since + 1; i < history->count; i++)
        if (point_get(&history->trials[i].change, choice.knob) == choice.value)
            return true;
    return false;
}

bool propose_merge(const ProposerContext *proposer_context, Point *point) {
    const History *history = proposer_context->history;
    const Point *incumbent = &history->trials[history->incumbent].point;
    *point = *incumbent;
    for (int i = history->count - 1; i > BASELINE && point->count == incumbent->count; i--) {
        const Trial *trial = &history->trials[i];
        for (int c = 0; trial->won && trial->state == TRIAL_MEASURED && c < trial->change.count;
             c++) {
            Choice choice = trial->change.choices[c];
            if (point_get(incumbent, choice.knob) == UNSET && !tried_since(history, i, choice))
                point_set(point, choice.knob, choice.value);
        }
    }
    return point->count > incumbent->count;
}

bool propose_blend(const ProposerContext *proposer_context, Point *point) {
    const History *history = proposer_context->history;
    *point = history->trials[history->incumbent].point;
    double *weights = memory_new((size_t)history->count, sizeof *weights);
    for (int i = 0; i < history->count; i++) {
        const Trial *trial = &history->trials[i];
        if (trial->state == TRIAL_MEASURED && trial->edge > 0 && !trial->incumbent_index &&
            !point_includes(point, &trial->change))
            weights[i] = trial->edge;
    }
    int blended = 0;
    for (int i; blended < MOST_BLENDED &&
                (i = random_weighted(proposer_context->random, weights, history->count)) >= 0;
         blended++) {
        point_apply(point, &history->trials[i].change);
        weights[i] = 0;
    }
    free(weights);
    return blended > 1;
}
