#include "offload/nest.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LOOPS = 4 };

static bool sums_floats(const Page *page, const Directive *kernel) {
    const Syntax *statement = &page->tree.nodes[kernel->statement];
    EACH_DIRECTIVE(directive, page) {
        if (directive->start < kernel->start || directive->start >= statement->end)
            continue;
        EACH_WITHIN(i, &page->tree, kernel->statement) {
            const Syntax *node = &page->tree.nodes[i];
            if (!node->float_bytes && node->form != FORM_RECORD &&
                !strstr(node->full_type, "Complex"))
                continue;
            if (i >= directive->statement && directive->statement >= 0 &&
                i < page->tree.nodes[directive->statement].after &&
                (directive_clause(directive, "atomic") || directive_clause(directive, "critical")))
                return true;
            for (const Clause *clause = directive->clauses;
                 clause < directive->clauses + directive->clause_count; clause++)
                EACH_TOKEN(token, clause->inside ? clause->inside : "", 0,
                           text_ends(clause->name, "reduction") ? INT_MAX : 0)
            if (node->kind == SYNTAX_NAME && token_is(token, node->name))
                return true;
        }
    }
    return false;
}

static Lens look(const Insight *insight, const Page *page, const Directive *kernel) {
    Span span = span_of(page, kernel->statement, kernel->statement);
    span.from = kernel->start;
    return lens_look(insight, &span);
}

const char *nest_obstacle(const Insight *insight, const Page *page, const Directive *kernel,
                          bool fast_math) {
    if (!directive_clause(kernel, "for") && !directive_clause(kernel, "distribute"))
        return "it shares out no loop";
    Lens lens = look(insight, page, kernel);
    const char *obstacle =
        !fast_math && sums_floats(page, kernel)
            ? "it sums floating-point numbers, in an order that would change; see --allow fast-math"
            : NULL;
    EACH_TOUCH(touch, &lens) {
        const Frame *frame = &insight->frames[touch->deed->frame];
        const Directive *inner =
            frame->page && touch->deed != touch->origin
                ? page_governor(frame->page, touch->deed->at, 1U << DIRECTIVE_HOST)
                : NULL;
        if (touch->kernel && (touch->deed->act == ACT_COUNT || touch->exit))
            obstacle = "it may ask for the number of its thread or team";
        else if (inner && !fast_math)
            obstacle = "a function that it calls has directives, and may sum in another order; see "
                       "--allow fast-math";
    }
    free(lens.touches);
    return obstacle;
}

typedef struct {
    const Page *page;
    const Directive *kernel;
    CountingLoop loops[MOST_LOOPS];
    int depth;
} Nest;

static bool mentions(const Page *page, int node, const char *name) {
    EACH_WITHIN(i, &page->tree, node)
    if (syntax_names(&page->tree.nodes[i], name))
        return true;
    return false;
}

static int bare(const Page *page, int node) {
    while (page->tree.nodes[node].kind == SYNTAX_BRACKETS)
        node++;
    return node;
}

static int loop_of(const Nest *nest, int node) {
    const Syntax *name = &nest->page->tree.nodes[bare(nest->page, node)];
    for (int i = 0; name->kind == SYNTAX_NAME && i < nest->depth; i++)
        if (text_equal(name->name, nest->loops[i].counter))
            return i;
    return -1;
}

// Whether the loop's counter stays in 0 … width - 1.
static bool stays_below(const Nest *nest, const CountingLoop *loop, int width) {
    const Page *page = nest->page;
    const Syntax *nodes = page->tree.nodes;
    int to = bare(page, loop->to);
    bool less = text_equal(nodes[to].name, "-") && nodes[to].after > nodes[to + 1].after &&
                nodes[tree_last_child(&page->tree, to)].known &&
                nodes[tree_last_child(&page->tree, to)].value > 0;
    char *bound = page_plain(page, less ? to + 1 : to),
         *limit = page_plain(page, bare(page, width));
    bool stays = nodes[loop->from].known && nodes[loop->from].value >= 0 &&
                 tokens_equal(bound, limit) && (less || !loop->inclusive);
    free(bound);
    free(limit);
    return stays;
}

// A bit for each counter whose value the index tells: `i`, or `i * width + j`.
static unsigned told_by(const Nest *nest, int index) {
    const Tree *tree = &nest->page->tree;
    index = bare(nest->page, index);
    if (loop_of(nest, index) >= 0)
        return 1U << loop_of(nest, index);
    if (tree->nodes[index].kind != SYNTAX_OPERATOR || !text_equal(tree->nodes[index].name, "+") ||
        tree_child(tree, index, 1) < 0)
        return 0;
    for (int side = 0; side < 4; side++) {
        int inner = loop_of(nest, tree_child(tree, index, side & 1)),
            product = bare(nest->page, tree_child(tree, index, !(side & 1)));
        if (inner >= 0 && tree->nodes[product].kind == SYNTAX_OPERATOR &&
            text_equal(tree->nodes[product].name, "*") &&
            stays_below(nest, &nest->loops[inner], tree_child(tree, product, side >> 1)))
            return 1U << inner | told_by(nest, tree_child(tree, product, !(side >> 1)));
    }
    return 0;
}

