#include "offload/transform/updates.h"

#include "offload/analysis/hoist.h"
#include "util/memory.h"

#include <limits.h>
#include <stdlib.h>

enum { MAX_ELEMENTS = 4 };

AccessKind access_kind(const Access *access) {
    if (access->kernel || access->effect->item || access->holder ||
        access->effect->kind == EFFECT_FREE)
        return ACCESS_DEVICE;
    return access->effect->kind == EFFECT_WRITE ? ACCESS_WRITE : ACCESS_READ;
}

void updates_add_access(Updates *updates, const Effect *origin, AccessKind kind) {
    if (kind != ACCESS_READ || updates->device_writes)
        *APPEND(updates->accesses, updates->count) = (UpdateAccess){.origin = origin, .kind = kind};
}

// Returns a bit for each kind of access between two offsets.
static unsigned kinds_in(const Updates *updates, int from, int to) {
    unsigned kinds = 0;
    for (const UpdateAccess *access = updates->accesses;
         access < updates->accesses + updates->count; access++)
        if (access->origin->at >= from && access->origin->at < to)
            kinds |= 1U << access->kind;
    return kinds;
}

enum { ON_DEVICE = 1U << ACCESS_DEVICE, WRITES = 1U << ACCESS_WRITE };

static unsigned kinds_of(const Updates *updates, int first, int last) {
    return kinds_in(updates, source_statement_start(updates->source, first),
                    updates->source->tree.nodes[last].end);
}

// A macro may make several statements, and no line can be put between those.
static bool has_room(const SourceFile *source, int statement) {
    const Syntax *nodes = source->tree.nodes, *node = &nodes[statement],
                 *parent = &nodes[node->parent];
    if (source_has_own_lines(source, statement))
        return true;
    bool alone = node->after == source->tree.count || nodes[node->after].start >= node->end;
    if (!alone || !source_stands_alone(source, statement) || node->start <= parent->start ||
        source_statement_start(source, statement) != node->start)
        return false;
    if (node->kind == SYNTAX_CASE || parent->kind == SYNTAX_CASE || parent->kind == SYNTAX_HINT)
        return false;
    if (node->kind == SYNTAX_DECLARATION && parent->kind != SYNTAX_BLOCK)
        return false;
    char last = source->text[node->end - 1];
    return (last == ';' || last == '}') && !source_conditionals(source, parent->start, node->end);
}

static void add(const Updates *updates, Anchor anchor, const char *guard, const Strings *items,
                Probe probe) {
    if ((!anchor.omission && !has_room(anchor.source, anchor.statement)) || !items->count ||
        (probe.type == MAP_FROM && !updates->device_writes))
        return;
    anchor.direction = probe.type;
    Addition *addition = additions_at(updates->additions, anchor, DIRECTIVE_UPDATE, guard);
    probe.proposal = updates->proposal;
    for (int i = 0; i < items->count; i++)
        addition_add_item(addition, items->items[i], probe);
}

static void surround(const Updates *updates, int first, int last, bool finer) {
    const SourceFile *source = updates->source;
    if (first < 0)
        return;
    add(updates, (Anchor){.source = source, .statement = first}, NULL, updates->items,
        (Probe){.type = MAP_FROM, .finer = finer});
    if (kinds_of(updates, first, last) & WRITES)
        add(updates, (Anchor){.source = source, .statement = last, .after = true}, NULL,
            updates->items, (Probe){.type = MAP_TO, .finer = finer});
}

// Proposes updates in the omitted code between two offsets, and returns whether there is any.
static bool surround_omitted(const Updates *updates, int from, int to, bool finer) {
    bool found = false;
    for (const UpdateAccess *access = updates->accesses;
         access < updates->accesses + updates->count; access++) {
        const Omission *omission = access->origin->omission;
        if (!omission || omission->kind == OMISSION_OTHER || omission->at < from ||
            omission->at >= to || access->kind == ACCESS_DEVICE)
            continue;
        Anchor anchor = {.source = updates->source, .statement = -1, .omission = omission};
        add(updates, anchor, NULL, updates->items, (Probe){.type = MAP_FROM, .finer = finer});
        found = true;
        anchor.after = true;
        if (access->kind == ACCESS_WRITE)
            add(updates, anchor, NULL, updates->items, (Probe){.type = MAP_TO, .finer = finer});
    }
    return found;
}

static bool is_plain_element(const Tree *tree, int node, int statement) {
    int index = tree_last_child(tree, node), root = tree_first_leaf(tree, node);
    if (tree->nodes[node].kind != SYNTAX_SUBSCRIPT || !syntax_is_number(&tree->nodes[node]) ||
        tree->nodes[node - 1].kind == SYNTAX_ADDRESS || !tree_is_pure(tree, node) ||
        !tree_always_runs(tree, node, statement) || !tree_is_foreign(tree, root, statement))
        return false;
    for (int i = node + 1; i < tree->nodes[node].after; i++)
        if (tree->nodes[i].kind == SYNTAX_DEREFERENCE || tree->nodes[i].kind == SYNTAX_CAST ||
            (tree->nodes[i].kind == SYNTAX_SUBSCRIPT && i >= index))
            return false;
    return true;
}

