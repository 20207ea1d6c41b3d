#include "search/attribution.h"

#include <math.h>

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

void attribution_credit(const Subject *subject, History *history, const int trials[2],
                        const Comparison *comparison, double noise) {
    Trial *trial = &history->trials[trials[SIDE_B]];
    int changed = attribution_changed(subject, history, trials);
    if (!changed || trials[SIDE_A] != trial->opponent || (changed > 1 && !has_shares(comparison)))
        return;
    double whole = -expm1(-comparison->rounds.mean);
    double leak = -whole; // what the parts seem to save beyond the saving of the whole
    double squares = 0;
    for (int i = 0; i < subject->part_count; i++) {
        if (point_part(subject->space, &trial->change, i + 1).count)
            trial->savings[i] = changed > 1 ? comparison->savings[i].mean : whole;
        leak += trial->savings[i];
        squares += pow(fmax(0, trial->savings[i]), 2);
    }
    // Work that has only moved out of a part, as into memset, is no saving. The largest savings are
    // the likeliest to be such.
    for (int i = 0; i < subject->part_count; i++)
        if (leak > 2 * noise && trial->savings[i] > 0)
            trial->savings[i] -= leak * pow(trial->savings[i], 2) / squares;
    trial->savings_rounds = comparison->rounds.count;
}
