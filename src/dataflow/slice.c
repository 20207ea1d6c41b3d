#include "dataflow/slice.h"

#include "util/memory.h"

#include <stdlib.h>

// How often a key is taken back through a phi, and how many tests of an `if` clause are followed.
enum { MOST_TRANSLATIONS = 4, MOST_TESTS = 4 };

SliceStep *slice_step(const Slice *slice, int point) {
    int index = index_get(&slice->by_point, graph_pair(point, 0));
    return index < 0 ? NULL : &slice->steps[index];
}

static SliceStep *add_step(Slice *slice, int point) {
    if (!slice_step(slice, point)) {
        index_put(&slice->by_point, graph_pair(point, 0), slice->count);
        *APPEND(slice->steps, slice->count) = (SliceStep){.point = point, .key = -1};
    }
    return slice_step(slice, point);
}

static void refuse(Slice *slice, Failure failure) {
    if (!slice->failure.refusal)
        slice->failure = failure;
}

static int find_key(const Slice *slice, SliceKey key) {
    for (int i = 0; i < slice->key_count; i++)
        if (slice->keys[i].address == key.address && slice->keys[i].size == key.size)
            return i;
    return -1;
}

// Returns the key's index, or -1 if the key has no address or there is no room.
static int add_key(Slice *slice, SliceKey key) {
    if (key.address && find_key(slice, key) < 0 && slice->key_count < MOST_KEYS)
        slice->keys[slice->key_count++] = key;
    return find_key(slice, key);
}

static SliceKey key_at(const Slice *slice, int point) {
    int address = loads_address(slice->loads, point);
    return (SliceKey){.address = address, .size = loads_size(slice->loads, point)};
}

static void add_item(Slice *slice, int item) {
    const ProgramPoint *points = slice->graph->points;
    const Probe *probe = graph_probe(slice->graph, item);
    int begin = points[item].partner, end = points[begin].partner;
    if (!begin || (probe->added && probe->proposal != slice->proposal))
        return;
    SliceKey key = key_at(slice, item);
    int index = key.size ? add_key(slice, key) : -1;
    add_step(slice, item)->key = index;
    int_set_put(&add_step(slice, begin)->items, item);
    if (end)
        int_set_put(&add_step(slice, end)->items, item);
    if (index < 0)
        refuse(slice, (Failure){.refusal = REFUSAL_TOO_COMPLEX, .point = item});
    if (probe->deferred || points[item].deferred)
        refuse(slice, (Failure){.refusal = REFUSAL_DEFERRED, .point = item});
    if (!probe->added && probe->kind <= DIRECTIVE_DATA && !end)
        refuse(slice, (Failure){.refusal = REFUSAL_IRREGULAR, .point = item});
}

// Finds the kernel's items whose pointer an access goes through. Two arrays in one allocation have
// the same base, so offsets are stripped one at a time, and the first pointer that matches counts.
static void find_items_accessed(const Slice *slice, SliceStep *step) {
    const Terms *terms = &slice->graph->terms;
    const ProgramPoint *kernel = &slice->graph->points[slice->graph->points[step->point].kernel];
    int pointer = loads_address(slice->loads, step->point);
    while (pointer && !step->through_item) {
        bool is_base = terms->items[pointer].kind != TERM_ADD;
        for (int i = 0; i < kernel->item_count; i++) {
            int address = loads_address(slice->loads, kernel->items[i]);
            const SliceStep *item = slice_step(slice, kernel->items[i]);
            if (pointer != (is_base ? term_base(terms, address) : address))
                continue;
            step->through_item = true;
            if (item && item->key >= 0)
                step->through |= 1U << item->key;
        }
        pointer = is_base ? 0 : terms->items[pointer].a;
    }
}

