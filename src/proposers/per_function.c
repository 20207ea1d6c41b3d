// The proposer that tunes each part of the subject, such as a hot function, at the same time as the
// others. It works from the savings that search/attribution.h gives to each change.
#include "proposers/mutate.h"
#include "proposers/strategies.h"
#include "search/attribution.h"
#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

// A promising change is measured again until it has AMPLE_ROUNDS. After SETTLED_ROUNDS it is no
// longer proposed at all.
enum { AMPLE_ROUNDS = 4, SETTLED_ROUNDS = 3 * MOST_RACE_ROUNDS };

// The prior for the effect of a change, as shares of its part's cost.
static const double prior_harm = 0.005, prior_deviation = 0.04;

// A point this far behind the incumbent gets a third of the tries.
static const double tolerated_gap = 0.04;

// A part with this share of the cost or more is changed in every candidate.
static const double sure_share = 0.2;

// A model's ranking gives this share of a part's new changes. The others keep the search open to
// what the model has never seen, such as edits of the pipeline.
static const double ranked_share = 0.8;

// What is known of one change to one part.
typedef struct {
    Point change;
    double sum; // of its savings in all rounds
    int rounds;
    double saving, deviation; // the estimate, and its standard deviation
} SavingEstimate;

typedef struct {
    SavingEstimate *items; // the highest saving first
    int count;
} SavingEstimates;

static int highest_first(const void *a, const void *b) {
    const SavingEstimate *first = a, *second = b;
    return (first->saving < second->saving) - (first->saving > second->saving);
}

static void update_estimate(const ProposerContext *context, int part, SavingEstimate *known) {
    double share = context->subject->part_shares[part - 1];
    double variance = attribution_variance(share, context->noise);
    double prior_rounds = variance / pow(prior_deviation * share, 2);
    known->saving =
        (known->sum - prior_rounds * prior_harm * share) / (known->rounds + prior_rounds);
    known->deviation = sqrt(variance / (known->rounds + prior_rounds));
}

static SavingEstimates estimate_savings(const ProposerContext *context, int part) {
    const History *history = context->history;
    SavingEstimates estimates = {0};
    Index seen = {0};
    for (const Trial *trial = history->trials; trial < history->trials + history->count; trial++) {
        Point change = point_part(history->space, &trial->change, part);
        bool inert = attribution_is_inert(history, trial, part);
        bool measured = trial->savings_rounds && trial->state == TRIAL_MEASURED;
        if (!change.count || (!inert && !measured))
            continue;
        if (!estimates.count || index_get(&seen, point_hash(&change)) < 0) {
            index_put(&seen, point_hash(&change), estimates.count);
            *APPEND(estimates.items, estimates.count) = (SavingEstimate){.change = change};
        }
        SavingEstimate *known = &estimates.items[index_get(&seen, point_hash(&change))];
        known->sum += inert ? 0 : trial->savings[part - 1] * trial->savings_rounds;
        known->rounds += inert ? SETTLED_ROUNDS : trial->savings_rounds;
        update_estimate(context, part, known);
    }
    if (estimates.count)
        qsort(estimates.items, (size_t)estimates.count, sizeof(SavingEstimate), highest_first);
    index_release(&seen);
    return estimates;
}

// A subject may have parts that exist only on some bases.
static bool has_part(const ProposerContext *context, const Point *point, int part) {
    const Space *space = context->history->space;
    for (int i = 0; i < space->count; i++)
        if (space->knobs[i].part == part && subject_is_active(context->subject, point, i))
            return true;
    return false;
}

// Returns the best change to a part of which `from` has no choice yet, or an empty one.
static SavingEstimate best_change(const ProposerContext *context, const Point *from, int part,
                                  int most_rounds) {
    SavingEstimates estimates = estimate_savings(context, part);
    SavingEstimate best = {0};
    for (int i = 0; i < estimates.count && !best.rounds && estimates.items[i].saving > 0; i++) {
        Point to = *from;
        point_apply(&to, &estimates.items[i].change);
        if (estimates.items[i].rounds < most_rounds &&
            point_change(from, &to).count == estimates.items[i].change.count)
            best = estimates.items[i];
    }
    free(estimates.items);
    return best;
}

// Joins the changes that are likely to save something. Returns whether together they could win a
// race.
static bool combine_best(const ProposerContext *context, const Point *from, Point *point) {
    double saving = 0;
    *point = *from;
    for (int part = 1; part <= context->subject->part_count; part++) {
        if (!has_part(context, from, part))
            continue;
        SavingEstimate known = best_change(context, from, part, SETTLED_ROUNDS);
        if (known.saving > known.deviation) {
            point_apply(point, &known.change);
            saving += known.saving;
        }
    }
    if (saving <= 0.7 * context->noise)
        return false;
    if (!subject_normalise(context->subject, point))
        return false;
    return history_find(context->history, point) < 0;
}

