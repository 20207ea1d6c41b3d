// Implements `omp fix`. Each round analyses the program with the changes so far, and keeps the
// change of highest benefit that passes its trial. Independent changes share a trial.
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
static const double bytes_per_copy = 64 << 10;
// Each failure costs a build.
enum { MAX_FAILURES_PER_ROUND = 6 };

typedef struct {
    OffloadProject offload;
    const PatchOptions *options;
    Patch *patch;
    SourceBuffers buffers;
    Executable current;
    Trace *trace; // the trace of `current`
    Index tried, tried_together;
    double trial_seconds;
} FixState;

static bool moves_less(const Trace *old, const Trace *new) {
    Totals a = site_copies(&old->sum), b = site_copies(&new->sum);
    return b.bytes < a.bytes && (double)b.bytes + bytes_per_copy * (double)b.count <
                                    (double)a.bytes + bytes_per_copy * (double)a.count;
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
    Comparison comparison = {0};
    if (!offload_project_build(&state->offload, buffers, executable, &content, error))
        return false;
    if (!content) {
        *failure = "it does not compile";
        return true;
    }
    if (!offload_project_trace(&state->offload, executable, trace, &fault, error))
        return false;
    if (fault.rejection)
        *failure = "the workload behaves otherwise";
    else if (lacks_map(trace))
        *failure = "a kernel then lacks a map";
    else if (!change->for_speed && !moves_less(state->trace, trace))
        *failure = "it moves no less";
    if (*failure || !change->for_speed)
        return true;
    if (!offload_project_measure(&state->offload, &state->current, executable, &comparison, error))
        return false;
    if (comparison.fault.rejection)
        *failure = "the workload behaves otherwise";
    else if (comparison.interval.low <= 1)
        *failure = "it is not faster";
    else if (comparison_slowed(&comparison) >= 0)
        *failure = "it slows one of the workloads";
    return true;
}

// The changes of one trial, by falling benefit.
typedef struct {
    const Change **items;
    int count;
} Batch;

// Whether a site in the trace of `after` is a directive that the change has added to `before`.
static bool adds_site(const SourceBuffers *before, const SourceBuffers *after, const Change *change,
                      const TraceSite *site) {
    for (const SourceEdit *edit = change->edits; edit < change->edits + change->count; edit++) {
        const SourceBuffer *old = &before->items[edit->source];
        if (text_equal(site->file, old->path) && strchr(edit->text, '#') &&
            source_buffer_origin(&after->items[edit->source], site->line) ==
                source_buffer_origin_at(old, edit->start))
            return true;
    }
    return false;
}