static void add_access(Slice *slice, int index) {
    const ProgramPoint *point = &slice->graph->points[index];
    SliceKey key = key_at(slice, index);

    SliceStep *step = add_step(slice, index);
    step->key = key.size ? find_key(slice, key) : -1;
    step->touches = true;
    find_items_accessed(slice, step);
    step->of_latest = loads_object(slice->loads, index) == slice->object;
    if (point->kind == POINT_HAZARD)
        refuse(slice, (Failure){.refusal = REFUSAL_OMITTED, .point = index});
    else if (point->deferred)
        refuse(slice, (Failure){.refusal = REFUSAL_DEFERRED, .point = index});
}

// Follows the tests that lead to an added directive, which are those of its `if` clause.
static void add_tests(Slice *slice, int begin) {
    BranchFacts facts = validity_facts(slice->loads, begin);
    const ProgramPoint *points = slice->graph->points;
    for (int point = begin, test = 0; test < facts.count && test < MOST_TESTS;) {
        point = points[point].predecessors[0];
        if (points[point].kind != POINT_BRANCH)
            continue;
        int key = add_key(slice, (SliceKey){.address = facts.items[test].condition});
        test++;
        add_step(slice, point)->key = key;
    }
}

// Follows the branches that repeat those tests. The program's own test lies within the statement
// after the update, so the search need not go far.
static void add_next_tests(Slice *slice, int begin) {
    const Graph *graph = slice->graph;
    enum { FARTHEST = 2000 };
    for (int i = begin; i < graph->count && i < begin + FARTHEST; i++) {
        const ProgramPoint *point = &graph->points[i];
        if (point->kind != POINT_BRANCH || !point->order || point->kernel)
            continue;
        int key = find_key(slice, (SliceKey){.address = loads_resolve(slice->loads, point->value)});
        if (key >= 0)
            add_step(slice, i)->key = key;
    }
}

static void check_validity(Slice *slice, SliceStep *step) {
    BranchFacts facts = validity_facts(slice->loads, step->point);
    const IntSet *items = &step->items;
    Failure failure = validity_anticipate(slice->loads, items, &facts);
    step->anticipated = !failure.refusal;
    if (items->count > 1 || !validity_is_allocated(slice->loads, items->items[0], &facts))
        refuse(slice, failure);
}

static void examine_added(Slice *slice, int begin) {
    const Probe *probe = graph_probe(slice->graph, begin);
    if (probe->kind <= DIRECTIVE_ENTER && !slice->failure.refusal)
        check_validity(slice, slice_step(slice, begin));
    if (probe->correlated) {
        add_tests(slice, begin);
        add_next_tests(slice, begin);
    }
}

typedef struct {
    Loads *loads;
    int label, predecessor;
} IncomingEdge;

static int term_before(void *context, int unknown) {
    const IncomingEdge *edge = context;
    const ValueTerm *term = &edge->loads->graph->terms.items[unknown];
    if (term->point != edge->label)
        return unknown;
    return term->kind == TERM_PHI ? loads_incoming(edge->loads, unknown, edge->predecessor) : 0;
}

static Hash translation_key(int label, int predecessor, int key) {
    return hash_number(graph_pair(label, predecessor), (uint64_t)key);
}

static void translate(Slice *slice, int label, int key, bool may_add) {
    const ProgramPoint *point = &slice->graph->points[label];
    if (point->predecessor_count <= 1 || !slice->keys[key].size)
        return;
    Terms *terms = &slice->graph->terms;
    for (int i = 0; i < point->predecessor_count; i++) {
        IncomingEdge edge = {
            .loads = slice->loads, .label = label, .predecessor = point->predecessors[i]};
        SliceKey before;
        before.address = term_replace(terms, slice->keys[key].address, term_before, &edge);
        before.size = term_replace(terms, slice->keys[key].size, term_before, &edge);
        if (!before.address || !before.size)
            continue;
        index_put(&slice->translations, translation_key(label, edge.predecessor, key),
                  may_add ? add_key(slice, before) : find_key(slice, before));
        add_step(slice, edge.predecessor);
    }
}

