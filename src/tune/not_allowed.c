#include "tune/not_allowed.h"

#include "optimise/allowance.h"
#include "optimise/optimisation.h"
#include "process/threads.h"
#include "project/peak_memory.h"
#include "tune/final_measure.h"
#include "util/progress.h"

#include <math.h>

// A race of a value that gains nothing takes about RACE_ROUNDS.
enum { RACE_ROUNDS = 2, AMPLE_ROUNDS = 12 };

static const double least_gain = 1.02, precision = 0.005;

// A decision that can lower this share of the time is worth more of the budget.
static const double promising_share = 0.1;

// Only a replay builds a candidate without replacing the winner in the user's tree.
static bool is_wanted(const Tuning *tuning) {
    const Request *request = tuning->request;
    return !request->evals && tuning->builder.replays &&
           cost_kind_needs_runs(request_cost_kind(request)) &&
           !request_has_cost(request, cost_kind_is_compile_time);
}

// Returns the share of the time outside the program's own code that the optimisation can lower, or
// NAN if that says nothing of its gain.
static double outside_share(const Tuning *tuning, const Optimisation *optimisation) {
    const TimeSplit *split = &tuning->analyses.time_split;
    if (!optimisation->lowers || !split->sampled || tuning->request->goal->class != &speed_class)
        return NAN;
    return time_split_share(split, optimisation->lowers);
}

static bool is_withheld(const Tuning *tuning, const Optimisation *optimisation) {
    if (outside_share(tuning, optimisation) < least_gain - 1)
        return false;
    bool changes_results =
        allowance_bit(optimisation->allowance) & (ALLOW_FAST_MATH | ALLOW_ROUNDING);
    return optimisation->knob && !changes_results &&
           !allowance_is_given(tuning->request->allowed, optimisation->allowance);
}

static bool needs_compiles(const Optimisation *optimisation) {
    return optimisation->plan_compile || optimisation->finish_compile;
}

typedef struct {
    const Optimisation *items[MOST_NOT_ALLOWED];
    int count;
} Withheld;

// Those that cost only a link come first.
static Withheld list_withheld(const Tuning *tuning) {
    Withheld withheld = {0};
    for (int compiles = 0; is_wanted(tuning) && compiles <= 1; compiles++)
        for (const Optimisation *const *row = optimisations; *row; row++)
            if (is_withheld(tuning, *row) && needs_compiles(*row) == compiles &&
                withheld.count < MOST_NOT_ALLOWED)
                withheld.items[withheld.count++] = *row;
    return withheld;
}

static double round_seconds(const Tuning *tuning, int rounds) {
    return costs_seconds(&tuning->baseline, request_cost_kind(tuning->request), rounds);
}

static double races_seconds(const Tuning *tuning, const Optimisation *optimisation,
                            const Built *winner) {
    const KnobSpec *knob = optimisation->knob;
    double build = needs_compiles(optimisation) ? winner->seconds : winner->relink_seconds;
    double seconds = 0;
    for (const char *const *value = knob->values; *value; value++)
        if (build_space_would_offer(&tuning->build_space, tuning->builder.own, knob, *value))
            seconds += build + round_seconds(tuning, RACE_ROUNDS);
    return seconds;
}

// Most decisions lose their race, so there is time for the fresh runs of only one.
double not_allowed_seconds(const Tuning *tuning, const Built *winner) {
    double measuring = round_seconds(tuning, LEAST_FINAL_ROUNDS + RACE_ROUNDS), racing = 0;
    Withheld withheld = list_withheld(tuning);
    for (int i = 0; i < withheld.count; i++) {
        bool is_promising = outside_share(tuning, withheld.items[i]) >= promising_share;
        double share =
            is_promising ? budget_shares.promising_not_allowed : budget_shares.not_allowed;
        double seconds = races_seconds(tuning, withheld.items[i], winner);
        if (measuring + racing + seconds <= share * tuning->request->budget)
            racing += seconds;
    }
    return racing > 0 ? measuring + racing : 0;
}

// The winner with one more decision.
typedef struct {
    Tuning *tuning;
    const char *value;
    Built built;
    double log_gain; // over the winner, by its race; 0 unless it has won
} Addition;

static bool race_winner(void *context, int worker, Error *error) {
    Addition *addition = context;
    const Tuning *tuning = addition->tuning;
    CostKind cost_kind = request_cost_kind(tuning->request);
    PairRun pair_run = {.runner = &tuning->baseline.runner,
                        .sides = {tuning->winning_build.runnable, addition->built.runnable},
                        .mode = costs_measure_mode(&tuning->baseline, cost_kind, false),
                        .worker = worker,
                        .random = {random_bits(&tuning->orders[worker])}};
    PairSource source = pair_run_source(&pair_run);
    Comparison comparison;
    bool won = false;
    if (!compare_race(&source, tuning->search.noise, &comparison, &won, error))
        return false;
    if (won && !comparison.fault.rejection)
        addition->log_gain = comparison.rounds.mean;
    return true;
}