// Whether the directives that a change adds move fewer bytes than the change was meant to save.
static bool saves_bytes(const SourceBuffers *before, const SourceBuffers *after,
                        const Change *change, const Trace *trace) {
    double bytes = 0;
    for (const TraceSite *site = trace->sites; site < trace->sites + trace->count; site++)
        if (adds_site(before, after, change, site))
            bytes += (double)site_copies(site).bytes;
    return bytes < change->benefit;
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

// The key hashes the text and not the offsets, which other changes move.
static Hash key_of(const Change *change) {
    Hash key = hash_text(0, change->summary);
    for (int i = 0; i < change->count; i++)
        key = hash_text(key, change->edits[i].text);
    return key;
}

// Changes that may have made a shared trial fail are next tried alone.
static bool try_batch(FixState *state, Batch batch, bool *kept, Error *error) {
    Change all = {.for_speed = batch.items[0]->for_speed};
    for (int i = 0; i < batch.count; i++)
        change_add_all(&all, batch.items[i]);
    SourceBuffers buffers = source_buffers_edit(&state->buffers, &all);
    Executable executable = {0};
    Trace trace = {0};
    const char *failure = NULL;
    double started = clock_now();
    bool ok = run_trial(state, &all, &buffers, &executable, &trace, &failure, error);
    state->trial_seconds = clock_now() - started;
    *kept = ok && !failure;
    for (int i = 0; ok && batch.count > 1 && i < batch.count; i++) {
        if (!failure && saves_bytes(&state->buffers, &buffers, batch.items[i], &trace))
            continue;
        index_put(&state->tried_together, key_of(batch.items[i]), 0);
        *kept = false;
    }
    for (int i = 0; ok && (*kept || batch.count == 1) && i < batch.count; i++) {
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
    return ok;
}

// Returns the untried change of highest benefit that is in none of these components, or NULL.
static const Change *find_best(const FixState *state, const Transforms *transforms,
                               const IntSet *components) {
    const Change *best = NULL;
    for (const Change *change = transforms->changes;
         change < transforms->changes + transforms->count; change++)
        if ((!best || change->benefit > best->benefit) &&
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
            joins = change_is_disjoint(change, batch.items[i]);
        if (joins)
            *APPEND(batch.items, batch.count) = change;
        int_set_put(&components, change->component);
    }
    if (first && !batch.count)
        *APPEND(batch.items, batch.count) = first;
    free(components.items);
    return batch;
}

static bool has_time_for_trial(const FixState *state) {
    double finish =
        clock_now() + state->trial_seconds + offload_project_measuring_seconds(&state->offload);
    return finish <= state->options->deadline;
}

static bool try_changes(FixState *state, const Transforms *transforms, bool *kept, Error *error) {
    int failures = 0;
    while (!*kept && failures < MAX_FAILURES_PER_ROUND) {
        Batch batch = choose_batch(state, transforms);
        if (batch.count && !has_time_for_trial(state))
            state->patch->out_of_time = true;
        if (!batch.count || state->patch->out_of_time) {
            free((void *)batch.items);
            break;
        }
        bool ok = try_batch(state, batch, kept, error);
        free((void *)batch.items);
        if (!ok)
            return false;
        if (batch.count == 1)
            failures++;
    }
    return true;
}

static void keep_reasons(Patch *patch, const Transforms *transforms) {
    for (int i = 0; i < transforms->reason_count; i++) {
        if (transforms->reasons[i] && !*patch->reasons.items[i]) {
            free(patch->reasons.items[i]);
            patch->reasons.items[i] = text_copy(transforms->reasons[i]);
        }
    }
}

static bool run_round(FixState *state, bool *kept, Error *error) {
    // The order matters: data that stays on the device needs no narrowing, and narrow maps overlap
    // best.
    static bool (*const passes[])(Transforms *, Error *) = {
        transform_data_region, transform_enter_exit, transform_narrow_maps, transform_nowait};
    Patch *patch = state->patch;
    ProgramEffects program;
    bool ok = program_effects_analyse(&program, &state->offload, &state->buffers, error);
    patch->obstacle = ok && program.obstacle ? text_copy(program.obstacle) : NULL;
    for (int i = 0; ok && i < state->buffers.count; i++)
        lint_source(&program.sources[i], state->trace);
    strings_release(&patch->reasons);
    for (int i = 0; i < state->trace->count; i++)
        strings_add(&patch->reasons, "");
    for (int i = 0; ok && !*kept && !program.obstacle && i < COUNT(passes); i++) {
        Transforms transforms = {.program = &program, .trace = state->trace};
        ok = passes[i](&transforms, error);
        keep_reasons(patch, &transforms);
        if (ok)
            ok = try_changes(state, &transforms, kept, error);
        transforms_release(&transforms);
    }
    program_effects_release(&program);
    return ok;
}

// Runs rounds until one keeps no change.
static bool run_rounds(FixState *state, Error *error) {
    progress_phase("trying changes");
    bool kept = true;
    while (kept) {
        kept = false;
        if (!run_round(state, &kept, error))
            return false;
    }
    return true;
}

static void restore_lines(const SourceBuffers *buffers, Trace *trace) {
    for (TraceSite *site = trace->sites; site < trace->sites + trace->count; site++)
        for (const SourceBuffer *buffer = buffers->items; buffer < buffers->items + buffers->count;
             buffer++)
            if (text_equal(buffer->path, site->file))
                site->line = source_buffer_origin(buffer, site->line);
}

static bool time_patch(FixState *state, Comparison *comparison, Error *error) {
    OffloadProject *offload = &state->offload;
    progress_phase("timing the patch");
    if (!offload_project_measure(offload, &offload->baseline, &state->current, comparison, error))
        return false;
    if (!comparison->fault.rejection)
        return true;
    error_set(error, ERROR_PROJECT,
              "the workload does not always behave alike, so no patch can be proved: %s",
              comparison->fault.detail);
    return error_note(error, "If threads make its numbers vary, allow for that with --tolerance.");
}

bool patch_fix(const PatchOptions *options, Patch *patch, Error *error) {
    FixState state = {.options = options, .patch = patch, .trace = &patch->after};
    OffloadProject *offload = &state.offload;
    Hash content;
    bool ok = offload_project_open(offload, options->project, options->request, options->deadline,
                                   &patch->after, error);
    patch->before.sum = patch->after.sum;
    strings_add_all(&patch->before.devices, &patch->after.devices);
    state.buffers = pragmas_spell_out(&offload->originals);
    if (ok)
        ok = offload_project_build(offload, &state.buffers, &state.current, &content, error);
    if (ok)
        ok = run_rounds(&state, error);
    restore_lines(&state.buffers, &patch->after);
    Comparison comparison = {0};
    if (ok && patch->changes.count)
        ok = time_patch(&state, &comparison, error);
    if (ok)
        ok = patch_finish(options, offload, &state.buffers, &comparison, patch, error);
    if (ok)
        runner_compared(&offload->runner, &patch->compared);
    index_release(&state.tried);
    index_release(&state.tried_together);
    executable_release(&state.current);
    source_buffers_release(&state.buffers);
    offload_project_close(offload);
    return ok;
}