// From an array's name up to the element that is used; gives the counters that its indexes tell.
static unsigned climb(const Nest *nest, int *node) {
    const Tree *tree = &nest->page->tree;
    unsigned told = 0;
    for (; tree->nodes[*node].parent == *node - 1 &&
           tree->nodes[*node - 1].kind == SYNTAX_SUBSCRIPT &&
           (!told || tree->nodes[*node].form == FORM_ARRAY);
         --*node)
        told |= told_by(nest, tree_last_child(tree, *node - 1));
    return told;
}

static bool is_reduced(const Nest *nest, const char *name) {
    const Clause *clause = directive_clause(nest->kernel, "reduction");
    EACH_TOKEN(token, clause && clause->inside ? clause->inside : "", 0, INT_MAX)
    if (token_is(token, name))
        return true;
    return false;
}

// Each trip may write its own variables, and elements that no other trip uses.
static bool find_written(const Nest *nest, int body, Strings *arrays) {
    const Page *page = nest->page;
    const Syntax *nodes = page->tree.nodes;
    EACH_WITHIN(i, &page->tree, body) {
        int root = tree_first_leaf(&page->tree, i);
        if (nodes[i].kind == SYNTAX_ADDRESS || nodes[i].kind == SYNTAX_WILD)
            return false;
        if (nodes[i].kind != SYNTAX_ASSIGNMENT ||
            (root == i + 1 && is_reduced(nest, nodes[root].name)))
            continue;
        if (tree_is_foreign(&page->tree, root, body))
            strings_add(arrays, nodes[root].name);
        else if (nodes[nodes[root].declared].form == FORM_OTHER ||
                 (root > i + 1 && nodes[root].form == FORM_POINTER))
            return false;
    }
    char *indexes = NULL;
    bool apart = true;
    EACH_WITHIN(i, &page->tree, body) {
        if (nodes[i].kind != SYNTAX_NAME || strings_find(arrays, nodes[i].name) < 0)
            continue;
        int element = i;
        apart &= climb(nest, &element) == (1U << nest->depth) - 1 &&
                 nodes[element].form != FORM_ARRAY && nodes[element].form != FORM_POINTER;
        char *own = tokens_plain(page->text, nodes[i].end, nodes[element].end);
        apart &= !indexes || tokens_equal(indexes, own);
        free(indexes);
        indexes = own;
    }
    free(indexes);
    return apart;
}

static bool is_local(const Insight *insight, const Deed *deed) {
    for (int i = 0; i < deed->objects.count; i++) {
        const Object *object = &insight->objects[deed->objects.items[i]];
        if (object->storage != STORAGE_STACK || object->frame != deed->frame)
            return false;
    }
    return true;
}

// What is written may not be read under another name, nor be touched by a function that is called.
static bool has_no_alias(const Insight *insight, const Nest *nest, const Strings *arrays) {
    const Page *page = nest->page;
    Lens lens = look(insight, page, nest->kernel);
    Set written = {0};
    bool none = true;
    EACH_TOUCH(touch, &lens) {
        if (!touch->kernel || !touch_is_write(touch))
            continue;
        none &= touch->deed == touch->origin || is_local(insight, touch->deed);
        int assignment = touch->deed == touch->origin
                             ? tree_node_at(&page->tree, touch->deed->at, SYNTAX_ASSIGNMENT)
                             : -1;
        if (assignment >= 0 && page->tree.nodes[assignment + 1].kind != SYNTAX_NAME &&
            (touch->holder || !is_local(insight, touch->deed)))
            set_add(&written, &touch->deed->objects);
    }
    EACH_TOUCH(touch, &lens) {
        if (!touch->kernel || touch->deed->act != ACT_READ ||
            !insight_meet(insight, &touch->deed->objects, &written))
            continue;
        int node = touch->deed == touch->origin ? page_innermost(page, touch->deed->at) : -1;
        none &= node >= 0 && (page->tree.nodes[node].kind == SYNTAX_ASSIGNMENT ||
                              strings_find(arrays, page->tree.nodes[node].name) >= 0);
    }
    free(written.items);
    free(lens.touches);
    return none;
}

static bool can_collapse(const Insight *insight, const Nest *nest) {
    const CountingLoop *last = &nest->loops[nest->depth - 1];
    Strings arrays = {0};
    bool can = tree_jump_from(&nest->page->tree, last->body) < 0 &&
               tree_is_pure(&nest->page->tree, last->to) && find_written(nest, last->body, &arrays);
    for (int i = 0; i < nest->depth; i++)
        can = can && !mentions(nest->page, last->from, nest->loops[i].counter) &&
              !mentions(nest->page, last->to, nest->loops[i].counter);
    can = can && has_no_alias(insight, nest, &arrays);
    strings_release(&arrays);
    return can;
}

int nest_depth(const Insight *insight, const Page *page, const Directive *kernel) {
    Nest nest = {page, kernel};
    int deepest = 1;
    for (int loop = kernel->statement;
         nest.depth < MOST_LOOPS && tree_counting(&page->tree, loop, &nest.loops[nest.depth]);) {
        loop = tree_unwrap(&page->tree, nest.loops[nest.depth++].body);
        deepest = nest.depth > 1 && can_collapse(insight, &nest) ? nest.depth : deepest;
        if (page_lead(page, loop) != page->tree.nodes[loop].start)
            break;
    }
    return deepest;
}
