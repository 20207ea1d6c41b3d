// Runs two executables against each other, by any method of runner.h.
#include "workload/runner.h"

#include "process/threads.h"
#include "util/cancel.h"

#include <math.h>

static const double least_seconds = 1e-6;

static double cost_of(const Runner *runner, const Run *run, MeasureMode mode) {
    if (mode.cost_source == COST_SOURCE_METER)
        return run->joules;
    if (mode.cost_source == COST_SOURCE_MEMORY)
        return (double)run->outcome.peak;
    if (mode.cost_source == COST_SOURCE_CLOCK)
        return fmax(least_seconds, run->kind->cost(run, mode.method));
    MetricReading reading = run_metric(run);
    return metric_cost(&run->workloads->metric, &reading,
                       &runner->references[run->workload].metric_reading);
}

// Puts the cost and any fault of a finished run into the pair.
static bool record_side(PairRun *pair_run, const Run *run, Side side, Pair *pair, Error *error) {
    pair_run->sampled_processes[side] = run->profiled;
    pair->costs[side] = cost_of(pair_run->runner, run, pair_run->mode);
    if (pair_run->mode.method == METHOD_INTERLEAVED &&
        pair_run->mode.cost_source == COST_SOURCE_CLOCK && !run->workloads->serve)
        pair->walls[side] = fmax(least_seconds, run->kind->cost(run, METHOD_ALTERNATING));
    double usual_peak = fmax(1, pair_run->runner->references[run->workload].peak);
    pair_run->memory_growth[side] =
        fmax(pair_run->memory_growth[side], (double)run->outcome.peak / usual_peak);
    Fault fault = {0};
    if (!runner_judge_candidate(pair_run->runner, run, &fault, error))
        return false;
    // If both sides misbehave the fault is A's, since B is being held to A's standard.
    if (fault.rejection && (!pair->fault.rejection || side == SIDE_A)) {
        pair->fault = fault;
        pair->faulty = side;
    }
    return true;
}

static bool run_together(Run runs[2], Error *error) {
    for (int i = 0; i < 2; i++)
        if (!run_prepare(&runs[i], error))
            return false;
    if (!run_start(&runs[0], error))
        return false;
    bool second_ran = run_start(&runs[1], error);
    if (second_ran)
        second_ran = run_finish(&runs[1], error);
    bool first_ran = run_finish(&runs[0], error);
    return first_ran && second_ran;
}

static bool run_sides(PairRun *pair_run, Run runs[2], const Side order[2], Pair *pair,
                      Error *error) {
    bool together = pair_run->mode.method != METHOD_ALTERNATING;
    if (together && !run_together(runs, error))
        return false;
    for (int i = 0; i < 2; i++) {
        if (!together && !run_once(&runs[i], error))
            return false;
        if (!record_side(pair_run, &runs[i], order[i], pair, error))
            return false;
    }
    return true;
}

// `position` is 0 for the side that goes first, and 1 for the other.
static Run make_run(const PairRun *pair_run, Side side, int position, int workload) {
    const Runner *runner = pair_run->runner;
    const View *view = &runner->views[2 * pair_run->worker + position];
    Run run = runner_make_run(runner, view, pair_run->sides[side], workload);
    if (pair_run->mode.method != METHOD_ALTERNATING)
        run.job.limits.seconds *= 2;
    if (pair_run->mode.method == METHOD_INTERLEAVED)
        run.job.turn = position ? TURN_ODD : TURN_EVEN;
    run.metered = pair_run->mode.cost_source == COST_SOURCE_METER;
    run.job.polled_often = pair_run->mode.cost_source == COST_SOURCE_MEMORY;
    // A workload that can be paired stays on one core even when it runs alone, which has less
    // noise.
    run.job.unpinned = runner->method != METHOD_PAIRED;
    return run;
}

static bool run_pair(void *context, int workload, Pair *pair, Error *error) {
    PairRun *pair_run = context;
    double started = clock_now();
    // Going first, and the view that comes with it, must favour neither side.
    Side first = random_below(&pair_run->random, 2) ? SIDE_A : SIDE_B;
    const Side order[] = {first, first == SIDE_A ? SIDE_B : SIDE_A};
    Run runs[2];
    for (int i = 0; i < 2; i++)
        runs[i] = make_run(pair_run, order[i], i, workload);
    bool ran = run_sides(pair_run, runs, order, pair, error);
    run_release(&runs[0]);
    run_release(&runs[1]);
    pair->seconds = clock_now() - started;
    return ran;
}

static bool run_worst_case_pair(void *context, int workload, Pair *pair, Error *error) {
    const PairRun *pair_run = context;
    int count = pair_run->runner->workloads->commands.count;
    for (int i = 0; !pair->fault.rejection && i < pair_run->mode.worst_of * count; i++) {
        Pair latest = {0};
        if (!run_pair(context, (workload + i) % count, &latest, error))
            return false;
        for (int side = SIDE_A; side <= SIDE_B; side++) {
            latest.costs[side] = fmax(latest.costs[side], pair->costs[side]);
            latest.walls[side] = fmax(latest.walls[side], pair->walls[side]);
        }
        latest.seconds += pair->seconds;
        *pair = latest;
    }
    return true;
}

PairSource pair_run_source(PairRun *pair_run) {
    if (pair_run->mode.worst_of)
        return (PairSource){.run = run_worst_case_pair, .context = pair_run, .workload_count = 1};
    return (PairSource){.run = run_pair,
                        .context = pair_run,
                        .workload_count = pair_run->runner->workloads->commands.count};
}

typedef struct {
    PairRun pair_run;
    StopRule stop_rule;
    Comparison *comparison;
    Timings *timings;
} PinnedMeasurement;

static bool measure_on_core(void *context, int worker, Error *error) {
    PinnedMeasurement *measurement = context;
    measurement->pair_run.worker = worker;
    PairSource source = pair_run_source(&measurement->pair_run);
    source.timings = measurement->timings;
    return compare_measure(&source, measurement->stop_rule, measurement->comparison, error);
}

bool runner_measure(const Runner *runner, const Executable *a, const Executable *b,
                    MeasureMode mode, StopRule stop_rule, Comparison *comparison, Timings *timings,
                    Error *error) {
    Random random = {(uint64_t)(clock_now() * 1e9)};
    PinnedMeasurement measurement = {
        .pair_run = {.runner = runner, .sides = {a, b}, .mode = mode, .random = random},
        .stop_rule = stop_rule,
        .comparison = comparison,
        .timings = timings,
    };
    return workers_run(1, measure_on_core, &measurement, error);
}
