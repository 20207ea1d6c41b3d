#include "offload/analysis/effects.h"

#include "util/path.h"

#include <stdlib.h>

void program_effects_clear(ProgramEffects *program) {
    EACH_FRAME (frame, program) {
        EACH_EFFECT (effect, frame) {
            free(effect->name);
            free(effect->objects.items);
        }
        free(frame->effects);
    }
    for (int i = 0; i < program->object_count; i++)
        free(program->objects[i].name);
    free(program->frames);
    free(program->objects);
    program->frames = NULL;
    program->objects = NULL;
    program->frame_count = program->object_count = 0;
}

void program_effects_release(ProgramEffects *program) {
    program_effects_clear(program);
    omissions_release(&program->omissions);
    definitions_release(&program->definitions);
    for (int i = 0; program->sources && i < program->buffers->count; i++)
        source_release(&program->sources[i]);
    free(program->sources);
    free(program->obstacle);
    *program = (ProgramEffects){0};
}

static bool reaches_outside(const ProgramEffects *program, const IntSet *a, const IntSet *b) {
    for (int i = 0; a->count && a->items[0] == OBJECT_OUTSIDE && i < b->count; i++)
        if (program->objects[b->items[i]].escaped)
            return true;
    return false;
}

bool program_effects_may_alias(const ProgramEffects *program, const IntSet *a, const IntSet *b) {
    for (int i = 0, k = 0; i < a->count && k < b->count;) {
        if (a->items[i] == b->items[k] && a->items[i] != OBJECT_NULL)
            return true;
        if (a->items[i] < b->items[k])
            i++;
        else
            k++;
    }
    return reaches_outside(program, a, b) || reaches_outside(program, b, a);
}

bool program_effects_is_under(const ProgramEffects *program, int frame, int ancestor) {
    while (frame > 0 && frame != ancestor)
        frame = program->frames[frame].call ? program->frames[frame].call->frame : -1;
    return frame > 0;
}

char *program_effects_place(const ProgramEffects *program, const SourceFile *source, int offset) {
    char *name = path_relative(program->offload->project->root, source->path);
    char *place = text_format("%s:%d", name,
                              source_buffer_origin(&program->buffers->items[source->number],
                                                   source_line(source, offset)));
    free(name);
    return place;
}

Totals program_effects_moved(const ProgramEffects *program, const Trace *trace,
                             const Effect *probe) {
    const TraceSite *site =
        source_site(trace, program->frames[probe->frame].source, probe->directive, probe->item);
    return site ? site_copies(site) : (Totals){0};
}
