#include "dataflow/loads.h"

#include "util/memory.h"

#include <stdlib.h>

enum { MOST_DEPTH = 300 };

// A range of `size` bytes at one address.
typedef struct MemoryCell {
    int address;
    long long size;
    const IntSet *objects;
    FieldId member;
    IntSet writers; // the points after which the cell may hold something else
    bool ready;     // `writers` is complete
} MemoryCell;

void loads_init(Loads *loads, Graph *graph) {
    *loads = (Loads){.graph = graph, .links = memory_new((size_t)graph->count, sizeof(int))};
}

void loads_release(Loads *loads) {
    for (int i = 0; i < loads->cell_count; i++)
        free(loads->cells[i].writers.items);
    free(loads->cells);
    free(loads->links);
    index_release(&loads->cells_by_key);
    index_release(&loads->versions);
    index_release(&loads->resolved);
}

int loads_address(Loads *loads, int point) {
    return loads_resolve(loads, loads->graph->points[point].address);
}

int loads_size(Loads *loads, int point) {
    return loads_resolve(loads, loads->graph->points[point].size);
}

static int object_at(const Terms *terms, int address) {
    const ValueTerm *base = &terms->items[term_base(terms, address)];
    return base->kind == TERM_ALLOCATION ? (int)base->number : -1;
}

int loads_object(Loads *loads, int point) {
    int address = loads_address(loads, point);
    return object_at(&loads->graph->terms, address);
}

bool loads_may_touch(Loads *loads, int point, int object) {
    if (!graph_includes(loads->graph, loads->graph->points[point].objects, object))
        return false;
    int own = loads_object(loads, point);
    return own < 0 || graph_includes(loads->graph, &(IntSet){&own, 1}, object);
}

static bool may_write(Loads *loads, int index, const MemoryCell *cell) {
    const Graph *graph = loads->graph;
    const ProgramPoint *point = &graph->points[index];
    if (point->kind == POINT_CALL)
        return graph_meet(graph, &point->summary->written, cell->objects);
    if (point->kind != POINT_WRITE || !field_ids_overlap(point->member, cell->member))
        return false;
    int address = loads_address(loads, index), bytes = loads_size(loads, index);
    int own = object_at(&graph->terms, address), other = object_at(&graph->terms, cell->address);
    long long distance, size;
    if (own >= 0 && other >= 0 && own != other)
        return false;
    if (!term_distance(&graph->terms, address, cell->address, &distance))
        return true;
    return distance < cell->size &&
           (!term_is_constant(&graph->terms, bytes, &size) || distance + size > 0);
}

// Returns the point at which an item's copy from the device may change the host's memory, or 0. The
// end of a region changes it only if a kernel writes the cell, or the host does within the region.
static int copy_back_of(const Graph *graph, int item, const IntSet *writers) {
    const Probe *probe = graph_probe(graph, item);
    int begin = graph->points[item].partner, end = graph->points[begin].partner;
    if (probe->added || !(probe->type & MAP_FROM))
        return 0;
    if (!end)
        return begin;
    for (int i = 0; i < writers->count; i++)
        if (graph->points[writers->items[i]].kernel ||
            (begin < writers->items[i] && writers->items[i] < end))
            return end;
    return 0;
}

static IntSet find_writers(Loads *loads, const MemoryCell *cell) {
    const Graph *graph = loads->graph;
    IntSet points = {0}, stores = {0}, writers = {0};
    for (int i = 0; i < cell->objects->count; i++)
        graph_points_on(graph, cell->objects->items[i], &points);
    for (int i = 0; i < points.count; i++)
        if (may_write(loads, points.items[i], cell))
            *APPEND(stores.items, stores.count) = points.items[i];
    int_set_add(&writers, &stores);
    // A store in a construct may go to a private copy, so the cell is unknown after the construct.
    for (int i = 0; i < stores.count; i++)
        int_set_put(&writers, graph->points[stores.items[i]].construct_end);
    for (int i = 0; i < points.count; i++)
        if (graph->points[points.items[i]].kind == POINT_ITEM)
            int_set_put(&writers, copy_back_of(graph, points.items[i], &stores));
    // After an unknown of the address is defined again, the same term is another address.
    term_points(&graph->terms, cell->address, &writers);
    free(stores.items);
    free(points.items);
    return writers;
}

