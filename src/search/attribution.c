#include "search/attribution.h"

#include "proposers/mutate.h"
#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

// A hopeful change gets further looks up to the first, and is left out of all after the second.
enum { AMPLE_ROUNDS = 4, SETTLED_ROUNDS = 3 * MOST_RACE_ROUNDS };

// Before it is measured, a change is taken to cost this share of its part, give or take the other.
static const double usual_harm = 0.005, usual_effect = 0.04;

// Of a saving in one round, from counting samples, for a part of the whole cost.
static const double counting_variance = 1e-4;

// A point this far behind the incumbent gets a third of the tries.
static const double tolerated_gap = 0.04;

// A part with this share of the cost or more is changed in every candidate.
static const double sure_share = 0.2;

int attribution_changed(const Subject *subject, const History *history, const int trials[2]) {
    const Point *from = &history->trials[trials[SIDE_A]].point;
    if (!subject->is_parted || !subject->is_parted(subject->self, from))
        return 0;
    Point change = point_change(from, &history->trials[trials[SIDE_B]].point);
    int count = 0;
    for (int part = 1; part <= subject->part_count; part++)
        count += point_part(subject->space, &change, part).count > 0;
    return point_part(subject->space, &change, 0).count ? 0 : count;
}

// A machine that cannot sample gives no shares.
static bool has_shares(const Comparison *verdict) {
    for (int i = 0; i < MOST_PARTS; i++)
        if (verdict->savings[i].mean != 0)
            return true;
    return false;
}

void attribution_credit(const Subject *subject, History *history, const int trials[2],
                        const Comparison *verdict, double noise) {
    Trial *trial = &history->trials[trials[SIDE_B]];
    int changed = attribution_changed(subject, history, trials);
    if (!changed || trials[SIDE_A] != trial->opponent || (changed > 1 && !has_shares(verdict)))
        return;
    double whole = -expm1(-verdict->rounds.mean), leak = -whole, squares = 0;
    for (int i = 0; i < subject->part_count; i++) {
        if (point_part(subject->space, &trial->change, i + 1).count)
            trial->savings[i] = changed > 1 ? verdict->savings[i].mean : whole;
        leak += trial->savings[i];
        squares += pow(fmax(0, trial->savings[i]), 2);
    }
    // Work that has only moved out of a part, as into memset, is no saving. The largest savings are
    // the likeliest to be such.
    for (int i = 0; leak > 2 * noise && i < subject->part_count; i++)
        if (trial->savings[i] > 0)
            trial->savings[i] -= leak * pow(trial->savings[i], 2) / squares;
    trial->savings_rounds = verdict->rounds.count;
}

// What is known of one change to one part.
typedef struct {
    Point change;
    double sum; // of its savings in all rounds
    int rounds;
    double saving, doubt; // the estimate, and its standard deviation
} Lead;

typedef struct {
    Lead *items; // the highest saving first
    int count;
} Leads;

static int highest_first(const void *a, const void *b) {
    const Lead *first = a, *second = b;
    return (first->saving < second->saving) - (first->saving > second->saving);
}

static void estimate(const ProposerContext *proposer_context, int part, Lead *lead) {
    double share = proposer_context->subject->part_shares[part - 1];
    double variance = share * (pow(proposer_context->noise, 2) + (1 - share) * counting_variance);
    double prior_rounds = variance / pow(usual_effect * share, 2);
    lead->saving = (lead->sum - prior_rounds * usual_harm * share) / (lead->rounds + prior_rounds);
    lead->doubt = sqrt(variance / (lead->rounds + prior_rounds));
}

