#include "offload/patch.h"

#include "offload/source/pragma_operator.h"

#include <stdlib.h>

bool patch_finish(const PatchOptions *patch_options, const OffloadProject *offload_project,
                  const SourceBuffers *source_buffers, const Comparison *verdict, Patch *patch,
                  Error *error) {
    patch->gain = verdict->gain;
    patch->low = verdict->low;
    patch->high = verdict->high;
    patch->shown = verdict->shown;
    SourceBuffers final = pragmas_restore(&offload_project->originals, source_buffers);
    bool done =
        source_buffers_diff(&offload_project->originals, &final, patch_options->project->root,
                            patch_options->project->scratch, &patch->diff, error);
    patch->applied = done && patch_options->applies && patch->diff.size;
    done = done &&
           (!patch->applied || source_buffers_apply(&offload_project->originals, &final, error));
    source_buffers_release(&final);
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
    free(patch->improvements.items);
    *patch = (Patch){0};
}
