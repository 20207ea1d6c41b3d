#include "dataflow/proof.h"

#include "dataflow/coherence.h"
#include "util/memory.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    Graph *graph;
    Loads loads;
    IntSet *points;  // for each probe, its items
    IntSet *objects; // for each plan, the objects of its accepted proposals
    int plan_count;
    // The current proposal.
    int proposal;
    IntSet probes, own_objects;
    Slice *slices; // one for each of `own_objects`, made when first needed
} Proof;

static void add_objects(Proof *proof, int probe, IntSet *objects) {
    for (int i = 0; i < proof->points[probe].count; i++) {
        int item = proof->points[probe].items[i];
        int known = loads_object(&proof->loads, item);
        const IntSet *all = known < 0 ? proof->graph->points[item].objects : &(IntSet){&known, 1};
        for (int k = 0; k < all->count; k++)
            if (all->items[k] != OBJECT_NULL)
                int_set_put(objects, all->items[k]);
    }
}

// An update of an element is proposed for each subscript in a statement, of whichever array. Such
// probes therefore do not choose the objects, and an update of other objects is dropped.
static void find_objects(Proof *proof) {
    Probe *probes = proof->graph->probes;
    for (int i = 0; i < proof->probes.count; i++)
        if (!probes[proof->probes.items[i]].element)
            add_objects(proof, proof->probes.items[i], &proof->own_objects);
    for (int i = 0; i < proof->probes.count; i++) {
        IntSet objects = {0};
        add_objects(proof, proof->probes.items[i], &objects);
        if (graph_meet(proof->graph, &objects, &proof->own_objects))
            int_set_add(&proof->own_objects, &objects);
        else if (probes[proof->probes.items[i]].kind == DIRECTIVE_UPDATE)
            probes[proof->probes.items[i]].needed = MAP_ALLOC;
        free(objects.items);
    }
}

// Checks those of the proposal's objects that the set may include.
static Failure check(Proof *proof, const IntSet *objects) {
    Failure failure = {0};
    for (int i = 0; !failure.refusal && i < proof->own_objects.count; i++) {
        Slice *slice = &proof->slices[i];
        if (!graph_includes(proof->graph, objects, proof->own_objects.items[i]))
            continue;
        if (!slice->graph)
            slice_make(slice, &proof->loads, proof->own_objects.items[i], proof->proposal);
        failure = coherence_check(slice);
    }
    return failure;
}

static bool drop_invalid(Proof *proof, Failure failure) {
    Probe *probe = graph_probe(proof->graph, failure.point);
    if (failure.refusal != REFUSAL_INVALID ||
        proof->graph->points[failure.point].kind != POINT_ITEM || probe->kind != DIRECTIVE_UPDATE)
        return false;
    probe->needed = MAP_ALLOC;
    return true;
}

static bool drop_finer(Proof *proof) {
    bool dropped = false;
    for (int i = 0; i < proof->probes.count; i++) {
        Probe *probe = &proof->graph->probes[proof->probes.items[i]];
        if (probe->finer && probe->needed != MAP_ALLOC) {
            probe->needed = MAP_ALLOC;
            dropped = true;
        }
    }
    return dropped;
}

// An update that breaks the rule may be needless, so a failed check is repeated without it.
static Failure check_all(Proof *proof) {
    for (;;) {
        Failure failure = check(proof, &proof->own_objects);
        if (!failure.refusal)
            return failure;
        if (drop_invalid(proof, failure))
            continue;
        if (!drop_finer(proof))
            return failure;
    }
}

// Removes one direction of copy from the chosen probes, and restores it if the rule then fails.
static void try_without(Proof *proof, const IntSet *chosen, MapType copy) {
    Probe *probes = proof->graph->probes;
    IntSet changed = {0}, objects = {0};
    for (int i = 0; i < chosen->count; i++) {
        if (!(probes[chosen->items[i]].needed & copy))
            continue;
        probes[chosen->items[i]].needed ^= copy;
        int_set_put(&changed, chosen->items[i]);
        add_objects(proof, chosen->items[i], &objects);
    }
    if (check(proof, &objects).refusal)
        for (int i = 0; i < changed.count; i++)
            probes[changed.items[i]].needed |= copy;
    free(objects.items);
    free(changed.items);
}

// Two pointers that are swapped can lose a copy only together.
static void weaken_together(Proof *proof, MapType copy) {
    IntSet maps = {0};
    for (int i = 0; i < proof->probes.count; i++)
        if (proof->graph->probes[proof->probes.items[i]].kind != DIRECTIVE_UPDATE)
            int_set_put(&maps, proof->probes.items[i]);
    try_without(proof, &maps, copy);
    free(maps.items);
}

// The most expensive copies are tried first.
enum { ROUND_WHOLE_UPDATES, ROUND_ELEMENT_UPDATES, ROUND_MAPS, ROUND_COUNT };

static int round_of(const Probe *probe) {
    if (probe->kind != DIRECTIVE_UPDATE)
        return ROUND_MAPS;
    return probe->element ? ROUND_ELEMENT_UPDATES : ROUND_WHOLE_UPDATES;
}

