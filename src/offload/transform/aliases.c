#include "offload/transform/aliases.h"

#include "offload/analysis/guards.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

// Anything smaller is not worth a region of its own.
enum { LEAST_BYTES = 32 };

static double promise_of(const Transforms *transforms, const Span *span,
                         const AccessSet *accesses) {
    double promise = 0;
    const Effect *last = NULL;
    bool repeats = false;
    EACH_ACCESS (access, accesses) {
        if (!access_is_use(access))
            continue;
        int loops = access_count_loops(transforms->program, span, access);
        // Of two spans with the same directives, the one that holds more of their loops is the
        // better.
        promise +=
            (double)program_effects_moved(transforms->program, transforms->trace, access->effect)
                .bytes *
            (1 + 0.01 * loops);
        repeats |= loops || (last &&
                             (last->directive != access->effect->directive ||
                              last->frame != access->effect->frame) &&
                             program_effects_is_under(transforms->program, last->frame,
                                                      access->origin->frame));
        last = access->effect;
    }
    return repeats ? promise : 0;
}

AliasGroup *alias_groups_find(const Transforms *transforms, const Span *span,
                              const AccessSet *accesses, int *count) {
    AliasGroup *groups = NULL;
    *count = 0;
    EACH_ACCESS (access, accesses) {
        if (!access_is_use(access))
            continue;
        AliasGroup joined = {0};
        int_set_add(&joined.objects, &access->effect->objects);
        int kept = 0, place = -1;
        for (int i = 0; i < *count; i++) {
            bool meets = program_effects_meet(transforms->program, &groups[i].objects,
                                              &access->effect->objects);
            if (meets) {
                int_set_add(&joined.objects, &groups[i].objects);
                alias_group_release(&groups[i]);
            }
            place = meets && place < 0 ? kept : place;
            if (!meets || place == kept)
                groups[kept++] = groups[i];
        }
        *count = kept;
        if (place < 0)
            *APPEND(groups, *count) = joined;
        else
            groups[place] = joined;
    }
    for (AliasGroup *group = groups; group < groups + *count; group++) {
        group->accesses = access_set_filter(transforms->program, accesses, &group->objects);
        group->promise = promise_of(transforms, span, &group->accesses);
        EACH_ACCESS (access, &group->accesses)
            group->is_small |= access->effect->item && !access->effect->item->length &&
                               access->effect->size && access->effect->size < LEAST_BYTES;
    }
    return groups;
}

static void forget_phrases(AliasGroup *group) {
    for (int i = 0; i < group->count; i++)
        hoist_release(&group->hoisted_items[i]);
    free(group->hoisted_items);
    free(group->guard);
    group->hoisted_items = NULL;
    group->guard = NULL;
    group->count = 0;
}

void alias_group_release(AliasGroup *group) {
    forget_phrases(group);
    free(group->objects.items);
    free(group->accesses.items);
    *group = (AliasGroup){0};
}

static bool is_same_directive(const Access *a, const Access *b) {
    return a->effect->directive == b->effect->directive && a->effect->frame == b->effect->frame;
}

// Phrases the uses of one directive, and gives none if one of them has no words.
static AliasGroup phrase_directive(const ProgramEffects *program, const Span *span,
                                   const AccessSet *accesses, const Access *first) {
    AliasGroup own = {.guard = guard_of(program, span, first)};
    for (const Access *access = first; access < accesses->items + accesses->count; access++) {
        if (!access_is_use(access) || !is_same_directive(access, first))
            continue;
        if (!hoist_make(program, span, access, APPEND(own.hoisted_items, own.count))) {
            forget_phrases(&own);
            break;
        }
    }
    return own;
}

// The best directive maps the most of them, under the fewest conditions, by plain names.
static double rank_of(const AliasGroup *group) {
    double rank = 1e6 * group->count - (double)(group->guard ? strlen(group->guard) : 0);
    for (int i = 0; i < group->count; i++)
        rank -= group->hoisted_items[i].needs_variable ? 0.5 : 0;
    return rank;
}

// The runtime would have to attach the device's array to the device's copy of the struct.
static const Access *find_mapped_owner(const ProgramEffects *program, const AccessSet *accesses,
                                       const Access *use) {
    AccessSet reads = {0};
    const Access *found = NULL;
    if (strpbrk(use->effect->item->path, ".>"))
        hoist_list_reads(program, use->effect, &reads);
    EACH_ACCESS (read, &reads)
        EACH_ACCESS (access, accesses)
            if (access->effect->item && !text_equal(access->effect->item->path, "this") &&
                read->effect->tag.record &&
                program_effects_meet(program, &read->effect->objects, &access->effect->objects))
                found = access;
    free(reads.items);
    return found;
}

char *alias_group_phrase(const Transforms *transforms, const Span *span, const AccessSet *accesses,
                         AliasGroup *group) {
    const Access *last = NULL;
    EACH_ACCESS (access, &group->accesses) {
        if (!access_is_use(access))
            continue;
        const Access *owner = find_mapped_owner(transforms->program, accesses, access);
        if (owner)
            return transforms_explain(transforms, owner,
                                      "%s also maps the struct that points to it");
        // A kernel that only maps it `from` still leaves in place what it does not write.
        group->type |= access->effect->item->type ? access->effect->item->type | MAP_TO : MAP_ALLOC;
        AliasGroup own =
            last && is_same_directive(last, access)
                ? (AliasGroup){0}
                : phrase_directive(transforms->program, span, &group->accesses, access);
        if (own.count && rank_of(&own) > rank_of(group)) {
            SWAP(group->hoisted_items, own.hoisted_items);
            SWAP(group->count, own.count);
            SWAP(group->guard, own.guard);
        }
        forget_phrases(&own);
        last = access;
    }
    if (group->count || !last)
        return NULL;
    return transforms_explain(
        transforms, last,
        "what %s maps has no name, or no known length, outside the loop or function");
}
