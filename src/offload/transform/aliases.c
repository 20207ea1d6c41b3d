#include "offload/transform/aliases.h"

#include "offload/analysis/guards.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

// Anything smaller is not worth a region of its own.
enum { MIN_BYTES = 32 };

static double benefit_of(const Transforms *transforms, const Span *span,
                         const AccessSet *accesses) {
    double benefit = 0;
    const Effect *last = NULL;
    bool repeats = false;
    EACH_ACCESS (access, accesses) {
        if (!access_is_use(access))
            continue;
        int loops = access_count_loops(transforms->program, span, access);
        // Of two spans with the same directives, the one that holds more of their loops is the
        // better.
        Totals moved =
            program_effects_moved(transforms->program, transforms->trace, access->effect);
        benefit += (double)moved.bytes * (1 + 0.01 * loops);
        bool follows_another =
            last &&
            (last->directive != access->effect->directive ||
             last->frame != access->effect->frame) &&
            program_effects_is_under(transforms->program, last->frame, access->origin->frame);
        if (loops || follows_another)
            repeats = true;
        last = access->effect;
    }
    return repeats ? benefit : 0;
}

// Joins `objects` and all groups that may overlap them into one group, in the place of the first.
// Returns the array, which may have moved.
static AliasGroup *merge_group(const ProgramEffects *program, AliasGroup *groups, int *count,
                               const IntSet *objects) {
    AliasGroup joined = {0};
    int_set_add(&joined.objects, objects);
    int kept = 0, place = -1;
    for (int i = 0; i < *count; i++) {
        if (!program_effects_may_alias(program, &groups[i].objects, objects)) {
            groups[kept++] = groups[i];
            continue;
        }
        int_set_add(&joined.objects, &groups[i].objects);
        alias_group_release(&groups[i]);
        if (place < 0)
            place = kept++;
    }
    *count = kept;
    if (place < 0)
        *APPEND(groups, *count) = joined;
    else
        groups[place] = joined;
    return groups;
}

AliasGroup *alias_groups_find(const Transforms *transforms, const Span *span,
                              const AccessSet *accesses, int *count) {
    AliasGroup *groups = NULL;
    *count = 0;
    EACH_ACCESS (access, accesses) {
        if (!access_is_use(access))
            continue;
        groups = merge_group(transforms->program, groups, count, &access->effect->objects);
    }
    for (AliasGroup *group = groups; group < groups + *count; group++) {
        group->accesses = access_set_filter(transforms->program, accesses, &group->objects);
        group->benefit = benefit_of(transforms, span, &group->accesses);
        EACH_ACCESS (access, &group->accesses)
            group->is_small |= access->effect->item && !access->effect->item->length &&
                               access->effect->size && access->effect->size < MIN_BYTES;
    }
    return groups;
}

static void clear_hoisted(AliasGroup *group) {
    for (int i = 0; i < group->count; i++)
        hoist_release(&group->hoisted_items[i]);
    free(group->hoisted_items);
    free(group->guard);
    group->hoisted_items = NULL;
    group->guard = NULL;
    group->count = 0;
}

void alias_group_release(AliasGroup *group) {
    clear_hoisted(group);
    free(group->objects.items);
    free(group->accesses.items);
    *group = (AliasGroup){0};
}

static bool is_same_directive(const Access *a, const Access *b) {
    return a->effect->directive == b->effect->directive && a->effect->frame == b->effect->frame;
}

// Hoists the uses of one directive. The result is empty if any of them cannot be hoisted.
static AliasGroup hoist_directive(const ProgramEffects *program, const Span *span,
                                  const AccessSet *accesses, const Access *first) {
    AliasGroup candidate = {.guard = guard_of(program, span, first)};
    for (const Access *access = first; access < accesses->items + accesses->count; access++) {
        if (!access_is_use(access) || !is_same_directive(access, first))
            continue;
        if (!hoist_make(program, span, access, APPEND(candidate.hoisted_items, candidate.count))) {
            clear_hoisted(&candidate);
            break;
        }
    }
    return candidate;
}

// The best directive maps the most items, under the fewest conditions, by plain names.
static double rank_of(const AliasGroup *group) {
    double rank = 1e6 * group->count - (double)(group->guard ? strlen(group->guard) : 0);
    for (int i = 0; i < group->count; i++)
        if (group->hoisted_items[i].needs_variable)
            rank -= 0.5;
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
                program_effects_may_alias(program, &read->effect->objects,
                                          &access->effect->objects))
                found = access;
    free(reads.items);
    return found;
}

char *alias_group_hoist(const Transforms *transforms, const Span *span, const AccessSet *accesses,
                        AliasGroup *group) {
    const Access *last = NULL;
    EACH_ACCESS (access, &group->accesses) {
        if (!access_is_use(access))
            continue;
        const Access *owner = find_mapped_owner(transforms->program, accesses, access);
        if (owner)
            return transforms_explain(transforms, owner,
                                      "%s also maps the struct that points to it");
        // A kernel that maps an item only `from` still keeps the elements that it does not write.
        if (access->effect->item->type != MAP_ALLOC)
            group->type |= access->effect->item->type | MAP_TO;
        AliasGroup candidate = {0};
        if (!last || !is_same_directive(last, access))
            candidate = hoist_directive(transforms->program, span, &group->accesses, access);
        if (candidate.count && rank_of(&candidate) > rank_of(group)) {
            SWAP(group->hoisted_items, candidate.hoisted_items);
            SWAP(group->count, candidate.count);
            SWAP(group->guard, candidate.guard);
        }
        clear_hoisted(&candidate);
        last = access;
    }
    if (group->count || !last)
        return NULL;
    return transforms_explain(
        transforms, last,
        "what %s maps has no name, or no known length, outside the loop or function");
}
