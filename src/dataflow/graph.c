#include "dataflow/graph.h"

#include "util/memory.h"

#include <stdlib.h>

static const IntSet no_objects;

void graph_init(Graph *graph, Probe *probes, int probe_count) {
    *graph = (Graph){.probes = probes, .probe_count = probe_count};
    graph_add(graph, (ProgramPoint){0});
    term_constant(&graph->terms, 0);
}

int graph_add(Graph *graph, ProgramPoint point) {
    if (!point.objects)
        point.objects = &no_objects;
    *APPEND(graph->points, graph->count) = point;
    return graph->count - 1;
}

void graph_link(Graph *graph, int from, int to) {
    if (from && to)
        *APPEND(graph->points[from].successors, graph->points[from].successor_count) = to;
}

// The search has a stack of its own, since a path may be as long as the program.
static void number_points(Graph *graph) {
    int *stack = memory_new((size_t)graph->count, sizeof *stack);
    // For each point, 1 plus the number of edges followed from it; 0 until the point is reached.
    int *taken = memory_new((size_t)graph->count, sizeof *taken);
    int order = graph->count, depth = 0;
    for (int i = 0; i < graph->root_count; i++) {
        stack[depth++] = graph->roots[i].entry;
        taken[graph->roots[i].entry] = 1;
    }
    while (depth > 0) {
        int from = stack[depth - 1];
        ProgramPoint *point = &graph->points[from];
        if (taken[from] > point->successor_count) {
            point->order = order--;
            depth--;
            continue;
        }
        int to = point->successors[taken[from]++ - 1];
        *APPEND(graph->points[to].predecessors, graph->points[to].predecessor_count) = from;
        if (!taken[to]) {
            stack[depth++] = to;
            taken[to] = 1;
        }
    }
    free(taken);
    free(stack);
}

// Points are added in source order, with a callee's points in the place of its call. A construct is
// therefore a range of indices, and an outer construct is marked before an inner one.
static void mark_construct(Graph *graph, int begin) {
    const Probe *probe = graph_probe(graph, begin);
    if (probe->kind == DIRECTIVE_DATA)
        return;
    int end = graph->points[begin].partner;
    for (int i = begin + 1; i < end; i++) {
        ProgramPoint *point = &graph->points[i];
        if (!point->construct_end)
            point->construct_end = end;
        if (!point->kernel && probe->kind == DIRECTIVE_KERNEL)
            point->kernel = begin;
        point->threaded = true;
        point->deferred |= probe->deferred;
    }
}

static bool is_mapping(const Graph *graph, int index) {
    const ProgramPoint *point = &graph->points[index];
    if (point->kind == POINT_BEGIN || point->kind == POINT_END)
        return graph_probe(graph, index)->kind != DIRECTIVE_HOST;
    return point->summary && point->summary->mapped.count;
}

// Solves `maps_later` and `goes_on` backwards. The caller of any root but main may map.
static void look_ahead(Graph *graph) {
    for (bool grown = true; grown;) {
        grown = false;
        for (int i = graph->count - 1; i > 0; i--) {
            ProgramPoint *point = &graph->points[i];
            bool maps = is_mapping(graph, i), goes_on = point->kind == POINT_RETURN;
            for (int k = 0; k < point->successor_count; k++) {
                maps |= graph->points[point->successors[k]].maps_later;
                goes_on |= graph->points[point->successors[k]].goes_on;
            }
            maps |= point->kind == POINT_RETURN && !graph->roots[point->root].is_main;
            grown |= maps != point->maps_later || (goes_on || maps) != point->goes_on;
            point->maps_later = maps;
            point->goes_on = goes_on || maps;
        }
    }
}

void graph_finish(Graph *graph) {
    graph->stamps = memory_new((size_t)graph->count, sizeof *graph->stamps);
    number_points(graph);
    for (int i = 1; i < graph->count; i++) {
        const ProgramPoint *point = &graph->points[i];
        if (!point->order)
            continue;
        if (point->kind == POINT_BEGIN)
            mark_construct(graph, i);
        if (point->kind == POINT_NONLOCAL)
            int_set_put(&graph->nonlocals, i);
        if (point->kind == POINT_RETURN)
            int_set_put(&graph->returns, i);
        for (int k = 0; k < point->objects->count; k++) {
            IntSet *points = &graph->objects[point->objects->items[k]].points;
            *APPEND(points->items, points->count) = i;
        }
    }
    look_ahead(graph);
}

void graph_release(Graph *graph) {
    for (int i = 0; i < graph->count; i++) {
        free(graph->points[i].successors);
        free(graph->points[i].predecessors);
        free(graph->points[i].items);
    }
    for (int i = 0; i < graph->object_count; i++)
        free(graph->objects[i].points.items);
    for (int i = 0; i < graph->summary_count; i++) {
        free(graph->summaries[i].touched.items);
        free(graph->summaries[i].written.items);
        free(graph->summaries[i].mapped.items);
    }
    free(graph->points);
    free(graph->roots);
    free(graph->objects);
    free(graph->summaries);
    free(graph->nonlocals.items);
    free(graph->returns.items);
    free(graph->stamps);
    terms_release(&graph->terms);
    index_release(&graph->incoming);
    strings_release(&graph->files);
}

Hash graph_pair(int a, int b) {
    return hash_number((Hash)a, (uint64_t)b);
}

Probe *graph_probe(const Graph *graph, int point) {
    return &graph->probes[graph->points[point].probe];
}

bool graph_includes(const Graph *graph, const IntSet *objects, int object) {
    if (object == OBJECT_NULL)
        return false;
    bool escaped = graph->objects[object].escaped;
    for (int i = 0; i < objects->count; i++) {
        int other = objects->items[i];
        if (other == object || (other == OBJECT_OUTSIDE && escaped) ||
            (object == OBJECT_OUTSIDE && graph->objects[other].escaped))
            return true;
    }
    return false;
}

bool graph_meet(const Graph *graph, const IntSet *a, const IntSet *b) {
    for (int i = 0; i < b->count; i++)
        if (graph_includes(graph, a, b->items[i]))
            return true;
    return false;
}

void graph_points_on(const Graph *graph, int object, IntSet *points) {
    if (object != OBJECT_NULL)
        int_set_add(points, &graph->objects[object].points);
    if (graph->objects[object].escaped)
        int_set_add(points, &graph->objects[OBJECT_OUTSIDE].points);
    for (int i = 0; object == OBJECT_OUTSIDE && i < graph->object_count; i++)
        if (graph->objects[i].escaped)
            int_set_add(points, &graph->objects[i].points);
}