static bool has_been_tried(const History *history, Choice choice) {
    for (int i = 0; i < history->count; i++)
        if (point_get(&history->trials[i].point, choice.knob) == choice.value)
            return true;
    return false;
}

// Returns the part's most promising choice that has not been tried, or an empty change.
static Point ranked_change(const ProposerContext *context, const Point *from, int part) {
    const Subject *subject = context->subject;
    for (int i = 0; i < subject->ranked_choice_count; i++) {
        Choice choice = subject->ranked_choices[i].choice;
        if (subject->space->knobs[choice.knob].part != part ||
            has_been_tried(context->history, choice))
            continue;
        Point to = *from;
        point_set(&to, choice.knob, choice.value);
        if (subject_normalise(subject, &to) && point_get(&to, choice.knob) == choice.value)
            return point_change(from, &to);
    }
    return (Point){0};
}

static Point new_change(const Mutator *mutator, int part) {
    const ProposerContext *context = mutator->context;
    Point change = {0};
    if (context->subject->ranked_choice_count && random_unit(context->random) < ranked_share)
        change = ranked_change(context, mutator->from, part);
    if (change.count)
        return change;
    Point moved = mutator_within(mutator, part);
    return point_change(mutator->from, &moved);
}

// Gives each part either a promising change to be measured again, or a new one.
static void explore(const ProposerContext *context, const Point *from, Point *point) {
    const Subject *subject = context->subject;
    double shares[MOST_PARTS] = {0};
    for (int i = 0; i < subject->part_count; i++)
        shares[i] = has_part(context, from, i + 1) ? subject->part_shares[i] : 0;
    int surely_changed = 1 + random_weighted(context->random, shares, subject->part_count);
    Mutator mutator;
    mutator_init(&mutator, context, from);
    *point = *from;
    for (int part = 1; part <= subject->part_count; part++) {
        if (shares[part - 1] == 0)
            continue;
        double chance = subject->run_attributed_pair ? shares[part - 1] / sure_share : 0;
        SavingEstimate known = best_change(context, from, part, AMPLE_ROUNDS);
        if (part != surely_changed && subject->run_attributed_pair &&
            known.saving > known.deviation / 2) {
            point_apply(point, &known.change);
        } else if (part == surely_changed || random_unit(context->random) < chance) {
            Point change = new_change(&mutator, part);
            point_apply(point, &change);
        }
    }
    mutator_release(&mutator);
}

// Finds, for each set of parts, the trial to beat on the base of its best trial; or -1.
static void find_parents(const ProposerContext *context, int parents[MOST_PART_SETS]) {
    const History *history = context->history;
    const Subject *subject = context->subject;
    for (int set = 0; set < MOST_PART_SETS; set++)
        parents[set] = -1;
    for (int i = 0; i < history->count; i++) {
        const Trial *trial = &history->trials[i];
        int set =
            trial->state == TRIAL_MEASURED ? subject->part_set(subject->self, &trial->point) : 0;
        if (set && (parents[set - 1] < 0 || trial->gain > history->trials[parents[set - 1]].gain))
            parents[set - 1] = i;
    }
    for (int set = 0; set < MOST_PART_SETS; set++)
        if (parents[set] >= 0)
            parents[set] = history_best_in_class(history, &history->trials[parents[set]].point);
}

// Returns the share of its tries that a trial gets, by how far it is behind the incumbent.
static double closeness(const History *history, int trial) {
    double gap = history->trials[history->incumbent].gain - history->trials[trial].gain;
    return fmin(1, exp(-gap / tolerated_gap));
}

// A set of parts that is a little behind may have more to gain, so each set gets its tries.
bool propose_parts(const ProposerContext *context, Point *point) {
    const History *history = context->history;
    if (!context->subject->part_set || !context->subject->part_count)
        return false;
    int parents[MOST_PART_SETS];
    double weights[MOST_PART_SETS] = {0}, greatest = 0;
    find_parents(context, parents);
    for (int set = 0; set < MOST_PART_SETS; set++) {
        if (parents[set] < 0)
            continue;
        if (combine_best(context, &history->trials[parents[set]].point, point))
            return true;
        weights[set] = closeness(history, parents[set]);
        greatest = fmax(greatest, weights[set]);
    }
    if (random_unit(context->random) >= greatest)
        return false;
    int parent = parents[random_weighted(context->random, weights, MOST_PART_SETS)];
    explore(context, &history->trials[parent].point, point);
    return true;
}
