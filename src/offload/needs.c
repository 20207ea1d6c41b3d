#include "offload/needs.h"

#include <limits.h>
#include <stdlib.h>

// Whether the place is reached at most once while the object lives.
static bool runs_once(const Insight *insight, int frame, int at, const Object *object) {
    for (;;) {
        const Frame *own = &insight->frames[frame];
        int node = own->function < 0 ? -1 : page_innermost(own->page, at);
        if (node < 0 || tree_outer_loop(&own->page->tree, node) >= 0 ||
            tree_is_tangled(&own->page->tree, own->function))
            return false;
        if (insight_is_under(insight, object->frame, frame))
            return true;
        if (!own->call)
            return false;
        frame = own->call->frame;
        at = own->call->at;
    }
}

static bool is_fresh(const Insight *insight, const Span *span, const Lens *lens,
                     const Set *objects) {
    int frame = lens->touches[0].origin->frame;
    EACH_TOUCH(touch, lens)
    if (touch->origin->frame != frame)
        return false;
    for (int i = 0; i < objects->count; i++) {
        const Object *object = &insight->objects[objects->items[i]];
        if (objects->items[i] != OBJECT_NULL &&
            (object->escaped ||
             (object->storage != STORAGE_FRESH && object->storage != STORAGE_STACK) ||
             !runs_once(insight, frame, span->page->tree.nodes[span->first].start, object)))
            return false;
    }
    EACH_FRAME(other, insight)
    EACH_DEED(deed, other)
    if (deed->act == ACT_WRITE && insight_meet(insight, &deed->objects, objects) &&
        (!lens_has(lens, deed) || !insight_is_under(insight, deed->frame, frame)))
        return false;
    return true;
}

// for (i = 0; i < length; i++) item[i] = …;
static bool fills(const Page *page, const Deed *probe) {
    const Syntax *nodes = page->tree.nodes;
    const Item *item = probe->item;
    CountingLoop loop;
    if (probe->directive->kind != DIRECTIVE_KERNEL ||
        !tree_counting(&page->tree, tree_unwrap(&page->tree, probe->directive->statement), &loop) ||
        loop.inclusive || !nodes[loop.from].known || nodes[loop.from].value != 0 ||
        tree_jump_from(&page->tree, loop.body) >= 0 ||
        (item->lower && *item->lower && !text_equal(item->lower, "0")))
        return false;
    char *bound = page_plain(page, loop.to),
         *element = text_format("%s[%s]", item->path, loop.counter);
    bool found = false;
    EACH_WITHIN(i, &page->tree, loop.body) {
        if (nodes[i].kind == SYNTAX_ASSIGNMENT &&
            (nodes[i + 1].kind == SYNTAX_NAME || nodes[i + 1].kind == SYNTAX_MEMBER) &&
            tree_is_foreign(&page->tree, i + 1, loop.body) &&
            !directive_lists(probe->directive, nodes[i + 1].name)) {
            found = false; // it may be the bound
            break;
        }
        if (nodes[i].kind != SYNTAX_ASSIGNMENT ||
            (i != loop.body && nodes[i].parent != loop.body) || syntax_is_loop(&nodes[loop.body]) ||
            !tree_always_runs(&page->tree, i, loop.body))
            continue;
        char *target = page_plain(page, i + 1);
        found |= tokens_equal(target, element) &&
                 (item->length ? tokens_equal(item->length, bound)
                               : nodes[loop.to].known &&
                                     nodes[loop.to].value * nodes[i + 1].bytes == probe->size);
        free(target);
    }
    free(element);
    free(bound);
    return found;
}

static bool starts_by_overwriting(const Insight *insight, const Span *span, const Lens *lens) {
    const Touch *first = lens->touches;
    int loops;
    if (!touch_is_use(first) || !touch_is_sure(insight, span, first, &loops) || loops)
        return false;
    EACH_TOUCH(touch, lens) {
        bool again = touch > first && touch_is_use(touch) &&
                     touch->deed->directive == first->deed->directive;
        if (again || touch->origin->frame != first->origin->frame ||
            (touch->holder == first->deed && touch->deed->act == ACT_READ &&
             first->deed->item->type & MAP_TO))
            return false;
    }
    return first->deed->item->type == MAP_FROM ||
           (first->deed->item->type == MAP_TOFROM &&
            fills(insight->frames[first->deed->frame].page, first->deed));
}

