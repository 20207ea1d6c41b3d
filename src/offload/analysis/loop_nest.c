#include "offload/analysis/loop_nest.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LOOPS = 4 };

static bool sums_floats(const SourceFile *source, const Directive *kernel) {
    const Syntax *statement = &source->tree.nodes[kernel->statement];
    EACH_DIRECTIVE (directive, source) {
        if (directive->start < kernel->start || directive->start >= statement->end)
            continue;
        EACH_WITHIN (i, &source->tree, kernel->statement) {
            const Syntax *node = &source->tree.nodes[i];
            if (!node->float_bytes && node->type_kind != TYPE_KIND_RECORD &&
                !strstr(node->full_type, "Complex"))
                continue;
            if (i >= directive->statement && directive->statement >= 0 &&
                i < source->tree.nodes[directive->statement].after &&
                (directive_clause(directive, "atomic") || directive_clause(directive, "critical")))
                return true;
            for (const Clause *clause = directive->clauses;
                 clause < directive->clauses + directive->clause_count; clause++)
                EACH_TOKEN (token, clause->inside ? clause->inside : "", 0,
                            text_ends(clause->name, "reduction") ? INT_MAX : 0)
                    if (node->kind == SYNTAX_NAME && token_is(token, node->name))
                        return true;
        }
    }
    return false;
}

static AccessSet kernel_accesses(const ProgramEffects *program, const SourceFile *source,
                                 const Directive *kernel) {
    Span span = span_of(source, kernel->statement, kernel->statement);
    span.from = kernel->start;
    return access_set_of_span(program, &span);
}

const char *loop_nest_blocker(const ProgramEffects *program, const SourceFile *source,
                              const Directive *kernel, bool fast_math) {
    if (!directive_clause(kernel, "for") && !directive_clause(kernel, "distribute"))
        return "it shares out no loop";
    AccessSet accesses = kernel_accesses(program, source, kernel);
    const char *obstacle = NULL;
    if (!fast_math && sums_floats(source, kernel))
        obstacle =
            "it sums floating-point numbers, in an order that would change; see --allow fast-math";
    EACH_ACCESS (access, &accesses) {
        const CallContext *frame = &program->frames[access->effect->frame];
        const Directive *inner = frame->source && access->effect != access->origin
                                     ? source_enclosing_directive(frame->source, access->effect->at,
                                                                  1U << DIRECTIVE_HOST)
                                     : NULL;
        if (access->kernel && (access->effect->kind == EFFECT_COUNT || access->exit))
            obstacle = "it may ask for the number of its thread or team";
        else if (inner && !fast_math)
            obstacle = "a function that it calls has directives, and may sum in another order; see "
                       "--allow fast-math";
    }
    free(accesses.items);
    return obstacle;
}

typedef struct {
    const SourceFile *source;
    const Directive *kernel;
    CountingLoop loops[MAX_LOOPS];
    int depth;
} Nest;

static bool mentions(const SourceFile *source, int node, const char *name) {
    EACH_WITHIN (i, &source->tree, node)
        if (syntax_names(&source->tree.nodes[i], name))
            return true;
    return false;
}

static int skip_parentheses(const SourceFile *source, int node) {
    while (source->tree.nodes[node].kind == SYNTAX_PARENTHESES)
        node++;
    return node;
}

static int loop_of(const Nest *nest, int node) {
    const Syntax *name = &nest->source->tree.nodes[skip_parentheses(nest->source, node)];
    for (int i = 0; name->kind == SYNTAX_NAME && i < nest->depth; i++)
        if (text_equal(name->name, nest->loops[i].counter))
            return i;
    return -1;
}

