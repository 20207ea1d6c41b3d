#include "offload/patch.h"

#include <stdlib.h>

bool patch_finish(const Errand *errand, const Workshop *workshop, const Drafts *drafts,
                  const Verdict *verdict, Patch *patch, Error *error) {
    patch->gain = verdict->gain;
    patch->low = verdict->low;
    patch->high = verdict->high;
    if (!drafts_diff(&workshop->originals, drafts, errand->project->root, errand->project->scratch,
                     &patch->diff, error))
        return false;
    patch->applied = errand->applies && patch->diff.size;
    return !patch->applied || drafts_apply(&workshop->originals, drafts, error);
}

void patch_release(Patch *patch) {
    buffer_release(&patch->diff);
    strings_release(&patch->changes);
    strings_release(&patch->dropped);
    strings_release(&patch->reasons);
    trace_release(&patch->before);
    trace_release(&patch->after);
    free(patch->obstacle);
    *patch = (Patch){0};
}
