#include "dataflow/coherence_state.h"

#include "util/memory.h"

void coherence_fail(CoherenceCheck *check, Refusal refusal) {
    if (check->failure.refusal)
        return;
    if (check->point->omitted)
        refusal = REFUSAL_OMITTED;
    check->failure = (Failure){.refusal = refusal, .point = check->step->point};
}

CoherenceState coherence_normalised(const CoherenceState *state) {
    CoherenceState result = {.exists = state->exists, .latest = state->latest, .byte = state->byte};
    uint8_t numbers[NEW_SECTION + 1] = {0}, count = 0;
    byte_state_normalise(&result.byte);
    for (int key = 0; key < MOST_KEYS; key++) {
        uint8_t old = state->section_of[key];
        if (old && !numbers[old]) {
            numbers[old] = ++count;
            result.sections[count] = state->sections[old];
        }
        result.section_of[key] = numbers[old];
    }
    return result;
}

// Queues a state at a step, unless the step has had that state before. A key that the step kills
// takes the section of the key that it translates to, or loses its section.
static void arrive(CoherenceCheck *check, int from, int index, const CoherenceState *before) {
    const SliceStep *step = &check->slice->steps[index];
    CoherenceState state = *before;
    for (int key = 0; step->killed >> key; key++) {
        if (!(step->killed >> key & 1))
            continue;
        int earlier = slice_translate(check->slice, step->point, from, key);
        state.section_of[key] = earlier < 0 ? 0 : before->section_of[earlier];
    }
    state = coherence_normalised(&state);
    Hash hash = hash_bytes((Hash)index, &state, sizeof state);
    if (index_get(&check->seen, hash) >= 0)
        return;
    index_put(&check->seen, hash, 0);
    *APPEND(check->queue, check->count) = (QueuedState){.step = index, .state = state};
}

void coherence_leave_by(CoherenceCheck *check, int successor, const CoherenceState *state) {
    const IntSet *next = slice_next(check->slice, check->step, successor);
    for (int i = 0; i < next->count; i++)
        arrive(check, check->step->point, next->items[i], state);
}

void coherence_leave(CoherenceCheck *check, const CoherenceState *state) {
    for (int i = 0; i < check->point->successor_count; i++)
        coherence_leave_by(check, i, state);
}

TrackedSection *coherence_section_of(const CoherenceCheck *check, CoherenceState *state, int item) {
    return &state->sections[state->section_of[slice_step(check->slice, item)->key]];
}

bool coherence_is_dropped(const Probe *probe) {
    return probe->added && probe->kind == DIRECTIVE_UPDATE && probe->needed == MAP_ALLOC;
}

void coherence_leave_in_any_state(CoherenceCheck *check, CoherenceState state) {
    if (!state.exists) {
        coherence_leave(check, &state);
        return;
    }
    for (int references = 0; references <= MANY_REFERENCES; references++) {
        // A byte that is mapped has a device copy, which equals the host's (1) or differs (2).
        int first = references ? 1 : 0, last = references ? 2 : 0;
        for (int device = first; device <= last; device++) {
            Copies copies = {.host = 1, .device = (uint8_t)device};
            state.byte = (ByteState){
                .original = copies, .patched = copies, .references = (uint8_t)references};
            coherence_leave(check, &state);
        }
    }
}