// `within` is the statement, or its condition.
static void surround_elements(const Updates *updates, int statement, int within) {
    const SourceFile *source = updates->source;
    const Syntax *nodes = source->tree.nodes;
    Strings elements = {0};
    EACH_WITHIN (i, &source->tree, within) {
        if (!is_plain_element(&source->tree, i, statement) || source->text[nodes[i].end - 1] != ']')
            continue;
        strings_adopt(&elements, source_node_text(source, i));
    }
    Probe probe = {.type = MAP_FROM, .element = true, .finer = true};
    if (elements.count <= MAX_ELEMENTS) {
        Anchor anchor = {.source = source, .statement = statement};
        add(updates, anchor, NULL, &elements, probe);
        anchor.after = true;
        probe.type = MAP_TO;
        if (within == statement && kinds_of(updates, statement, statement) & WRITES)
            add(updates, anchor, NULL, &elements, probe);
    }
    strings_release(&elements);
}

// In `if (a && b)`, what `b` reads is needed only if `a` holds.
static void update_for_condition(const Updates *updates, int statement) {
    const SourceFile *source = updates->source;
    const Syntax *nodes = source->tree.nodes;
    int test = statement + 1;
    surround_elements(updates, statement, test);
    while (nodes[test].kind == SYNTAX_OPERATOR && text_equal(nodes[test].name, "&&") &&
           kinds_in(updates, nodes[test].start, nodes[test].end))
        test++;
    if (kinds_in(updates, nodes[test].start, nodes[test].end) || !tree_is_pure(&source->tree, test))
        return;
    char *guard = source_node_text(source, test);
    add(updates, (Anchor){.source = source, .statement = statement}, guard, updates->items,
        (Probe){.type = MAP_FROM, .finer = true});
    free(guard);
}

static void cover(const Updates *updates, int first, int last, bool finer);
static void refine(const Updates *updates, int statement);

static void cover_block(const Updates *updates, int block, bool finer) {
    const Tree *tree = &updates->source->tree;
    int last = tree_last_child(tree, block);
    surround_omitted(updates, tree->nodes[block].start,
                     last < 0 ? tree->nodes[block].end
                              : source_statement_start(updates->source, block + 1),
                     finer);
    if (last < 0)
        return;
    cover(updates, block + 1, last, finer);
    surround_omitted(updates, tree->nodes[last].end, tree->nodes[block].end, finer);
}

// Returns the one function of the project that makes all of a statement's accesses, or NULL.
static const CallContext *callee_of(const Updates *updates, int statement) {
    const Syntax *node = &updates->source->tree.nodes[statement];
    const CallContext *found = NULL;
    for (const UpdateAccess *access = updates->accesses;
         access < updates->accesses + updates->count; access++) {
        if (access->origin->at < node->start || access->origin->at >= node->end)
            continue;
        if (access->origin->kind != EFFECT_CALL)
            return NULL;
        const CallContext *callee = &updates->program->frames[access->origin->callee];
        if (!callee->call || callee->function < 0 || (found && found->call->at != callee->call->at))
            return NULL;
        found = callee;
    }
    return found;
}

// A callee's statements are under a condition only after one that may return.
static void refine_body(const Updates *updates, int body) {
    const Tree *tree = &updates->source->tree;
    surround_omitted(updates, tree->nodes[body].start, tree->nodes[body].end, true);
    EACH_CHILD (child, tree, body) {
        if (kinds_of(updates, child, child))
            refine(updates, child);
        if (tree_jump_from(tree, child) >= 0 &&
            tree->nodes[child].after < tree->nodes[body].after) {
            cover(updates, tree->nodes[child].after, tree_last_child(tree, body), true);
            return;
        }
    }
}

static void enter_callee(const Updates *updates, int statement, bool finer) {
    const CallContext *callee = updates->calls > 0 ? callee_of(updates, statement) : NULL;
    int body = callee ? tree_last_child(&callee->source->tree, callee->function) : -1;
    if (body < 0 || callee->where != WHERE_HOST)
        return;
    Strings items = {0};
    hoist_pass_in(updates->program, callee, updates->items, &items);
    Updates inner = *updates;
    inner.items = &items;
    inner.source = callee->source;
    inner.accesses = NULL;
    inner.count = 0;
    inner.calls--;
    AccessSet all = {0};
    access_set_add(&all, updates->program, callee, -1, INT_MAX, NULL);
    AccessSet accesses = access_set_filter(updates->program, &all, updates->objects);
    EACH_ACCESS (access, &accesses)
        updates_add_access(&inner, access->origin, access_kind(access));
    if (kinds_of(updates, statement, statement) & ON_DEVICE)
        cover_block(&inner, body, finer);
    else
        refine_body(&inner, body);
    free(inner.accesses);
    free(accesses.items);
    free(all.items);
    strings_release(&items);
}