// Returns the cell's index, or -1 if the search for its writers has led back to the cell itself.
static int find_cell(Loads *loads, MemoryCell cell) {
    Hash key = graph_pair(cell.address, (int)cell.size);
    int index = index_get(&loads->cells_by_key, key);
    if (index >= 0)
        return loads->cells[index].ready ? index : -1;
    index = loads->cell_count;
    index_put(&loads->cells_by_key, key, index);
    *APPEND(loads->cells, loads->cell_count) = cell;
    cell.writers = find_writers(loads, &cell);
    cell.ready = true;
    loads->cells[index] = cell;
    return index;
}

// `links` is a union-find forest. The root of a point's tree is the version of the cell after it.
static int follow(int *links, int point) {
    while (links[point] != point) {
        links[point] = links[links[point]];
        point = links[point];
    }
    return point;
}

static bool visit(Loads *loads, int point) {
    Graph *graph = loads->graph;
    if (graph->stamps[point] == graph->stamp)
        return false;
    graph->stamps[point] = graph->stamp;
    loads->links[point] = point;
    return true;
}

// Links each point on the way back from `start` to its predecessor, and lists the joins. The
// search stops at writers, and at joins whose version an earlier search has found.
static void search_back(Loads *loads, int cell, int start, IntSet *joins) {
    Graph *graph = loads->graph;
    const IntSet *writers = &loads->cells[cell].writers;
    IntSet stack = {0};
    graph->stamp++;
    for (int i = 0; i < writers->count; i++)
        visit(loads, writers->items[i]);
    if (visit(loads, start))
        *APPEND(stack.items, stack.count) = start;
    for (int next = 0; next < stack.count; next++) {
        int index = stack.items[next];
        const ProgramPoint *point = &graph->points[index];
        int known = -1;
        if (point->predecessor_count > 1)
            known = index_get(&loads->versions, graph_pair(cell, index));
        if (known >= 0) {
            visit(loads, known);
            loads->links[index] = known;
            continue;
        }
        if (point->predecessor_count == 1)
            loads->links[index] = point->predecessors[0];
        else if (point->predecessor_count)
            *APPEND(joins->items, joins->count) = index;
        for (int i = 0; i < point->predecessor_count; i++)
            if (visit(loads, point->predecessors[i]))
                *APPEND(stack.items, stack.count) = point->predecessors[i];
    }
    free(stack.items);
}

static bool remove_if_trivial(Loads *loads, int join) {
    const ProgramPoint *point = &loads->graph->points[join];
    int only = 0;
    for (int i = 0; i < point->predecessor_count; i++) {
        int version = follow(loads->links, point->predecessors[i]);
        if (version == join)
            continue;
        if (only && version != only)
            return false;
        only = version;
    }
    if (!only)
        return false;
    loads->links[join] = only;
    return true;
}

// A loop with two entries has phis that refer to each other, though only one value comes in.
static bool remove_if_cyclic(Loads *loads, const Index *open, int join) {
    const ProgramPoint *points = loads->graph->points;
    IntSet cycle = {0};
    Index seen = {0};
    int only = 0;
    bool redundant = true;
    *APPEND(cycle.items, cycle.count) = join;
    index_put(&seen, graph_pair(join, 0), 0);
    for (int next = 0; redundant && next < cycle.count; next++) {
        const ProgramPoint *point = &points[cycle.items[next]];
        for (int i = 0; redundant && i < point->predecessor_count; i++) {
            int version = follow(loads->links, point->predecessors[i]);
            if (version == only || index_get(&seen, graph_pair(version, 0)) >= 0)
                continue;
            bool is_later_phi = index_get(open, graph_pair(version, 0)) >= 0 &&
                                points[version].order > points[join].order;
            index_put(&seen, graph_pair(version, 0), 0);
            if (is_later_phi)
                *APPEND(cycle.items, cycle.count) = version;
            else if (only)
                redundant = false;
            else
                only = version;
        }
    }
    for (int i = 0; redundant && only && i < cycle.count; i++)
        loads->links[cycle.items[i]] = only;
    index_release(&seen);
    free(cycle.items);
    return redundant && only;
}

static bool remove_phis(Loads *loads, const IntSet *joins, bool in_cycles) {
    Index open = {0};
    bool removed = false;
    for (int i = 0; in_cycles && i < joins->count; i++)
        index_put(&open, graph_pair(joins->items[i], 0), 0);
    for (int i = joins->count - 1; i >= 0; i--) {
        int join = joins->items[i];
        if (loads->links[join] == join)
            removed |=
                in_cycles ? remove_if_cyclic(loads, &open, join) : remove_if_trivial(loads, join);
    }
    index_release(&open);
    return removed;
}