static Leads find_leads(const ProposerContext *proposer_context, int part) {
    const History *history = proposer_context->history;
    Leads leads = {0};
    Index seen = {0};
    for (const Trial *trial = history->trials; trial < history->trials + history->count; trial++) {
        Point change = point_part(history->space, &trial->change, part);
        bool inert = trial->state == TRIAL_DUPLICATE &&
                     trial->built.binary == history->trials[trial->opponent].built.binary;
        if (!change.count || (!inert && (!trial->savings_rounds || trial->state != TRIAL_MEASURED)))
            continue;
        if (!leads.count || index_get(&seen, point_hash(&change)) < 0) {
            index_put(&seen, point_hash(&change), leads.count);
            *APPEND(leads.items, leads.count) = (Lead){.change = change};
        }
        Lead *lead = &leads.items[index_get(&seen, point_hash(&change))];
        lead->sum += trial->savings[part - 1] * trial->savings_rounds;
        lead->rounds += inert ? SETTLED_ROUNDS : trial->savings_rounds;
        estimate(proposer_context, part, lead);
    }
    if (leads.count)
        qsort(leads.items, (size_t)leads.count, sizeof(Lead), highest_first);
    index_release(&seen);
    return leads;
}

// The best of a part's leads that would change all of its knobs, or one with no change.
static Lead best_lead(const ProposerContext *proposer_context, const Point *from, int part,
                      int most_rounds) {
    Leads leads = find_leads(proposer_context, part);
    Lead best = {0};
    for (int i = 0; i < leads.count && !best.rounds && leads.items[i].saving > 0; i++) {
        Point to = *from;
        point_apply(&to, &leads.items[i].change);
        if (leads.items[i].rounds < most_rounds &&
            point_change(from, &to).count == leads.items[i].change.count)
            best = leads.items[i];
    }
    free(leads.items);
    return best;
}

// Joins the changes that are likely to save something. False unless together they could win a race.
static bool splice(const ProposerContext *proposer_context, const Point *from, Point *point) {
    double saving = 0;
    *point = *from;
    for (int part = 1; part <= proposer_context->subject->part_count; part++) {
        Lead lead = best_lead(proposer_context, from, part, SETTLED_ROUNDS);
        if (lead.saving > lead.doubt) {
            point_apply(point, &lead.change);
            saving += lead.saving;
        }
    }
    return saving > 0.7 * proposer_context->noise &&
           subject_normalise(proposer_context->subject, point) &&
           history_find(proposer_context->history, point) < 0;
}

// Gives each part a second look at a hopeful change, or a new one.
static void scatter(const ProposerContext *proposer_context, const Point *from, Point *point) {
    const Subject *subject = proposer_context->subject;
    int sure =
        1 + random_weighted(proposer_context->random, subject->part_shares, subject->part_count);
    Mutator moves;
    mutator_init(&moves, proposer_context, from);
    *point = *from;
    for (int part = 1; part <= subject->part_count; part++) {
        double chance = subject->run_parted_pair ? subject->part_shares[part - 1] / sure_share : 0;
        Lead lead = best_lead(proposer_context, from, part, AMPLE_ROUNDS);
        if (part != sure && subject->run_parted_pair && lead.saving > lead.doubt / 2) {
            point_apply(point, &lead.change);
        } else if (part == sure || random_unit(proposer_context->random) < chance) {
            Point moved = mutator_within(&moves, part), change = point_change(from, &moved);
            point_apply(point, &change);
        }
    }
    mutator_release(&moves);
}

// The champion of the best trial whose parts are apart, or -1.
static int find_parent(const ProposerContext *proposer_context) {
    const History *history = proposer_context->history;
    const Subject *subject = proposer_context->subject;
    int best = -1;
    for (int i = 0; subject->is_parted && subject->part_count && i < history->count; i++)
        if (history->trials[i].state == TRIAL_MEASURED &&
            (best < 0 || history->trials[i].gain > history->trials[best].gain) &&
            subject->is_parted(subject->self, &history->trials[i].point))
            best = i;
    return best < 0 ? -1 : history_best_in_class(history, &history->trials[best].point);
}

bool propose_parts(const ProposerContext *proposer_context, Point *point) {
    const History *history = proposer_context->history;
    int parent = find_parent(proposer_context);
    if (parent < 0)
        return false;
    const Trial *from = &history->trials[parent];
    if (splice(proposer_context, &from->point, point))
        return true;
    double gap = history->trials[history->incumbent].gain - from->gain;
    if (random_unit(proposer_context->random) > exp(-gap / tolerated_gap))
        return false;
    scatter(proposer_context, &from->point, point);
    return true;
}
