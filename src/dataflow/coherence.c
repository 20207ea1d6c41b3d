#include "dataflow/coherence.h"

#include "dataflow/machine.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_STATES = 200000, MOST_HOLDS = 2 };

// A section of memory, or the outcome of a test. Several keys may name one.
typedef struct {
    uint8_t covers : 1; // the byte; or the test holds
    uint8_t valid : 1;  // the program itself has mapped it
    uint8_t holds : 6;  // the references of added directives
} Section;

typedef struct {
    bool born, latest; // the byte's instance exists; no other has been allocated since
    ByteState machine;
    uint8_t section_of[MOST_KEYS]; // for each key; 0 if it has not been named
    Section sections[MOST_KEYS + 2];
} State;

typedef struct {
    int step;
    State state;
} Visit;

typedef struct {
    Slice *slice;
    const Graph *graph;
    Visit *visits;
    int count;
    Index seen;
    Failure failure;
    // The step in hand.
    SliceStep *step;
    const ProgramPoint *point;
} Check;

static void fail(Check *check, Refusal refusal) {
    if (!check->failure.refusal)
        check->failure =
            (Failure){check->point->omitted ? REFUSAL_OMITTED : refusal, check->step->point};
}

static State normalised(const State *state) {
    State result = {.born = state->born, .latest = state->latest, .machine = state->machine};
    uint8_t numbers[MOST_KEYS + 2] = {0}, count = 0;
    machine_normalise(&result.machine);
    for (int key = 0; key < MOST_KEYS; key++) {
        uint8_t old = state->section_of[key];
        if (old && !numbers[old])
            result.sections[numbers[old] = ++count] = state->sections[old];
        result.section_of[key] = numbers[old];
    }
    return result;
}

static void arrive(Check *check, int from, int index, const State *before) {
    const SliceStep *step = &check->slice->steps[index];
    State state = *before;
    for (int key = 0; step->killed >> key; key++) {
        int earlier =
            step->killed >> key & 1 ? slice_translate(check->slice, step->point, from, key) : key;
        state.section_of[key] = earlier < 0 ? 0 : before->section_of[earlier];
    }
    state = normalised(&state);
    Hash hash = hash_bytes((Hash)index, &state, sizeof state);
    if (index_get(&check->seen, hash) >= 0)
        return;
    index_put(&check->seen, hash, 0);
    *APPEND(check->visits, check->count) = (Visit){index, state};
}

static void leave_by(Check *check, int successor, const State *state) {
    const IntSet *next = slice_next(check->slice, check->step, successor);
    for (int i = 0; i < next->count; i++)
        arrive(check, check->step->point, next->items[i], state);
}

static void leave(Check *check, const State *state) {
    for (int i = 0; i < check->point->successor_count; i++)
        leave_by(check, i, state);
}

static Section *section_of(const Check *check, State *state, int item) {
    return &state->sections[state->section_of[slice_step(check->slice, item)->key]];
}

static MapType patched_type(const Check *check, const Probe *probe) {
    return probe->proposal == check->slice->proposal ? probe->needed : probe->type;
}

static bool is_dropped(const Probe *probe) {
    return probe->added && probe->kind == DIRECTIVE_UPDATE && probe->needed == MAP_ALLOC;
}

// After code that maps in ways that are not followed, the byte may be in any state, but the same
// in both programs.
static void leave_in_any_state(Check *check, State state) {
    for (int references = 0; state.born && references <= MANY_REFERENCES; references++) {
        for (int device = references > 0; device <= 2 * (references > 0); device++) {
            Copies copies = {.host = 1, .device = (uint8_t)device};
            state.machine = (ByteState){copies, copies, (uint8_t)references};
            leave(check, &state);
        }
    }
    if (!state.born)
        leave(check, &state);
}

static bool kernel_covers(const Check *check, State *state) {
    const SliceStep *kernel = slice_step(check->slice, check->point->kernel);
    for (int i = 0; kernel && i < kernel->items.count; i++)
        if (section_of(check, state, kernel->items.items[i])->covers)
            return true;
    return false;
}

static void access_copy(Check *check, State state, bool on_device, bool reads, bool writes) {
    if (reads && on_device && !machine_device_agrees(&state.machine))
        fail(check, REFUSAL_DEVICE_READ);
    if (reads && !on_device && !machine_host_agrees(&state.machine))
        fail(check, REFUSAL_HOST_READ);
    if (writes) {
        machine_write(&state.machine, on_device);
        leave(check, &state);
    }
}

