#include "tune/tune.h"

#include "project/costs.h"
#include "proposers/strategies.h"
#include "tune/constraints.h"
#include "tune/final_measure.h"
#include "tune/internal.h"
#include "tune/not_allowed.h"
#include "tune/presets.h"
#include "tune/refresh.h"
#include "tune/remote.h"
#include "tune/site_ranking.h"
#include "tune/survey.h"
#include "tune/time_weights.h"
#include "tune/unguarded_trials.h"
#include "tune/without_memory.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>

// After the first build, the shortest tuning builds for the proof of the replay, the profile, the
// hot functions, one candidate and its confirmation. It runs the workloads for the profile, the
// noise and one race.
static const double least_builds = 7, least_runs = 12;

// A tuning without a search builds for the replay, the profile and the confirmation, and runs the
// workloads for the profile.
static const double builds_without_search = 5, runs_without_search = 2;
static const double runs_of_useful_search = 150;

// If the build alone shows the budget to be too small, the workload still gets these seconds, so
// that the budget which the error proposes is enough for both.
static const double hopeless_study_seconds = 5;

// Raise this when a recipe comes to make other code. Stored trials and profiles are then of other
// programs, and must not be resumed.
enum { MEANING_VERSION = 2 };

// The error proposes twice the least budget, which leaves room for a real search.
static bool too_small(const Tuning *tuning, double least, Error *error) {
    double ample = 2 * least;
    error_set(error, ERROR_USAGE, "a budget of %.0f s is too small: your build takes %.1f s",
              tuning->request->budget, tuning->baseline.project->build_seconds);
    if (tuning->baseline.content)
        error_note(error, "and the workload %.1f s, and a tuning needs both many times.",
                   runner_seconds(&tuning->baseline.runner));
    if (ample > 120)
        return error_note(error, "This would do: --budget %.0fm", ceil(ample / 60));
    return error_note(error, "This would do: --budget %.0fs", 10 * ceil(ample / 10));
}

static bool skips_search(const Tuning *tuning) {
    const Request *request = tuning->request;
    return tuning->baseline.content && costs_are_brief(&tuning->baseline) &&
           request->goal->class == &speed_class && !request->is_survey && !request->cluster.wanted;
}

static double least_budget(const Tuning *tuning) {
    const Baseline *baseline = &tuning->baseline;
    if (skips_search(tuning))
        return budget_spent(&tuning->budget) +
               builds_without_search * baseline->project->build_seconds +
               runs_without_search * runner_seconds(&baseline->runner) +
               final_measure_least_seconds(baseline) + baseline->project->check_seconds;
    double least =
        budget_spent(&tuning->budget) + least_builds * baseline->project->build_seconds + 1;
    if (baseline->content)
        least += least_runs * runner_seconds(&baseline->runner) +
                 final_measure_least_seconds(baseline) + baseline->project->check_seconds;
    return least;
}

// A model that the user has named is checked before anything is built.
static bool check_model(Tuning *tuning, Error *error) {
    const Request *request = tuning->request;
    if (!request->model)
        return true;
    if (!strategy_has(&request->strategy, propose_advice))
        return error_set(error, ERROR_USAGE, "--strategy %s uses no --model; take one of them away",
                         request->strategy.name);
    return adviser_open(&tuning->adviser, request, error);
}

static bool check_request(Tuning *tuning, Error *error) {
    if (!check_model(tuning, error))
        return false;
    if (!engine_check(&tuning->request->cluster, error))
        return false;
    return previous_recipe_load(&tuning->previous, tuning->request, error);
}

static bool record_build(Tuning *tuning, Project *project, Error *error) {
    budget_begin(&tuning->budget, "record");
    bool recorded = baseline_build(&tuning->baseline, project, tuning->request, error);
    budget_end(&tuning->budget);
    return recorded;
}

static bool check_budget(const Tuning *tuning, Error *error) {
    double least = least_budget(tuning);
    if (least <= tuning->budget.seconds)
        return true;
    if (!skips_search(tuning) || !tuning->request->has_default_budget)
        return too_small(tuning, least, error);
    progress_note("with so long a workload, this will take about %.0f minutes", ceil(least / 60));
    progress_move_deadline(tuning->budget.started + least);
    return true;
}

