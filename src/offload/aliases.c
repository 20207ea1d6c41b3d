#include "offload/aliases.h"

#include "base/memory.h"
#include "offload/needs.h"

#include <stdlib.h>
#include <string.h>

// Anything smaller is as cheap to pass to each kernel.
enum { LEAST_BYTES = 32 };

static double promise_of(const Mending *mending, const Span *span, const Lens *lens) {
    double promise = 0;
    const Deed *last = NULL;
    bool repeats = false;
    EACH_TOUCH(touch, lens) {
        if (!touch_is_use(touch) ||
            (!touch->deed->item->length && touch->deed->size && touch->deed->size < LEAST_BYTES))
            continue;
        int loops;
        touch_is_sure(mending->insight, span, touch, &loops);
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
    }
    return groups;
}

void alias_group_release(AliasGroup *group) {
    free(group->objects.items);
    free(group->lens.touches);
    free(group->updates.accesses);
    free(group->list);
    free(group->whole);
    strings_release(&group->items);
    *group = (AliasGroup){0};
}

static int path_index(const Page *page, int node, const Strings *paths) {
    char *text = page_plain(page, node);
    int index = strings_find(paths, text);
    free(text);
    return index;
}

// `t = a; a = b; b = t;` from this statement on, where a and b are among the paths.
static bool is_exchange(const Page *page, int first, const Strings *paths) {
    const Tree *tree = &page->tree;
    int second = tree->nodes[first].after,
        third = second < tree->count ? tree->nodes[second].after : second;
    int keeps = tree->nodes[first].kind == SYNTAX_DECLARATION ? first + 1 : first;
    if (third >= tree->count || tree->nodes[third].parent != tree->nodes[first].parent ||
        tree->nodes[keeps].after == keeps + 1 ||
        (keeps == first && !text_equal(tree->nodes[first].name, "=")) ||
        !text_equal(tree->nodes[second].name, "=") || !text_equal(tree->nodes[third].name, "="))
        return false;
    const Syntax *last = &tree->nodes[tree_last_child(tree, third)];
    int a = path_index(page, second + 1, paths), b = path_index(page, third + 1, paths);
    return a >= 0 && b >= 0 && path_index(page, tree_last_child(tree, keeps), paths) == a &&
           path_index(page, tree_last_child(tree, second), paths) == b &&
           last->kind == SYNTAX_NAME && text_equal(last->name, tree->nodes[first + 1].name);
}

static bool is_swap(const Span *span, const Touch *write, const Strings *paths) {
    const Page *page = span->page;
    const Syntax *nodes = page->tree.nodes;
    int call = tree_node_at(&page->tree, write->origin->at, SYNTAX_CALL),
        node = tree_node_at(&page->tree, write->origin->at, SYNTAX_ASSIGNMENT);
    if (write->deed != write->origin)
        return call >= 0 && text_starts(write->origin->name, "_ZSt4swap") &&
               path_index(page, tree_child(&page->tree, call, 1), paths) >= 0 &&
               path_index(page, tree_child(&page->tree, call, 2), paths) >= 0;
    if (node < 0 || nodes[nodes[node].parent].kind != SYNTAX_BLOCK)
        return false;
    EACH_CHILD(first, &page->tree, nodes[node].parent)
    if (first < node && (nodes[first].after == node || nodes[nodes[first].after].after == node) &&
        is_exchange(page, first, paths))
        return true;
    return false;
}

typedef struct {
    Phrase *phrases; // one for each use
    int count;
    Strings paths;
    bool sure, even; // one of the uses always runs; all have the same bounds
} Words;

static char *find_words(const Mending *mending, const Span *span, AliasGroup *group, Words *words) {
    int together = 0, most_together = 0, loops;
    const Touch *last = NULL;
    words->even = true;
    EACH_TOUCH(touch, &group->lens) {
        if (!touch_is_use(touch))
            continue;
        Phrase *phrase = APPEND(words->phrases, words->count);
        if (!phrase_make(mending->insight, span, touch, phrase))
            return mending_blame(
                mending, touch,
                "what %s maps has no name, or no known length, outside the loop or function");
        char *text = phrase_text(phrase, set_has(&group->objects, OBJECT_NULL));
        bool known = false;
        for (int i = 0; i < group->items.count; i++)
            known |= tokens_equal(group->items.items[i], text);
        if (!known) {
            strings_add(&group->items, text);
            strings_add(&words->paths, phrase->path);
        }
        free(text);
        together = last && last->deed->directive == touch->deed->directive &&
                           last->deed->frame == touch->deed->frame
                       ? together + 1
                       : 1;
        most_together = together > most_together ? together : most_together;
        words->sure |= !phrase->length || touch_is_sure(mending->insight, span, touch, &loops);
        words->even &= tokens_equal(phrase->length, words->phrases->length) &&
                       tokens_equal(phrase->lower, words->phrases->lower);
        group->type |= touch->deed->item->type;
        last = touch;
    }
    // Sections that one directive maps together cannot overlap badly; any others might.
    if (last && most_together < group->items.count)
        return mending_blame(mending, last,
                             "%s and another directive may map different parts of it");
    return words->sure || !last
               ? NULL
               : mending_blame(
                     mending, last,
                     "%s maps it only under a condition, and it may not be there otherwise");
}