// A kernel that does not map the byte itself may take it from the host as `firstprivate`, map it
// for a reduction, or find it present.
static void access_in_kernel(Check *check, State *state, bool reads, bool writes) {
    const ByteState *machine = &state->machine;
    bool covered = kernel_covers(check, state), by_items = check->step->through_item || covered;
    Storage storage = check->graph->objects[check->slice->object].storage;
    // A pointer leads out of its section only within a larger one that was mapped before.
    bool reaches = !check->step->through_item || machine->references > covered;
    for (int key = 0; check->step->through >> key; key++)
        reaches |=
            check->step->through >> key & 1 && state->sections[state->section_of[key]].covers;
    if (machine->references && reaches)
        access_copy(check, *state, true, reads, writes);
    if (by_items || (machine->references && storage != STORAGE_STACK && storage != STORAGE_GLOBAL))
        return;
    if (!machine->references && machine->added &&
        (writes || (machine->original.host && machine->original.host != machine->patched.device)))
        fail(check, REFUSAL_UNMAPPED);
    access_copy(check, *state, false, reads, writes && !machine->references);
}

static void access(Check *check, State *state) {
    const SliceStep *step = check->step;
    bool writes = check->point->kind == POINT_WRITE,
         exact = step->key >= 0 && !check->point->threaded;
    bool may_touch = state->born && (state->latest || !step->of_latest) &&
                     (!exact || state->sections[state->section_of[step->key]].covers);
    if (may_touch && check->point->kernel)
        access_in_kernel(check, state, !writes, writes);
    else if (may_touch)
        access_copy(check, *state, false, !writes, writes);
    if (!may_touch || !writes || !exact)
        leave(check, state);
}

// What such code writes, another thread may write at any time, so no update can follow it.
static void call(Check *check, State *state) {
    const Summary *summary = check->point->summary;
    int object = check->slice->object;
    bool writes = graph_includes(check->graph, &summary->written, object);
    if (state->born && check->point->kernel) {
        access_in_kernel(check, state, true, writes);
    } else if (graph_includes(check->graph, &summary->mapped, object)) {
        if (!machine_agrees(&state->machine))
            fail(check, REFUSAL_CALL);
        leave_in_any_state(check, *state);
    } else if (state->born) {
        if (!machine_host_agrees(&state->machine) || (writes && state->machine.added))
            fail(check, REFUSAL_CALL);
        access_copy(check, *state, false, false, writes);
    }
    leave(check, state);
}

static void allocate(Check *check, State *state) {
    Storage storage = check->graph->objects[check->slice->object].storage;
    state->latest = false;
    leave(check, state);
    if (state->born)
        return;
    state->born = state->latest = true;
    state->machine = machine_new(storage != STORAGE_FRESH && storage != STORAGE_STACK);
    leave(check, state);
}

// Another allocation may get the address, and would then seem to be on the device.
static void deallocate(Check *check, const State *state) {
    bool may_free = state->born && (state->latest || !check->step->of_latest);
    bool certain =
        check->step->of_latest || (check->point->certain && check->slice->object != OBJECT_OUTSIDE);
    if (may_free && state->machine.added && check->point->maps_later)
        fail(check, REFUSAL_FREED);
    if (!may_free || !certain)
        leave(check, state);
}

// What the items of a directive do to the byte.
typedef struct {
    bool covers, held; // one of them covers it; all that do are sections that the patch has mapped
    bool overwritten, irregular;
    MapTransfer transfer;
    MapType certain; // the copies that the patched program surely makes
} Coverage;

// If several items cover the byte, the runtime may go by any of their types. The program's own
// directive is taken to work as it is.
static Coverage coverage_of(const Check *check, State *state) {
    Coverage all = {.held = true, .certain = MAP_TOFROM};
    bool changed = false;
    for (int i = 0; i < check->step->items.count; i++) {
        int item = check->step->items.items[i];
        const Probe *probe = graph_probe(check->graph, item);
        if (is_dropped(probe) || !section_of(check, state, item)->covers)
            continue;
        all.covers = true;
        all.held &= section_of(check, state, item)->holds > 0;
        all.overwritten |= probe->overwritten;
        all.irregular |= probe->irregular || check->point->threaded;
        all.transfer.added = probe->added;
        all.transfer.original |= probe->type;
        all.transfer.patched |= patched_type(check, probe);
        all.certain &= patched_type(check, probe);
        changed |= probe->added || patched_type(check, probe) != probe->type;
    }
    if (!changed)
        all.certain = all.transfer.patched;
    return all;
}

static void count_holds(Check *check, State *state, int change) {
    const State before = *state;
    for (int i = 0; i < check->step->items.count; i++) {
        Section *section = section_of(check, state, check->step->items.items[i]);
        int holds = before.sections[section - state->sections].holds + change;
        if (holds >= 0)
            section->holds = (unsigned)holds & 3U;
        if (holds > MOST_HOLDS)
            fail(check, REFUSAL_STILL_MAPPED);
    }
}

