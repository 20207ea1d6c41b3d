#include "project/costs.h"

#include "util/cancel.h"

#include <math.h>
#include <stdlib.h>

// The shortest search runs the workloads about this often, with its final measurement. A workload
// that takes less than `least_long_seconds` is never the reason why a budget is too small.
static const double least_runs_of_search = 40, least_long_seconds = 1;

ElfSize costs_elf_size(const Baseline *baseline, const Executable *executable) {
    ElfSize elf_size = {0};
    for (const Overlay *overlay = executable->overlays;
         overlay < executable->overlays + executable->overlay_count; overlay++)
        if (!baseline->named.count || strings_find(&baseline->named, overlay->path) >= 0)
            elf_size_add(overlay->with, &elf_size);
    return elf_size;
}

// The result is never 0, so that a ratio can be taken.
double costs_bytes(ElfSize elf_size, CostKind cost_kind) {
    double bytes = cost_kind == COST_KIND_RAM ? elf_size.ram : elf_size.flash;
    return bytes > 0 ? bytes : 1e-3;
}

MeasureMode costs_measure_mode(const Baseline *baseline, CostKind cost_kind, bool for_claim) {
    bool worst = cost_kind == COST_KIND_WORST_CASE;
    bool printed =
        cost_kind == COST_KIND_METRIC || (worst && baseline->request->workloads.metric.text);
    CostSource source = COST_SOURCE_CLOCK;
    if (printed)
        source = COST_SOURCE_METRIC;
    else if (cost_kind == COST_KIND_ENERGY)
        source = COST_SOURCE_METER;
    else if (cost_kind == COST_KIND_MEMORY)
        source = COST_SOURCE_MEMORY;
    // The memory of several workloads is that of the one that takes most.
    int worst_of = cost_kind == COST_KIND_MEMORY ? 1 : 0;
    if (worst)
        worst_of = for_claim ? WORST_OF : 1;
    return (MeasureMode){baseline->runner.method, source, worst_of};
}

bool costs_are_brief(const Baseline *baseline) {
    double seconds = runner_seconds(&baseline->runner);
    return seconds >= least_long_seconds &&
           least_runs_of_search * seconds > baseline->request->budget;
}

// The estimate covers the runs of both sides, and the time to start them.
double costs_seconds(const Baseline *baseline, CostKind cost_kind, int rounds) {
    // Builds are too expensive for more rounds than the least, however many are asked for.
    if (cost_kind_is_compile_time(cost_kind))
        return (2 * LEAST_FINAL_ROUNDS + 1) * baseline->project->build_seconds;
    if (cost_kind_is_bytes(cost_kind))
        return 0;
    if (costs_are_brief(baseline))
        rounds = BRIEF_ROUNDS;
    return rounds * (cost_kind == COST_KIND_WORST_CASE ? WORST_OF : 1) *
           (2.2 * runner_seconds(&baseline->runner) +
            0.02 * baseline->request->workloads.commands.count);
}

typedef struct {
    const Baseline *baseline;
    const char *recipe;
    int pairs;
} BuildTiming;

// The sides take turns at going first, and the tree ends with the recipe after every second pair.
static bool build_both(void *context, int workload, Pair *pair, Error *error) {
    BuildTiming *timing = context;
    double started = clock_now();
    bool done = true;
    for (int turn = workload; done && turn < 2; turn++) {
        Side side = (timing->pairs + turn) % 2 ? SIDE_A : SIDE_B;
        CommandResult ran;
        done = project_rebuild(timing->baseline->project, timing->baseline->request,
                               (BuildEnv){.recipe = side == SIDE_B ? timing->recipe : NULL}, &ran,
                               error);
        pair->costs[side] = ran.cpu;
        if (!ran.succeeded) {
            pair->fault = (Fault){REJECTED_BUILD, "the build fails when it is run again"};
            pair->faulty = side;
        }
        buffer_release(&ran.printed);
    }
    timing->pairs++;
    pair->seconds = clock_now() - started;
    return done;
}

