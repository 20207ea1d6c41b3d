#include "tune/without_memory.h"

#include "project/peak_memory.h"
#include "search/fallback.h"
#include "util/progress.h"

#include <math.h>

enum { AMPLE_ROUNDS = 15 };

static const double precision = 0.005;

static double round_seconds(const Tuning *tuning, int rounds) {
    return costs_seconds(&tuning->baseline, request_cost_kind(tuning->request), rounds);
}

// Without a replay, the user's build runs once more to put the winner back into the tree.
static double build_seconds(const Tuning *tuning, const Built *winner) {
    const Builder *builder = &tuning->builder;
    if (builder->replays)
        return winner->relink_seconds;
    return 2 * builder_full_build_seconds(builder, winner);
}

double without_memory_seconds(const Tuning *tuning, const Built *winner) {
    const History *history = &tuning->search.history;
    const Point *point = &history->trials[history->incumbent].point;
    if (fallback_without_memory(history->space, point).count == point->count)
        return 0;
    double measuring = fmin(round_seconds(tuning, AMPLE_ROUNDS),
                            budget_shares.without_memory * tuning->request->budget);
    return build_seconds(tuning, winner) +
           fmax(measuring, round_seconds(tuning, LEAST_FINAL_ROUNDS + 1));
}

static bool measure_build(const Tuning *tuning, const Built *built, Result *result, Error *error) {
    const Baseline *baseline = &tuning->baseline;
    if (built->binary == baseline->content) {
        result->without_memory = (Interval){.gain = 1, .low = 1, .high = 1};
        return true;
    }
    MeasureMode mode = costs_measure_mode(baseline, request_cost_kind(tuning->request), true);
    StopRule stop_rule = {
        .seconds = fmin(round_seconds(tuning, AMPLE_ROUNDS), 0.8 * budget_left(&tuning->budget)),
        .precision = precision};
    Comparison comparison;
    if (!runner_measure(&baseline->runner, &baseline->executable, built->runnable, mode, stop_rule,
                        &comparison, NULL, error))
        return false;
    result->without_memory = comparison.interval;
    return true;
}

static bool build_and_measure(Tuning *tuning, const Recipe *recipe, Result *result, Error *error) {
    Built built = {.binary = tuning->baseline.content};
    if (recipe->decision_count && !builder_build(&tuning->builder, recipe, &built, NULL, error))
        return false;
    if (built.failed)
        return true;
    return measure_build(tuning, &built, result, error);
}

static bool put_winner_back(const Tuning *tuning, Error *error) {
    Project *project = tuning->baseline.project;
    if (!project->altered)
        return true;
    CommandResult ran = {0};
    bool done = project_rebuild_under(project, tuning->request, NULL, &ran, error);
    buffer_release(&ran.printed);
    if (!done || !ran.succeeded)
        return done;
    return project_keep_build(project, error);
}

// A replay can be cancelled at the deadline, so it is worth a try even if it seems not to fit.
static bool has_time(const Tuning *tuning) {
    double needed = round_seconds(tuning, LEAST_FINAL_ROUNDS);
    if (!tuning->builder.replays)
        needed += build_seconds(tuning, &tuning->winning_build);
    return needed <= budget_left(&tuning->budget);
}

bool without_memory_measure(Tuning *tuning, Result *result, Error *error) {
    if (!result->has_memory_decision || !cost_kind_needs_runs(request_cost_kind(tuning->request)))
        return true;
    if (!has_time(tuning))
        return true;
    progress_phase("measuring the gain without the memory decisions");
    Recipe recipe;
    build_space_recipe(&tuning->build_space, &tuning->search.history.trials[tuning->winner].point,
                       &recipe);
    recipe_remove_memory_decisions(&recipe);
    if (tuning->builder.replays)
        budget_begin_until_deadline(&tuning->budget, "without-memory");
    else
        budget_begin(&tuning->budget, "without-memory");
    bool done = build_and_measure(tuning, &recipe, result, error);
    if (done)
        done = put_winner_back(tuning, error);
    budget_end(&tuning->budget);
    recipe_release(&recipe);
    return done;
}