// Adds the points that kill each key. Translating a key through a phi appends new keys, which the
// loop reaches in turn; `depth` counts those generations.
static void add_definitions(Slice *slice) {
    int depth = 0, known = slice->key_count;
    for (int key = 0; key < slice->key_count; key++) {
        if (key == known) {
            depth++;
            known = slice->key_count;
        }
        IntSet points = {0};
        term_points(&slice->graph->terms, slice->keys[key].address, &points);
        term_points(&slice->graph->terms, slice->keys[key].size, &points);
        for (int i = 0; i < points.count; i++) {
            add_step(slice, points.items[i])->killed |= 1U << key;
            translate(slice, points.items[i], key, depth < MOST_TRANSLATIONS);
        }
        free(points.items);
    }
}

void slice_make(Slice *slice, Loads *loads, int object, int proposal) {
    Graph *graph = loads->graph;
    *slice = (Slice){.loads = loads, .graph = graph, .object = object, .proposal = proposal};
    IntSet points = {0};
    graph_points_on(graph, object, &points);
    for (int i = 0; i < points.count; i++)
        if (graph->points[points.items[i]].kind == POINT_ITEM)
            add_item(slice, points.items[i]);
    for (int i = 0, count = slice->count; i < count; i++) {
        int point = slice->steps[i].point;
        if (graph->points[point].kind == POINT_BEGIN && graph_probe(graph, point)->added)
            examine_added(slice, point);
    }
    for (int i = 0; i < points.count && !slice->failure.refusal; i++)
        if (graph->points[points.items[i]].kind != POINT_ITEM &&
            loads_may_touch(loads, points.items[i], object))
            add_access(slice, points.items[i]);
    free(points.items);
    add_definitions(slice);
    for (int i = 0; i < graph->nonlocals.count; i++)
        add_step(slice, graph->nonlocals.items[i]);
    for (int i = 0; i < graph->returns.count; i++)
        add_step(slice, graph->returns.items[i]);
    for (int i = 0; i < graph->root_count; i++)
        add_step(slice, graph->roots[i].entry);
}

void slice_release(Slice *slice) {
    for (SliceStep *step = slice->steps; step < slice->steps + slice->count; step++) {
        for (int i = 0; step->next && i < slice->graph->points[step->point].successor_count; i++)
            free(step->next[i].items);
        free(step->next);
        free(step->items.items);
    }
    free(slice->steps);
    index_release(&slice->by_point);
    index_release(&slice->translations);
}

static void find_steps(Slice *slice, int start, IntSet *steps) {
    Graph *graph = slice->graph;
    IntSet queue = {0};
    graph->stamp++;
    graph->stamps[start] = graph->stamp;
    *APPEND(queue.items, queue.count) = start;
    for (int next = 0; next < queue.count; next++) {
        const ProgramPoint *point = &graph->points[queue.items[next]];
        const SliceStep *step = slice_step(slice, queue.items[next]);
        if (step) {
            int_set_put(steps, (int)(step - slice->steps));
            continue;
        }
        for (int i = 0; i < point->successor_count; i++) {
            if (graph->stamps[point->successors[i]] != graph->stamp)
                *APPEND(queue.items, queue.count) = point->successors[i];
            graph->stamps[point->successors[i]] = graph->stamp;
        }
    }
    free(queue.items);
}

const IntSet *slice_next(Slice *slice, SliceStep *step, int successor) {
    const ProgramPoint *point = &slice->graph->points[step->point];
    if (!step->next) {
        step->next = memory_new((size_t)point->successor_count, sizeof *step->next);
        for (int i = 0; i < point->successor_count; i++)
            find_steps(slice, point->successors[i], &step->next[i]);
    }
    return &step->next[successor];
}

int slice_translate(const Slice *slice, int label, int predecessor, int key) {
    return index_get(&slice->translations, translation_key(label, predecessor, key));
}
