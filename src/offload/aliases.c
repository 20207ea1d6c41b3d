#include "offload/aliases.h"

#include "base/memory.h"
#include "offload/guards.h"

#include <stdlib.h>
#include <string.h>

// Anything smaller is not worth a region of its own.
enum { LEAST_BYTES = 32 };

static double promise_of(const Mending *mending, const Span *span, const Lens *lens) {
    double promise = 0;
    const Deed *last = NULL;
    bool repeats = false;
    EACH_TOUCH(touch, lens) {
        if (!touch_is_use(touch))
            continue;
        int loops = touch_count_loops(mending->insight, span, touch);
        // Of two spans with the same directives, the one that holds more of their loops is the
        // better.
        promise += (double)insight_moved(mending->insight, mending->trace, touch->deed).bytes *
                   (1 + 0.01 * loops);
        repeats |=
            loops ||
            (last &&
             (last->directive != touch->deed->directive || last->frame != touch->deed->frame) &&
             insight_is_under(mending->insight, last->frame, touch->origin->frame));
        last = touch->deed;
    }
    return repeats ? promise : 0;
}

AliasGroup *alias_groups_find(const Mending *mending, const Span *span, const Lens *lens,
                              int *count) {
    AliasGroup *groups = NULL;
    *count = 0;
    EACH_TOUCH(touch, lens) {
        if (!touch_is_use(touch))
            continue;
        AliasGroup joined = {0};
        set_add(&joined.objects, &touch->deed->objects);
        int kept = 0, place = -1;
        for (int i = 0; i < *count; i++) {
            bool meets = insight_meet(mending->insight, &groups[i].objects, &touch->deed->objects);
            if (meets) {
                set_add(&joined.objects, &groups[i].objects);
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
        group->lens = lens_filter(mending->insight, lens, &group->objects);
        group->promise = promise_of(mending, span, &group->lens);
        EACH_TOUCH(touch, &group->lens)
        group->is_small |= touch->deed->item && !touch->deed->item->length && touch->deed->size &&
                           touch->deed->size < LEAST_BYTES;
    }
    return groups;
}

static void forget_phrases(AliasGroup *group) {
    for (int i = 0; i < group->count; i++)
        phrase_release(&group->phrases[i]);
    free(group->phrases);
    free(group->guard);
    group->phrases = NULL;
    group->guard = NULL;
    group->count = 0;
}

void alias_group_release(AliasGroup *group) {
    forget_phrases(group);
    free(group->objects.items);
    free(group->lens.touches);
    *group = (AliasGroup){0};
}

static bool is_same_directive(const Touch *a, const Touch *b) {
    return a->deed->directive == b->deed->directive && a->deed->frame == b->deed->frame;
}

// Phrases the uses of one directive, and gives none if one of them has no words.
static AliasGroup phrase_directive(const Insight *insight, const Span *span, const Lens *lens,
                                   const Touch *first) {
    AliasGroup own = {.guard = guard_of(insight, span, first)};
    for (const Touch *touch = first; touch < lens->touches + lens->count; touch++) {
        if (!touch_is_use(touch) || !is_same_directive(touch, first))
            continue;
        if (!phrase_make(insight, span, touch, APPEND(own.phrases, own.count))) {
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
        rank -= group->phrases[i].needs_variable ? 0.5 : 0;
    return rank;
}

// The runtime would have to attach the device's array to the device's copy of the struct.
static const Touch *find_mapped_owner(const Insight *insight, const Lens *lens, const Touch *use) {
    Lens reads = {0};
    const Touch *found = NULL;
    if (strpbrk(use->deed->item->path, ".>"))
        phrase_list_reads(insight, use->deed, &reads);
    EACH_TOUCH(read, &reads)
    EACH_TOUCH(touch, lens)
    if (touch->deed->item && read->deed->tag.record &&
        insight_meet(insight, &read->deed->objects, &touch->deed->objects))
        found = touch;
    free(reads.touches);
    return found;
}

char *alias_group_phrase(const Mending *mending, const Span *span, const Lens *lens,
                         AliasGroup *group) {
    const Touch *last = NULL;
    EACH_TOUCH(touch, &group->lens) {
        if (!touch_is_use(touch))
            continue;
        const Touch *owner = find_mapped_owner(mending->insight, lens, touch);
        if (owner)
            return mending_blame(mending, owner, "%s also maps the struct that points to it");
        // A kernel that only maps it `from` still leaves in place what it does not write.
        group->type |= touch->deed->item->type ? touch->deed->item->type | MAP_TO : MAP_ALLOC;
        AliasGroup own = last && is_same_directive(last, touch)
                             ? (AliasGroup){0}
                             : phrase_directive(mending->insight, span, &group->lens, touch);
        if (own.count && rank_of(&own) > rank_of(group)) {
            SWAP(group->phrases, own.phrases);
            SWAP(group->count, own.count);
            SWAP(group->guard, own.guard);
        }
        forget_phrases(&own);
        last = touch;
    }
    if (group->count || !last)
        return NULL;
    return mending_blame(
        mending, last,
        "what %s maps has no name, or no known length, outside the loop or function");
}
