#include "offload/updates.h"

#include <stdlib.h>

// Counts the accesses of a kind from the lead of one statement to the end of another.
static int count(const Updates *updates, int first, int last, AccessKind kind) {
    int from = page_lead(updates->page, first), to = updates->page->tree.nodes[last].end, found = 0;
    for (int i = 0; i < updates->count; i++)
        found += updates->accesses[i].kind == kind && updates->accesses[i].at >= from &&
                 updates->accesses[i].at < to;
    return found;
}

static int count_host(const Updates *updates, int first, int last) {
    return count(updates, first, last, ACCESS_READ) + count(updates, first, last, ACCESS_WRITE);
}

static bool overwrites(const Updates *updates, int statement) {
    const Syntax *node = &updates->page->tree.nodes[statement];
    char *target = node->kind == SYNTAX_ASSIGNMENT && text_equal(node->name, "=")
                       ? page_plain(updates->page, statement + 1)
                       : NULL;
    bool whole = target && tokens_equal(target, updates->whole) &&
                 !count(updates, statement, statement, ACCESS_READ);
    free(target);
    return whole;
}

static void add(const Updates *updates, int statement, bool after, Change *change) {
    char *text = text_format("target update %s(%s)", after ? "to" : "from", updates->items);
    if (change)
        change_add_directive(change, updates->page, statement, after, updates->deeper, text);
    free(text);
}

// Each of these gives the number of the host's accesses that it has covered.

static int surround(const Updates *updates, int first, int last, Change *change) {
    const Page *page = updates->page;
    bool writes = first >= 0 && count(updates, first, last, ACCESS_WRITE);
    if (first < 0 || !page_has_own_lines(page, first) || !page_has_own_lines(page, last) ||
        page_conditionals(page, page->tree.nodes[first].start, page->tree.nodes[last].end) < 0)
        return 0;
    for (int i = first; writes && i <= last; i = page->tree.nodes[i].after)
        if (tree_jump_from(&page->tree, i) >= 0 || page->tree.nodes[i].kind == SYNTAX_CASE)
            return 0;
    if (updates->device_writes && !overwrites(updates, first))
        add(updates, first, false, change);
    if (writes)
        add(updates, last, true, change);
    return count_host(updates, first, last);
}

static int cover(const Updates *updates, int first, int last, Change *change);

static int descend(const Updates *updates, int statement, Change *change) {
    const Tree *tree = &updates->page->tree;
    int covered = 0;
    if (page_lead(updates->page, statement) != tree->nodes[statement].start ||
        tree->nodes[statement].after == statement + 1)
        return 0;
    if (tree->nodes[statement].kind == SYNTAX_BLOCK)
        return cover(updates, statement + 1, tree_last_child(tree, statement), change);
    EACH_CHILD(child, tree, statement)
    covered += tree->nodes[child].statement ? descend(updates, child, change) : 0;
    return covered;
}

static int cover(const Updates *updates, int first, int last, Change *change) {
    const Syntax *nodes = updates->page->tree.nodes;
    int covered = 0, opened = -1, latest = -1;
    for (int i = first; i <= last; i = nodes[i].after) {
        int own = count_host(updates, i, i);
        // Under an `if`, the copies are made only when they are needed.
        bool inside = count(updates, i, i, ACCESS_DEVICE) ||
                      (own && nodes[i].kind == SYNTAX_IF && descend(updates, i, NULL) == own);
        if (inside || nodes[i].kind == SYNTAX_CASE) {
            covered += surround(updates, opened, latest, change) + descend(updates, i, change);
            opened = -1;
        } else if (own) {
            opened = opened < 0 ? i : opened;
            latest = i;
        }
    }
    return covered + surround(updates, opened, latest, change);
}

bool updates_place(const Updates *updates, int first, int last, Change *change) {
    int host = 0;
    for (int i = 0; i < updates->count; i++)
        host += updates->accesses[i].kind != ACCESS_DEVICE;
    return cover(updates, first, last, change) == host;
}
