#include "dataflow/coherence_directive.h"

enum { MOST_ADDED_REFERENCES = 2 };

static MapType patched_type(const CoherenceCheck *check, const Probe *probe) {
    return probe->proposal == check->slice->proposal ? probe->needed : probe->type;
}

// What the items of a directive do to the byte.
typedef struct {
    bool covers; // some item covers the byte
    bool held;   // every such item is a section that the patch has mapped
    bool overwritten, irregular;
    MapTransfer transfer;
    MapType certain; // the copies that the patched program surely makes
} Coverage;

// If several items cover the byte, the runtime may go by any of their types. The program's own
// directive is taken to work as it is.
static Coverage coverage_of(const CoherenceCheck *check, CoherenceState *state) {
    Coverage all = {.held = true, .certain = MAP_TOFROM};
    bool changed = false;
    for (int i = 0; i < check->step->items.count; i++) {
        int item = check->step->items.items[i];
        const Probe *probe = graph_probe(check->graph, item);
        if (coherence_is_dropped(probe) || !coherence_section_of(check, state, item)->covers)
            continue;
        all.covers = true;
        all.held &= coherence_section_of(check, state, item)->added > 0;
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

static void count_added_references(CoherenceCheck *check, CoherenceState *state, int change) {
    // Several items may name one section, which still gains or loses only one reference.
    const CoherenceState before = *state;
    for (int i = 0; i < check->step->items.count; i++) {
        TrackedSection *section = coherence_section_of(check, state, check->step->items.items[i]);
        int added = before.sections[section - state->sections].added + change;
        if (added >= 0)
            section->added = (unsigned)added & 3U;
        if (added > MOST_ADDED_REFERENCES)
            coherence_fail(check, REFUSAL_STILL_MAPPED);
    }
}

// The runtime refuses a section that overlaps a present one and does not lie within it.
static void map(CoherenceCheck *check, CoherenceState state, Coverage coverage) {
    bool added = graph_probe(check->graph, check->step->point)->added;
    const ByteState *byte = &state.byte;
    if (coverage.covers && ((byte->added && !coverage.held) ||
                            (added && byte->references && !check->step->anticipated)))
        coherence_fail(check, REFUSAL_OTHER_SECTION);
    check->step->meets_references |= byte->references > 0;
    if (added)
        count_added_references(check, &state, 1);
    for (int i = 0; !added && i < check->step->items.count; i++)
        coherence_section_of(check, &state, check->step->items.items[i])->valid = true;
    if (coverage.covers)
        byte_state_map(&state.byte, coverage.transfer);
    coherence_leave(check, &state);
}

static void unmap(CoherenceCheck *check, CoherenceState state, Coverage coverage) {
    const Probe *probe = graph_probe(check->graph, check->step->point);
    ByteState *byte = &state.byte;
    bool has_reference = probe->added ? coverage.held && byte->added : byte->references > 0;
    // A region that its `if` clause has skipped has no end either.
    bool skipped = probe->added && probe->kind == DIRECTIVE_DATA && !coverage.held;
    if (coverage.covers && !skipped && byte_state_is_present(byte) &&
        (!has_reference || (byte->added && !coverage.held)))
        coherence_fail(check, REFUSAL_OTHER_SECTION);
    if (probe->added)
        count_added_references(check, &state, -1);
    if (coverage.covers && coverage.overwritten)
        byte_state_write(byte, true);
    if (coverage.covers && !probe->added && byte->references == MANY_REFERENCES) {
        // A saturated count may stay saturated.
        CoherenceState many = state;
        byte_state_unmap(&many.byte, coverage.transfer, true);
        coherence_leave(check, &many);
    }
    if (coverage.covers && has_reference)
        byte_state_unmap(byte, coverage.transfer, false);
    coherence_leave(check, &state);
}

// The runtime skips a section that is not present as a whole. One successor has every copy made,
// and the other only those that are certain.
static void update(CoherenceCheck *check, CoherenceState state) {
    CoherenceState skipped = state;
    for (int i = 0; i < check->step->items.count; i++) {
        int item = check->step->items.items[i];
        const Probe *probe = graph_probe(check->graph, item);
        const TrackedSection *section = coherence_section_of(check, &state, item);
        if (coherence_is_dropped(probe) || !section->covers)
            continue;
        MapTransfer transfer = {
            .added = probe->added, .original = probe->type, .patched = patched_type(check, probe)};
        bool certain = section->added || probe->element || (!probe->added && state.byte.references);
        byte_state_update(&state.byte, transfer);
        if (!certain)
            transfer.patched = MAP_ALLOC;
        byte_state_update(&skipped.byte, transfer);
    }
    coherence_leave(check, &state);
    coherence_leave(check, &skipped);
}

// An added exit or update must name valid memory. Items that map are checked by slice_make.
static void check_added_items(CoherenceCheck *check, CoherenceState *state) {
    for (int i = 0; i < check->step->items.count && !check->failure.refusal; i++) {
        int item = check->step->items.items[i];
        const Probe *probe = graph_probe(check->graph, item);
        const TrackedSection *section = coherence_section_of(check, state, item);
        SliceStep *own = slice_step(check->slice, item);
        if (coherence_is_dropped(probe))
            continue;
        if (check->point->threaded)
            check->failure = (Failure){
                .refusal = probe->kind == DIRECTIVE_UPDATE ? REFUSAL_INVALID : REFUSAL_IRREGULAR,
                .point = item};
        if (probe->kind <= DIRECTIVE_ENTER || probe->element || section->added || section->valid ||
            own->anticipated)
            continue;
        if (probe->kind == DIRECTIVE_UPDATE && probe->harmless &&
            !byte_state_is_present(&state->byte))
            continue;
        BranchFacts facts = validity_facts(check->slice->loads, check->step->point);
        // An update of a null pointer does nothing.
        own->anticipated = validity_is_allocated(check->slice->loads, item,
                                                 probe->kind == DIRECTIVE_UPDATE ? NULL : &facts);
        if (own->anticipated)
            continue;
        own->anticipated =
            !validity_anticipate(check->slice->loads, &(IntSet){&item, 1}, &facts).refusal;
        if (!own->anticipated)
            check->failure = (Failure){.refusal = REFUSAL_INVALID, .point = item};
    }
}

static void map_or_unmap(CoherenceCheck *check, const CoherenceState *state, Coverage coverage) {
    const Probe *probe = graph_probe(check->graph, check->step->point);
    if (check->point->kind == POINT_END || probe->kind == DIRECTIVE_EXIT)
        unmap(check, *state, coverage);
    else
        map(check, *state, coverage);
}

void coherence_directive(CoherenceCheck *check, CoherenceState *state) {
    const Probe *probe = graph_probe(check->graph, check->step->point);
    Coverage coverage = coverage_of(check, state);
    if (probe->added)
        check_added_items(check, state);
    if (coverage.irregular) {
        if (!byte_state_agrees(&state->byte) || coverage.certain != coverage.transfer.original)
            coherence_fail(check, REFUSAL_IRREGULAR);
        coherence_leave_in_any_state(check, *state);
    } else if (probe->kind == DIRECTIVE_UPDATE) {
        update(check, *state);
    } else {
        // The patched program may make every copy that an item asks for, or only the certain ones.
        map_or_unmap(check, state, coverage);
        coverage.transfer.patched = coverage.certain;
        map_or_unmap(check, state, coverage);
    }
}
