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
    ProgramEffects *program;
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
    EACH_SOURCE (source, reader->program)
        *found = text_equal(source->path, real) ? source : *found;
    free(real);
}

static void take_effect(Reader *reader) {
    ProgramEffects *program = reader->program;
    Effect effect = {take_number(reader)};
    CallContext *frame = &program->frames[effect.frame];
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
        effect.omission = &program->omissions.items[omission - 1];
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
    program->catches |= effect.kind == EFFECT_CATCH && frame->source;
    *APPEND(frame->effects, frame->effect_count) = effect;
}

static void take_line(Reader *reader, char *line) {
    ProgramEffects *program = reader->program;
    reader->at = line + 1;
    if (*line == 'F') {
        take_file(reader);
    } else if (*line == 'O') {
        Object *object = APPEND(program->objects, program->object_count);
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

static void read_listing(ProgramEffects *program, char *listing) {
    Reader reader = {program};
    EACH_SOURCE (source, program)
        EACH_DIRECTIVE (directive, source)
            for (int i = -1; directive->probe >= 0 && i < directive->item_count; i++)
                *APPEND(reader.probes, reader.probe_count) =
                    (Probed){directive, i < 0 ? NULL : &directive->items[i]};
    for (char *line = listing, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        take_line(&reader, line);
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

static unsigned where_at(const CallContext *frame, int offset) {
    if (frame->source && source_governor(frame->source, offset, 1U << DIRECTIVE_KERNEL))
        return WHERE_DEVICE;
    return frame->source && source_governor(frame->source, offset, 1U << DIRECTIVE_HOST)
               ? frame->where | WHERE_THREADS
               : frame->where;
}

// `where` goes down the calls, and `offloads` up.
static void spread(ProgramEffects *program) {
    EACH_FRAME (frame, program)
        frame->where = frame->call ? 0 : WHERE_HOST;
    for (bool grown = true; grown;) {
        grown = false;
        EACH_FRAME (frame, program)
            EACH_EFFECT (effect, frame) {
                if (effect->kind != EFFECT_CALL)
                    continue;
                CallContext *callee = &program->frames[effect->callee];
                unsigned where = where_at(frame, effect->at) &
                                 (effect->callee == FRAME_OUTSIDE ? ~(unsigned)WHERE_DEVICE : ~0U);
                grown |= (where & ~callee->where) || (callee->offloads && !frame->offloads);
                callee->where |= where;
                frame->offloads |= callee->offloads;
            }
    }
}

// With these, maps are made or meant in ways that the directives' tokens do not show.
static char *find_hidden_clause(const ProgramEffects *program, const SourceFile *source,
                                const Directive *directive) {
    static const char *const words[] = {"metadirective", "mapper", "unified_shared_memory",
                                        "variant", NULL};
    for (const Clause *clause = directive->clauses;
         clause < directive->clauses + directive->clause_count; clause++) {
        const Definition *definition =
            definitions_find(&program->definitions, token_at(clause->name, 0));
        bool is_macro = (definition && definition->is_macro) ||
                        strpbrk(clause->name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        if (text_among(clause->name, words))
            return text_format("%s uses OpenMP's `%s`, which honecc does not follow",
                               path_base(source->path), clause->name);
        if (is_macro && directive_offloads(directive))

            return text_format(
                "%s:%d has the macro %s in the place of a clause; write the clause out",
                path_base(source->path), directive->line, clause->name);
    }
    return NULL;
}

static char *find_obstacle(const ProgramEffects *program) {
    EACH_SOURCE (source, program)
        EACH_DIRECTIVE (directive, source) {
            char *obstacle = find_hidden_clause(program, source, directive);
            if (obstacle)
                return obstacle;
        }
    int draft, offset = pragmas_find_hidden(program->buffers, &draft);
    if (offset < 0)
        return NULL;
    char *place = program_effects_place(program, &program->sources[draft], offset),
         *obstacle = text_format(
             "%s may make a directive where honecc cannot see it; write it as #pragma omp", place);
    free(place);
    return obstacle;
}

static bool find_functions(ProgramEffects *program, Error *error) {
    EACH_FRAME (frame, program) {
        if (frame->source && !program->obstacle && !analysis_parse(program, frame->source, error))
            return false;
    }
    EACH_FRAME (frame, program)
        frame->function =
            frame->source ? tree_node_at(&frame->source->tree, frame->at, SYNTAX_FUNCTION) : -1;
    EACH_FRAME (frame, program)
        EACH_EFFECT (effect, frame) {
            bool lost = effect->directive &&
                        (frame->function < 0 || (effect->directive->kind <= DIRECTIVE_DATA &&
                                                 effect->directive->statement < 0));
            if (lost && !program->obstacle)
                program->obstacle =
                    text_format("the code of the directive in line %d cannot be found",
                                effect->directive->line);
        }
    return true;
}

static void forget_effects(ProgramEffects *program) {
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

static bool find_effects(ProgramEffects *program, Error *error) {
    Buffer listing = {0};
    forget_effects(program);
    bool done = program->obstacle || analysis_list(program, &listing, error);
    if (done && !program->obstacle) {
        read_listing(program, listing.data);
        spread(program);
        done = find_functions(program, error);
    }
    buffer_release(&listing);
    return done;
}

static bool offloads_after(const ProgramEffects *program, const CallContext *frame, int from,
                           const Effect *skipped) {
    EACH_EFFECT (effect, frame)
        if (effect->at >= from && effect != skipped &&
            (effect->directive ||
             (effect->kind == EFFECT_CALL && program->frames[effect->callee].offloads)))
            return true;
    return false;
}

// What follows an effect is the rest of its function, all of any loop around it, and the same in
// each caller.
static bool is_late(const ProgramEffects *program, const Effect *effect) {
    for (;;) {
        const CallContext *frame = &program->frames[effect->frame];
        int node = frame->function < 0 ? -1 : source_innermost(frame->source, effect->at);
        if (node < 0 || tree_is_unstructured(&frame->source->tree, frame->function))
            return false;
        const Syntax *nodes = frame->source->tree.nodes;
        int statement = tree_statement_of(&frame->source->tree, node),
            loop = tree_outer_loop(&frame->source->tree, node);
        loop = loop < 0 && statement >= 0 && syntax_is_loop(&nodes[statement]) ? statement : loop;
        int from = statement < 0 || nodes[statement].kind == SYNTAX_BLOCK ? effect->at
                                                                          : nodes[statement].start;
        if (offloads_after(program, frame, loop < 0 ? from : nodes[loop].start,
                           loop < 0 ? effect : NULL))
            return false;
        if (!frame->call)
            return text_equal(nodes[frame->function].name, "main");
        effect = frame->call;
    }
}

// Gives whether there is any.
static bool mark_late_omissions(ProgramEffects *program) {
    Omission *first = program->omissions.items;
    bool found = false;
    for (int i = 0; i < program->omissions.count; i++)
        first[i].is_late = true;
    EACH_FRAME (frame, program)
        EACH_EFFECT (effect, frame)
            if (effect->omission && effect->omission->is_late)
                first[effect->omission - first].is_late = is_late(program, effect);
    EACH_FRAME (frame, program)
        EACH_EFFECT (effect, frame)
            found |= effect->omission && effect->omission->is_late;
    return found;
}

static int count_trees(const ProgramEffects *program) {
    int count = 0;
    EACH_SOURCE (source, program)
        count += source->tree.count > 0;
    return count;
}

// Only the effects tell which pages have code that runs, and their omitted code adds to the deeds.
static bool find_effects_with_omissions(ProgramEffects *program, Error *error) {
    for (int trees = -1, known = -1; !program->obstacle && trees != count_trees(program);) {
        trees = count_trees(program);
        Omissions omissions = {0};
        EACH_SOURCE (source, program)
            omissions_add(&omissions, &program->definitions, source);
        bool grown = omissions.count + omissions.variation_count > known;
        known = omissions.count + omissions.variation_count;
        if (grown)
            SWAP(program->omissions, omissions);
        omissions_release(&omissions);
        if (grown && !find_effects(program, error))
            return false;
    }
    return program->obstacle || !mark_late_omissions(program) || find_effects(program, error);
}

bool program_effects_analyse(ProgramEffects *program, const OffloadProject *offload,
                             const SourceBuffers *buffers, Error *error) {
    *program =
        (ProgramEffects){offload, buffers, memory_new((size_t)buffers->count, sizeof(SourceFile))};
    for (int i = 0; i < buffers->count; i++) {
        source_scan(buffers->items[i].path, buffers->items[i].text, &program->sources[i]);
        program->sources[i].number = i;
        definitions_add(&program->definitions, &program->sources[i]);
    }
    program->obstacle = find_obstacle(program);
    EACH_SOURCE (source, program)
        if (!program->obstacle && source->directive_count &&
            !analysis_parse(program, source, error))
            return false;
    probes_number(program);
    return find_effects_with_omissions(program, error);
}

void program_effects_release(ProgramEffects *program) {
    forget_effects(program);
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

bool program_effects_meet(const ProgramEffects *program, const IntSet *a, const IntSet *b) {
    for (int i = 0, k = 0; i < a->count && k < b->count;) {
        if (a->items[i] == b->items[k] && a->items[i] != OBJECT_NULL)
            return true;
        ++*(a->items[i] < b->items[k] ? &i : &k);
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
