// Each round looks at the whole_program as the changes so far have left it, and keeps the most
// promising change that passes its trial. Changes that have nothing to do with each other share a
// trial.
#include "offload/analysis/lint.h"
#include "offload/patch.h"
#include "offload/source/pragma_operator.h"
#include "offload/transform/transform.h"
#include "util/cancel.h"
#include "util/memory.h"
#include "util/progress.h"

#include <stdlib.h>
#include <string.h>

// A copy's latency is worth about this many bytes on a PCIe bus.
static const double bytes_a_copy = 64 << 10;
// Each failure costs a build.
enum { MOST_FAILURES_A_ROUND = 6 };

typedef struct {
    OffloadProject offload;
    const PatchOptions *options;
    Patch *patch;
    SourceBuffers buffers;
    Executable current;
    Trace *trace; // of that
    Index tried, tried_together;
    double trial_seconds;
} FixState;

static bool moves_less(const Trace *old, const Trace *new) {
    Totals a = site_copies(&old->sum), b = site_copies(&new->sum);
    return b.bytes < a.bytes && (double)b.bytes + bytes_a_copy * (double)b.count <
                                    (double)a.bytes + bytes_a_copy * (double)a.count;
}

static bool lacks_map(const Trace *trace) {
    for (int i = 0; i < trace->count; i++)
        if (trace->sites[i].wastes[WASTE_MISSING_MAP].count)
            return true;
    return trace->fallbacks > 0;
}

// `failure` stays NULL if the change is good.
static bool run_trial(FixState *state, const Change *change, const SourceBuffers *buffers,
                      Executable *executable, Trace *trace, const char **failure, Error *error) {
    Hash content;
    Fault fault = {0};
    Comparison verdict = {0};
    if (!offload_project_build(&state->offload, buffers, executable, &content, error) ||
        (content && !offload_project_trace(&state->offload, executable, trace, &fault, error)))
        return false;
    *failure = !content           ? "it does not compile"
               : fault.rejection  ? "the workload behaves otherwise"
               : lacks_map(trace) ? "a kernel then lacks a map"
               : !change->for_speed && !moves_less(state->trace, trace) ? "it moves no less"
                                                                        : NULL;
    if (*failure || !change->for_speed)
        return true;
    if (!offload_project_measure(&state->offload, &state->current, executable, &verdict, error))
        return false;
    if (verdict.fault.rejection)
        *failure = "the workload behaves otherwise";
    else if (verdict.interval.low <= 1)
        *failure = "it is not faster";
    else if (comparison_slowed(&verdict) >= 0)
        *failure = "it slows one of the workloads";
    return true;
}

// The changes of one trial, the most promising first.
typedef struct {
    const Change **items;
    int count;
} Batch;

// Whether a change's own lines move less than those that it was meant to spare.
static bool pays(const SourceBuffers *before, const SourceBuffers *after, const Change *change,
                 const Trace *trace) {
    double bytes = 0;
    for (const TraceSite *site = trace->sites; site < trace->sites + trace->count; site++) {
        bool is_own = false;
        for (const SourceEdit *edit = change->edits;
             !is_own && edit < change->edits + change->count; edit++)
            is_own = text_equal(site->file, before->items[edit->source].path) &&
                     strchr(edit->text, '#') &&
                     source_buffer_origin(&after->items[edit->source], site->line) ==
                         source_buffer_origin_at(&before->items[edit->source], edit->start);
        bytes += is_own ? (double)site_copies(site).bytes : 0;
    }
    return bytes < change->promise;
}

static void report(Patch *patch, const Change *change, const char *failure) {
    if (failure) {
        strings_adopt(&patch->dropped, text_format("%s (%s)", change->summary, failure));
        progress_note("dropped %s: %s", change->summary, failure);
    } else {
        strings_add(&patch->changes, change->summary);
        progress_note("kept %s", change->summary);
    }
}

// By its words, since its place moves with other changes.
static Hash key_of(const Change *change) {
    Hash key = hash_text(0, change->summary);
    for (int i = 0; i < change->count; i++)
        key = hash_text(key, change->edits[i].text);
    return key;
}

// Those that may have spoilt a shared trial are next tried alone.
static bool try_batch(FixState *state, Batch batch, bool *kept, Error *error) {
    Change all = {.for_speed = batch.items[0]->for_speed};
    for (int i = 0; i < batch.count; i++)
        change_add_all(&all, batch.items[i]);
    SourceBuffers buffers = source_buffers_change(&state->buffers, &all);
    Executable executable = {0};
    Trace trace = {0};
    const char *failure = NULL;
    double started = clock_now();
    bool done = run_trial(state, &all, &buffers, &executable, &trace, &failure, error);
    state->trial_seconds = clock_now() - started;
    *kept = done && !failure;
    for (int i = 0; done && batch.count > 1 && i < batch.count; i++) {
        if (!failure && pays(&state->buffers, &buffers, batch.items[i], &trace))
            continue;
        index_put(&state->tried_together, key_of(batch.items[i]), 0);
        *kept = false;
    }
    for (int i = 0; done && (*kept || batch.count == 1) && i < batch.count; i++) {
        index_put(&state->tried, key_of(batch.items[i]), 0);
        report(state->patch, batch.items[i], failure);
    }
    if (*kept) {
        SWAP(state->buffers, buffers);
        SWAP(state->current, executable);
        SWAP(state->patch->after, trace);
    }
    trace_release(&trace);
    executable_release(&executable);
    source_buffers_release(&buffers);
    change_release(&all);
    return done;
}

