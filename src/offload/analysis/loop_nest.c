#include "offload/analysis/loop_nest.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LOOPS = 4 };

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

static AccessSet look(const ProgramEffects *program, const SourceFile *source,
                      const Directive *kernel) {
    Span span = span_of(source, kernel->statement, kernel->statement);
    span.from = kernel->start;
    return access_set_look(program, &span);
}

const char *nest_obstacle(const ProgramEffects *program, const SourceFile *source,
                          const Directive *kernel, bool fast_math) {
    if (!directive_clause(kernel, "for") && !directive_clause(kernel, "distribute"))
        return "it shares out no loop";
    AccessSet accesses = look(program, source, kernel);
    const char *obstacle =
        !fast_math && sums_floats(source, kernel)
            ? "it sums floating-point numbers, in an order that would change; see --allow fast-math"
            : NULL;
    EACH_ACCESS (access, &accesses) {
        const CallContext *frame = &program->frames[access->effect->frame];
        const Directive *inner =
            frame->source && access->effect != access->origin
                ? source_governor(frame->source, access->effect->at, 1U << DIRECTIVE_HOST)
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
    CountingLoop loops[MOST_LOOPS];
    int depth;
} Nest;

static bool mentions(const SourceFile *source, int node, const char *name) {
    EACH_WITHIN (i, &source->tree, node)
        if (syntax_names(&source->tree.nodes[i], name))
            return true;
    return false;
}

static int bare(const SourceFile *source, int node) {
    while (source->tree.nodes[node].kind == SYNTAX_PARENTHESES)
        node++;
    return node;
}

static int loop_of(const Nest *nest, int node) {
    const Syntax *name = &nest->source->tree.nodes[bare(nest->source, node)];
    for (int i = 0; name->kind == SYNTAX_NAME && i < nest->depth; i++)
        if (text_equal(name->name, nest->loops[i].counter))
            return i;
    return -1;
}

// Whether the loop's counter stays in 0 … width - 1.
static bool stays_below(const Nest *nest, const CountingLoop *loop, int width) {
    const SourceFile *source = nest->source;
    const Syntax *nodes = source->tree.nodes;
    int to = bare(source, loop->to);
    bool less = text_equal(nodes[to].name, "-") && nodes[to].after > nodes[to + 1].after &&
                nodes[tree_last_child(&source->tree, to)].known &&
                nodes[tree_last_child(&source->tree, to)].value > 0;
    char *bound = source_plain(source, less ? to + 1 : to),
         *limit = source_plain(source, bare(source, width));
    bool stays = nodes[loop->from].known && nodes[loop->from].value >= 0 &&
                 tokens_equal(bound, limit) && (less || !loop->inclusive);
    free(bound);
    free(limit);
    return stays;
}

// A bit for each counter whose value the index tells: `i`, or `i * width + j`.
static unsigned told_by(const Nest *nest, int index) {
    const Tree *tree = &nest->source->tree;
    index = bare(nest->source, index);
    if (loop_of(nest, index) >= 0)
        return 1U << loop_of(nest, index);
    if (tree->nodes[index].kind != SYNTAX_OPERATOR || !text_equal(tree->nodes[index].name, "+") ||
        tree_child(tree, index, 1) < 0)
        return 0;
    for (int side = 0; side < 4; side++) {
        int inner = loop_of(nest, tree_child(tree, index, side & 1)),
            product = bare(nest->source, tree_child(tree, index, !(side & 1)));
        if (inner >= 0 && tree->nodes[product].kind == SYNTAX_OPERATOR &&
            text_equal(tree->nodes[product].name, "*") &&
            stays_below(nest, &nest->loops[inner], tree_child(tree, product, side >> 1)))
            return 1U << inner | told_by(nest, tree_child(tree, product, !(side >> 1)));
    }
    return 0;
}

// From an array's name up to the element that is used; gives the counters that its indexes tell.
static unsigned climb(const Nest *nest, int *node) {
    const Tree *tree = &nest->source->tree;
    unsigned told = 0;
    for (; tree->nodes[*node].parent == *node - 1 &&
           tree->nodes[*node - 1].kind == SYNTAX_SUBSCRIPT &&
           (!told || tree->nodes[*node].type_kind == TYPE_KIND_ARRAY);
         --*node)
        told |= told_by(nest, tree_last_child(tree, *node - 1));
    return told;
}

static bool is_reduced(const Nest *nest, const char *name) {
    const Clause *clause = directive_clause(nest->kernel, "reduction");
    EACH_TOKEN (token, clause && clause->inside ? clause->inside : "", 0, INT_MAX)
        if (token_is(token, name))
            return true;
    return false;
}

// Each trip may write its own variables, and elements that no other trip uses.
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
    bool apart = true;
    EACH_WITHIN (i, &source->tree, body) {
        if (nodes[i].kind != SYNTAX_NAME || strings_find(arrays, nodes[i].name) < 0)
            continue;
        int element = i;
        apart &= climb(nest, &element) == (1U << nest->depth) - 1 &&
                 nodes[element].type_kind != TYPE_KIND_ARRAY &&
                 nodes[element].type_kind != TYPE_KIND_POINTER;
        char *own = tokens_plain(source->text, nodes[i].end, nodes[element].end);
        apart &= !indexes || tokens_equal(indexes, own);
        free(indexes);
        indexes = own;
    }
    free(indexes);
    return apart;
}

