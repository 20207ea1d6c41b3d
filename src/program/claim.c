#include "program/claim.h"

#include "base/progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { AMPLE_ROUNDS = 30 };

static const double paired_share = 0.08, alternating_share = 0.2;
static const double precision = 0.005;

// Both sides, and the starting of them.
static double rounds_seconds(const Baseline *baseline, int rounds) {
    return rounds * (2.2 * arena_seconds(&baseline->arena) +
                     0.02 * baseline->request->workloads.commands.count);
}

static double alone_seconds(const Baseline *baseline) {
    return baseline->arena.method == METHOD_PAIRED ? rounds_seconds(baseline, LEAST_CLAIM_ROUNDS)
                                                   : 0;
}

double claim_least_seconds(const Baseline *baseline) {
    return rounds_seconds(baseline, LEAST_CLAIM_ROUNDS) + alone_seconds(baseline);
}

double claim_seconds(const Baseline *baseline, double budget) {
    bool paired = baseline->arena.method == METHOD_PAIRED;
    double ample =
        rounds_seconds(baseline, (paired ? 1 : 2) * AMPLE_ROUNDS) + alone_seconds(baseline);
    return fmax(claim_least_seconds(baseline),
                fmin(ample, budget * (paired ? paired_share : alternating_share)));
}

static bool measure(const Baseline *baseline, const Contender *tuned, Method method, Enough enough,
                    Hash tuning, Hash tuned_content, Verdict *verdict, Error *error) {
    Timings timings = {0};
    bool done = arena_measure(&baseline->arena, &baseline->contender, tuned, method, enough,
                              verdict, &timings, error) &&
                store_put_pairs(baseline->project->store, tuning, "claim",
                                (const Hash[]){baseline->content, tuned_content}, &timings, error);
    free(timings.items);
    return done && (!verdict->fault.rejection || verdict->faulty == SIDE_B ||
                    referee_baseline_failed(&verdict->fault, error));
}

static void take_verdict(const Baseline *baseline, const Verdict *verdict, Result *result) {
    const Strings *commands = &baseline->request->workloads.commands;
    result->gain = verdict->gain;
    result->low = verdict->low;
    result->high = verdict->high;
    result->rounds = verdict->rounds.count;
    for (int i = 0; i < commands->count; i++)
        result->workload_gains[i] = exp(verdict->workloads[i].mean);
    int slowed = commands->count > 1 ? verdict_slowed(verdict) : -1;
    result->finding = verdict->low > 1    ? FINDING_GAIN
                      : verdict->high < 1 ? FINDING_LOSS
                                          : FINDING_NO_GAIN;
    if (verdict->fault.rejection) {
        result->finding = FINDING_MISMATCH;
        snprintf(result->detail, sizeof result->detail, "%s", verdict->fault.detail);
    } else if (slowed >= 0) {
        result->finding = FINDING_LOSS;
        snprintf(result->detail, sizeof result->detail, "it slows `%.500s` to %.3f×",
                 commands->items[slowed], result->workload_gains[slowed]);
    }
}

bool claim_measure(const Baseline *baseline, const Contender *tuned, Hash tuned_content,
                   double seconds, Hash tuning, Result *result, Error *error) {
    progress_phase("confirming on fresh runs");
    result->method = baseline->arena.method;
    *result->detail = '\0';
    Verdict verdict, alone;
    Enough enough = {.seconds = seconds - alone_seconds(baseline), .precision = precision};
    if (!measure(baseline, tuned, result->method, enough, tuning, tuned_content, &verdict, error))
        return false;
    take_verdict(baseline, &verdict, result);
    if (result->finding != FINDING_GAIN || result->method != METHOD_PAIRED)
        return true;
    if (!measure(baseline, tuned, METHOD_ALTERNATING, (Enough){0}, tuning, tuned_content, &alone,
                 error))
        return false;
    if (alone.high < 1) {
        take_verdict(baseline, &alone, result);
        result->method = METHOD_ALTERNATING;
        if (!*result->detail)
            snprintf(result->detail, sizeof result->detail,
                     "it is faster only while it shares a core with the other build");
    }
    return true;
}
