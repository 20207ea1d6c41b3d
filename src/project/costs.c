#include "project/costs.h"

#include "util/cancel.h"

#include <math.h>
#include <stdlib.h>

ElfSize costs_elf_size(const Baseline *baseline, const Executable *executable) {
    ElfSize elf_size = {0};
    for (const Overlay *swap = executable->overlays;
         swap < executable->overlays + executable->overlay_count; swap++)
        if (!baseline->named.count || strings_find(&baseline->named, swap->path) >= 0)
            elf_size_add(swap->with, &elf_size);
    return elf_size;
}

// Never 0, so that it has a ratio.
double costs_bytes(ElfSize elf_size, CostKind quantity) {
    double bytes = quantity == COST_KIND_RAM ? elf_size.ram : elf_size.flash;
    return bytes > 0 ? bytes : 1e-3;
}

MeasureMode costs_measure_mode(const Baseline *baseline, CostKind quantity, bool for_claim) {
    bool worst = quantity == COST_KIND_WORST_CASE;
    bool printed =
        quantity == COST_KIND_METRIC || (worst && baseline->request->workloads.metric.text);
    CostSource source = COST_SOURCE_CLOCK;
    if (printed)
        source = COST_SOURCE_METRIC;
    else if (quantity == COST_KIND_ENERGY)
        source = COST_SOURCE_METER;
    int worst_of = 0;
    if (worst)
        worst_of = for_claim ? WORST_OF : 1;
    return (MeasureMode){baseline->runner.method, source, worst_of};
}

// The estimate covers the runs of both sides, and the time to start them.
double costs_seconds(const Baseline *baseline, CostKind quantity, int rounds) {
    // Builds are too expensive for more rounds than the least, however many are asked for.
    if (!cost_kind_needs_runs(quantity))
        return cost_kind_is_bytes(quantity)
                   ? 0
                   : (2 * LEAST_FINAL_ROUNDS + 1) * baseline->project->build_seconds;
    return rounds * (quantity == COST_KIND_WORST_CASE ? WORST_OF : 1) *
           (2.2 * runner_seconds(&baseline->runner) +
            0.02 * baseline->request->workloads.commands.count);
}

typedef struct {
    const Baseline *baseline;
    const char *recipe;
    int pairs;
} Building;

// The sides take turns at going first, and the tree ends with the recipe after every second pair.
static bool build_both(void *context, int workload, Pair *pair, Error *error) {
    Building *building = context;
    double started = clock_now();
    bool done = true;
    for (int turn = workload; done && turn < 2; turn++) {
        Side side = (building->pairs + turn) % 2 ? SIDE_A : SIDE_B;
        CommandResult ran;
        done = project_rebuild(building->baseline->project, building->baseline->request,
                               (BuildEnv){side == SIDE_B ? building->recipe : NULL}, &ran, error);
        pair->costs[side] = ran.cpu;
        if (!ran.succeeded) {
            pair->fault = (Fault){REJECTED_BUILD, "the build fails when it is run again"};
            pair->faulty = side;
        }
        buffer_release(&ran.printed);
    }
    building->pairs++;
    pair->seconds = clock_now() - started;
    return done;
}

static bool measure_builds(const Baseline *baseline, const char *recipe, StopRule stop_rule,
                           Comparison *verdict, Error *error) {
    Building building = {baseline, recipe};
    CommandResult ran = {0};
    bool done =
        compare_measure(&(PairSource){build_both, &building, 1}, stop_rule, verdict, error) &&
        (building.pairs % 2 == 0 ||
         project_rebuild(baseline->project, baseline->request, (BuildEnv){recipe}, &ran, error));
    buffer_release(&ran.printed);
    return done;
}

static bool measure_runs(const Baseline *baseline, const FinalBuild *shipped, MeasureMode mode,
                         StopRule stop_rule, Comparison *verdict, Error *error) {
    Timings timings = {0};
    bool done =
        runner_measure(&baseline->runner, &baseline->executable, shipped->executable, mode,
                       stop_rule, verdict, &timings, error) &&
        store_put_pairs(baseline->project->store, shipped->tuning, "claim",
                        (const Hash[]){baseline->content, shipped->content}, &timings, error);
    free(timings.items);
    return done;
}

bool costs_measure(const Baseline *baseline, const FinalBuild *shipped, CostKind quantity,
                   bool alone, StopRule stop_rule, Comparison *verdict, Error *error) {
    if (cost_kind_is_bytes(quantity)) {
        double before = costs_bytes(costs_elf_size(baseline, &baseline->executable), quantity);
        double after = costs_bytes(costs_elf_size(baseline, shipped->executable), quantity);
        *verdict = (Comparison){
            .interval = {.gain = before / after, .low = before / after, .high = before / after},
            .costs = {before, after}};
        return true;
    }
    MeasureMode mode = costs_measure_mode(baseline, quantity, true);
    mode.method = alone ? METHOD_ALTERNATING : mode.method;
    bool done = cost_kind_needs_runs(quantity)
                    ? measure_runs(baseline, shipped, mode, stop_rule, verdict, error)
                    : measure_builds(baseline, shipped->recipe, stop_rule, verdict, error);
    return done && (!verdict->fault.rejection || verdict->faulty == SIDE_B ||
                    compare_baseline_failed(&verdict->fault, error));
}

static bool find_usual(const Baseline *baseline, CostKind quantity, double *usual, Error *error) {
    Comparison verdict = {0};
    CommandResult ran = {0};
    bool done =
        quantity == COST_KIND_COMPILE_TIME
            ? project_rebuild(baseline->project, baseline->request, (BuildEnv){0}, &ran, error)
            : costs_measure(baseline, &(FinalBuild){&baseline->executable, baseline->content},
                            quantity, true, (StopRule){0}, &verdict, error);
    *usual = ran.cpu + (verdict.costs[SIDE_A] + verdict.costs[SIDE_B]) / 2;
    buffer_release(&ran.printed);
    return done && (!verdict.fault.rejection || compare_baseline_failed(&verdict.fault, error));
}

static bool find_usual_costs(Baseline *baseline, Error *error) {
    for (int i = 0; i < baseline->request->limit_count; i++) {
        const Limit *bound = &baseline->request->limits[i];
        baseline->usual[i] = 1;
        if (!bound->relative && !find_usual(baseline, bound->quantity, &baseline->usual[i], error))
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
