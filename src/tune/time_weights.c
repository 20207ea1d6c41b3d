#include "tune/time_weights.h"

#include "optimise/optimisation.h"
#include "util/memory.h"

#include <math.h>

// The split does not show all that a knob does: huge pages also save TLB misses, which count as the
// time of the code that has them. So no knob weighs less than this.
static const double least_weight = 0.1;

// An addition waits for this many presets.
static const struct {
    double least_share;
    int presets;
} waits[] = {
    {.least_share = 0.1, .presets = 1},
    {.least_share = 0.02, .presets = 3},
    {.least_share = 0, .presets = 6},
};

static unsigned parts_lowered_by(const KnobTarget *target) {
    const Optimisation *optimisation = target->spec ? optimisation_of(target->spec->name) : NULL;
    return optimisation && optimisation->lowers ? optimisation->lowers : LOWERS_PROGRAM;
}

// A knob with a share of this much has all its values tried, each after one more preset.
static const double share_for_all_values = 0.02;

static void add_additions(BuildSpace *build_space, int knob, double share) {
    int row = 0;
    while (share < waits[row].least_share)
        row++;
    int count = share < share_for_all_values ? 1 : build_space->space.knobs[knob].values.count;
    for (int value = 0; value < count; value++)
        *APPEND(build_space->additions, build_space->addition_count) = (PresetAddition){
            .choice = {.knob = knob, .value = value}, .after_presets = waits[row].presets + value};
}

void time_weights_apply(BuildSpace *build_space) {
    const Request *request = build_space->builder->baseline->request;
    const TimeSplit *split = &build_space->analyses->time_split;
    if (request->goal->class != &speed_class)
        return;
    for (int i = 0; i < build_space->space.count; i++) {
        Knob *knob = &build_space->space.knobs[i];
        unsigned parts = parts_lowered_by(&build_space->targets[i]);
        double share = time_split_share(split, parts);
        if (!(parts & LOWERS_PROGRAM) && !knob->scope && knob->priority > 0)
            add_additions(build_space, i, share);
        // Under a limit on size or compile time, a knob may be there for the limit's sake.
        if (split->known && request_is_only_for_speed(request))
            knob->priority *= fmax(least_weight, share);
    }
}