static bool is_local(const ProgramEffects *program, const Effect *effect) {
    for (int i = 0; i < effect->objects.count; i++) {
        const Object *object = &program->objects[effect->objects.items[i]];
        if (object->storage != STORAGE_STACK || object->frame != effect->frame)
            return false;
    }
    return true;
}

// What is written may not be read under another name, nor be touched by a function that is called.
static bool has_no_alias(const ProgramEffects *program, const Nest *nest, const Strings *arrays) {
    const SourceFile *source = nest->source;
    AccessSet accesses = look(program, source, nest->kernel);
    IntSet written = {0};
    bool none = true;
    EACH_ACCESS (access, &accesses) {
        if (!access->kernel || !access_is_write(access))
            continue;
        none &= access->effect == access->origin || is_local(program, access->effect);
        int assignment = access->effect == access->origin
                             ? tree_node_at(&source->tree, access->effect->at, SYNTAX_ASSIGNMENT)
                             : -1;
        if (assignment >= 0 && source->tree.nodes[assignment + 1].kind != SYNTAX_NAME &&
            (access->holder || !is_local(program, access->effect)))
            int_set_add(&written, &access->effect->objects);
    }
    EACH_ACCESS (access, &accesses) {
        if (!access->kernel || access->effect->kind != EFFECT_READ ||
            !program_effects_meet(program, &access->effect->objects, &written))
            continue;
        int node =
            access->effect == access->origin ? source_innermost(source, access->effect->at) : -1;
        none &= node >= 0 && (source->tree.nodes[node].kind == SYNTAX_ASSIGNMENT ||
                              strings_find(arrays, source->tree.nodes[node].name) >= 0);
    }
    free(written.items);
    free(accesses.items);
    return none;
}

static bool can_collapse(const ProgramEffects *program, const Nest *nest) {
    const CountingLoop *last = &nest->loops[nest->depth - 1];
    Strings arrays = {0};
    bool can = tree_jump_from(&nest->source->tree, last->body) < 0 &&
               tree_is_pure(&nest->source->tree, last->to) &&
               find_written(nest, last->body, &arrays);
    for (int i = 0; i < nest->depth; i++)
        can = can && !mentions(nest->source, last->from, nest->loops[i].counter) &&
              !mentions(nest->source, last->to, nest->loops[i].counter);
    can = can && has_no_alias(program, nest, &arrays);
    strings_release(&arrays);
    return can;
}

int nest_depth(const ProgramEffects *program, const SourceFile *source, const Directive *kernel) {
    Nest nest = {source, kernel};
    int deepest = 1;
    for (int loop = kernel->statement;
         nest.depth < MOST_LOOPS && tree_counting(&source->tree, loop, &nest.loops[nest.depth]);) {
        loop = tree_unwrap(&source->tree, nest.loops[nest.depth++].body);
        deepest = nest.depth > 1 && can_collapse(program, &nest) ? nest.depth : deepest;
        if (source_lead(source, loop) != source->tree.nodes[loop].start)
            break;
    }
    return deepest;
}
