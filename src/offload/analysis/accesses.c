#include "offload/analysis/accesses.h"

#include "util/memory.h"

#include <limits.h>
#include <stdlib.h>

typedef struct {
    const ProgramEffects *program;
    AccessSet *accesses;
    const Effect **probes; // whose regions the walk is in
    int depth;
    Index visited; // frames that several calls share
    bool *entered;
} AccessWalk;

Span span_of(const SourceFile *source, int first, int last) {
    return (Span){.source = source,
                  .first = first,
                  .last = last,
                  .from = source_statement_start(source, first),
                  .to = source->tree.nodes[last].end};
}

bool span_is_in(const Span *span, const CallContext *frame) {
    return frame->source == span->source &&
           frame->function == tree_function_of(&span->source->tree, span->first);
}

bool span_is_plain(const ProgramEffects *program, const Span *span) {
    bool reached = false;
    EACH_FRAME (frame, program) {
        if (span_is_in(span, frame) && frame->where != WHERE_HOST)
            return false;
        reached |= span_is_in(span, frame);
    }
    return reached &&
           !tree_is_unstructured(&span->source->tree,
                                 tree_function_of(&span->source->tree, span->first)) &&
           !source_enclosing_directive(span->source, span->from,
                                       1U << DIRECTIVE_KERNEL | 1U << DIRECTIVE_HOST);
}

static void add_access(AccessWalk *walk, Access access) {
    for (int i = walk->depth - 1; i >= 0; i--) {
        const Effect *probe = walk->probes[i];
        if (probe->item &&
            program_effects_may_alias(walk->program, &probe->objects, &access.effect->objects))
            access.holder = probe;
        if (probe->directive->kind == DIRECTIVE_KERNEL && !probe->item)
            access.kernel = probe;
    }
    *APPEND(walk->accesses->items, walk->accesses->count) = access;
}

static void walk_frame(AccessWalk *walk, const CallContext *frame, int from, int to,
                       const Effect *skipped, Access via);

static void walk_call(AccessWalk *walk, Access via) {
    int callee = via.effect->callee;
    Hash key = hash_number(hash_number((uintptr_t)via.origin, (uint64_t)callee),
                           walk->depth ? (uintptr_t)walk->probes[walk->depth - 1] : 0);
    if (walk->entered[callee] || index_get(&walk->visited, key) >= 0)
        return;
    if (!walk->program->frames[callee].call)
        index_put(&walk->visited, key, 0);
    if (!via.exit && callee == FRAME_OUTSIDE)
        via.exit = via.effect;
    walk->entered[callee] = true;
    walk_frame(walk, &walk->program->frames[callee], -1, INT_MAX, NULL, via);
    walk->entered[callee] = false;
}

static void walk_frame(AccessWalk *walk, const CallContext *frame, int from, int to,
                       const Effect *skipped, Access via) {
    const Effect **regions = NULL;
    int region_count = 0, depth = walk->depth;
    EACH_EFFECT (effect, frame)
        if (effect->directive && effect->directive->statement >= 0 && effect->at >= from)
            *APPEND(regions, region_count) = effect;
    EACH_EFFECT (effect, frame) {
        if (effect->at < from || effect->at >= to || effect == skipped)
            continue;
        walk->depth = depth;
        for (int i = 0; i < region_count; i++)
            if (regions[i]->directive->end <= effect->at &&
                effect->at < frame->source->tree.nodes[regions[i]->directive->statement].end)
                *APPEND(walk->probes, walk->depth) = regions[i];
        Access access = {
            .effect = effect, .origin = via.origin ? via.origin : effect, .exit = via.exit};
        if (effect->kind == EFFECT_CALL)
            walk_call(walk, access);
        else
            add_access(walk, access);
    }
    walk->depth = depth;
    free((void *)regions);
}

void access_set_add(AccessSet *accesses, const ProgramEffects *program, const CallContext *frame,
                    int from, int to, const Effect *skipped) {
    AccessWalk walk = {.program = program,
                       .accesses = accesses,
                       .entered = memory_new((size_t)program->frame_count, sizeof(bool))};
    walk_frame(&walk, frame, from, to, skipped, (Access){0});
    index_release(&walk.visited);
    free((void *)walk.probes);
    free(walk.entered);
}

AccessSet access_set_of_span(const ProgramEffects *program, const Span *span) {
    AccessSet accesses = {0};
    EACH_FRAME (frame, program)
        if (span_is_in(span, frame))
            access_set_add(&accesses, program, frame, span->from, span->to, NULL);
    return accesses;
}

AccessSet access_set_filter(const ProgramEffects *program, const AccessSet *accesses,
                            const IntSet *objects) {
    AccessSet filtered = {0};
    EACH_ACCESS (access, accesses)
        if (program_effects_may_alias(program, &access->effect->objects, objects))
            *APPEND(filtered.items, filtered.count) = *access;
    return filtered;
}

bool access_set_has(const AccessSet *accesses, const Effect *effect) {
    EACH_ACCESS (access, accesses)
        if (access->effect == effect)
            return true;
    return false;
}

bool access_is_use(const Access *access) {
    return access->effect->item && access->effect->directive->kind <= DIRECTIVE_DATA &&
           !access->holder;
}

bool access_is_write(const Access *access) {
    return access->effect->kind == EFFECT_WRITE || access->effect->kind == EFFECT_FREE;
}

const Effect *access_caller(const ProgramEffects *program, const Access *access,
                            const Effect *effect) {
    return effect == access->origin ? NULL : program->frames[effect->frame].call;
}

int access_count_loops(const ProgramEffects *program, const Span *span, const Access *access) {
    int loops = 0;
    for (const Effect *effect = access->effect; effect;
         effect = access_caller(program, access, effect)) {
        const CallContext *frame = &program->frames[effect->frame];
        int node = frame->function < 0 ? -1 : source_innermost(frame->source, effect->at);
        int top = effect == access->origin ? span->source->tree.nodes[span->first].parent : -1;
        if (node < 0)
            continue;
        const Syntax *nodes = frame->source->tree.nodes;
        for (int outer = nodes[node].parent; outer > top; outer = nodes[outer].parent)
            loops += syntax_is_loop(&nodes[outer]);
    }
    return loops;
}

char *access_describe(const ProgramEffects *program, const Access *access) {
    const Effect *effect = access->exit ? access->exit : access->effect;
    while (effect && !program->frames[effect->frame].source)
        effect = program->frames[effect->frame].call;
    if (!effect)
        effect = access->origin;
    const SourceFile *source = program->frames[effect->frame].source;
    char *place = source ? program_effects_place(program, source, effect->at)
                         : text_copy("code outside the project");
    if (!access->exit)
        return place;
    int call = source ? tree_node_at(&source->tree, effect->at, SYNTAX_CALL) : -1;
    char *text = text_format("the call of %s in %s",
                             call >= 0 ? source->tree.nodes[call].name : "unknown code", place);
    free(place);
    return text;
}