static bool study_workloads(Tuning *tuning, Error *error) {
    double least = least_budget(tuning);
    bool hopeless = least > tuning->budget.seconds;
    if (hopeless)
        budget_begin_seconds(&tuning->budget, "study", hopeless_study_seconds);
    else if (tuning->request->has_default_budget)
        budget_begin_seconds(&tuning->budget, "study", request_study_seconds(tuning->request));
    else
        budget_begin_until_deadline(&tuning->budget, "study");
    bool studied = baseline_calibrate(&tuning->baseline, error);
    budget_end(&tuning->budget);
    if (studied)
        return check_budget(tuning, error);
    if (error->kind != ERROR_DEADLINE)
        return false;
    if (hopeless)
        return too_small(tuning, least + 60, error);
    return baseline_too_slow(&tuning->baseline, error);
}

// The workloads' output stands for their inputs, which honecc does not know. Any change to this
// hash keeps stored tunings from resuming.
static Hash identify(const Tuning *tuning) {
    const Request *request = tuning->request;
    const Workloads *workloads = &request->workloads;
    Hash hash = hash_number(tuning->baseline.content, request->allowed);
    for (int compiler_kind = 0; compiler_kind < COMPILER_COUNT; compiler_kind++)
        hash = hash_text(hash, tuning->builder.toolchains[compiler_kind].compiler.name);
    hash = hash_number(hash, sources_hash(&tuning->builder.replay.sources));
    for (int i = 0; i < tuning->builder.blank.source_count; i++)
        hash = hash_number(hash, tuning->builder.blank.sources[i].flags);
    hash = hash_strings(hash_strings(hash, &workloads->commands), &workloads->outputs);
    hash = hash_text(hash_text(hash_text(hash, workloads->prepare), request->check),
                     request->strategy.name);
    if (workloads->serve)
        hash = hash_text(hash, workloads->serve);
    const OutputMatch *output_match = &workloads->output_match;
    hash = hash_bytes(hash_number(hash, output_match->patterns), &output_match->tolerance,
                      sizeof(double));
    bool exact = !output_match->ignored_count && output_match->tolerance == 0;
    for (int i = 0; exact && i < workloads->commands.count; i++)
        hash = hash_number(hash, reference_hash(&tuning->baseline.runner.references[i], workloads));
    if (request->goal != goal_default() || workloads->metric.higher)
        hash = hash_strings(
            hash_number(hash, 2 * (uint64_t)goal_index(request->goal) + workloads->metric.higher),
            &request->artifacts);
    for (int i = 0; i < request->limit_count; i++)
        hash = hash_strings(hash_text(hash, request->limits[i].text), &request->artifacts);
    if (workloads->metric.text)
        hash = hash_text(hash, workloads->metric.text);
    hash = runner_hash_written(&tuning->baseline.runner, hash);
    return hash_number(hash_number(hash, MEANING_VERSION), tuning->baseline.runner.method);
}

static bool open_builder(Tuning *tuning, Error *error) {
    if (!builder_open(&tuning->builder, &tuning->baseline, error))
        return false;
    if (!remote_check(tuning, error))
        return false;
    tuning->identity = identify(tuning);
    return previous_recipe_choose(&tuning->previous, &tuning->builder, error);
}

static bool prove_replay(Tuning *tuning, Error *error) {
    budget_begin_until_deadline(&tuning->budget, "replay");
    bool opened = open_builder(tuning, error);
    budget_end(&tuning->budget);
    return opened;
}

static bool analyse(Tuning *tuning, Error *error) {
    AnalysisInputs inputs = {.builder = &tuning->builder,
                             .tuning = tuning->identity,
                             .previous = &tuning->previous.all,
                             .adviser = &tuning->adviser};
    return analyses_run(&inputs, &tuning->budget, &tuning->analyses, error);
}

static bool make_space(Tuning *tuning, Error *error) {
    BuildSpace *space = &tuning->build_space;
    budget_begin_until_deadline(&tuning->budget, "space");
    bool made =
        build_space_make(space, &tuning->builder, &tuning->analyses, tuning->previous.own, error);
    if (made) {
        time_weights_apply(space);
        site_ranking_add(space);
        presets_add(space);
        build_space_add_previous(space);
        made = unguarded_trials_resume(tuning, error);
    }
    budget_end(&tuning->budget);
    return made;
}

// Always fails. If the deadline has ended a step before the search, the budget is too small.
static bool fail_before_search(const Tuning *tuning, Error *error) {
    if (error->kind == ERROR_DEADLINE)
        return too_small(tuning, 2 * least_budget(tuning), error);
    return false;
}

