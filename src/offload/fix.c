// Each round looks at the program as the changes so far have left it, and keeps the most promising
// change that proves itself.
#include "base/memory.h"
#include "base/progress.h"
#include "base/stop.h"
#include "offload/mending.h"
#include "offload/patch.h"
#include "offload/pragmas.h"
#include "offload/review.h"

#include <stdlib.h>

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
    Index tried;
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
static bool prove(Fixing *fixing, const Change *change, const Drafts *drafts, Contender *contender,
                  Trace *trace, const char **failure, Error *error) {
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

static bool try_change(Fixing *fixing, const Change *change, bool *kept, Error *error) {
    Drafts drafts = drafts_change(&fixing->drafts, change);
    Contender contender = {0};
    Trace trace = {0};
    const char *failure = NULL;
    double started = clock_now();
    bool done = prove(fixing, change, &drafts, &contender, &trace, &failure, error);
    fixing->trial_seconds = clock_now() - started;
    *kept = done && !failure;
    if (done) {
        strings_adopt(failure ? &fixing->patch->dropped : &fixing->patch->changes,
                      failure ? text_format("%s (%s)", change->summary, failure)
                              : text_copy(change->summary));
        progress_note("%s %s%s%s", failure ? "dropped" : "kept", change->summary,
                      failure ? ": " : "", failure ? failure : "");
    }
    if (*kept) {
        SWAP(fixing->drafts, drafts);
        SWAP(fixing->current, contender);
        SWAP(fixing->patch->after, trace);
    }
    trace_release(&trace);
    contender_release(&contender);
    drafts_release(&drafts);
    return done;
}

// By its words, since its place moves with other changes.
static Hash key_of(const Change *change) {
    Hash key = hash_text(0, change->summary);
    for (int i = 0; i < change->count; i++)
        key = hash_text(key, change->edits[i].text);
    return key;
}

static bool try_changes(Fixing *fixing, const Mending *mending, bool *kept, Error *error) {
    for (int failures = 0; !*kept && failures < MOST_FAILURES_A_ROUND; failures++) {
        const Change *best = NULL;
        for (int i = 0; i < mending->count; i++)
            if (index_get(&fixing->tried, key_of(&mending->changes[i])) < 0 &&
                (!best || mending->changes[i].promise > best->promise))
                best = &mending->changes[i];
        fixing->patch->out_of_time |=
            best &&
            clock_now() + fixing->trial_seconds + workshop_measuring_seconds(&fixing->workshop) >
                fixing->errand->deadline;
        if (!best || fixing->patch->out_of_time)
            break;
        index_put(&fixing->tried, key_of(best), 0);
        if (!try_change(fixing, best, kept, error))
            return false;
    }
    return true;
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
    static void (*const ways[])(Mending *) = {mend_resident, mend_lifetime, mend_narrow,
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
        ways[i](&mending);
        keep_reasons(patch, &mending);
        done = try_changes(fixing, &mending, kept, error);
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
    contender_release(&fixing.current);
    drafts_release(&fixing.drafts);
    workshop_close(workshop);
    return done;
}
