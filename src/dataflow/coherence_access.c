#include "dataflow/coherence_access.h"

static bool kernel_covers(const CoherenceCheck *check, CoherenceState *state) {
    const SliceStep *kernel = slice_step(check->slice, check->point->kernel);
    for (int i = 0; kernel && i < kernel->items.count; i++)
        if (coherence_section_of(check, state, kernel->items.items[i])->covers)
            return true;
    return false;
}

// Only a write has a successor state here. The caller passes on the state in which nothing is
// written.
static void access_copy(CoherenceCheck *check, CoherenceState state, bool on_device, bool reads,
                        bool writes) {
    if (reads && on_device && !byte_state_device_agrees(&state.byte))
        coherence_fail(check, REFUSAL_DEVICE_READ);
    if (reads && !on_device && !byte_state_host_agrees(&state.byte))
        coherence_fail(check, REFUSAL_HOST_READ);
    if (writes) {
        byte_state_write(&state.byte, on_device);
        coherence_leave(check, &state);
    }
}

// A kernel that does not map the byte itself may take it from the host as `firstprivate`, map it
// for a reduction, or find it present.
static void access_in_kernel(CoherenceCheck *check, CoherenceState *state, bool reads,
                             bool writes) {
    const ByteState *byte = &state->byte;
    bool covered = kernel_covers(check, state);
    bool by_items = check->step->through_item || covered;
    Storage storage = check->graph->objects[check->slice->object].storage;
    // A pointer leads out of its section only within a larger one that was mapped before.
    bool reaches = !check->step->through_item || byte->references > covered;
    for (int key = 0; check->step->through >> key; key++)
        if (check->step->through >> key & 1 && state->sections[state->section_of[key]].covers)
            reaches = true;
    if (byte->references && reaches)
        access_copy(check, *state, true, reads, writes);
    if (by_items || (byte->references && storage != STORAGE_STACK && storage != STORAGE_GLOBAL))
        return;
    // The original kernel uses the host's copy, but the patched one may find the byte present.
    if (!byte->references && byte->added &&
        (writes || (byte->original.host && byte->original.host != byte->patched.device)))
        coherence_fail(check, REFUSAL_UNMAPPED);
    access_copy(check, *state, false, reads, writes && !byte->references);
}

void coherence_access(CoherenceCheck *check, CoherenceState *state) {
    const SliceStep *step = check->step;
    bool writes = check->point->kind == POINT_WRITE;
    // An access to exactly one section touches the byte if and only if the section covers it.
    bool exact = step->key >= 0 && !check->point->threaded;
    bool may_touch = state->exists && (state->latest || !step->of_latest) &&
                     (!exact || state->sections[state->section_of[step->key]].covers);
    if (may_touch && check->point->kernel)
        access_in_kernel(check, state, !writes, writes);
    else if (may_touch)
        access_copy(check, *state, false, !writes, writes);
    if (!may_touch || !writes || !exact)
        coherence_leave(check, state);
}

// Another thread may write at any time what a summarised call writes, so no update after the call
// can be relied on.
void coherence_call(CoherenceCheck *check, CoherenceState *state) {
    const CallSummary *summary = check->point->summary;
    int object = check->slice->object;
    bool writes = graph_includes(check->graph, &summary->written, object);
    if (state->exists && check->point->kernel) {
        access_in_kernel(check, state, true, writes);
    } else if (graph_includes(check->graph, &summary->mapped, object)) {
        if (!byte_state_agrees(&state->byte))
            coherence_fail(check, REFUSAL_CALL);
        coherence_leave_in_any_state(check, *state);
    } else if (state->exists) {
        if (!byte_state_host_agrees(&state->byte) || (writes && state->byte.added))
            coherence_fail(check, REFUSAL_CALL);
        access_copy(check, *state, false, false, writes);
    }
    coherence_leave(check, state);
}

// The tracked byte may belong to this allocation or to another one.
void coherence_allocate(CoherenceCheck *check, CoherenceState *state) {
    Storage storage = check->graph->objects[check->slice->object].storage;
    state->latest = false;
    coherence_leave(check, state);
    if (state->exists)
        return;
    state->exists = state->latest = true;
    state->byte = byte_state_new(storage != STORAGE_FRESH && storage != STORAGE_STACK);
    coherence_leave(check, state);
}

// The patch must not keep freed memory mapped: another allocation may get the address, and would
// then seem to be on the device. A path on which the byte is surely freed ends here.
void coherence_free(CoherenceCheck *check, const CoherenceState *state) {
    bool may_free = state->exists && (state->latest || !check->step->of_latest);
    bool certain =
        check->step->of_latest || (check->point->certain && check->slice->object != OBJECT_OUTSIDE);
    if (may_free && state->byte.added && check->point->maps_later)
        coherence_fail(check, REFUSAL_FREED);
    if (!may_free || !certain)
        coherence_leave(check, state);
}
