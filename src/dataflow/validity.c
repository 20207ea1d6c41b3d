#include "dataflow/validity.h"

#include "util/memory.h"

#include <stdlib.h>

BranchFacts validity_facts(Loads *loads, int point) {
    const ProgramPoint *points = loads->graph->points;
    BranchFacts facts = {0};
    while (points[point].predecessor_count == 1 && facts.count < MOST_FACTS) {
        const ProgramPoint *before = &points[points[point].predecessors[0]];
        if (before->kind == POINT_BRANCH)
            facts.items[facts.count++] =
                (BranchFact){.condition = loads_resolve(loads, before->value),
                             .holds = before->successors[0] == point};
        point = points[point].predecessors[0];
    }
    return facts;
}

static const BranchFact *fact_about(const BranchFacts *facts, int condition) {
    for (int i = 0; condition && i < facts->count; i++)
        if (facts->items[i].condition == condition)
            return &facts->items[i];
    return NULL;
}

static bool is_not_null(Terms *terms, int address, const BranchFacts *facts) {
    ValueTerm test = {.kind = TERM_COMPARE,
                      .a = address,
                      .b = term_constant(terms, 0),
                      .number = RELATION_LESS | RELATION_GREATER};
    const BranchFact *fact = fact_about(facts, term_make(terms, test));
    return fact && fact->holds;
}

bool validity_is_allocated(Loads *loads, int item, const BranchFacts *facts) {
    Graph *graph = loads->graph;
    Terms *terms = &graph->terms;
    int address = loads_address(loads, item);
    int size = loads_size(loads, item);
    int base = term_base(terms, address);
    ValueTerm allocation = terms->items[base];
    if (allocation.kind != TERM_ALLOCATION || !allocation.a || !size)
        return false;
    if (facts && allocation.point && !graph->points[allocation.point].certain &&
        !is_not_null(terms, base, facts))
        return false;
    int allocated = loads_resolve(loads, allocation.a);
    long long offset, bytes, limit;
    if (address == base && size == allocated)
        return true;
    return term_distance(terms, address, base, &offset) && term_is_constant(terms, size, &bytes) &&
           term_is_constant(terms, allocated, &limit) && offset >= 0 && bytes >= 0 &&
           offset + bytes <= limit;
}

// A walk takes only the edges that it cannot rule out, and a phi has the value that comes by those
// edges, as in sparse conditional constant propagation. Walks are repeated until no join gains an
// edge.
typedef struct {
    Loads *loads;
    const Graph *graph;
    const IntSet *items;
    const BranchFacts *facts;
    int start;
    Index edges;
    bool grown;
    int first_kernel; // the first that a walk has passed
    int changed;      // a directive that maps one of the objects under other terms
    // These are cleared after each walk.
    Index visited, phis;
    IntSet queue;
} AnticipationWalk;

static int evaluate(AnticipationWalk *walk, int term);

static int evaluate_phi(void *context, int unknown) {
    AnticipationWalk *walk = context;
    ValueTerm phi = walk->graph->terms.items[unknown];
    if (phi.kind != TERM_PHI)
        return unknown;
    int only = index_get(&walk->phis, graph_pair(unknown, 0));
    if (only >= 0)
        return only;
    // Until the phi is found to have one value, it stands for itself, which ends cycles.
    index_put(&walk->phis, graph_pair(unknown, 0), unknown);
    const ProgramPoint *label = &walk->graph->points[phi.point];
    for (int i = 0; i < label->predecessor_count; i++) {
        if (index_get(&walk->edges, graph_pair(label->predecessors[i], phi.point)) < 0)
            continue;
        int value = evaluate(walk, loads_incoming(walk->loads, unknown, label->predecessors[i]));
        if (!value || (only >= 0 && value != only && value != unknown))
            return unknown;
        if (value != unknown)
            only = value;
    }
    if (only < 0)
        only = unknown;
    index_put(&walk->phis, graph_pair(unknown, 0), only);
    return only;
}

static int evaluate(AnticipationWalk *walk, int term) {
    return term_replace(&walk->loads->graph->terms, loads_resolve(walk->loads, term), evaluate_phi,
                        walk);
}

static void take_edge(AnticipationWalk *walk, int from, int to) {
    if (index_get(&walk->edges, graph_pair(from, to)) < 0) {
        index_put(&walk->edges, graph_pair(from, to), 0);
        walk->grown |= walk->graph->points[to].predecessor_count > 1;
    }
    if (index_get(&walk->visited, graph_pair(to, 0)) < 0) {
        index_put(&walk->visited, graph_pair(to, 0), 0);
        *APPEND(walk->queue.items, walk->queue.count) = to;
    }
}

static bool maps_item(AnticipationWalk *walk, int begin, int item) {
    const ProgramPoint *points = walk->graph->points;
    int address = loads_address(walk->loads, item), size = loads_size(walk->loads, item);
    for (int i = 0; i < points[begin].item_count; i++) {
        int other = points[begin].items[i];
        if (!graph_meet(walk->graph, points[other].objects, points[item].objects))
            continue;
        if (address && size && evaluate(walk, points[other].address) == address &&
            evaluate(walk, points[other].size) == size)
            return true;
    }
    for (int i = 0; i < points[begin].item_count && !walk->changed; i++)
        if (graph_meet(walk->graph, points[points[begin].items[i]].objects, points[item].objects))
            walk->changed = begin;
    return false;
}