// The runtime refuses a section that overlaps a present one and does not lie within it.
static void map(Check *check, State state, Coverage coverage) {
    bool added = graph_probe(check->graph, check->step->point)->added;
    const ByteState *machine = &state.machine;
    if (coverage.covers && ((machine->added && !coverage.held) ||
                            (added && machine->references && !check->step->anticipated)))
        fail(check, REFUSAL_OTHER_SECTION);
    check->step->meets_references |= machine->references > 0;
    if (added)
        count_holds(check, &state, 1);
    for (int i = 0; !added && i < check->step->items.count; i++)
        section_of(check, &state, check->step->items.items[i])->valid = true;
    if (coverage.covers)
        machine_map(&state.machine, coverage.transfer);
    leave(check, &state);
}

static void unmap(Check *check, State state, Coverage coverage) {
    const Probe *probe = graph_probe(check->graph, check->step->point);
    ByteState *machine = &state.machine;
    bool references = probe->added ? coverage.held && machine->added : machine->references > 0;
    // A region that its `if` clause has skipped has no end either.
    bool skipped = probe->added && probe->kind == DIRECTIVE_DATA && !coverage.held;
    if (coverage.covers && !skipped && machine_is_present(machine) &&
        (!references || (machine->added && !coverage.held)))
        fail(check, REFUSAL_OTHER_SECTION);
    if (probe->added)
        count_holds(check, &state, -1);
    if (coverage.covers && coverage.overwritten)
        machine_write(machine, true);
    if (coverage.covers && !probe->added && machine->references == MANY_REFERENCES) {
        State many = state;
        machine_unmap(&many.machine, coverage.transfer, true);
        leave(check, &many);
    }
    if (coverage.covers && references)
        machine_unmap(machine, coverage.transfer, false);
    leave(check, &state);
}

// The runtime passes over a section that is not present as a whole.
static void update(Check *check, State state) {
    State passed_over = state;
    for (int i = 0; i < check->step->items.count; i++) {
        int item = check->step->items.items[i];
        const Probe *probe = graph_probe(check->graph, item);
        const Section *section = section_of(check, &state, item);
        if (is_dropped(probe) || !section->covers)
            continue;
        MapTransfer transfer = {probe->added, probe->type, patched_type(check, probe)};
        bool certain =
            section->holds || probe->element || (!probe->added && state.machine.references);
        machine_update(&state.machine, transfer);
        transfer.patched = certain ? transfer.patched : MAP_ALLOC;
        machine_update(&passed_over.machine, transfer);
    }
    leave(check, &state);
    leave(check, &passed_over);
}

static void check_added_items(Check *check, State *state) {
    for (int i = 0; i < check->step->items.count && !check->failure.refusal; i++) {
        int item = check->step->items.items[i];
        const Probe *probe = graph_probe(check->graph, item);
        const Section *section = section_of(check, state, item);
        SliceStep *own = slice_step(check->slice, item);
        if (is_dropped(probe))
            continue;
        if (check->point->threaded)
            check->failure = (Failure){
                probe->kind == DIRECTIVE_UPDATE ? REFUSAL_INVALID : REFUSAL_IRREGULAR, item};
        if (probe->kind <= DIRECTIVE_ENTER || probe->element || section->holds || section->valid ||
            own->anticipated)
            continue;
        if (probe->kind == DIRECTIVE_UPDATE && probe->harmless &&
            !machine_is_present(&state->machine))
            continue;
        BranchFacts facts = validity_facts(check->slice->loads, check->step->point);
        // An update of a null pointer does nothing.
        own->anticipated =
            validity_is_allocated(check->slice->loads, item,
                                  probe->kind == DIRECTIVE_UPDATE ? NULL : &facts) ||
            !validity_anticipate(check->slice->loads, &(IntSet){&item, 1}, &facts).refusal;
        if (!own->anticipated)
            check->failure = (Failure){REFUSAL_INVALID, item};
    }
}

static void directive(Check *check, State *state) {
    const Probe *probe = graph_probe(check->graph, check->step->point);
    Coverage coverage = coverage_of(check, state);
    if (probe->added)
        check_added_items(check, state);
    if (coverage.irregular) {
        if (!machine_agrees(&state->machine) || coverage.certain != coverage.transfer.original)
            fail(check, REFUSAL_IRREGULAR);
        leave_in_any_state(check, *state);
    } else if (probe->kind == DIRECTIVE_UPDATE) {
        update(check, *state);
    } else {
        bool ends = check->point->kind == POINT_END || probe->kind == DIRECTIVE_EXIT;
        (ends ? unmap : map)(check, *state, coverage);
        coverage.transfer.patched = coverage.certain;
        (ends ? unmap : map)(check, *state, coverage);
    }
}

