#include "proposers/mutate.h"

#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_NEAR = 3, LEAST_WIDE = 4, MOST_WIDE = 8 };

static const double group_affinity = 4;

void mutator_init(Mutator *moves, const ProposerContext *proposer_context, const Point *from) {
    const History *history = proposer_context->history;
    const Subject *subject = proposer_context->subject;
    double *weights = memory_new((size_t)history->space->count, sizeof *weights);
    *moves = (Mutator){proposer_context, from, weights};
    for (int i = 0; i < history->count; i++) {
        const Trial *trial = &history->trials[i];
        // A knob that has changed nothing is unlikely to do so with another value.
        double turn = trial->state == TRIAL_DUPLICATE ? 3 : 1;
        for (int c = 0; c < trial->change.count; c++)
            weights[trial->change.choices[c].knob] += turn;
    }
    for (int i = 0; i < history->space->count; i++) {
        const Knob *knob = &history->space->knobs[i];
        double turns = knob->major ? fmin(weights[i], 3) : weights[i];
        weights[i] = subject_is_active(subject, from, i) ? knob->promise / pow(1 + turns, 3) : 0;
    }
}

void mutator_release(Mutator *moves) {
    free(moves->weights);
}

static int least_tried_value(const ProposerContext *proposer_context, int knob, int current) {
    const History *history = proposer_context->history;
    const Knob *about = &history->space->knobs[knob];
    int count = about->values.count;
    // The last place stands for the baseline's value.
    double *weights = memory_new((size_t)count + 1, sizeof *weights);
    for (int value = 0; value <= count; value++)
        weights[value] = value == 0 && !about->major ? 4 : 1;
    // What a major knob's value is worth depends on all the others, so it never wears out.
    for (int i = 0; !about->major && i < history->count; i++) {
        int tried = point_get(&history->trials[i].change, knob);
        if (tried != UNSET)
            weights[tried] = fmax(weights[tried] / 16, 1e-6);
    }
    weights[current == UNSET ? count : current] = 0;
    int value = random_weighted(proposer_context->random, weights, count + 1);
    free(weights);
    return value == count ? UNSET : value;
}

// The factor on the weight of `other`, once `taken` is part of the step.
typedef double Affinity(const Knob *taken, const Knob *other);

static double as_companion(const Knob *taken, const Knob *other) {
    if (other->batch != taken->batch || other->major != taken->major)
        return 0;
    return other->group == taken->group ? group_affinity : 1;
}

static double as_stranger(const Knob *taken, const Knob *other) {
    bool related = other->group == taken->group && text_equal(other->scope, taken->scope);
    return other->tier == taken->tier && !related;
}

static Point step(const Mutator *moves, int wanted, Affinity *affinity, bool majors) {
    const ProposerContext *proposer_context = moves->proposer_context;
    const Space *space = proposer_context->history->space;
    double *weights = memory_new((size_t)space->count, sizeof *weights);
    for (int i = 0; i < space->count; i++)
        weights[i] = majors || !space->knobs[i].major ? moves->weights[i] : 0;
    Point point = *moves->from;
    for (int knob; wanted > 0 && (knob = random_weighted(proposer_context->random, weights,
                                                         space->count)) >= 0;) {
        point_set(&point, knob, least_tried_value(proposer_context, knob, point_get(&point, knob)));
        weights[knob] = 0;
        wanted--;
        for (int i = 0; wanted && i < space->count; i++)
            if (weights[i] > 0)
                weights[i] *= affinity(&space->knobs[knob], &space->knobs[i]);
    }
    free(weights);
    return point;
}

Point mutator_near(const Mutator *moves) {
    return step(moves, 1 + random_below(moves->proposer_context->random, MOST_NEAR), as_companion,
                true);
}

Point mutator_within(const Mutator *moves, int part) {
    const Space *space = moves->proposer_context->history->space;
    Mutator own = {moves->proposer_context, moves->from,
                   memory_new((size_t)space->count, sizeof(double))};
    for (int i = 0; i < space->count; i++)
        own.weights[i] = space->knobs[i].part == part ? moves->weights[i] : 0;
    Point point = mutator_near(&own);
    mutator_release(&own);
    return point;
}

Point mutator_wide(const Mutator *moves) {
    return step(moves,
                LEAST_WIDE +
                    random_below(moves->proposer_context->random, MOST_WIDE - LEAST_WIDE + 1),
                as_stranger, false);
}

static bool move_incumbent(const ProposerContext *proposer_context, Point (*move)(const Mutator *),
                           Point *point) {
    Mutator moves;
    mutator_init(&moves, proposer_context,
                 &proposer_context->history->trials[proposer_context->history->incumbent].point);
    *point = move(&moves);
    mutator_release(&moves);
    return true;
}

bool propose_neighbour(const ProposerContext *proposer_context, Point *point) {
    return move_incumbent(proposer_context, mutator_near, point);
}

bool propose_sweep(const ProposerContext *proposer_context, Point *point) {
    return move_incumbent(proposer_context, mutator_wide, point);
}
