#include "tune/final_measure.h"

#include "project/peak_memory.h"
#include "util/progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { AMPLE_ROUNDS = 30 };

static const double precision = 0.005;

static bool is_timed_by(const Baseline *baseline, Method method) {
    return baseline->runner.method == method &&
           cost_kind_follows_speed(request_cost_kind(baseline->request));
}

// Three noisy pairs of long runs could hardly refute anything.
static bool is_checked_alone(const Baseline *baseline) {
    if (costs_are_brief(baseline))
        return false;
    return is_timed_by(baseline, METHOD_PAIRED) || is_timed_by(baseline, METHOD_INTERLEAVED);
}

static double alone_seconds(const Baseline *baseline) {
    if (!is_checked_alone(baseline))
        return 0;
    return costs_seconds(baseline, request_cost_kind(baseline->request), LEAST_FINAL_ROUNDS);
}

static double all_seconds(const Baseline *baseline, int rounds) {
    const Request *request = baseline->request;
    double seconds = fmax(2 * runner_seconds(&baseline->runner),
                          costs_seconds(baseline, request_cost_kind(request), rounds));
    for (int i = 0; i < request->limit_count; i++)
        seconds += costs_seconds(baseline, request->limits[i].cost_kind, rounds);
    double peak_seconds = runner_seconds(&baseline->runner);
    return seconds + alone_seconds(baseline) + peak_seconds;
}

double final_measure_least_seconds(const Baseline *baseline) {
    return all_seconds(baseline, LEAST_FINAL_ROUNDS);
}

double final_measure_seconds(const Baseline *baseline, double budget) {
    bool paired = is_timed_by(baseline, METHOD_PAIRED);
    double ample = all_seconds(baseline, (paired ? 1 : 2) * AMPLE_ROUNDS);
    return fmax(final_measure_least_seconds(baseline),
                fmin(ample, budget * (paired ? budget_shares.paired_confirm
                                             : budget_shares.alternating_confirm)));
}

static void take_fault(const Fault *fault, Result *result) {
    result_set_mismatch(result);
    snprintf(result->detail, sizeof result->detail, "%s", fault->detail);
}

static Verdict verdict_of(const Comparison *comparison) {
    if (comparison->interval.low > 1)
        return VERDICT_GAIN;
    return comparison->interval.high < 1 ? VERDICT_LOSS : VERDICT_NO_GAIN;
}

static void take_comparison(const Baseline *baseline, const Comparison *comparison,
                            Result *result) {
    const Strings *commands = &baseline->request->workloads.commands;
    bool per_workload = comparison->workloads[commands->count > 1].count &&
                        cost_kind_needs_runs(request_cost_kind(baseline->request));
    result->interval = comparison->interval;
    result->wall = comparison->wall;
    result->rounds = comparison->rounds.count;
    result->shown = comparison->shown;
    for (int i = 0; i < commands->count; i++)
        result->workload_gains[i] = per_workload ? exp(comparison->workloads[i].mean) : 0;
    int slowed = per_workload ? comparison_slowed(comparison) : -1;
    result->verdict = verdict_of(comparison);
    if (comparison->fault.rejection) {
        take_fault(&comparison->fault, result);
    } else if (slowed >= 0) {
        result->verdict = VERDICT_LOSS;
        snprintf(result->detail, sizeof result->detail, "it slows `%.500s` to %.3f×",
                 commands->items[slowed], result->workload_gains[slowed]);
    } else if (goal_counts_bytes(baseline->request->goal) && result->verdict != VERDICT_GAIN) {
        snprintf(result->detail, sizeof result->detail,
                 "with the recipe it has %.0f bytes of code and data, and without it %.0f",
                 result->after.flash, result->before.flash);
    }
}

static bool check_alone(const Baseline *baseline, const FinalBuild *build, Result *result,
                        Error *error) {
    Comparison alone;
    if (result->verdict != VERDICT_GAIN || !is_checked_alone(baseline))
        return true;
    if (!costs_measure(baseline, build, request_cost_kind(baseline->request), true, (StopRule){0},
                       &alone, error))
        return false;
    // A virtual machine may wait for its host to supply a page, which takes no CPU time. So the
    // gain of a memory decision must also be as large when it is timed alone.
    double least_gain = build->has_memory_decision ? result->interval.low : 1;
    if (alone.interval.high < least_gain) {
        take_comparison(baseline, &alone, result);
        result->method = METHOD_ALTERNATING;
        if (!*result->detail && result->verdict != VERDICT_GAIN)
            snprintf(result->detail, sizeof result->detail,
                     "it is faster only while it shares the machine with the other build");
    }
    return true;
}