// A key that the step needs and that has no section yet, or -1.
static int unnamed_key(const Check *check, const State *state) {
    const SliceStep *step = check->step;
    bool uses_own = check->point->kind != POINT_ITEM && !check->point->threaded;
    if (uses_own && step->key >= 0 && !state->section_of[step->key])
        return step->key;
    for (int i = 0; i < step->items.count; i++) {
        int key = slice_step(check->slice, step->items.items[i])->key;
        if (!state->section_of[key] && !is_dropped(graph_probe(check->graph, step->items.items[i])))
            return key;
    }
    return -1;
}

static void transfer(Check *check, State state);

static void name_section(Check *check, const State *before, int key) {
    State state = normalised(before);
    state.section_of[key] = MOST_KEYS + 1;
    transfer(check, state);
    const Terms *terms = &check->graph->terms;
    const ValueTerm *base = &terms->items[term_base(terms, check->slice->keys[key].address)];
    bool of_other_instance = base->kind == TERM_ALLOCATION &&
                             check->slice->object != OBJECT_OUTSIDE &&
                             (base->number != check->slice->object || !state.latest);
    state.sections[MOST_KEYS + 1].covers = true;
    if (!check->slice->keys[key].size || (state.born && !of_other_instance))
        transfer(check, state);
}

static void transfer(Check *check, State state) {
    const SliceStep *step = check->step;
    PointKind kind = check->point->kind;
    int key = unnamed_key(check, &state);
    if (key >= 0) {
        name_section(check, &state, key);
    } else if (step->items.count) {
        directive(check, &state);
    } else if (kind == POINT_BRANCH && step->key >= 0 && !check->point->threaded) {
        leave_by(check, !state.sections[state.section_of[step->key]].covers, &state);
    } else if (step->touches && (kind == POINT_READ || kind == POINT_WRITE)) {
        access(check, &state);
    } else if (step->touches && kind == POINT_CALL) {
        call(check, &state);
    } else if (step->touches && kind == POINT_ALLOCATE) {
        allocate(check, &state);
    } else if (step->touches && kind == POINT_FREE) {
        deallocate(check, &state);
    } else if (kind == POINT_NONLOCAL ||
               (kind == POINT_RETURN && !check->graph->roots[check->point->root].is_main)) {
        if (!machine_agrees(&state.machine))
            fail(check, REFUSAL_STILL_MAPPED);
        if (state.machine.references)
            leave_in_any_state(check, state);
        leave(check, &state);
    } else {
        leave(check, &state);
    }
}

static void start_root(Check *check, int root) {
    const Slice *slice = check->slice;
    bool proposed = false, allocated = false, mapped_elsewhere = false;
    for (const SliceStep *step = slice->steps; step < slice->steps + slice->count; step++) {
        const ProgramPoint *point = &check->graph->points[step->point];
        const Probe *probe = point->kind == POINT_ITEM && step->key >= 0
                                 ? graph_probe(check->graph, step->point)
                                 : NULL;
        proposed |= probe && probe->proposal == slice->proposal && point->root == root;
        allocated |= step->touches && point->kind == POINT_ALLOCATE && point->root == root;
        mapped_elsewhere |= probe && !probe->added && probe->kind != DIRECTIVE_KERNEL &&
                            (point->root != root || !check->graph->roots[root].is_main);
    }
    if (!proposed)
        return;
    check->step = slice_step(slice, check->graph->roots[root].entry);
    check->point = &check->graph->points[check->step->point];
    leave(check, &(State){0});
    if (allocated && check->graph->roots[root].is_main && slice->object != OBJECT_OUTSIDE)
        return;
    State state = {.born = true, .latest = !allocated, .machine = machine_new(true)};
    leave(check, &state);
    if (mapped_elsewhere)
        leave_in_any_state(check, state);
}

Failure coherence_check(Slice *slice) {
    Check check = {.slice = slice, .graph = slice->graph, .failure = slice->failure};
    for (int root = 0; !check.failure.refusal && root < slice->graph->root_count; root++)
        start_root(&check, root);
    for (int next = 0; !check.failure.refusal && next < check.count; next++) {
        check.step = &slice->steps[check.visits[next].step];
        check.point = &slice->graph->points[check.step->point];
        transfer(&check, check.visits[next].state);
        if (check.count > MOST_STATES)
            fail(&check, REFUSAL_TOO_COMPLEX);
    }
    free(check.visits);
    index_release(&check.seen);
    return check.failure;
}
