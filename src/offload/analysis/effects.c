#include "offload/analysis/effects.h"

#include "offload/analysis/invoke.h"
#include "offload/source/pragma_operator.h"
#include "util/memory.h"
#include "util/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Directive *directive;
    const Item *item;
} Probed;

typedef struct {
    ProgramEffects *program_effects;
    SourceFile **files;
    Probed *probes;
    int *parents;
    int file_count, probe_count, parent_count;
    char *at;
} Reader;

static int take_number(Reader *reader) {
    return (int)strtol(reader->at, &reader->at, 10);
}

static char *take_name(Reader *reader) {
    const char *start = reader->at + 1;
    reader->at += 1 + strcspn(start, " ");
    return text_slice(start, (size_t)(reader->at - start));
}

static SourceFile *take_place(Reader *reader, int *offset) {
    int file = take_number(reader), line = take_number(reader), column = take_number(reader);
    SourceFile *source = file >= 0 && file < reader->file_count ? reader->files[file] : NULL;
    *offset = source ? source_offset(source, line, column) : -1;
    for (int i = 0; source && i < source->directive_count; i++)
        *offset = source->directives[i].line == line ? source->directives[i].start : *offset;
    return source;
}

static void take_file(Reader *reader) {
    char *real = realpath(reader->at + 1, NULL);
    SourceFile **found = APPEND(reader->files, reader->file_count);
    EACH_SOURCE(source, reader->program_effects)
    *found = text_equal(source->path, real) ? source : *found;
    free(real);
}

static void take_effect(Reader *reader) {
    ProgramEffects *program_effects = reader->program_effects;
    Effect effect = {take_number(reader)};
    CallContext *frame = &program_effects->frames[effect.frame];
    effect.kind = (EffectKind)take_number(reader);
    // What has no place of its own stands with what comes before it.
    if (take_place(reader, &effect.at) != frame->source || effect.at < 0)
        effect.at = frame->effect_count ? frame->effects[frame->effect_count - 1].at : -1;
    effect.callee = take_number(reader);
    effect.size = strtoll(reader->at, &reader->at, 10);
    effect.tag.record = take_number(reader);
    effect.tag.field = take_number(reader);
    int omission = take_number(reader);
    if (omission) {
        effect.omission = &program_effects->omissions.items[omission - 1];
        effect.at = effect.omission->at;
    }
    effect.name = take_name(reader);
    while (*reader->at)
        *APPEND(effect.objects.items, effect.objects.count) = take_number(reader);
    if (effect.kind == EFFECT_PROBE && effect.callee < reader->probe_count) {
        const Probed *probe = &reader->probes[effect.callee];
        if (!directive_offloads(probe->directive)) {
            free(effect.name);
            free(effect.objects.items);
            return;
        }
        effect.directive = probe->directive;
        effect.item = probe->item;
        probe->directive->reached = frame->offloads = true;
    }
    program_effects->catches |= effect.kind == EFFECT_CATCH && frame->source;
    *APPEND(frame->effects, frame->effect_count) = effect;
}

static void take_line(Reader *reader, char *line) {
    ProgramEffects *program_effects = reader->program_effects;
    reader->at = line + 1;
    if (*line == 'F') {
        take_file(reader);
    } else if (*line == 'O') {
        Object *object = APPEND(program_effects->objects, program_effects->object_count);
        object->storage = (Storage)take_number(reader);
        object->escaped = take_number(reader);
        object->frame = take_number(reader);
        object->name = take_name(reader);
    } else if (*line == 'R') {
        *APPEND(reader->parents, reader->parent_count) = take_number(reader);
        CallContext *frame = APPEND(program_effects->frames, program_effects->frame_count);
        frame->source = take_place(reader, &frame->at);
    } else if (*line == 'D') {
        take_effect(reader);
    }
}

static void read_listing(ProgramEffects *program_effects, char *listing) {
    Reader reader = {program_effects};
    EACH_SOURCE(source, program_effects)
    EACH_DIRECTIVE(directive, source)
    for (int i = -1; directive->probe >= 0 && i < directive->item_count; i++)
        *APPEND(reader.probes, reader.probe_count) =
            (Probed){directive, i < 0 ? NULL : &directive->items[i]};
    for (char *line = listing, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        take_line(&reader, line);
    }
    EACH_FRAME(frame, program_effects)
    EACH_EFFECT(effect, frame)
    if (effect->kind == EFFECT_CALL && reader.parents &&
        reader.parents[effect->callee] == effect->frame)
        program_effects->frames[effect->callee].call = effect;
    free((void *)reader.files);
    free(reader.probes);
    free(reader.parents);
}

static unsigned where_at(const CallContext *frame, int offset) {
    if (frame->source && source_governor(frame->source, offset, 1U << DIRECTIVE_KERNEL))
        return WHERE_DEVICE;
    return frame->source && source_governor(frame->source, offset, 1U << DIRECTIVE_HOST)
               ? frame->where | WHERE_THREADS
               : frame->where;
}

