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
} Walk;

Span span_of(const SourceFile *source, int first, int last) {
    return (Span){source, first, last, source_lead(source, first), source->tree.nodes[last].end};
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
           !source_governor(span->source, span->from,
                            1U << DIRECTIVE_KERNEL | 1U << DIRECTIVE_HOST);
}

static void add_touch(Walk *walk, Access access) {
    for (int i = walk->depth - 1; i >= 0; i--) {
        const Effect *probe = walk->probes[i];
        if (probe->item &&
            program_effects_meet(walk->program, &probe->objects, &access.effect->objects))
            access.holder = probe;
        if (probe->directive->kind == DIRECTIVE_KERNEL && !probe->item)
            access.kernel = probe;
    }
    *APPEND(walk->accesses->items, walk->accesses->count) = access;
}

static void walk_frame(Walk *walk, const CallContext *frame, int from, int to,
                       const Effect *skipped, Access way);

static void walk_call(Walk *walk, Access way) {
    int callee = way.effect->callee;
    Hash key = hash_number(hash_number((uintptr_t)way.origin, (uint64_t)callee),
                           walk->depth ? (uintptr_t)walk->probes[walk->depth - 1] : 0);
    if (walk->entered[callee] || index_get(&walk->visited, key) >= 0)
        return;
    if (!walk->program->frames[callee].call)
        index_put(&walk->visited, key, 0);
    way.exit = !way.exit && callee == FRAME_OUTSIDE ? way.effect : way.exit;
    walk->entered[callee] = true;
    walk_frame(walk, &walk->program->frames[callee], -1, INT_MAX, NULL, way);
    walk->entered[callee] = false;
}

static void walk_frame(Walk *walk, const CallContext *frame, int from, int to,
                       const Effect *skipped, Access way) {
    const Effect **own = NULL;
    int own_count = 0, depth = walk->depth;
    EACH_EFFECT (effect, frame)
        if (effect->directive && effect->directive->statement >= 0 && effect->at >= from)
            *APPEND(own, own_count) = effect;
    EACH_EFFECT (effect, frame) {
        if (effect->at < from || effect->at >= to || effect == skipped)
            continue;
        walk->depth = depth;
        for (int i = 0; i < own_count; i++)
            if (own[i]->directive->end <= effect->at &&
                effect->at < frame->source->tree.nodes[own[i]->directive->statement].end)
                *APPEND(walk->probes, walk->depth) = own[i];
        Access access = {effect, way.origin ? way.origin : effect, .exit = way.exit};
        if (effect->kind == EFFECT_CALL)
            walk_call(walk, access);
        else
            add_touch(walk, access);
    }
    walk->depth = depth;
    free((void *)own);
}

void access_set_add(AccessSet *accesses, const ProgramEffects *program, const CallContext *frame,
                    int from, int to, const Effect *skipped) {
    Walk walk = {program, accesses,
                 .entered = memory_new((size_t)program->frame_count, sizeof(bool))};
    walk_frame(&walk, frame, from, to, skipped, (Access){0});
    index_release(&walk.visited);
    free((void *)walk.probes);
    free(walk.entered);
}

AccessSet access_set_look(const ProgramEffects *program, const Span *span) {
    AccessSet accesses = {0};
    EACH_FRAME (frame, program)
        if (span_is_in(span, frame))
            access_set_add(&accesses, program, frame, span->from, span->to, NULL);
    return accesses;
}

AccessSet access_set_filter(const ProgramEffects *program, const AccessSet *accesses,
                            const IntSet *objects) {
    AccessSet some = {0};
    EACH_ACCESS (access, accesses)
        if (program_effects_meet(program, &access->effect->objects, objects))
            *APPEND(some.items, some.count) = *access;
    return some;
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

int access_count_loops(const ProgramEffects *program, const Span *span, const Access *access) {
    int loops = 0;
    for (const Effect *effect = access->effect; effect;
         effect = effect == access->origin ? NULL : program->frames[effect->frame].call) {
        const CallContext *frame = &program->frames[effect->frame];
        int node = frame->function < 0 ? -1 : source_innermost(frame->source, effect->at);
        int top = effect == access->origin ? span->source->tree.nodes[span->first].parent : -1;
        while (node >= 0 && (node = frame->source->tree.nodes[node].parent) > top)
            loops += syntax_is_loop(&frame->source->tree.nodes[node]);
    }
    return loops;
}

char *access_describe(const ProgramEffects *program, const Access *access) {
    const Effect *effect = access->exit ? access->exit : access->effect;
    while (effect && !program->frames[effect->frame].source)
        effect = program->frames[effect->frame].call;
    effect = effect ? effect : access->origin;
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
