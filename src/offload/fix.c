// Each round looks at the program as the changes so far have left it, and keeps the most promising
// change that passes its trial. Changes that have nothing to do with each other share a trial.
#include "base/memory.h"
#include "base/progress.h"
#include "base/stop.h"
#include "offload/mending.h"
#include "offload/patch.h"
#include "offload/pragmas.h"
#include "offload/review.h"

#include <stdlib.h>
#include <string.h>

// A copy's latency is worth about this many bytes on a PCIe bus.
static const double bytes_a_copy = 64 << 10;
// Each failure costs a build.
enum { MOST_FAILURES_A_ROUND = 6 };

typedef struct {
    Workshop workshop;
    const Errand *errand;
    Patch *patch;
    Drafts drafts;
    Contender current;
    Trace *trace; // of that
    Index tried, tried_together;
    double trial_seconds;
} Fixing;

static bool moves_less(const Trace *old, const Trace *new) {
    Load a = flow_copies(&old->sum), b = flow_copies(&new->sum);
    return b.bytes < a.bytes && (double)b.bytes + bytes_a_copy * (double)b.count <
                                    (double)a.bytes + bytes_a_copy * (double)a.count;
}

static bool lacks_map(const Trace *trace) {
    for (int i = 0; i < trace->count; i++)
        if (trace->flows[i].wastes[WASTE_MISSING_MAP].count)
            return true;
    return trace->fallbacks > 0;
}

// `failure` stays NULL if the change is good.
static bool run_trial(Fixing *fixing, const Change *change, const Drafts *drafts,
                      Contender *contender, Trace *trace, const char **failure, Error *error) {
    Hash content;
    Fault fault = {0};
    Verdict verdict = {0};
    if (!workshop_build(&fixing->workshop, drafts, contender, &content, error) ||
        (content && !workshop_trace(&fixing->workshop, contender, trace, &fault, error)))
        return false;
    *failure = !content           ? "it does not compile"
               : fault.rejection  ? "the workload behaves otherwise"
               : lacks_map(trace) ? "a kernel then lacks a map"
               : !change->for_speed && !moves_less(fixing->trace, trace) ? "it moves no less"
                                                                         : NULL;
    if (*failure || !change->for_speed)
        return true;
    if (!workshop_measure(&fixing->workshop, &fixing->current, contender, &verdict, error))
        return false;
    if (verdict.fault.rejection)
        *failure = "the workload behaves otherwise";
    else if (verdict.low <= 1)
        *failure = "it is not faster";
    else if (verdict_slowed(&verdict) >= 0)
        *failure = "it slows one of the workloads";
    return true;
}

// The changes of one trial, the most promising first.
typedef struct {
    const Change **items;
    int count;
} Batch;