// Returns the writer, join or entry that decides what a cell holds after a point. Each join starts
// as a phi, and those with one value are removed (Aycock and Horspool, 2000).
static int version_after(Loads *loads, int cell, int point) {
    IntSet joins = {0};
    search_back(loads, cell, point, &joins);
    while (remove_phis(loads, &joins, false) || remove_phis(loads, &joins, true))
        continue;
    for (int i = 0; i < joins.count; i++)
        index_put(&loads->versions, graph_pair(cell, joins.items[i]),
                  follow(loads->links, joins.items[i]));
    free(joins.items);
    return follow(loads->links, point);
}

static int content_after(Loads *loads, int cell, int point);

// Returns what a write leaves in the cell, or 0 if that is not known. A memcpy leaves what the
// matching part of its source held.
static int stored_by(Loads *loads, int write, MemoryCell cell) {
    Terms *terms = &loads->graph->terms;
    const ProgramPoint *point = &loads->graph->points[write];
    long long offset, size;
    int address = loads_address(loads, write), bytes = loads_size(loads, write);
    if (!term_distance(terms, cell.address, address, &offset) ||
        !term_is_constant(terms, bytes, &size))
        return 0;
    if (!point->source)
        return offset == 0 && size == cell.size ? loads_resolve(loads, point->value) : 0;
    int from = loads_address(loads, point->source);
    MemoryCell origin = {.address = term_add(terms, from, term_constant(terms, offset)),
                         .size = cell.size,
                         .objects = loads->graph->points[point->source].objects,
                         .member = cell.member};
    if (!from || offset < 0 || offset + cell.size > size)
        return 0;
    int index = find_cell(loads, origin);
    return index < 0 ? 0 : content_after(loads, index, point->predecessors[0]);
}

static int content_after(Loads *loads, int cell, int point) {
    Graph *graph = loads->graph;
    int version = version_after(loads, cell, point);
    int stored = 0;
    if (graph->points[version].kind == POINT_WRITE && loads->depth < MOST_DEPTH) {
        loads->depth++;
        stored = stored_by(loads, version, loads->cells[cell]);
        loads->depth--;
    }
    if (stored && graph->terms.items[stored].size <= GREATEST_TERM)
        return stored;
    bool is_phi = graph->points[version].predecessor_count > 1 &&
                  !int_set_has(&loads->cells[cell].writers, version);
    return term_make(&graph->terms, (ValueTerm){.kind = is_phi ? TERM_PHI : TERM_UNKNOWN,
                                                .number = -1 - cell,
                                                .point = version});
}

static int resolve_load(void *context, int unknown) {
    Loads *loads = context;
    Graph *graph = loads->graph;
    ValueTerm load = graph->terms.items[unknown];
    if (load.kind != TERM_LOAD)
        return unknown;
    int result = index_get(&loads->resolved, graph_pair(unknown, 0));
    if (result >= 0)
        return result;
    // An unknown stands for the load while it is being resolved, and if it cannot be resolved.
    result = term_make(&graph->terms, (ValueTerm){.kind = TERM_UNKNOWN, .point = load.point});
    const ProgramPoint *point = &graph->points[load.point];
    if (loads->depth >= MOST_DEPTH || !point->order)
        return result;
    index_put(&loads->resolved, graph_pair(unknown, 0), result);
    loads->depth++;
    MemoryCell cell = {.address = loads_address(loads, load.point),
                       .objects = point->objects,
                       .member = point->member};
    term_is_constant(&graph->terms, point->size, &cell.size);
    int index = cell.address ? find_cell(loads, cell) : -1;
    if (index >= 0)
        result = content_after(loads, index, point->predecessors[0]);
    loads->depth--;
    index_put(&loads->resolved, graph_pair(unknown, 0), result);
    return result;
}

int loads_resolve(Loads *loads, int term) {
    return term_replace(&loads->graph->terms, term, resolve_load, loads);
}

// The phi of a cell has the number -1 - cell; LLVM's own phis have numbers from 0 up.
int loads_incoming(Loads *loads, int phi, int predecessor) {
    long long number = loads->graph->terms.items[phi].number;
    if (number < 0)
        return content_after(loads, (int)(-1 - number), predecessor);
    int term = index_get(&loads->graph->incoming, graph_pair(phi, predecessor));
    return term < 0 ? 0 : loads_resolve(loads, term);
}