static bool settle(void *self, Point *point) {
    constraints_normalise(&((Tuning *)self)->build_space, point);
    return true;
}

static bool is_active(void *self, const Point *point, int knob) {
    return constraints_is_active(&((Tuning *)self)->build_space, point, knob);
}

static double price(void *self, const Point *from, const Point *to) {
    return constraints_expected_seconds(&((Tuning *)self)->build_space, from, to);
}

static bool build(void *self, const Point *point, Built *built, Error *error) {
    Tuning *tuning = self;
    Recipe recipe;
    build_space_recipe(&tuning->build_space, point, &recipe);
    bool done = objective_build(&tuning->objective, &tuning->builder, tuning->analyses.profiles,
                                &recipe, point->count, built, error);
    recipe_release(&recipe);
    return done;
}

static bool measure_pair(Tuning *tuning, void *const runnables[2], PairOptions pair_options,
                         Pair *pair, Error *error) {
    pair_options.seed = random_bits(&tuning->orders[pair_options.worker]);
    return objective_measure_pair(&tuning->objective, runnables, pair_options, pair, error);
}

static bool run_pair(void *self, int worker, void *const runnables[2], int workload, Pair *pair,
                     Error *error) {
    return measure_pair(self, runnables, (PairOptions){.worker = worker, .workload = workload},
                        pair, error);
}

static bool run_attributed_pair(void *self, int worker, void *const runnables[2], int workload,
                                Pair *pair, Error *error) {
    Tuning *tuning = self;
    PairOptions options = {
        .worker = worker, .workload = workload, .parts = &tuning->analyses.hot_functions.symbols};
    return measure_pair(tuning, runnables, options, pair, error);
}

// Each compiler has its own hot functions.
static int part_set(void *self, const Point *point) {
    const BuildSpace *build_space = &((Tuning *)self)->build_space;
    if (!build_space_value(build_space, point, NULL, KNOB_SPLIT))
        return 0;
    return build_space_compiler(build_space, point) == COMPILER_CLANG ? 1 : 2;
}

static double seconds_for_finalists(void *self, const Built *winner) {
    return finalists_seconds(self, winner) + without_memory_seconds(self, winner) +
           not_allowed_seconds(self, winner);
}

// Whether samples can tell how much of a pair's time each hot function takes.
static bool can_attribute(const Tuning *tuning) {
    return tuning->analyses.hot_files.sampled && tuning->baseline.runner.method == METHOD_PAIRED &&
           request_cost_kind(tuning->request) == COST_KIND_TIME;
}

static void describe_subject(Tuning *tuning) {
    const BuildSpace *build_space = &tuning->build_space;
    Baseline *baseline = &tuning->baseline;
    tuning->orders = memory_new((size_t)tuning->builder.workers, sizeof(Random));
    for (int i = 0; i < tuning->builder.workers; i++)
        tuning->orders[i].state = hash_number(tuning->request->seed, (uint64_t)i);
    tuning->subject = (Subject){
        .self = tuning,
        .space = &build_space->space,
        .earlier = tuning->previous.own ? &build_space->earlier : NULL,
        .resumed = tuning->unguarded_winner.count ? &tuning->unguarded_winner : NULL,
        .presets = build_space->presets,
        .preset_count = build_space->preset_count,
        .sure_presets = build_space->sure_presets,
        .additions = build_space->additions,
        .addition_count = build_space->addition_count,
        .suggestions = build_space->suggestions,
        .suggestion_count = build_space->suggestion_count,
        .recall = &tuning->analyses.similar_programs.recall,
        .is_active = is_active,
        .price = price,
        .settle = settle,
        .build = build,
        .run_pair = run_pair,
        .run_attributed_pair = can_attribute(tuning) ? run_attributed_pair : NULL,
        .ranked_choices = build_space->ranked_choices,
        .ranked_choice_count = build_space->ranked_choice_count,
        .part_set = part_set,
        .part_count = tuning->analyses.hot_functions.symbols.count,
        .finalists_seconds = seconds_for_finalists,
    };
    for (int i = 0; i < tuning->subject.part_count; i++)
        tuning->subject.part_shares[i] = hot_function_at(&tuning->analyses.hot_functions, i)->share;
    objective_init(&tuning->objective, baseline, builder_usual_seconds(&tuning->builder));
    objective_describe(&tuning->objective, &tuning->subject);
}

