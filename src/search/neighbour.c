// Most knobs do nothing for a given program, and a build is dear. So a move changes up to three
// knobs at once, and prefers those that have not had their turn.
#include "search/proposer.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

static const double group_affinity = 4;

static void weigh_knobs(const History *history, double *weights) {
    for (int i = 0; i < history->count; i++) {
        const Trial *trial = &history->trials[i];
        // A knob that has changed nothing is unlikely to do so with another value.
        double turn = trial->state == TRIAL_DUPLICATE ? 3 : 1;
        for (int c = 0; c < trial->change.count; c++)
            weights[trial->change.choices[c].knob] += turn;
    }
    for (int knob = 0; knob < history->space->count; knob++)
        weights[knob] = history->space->knobs[knob].promise / pow(1 + weights[knob], 3);
}

static int least_tried_value(const History *history, int knob, int current, Random *random) {
    int count = history->space->knobs[knob].values.count;
    // The last place stands for the baseline's value.
    double *weights = memory_new((size_t)count + 1, sizeof *weights);
    for (int value = 0; value <= count; value++)
        weights[value] = value == 0 ? 4 : 1;
    for (int i = 0; i < history->count; i++) {
        int tried = point_get(&history->trials[i].change, knob);
        if (tried != UNSET)
            weights[tried] = fmax(weights[tried] / 16, 1e-6);
    }
    weights[current == UNSET ? count : current] = 0;
    int value = random_weighted(random, weights, count + 1);
    free(weights);
    return value == count ? UNSET : value;
}

static void keep_companions(const Space *space, const Knob *first, double *weights) {
    for (int i = 0; i < space->count; i++) {
        const Knob *knob = &space->knobs[i];
        if (knob->batch != first->batch || knob->major || first->major)
            weights[i] = 0;
        else if (knob->group == first->group)
            weights[i] *= group_affinity;
    }
}

bool propose_neighbour(const History *history, Random *random, Point *point) {
    const Space *space = history->space;
    double *weights = memory_new((size_t)space->count, sizeof *weights);
    weigh_knobs(history, weights);
    *point = history->trials[history->leader].point;
    int wanted = 1 + random_below(random, 3), changed = 0;
    for (int knob; changed < wanted && (knob = random_weighted(random, weights, space->count)) >= 0;
         changed++) {
        point_set(point, knob, least_tried_value(history, knob, point_get(point, knob), random));
        weights[knob] = 0;
        if (!changed)
            keep_companions(space, &space->knobs[knob], weights);
    }
    free(weights);
    return changed > 0;
}