// Whether the loop's counter stays in 0 … width - 1.
static bool stays_below(const Nest *nest, const CountingLoop *loop, int width) {
    const SourceFile *source = nest->source;
    const Syntax *nodes = source->tree.nodes;
    int to = skip_parentheses(source, loop->to);
    bool less = text_equal(nodes[to].name, "-") && nodes[to].after > nodes[to + 1].after &&
                nodes[tree_last_child(&source->tree, to)].known &&
                nodes[tree_last_child(&source->tree, to)].value > 0;
    char *bound = source_node_text(source, less ? to + 1 : to),
         *limit = source_node_text(source, skip_parentheses(source, width));
    bool stays = nodes[loop->from].known && nodes[loop->from].value >= 0 &&
                 tokens_equal(bound, limit) && (less || !loop->inclusive);
    free(bound);
    free(limit);
    return stays;
}

// Returns a bit for each counter whose value the index determines, as `i` or `i * width + j` does.
static unsigned counters_determined_by(const Nest *nest, int index) {
    const Tree *tree = &nest->source->tree;
    index = skip_parentheses(nest->source, index);
    if (loop_of(nest, index) >= 0)
        return 1U << loop_of(nest, index);
    if (tree->nodes[index].kind != SYNTAX_OPERATOR || !text_equal(tree->nodes[index].name, "+") ||
        tree_child(tree, index, 1) < 0)
        return 0;
    for (int side = 0; side < 4; side++) {
        int inner = loop_of(nest, tree_child(tree, index, side & 1)),
            product = skip_parentheses(nest->source, tree_child(tree, index, !(side & 1)));
        if (inner >= 0 && tree->nodes[product].kind == SYNTAX_OPERATOR &&
            text_equal(tree->nodes[product].name, "*") &&
            stays_below(nest, &nest->loops[inner], tree_child(tree, product, side >> 1)))
            return 1U << inner |
                   counters_determined_by(nest, tree_child(tree, product, !(side >> 1)));
    }
    return 0;
}

// Moves `node` from an array's name up to the element that is used. Returns the counters that the
// indexes determine.
static unsigned climb_to_element(const Nest *nest, int *node) {
    const Tree *tree = &nest->source->tree;
    unsigned counters = 0;
    for (; tree->nodes[*node].parent == *node - 1 &&
           tree->nodes[*node - 1].kind == SYNTAX_SUBSCRIPT &&
           (!counters || tree->nodes[*node].type_kind == TYPE_KIND_ARRAY);
         --*node)
        counters |= counters_determined_by(nest, tree_last_child(tree, *node - 1));
    return counters;
}

static bool is_reduced(const Nest *nest, const char *name) {
    const Clause *clause = directive_clause(nest->kernel, "reduction");
    EACH_TOKEN (token, clause && clause->inside ? clause->inside : "", 0, INT_MAX)
        if (token_is(token, name))
            return true;
    return false;
}

// Lists the arrays that the body writes. Returns false unless each iteration writes only its
// own variables, and elements that no other iteration uses.
static bool find_written(const Nest *nest, int body, Strings *arrays) {
    const SourceFile *source = nest->source;
    const Syntax *nodes = source->tree.nodes;
    EACH_WITHIN (i, &source->tree, body) {
        int root = tree_first_leaf(&source->tree, i);
        if (nodes[i].kind == SYNTAX_ADDRESS || nodes[i].kind == SYNTAX_UNSUPPORTED)
            return false;
        if (nodes[i].kind != SYNTAX_ASSIGNMENT ||
            (root == i + 1 && is_reduced(nest, nodes[root].name)))
            continue;
        if (tree_is_foreign(&source->tree, root, body))
            strings_add(arrays, nodes[root].name);
        else if (nodes[nodes[root].declared].type_kind == TYPE_KIND_OTHER ||
                 (root > i + 1 && nodes[root].type_kind == TYPE_KIND_POINTER))
            return false;
    }
    char *indexes = NULL;
    bool disjoint = true;
    EACH_WITHIN (i, &source->tree, body) {
        if (nodes[i].kind != SYNTAX_NAME || strings_find(arrays, nodes[i].name) < 0)
            continue;
        int element = i;
        disjoint &= climb_to_element(nest, &element) == (1U << nest->depth) - 1 &&
                    nodes[element].type_kind != TYPE_KIND_ARRAY &&
                    nodes[element].type_kind != TYPE_KIND_POINTER;
        char *subscripts = tokens_plain(source->text, nodes[i].end, nodes[element].end);
        disjoint &= !indexes || tokens_equal(indexes, subscripts);
        free(indexes);
        indexes = subscripts;
    }
    free(indexes);
    return disjoint;
}