// `where` goes down the calls, and `offloads` up.
static void spread(ProgramEffects *program_effects) {
    EACH_FRAME(frame, program_effects)
    frame->where = frame->call ? 0 : WHERE_HOST;
    for (bool grown = true; grown;) {
        grown = false;
        EACH_FRAME(frame, program_effects)
        EACH_EFFECT(effect, frame) {
            if (effect->kind != EFFECT_CALL)
                continue;
            CallContext *callee = &program_effects->frames[effect->callee];
            unsigned where = where_at(frame, effect->at) &
                             (effect->callee == FRAME_OUTSIDE ? ~(unsigned)WHERE_DEVICE : ~0U);
            grown |= (where & ~callee->where) || (callee->offloads && !frame->offloads);
            callee->where |= where;
            frame->offloads |= callee->offloads;
        }
    }
}

// With these, maps are made or meant in ways that the directives' tokens do not show.
static char *find_obstacle(const ProgramEffects *program_effects) {
    static const char *const words[] = {"metadirective", "mapper", "unified_shared_memory",
                                        "variant", NULL};
    EACH_SOURCE(source, program_effects)
    EACH_DIRECTIVE(directive, source)
    for (int i = 0; i < directive->clause_count; i++)
        if (text_among(directive->clauses[i].name, words))
            return text_format("%s uses OpenMP's `%s`, which honecc does not follow",
                               path_base(source->path), directive->clauses[i].name);
    int source_buffer,
        offset = pragmas_find_hidden(program_effects->source_buffers, &source_buffer);
    if (offset < 0)
        return NULL;
    char *place = program_effects_place(program_effects, &program_effects->sources[source_buffer],
                                        offset),
         *obstacle = text_format(
             "%s may make a directive where honecc cannot see it; write it as #pragma omp", place);
    free(place);
    return obstacle;
}

static bool find_functions(ProgramEffects *program_effects, Error *error) {
    EACH_FRAME(frame, program_effects) {
        if (frame->source && !program_effects->obstacle &&
            !analysis_parse(program_effects, frame->source, error))
            return false;
    }
    EACH_FRAME(frame, program_effects)
    frame->function =
        frame->source ? tree_node_at(&frame->source->tree, frame->at, SYNTAX_FUNCTION) : -1;
    EACH_FRAME(frame, program_effects)
    EACH_EFFECT(effect, frame) {
        bool lost = effect->directive &&
                    (frame->function < 0 || (effect->directive->kind <= DIRECTIVE_DATA &&
                                             effect->directive->statement < 0));
        if (lost && !program_effects->obstacle)
            program_effects->obstacle = text_format(
                "the code of the directive in line %d cannot be found", effect->directive->line);
    }
    return true;
}

static void forget_effects(ProgramEffects *program_effects) {
    EACH_FRAME(frame, program_effects) {
        EACH_EFFECT(effect, frame) {
            free(effect->name);
            free(effect->objects.items);
        }
        free(frame->effects);
    }
    for (int i = 0; i < program_effects->object_count; i++)
        free(program_effects->objects[i].name);
    free(program_effects->frames);
    free(program_effects->objects);
    program_effects->frames = NULL;
    program_effects->objects = NULL;
    program_effects->frame_count = program_effects->object_count = 0;
}

static bool find_effects(ProgramEffects *program_effects, Error *error) {
    Buffer listing = {0};
    forget_effects(program_effects);
    bool done = program_effects->obstacle || analysis_list(program_effects, &listing, error);
    if (done && !program_effects->obstacle) {
        read_listing(program_effects, listing.data);
        spread(program_effects);
        done = find_functions(program_effects, error);
    }
    buffer_release(&listing);
    return done;
}

static bool offloads_after(const ProgramEffects *program_effects, const CallContext *frame,
                           int from, const Effect *skipped) {
    EACH_EFFECT(effect, frame)
    if (effect->at >= from && effect != skipped &&
        (effect->directive ||
         (effect->kind == EFFECT_CALL && program_effects->frames[effect->callee].offloads)))
        return true;
    return false;
}

// What follows an effect is the rest of its function, all of any loop around it, and the same in
// each caller.
static bool is_late(const ProgramEffects *program_effects, const Effect *effect) {
    for (;;) {
        const CallContext *frame = &program_effects->frames[effect->frame];
        int node = frame->function < 0 ? -1 : source_innermost(frame->source, effect->at);
        if (node < 0 || tree_is_unstructured(&frame->source->tree, frame->function))
            return false;
        const Syntax *nodes = frame->source->tree.nodes;
        int statement = tree_statement_of(&frame->source->tree, node),
            loop = tree_outer_loop(&frame->source->tree, node);
        loop = loop < 0 && statement >= 0 && syntax_is_loop(&nodes[statement]) ? statement : loop;
        int from = statement < 0 || nodes[statement].kind == SYNTAX_BLOCK ? effect->at
                                                                          : nodes[statement].start;
        if (offloads_after(program_effects, frame, loop < 0 ? from : nodes[loop].start,
                           loop < 0 ? effect : NULL))
            return false;
        if (!frame->call)
            return text_equal(nodes[frame->function].name, "main");
        effect = frame->call;
    }
}