// A relative limit must hold at the worse end of the interval, and an absolute one on average.
static bool check_limit(const Baseline *baseline, const FinalBuild *build, int index,
                        double seconds, Result *result, Error *error) {
    const Limit *limit = &baseline->request->limits[index];
    Comparison comparison;
    StopRule stop_rule = {.seconds = seconds,
                          .precision = precision,
                          .when_clear = true,
                          .bar = limit->relative ? -log(limit->most) : 0};
    if (!costs_measure(baseline, build, limit->cost_kind, !limit->relative, stop_rule, &comparison,
                       error))
        return false;
    if (comparison.fault.rejection) {
        take_fault(&comparison.fault, result);
        return true;
    }
    result->costs[index] =
        limit->relative ? 1 / comparison.interval.gain : comparison.costs[SIDE_B];
    double worse = limit->relative ? 1 / comparison.interval.low : result->costs[index];
    if (worse > limit->most) {
        char *value = limit_describe(limit, worse);
        result->takes_too_much_memory |= cost_kind_is_memory(limit->cost_kind);
        result->verdict = VERDICT_LOSS;
        result->within_limits = false;
        snprintf(result->detail, sizeof result->detail, "it %s the limit %.100s, with %s%s",
                 result->costs[index] > limit->most ? "breaks" : "may break", limit->text,
                 worse > result->costs[index] ? "up to " : "", value);
        free(value);
    }
    return true;
}

static double least_seconds_for(const Baseline *baseline, CostKind kind) {
    return costs_seconds(baseline, kind, LEAST_FINAL_ROUNDS);
}

static double least_run_seconds(const Baseline *baseline, CostKind kind) {
    return cost_kind_needs_runs(kind) ? least_seconds_for(baseline, kind) : 0;
}

// Returns the part of `seconds` that goes to one kind of cost. Builds get only their minimum: they
// are expensive, and the same time buys far more of the runs that a close limit needs.
static double seconds_for(const Baseline *baseline, CostKind kind, double seconds) {
    const Request *request = baseline->request;
    double least = least_seconds_for(baseline, kind);
    double all_runs = least_run_seconds(baseline, request_cost_kind(request));
    for (int i = 0; i < request->limit_count; i++)
        all_runs += least_run_seconds(baseline, request->limits[i].cost_kind);
    if (!cost_kind_needs_runs(kind) || all_runs <= 0)
        return least;
    double spare = seconds - final_measure_least_seconds(baseline);
    return least * (1 + spare / all_runs);
}

static bool check_limits(const Baseline *baseline, const FinalBuild *build, double seconds,
                         Result *result, Error *error) {
    const Request *request = baseline->request;
    result->within_limits = true;
    for (int i = 0; i < request->limit_count && result->verdict != VERDICT_MISMATCH; i++) {
        double own_seconds = seconds_for(baseline, request->limits[i].cost_kind, seconds);
        if (!check_limit(baseline, build, i, own_seconds, result, error))
            return false;
    }
    return true;
}

static bool compare_goal(const Baseline *baseline, const FinalBuild *build, double seconds,
                         Comparison *comparison, Error *error) {
    CostKind kind = request_cost_kind(baseline->request);
    StopRule stop_rule = {.seconds = seconds_for(baseline, kind, seconds), .precision = precision};
    return costs_measure(baseline, build, kind, false, stop_rule, comparison, error);
}

// Sets `refutation` if a noisy measurement has not shown the gain that a recipe needs. A recipe
// needs no gain if the baseline breaks a limit.
static bool measure_goal(const Baseline *baseline, const FinalBuild *build, double seconds,
                         Result *result, FinalistOutcome *refutation, Error *error) {
    Comparison comparison = {0};
    if (!compare_goal(baseline, build, seconds, &comparison, error))
        return false;
    take_comparison(baseline, &comparison, result);
    bool has_gained = result->verdict == VERDICT_GAIN;
    if (!check_alone(baseline, build, result, error))
        return false;
    if (cost_kind_is_bytes(request_cost_kind(baseline->request)) || !costs_baseline_fits(baseline))
        return true;
    bool is_refuted = result->verdict == VERDICT_NO_GAIN || result->verdict == VERDICT_LOSS;
    if (has_gained && is_refuted)
        *refutation = FINALIST_SLOWER_ALONE;
    else if (result->verdict == VERDICT_NO_GAIN)
        *refutation = FINALIST_NOT_SIGNIFICANT;
    else if (result->verdict == VERDICT_LOSS)
        *refutation = FINALIST_SLOWS_WORKLOAD;
    return true;
}