bool needs_nothing_in(const Insight *insight, const Span *span, const Lens *lens,
                      const Set *objects) {
    return lens->count &&
           (is_fresh(insight, span, lens, objects) || starts_by_overwriting(insight, span, lens));
}

static bool is_read(const Insight *insight, const Frame *frame, int from, const Deed *skipped,
                    const Set *objects) {
    Lens lens = {0};
    bool read = false;
    lens_add(&lens, insight, frame, from, INT_MAX, skipped);
    EACH_TOUCH(touch, &lens)
    read |= touch->deed->act == ACT_UPHEAVAL ||
            (!touch_is_write(touch) && insight_meet(insight, &touch->deed->objects, objects));
    free(lens.touches);
    return read;
}

static bool ends_with(const Insight *insight, const Frame *frame, const Set *objects) {
    for (int i = 0; i < objects->count; i++) {
        const Object *object = &insight->objects[objects->items[i]];
        if (object->storage != STORAGE_STACK || &insight->frames[object->frame] != frame)
            return false;
    }
    return true;
}

// What follows a place is the rest of its function, all of any loop around it, and the same in each
// caller.
static bool is_dead_after(const Insight *insight, const Frame *frame, int node, int from,
                          const Set *objects) {
    for (const Deed *call = NULL;;) {
        const Syntax *nodes = frame->page->tree.nodes;
        int loop =
            call && syntax_is_loop(&nodes[node]) && tree_outer_loop(&frame->page->tree, node) < 0
                ? node
                : tree_outer_loop(&frame->page->tree, node);
        if (tree_is_tangled(&frame->page->tree, frame->function) ||
            is_read(insight, frame, loop < 0 ? from : nodes[loop].start, loop < 0 ? call : NULL,
                    objects))
            return false;
        if (frame->call && ends_with(insight, frame, objects))
            return true;
        if (!(call = frame->call))
            return text_equal(nodes[frame->function].name, "main") &&
                   !is_read(insight, &insight->frames[FRAME_OUTSIDE], -1, NULL, objects);
        frame = &insight->frames[call->frame];
        if (frame->function < 0 || (node = page_innermost(frame->page, call->at)) < 0)
            return false;
        while (!frame->page->tree.nodes[node].statement &&
               frame->page->tree.nodes[node].parent >= 0)
            node = frame->page->tree.nodes[node].parent;
        from = frame->page->tree.nodes[node].start;
    }
}

bool needs_nothing_out(const Insight *insight, const Span *span, const Set *objects,
                       const char *name) {
    for (int i = 0; i < objects->count; i++)
        if (insight->objects[objects->items[i]].escaped)
            return false;
    if (page_hides(span->page, span->to,
                   span->page->tree.nodes[tree_function_of(&span->page->tree, span->last)].end,
                   name))
        return false;
    EACH_FRAME(frame, insight)
    if (span_is_in(span, frame) && !is_dead_after(insight, frame, span->last, span->to, objects))
        return false;
    return true;
}

// Two pointers that are swapped both seem to lead to either array; the kernel's text tells them
// apart.
static bool is_written_by_another_name(const Insight *insight, const Deed *probe) {
    const Frame *frame = &insight->frames[probe->frame];
    if (probe->directive->kind != DIRECTIVE_KERNEL ||
        !page_only_reads(frame->page, probe->directive->statement, probe->item->path))
        return false;
    EACH_DEED(other, frame)
    if (other != probe && other->directive == probe->directive && other->item &&
        other->item->type & MAP_FROM && insight_meet(insight, &other->objects, &probe->objects))
        return true;
    return false;
}

bool needs_is_written(const Insight *insight, const Lens *lens, const Deed *probe) {
    EACH_TOUCH(touch, lens)
    if (touch->kernel && touch_is_write(touch) && touch->holder &&
        touch->holder->directive == probe->directive && touch->holder->frame == probe->frame &&
        insight_meet(insight, &touch->deed->objects, &probe->objects))
        return !is_written_by_another_name(insight, probe);
    return false;
}