// A whole array that goes to the device must first have come from there, so `to` is removed before
// `from`.
static void weaken(Proof *proof) {
    for (int round = 0; round < ROUND_COUNT; round++) {
        for (MapType copy = MAP_TO; copy <= MAP_FROM; copy++) {
            if (round == ROUND_MAPS)
                weaken_together(proof, copy);
            for (int i = 0; i < proof->probes.count; i++)
                if (round == round_of(&proof->graph->probes[proof->probes.items[i]]))
                    try_without(proof, &(IntSet){&proof->probes.items[i], 1}, copy);
        }
    }
}

// Whether an added data region needs its `if` clause: without the facts that the clause provides,
// the region's items are not known to be valid.
static bool needs_guard(Proof *proof) {
    static const BranchFacts none;
    for (const Slice *slice = proof->slices; slice < proof->slices + proof->own_objects.count;
         slice++) {
        for (const SliceStep *step = slice->steps; step < slice->steps + slice->count; step++) {
            const Probe *probe = graph_probe(proof->graph, step->point);
            if (proof->graph->points[step->point].kind != POINT_BEGIN || !step->items.count ||
                !probe->added || probe->kind != DIRECTIVE_DATA)
                continue;
            bool allocated = step->items.count == 1 && !step->meets_references &&
                             validity_is_allocated(&proof->loads, step->items.items[0], &none);
            if (!allocated && validity_anticipate(&proof->loads, &step->items, &none).refusal)
                return true;
        }
    }
    return false;
}

static void answer(Proof *proof, Failure failure) {
    const ProgramPoint *point = &proof->graph->points[failure.point];
    bool guarded = !failure.refusal && needs_guard(proof);
    for (int i = 0; i < proof->probes.count; i++) {
        Probe *probe = &proof->graph->probes[proof->probes.items[i]];
        probe->needs_guard = guarded;
        probe->refusal = failure.refusal;
        probe->line = point->line;
        snprintf(probe->file, sizeof probe->file, "%s",
                 point->line ? proof->graph->files.items[point->file] : "");
        snprintf(probe->callee, sizeof probe->callee, "%s", point->name ? point->name : "");
    }
}

static void prove(Proof *proof) {
    const Probe *first = &proof->graph->probes[proof->probes.items[0]];
    find_objects(proof);
    proof->slices = memory_new((size_t)proof->own_objects.count, sizeof *proof->slices);
    Failure failure = {0};
    // Each proposal is proved without the others of its plan, so they must not share an object.
    if (graph_meet(proof->graph, &proof->objects[first->plan], &proof->own_objects) ||
        !proof->own_objects.count)
        failure.refusal = REFUSAL_SHARED;
    else if (first->added)
        failure = check_all(proof);
    if (!failure.refusal) {
        weaken(proof);
        int_set_add(&proof->objects[first->plan], &proof->own_objects);
    }
    answer(proof, failure);
    for (int i = 0; i < proof->own_objects.count; i++)
        if (proof->slices[i].graph)
            slice_release(&proof->slices[i]);
    free(proof->slices);
    free(proof->own_objects.items);
    proof->own_objects = (IntSet){0};
}

// Groups the plans that share an object, directly or through other plans.
static void find_components(Proof *proof) {
    int *components = memory_new((size_t)proof->plan_count, sizeof *components);
    for (int plan = 0; plan < proof->plan_count; plan++) {
        components[plan] = plan;
        for (int other = 0; other < plan; other++) {
            int joined = components[other];
            if (joined == plan ||
                !graph_meet(proof->graph, &proof->objects[plan], &proof->objects[other]))
                continue;
            for (int i = 0; i < plan; i++)
                if (components[i] == joined)
                    components[i] = plan;
        }
    }
    for (int i = 0; i < proof->graph->probe_count; i++)
        proof->graph->probes[i].component = components[proof->graph->probes[i].plan];
    free(components);
}

void proof_answer(Graph *graph) {
    Proof proof = {.graph = graph,
                   .points = memory_new((size_t)graph->probe_count, sizeof(IntSet))};
    int proposals = 0;
    for (Probe *probe = graph->probes; probe < graph->probes + graph->probe_count; probe++) {
        probe->needed = probe->type;
        if (probe->proposal > proposals)
            proposals = probe->proposal;
        if (probe->plan >= proof.plan_count)
            proof.plan_count = probe->plan + 1;
    }
    for (int i = 1; i < graph->count; i++)
        if (graph->points[i].kind == POINT_ITEM && graph->points[i].order)
            int_set_put(&proof.points[graph->points[i].probe], i);
    proof.objects = memory_new((size_t)proof.plan_count, sizeof(IntSet));
    loads_init(&proof.loads, graph);
    for (proof.proposal = 1; proof.proposal <= proposals; proof.proposal++) {
        for (int i = 0; i < graph->probe_count; i++)
            if (graph->probes[i].proposal == proof.proposal)
                int_set_put(&proof.probes, i);
        if (proof.probes.count)
            prove(&proof);
        free(proof.probes.items);
        proof.probes = (IntSet){0};
    }
    find_components(&proof);
    loads_release(&proof.loads);
    for (int i = 0; i < graph->probe_count; i++)
        free(proof.points[i].items);
    for (int i = 0; i < proof.plan_count; i++)
        free(proof.objects[i].items);
    free(proof.points);
    free(proof.objects);
}