static bool maps_all(AnticipationWalk *walk, int begin) {
    const Probe *probe = graph_probe(walk->graph, begin);
    if (probe->added || probe->irregular || probe->kind > DIRECTIVE_ENTER)
        return false;
    for (int i = 0; i < walk->items->count; i++)
        if (!maps_item(walk, begin, walk->items->items[i]))
            return false;
    return true;
}

// Whether a point reads mapped memory that a kernel between the walk's start and the point writes.
static bool is_result_of_kernel(const AnticipationWalk *walk, int read) {
    const Graph *graph = walk->graph;
    if (!walk->first_kernel || graph->points[read].kind != POINT_READ)
        return false;
    const IntSet *objects = graph->points[read].objects;
    bool written = false, mapped = false;
    for (int i = 0; i < objects->count; i++) {
        if (objects->items[i] == OBJECT_NULL)
            continue;
        const IntSet *points = &graph->objects[objects->items[i]].points;
        for (int k = 0; k < points->count; k++) {
            const ProgramPoint *point = &graph->points[points->items[k]];
            written |= point->kind == POINT_WRITE && point->kernel >= walk->first_kernel &&
                       point->kernel < read;
            mapped |= point->kind == POINT_ITEM;
        }
    }
    return written && mapped;
}

static bool tests_result_of_kernel(const AnticipationWalk *walk, const ProgramPoint *branch) {
    IntSet reads = {0};
    bool tests = false;
    term_points(&walk->graph->terms, branch->value, &reads);
    for (int i = 0; i < reads.count; i++)
        tests |= is_result_of_kernel(walk, reads.items[i]);
    free(reads.items);
    return tests;
}

static void take_branch(AnticipationWalk *walk, int index) {
    const ProgramPoint *branch = &walk->graph->points[index];
    int condition = evaluate(walk, branch->value);
    const BranchFact *fact = fact_about(walk->facts, condition);
    long long constant;
    bool is_constant = term_is_constant(&walk->graph->terms, condition, &constant);
    for (int i = 0; i < branch->successor_count; i++) {
        bool holds = i == 0;
        if ((fact && fact->holds != holds) || (is_constant && (constant != 0) != holds))
            continue;
        if (walk->graph->points[branch->successors[i]].goes_on ||
            !tests_result_of_kernel(walk, branch))
            take_edge(walk, index, branch->successors[i]);
    }
}

// Returns false if the path ends, or loops back to before the start, without mapping the items.
static bool visit_point(AnticipationWalk *walk, int index) {
    const ProgramPoint *point = &walk->graph->points[index];
    if (point->order < walk->graph->points[walk->start].order || point->kind == POINT_NONLOCAL ||
        point->kind == POINT_RETURN || point->kind == POINT_EXIT)
        return false;
    if (point->kind == POINT_BEGIN && maps_all(walk, index))
        return true;
    if (point->kind == POINT_BRANCH) {
        take_branch(walk, index);
    } else if (point->kind == POINT_BEGIN && point->partner &&
               graph_probe(walk->graph, index)->kind == DIRECTIVE_KERNEL) {
        if (!walk->first_kernel)
            walk->first_kernel = index;
        take_edge(walk, index, point->partner);
    } else {
        for (int i = 0; i < point->successor_count; i++)
            take_edge(walk, index, point->successors[i]);
    }
    return true;
}

// Returns 0 if every path maps the items. Otherwise returns the point to report: the exit that a
// path reaches, or else the first branch of the user's, or else the point at which the path fails.
static int walk_once(AnticipationWalk *walk) {
    int missed = 0, branch = 0;
    *APPEND(walk->queue.items, walk->queue.count) = walk->start;
    for (int next = 0; !missed && next < walk->queue.count; next++) {
        int index = walk->queue.items[next];
        const ProgramPoint *point = &walk->graph->points[index];
        if (!branch && point->kind == POINT_BRANCH && !point->omitted)
            branch = index;
        if (!visit_point(walk, index))
            missed = index;
    }
    index_release(&walk->visited);
    index_release(&walk->phis);
    free(walk->queue.items);
    walk->queue = (IntSet){0};
    if (missed && branch && walk->graph->points[missed].kind != POINT_EXIT)
        return branch;
    return missed;
}

Failure validity_anticipate(Loads *loads, const IntSet *items, const BranchFacts *facts) {
    AnticipationWalk walk = {.loads = loads,
                             .graph = loads->graph,
                             .items = items,
                             .facts = facts,
                             .start = loads->graph->points[items->items[0]].partner};
    int missed;
    do {
        walk.grown = false;
        missed = walk_once(&walk);
    } while (!missed && walk.grown);
    index_release(&walk.edges);
    if (!missed)
        return (Failure){0};
    if (walk.changed)
        return (Failure){.refusal = REFUSAL_CHANGED, .point = walk.changed};
    return (Failure){.refusal = REFUSAL_INVALID, .point = missed};
}