static char *check_words(const Mending *mending, const Span *span, const Lens *lens,
                         const Words *words) {
    const Insight *insight = mending->insight;
    for (const Phrase *phrase = words->phrases; phrase < words->phrases + words->count; phrase++) {
        EACH_TOUCH(touch, lens) {
            if (touch_is_write(touch) && (!touch->kernel || touch->holder) &&
                phrase_is_changed_by(insight, phrase, touch->deed) &&
                !(words->even && is_swap(span, touch, &words->paths)))
                return mending_blame(mending, touch, "its pointer or its bounds may change in %s");
            for (int i = 0;
                 touch->deed->item && strpbrk(phrase->path, ".>") && i < phrase->read_count; i++)
                if (phrase->reads[i]->tag.record &&
                    insight_meet(insight, &phrase->reads[i]->objects, &touch->deed->objects))
                    return mending_blame(mending, touch,
                                         "%s also maps the struct that points to it");
        }
        if (page_hides(span->page, span->from, span->to, phrase->path))
            return text_copy("code that an #if leaves out may use it");
    }
    return NULL;
}

// An update would then reach a copy that the program means to keep apart.
static char *find_other_holder(const Mending *mending, const AliasGroup *group) {
    EACH_FRAME(frame, mending->insight)
    EACH_DEED(deed, frame)
    if (deed->item && deed->directive->kind != DIRECTIVE_KERNEL &&
        insight_meet(mending->insight, &deed->objects, &group->objects) &&
        !lens_has(&group->lens, deed))
        return mending_blame(mending, &(Touch){deed, deed},
                             "the host uses it between kernels, and %s may have mapped it already");
    return NULL;
}

static char *plan_updates(const Mending *mending, const Span *span, AliasGroup *group,
                          const Phrase *first) {
    Updates *updates = &group->updates;
    const Touch *host = NULL;
    updates->page = span->page;
    updates->items = group->list = strings_join(&group->items, ", ");
    updates->deeper = "";
    if (group->items.count == 1 && text_equal(first->length, "1"))
        updates->whole = group->whole =
            text_format("%s[%s]", first->path, *first->lower ? first->lower : "0");
    EACH_TOUCH(touch, &group->lens) {
        AccessKind kind = touch->kernel || touch->deed->item ? ACCESS_DEVICE
                          : touch_is_write(touch)            ? ACCESS_WRITE
                                                             : ACCESS_READ;
        if (kind == ACCESS_READ && !updates->device_writes)
            continue;
        *APPEND(updates->accesses, updates->count) = (Access){touch->origin->at, kind};
        host = kind == ACCESS_DEVICE || host ? host : touch;
    }
    if (host && !updates_place(updates, span->first, span->last, NULL))
        return mending_blame(mending, host,
                             "the host uses it, as in %s, where no update can stand");
    return host ? find_other_holder(mending, group) : NULL;
}

char *alias_group_settle(const Mending *mending, const Span *span, const Lens *lens,
                         AliasGroup *group) {
    const Insight *insight = mending->insight;
    Words words = {0};
    char *reason = NULL;
    group->updates.device_writes = mending_device_writes(&group->lens);
    EACH_TOUCH(touch, &group->lens)
    reason = reason ? reason
                    : mending_hindrance(mending, &group->lens, touch, group->updates.device_writes);
    reason = reason ? reason : find_words(mending, span, group, &words);
    reason = reason ? reason : check_words(mending, span, lens, &words);
    if (!reason && words.count && group->type != MAP_ALLOC)
        reason = plan_updates(mending, span, group, words.phrases);
    if (!reason && words.count) {
        // A kernel that only maps it `from` still leaves in place what it does not write.
        bool in = group->type != MAP_ALLOC &&
                  !needs_nothing_in(insight, span, &group->lens, &group->objects);
        bool out = group->type & MAP_FROM && group->updates.device_writes &&
                   !needs_nothing_out(insight, span, &group->objects, words.phrases->path);
        group->type = (MapType)((in ? MAP_TO : 0) | (out ? MAP_FROM : 0));
    }
    for (int i = 0; i < words.count; i++)
        phrase_release(&words.phrases[i]);
    free(words.phrases);
    strings_release(&words.paths);
    return reason;
}