static void list_hot_code(const Tuning *tuning, Result *result) {
    const HotFiles *hot_files = &tuning->analyses.hot_files;
    const HotFunctions *hot_functions = &tuning->analyses.hot_functions;
    for (const HotFile *file = hot_files->files; file < hot_files->files + hot_files->count; file++)
        *APPEND(result->hot, result->hot_count) =
            (HotSpot){text_copy(file->name), NULL, file->share};
    int count;
    const HotFunction *first = hot_functions_of(
        hot_functions, hot_functions->count ? COMPILER_CLANG : COMPILER_GCC, &count);
    for (const HotFunction *hot = first; hot < first + count; hot++)
        *APPEND(result->hot, result->hot_count) =
            (HotSpot){text_copy(hot->function.file), text_copy(hot->function.symbol), hot->share};
    for (int i = 0; !count && i < hot_files->spots.count && i < MOST_HOT_FUNCTIONS; i++)
        *APPEND(result->hot, result->hot_count) = (HotSpot){
            NULL, text_copy(hot_files->spots.items[i].symbol), hot_files->spots.items[i].share};
}

static bool run_search(Tuning *tuning, Error *error) {
    const Request *request = tuning->request;
    SearchOptions options = {.strategy = &request->strategy,
                             .workers = tuning->builder.workers,
                             .evals = request->evals,
                             .deadline = tuning->budget.deadline,
                             .seed = request->seed,
                             .store = tuning->baseline.project->store,
                             .tuning = tuning->identity};
    search_init(&tuning->search, &tuning->subject, &options);
    if (adviser_is_essential(request) && !tuning->build_space.suggestion_count)
        progress_note("the model has found no other order than clang's, in the time that it had");
    progress_phase("searching");
    // The search sets its own time limit, which moves with the time that its best trial needs to be
    // confirmed.
    budget_begin(&tuning->budget, "search");
    bool done =
        request->cluster.wanted ? remote_search(tuning, error) : search_run(&tuning->search, error);
    budget_end(&tuning->budget);
    bool tried_none = tuning->build_space.suggestion_count && tuning->search.history.count == 1;
    if (done && adviser_is_essential(request) && tried_none && !tuning->builder.all_ran)
        progress_note("the model has orders only for whole files, where they could slow code that "
                      "the workload never runs");
    return done;
}

static bool confirm_winner(Tuning *tuning, Result *result, Error *error) {
    budget_begin(&tuning->budget, "confirm");
    bool done = finalists_run(tuning, result, error);
    budget_end(&tuning->budget);
    return done;
}

// Always fails.
static bool fail_after_search(const Tuning *tuning, Error *error) {
    if (error->kind == ERROR_INTERRUPTED)
        error_note(error, "%d candidates are kept; the same command goes on from there.",
                   history_candidates(&tuning->search.history));
    return false;
}

static void explain_rejections(const Tuning *tuning) {
    const char *failure = builder_first_failure(&tuning->builder);
    if (history_search_stats(&tuning->search.history).causes[REJECTED_BUILD] && failure)
        progress_note("the first candidate that did not build failed at %.300s\n"
                      "  Your own build works, so the cause is honecc's way of compiling, and not "
                      "your program.",
                      failure);
    if (tuning->builder.first_difference)
        progress_note("a candidate was rejected as another program: %s",
                      tuning->builder.first_difference);
}

static void add_experience(const Tuning *tuning, const Result *result) {
    const Search *search = &tuning->search;
    const Point *winner = tuning->winner ? &search->history.trials[tuning->winner].point : NULL;
    similar_programs_keep(&tuning->analyses.similar_programs, &tuning->builder, search, winner,
                          result->interval.gain);
    site_ranking_keep_effects(&tuning->build_space, search);
}

// The recipe is saved by now, so only a signal makes the tuning fail.
static bool measure_alternatives(Tuning *tuning, Result *result, Error *error) {
    result->huge_pages = huge_pages_setting();
    bool done = without_memory_measure(tuning, result, error);
    if (done)
        done = not_allowed_measure(tuning, result, error);
    if (done || error->kind == ERROR_DEADLINE)
        return true;
    if (error->kind == ERROR_INTERRUPTED)
        return false;
    progress_warn("the result stands, but a further measurement has failed: %s", error->message);
    return true;
}