static bool cover_children(const Updates *updates, int statement, bool finer) {
    const Tree *tree = &updates->source->tree;
    bool found = false;
    EACH_CHILD (child, tree, statement) {
        found |= tree->nodes[child].statement;
        if (tree->nodes[child].kind == SYNTAX_BLOCK &&
            source_statement_start(updates->source, child) == tree->nodes[child].start)
            cover_block(updates, child, finer);
        else if (tree->nodes[child].statement)
            cover(updates, child, child, finer);
    }
    return found;
}

// Proposes finer updates in a statement that only the host runs. Loops are skipped, since an update
// there would run in every iteration.
static void refine(const Updates *updates, int statement) {
    const SourceFile *source = updates->source;
    const Syntax *node = &source->tree.nodes[statement];
    if (source_statement_start(source, statement) != node->start || syntax_is_loop(node))
        return;
    if (node->kind == SYNTAX_BLOCK) {
        refine_body(updates, statement);
    } else if (node->kind == SYNTAX_IF) {
        if (kinds_in(updates, node->start, node[1].end))
            update_for_condition(updates, statement);
        cover_children(updates, statement, true);
    } else {
        bool has_omitted = surround_omitted(updates, node->start, node->end, true);
        if (has_omitted || tree_has_loop(&source->tree, statement))
            return;
        surround_elements(updates, statement, statement);
        enter_callee(updates, statement, true);
    }
}

// The head of a loop also runs after each iteration.
static void update_for_head(const Updates *updates, int statement, bool finer) {
    const SourceFile *source = updates->source;
    const Syntax *node = &source->tree.nodes[statement];
    int body = node->kind == SYNTAX_DO ? statement + 1 : tree_last_child(&source->tree, statement);
    Probe probe = {.type = MAP_FROM, .finer = finer};
    if (node->kind == SYNTAX_IF &&
        kinds_in(updates, node->start, node[1].end) & ~(unsigned)ON_DEVICE)
        add(updates, (Anchor){.source = source, .statement = statement}, NULL, updates->items,
            probe);
    if (!syntax_is_loop(node) || source->tree.nodes[body].kind != SYNTAX_BLOCK ||
        tree_last_child(&source->tree, body) < 0)
        return;
    unsigned head_kinds = kinds_in(updates, node->start, source->tree.nodes[body].start) |
                          kinds_in(updates, source->tree.nodes[body].end, node->end);
    if (!(head_kinds & ~(unsigned)ON_DEVICE))
        return;
    add(updates, (Anchor){.source = source, .statement = statement}, NULL, updates->items, probe);
    add(updates,
        (Anchor){
            .source = source, .statement = tree_last_child(&source->tree, body), .after = true},
        NULL, updates->items, probe);
}

// Proposes updates within a statement that also runs code on the device.
static void descend(const Updates *updates, int statement, bool finer) {
    const Syntax *node = &updates->source->tree.nodes[statement];
    if (source_statement_start(updates->source, statement) != node->start ||
        kinds_of(updates, statement, statement) == ON_DEVICE)
        return;
    if (node->kind == SYNTAX_BLOCK)
        cover_block(updates, statement, finer);
    else if (cover_children(updates, statement, finer))
        update_for_head(updates, statement, finer);
    else
        enter_callee(updates, statement, finer);
}

static void cover_run(const Updates *updates, int first, int last, bool finer) {
    surround(updates, first, last, finer);
    for (int i = first; first >= 0 && i <= last; i = updates->source->tree.nodes[i].after)
        if (kinds_of(updates, i, i))
            refine(updates, i);
}

// Consecutive host statements share their updates.
static void cover(const Updates *updates, int first, int last, bool finer) {
    const SourceFile *source = updates->source;
    const Syntax *nodes = source->tree.nodes;
    int run_first = -1, run_last = -1;
    for (int i = first, previous = -1; i <= last; previous = i, i = nodes[i].after) {
        unsigned kinds = kinds_of(updates, i, i);
        int gap = previous < 0 ? source_statement_start(source, i) : nodes[previous].end;
        bool is_mixed = kinds & ON_DEVICE || nodes[i].kind == SYNTAX_CASE;
        bool follows_omitted =
            surround_omitted(updates, gap, source_statement_start(source, i), finer);
        if (follows_omitted || is_mixed ||
            source_conditionals(source, gap, source_statement_start(source, i))) {
            cover_run(updates, run_first, run_last, finer);
            run_first = -1;
        }
        if (is_mixed && kinds)
            descend(updates, i, finer);
        if (is_mixed || !kinds)
            continue;
        if (run_first < 0)
            run_first = i;
        run_last = i;
    }
    cover_run(updates, run_first, run_last, finer);
}

void updates_propose(const Updates *updates, int first, int last) {
    cover(updates, first, last, false);
}
