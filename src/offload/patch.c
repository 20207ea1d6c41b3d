#include "offload/patch.h"

#include "offload/pragmas.h"

#include <stdlib.h>

bool patch_finish(const Errand *errand, const Workshop *workshop, const Drafts *drafts,
                  const Verdict *verdict, Patch *patch, Error *error) {
    patch->gain = verdict->gain;
    patch->low = verdict->low;
    patch->high = verdict->high;
    patch->shown = verdict->shown;
    Drafts final = pragmas_restore(&workshop->originals, drafts);
    bool done = drafts_diff(&workshop->originals, &final, errand->project->root,
                            errand->project->scratch, &patch->diff, error);
    patch->applied = done && errand->applies && patch->diff.size;
    done = done && (!patch->applied || drafts_apply(&workshop->originals, &final, error));
    drafts_release(&final);
    return done;
}

void patch_release(Patch *patch) {
    buffer_release(&patch->diff);
    strings_release(&patch->changes);
    strings_release(&patch->dropped);
    strings_release(&patch->reasons);
    trace_release(&patch->before);
    trace_release(&patch->after);
    compared_release(&patch->compared);
    free(patch->obstacle);
    free(patch->milestones.items);
    *patch = (Patch){0};
}