static bool measure_all(const Baseline *baseline, const FinalBuild *build, double seconds,
                        Result *result, FinalistOutcome *refutation, Error *error) {
    // Measuring compile time takes thirteen builds. A finalist that breaks a limit is not worth
    // them, and the next best needs the time.
    bool limits_first =
        build->finalist && request_cost_kind(baseline->request) == COST_KIND_COMPILE_TIME;
    if (!limits_first && !measure_goal(baseline, build, seconds, result, refutation, error))
        return false;
    if (!check_limits(baseline, build, seconds, result, error))
        return false;
    if (limits_first && result->within_limits && result->verdict != VERDICT_MISMATCH)
        return measure_goal(baseline, build, seconds, result, refutation, error);
    return true;
}

// The runs for the peaks also compare the output where the goal needs no runs. They come first, so
// that a finalist which takes too much memory has used up no test of its gain.
static bool measure_with_peaks(const Baseline *baseline, const FinalBuild *build, double seconds,
                               Result *result, FinalistOutcome *refutation, Error *error) {
    Fault fault;
    if (!peak_memory_measure(baseline, 0, build->executable, build->bounds_memory, &result->peaks,
                             &fault, error))
        return false;
    result->within_limits = true;
    bool beyond_bound = build->bounds_memory && fault.rejection == REJECTED_MEMORY;
    result->takes_too_much_memory = beyond_bound;
    if (fault.rejection && !beyond_bound) {
        take_fault(&fault, result);
        return true;
    }
    bool is_dropped = beyond_bound && build->finalist;
    if (!is_dropped && !measure_all(baseline, build, seconds, result, refutation, error))
        return false;
    if (beyond_bound && result->verdict != VERDICT_MISMATCH) {
        result->verdict = VERDICT_LOSS;
        result->within_limits = false;
        snprintf(result->detail, sizeof result->detail, "%s", fault.detail);
    }
    return true;
}

// A refuted gain goes before a broken limit or a fault that is found later, since those two would
// allow another finalist.
static FinalistOutcome outcome_of(const Result *result, FinalistOutcome refutation) {
    if (verdict_is_good(result->verdict))
        return FINALIST_CONFIRMED;
    if (refutation != FINALIST_NONE)
        return refutation;
    if (result->verdict == VERDICT_MISMATCH)
        return FINALIST_INVALID;
    return result->within_limits ? FINALIST_NOT_SMALLER : FINALIST_OVER_LIMIT;
}

bool final_measure_run(const Baseline *baseline, const FinalBuild *build, double seconds,
                       Result *result, FinalistOutcome *outcome, Error *error) {
    bool times_builds = request_cost_kind(baseline->request) == COST_KIND_COMPILE_TIME;
    result->unchecked = !baseline->request->workloads.commands.count;
    if (!result->unchecked)
        progress_phase("confirming on fresh runs");
    result->method = times_builds ? METHOD_ALTERNATING : baseline->runner.method;
    result->before = costs_elf_size(baseline, &baseline->executable);
    result->after = costs_elf_size(baseline, build->executable);
    *result->detail = '\0';
    FinalistOutcome refutation = FINALIST_NONE;
    if (!measure_with_peaks(baseline, build, seconds, result, &refutation, error))
        return false;
    if (result->within_limits && !costs_baseline_fits(baseline) &&
        result->verdict != VERDICT_GAIN && result->verdict != VERDICT_MISMATCH) {
        result->verdict = VERDICT_FITS;
        *result->detail = '\0';
    }
    *outcome = outcome_of(result, refutation);
    return true;
}

bool final_measure_limits(const Baseline *baseline, const FinalBuild *build, bool *kept,
                          Error *error) {
    Result result = {.verdict = VERDICT_GAIN};
    bool done =
        check_limits(baseline, build, final_measure_least_seconds(baseline), &result, error);
    *kept = result.verdict == VERDICT_GAIN;
    return done;
}
