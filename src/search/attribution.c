#include "search/attribution.h"

#include <math.h>

// The variance that counting samples adds to a saving in one round, for a part of the whole cost.
static const double counting_variance = 1e-4;

int attribution_changed(const Subject *subject, const History *history, const int trials[2]) {
    const Point *from = &history->trials[trials[SIDE_A]].point;
    if (!subject->part_set || !subject->part_set(subject->self, from))
        return 0;
    Point change = point_change(from, &history->trials[trials[SIDE_B]].point);
    int count = 0;
    for (int part = 1; part <= subject->part_count; part++)
        count += point_part(subject->space, &change, part).count > 0;
    return point_part(subject->space, &change, 0).count ? 0 : count;
}

// There are no shares on a machine that cannot sample.
static bool has_shares(const Comparison *comparison) {
    for (int i = 0; i < MOST_PARTS; i++)
        if (comparison->savings[i].mean != 0)
            return true;
    return false;
}

double attribution_variance(double share, double noise) {
    return share * (pow(noise, 2) + (1 - share) * counting_variance);
}

void attribution_divide(const Subject *subject, const Point *change, const Comparison *comparison,
                        double noise, double *savings) {
    double leak = expm1(-comparison->rounds.mean); // what the parts save beyond the whole's saving
    double squares = 0;
    for (int i = 0; i < subject->part_count; i++) {
        if (point_part(subject->space, change, i + 1).count)
            savings[i] = comparison->savings[i].mean;
        leak += savings[i];
        squares += pow(fmax(0, savings[i]), 2);
    }
    // Work that has only moved out of a part, as into memset, is no saving. The largest savings are
    // the likeliest to be such.
    for (int i = 0; i < subject->part_count; i++)
        if (leak > 2 * noise && savings[i] > 0)
            savings[i] -= leak * pow(savings[i], 2) / squares;
}

void attribution_credit(const Subject *subject, History *history, const int trials[2],
                        const Comparison *comparison, double noise) {
    Trial *trial = &history->trials[trials[SIDE_B]];
    int changed = attribution_changed(subject, history, trials);
    if (!changed || trials[SIDE_A] != trial->opponent || (changed > 1 && !has_shares(comparison)))
        return;
    trial->savings_rounds = comparison->rounds.count;
    if (changed > 1) {
        attribution_divide(subject, &trial->change, comparison, noise, trial->savings);
        return;
    }
    int part = subject->space->knobs[trial->change.choices[0].knob].part;
    trial->savings[part - 1] = -expm1(-comparison->rounds.mean);
}

bool attribution_is_inert(const History *history, const Trial *trial, int part) {
    const Built *opponent = &history->trials[trial->opponent].built;
    if (trial->state == TRIAL_DUPLICATE && trial->built.binary == opponent->binary)
        return true;
    return built_has_same_part(&trial->built, opponent, part);
}