static bool is_local(const ProgramEffects *program, const Effect *effect) {
    for (int i = 0; i < effect->objects.count; i++) {
        const ProgramObject *object = &program->objects[effect->objects.items[i]];
        if (object->storage != STORAGE_STACK || object->frame != effect->frame)
            return false;
    }
    return true;
}

// Written memory must not be read under another name, nor be accessed by a callee.
static bool has_no_alias(const ProgramEffects *program, const Nest *nest, const Strings *arrays) {
    const SourceFile *source = nest->source;
    AccessSet accesses = kernel_accesses(program, source, nest->kernel);
    IntSet written = {0};
    bool unaliased = true;
    EACH_ACCESS (access, &accesses) {
        if (!access->kernel || !access_is_write(access))
            continue;
        unaliased &= access->effect == access->origin || is_local(program, access->effect);
        int assignment = access->effect == access->origin
                             ? tree_node_at(&source->tree, access->effect->at, SYNTAX_ASSIGNMENT)
                             : -1;
        if (assignment >= 0 && source->tree.nodes[assignment + 1].kind != SYNTAX_NAME &&
            (access->holder || !is_local(program, access->effect)))
            int_set_add(&written, &access->effect->objects);
    }
    EACH_ACCESS (access, &accesses) {
        if (!access->kernel || access->effect->kind != EFFECT_READ ||
            !program_effects_may_alias(program, &access->effect->objects, &written))
            continue;
        int node =
            access->effect == access->origin ? source_innermost(source, access->effect->at) : -1;
        unaliased &= node >= 0 && (source->tree.nodes[node].kind == SYNTAX_ASSIGNMENT ||
                                   strings_find(arrays, source->tree.nodes[node].name) >= 0);
    }
    free(written.items);
    free(accesses.items);
    return unaliased;
}

static bool bounds_use_counter(const Nest *nest, const CountingLoop *loop) {
    for (int i = 0; i < nest->depth; i++)
        if (mentions(nest->source, loop->from, nest->loops[i].counter) ||
            mentions(nest->source, loop->to, nest->loops[i].counter))
            return true;
    return false;
}

static bool can_collapse(const ProgramEffects *program, const Nest *nest) {
    const Tree *tree = &nest->source->tree;
    const CountingLoop *last = &nest->loops[nest->depth - 1];
    if (tree_jump_from(tree, last->body) >= 0 || !tree_is_pure(tree, last->to))
        return false;
    Strings arrays = {0};
    bool independent = find_written(nest, last->body, &arrays);
    if (independent)
        independent = !bounds_use_counter(nest, last) && has_no_alias(program, nest, &arrays);
    strings_release(&arrays);
    return independent;
}

int loop_nest_collapsible_depth(const ProgramEffects *program, const SourceFile *source,
                                const Directive *kernel) {
    Nest nest = {.source = source, .kernel = kernel};
    int deepest = 1;
    int loop = kernel->statement;
    while (nest.depth < MAX_LOOPS && tree_counting(&source->tree, loop, &nest.loops[nest.depth])) {
        loop = tree_unwrap(&source->tree, nest.loops[nest.depth].body);
        nest.depth++;
        if (nest.depth > 1 && can_collapse(program, &nest))
            deepest = nest.depth;
        if (source_statement_start(source, loop) != source->tree.nodes[loop].start)
            break;
    }
    return deepest;
}