static bool measure_builds(const Baseline *baseline, const char *recipe, StopRule stop_rule,
                           Comparison *comparison, Error *error) {
    BuildTiming timing = {.baseline = baseline, .recipe = recipe};
    if (!compare_measure(&(PairSource){build_both, &timing, 1}, stop_rule, comparison, error))
        return false;
    if (timing.pairs % 2 == 0)
        return true;
    CommandResult ran = {0};
    bool done = project_rebuild(baseline->project, baseline->request, (BuildEnv){.recipe = recipe},
                                &ran, error);
    buffer_release(&ran.printed);
    return done;
}

static bool measure_runs(const Baseline *baseline, const FinalBuild *build, MeasureMode mode,
                         StopRule stop_rule, Comparison *comparison, Error *error) {
    Timings timings = {0};
    stop_rule.is_brief = costs_are_brief(baseline);
    bool done = runner_measure(&baseline->runner, &baseline->executable, build->executable, mode,
                               stop_rule, comparison, &timings, error);
    if (done)
        done = store_put_pairs(baseline->project->store, build->tuning, "claim",
                               (const Hash[]){baseline->content, build->content}, &timings, error);
    free(timings.items);
    return done;
}

bool costs_measure(const Baseline *baseline, const FinalBuild *build, CostKind cost_kind,
                   bool alone, StopRule stop_rule, Comparison *comparison, Error *error) {
    if (cost_kind_is_bytes(cost_kind)) {
        double before = costs_bytes(costs_elf_size(baseline, &baseline->executable), cost_kind);
        double after = costs_bytes(costs_elf_size(baseline, build->executable), cost_kind);
        *comparison = (Comparison){
            .interval = {.gain = before / after, .low = before / after, .high = before / after},
            .costs = {before, after}};
        return true;
    }
    MeasureMode mode = costs_measure_mode(baseline, cost_kind, true);
    if (alone)
        mode.method = METHOD_ALTERNATING;
    bool done = cost_kind_needs_runs(cost_kind)
                    ? measure_runs(baseline, build, mode, stop_rule, comparison, error)
                    : measure_builds(baseline, build->recipe, stop_rule, comparison, error);
    if (done && comparison->fault.rejection && comparison->faulty != SIDE_B)
        return compare_baseline_failed(&comparison->fault, error);
    return done;
}

static bool find_usual(const Baseline *baseline, CostKind cost_kind, double *usual, Error *error) {
    if (cost_kind_is_compile_time(cost_kind)) {
        CommandResult ran = {0};
        bool done =
            project_rebuild(baseline->project, baseline->request, (BuildEnv){0}, &ran, error);
        *usual = ran.cpu;
        buffer_release(&ran.printed);
        return done;
    }
    FinalBuild itself = {.executable = &baseline->executable, .content = baseline->content};
    Comparison comparison = {0};
    if (!costs_measure(baseline, &itself, cost_kind, true, (StopRule){0}, &comparison, error))
        return false;
    *usual = (comparison.costs[SIDE_A] + comparison.costs[SIDE_B]) / 2;
    if (comparison.fault.rejection)
        return compare_baseline_failed(&comparison.fault, error);
    return true;
}

static bool find_usual_costs(Baseline *baseline, Error *error) {
    for (int i = 0; i < baseline->request->limit_count; i++) {
        const Limit *limit = &baseline->request->limits[i];
        baseline->usual[i] = 1;
        if (!limit->relative && !find_usual(baseline, limit->cost_kind, &baseline->usual[i], error))
            return false;
    }
    return true;
}

bool baseline_calibrate(Baseline *baseline, Error *error) {
    if (!baseline_study(baseline, error))
        return false;
    return find_usual_costs(baseline, error);
}

bool costs_baseline_fits(const Baseline *baseline) {
    for (int i = 0; i < baseline->request->limit_count; i++)
        if (baseline->usual[i] > baseline->request->limits[i].most)
            return false;
    return true;
}
