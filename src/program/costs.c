#include "program/costs.h"

#include "base/stop.h"

#include <stdlib.h>

Footprint costs_footprint(const Baseline *baseline, const Contender *contender) {
    Footprint footprint = {0};
    for (const Swap *swap = contender->swaps; swap < contender->swaps + contender->swap_count;
         swap++)
        if (!baseline->named.count || strings_find(&baseline->named, swap->path) >= 0)
            footprint_add(swap->with, &footprint);
    return footprint;
}

// Never 0, so that it has a ratio.
double costs_bytes(Footprint footprint, Quantity quantity) {
    double bytes = quantity == QUANTITY_RAM ? footprint.ram : footprint.flash;
    return bytes > 0 ? bytes : 1e-3;
}

Way costs_way(const Baseline *baseline, Quantity quantity, bool for_claim) {
    bool worst = quantity == QUANTITY_WORST_CASE;
    bool printed =
        quantity == QUANTITY_METRIC || (worst && baseline->request->workloads.metric.text);
    return (Way){baseline->arena.method,
                 printed                       ? GAUGE_METRIC
                 : quantity == QUANTITY_ENERGY ? GAUGE_METER
                                               : GAUGE_CLOCK,
                 !worst      ? 0
                 : for_claim ? WORST_OF
                             : 1};
}

// Both sides, and the starting of them.
double costs_seconds(const Baseline *baseline, Quantity quantity, int rounds) {
    // Builds are too dear for more rounds than the least, however many are asked for.
    if (!quantity_needs_runs(quantity))
        return quantity_is_bytes(quantity)
                   ? 0
                   : (2 * LEAST_CLAIM_ROUNDS + 1) * baseline->project->build_seconds;
    return rounds * (quantity == QUANTITY_WORST_CASE ? WORST_OF : 1) *
           (2.2 * arena_seconds(&baseline->arena) +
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
        Ran ran;
        done = project_rebuild(building->baseline->project, building->baseline->request,
                               (Terms){side == SIDE_B ? building->recipe : NULL}, &ran, error);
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

static bool measure_builds(const Baseline *baseline, const char *recipe, Enough enough,
                           Verdict *verdict, Error *error) {
    Building building = {baseline, recipe};
    Ran ran = {0};
    bool done = referee_measure(&(Match){build_both, &building, 1}, enough, verdict, error) &&
                (building.pairs % 2 == 0 || project_rebuild(baseline->project, baseline->request,
                                                            (Terms){recipe}, &ran, error));
    buffer_release(&ran.printed);
    return done;
}

static bool measure_runs(const Baseline *baseline, const Shipped *shipped, Way way, Enough enough,
                         Verdict *verdict, Error *error) {
    Timings timings = {0};
    bool done =
        arena_measure(&baseline->arena, &baseline->contender, shipped->contender, way, enough,
                      verdict, &timings, error) &&
        store_put_pairs(baseline->project->store, shipped->tuning, "claim",
                        (const Hash[]){baseline->content, shipped->content}, &timings, error);
    free(timings.items);
    return done;
}

bool costs_measure(const Baseline *baseline, const Shipped *shipped, Quantity quantity, bool alone,
                   Enough enough, Verdict *verdict, Error *error) {
    if (quantity_is_bytes(quantity)) {
        double before = costs_bytes(costs_footprint(baseline, &baseline->contender), quantity);
        double after = costs_bytes(costs_footprint(baseline, shipped->contender), quantity);
        *verdict =
            (Verdict){before / after, before / after, before / after, .costs = {before, after}};
        return true;
    }
    Way way = costs_way(baseline, quantity, true);
    way.method = alone ? METHOD_ALTERNATING : way.method;
    bool done = quantity_needs_runs(quantity)
                    ? measure_runs(baseline, shipped, way, enough, verdict, error)
                    : measure_builds(baseline, shipped->recipe, enough, verdict, error);
    return done && (!verdict->fault.rejection || verdict->faulty == SIDE_B ||
                    referee_baseline_failed(&verdict->fault, error));
}

static bool find_usual(const Baseline *baseline, Quantity quantity, double *usual, Error *error) {
    Verdict verdict = {0};
    Ran ran = {0};
    bool done = quantity == QUANTITY_COMPILE_TIME
                    ? project_rebuild(baseline->project, baseline->request, (Terms){0}, &ran, error)
                    : costs_measure(baseline, &(Shipped){&baseline->contender, baseline->content},
                                    quantity, true, (Enough){0}, &verdict, error);
    *usual = ran.cpu + (verdict.costs[SIDE_A] + verdict.costs[SIDE_B]) / 2;
    buffer_release(&ran.printed);
    return done && (!verdict.fault.rejection || referee_baseline_failed(&verdict.fault, error));
}

bool costs_study(Baseline *baseline, Error *error) {
    for (int i = 0; i < baseline->request->bound_count; i++) {
        const Bound *bound = &baseline->request->bounds[i];
        baseline->usual[i] = 1;
        if (!bound->relative && !find_usual(baseline, bound->quantity, &baseline->usual[i], error))
            return false;
    }
    return true;
}

bool costs_baseline_fits(const Baseline *baseline) {
    for (int i = 0; i < baseline->request->bound_count; i++)
        if (baseline->usual[i] > baseline->request->bounds[i].most)
            return false;
    return true;
}
