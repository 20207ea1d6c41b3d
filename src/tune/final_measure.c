#include "tune/final_measure.h"

#include "util/progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { AMPLE_ROUNDS = 30 };

static const double paired_share = 0.08, alternating_share = 0.2;
static const double precision = 0.005;

static bool is_paired(const Baseline *baseline) {
    return baseline->runner.method == METHOD_PAIRED &&
           cost_kind_needs_runs(request_quantity(baseline->request));
}

static double alone_seconds(const Baseline *baseline) {
    return is_paired(baseline)
               ? costs_seconds(baseline, request_quantity(baseline->request), LEAST_CLAIM_ROUNDS)
               : 0;
}

static double all_seconds(const Baseline *baseline, int rounds) {
    const Request *request = baseline->request;
    double seconds = fmax(3 * runner_seconds(&baseline->runner),
                          costs_seconds(baseline, request_quantity(request), rounds));
    for (int i = 0; i < request->bound_count; i++)
        seconds += costs_seconds(baseline, request->bounds[i].quantity, rounds);
    return seconds + alone_seconds(baseline);
}

double final_measure_least_seconds(const Baseline *baseline) {
    return all_seconds(baseline, LEAST_CLAIM_ROUNDS);
}

double final_measure_seconds(const Baseline *baseline, double budget) {
    bool paired = is_paired(baseline);
    double ample = all_seconds(baseline, (paired ? 1 : 2) * AMPLE_ROUNDS);
    return fmax(final_measure_least_seconds(baseline),
                fmin(ample, budget * (paired ? paired_share : alternating_share)));
}

static void take_fault(const Fault *fault, Result *result) {
    result->finding = VERDICT_MISMATCH;
    result->gain = result->low = result->high = 0;
    snprintf(result->detail, sizeof result->detail, "%s", fault->detail);
}

static void take_verdict(const Baseline *baseline, const Comparison *verdict, Result *result) {
    const Strings *commands = &baseline->request->workloads.commands;
    bool each = verdict->workloads[commands->count > 1].count &&
                cost_kind_needs_runs(request_quantity(baseline->request));
    result->gain = verdict->gain;
    result->low = verdict->low;
    result->high = verdict->high;
    result->rounds = verdict->rounds.count;
    result->shown = verdict->shown;
    for (int i = 0; i < commands->count; i++)
        result->workload_gains[i] = each ? exp(verdict->workloads[i].mean) : 0;
    int slowed = each ? comparison_slowed(verdict) : -1;
    result->finding = verdict->low > 1    ? VERDICT_GAIN
                      : verdict->high < 1 ? VERDICT_LOSS
                                          : VERDICT_NO_GAIN;
    if (verdict->fault.rejection) {
        take_fault(&verdict->fault, result);
    } else if (slowed >= 0) {
        result->finding = VERDICT_LOSS;
        snprintf(result->detail, sizeof result->detail, "it slows `%.500s` to %.3f×",
                 commands->items[slowed], result->workload_gains[slowed]);
    } else if (result->goal == GOAL_SIZE && result->finding != VERDICT_GAIN) {
        snprintf(result->detail, sizeof result->detail,
                 "with the recipe it has %.0f bytes of code and data, and without it %.0f",
                 result->after.flash, result->before.flash);
    }
}

