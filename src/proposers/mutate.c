#include "proposers/mutate.h"

#include "proposers/strategies.h"
#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_NEAR = 3, LEAST_WIDE = 4, MOST_WIDE = 8 };

// A near mutation prefers knobs of the same group by this factor.
static const double group_affinity = 4;

void mutator_init(Mutator *mutator, const ProposerContext *context, const Point *from) {
    const History *history = context->history;
    const Subject *subject = context->subject;
    double *weights = memory_new((size_t)history->space->count, sizeof *weights);
    *mutator = (Mutator){.context = context, .from = from, .weights = weights};
    // The weights first count how often each knob has been tried.
    for (int i = 0; i < history->count; i++) {
        const Trial *trial = &history->trials[i];
        // A knob that has changed nothing is unlikely to do so with another value.
        double tries = trial->state == TRIAL_DUPLICATE ? 3 : 1;
        for (int c = 0; c < trial->change.count; c++)
            weights[trial->change.choices[c].knob] += tries;
    }
    for (int i = 0; i < history->space->count; i++) {
        const Knob *knob = &history->space->knobs[i];
        double tries = knob->is_base ? fmin(weights[i], 3) : weights[i];
        weights[i] = subject_is_active(subject, from, i) ? knob->priority / pow(1 + tries, 3) : 0;
    }
}

void mutator_release(Mutator *mutator) {
    free(mutator->weights);
}

static int least_tried_value(const ProposerContext *context, int knob, int current) {
    const History *history = context->history;
    const Knob *definition = &history->space->knobs[knob];
    int count = definition->values.count;
    // The last place stands for the baseline's value.
    double *weights = memory_new((size_t)count + 1, sizeof *weights);
    for (int value = 0; value <= count; value++)
        weights[value] = value == 0 && !definition->is_base ? 4 : 1;
    // What a major knob's value is worth depends on all the others, so its weight never falls.
    for (int i = 0; !definition->is_base && i < history->count; i++) {
        int tried = point_get(&history->trials[i].change, knob);
        if (tried != UNSET)
            weights[tried] = fmax(weights[tried] / 16, 1e-6);
    }
    weights[current == UNSET ? count : current] = 0;
    int value = random_weighted(context->random, weights, count + 1);
    free(weights);
    return value == count ? UNSET : value;
}

// Returns the factor on the weight of `other`, once `taken` is part of the mutation.
typedef double Affinity(const Knob *taken, const Knob *other);

static double prefer_related(const Knob *taken, const Knob *other) {
    if (other->batch != taken->batch || other->is_base != taken->is_base)
        return 0;
    return other->group == taken->group ? group_affinity : 1;
}

static double prefer_unrelated(const Knob *taken, const Knob *other) {
    bool related = other->group == taken->group && text_equal(other->scope, taken->scope);
    return other->scope_level == taken->scope_level && !related;
}

static Point mutate(const Mutator *mutator, int wanted, Affinity *affinity, bool majors) {
    const ProposerContext *context = mutator->context;
    const Space *space = context->history->space;
    double *weights = memory_new((size_t)space->count, sizeof *weights);
    for (int i = 0; i < space->count; i++)
        weights[i] = majors || !space->knobs[i].is_base ? mutator->weights[i] : 0;
    Point point = *mutator->from;
    while (wanted > 0) {
        int knob = random_weighted(context->random, weights, space->count);
        if (knob < 0)
            break;
        point_set(&point, knob, least_tried_value(context, knob, point_get(&point, knob)));
        weights[knob] = 0;
        wanted--;
        for (int i = 0; wanted && i < space->count; i++)
            if (weights[i] > 0)
                weights[i] *= affinity(&space->knobs[knob], &space->knobs[i]);
    }
    free(weights);
    return point;
}

Point mutator_near(const Mutator *mutator) {
    int count = 1 + random_below(mutator->context->random, MOST_NEAR);
    return mutate(mutator, count, prefer_related, true);
}

Point mutator_within(const Mutator *mutator, int part) {
    const Space *space = mutator->context->history->space;
    Mutator own = {.context = mutator->context,
                   .from = mutator->from,
                   .weights = memory_new((size_t)space->count, sizeof(double))};
    for (int i = 0; i < space->count; i++)
        own.weights[i] = space->knobs[i].part == part ? mutator->weights[i] : 0;
    Point point = mutator_near(&own);
    mutator_release(&own);
    return point;
}

Point mutator_wide(const Mutator *mutator) {
    int count = LEAST_WIDE + random_below(mutator->context->random, MOST_WIDE - LEAST_WIDE + 1);
    return mutate(mutator, count, prefer_unrelated, false);
}

static bool mutate_incumbent(const ProposerContext *context, Point (*mutation)(const Mutator *),
                             Point *point) {
    Mutator mutator;
    mutator_init(&mutator, context, &context->history->trials[context->history->incumbent].point);
    *point = mutation(&mutator);
    mutator_release(&mutator);
    return true;
}

bool propose_neighbour(const ProposerContext *context, Point *point) {
    return mutate_incumbent(context, mutator_near, point);
}

bool propose_sweep(const ProposerContext *context, Point *point) {
    return mutate_incumbent(context, mutator_wide, point);
}
