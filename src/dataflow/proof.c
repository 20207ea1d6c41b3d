#include "dataflow/proof.h"

#include "dataflow/coherence.h"
#include "util/memory.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    Graph *graph;
    Loads loads;
    IntSet *points;  // for each probe, its items
    IntSet *objects; // for each plan, those of its accepted proposals
    int plan_count;
    // The proposal in hand.
    int proposal;
    IntSet probes, own_objects;
    Slice *slices; // one for each of those
} Proof;

static void add_objects(Proof *proof, int probe, IntSet *objects) {
    for (int i = 0; i < proof->points[probe].count; i++) {
        int item = proof->points[probe].items[i], known = loads_object(&proof->loads, item);
        const IntSet *all = known < 0 ? proof->graph->points[item].objects : &(IntSet){&known, 1};
        for (int k = 0; k < all->count; k++)
            if (all->items[k] != OBJECT_NULL)
                int_set_put(objects, all->items[k]);
    }
}

// An element is proposed for each subscript of a statement, of whichever array.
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
    bool drops = failure.refusal == REFUSAL_INVALID &&
                 proof->graph->points[failure.point].kind == POINT_ITEM &&
                 probe->kind == DIRECTIVE_UPDATE;
    if (drops)
        probe->needed = MAP_ALLOC;
    return drops;
}

static bool drop_finer(Proof *proof) {
    bool dropped = false;
    for (int i = 0; i < proof->probes.count; i++) {
        Probe *probe = &proof->graph->probes[proof->probes.items[i]];
        dropped |= probe->finer && probe->needed != MAP_ALLOC;
        probe->needed = probe->finer ? MAP_ALLOC : probe->needed;
    }
    return dropped;
}

// An update that breaks the rule may well be needless.
static Failure check_all(Proof *proof) {
    Failure failure;
    do
        failure = check(proof, &proof->own_objects);
    while (failure.refusal && (drop_invalid(proof, failure) || drop_finer(proof)));
    return failure;
}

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

// The most expensive copies go first: whole updates, those of elements, and then those of the maps.
// A whole array that goes to the device must first have come from there, so `to` goes before
// `from`.
static void weaken(Proof *proof) {
    for (int pass = 0; pass < 3; pass++) {
        for (MapType copy = MAP_TO; copy <= MAP_FROM; copy++) {
            if (pass == 2)
                weaken_together(proof, copy);
            for (int i = 0; i < proof->probes.count; i++) {
                const Probe *probe = &proof->graph->probes[proof->probes.items[i]];
                if (pass == (probe->kind == DIRECTIVE_UPDATE ? probe->element : 2))
                    try_without(proof, &(IntSet){&proof->probes.items[i], 1}, copy);
            }
        }
    }
}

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
    // Each proposal is proved without the others of its plan, so they must not meet.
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
                components[i] = components[i] == joined ? plan : components[i];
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
        proposals = probe->proposal > proposals ? probe->proposal : proposals;
        proof.plan_count = probe->plan >= proof.plan_count ? probe->plan + 1 : proof.plan_count;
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