static bool check_alone(const Baseline *baseline, const FinalBuild *shipped, Result *result,
                        Error *error) {
    Comparison alone;
    if (result->finding != VERDICT_GAIN || !is_paired(baseline))
        return true;
    if (!costs_measure(baseline, shipped, request_quantity(baseline->request), true, (StopRule){0},
                       &alone, error))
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

// A relative limit must hold at the worse end of the interval, and an absolute one on average.
static bool check_bound(const Baseline *baseline, const FinalBuild *shipped, int index,
                        double seconds, Result *result, Error *error) {
    const Limit *bound = &baseline->request->bounds[index];
    Comparison verdict;
    StopRule stop_rule = {.seconds = seconds,
                          .precision = precision,
                          .when_clear = true,
                          .bar = bound->relative ? -log(bound->most) : 0};
    if (!costs_measure(baseline, shipped, bound->quantity, !bound->relative, stop_rule, &verdict,
                       error))
        return false;
    if (verdict.fault.rejection) {
        take_fault(&verdict.fault, result);
        return true;
    }
    result->costs[index] = bound->relative ? 1 / verdict.gain : verdict.costs[SIDE_B];
    double worse = bound->relative ? 1 / verdict.low : result->costs[index];
    if (worse > bound->most) {
        char *value = limit_describe(bound, worse);
        result->finding = VERDICT_LOSS;
        result->within_limits = false;
        snprintf(result->detail, sizeof result->detail, "it %s the limit %.100s, with %s%s",
                 result->costs[index] > bound->most ? "breaks" : "may break", bound->text,
                 worse > result->costs[index] ? "up to " : "", value);
        free(value);
    }
    return true;
}

static double least_of(const Baseline *baseline, CostKind quantity) {
    return costs_seconds(baseline, quantity, LEAST_CLAIM_ROUNDS);
}

// The seconds for one quantity, of those for all. Builds get only their least: they are expensive,
// and the rest buys far more of the runs that a close limit needs.
static double share_of(const Baseline *baseline, CostKind quantity, double seconds) {
    const Request *request = baseline->request;
    double spare = seconds - final_measure_least_seconds(baseline), runs = 0;
    for (int i = -1; i < request->bound_count; i++) {
        CostKind each = i < 0 ? request_quantity(request) : request->bounds[i].quantity;
        runs += cost_kind_needs_runs(each) ? least_of(baseline, each) : 0;
    }
    return least_of(baseline, quantity) *
           (cost_kind_needs_runs(quantity) && runs > 0 ? 1 + spare / runs : 1);
}

static bool check_bounds(const Baseline *baseline, const FinalBuild *shipped, double seconds,
                         Result *result, Error *error) {
    const Request *request = baseline->request;
    result->within_limits = true;
    for (int i = 0; i < request->bound_count && result->finding != VERDICT_MISMATCH; i++)
        if (!check_bound(baseline, shipped, i,
                         share_of(baseline, request->bounds[i].quantity, seconds), result, error))
            return false;
    return true;
}

static bool measure_goal(const Baseline *baseline, const FinalBuild *shipped, double seconds,
                         Result *result, Error *error) {
    CostKind quantity = request_quantity(baseline->request);
    Comparison verdict = {0};
    StopRule stop_rule = {.seconds = share_of(baseline, quantity, seconds), .precision = precision};
    if ((!cost_kind_needs_runs(quantity) &&
         !runner_try_at(&baseline->runner, 0, shipped->executable, &verdict.fault, error)) ||
        (!verdict.fault.rejection &&
         !costs_measure(baseline, shipped, quantity, false, stop_rule, &verdict, error)))
        return false;
    take_verdict(baseline, &verdict, result);
    bool done = check_alone(baseline, shipped, result, error);
    result->gain_refuted = !cost_kind_is_bytes(quantity) && costs_baseline_fits(baseline) &&
                           (result->finding == VERDICT_NO_GAIN || result->finding == VERDICT_LOSS);
    return done;
}

bool final_measure_run(const Baseline *baseline, const FinalBuild *shipped, double seconds,
                       Result *result, Error *error) {
    bool builds = request_quantity(baseline->request) == COST_KIND_COMPILE_TIME;
    result->unchecked = !baseline->request->workloads.commands.count;
    if (!result->unchecked)
        progress_phase("confirming on fresh runs");
    result->goal = baseline->request->goal;
    result->method = builds ? METHOD_ALTERNATING : baseline->runner.method;
    result->before = costs_elf_size(baseline, &baseline->executable);
    result->after = costs_elf_size(baseline, shipped->executable);
    *result->detail = '\0';
    // A finalist that breaks a limit is not worth thirteen builds, and the next best needs the
    // time.
    bool done =
        builds && shipped->finalist
            ? check_bounds(baseline, shipped, seconds, result, error) &&
                  (*result->detail || measure_goal(baseline, shipped, seconds, result, error))
            : measure_goal(baseline, shipped, seconds, result, error) &&
                  check_bounds(baseline, shipped, seconds, result, error);
    if (done && result->within_limits && !costs_baseline_fits(baseline) &&
        result->finding != VERDICT_GAIN && result->finding != VERDICT_MISMATCH) {
        result->finding = VERDICT_FITS;
        *result->detail = '\0';
    }
    return done;
}
