#include "opencl/commission.h"

#include <stdlib.h>
#include <strings.h>

bool commission_devices(const Commission *commission, const Devices *devices, const Device **chosen,
                        int *count, Error *error) {
    *count = 0;
    if (!commission->device)
        return true;
    if (strcasecmp(commission->device, "all") != 0)
        return (chosen[(*count)++] = devices_pick(devices, commission->device, error)) != NULL;
    for (int i = 0; i < devices->count; i++)
        if (devices_named(devices, devices->items[i].name) == &devices->items[i])
            chosen[(*count)++] = &devices->items[i];
    return true;
}

void harvest_add(Harvest *harvest, const Contest *contest, Showcase *showcase) {
    const History *history = &contest->search.history;
    const Point *point = &history->trials[contest->winner].point;
    Tally tally = history_tally(history);
    tally_add(&harvest->tally, &tally);
    showcase->shown = contest->verdict.shown;
    showcase->milestones = search_milestones(&contest->search, contest->search.started);
    if (contest->winner != BASELINE)
        showcase->figure =
            (Figure){contest->verdict.gain, contest->verdict.low, contest->verdict.high};
    for (const Choice *choice = point->choices; choice < point->choices + point->count; choice++) {
        const Knob *knob = &history->space->knobs[choice->knob];
        strings_adopt(&showcase->decisions,
                      text_format("%s=%s", knob->name, knob->values.items[choice->value]));
    }
}

Figure harvest_figure(const Harvest *harvest) {
    const Figure figures[] = {{1, 1, 1}, harvest->application, harvest->kernels, harvest->replay};
    return figures[harvest->basis];
}

void harvest_release(Harvest *harvest) {
    for (Showcase *showcase = harvest->items; showcase < harvest->items + harvest->count;
         showcase++) {
        free(showcase->kernel);
        free(showcase->launch);
        free(showcase->device);
        free(showcase->obstacle);
        free(showcase->elsewhere);
        free(showcase->milestones.items);
        strings_release(&showcase->decisions);
    }
    free(harvest->items);
    free(harvest->results);
    compared_release(&harvest->compared);
    strings_release(&harvest->devices);
}
