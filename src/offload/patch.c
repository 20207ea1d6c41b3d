#include "offload/patch.h"

#include "offload/source/pragma_operator.h"

#include <stdlib.h>

bool patch_finish(const PatchOptions *options, const OffloadProject *project,
                  const SourceBuffers *buffers, const Comparison *comparison, Patch *patch,
                  Error *error) {
    patch->interval = comparison->interval;
    patch->shown = comparison->shown;
    SourceBuffers final = pragmas_restore(&project->originals, buffers);
    bool done = source_buffers_diff(&project->originals, &final, options->project->root,
                                    options->project->scratch, &patch->diff, error);
    patch->applied = done && options->applies && patch->diff.size;
    if (patch->applied)
        done = source_buffers_apply(&project->originals, &final, error);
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
    search_summary_release(&patch->search);
    *patch = (Patch){0};
}