static void add_statistics(const Tuning *tuning, Result *result) {
    result->seconds = budget_spent(&tuning->budget);
    result->phases = tuning->budget.phases;
    result->cluster_stats = tuning->cluster_stats;
    objective_pareto_front(&tuning->objective, result);
    result->search = search_summary(&tuning->search, tuning->budget.started);
    result->time_split = tuning->analyses.time_split;
    list_hot_code(tuning, result);
    runner_compared(&tuning->baseline.runner, &result->compared);
}

static bool study(Tuning *tuning, Project *project, Error *error) {
    // A bad model, cluster or recipe folder should not cost the user a build.
    if (!check_request(tuning, error))
        return false;

    // The user's build, as it is today, is the baseline.
    if (!record_build(tuning, project, error))
        return false;

    // The first runs give the expected output, and show which of the built programs matter.
    return study_workloads(tuning, error);
}

static bool prepare(Tuning *tuning, Error *error) {
    // Candidates are built by replaying the recorded steps, if that gives the same bytes.
    if (!prove_replay(tuning, error))
        return fail_before_search(tuning, error);

    // Profiles, hot code, experience and the model show where decisions may pay.
    if (!analyse(tuning, error))
        return fail_before_search(tuning, error);

    // The space holds the knobs for that code, the presets and the previous recipe.
    if (!make_space(tuning, error))
        return fail_before_search(tuning, error);

    describe_subject(tuning);
    return true;
}

// The earlier recipe's decisions, or else PGO and LTO, are confirmed as they are.
static bool tune_without_search(Tuning *tuning, Result *result, Error *error) {
    double run = runner_seconds(&tuning->baseline.runner);
    progress_note("the workload takes %.0f s, so only one candidate is tried\n"
                  "  For a search, give it a shorter input, or --budget %.0fm or more.",
                  run, ceil(runs_of_useful_search * run / 60));
    budget_begin(&tuning->budget, "confirm");
    bool done = open_builder(tuning, error);
    if (done)
        done = refresh_decisions(&tuning->builder, tuning->previous.own, result, error);
    budget_end(&tuning->budget);
    if (!verdict_is_good(result->verdict)) {
        result->verdict = VERDICT_NO_GAIN;
        result->interval = (Interval){.gain = 1, .low = 1, .high = 1};
        result->previous_stays = tuning->previous.all.count > 0;
    }
    result->search.stats.candidates = 1;
    result->seconds = budget_spent(&tuning->budget);
    result->phases = tuning->budget.phases;
    return done;
}

static bool run_steps(Tuning *tuning, Project *project, Result *result, Error *error) {
    if (!study(tuning, project, error))
        return false;
    if (skips_search(tuning))
        return tune_without_search(tuning, result, error);
    if (!prepare(tuning, error))
        return false;

    // Candidates race each other, here or on a cluster, until only the time to confirm is left.
    if (!run_search(tuning, error))
        return fail_after_search(tuning, error);

    // A recipe is written only if the user's own build gains with it on fresh runs.
    if (!confirm_winner(tuning, result, error))
        return fail_after_search(tuning, error);

    explain_rejections(tuning);
    add_experience(tuning, result);

    // The winner is also measured without its memory decisions, and with those not allowed.
    if (!measure_alternatives(tuning, result, error))
        return fail_after_search(tuning, error);

    add_statistics(tuning, result);
    return true;
}

static void tuning_release(Tuning *tuning) {
    if (tuning->search.subject)
        search_release(&tuning->search);
    free(tuning->orders);
    objective_release(&tuning->objective);
    build_space_release(&tuning->build_space);
    analyses_release(&tuning->analyses);
    adviser_close(&tuning->adviser);
    builder_close(&tuning->builder);
    baseline_release(&tuning->baseline);
    recipes_release(&tuning->previous.all);
}

bool tune_build(Project *project, const Request *request, double started, Result *result,
                Error *error) {
    Tuning tuning = {.request = request};
    budget_init(&tuning.budget, started, request->budget);
    bool done = run_steps(&tuning, project, result, error);
    tuning_release(&tuning);
    return done;
}

bool tune_survey(Project *project, const Request *request, double started, SurveyResult *result,
                 Error *error) {
    Tuning tuning = {.request = request};
    budget_init(&tuning.budget, started, request->budget);
    bool done = study(&tuning, project, error);
    if (done)
        done = prepare(&tuning, error);
    if (done)
        done = survey_run(&tuning, result, error);
    tuning_release(&tuning);
    return done;
}
