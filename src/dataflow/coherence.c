#include "dataflow/coherence.h"

#include "dataflow/coherence_access.h"
#include "dataflow/coherence_directive.h"

#include <stdlib.h>

enum { MOST_STATES = 200000 };

// Returns a key that the step needs and that has no section yet, or -1.
static int unnamed_key(const CoherenceCheck *check, const CoherenceState *state) {
    const SliceStep *step = check->step;
    bool uses_own = check->point->kind != POINT_ITEM && !check->point->threaded;
    if (uses_own && step->key >= 0 && !state->section_of[step->key])
        return step->key;
    for (int i = 0; i < step->items.count; i++) {
        int key = slice_step(check->slice, step->items.items[i])->key;
        if (!state->section_of[key] &&
            !coherence_is_dropped(graph_probe(check->graph, step->items.items[i])))
            return key;
    }
    return -1;
}

static void transfer(CoherenceCheck *check, CoherenceState state);

// Gives a key a new section, and runs the step both with and without the section covering the byte.
// A section of another allocation cannot cover the byte. For a test, these are its two outcomes.
static void name_section(CoherenceCheck *check, const CoherenceState *before, int key) {
    CoherenceState state = coherence_normalised(before);
    state.section_of[key] = NEW_SECTION;
    transfer(check, state);
    const Terms *terms = &check->graph->terms;
    const ValueTerm *base = &terms->items[term_base(terms, check->slice->keys[key].address)];
    bool of_other_instance = base->kind == TERM_ALLOCATION &&
                             check->slice->object != OBJECT_OUTSIDE &&
                             (base->number != check->slice->object || !state.latest);
    state.sections[NEW_SECTION].covers = true;
    if (!check->slice->keys[key].size || (state.exists && !of_other_instance))
        transfer(check, state);
}

// The code that follows is unknown, so the two programs must be in the same state.
static void leave_to_unknown_code(CoherenceCheck *check, const CoherenceState *state) {
    if (!byte_state_agrees(&state->byte))
        coherence_fail(check, REFUSAL_STILL_MAPPED);
    if (state->byte.references)
        coherence_leave_in_any_state(check, *state);
    coherence_leave(check, state);
}

static void transfer(CoherenceCheck *check, CoherenceState state) {
    const SliceStep *step = check->step;
    PointKind kind = check->point->kind;
    int key = unnamed_key(check, &state);
    if (key >= 0) {
        name_section(check, &state, key);
    } else if (step->items.count) {
        coherence_directive(check, &state);
    } else if (kind == POINT_BRANCH && step->key >= 0 && !check->point->threaded) {
        coherence_leave_by(check, !state.sections[state.section_of[step->key]].covers, &state);
    } else if (step->touches && (kind == POINT_READ || kind == POINT_WRITE)) {
        coherence_access(check, &state);
    } else if (step->touches && kind == POINT_CALL) {
        coherence_call(check, &state);
    } else if (step->touches && kind == POINT_ALLOCATE) {
        coherence_allocate(check, &state);
    } else if (step->touches && kind == POINT_FREE) {
        coherence_free(check, &state);
    } else if (kind == POINT_NONLOCAL ||
               (kind == POINT_RETURN && !check->graph->roots[check->point->root].is_main)) {
        leave_to_unknown_code(check, &state);
    } else {
        coherence_leave(check, &state);
    }
}

// Queues the states at the entry of a root that has items of the proposal. The byte may not exist
// yet. Unless main allocates it, the byte may also exist, and be mapped by code that ran earlier.
static void start_root(CoherenceCheck *check, int root) {
    const Slice *slice = check->slice;
    bool proposed = false, allocated = false, mapped_elsewhere = false;
    for (const SliceStep *step = slice->steps; step < slice->steps + slice->count; step++) {
        const ProgramPoint *point = &check->graph->points[step->point];
        allocated |= step->touches && point->kind == POINT_ALLOCATE && point->root == root;
        if (point->kind != POINT_ITEM || step->key < 0)
            continue;
        const Probe *probe = graph_probe(check->graph, step->point);
        proposed |= probe->proposal == slice->proposal && point->root == root;
        mapped_elsewhere |= !probe->added && probe->kind != DIRECTIVE_KERNEL &&
                            (point->root != root || !check->graph->roots[root].is_main);
    }
    if (!proposed)
        return;
    check->step = slice_step(slice, check->graph->roots[root].entry);
    check->point = &check->graph->points[check->step->point];
    coherence_leave(check, &(CoherenceState){0});
    if (allocated && check->graph->roots[root].is_main && slice->object != OBJECT_OUTSIDE)
        return;
    CoherenceState state = {.exists = true, .latest = !allocated, .byte = byte_state_new(true)};
    coherence_leave(check, &state);
    if (mapped_elsewhere)
        coherence_leave_in_any_state(check, state);
}

Failure coherence_check(Slice *slice) {
    CoherenceCheck check = {.slice = slice, .graph = slice->graph, .failure = slice->failure};
    for (int root = 0; !check.failure.refusal && root < slice->graph->root_count; root++)
        start_root(&check, root);
    for (int next = 0; !check.failure.refusal && next < check.count; next++) {
        check.step = &slice->steps[check.queue[next].step];
        check.point = &slice->graph->points[check.step->point];
        transfer(&check, check.queue[next].state);
        if (check.count > MOST_STATES)
            coherence_fail(&check, REFUSAL_TOO_COMPLEX);
    }
    free(check.queue);
    index_release(&check.seen);
    return check.failure;
}