// The most promising change that has not been tried, and is of none of these components; or NULL.
static const Change *find_best(const FixState *state, const Transforms *transforms,
                               const IntSet *components) {
    const Change *best = NULL;
    for (const Change *change = transforms->changes;
         change < transforms->changes + transforms->count; change++)
        if ((!best || change->promise > best->promise) &&
            !int_set_has(components, change->component) &&
            index_get(&state->tried, key_of(change)) < 0)
            best = change;
    return best;
}

static Batch choose_batch(const FixState *state, const Transforms *transforms) {
    Batch batch = {0};
    IntSet components = {0};
    const Change *first = find_best(state, transforms, &components);
    for (const Change *change = first; change; change = find_best(state, transforms, &components)) {
        bool joins = change->component && index_get(&state->tried_together, key_of(change)) < 0;
        for (int i = 0; joins && i < batch.count; i++)
            joins = change_is_apart(change, batch.items[i]);
        if (joins)
            *APPEND(batch.items, batch.count) = change;
        int_set_put(&components, change->component);
    }
    if (first && !batch.count)
        *APPEND(batch.items, batch.count) = first;
    free(components.items);
    return batch;
}

static bool try_changes(FixState *state, const Transforms *transforms, bool *kept, Error *error) {
    bool done = true;
    for (int failures = 0; done && !*kept && failures < MOST_FAILURES_A_ROUND;) {
        Batch batch = choose_batch(state, transforms);
        double finish =
            clock_now() + state->trial_seconds + offload_project_measuring_seconds(&state->offload);
        state->patch->out_of_time |= batch.count && finish > state->options->deadline;
        if (batch.count && !state->patch->out_of_time)
            done = try_batch(state, batch, kept, error);
        failures = batch.count && !state->patch->out_of_time ? failures + (batch.count == 1)
                                                             : MOST_FAILURES_A_ROUND;
        free((void *)batch.items);
    }
    return done;
}

static void keep_reasons(Patch *patch, const Transforms *transforms) {
    for (int i = 0; i < transforms->reason_count; i++) {
        if (transforms->reasons[i] && !*patch->reasons.items[i]) {
            free(patch->reasons.items[i]);
            patch->reasons.items[i] = text_copy(transforms->reasons[i]);
        }
    }
}

static bool play_round(FixState *state, bool *kept, Error *error) {
    // What stays on the device needs no narrowing, and what is narrow overlaps best.
    static bool (*const ways[])(Transforms *, Error *) = {
        transform_data_region, transform_enter_exit, transform_narrow_maps, transform_nowait};
    Patch *patch = state->patch;
    ProgramEffects program;
    bool done = program_effects_analyse(&program, &state->offload, &state->buffers, error);
    patch->obstacle = done && program.obstacle ? text_copy(program.obstacle) : NULL;
    for (int i = 0; done && i < state->buffers.count; i++)
        lint_source(&program.sources[i], state->trace);
    strings_release(&patch->reasons);
    for (int i = 0; i < state->trace->count; i++)
        strings_add(&patch->reasons, "");
    for (int i = 0; done && !*kept && !program.obstacle && i < COUNT(ways); i++) {
        Transforms transforms = {&program, state->trace};
        done = ways[i](&transforms, error);
        keep_reasons(patch, &transforms);
        done = done && try_changes(state, &transforms, kept, error);
        transforms_release(&transforms);
    }
    program_effects_release(&program);
    return done;
}

static void restore_lines(const SourceBuffers *buffers, Trace *trace) {
    for (TraceSite *site = trace->sites; site < trace->sites + trace->count; site++)
        for (const SourceBuffer *draft = buffers->items; draft < buffers->items + buffers->count;
             draft++)
            site->line = text_equal(draft->path, site->file)
                             ? source_buffer_origin(draft, site->line)
                             : site->line;
}

bool patch_fix(const PatchOptions *options, Patch *patch, Error *error) {
    FixState state = {.options = options, .patch = patch, .trace = &patch->after};
    OffloadProject *offload = &state.offload;
    Hash content;
    bool done = offload_project_open(offload, options->project, options->request, options->deadline,
                                     &patch->after, error);
    patch->before.sum = patch->after.sum;
    strings_add_all(&patch->before.devices, &patch->after.devices);
    state.buffers = pragmas_spell_out(&offload->originals);
    done = done && offload_project_build(offload, &state.buffers, &state.current, &content, error);
    if (done)
        progress_phase("trying changes");
    for (bool kept = true; done && kept;) {
        kept = false;
        done = play_round(&state, &kept, error);
    }
    restore_lines(&state.buffers, &patch->after);
    Comparison verdict = {0};
    if (done && patch->changes.count) {
        progress_phase("timing the patch");
        done =
            offload_project_measure(offload, &offload->baseline, &state.current, &verdict, error);
    }
    if (done && verdict.fault.rejection) {
        error_set(error, ERROR_PROJECT,
                  "the workload does not always behave alike, so no patch can be proved: %s",
                  verdict.fault.detail);
        done =
            error_note(error, "If threads make its numbers vary, allow for that with --tolerance.");
    }
    done = done && patch_finish(options, offload, &state.buffers, &verdict, patch, error);
    if (done)
        runner_compared(&offload->runner, &patch->compared);
    index_release(&state.tried);
    index_release(&state.tried_together);
    executable_release(&state.current);
    source_buffers_release(&state.buffers);
    offload_project_close(offload);
    return done;
}
