#include "offload/analysis/listing.h"

#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Directive *directive;
    const Item *item;
} ProbeTarget;

typedef struct {
    ProgramEffects *program;
    SourceFile **files;
    ProbeTarget *probes;
    int *parents;
    int file_count, probe_count, parent_count;
    char *at;
} ListingReader;

static int take_number(ListingReader *reader) {
    return (int)strtol(reader->at, &reader->at, 10);
}

static char *take_name(ListingReader *reader) {
    const char *start = reader->at + 1;
    reader->at += 1 + strcspn(start, " ");
    return text_slice(start, (size_t)(reader->at - start));
}

static SourceFile *take_place(ListingReader *reader, int *offset) {
    int file = take_number(reader), line = take_number(reader), column = take_number(reader);
    SourceFile *source = file >= 0 && file < reader->file_count ? reader->files[file] : NULL;
    *offset = source ? source_offset(source, line, column) : -1;
    for (int i = 0; source && i < source->directive_count; i++)
        if (source->directives[i].line == line)
            *offset = source->directives[i].start;
    return source;
}

static void take_file(ListingReader *reader) {
    char *real = realpath(reader->at + 1, NULL);
    SourceFile **found = APPEND(reader->files, reader->file_count);
    EACH_SOURCE (source, reader->program)
        if (text_equal(source->path, real))
            *found = source;
    free(real);
}

static void take_effect(ListingReader *reader) {
    ProgramEffects *program = reader->program;
    Effect effect = {.frame = take_number(reader)};
    CallContext *frame = &program->frames[effect.frame];
    effect.kind = (EffectKind)take_number(reader);
    // An effect without a location takes that of the effect before it.
    if (take_place(reader, &effect.at) != frame->source || effect.at < 0)
        effect.at = frame->effect_count ? frame->effects[frame->effect_count - 1].at : -1;
    effect.callee = take_number(reader);
    effect.size = strtoll(reader->at, &reader->at, 10);
    effect.tag.record = take_number(reader);
    effect.tag.field = take_number(reader);
    int omission = take_number(reader);
    if (omission) {
        effect.omission = &program->omissions.items[omission - 1];
        effect.at = effect.omission->at;
    }
    effect.name = take_name(reader);
    while (*reader->at)
        *APPEND(effect.objects.items, effect.objects.count) = take_number(reader);
    if (effect.kind == EFFECT_PROBE && effect.callee < reader->probe_count) {
        const ProbeTarget *probe = &reader->probes[effect.callee];
        if (!directive_offloads(probe->directive)) {
            free(effect.name);
            free(effect.objects.items);
            return;
        }
        effect.directive = probe->directive;
        effect.item = probe->item;
        probe->directive->reached = true;
        frame->offloads = true;
    }
    program->catches |= effect.kind == EFFECT_CATCH && frame->source;
    *APPEND(frame->effects, frame->effect_count) = effect;
}

static void take_line(ListingReader *reader, char *line) {
    ProgramEffects *program = reader->program;
    reader->at = line + 1;
    if (*line == 'F') {
        take_file(reader);
    } else if (*line == 'O') {
        ProgramObject *object = APPEND(program->objects, program->object_count);
        object->storage = (Storage)take_number(reader);
        object->escaped = take_number(reader);
        object->frame = take_number(reader);
        object->name = take_name(reader);
    } else if (*line == 'R') {
        *APPEND(reader->parents, reader->parent_count) = take_number(reader);
        CallContext *frame = APPEND(program->frames, program->frame_count);
        frame->source = take_place(reader, &frame->at);
    } else if (*line == 'D') {
        take_effect(reader);
    }
}

void listing_read(ProgramEffects *program, char *listing) {
    ListingReader reader = {.program = program};
    EACH_SOURCE (source, program)
        EACH_DIRECTIVE (directive, source)
            for (int i = -1; directive->probe >= 0 && i < directive->item_count; i++)
                *APPEND(reader.probes, reader.probe_count) = (ProbeTarget){
                    .directive = directive, .item = i < 0 ? NULL : &directive->items[i]};
    char *line = listing;
    for (char *end = strchr(line, '\n'); end; end = strchr(line, '\n')) {
        *end = '\0';
        take_line(&reader, line);
        line = end + 1;
    }
    EACH_FRAME (frame, program)
        EACH_EFFECT (effect, frame)
            if (effect->kind == EFFECT_CALL && reader.parents &&
                reader.parents[effect->callee] == effect->frame)
                program->frames[effect->callee].call = effect;
    free((void *)reader.files);
    free(reader.probes);
    free(reader.parents);
}