// Gives whether there is any.
static bool mark_late_omissions(ProgramEffects *program_effects) {
    Omission *first = program_effects->omissions.items;
    bool found = false;
    for (int i = 0; i < program_effects->omissions.count; i++)
        first[i].is_late = true;
    EACH_FRAME(frame, program_effects)
    EACH_EFFECT(effect, frame)
    if (effect->omission && effect->omission->is_late)
        first[effect->omission - first].is_late = is_late(program_effects, effect);
    EACH_FRAME(frame, program_effects)
    EACH_EFFECT(effect, frame)
    found |= effect->omission && effect->omission->is_late;
    return found;
}

static int count_trees(const ProgramEffects *program_effects) {
    int count = 0;
    EACH_SOURCE(source, program_effects)
    count += source->tree.count > 0;
    return count;
}

// Only the effects tell which pages have code that runs, and their omitted code adds to the deeds.
static bool find_effects_with_omissions(ProgramEffects *program_effects, Error *error) {
    for (int trees = -1, known = -1;
         !program_effects->obstacle && trees != count_trees(program_effects);) {
        trees = count_trees(program_effects);
        Omissions omissions = {0};
        EACH_SOURCE(source, program_effects)
        omissions_add(&omissions, &program_effects->definitions, source);
        bool grown = omissions.count + omissions.variation_count > known;
        known = omissions.count + omissions.variation_count;
        if (grown)
            SWAP(program_effects->omissions, omissions);
        omissions_release(&omissions);
        if (grown && !find_effects(program_effects, error))
            return false;
    }
    return program_effects->obstacle || !mark_late_omissions(program_effects) ||
           find_effects(program_effects, error);
}

bool program_effects_analyse(ProgramEffects *program_effects, const OffloadProject *offload_project,
                             const SourceBuffers *source_buffers, Error *error) {
    *program_effects =
        (ProgramEffects){offload_project, source_buffers,
                         memory_new((size_t)source_buffers->count, sizeof(SourceFile))};
    for (int i = 0; i < source_buffers->count; i++) {
        source_scan(source_buffers->items[i].path, source_buffers->items[i].text,
                    &program_effects->sources[i]);
        program_effects->sources[i].number = i;
        definitions_add(&program_effects->definitions, &program_effects->sources[i]);
    }
    program_effects->obstacle = find_obstacle(program_effects);
    EACH_SOURCE(source, program_effects)
    if (!program_effects->obstacle && source->directive_count &&
        !analysis_parse(program_effects, source, error))
        return false;
    probes_number(program_effects);
    return find_effects_with_omissions(program_effects, error);
}

void program_effects_release(ProgramEffects *program_effects) {
    forget_effects(program_effects);
    omissions_release(&program_effects->omissions);
    definitions_release(&program_effects->definitions);
    for (int i = 0; program_effects->sources && i < program_effects->source_buffers->count; i++)
        source_release(&program_effects->sources[i]);
    free(program_effects->sources);
    free(program_effects->obstacle);
    *program_effects = (ProgramEffects){0};
}

static bool reaches_outside(const ProgramEffects *program_effects, const IntSet *a,
                            const IntSet *b) {
    for (int i = 0; a->count && a->items[0] == OBJECT_OUTSIDE && i < b->count; i++)
        if (program_effects->objects[b->items[i]].escaped)
            return true;
    return false;
}

bool program_effects_meet(const ProgramEffects *program_effects, const IntSet *a, const IntSet *b) {
    for (int i = 0, k = 0; i < a->count && k < b->count;) {
        if (a->items[i] == b->items[k] && a->items[i] != OBJECT_NULL)
            return true;
        ++*(a->items[i] < b->items[k] ? &i : &k);
    }
    return reaches_outside(program_effects, a, b) || reaches_outside(program_effects, b, a);
}

bool program_effects_is_under(const ProgramEffects *program_effects, int frame, int ancestor) {
    while (frame > 0 && frame != ancestor)
        frame =
            program_effects->frames[frame].call ? program_effects->frames[frame].call->frame : -1;
    return frame > 0;
}

char *program_effects_place(const ProgramEffects *program_effects, const SourceFile *source,
                            int offset) {
    char *name = path_relative(program_effects->offload_project->project->root, source->path);
    char *place =
        text_format("%s:%d", name,
                    source_buffer_origin(&program_effects->source_buffers->items[source->number],
                                         source_line(source, offset)));
    free(name);
    return place;
}

Totals program_effects_moved(const ProgramEffects *program_effects, const Trace *trace,
                             const Effect *probe) {
    const TraceSite *site = source_site(trace, program_effects->frames[probe->frame].source,
                                        probe->directive, probe->item);
    return site ? site_copies(site) : (Totals){0};
}