// Whether a change's own lines move less than those that it was meant to spare.
static bool pays(const Drafts *before, const Drafts *after, const Change *change,
                 const Trace *trace) {
    double bytes = 0;
    for (const Flow *flow = trace->flows; flow < trace->flows + trace->count; flow++) {
        bool is_own = false;
        for (const Edit *edit = change->edits; !is_own && edit < change->edits + change->count;
             edit++)
            is_own = text_equal(flow->file, before->items[edit->page].path) &&
                     strchr(edit->text, '#') &&
                     draft_origin(&after->items[edit->page], flow->line) ==
                         draft_origin_at(&before->items[edit->page], edit->start);
        bytes += is_own ? (double)flow_copies(flow).bytes : 0;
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
static bool try_batch(Fixing *fixing, Batch batch, bool *kept, Error *error) {
    Change all = {.for_speed = batch.items[0]->for_speed};
    for (int i = 0; i < batch.count; i++)
        change_add_all(&all, batch.items[i]);
    Drafts drafts = drafts_change(&fixing->drafts, &all);
    Contender contender = {0};
    Trace trace = {0};
    const char *failure = NULL;
    double started = clock_now();
    bool done = run_trial(fixing, &all, &drafts, &contender, &trace, &failure, error);
    fixing->trial_seconds = clock_now() - started;
    *kept = done && !failure;
    for (int i = 0; done && batch.count > 1 && i < batch.count; i++) {
        if (!failure && pays(&fixing->drafts, &drafts, batch.items[i], &trace))
            continue;
        index_put(&fixing->tried_together, key_of(batch.items[i]), 0);
        *kept = false;
    }
    for (int i = 0; done && (*kept || batch.count == 1) && i < batch.count; i++) {
        index_put(&fixing->tried, key_of(batch.items[i]), 0);
        report(fixing->patch, batch.items[i], failure);
    }
    if (*kept) {
        SWAP(fixing->drafts, drafts);
        SWAP(fixing->current, contender);
        SWAP(fixing->patch->after, trace);
    }
    trace_release(&trace);
    contender_release(&contender);
    drafts_release(&drafts);
    change_release(&all);
    return done;
}

// The most promising change that has not been tried, and is of none of these components; or NULL.
static const Change *find_best(const Fixing *fixing, const Mending *mending,
                               const Set *components) {
    const Change *best = NULL;
    for (const Change *change = mending->changes; change < mending->changes + mending->count;
         change++)
        if ((!best || change->promise > best->promise) && !set_has(components, change->component) &&
            index_get(&fixing->tried, key_of(change)) < 0)
            best = change;
    return best;
}

static Batch choose_batch(const Fixing *fixing, const Mending *mending) {
    Batch batch = {0};
    Set components = {0};
    const Change *first = find_best(fixing, mending, &components);
    for (const Change *change = first; change; change = find_best(fixing, mending, &components)) {
        bool joins = change->component && index_get(&fixing->tried_together, key_of(change)) < 0;
        for (int i = 0; joins && i < batch.count; i++)
            joins = change_is_apart(change, batch.items[i]);
        if (joins)
            *APPEND(batch.items, batch.count) = change;
        set_put(&components, change->component);
    }
    if (first && !batch.count)
        *APPEND(batch.items, batch.count) = first;
    free(components.items);
    return batch;
}

static bool try_changes(Fixing *fixing, const Mending *mending, bool *kept, Error *error) {
    bool done = true;
    for (int failures = 0; done && !*kept && failures < MOST_FAILURES_A_ROUND;) {
        Batch batch = choose_batch(fixing, mending);
        double finish =
            clock_now() + fixing->trial_seconds + workshop_measuring_seconds(&fixing->workshop);
        fixing->patch->out_of_time |= batch.count && finish > fixing->errand->deadline;
        if (batch.count && !fixing->patch->out_of_time)
            done = try_batch(fixing, batch, kept, error);
        failures = batch.count && !fixing->patch->out_of_time ? failures + (batch.count == 1)
                                                              : MOST_FAILURES_A_ROUND;
        free((void *)batch.items);
    }
    return done;
}

static void keep_reasons(Patch *patch, const Mending *mending) {
    for (int i = 0; i < mending->reason_count; i++) {
        if (mending->reasons[i] && !*patch->reasons.items[i]) {
            free(patch->reasons.items[i]);
            patch->reasons.items[i] = text_copy(mending->reasons[i]);
        }
    }
}

static bool play_round(Fixing *fixing, bool *kept, Error *error) {
    // What stays on the device needs no narrowing, and what is narrow overlaps best.
    static bool (*const ways[])(Mending *, Error *) = {mend_resident, mend_lifetime, mend_narrow,
                                                       mend_overlap};
    Patch *patch = fixing->patch;
    Insight insight;
    bool done = insight_gain(&insight, &fixing->workshop, &fixing->drafts, error);
    patch->obstacle = done && insight.obstacle ? text_copy(insight.obstacle) : NULL;
    for (int i = 0; done && i < fixing->drafts.count; i++)
        review_page(&insight.pages[i], fixing->trace);
    strings_release(&patch->reasons);
    for (int i = 0; i < fixing->trace->count; i++)
        strings_add(&patch->reasons, "");
    for (int i = 0; done && !*kept && !insight.obstacle && i < COUNT(ways); i++) {
        Mending mending = {&insight, fixing->trace};
        done = ways[i](&mending, error);
        keep_reasons(patch, &mending);
        done = done && try_changes(fixing, &mending, kept, error);
        mending_release(&mending);
    }
    insight_release(&insight);
    return done;
}

static void restore_lines(const Drafts *drafts, Trace *trace) {
    for (Flow *flow = trace->flows; flow < trace->flows + trace->count; flow++)
        for (const Draft *draft = drafts->items; draft < drafts->items + drafts->count; draft++)
            flow->line =
                text_equal(draft->path, flow->file) ? draft_origin(draft, flow->line) : flow->line;
}

bool patch_fix(const Errand *errand, Patch *patch, Error *error) {
    Fixing fixing = {.errand = errand, .patch = patch, .trace = &patch->after};
    Workshop *workshop = &fixing.workshop;
    Hash content;
    bool done = workshop_open(workshop, errand->project, errand->request, errand->deadline,
                              &patch->after, error);
    patch->before.sum = patch->after.sum;
    strings_add_all(&patch->before.devices, &patch->after.devices);
    fixing.drafts = pragmas_spell_out(&workshop->originals);
    done = done && workshop_build(workshop, &fixing.drafts, &fixing.current, &content, error);
    if (done)
        progress_phase("trying changes");
    for (bool kept = true; done && kept;) {
        kept = false;
        done = play_round(&fixing, &kept, error);
    }
    restore_lines(&fixing.drafts, &patch->after);
    Verdict verdict = {0};
    if (done && patch->changes.count) {
        progress_phase("timing the patch");
        done = workshop_measure(workshop, &workshop->baseline, &fixing.current, &verdict, error);
    }
    if (done && verdict.fault.rejection) {
        error_set(error, ERROR_PROJECT,
                  "the workload does not always behave alike, so no patch can be proved: %s",
                  verdict.fault.detail);
        done =
            error_note(error, "If threads make its numbers vary, allow for that with --tolerance.");
    }
    done = done && patch_finish(errand, workshop, &fixing.drafts, &verdict, patch, error);
    if (done)
        arena_compared(&workshop->arena, &patch->compared);
    index_release(&fixing.tried);
    index_release(&fixing.tried_together);
    contender_release(&fixing.current);
    drafts_release(&fixing.drafts);
    workshop_close(workshop);
    return done;
}
