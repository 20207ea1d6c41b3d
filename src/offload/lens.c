#include "offload/lens.h"

#include "base/memory.h"

#include <limits.h>
#include <stdlib.h>

typedef struct {
    const Insight *insight;
    Lens *lens;
    const Deed **probes; // whose regions the walk is in
    int depth;
    Index visited; // frames that several calls share
    bool *entered;
} Walk;

Span span_of(const Page *page, int first, int last) {
    return (Span){page, first, last, page_lead(page, first), page->tree.nodes[last].end};
}

bool span_is_in(const Span *span, const Frame *frame) {
    return frame->page == span->page &&
           frame->function == tree_function_of(&span->page->tree, span->first);
}

bool span_is_plain(const Insight *insight, const Span *span) {
    bool reached = false;
    EACH_FRAME(frame, insight) {
        if (span_is_in(span, frame) && frame->where != WHERE_HOST)
            return false;
        reached |= span_is_in(span, frame);
    }
    return reached &&
           !tree_is_tangled(&span->page->tree, tree_function_of(&span->page->tree, span->first)) &&
           !page_governor(span->page, span->from, 1U << DIRECTIVE_KERNEL | 1U << DIRECTIVE_HOST);
}

static void add_touch(Walk *walk, Touch touch) {
    for (int i = walk->depth - 1; i >= 0; i--) {
        const Deed *probe = walk->probes[i];
        if (probe->item && insight_meet(walk->insight, &probe->objects, &touch.deed->objects))
            touch.holder = probe;
        if (probe->directive->kind == DIRECTIVE_KERNEL && !probe->item)
            touch.kernel = probe;
    }
    *APPEND(walk->lens->touches, walk->lens->count) = touch;
}

static void walk_frame(Walk *walk, const Frame *frame, int from, int to, const Deed *skipped,
                       Touch way);

static void walk_call(Walk *walk, Touch way) {
    int callee = way.deed->callee;
    Hash key = hash_number(hash_number((uintptr_t)way.origin, (uint64_t)callee),
                           walk->depth ? (uintptr_t)walk->probes[walk->depth - 1] : 0);
    if (walk->entered[callee] || index_get(&walk->visited, key) >= 0)
        return;
    if (!walk->insight->frames[callee].call)
        index_put(&walk->visited, key, 0);
    way.exit = !way.exit && callee == FRAME_OUTSIDE ? way.deed : way.exit;
    walk->entered[callee] = true;
    walk_frame(walk, &walk->insight->frames[callee], -1, INT_MAX, NULL, way);
    walk->entered[callee] = false;
}

static void walk_frame(Walk *walk, const Frame *frame, int from, int to, const Deed *skipped,
                       Touch way) {
    const Deed **own = NULL;
    int own_count = 0, depth = walk->depth;
    EACH_DEED(deed, frame)
    if (deed->directive && deed->directive->statement >= 0 && deed->at >= from)
        *APPEND(own, own_count) = deed;
    EACH_DEED(deed, frame) {
        if (deed->at < from || deed->at >= to || deed == skipped)
            continue;
        walk->depth = depth;
        for (int i = 0; i < own_count; i++)
            if (own[i]->directive->end <= deed->at &&
                deed->at < frame->page->tree.nodes[own[i]->directive->statement].end)
                *APPEND(walk->probes, walk->depth) = own[i];
        Touch touch = {deed, way.origin ? way.origin : deed, .exit = way.exit};
        if (deed->act == ACT_CALL)
            walk_call(walk, touch);
        else
            add_touch(walk, touch);
    }
    walk->depth = depth;
    free((void *)own);
}

void lens_add(Lens *lens, const Insight *insight, const Frame *frame, int from, int to,
              const Deed *skipped) {
    Walk walk = {insight, lens, .entered = memory_new((size_t)insight->frame_count, sizeof(bool))};
    walk_frame(&walk, frame, from, to, skipped, (Touch){0});
    index_release(&walk.visited);
    free((void *)walk.probes);
    free(walk.entered);
}

Lens lens_look(const Insight *insight, const Span *span) {
    Lens lens = {0};
    EACH_FRAME(frame, insight)
    if (span_is_in(span, frame))
        lens_add(&lens, insight, frame, span->from, span->to, NULL);
    return lens;
}

Lens lens_filter(const Insight *insight, const Lens *lens, const Set *objects) {
    Lens some = {0};
    EACH_TOUCH(touch, lens)
    if (insight_meet(insight, &touch->deed->objects, objects))
        *APPEND(some.touches, some.count) = *touch;
    return some;
}

bool lens_has(const Lens *lens, const Deed *deed) {
    EACH_TOUCH(touch, lens)
    if (touch->deed == deed)
        return true;
    return false;
}

bool touch_is_use(const Touch *touch) {
    return touch->deed->item && touch->deed->directive->kind <= DIRECTIVE_DATA && !touch->holder;
}

bool touch_is_write(const Touch *touch) {
    return touch->deed->act == ACT_WRITE || touch->deed->act == ACT_FREE;
}

int touch_count_loops(const Insight *insight, const Span *span, const Touch *touch) {
    int loops = 0;
    for (const Deed *deed = touch->deed; deed;
         deed = deed == touch->origin ? NULL : insight->frames[deed->frame].call) {
        const Frame *frame = &insight->frames[deed->frame];
        int node = frame->function < 0 ? -1 : page_innermost(frame->page, deed->at);
        int top = deed == touch->origin ? span->page->tree.nodes[span->first].parent : -1;
        while (node >= 0 && (node = frame->page->tree.nodes[node].parent) > top)
            loops += syntax_is_loop(&frame->page->tree.nodes[node]);
    }
    return loops;
}

char *touch_describe(const Insight *insight, const Touch *touch) {
    const Deed *deed = touch->exit ? touch->exit : touch->deed;
    while (deed && !insight->frames[deed->frame].page)
        deed = insight->frames[deed->frame].call;
    deed = deed ? deed : touch->origin;
    const Page *page = insight->frames[deed->frame].page;
    char *place =
        page ? insight_place(insight, page, deed->at) : text_copy("code outside the project");
    if (!touch->exit)
        return place;
    int call = page ? tree_node_at(&page->tree, deed->at, SYNTAX_CALL) : -1;
    char *text = text_format("the call of %s in %s",
                             call >= 0 ? page->tree.nodes[call].name : "unknown code", place);
    free(place);
    return text;
}