static bool build_and_race(Addition *addition, const Recipe *recipe, Error *error) {
    Tuning *tuning = addition->tuning;
    if (!builder_build(&tuning->builder, recipe, &addition->built, NULL, error))
        return false;
    if (addition->built.failed || addition->built.binary == tuning->winning_build.binary)
        return true;
    if (!workers_run(1, race_winner, addition, error))
        return false;
    if (addition->log_gain <= 0 || !peak_memory_is_bounded(tuning->request, recipe))
        return true;
    PeakMemory peaks;
    Fault fault;
    if (!peak_memory_measure(&tuning->baseline, 0, addition->built.runnable, true, &peaks, &fault,
                             error))
        return false;
    if (fault.rejection)
        addition->log_gain = 0;
    return true;
}

static bool try_value(Addition *addition, const KnobSpec *knob, Error *error) {
    const Tuning *tuning = addition->tuning;
    const BuildSpace *build_space = &tuning->build_space;
    Recipe recipe;
    build_space_recipe(build_space, &tuning->search.history.trials[tuning->winner].point, &recipe);
    bool done = true;
    if (!recipe_value(&recipe, NULL, knob->name) &&
        build_space_would_offer(build_space, recipe_compiler_kind(&recipe), knob,
                                addition->value)) {
        recipe_decide(&recipe, NULL, knob->name, addition->value);
        done = build_and_race(addition, &recipe, error);
    }
    recipe_release(&recipe);
    return done;
}

// Leaves the interval at 0 unless the addition gains enough, slows no workload and keeps the
// limits.
static bool confirm(const Addition *addition, Interval *interval, Error *error) {
    const Tuning *tuning = addition->tuning;
    const Baseline *baseline = &tuning->baseline;
    MeasureMode mode = costs_measure_mode(baseline, request_cost_kind(tuning->request), true);
    StopRule stop_rule = {
        .seconds = fmin(round_seconds(tuning, 2 * AMPLE_ROUNDS), budget_left(&tuning->budget) / 2),
        .precision = precision};
    Comparison comparison;
    if (!runner_measure(&baseline->runner, tuning->winning_build.runnable, addition->built.runnable,
                        mode, stop_rule, &comparison, NULL, error))
        return false;
    if (comparison.interval.gain < least_gain || comparison.interval.low <= 1 ||
        comparison_slowed(&comparison) >= 0)
        return true;
    FinalBuild build = {.executable = addition->built.runnable,
                        .content = addition->built.binary,
                        .tuning = tuning->identity};
    bool kept = false;
    if (!final_measure_limits(baseline, &build, &kept, error))
        return false;
    if (kept)
        *interval = comparison.interval;
    return true;
}

static bool has_time(const Tuning *tuning) {
    return round_seconds(tuning, RACE_ROUNDS + LEAST_FINAL_ROUNDS) < budget_left(&tuning->budget);
}

static bool try_optimisation(Tuning *tuning, const Optimisation *optimisation, Result *result,
                             Error *error) {
    const KnobSpec *knob = optimisation->knob;
    Addition best = {0};
    for (const char *const *value = knob->values; *value && has_time(tuning); value++) {
        Addition addition = {.tuning = tuning, .value = *value};
        if (!try_value(&addition, knob, error))
            return false;
        if (addition.log_gain > best.log_gain)
            best = addition;
    }
    Interval interval = {0};
    if (best.tuning && !confirm(&best, &interval, error))
        return false;
    if (interval.gain > 0)
        result->not_allowed[result->not_allowed_count++] =
            (NotAllowed){.allowance = optimisation->allowance,
                         .knob = knob->name,
                         .value = best.value,
                         .interval = interval};
    return true;
}

bool not_allowed_measure(Tuning *tuning, Result *result, Error *error) {
    Withheld withheld = list_withheld(tuning);
    // An earlier recipe that stays unconfirmed is neither the baseline nor a winner.
    bool has_reference = verdict_is_good(result->verdict) || !result->previous_stays;
    if (!withheld.count || !has_reference || !result->within_limits || !has_time(tuning))
        return true;
    progress_phase("trying decisions that are not allowed");
    budget_begin_until_deadline(&tuning->budget, "not-allowed");
    bool done = true;
    for (int i = 0; done && i < withheld.count; i++)
        done = try_optimisation(tuning, withheld.items[i], result, error);
    budget_end(&tuning->budget);
    return done;
}
