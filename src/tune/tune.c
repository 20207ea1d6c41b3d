#include "tune/tune.h"

#include "analysis/inline_search.h"
#include "analysis/unexecuted.h"
#include "project/costs.h"
#include "proposers/strategies.h"
#include "tune/constraints.h"
#include "tune/final_measure.h"
#include "tune/internal.h"
#include "tune/presets.h"
#include "tune/remote.h"
#include "util/cancel.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// What the least tuning takes after the first build: the proof of the replay, the profile, the
// survey, one candidate and shipping it; and runs for the profile, the noise and one race.
static const double least_builds = 7, least_runs = 12;

// The most of the budget that the model's advice may take, and the same where there is nothing else
// to try.
static const double advice_share = 0.02, sole_advice_share = 0.3;

// The same for deciding on calls, and the most rounds of it.
static const double inlining_share = 0.4;
enum { INLINING_ROUNDS = 60 };

// Goes up when a recipe comes to make other code, since earlier trials and profiles are then of
// other programs.
enum { MEANING_VERSION = 2 };

// Names a budget with room for a real search, twice the least.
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

static double least_budget(const Tuning *tuning) {
    const Baseline *baseline = &tuning->baseline;
    double least =
        clock_now() - tuning->started + least_builds * baseline->project->build_seconds + 1;
    if (baseline->content)
        least += least_runs * runner_seconds(&baseline->runner) +
                 final_measure_least_seconds(baseline) + baseline->project->check_seconds;
    return least;
}

static bool check_budget(const Tuning *tuning, Error *error) {
    return least_budget(tuning) <= tuning->request->budget ||
           too_small(tuning, least_budget(tuning), error);
}

// Even if the build alone shows the budget to be too small, the workload gets a few seconds, so
// that the budget named in its place is enough for both.
static bool study(Tuning *tuning, Error *error) {
    double least = least_budget(tuning);
    bool hopeless = least > tuning->request->budget;
    if (baseline_calibrate(&tuning->baseline, hopeless ? clock_now() + 5 : tuning->deadline, error))
        return check_budget(tuning, error);
    if (error->kind != ERROR_DEADLINE)
        return false;
    return hopeless ? too_small(tuning, least + 60, error)
                    : baseline_too_slow(&tuning->baseline, error);
}

// What the workloads print stands for their inputs, which honecc does not know.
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
                     request->strategy->name);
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
    hash = workloads->metric.text ? hash_text(hash, workloads->metric.text) : hash;
    hash = runner_hash_written(&tuning->baseline.runner, hash);
    return hash_number(hash_number(hash, MEANING_VERSION), tuning->baseline.runner.method);
}

static bool settle(void *self, Point *point) {
    constraints_normalise(&((Tuning *)self)->choices, point);
    return true;
}

static bool is_active(void *self, const Point *point, int knob) {
    return constraints_is_active(&((Tuning *)self)->choices, point, knob);
}

static double price(void *self, const Point *from, const Point *to) {
    return constraints_expected_seconds(&((Tuning *)self)->choices, from, to);
}

// A decision that spoils a fresh profile would have every later build warn of changed functions.
bool tuning_build(Tuning *tuning, const Recipe *recipe, int decisions, Built *built, Error *error) {
    bool stale = false, done = builder_build(&tuning->builder, recipe, built, &stale, error);
    if (stale && recipe->profiles[PROFILE_COUNTS].hash ==
                     tuning->profiles[recipe_compiler_kind(recipe)].hash) {
        *built = (Built){.failed = true};
        builder_note_failure(&tuning->builder,
                             "a decision that kept the compiler from using its profile");
    }
    if (done && built->runnable)
        built->runnable = objective_add(&tuning->objective, built, decisions);
    // The same program is no duplicate if it is built in another time.
    if (request_has_cost(tuning->request, cost_kind_is_compile_time))
        built->binary = hash_number(built->binary, recipe_hash(recipe));
    return done;
}

static bool build(void *self, const Point *point, Built *built, Error *error) {
    Tuning *tuning = self;
    Recipe recipe;
    build_space_recipe(&tuning->choices, point, &recipe);
    bool done = tuning_build(tuning, &recipe, point->count, built, error);
    recipe_release(&recipe);
    return done;
}

static bool weigh(Tuning *tuning, void *const runnables[2], PairOptions pair_options, Pair *pair,
                  Error *error) {
    pair_options.seed = random_bits(&tuning->orders[pair_options.worker]);
    return objective_measure_pair(&tuning->objective, runnables, pair_options, pair, error);
}

static bool run_pair(void *self, int worker, void *const runnables[2], int workload, Pair *pair,
                     Error *error) {
    return weigh(self, runnables, (PairOptions){worker, workload}, pair, error);
}

static bool run_attributed_pair(void *self, int worker, void *const runnables[2], int workload,
                                Pair *pair, Error *error) {
    return weigh(self, runnables,
                 (PairOptions){worker, workload, .parts = &((Tuning *)self)->hot_functions.symbols},
                 pair, error);
}

static bool has_separate_parts(void *self, const Point *point) {
    return build_space_value(&((Tuning *)self)->choices, point, NULL, KNOB_SPLIT) != NULL;
}

static double closing(void *self, const Built *winner) {
    return finalists_seconds(self, winner);
}

static void describe_subject(Tuning *tuning) {
    const BuildSpace *choices = &tuning->choices;
    Baseline *baseline = &tuning->baseline;
    tuning->orders = memory_new((size_t)tuning->builder.workers, sizeof(Random));
    for (int i = 0; i < tuning->builder.workers; i++)
        tuning->orders[i].state = hash_number(tuning->request->seed, (uint64_t)i);
    tuning->subject = (Subject){
        .self = tuning,
        .space = &choices->space,

        .earlier = tuning->earlier.own ? &choices->earlier : NULL,
        .stock = choices->stock,
        .stock_count = choices->stock_count,
        .suggestions = choices->suggestions,
        .tip_count = choices->tip_count,
        .recall = &tuning->similar_programs.recall,
        .is_active = is_active,
        .price = price,
        .settle = settle,
        .build = build,
        .run_pair = run_pair,
        .run_attributed_pair = tuning->hot_files.sampled &&
                                       baseline->runner.method == METHOD_PAIRED &&
                                       request_cost_kind(tuning->request) == COST_KIND_TIME
                                   ? run_attributed_pair
                                   : NULL,
        .has_separate_parts = has_separate_parts,
        .part_count = tuning->hot_functions.count,
        .finalists_seconds = closing,
    };
    for (int i = 0; i < tuning->hot_functions.count; i++)
        tuning->subject.part_shares[i] = tuning->hot_functions.hot[i].share;
    objective_init(&tuning->objective, baseline, builder_usual_seconds(&tuning->builder));
    objective_describe(&tuning->objective, &tuning->subject);
}

// A strategy that tries the expert's builds first can do without a model.
static bool needs_advice(const Request *request) {
    return strategy_has(request->strategy, propose_advice) && !request->strategy->presets_first;
}

// A model that the user has named is judged before anything is built.
static bool check_model(Tuning *tuning, Error *error) {
    const Request *request = tuning->request;
    if (request->model && !strategy_has(request->strategy, propose_advice))
        return error_set(error, ERROR_USAGE, "--strategy %s uses no --model; take one of them away",
                         request->strategy->name);
    return !request->model || adviser_open(&tuning->adviser, request, error);
}

static bool take_advice(Tuning *tuning, Error *error) {
    const Request *request = tuning->request;
    if (!strategy_has(request->strategy, propose_advice) || !adviser_fits(&tuning->builder) ||
        !request_needs(request, ANALYSIS_PASS_ORDERS))
        return (!needs_advice(request) && !request->model) || adviser_refuse(error);
    if (!request->model && !adviser_open(&tuning->adviser, request, error)) {
        bool dispensable = !needs_advice(request) && error->kind != ERROR_INTERRUPTED &&
                           error->kind != ERROR_DEADLINE;
        if (dispensable)
            progress_warn("tuning without the model: %s", error->message);
        return dispensable;
    }
    double seconds = (needs_advice(request) ? sole_advice_share : advice_share) * request->budget;
    bool taken = adviser_on_hot_code(&tuning->adviser, &tuning->builder, &tuning->hot_files,
                                     &tuning->hot_functions, tuning->identity,
                                     clock_now() + seconds, &tuning->advice, error);
    adviser_close(&tuning->adviser);
    return taken;
}

static bool decide_calls(Tuning *tuning, Error *error) {
    const Request *request = tuning->request;
    if (!request_needs(request, ANALYSIS_INLINING) || !request->workloads.untimed ||
        !tuning->hot_functions.whole || !request->strategy->presets_first)
        return true;
    int rounds =
        request->evals && request->evals < INLINING_ROUNDS ? request->evals : INLINING_ROUNDS;
    return inline_search_run(&tuning->builder, tuning->identity, rounds,
                             clock_now() + inlining_share * request->budget, &tuning->calls, error);
}

// A quicker build has no use for PGO, but without samples only a profile tells which files are
// cold.
static bool take_profiles_and_heat(Tuning *tuning, Error *error) {
    Builder *builder = &tuning->builder;
    bool profiled = request_needs(tuning->request, ANALYSIS_PROFILES);
    if ((profiled && !profile_take(builder, tuning->identity, tuning->profiles, error)) ||
        !hot_files_find(builder, tuning->profiles, &tuning->hot_files, error))
        return false;
    if (profiled || !request_needs(tuning->request, ANALYSIS_FILE_COUNTS) ||
        tuning->hot_files.sampled || tuning->request->workloads.untimed)
        return true;
    Profile counts[COMPILER_COUNT] = {0};
    hot_files_release(&tuning->hot_files);
    bool found = profile_take(builder, tuning->identity, counts, error) &&
                 hot_files_find(builder, counts, &tuning->hot_files, error);
    for (CompilerKind compiler_kind = 0; compiler_kind < COMPILER_COUNT; compiler_kind++)
        profile_release(&counts[compiler_kind]);
    return found;
}

static bool find_unexecuted(Tuning *tuning, Error *error) {
    Builder *builder = &tuning->builder;
    if (!request_is_only_for_speed(tuning->request))
        return true;
    unexecuted_keep_from_other(builder, &tuning->profiles[COMPILER_GCC]);
    return profile_covers_all(builder, tuning->profiles, &builder->all_ran, error) &&
           unexecuted_find(builder, tuning->profiles, &tuning->hot_files, &tuning->earlier.all,
                           error);
}

static bool make_space(BuildSpace *space, Analyses analyses, Error *error) {
    if (!build_space_make(space, analyses, error))
        return false;
    presets_add(space);
    build_space_add_earlier(space);
    return true;
}

static bool lay_out_space(Tuning *tuning, Error *error) {
    Builder *builder = &tuning->builder;
    tuning->identity = identify(tuning);
    if (!previous_recipe_choose(&tuning->earlier, builder, error))
        return false;
    Analyses analyses = {builder,
                         tuning->profiles,
                         &tuning->hot_files,
                         &tuning->hot_functions,
                         &tuning->advice,
                         &tuning->similar_programs.recall,
                         &tuning->calls,
                         tuning->earlier.own};
    return take_profiles_and_heat(tuning, error) && find_unexecuted(tuning, error) &&
           hot_functions_take(builder, tuning->profiles, &tuning->hot_files, tuning->identity,
                              &tuning->hot_functions, error) &&
           similar_programs_take(&tuning->similar_programs, builder, &tuning->hot_files, error) &&
           take_advice(tuning, error) && decide_calls(tuning, error) &&
           make_space(&tuning->choices, analyses, error);
}

static bool prepare(Tuning *tuning, Error *error) {
    cancel_at(tuning->deadline);
    bool prepared = builder_open(&tuning->builder, &tuning->baseline, error) &&
                    remote_check(tuning, error) && lay_out_space(tuning, error);
    cancel_at(INFINITY);
    if (!prepared && error->kind == ERROR_DEADLINE)
        return too_small(tuning, 2 * least_budget(tuning), error);
    return prepared;
}

static void list_hot_code(const Tuning *tuning, Result *result) {
    const HotFiles *hot_files = &tuning->hot_files;
    const HotFunctions *hot_functions = &tuning->hot_functions;
    for (const HotFile *file = hot_files->files; file < hot_files->files + hot_files->count; file++)
        *APPEND(result->hot, result->hot_count) =
            (HotSpot){text_copy(file->name), NULL, file->share};
    for (const HotFunction *hot = hot_functions->hot;
         hot < hot_functions->hot + hot_functions->count; hot++)
        *APPEND(result->hot, result->hot_count) =
            (HotSpot){text_copy(hot->function.file), text_copy(hot->function.symbol), hot->share};
    for (int i = 0; !hot_functions->count && i < hot_files->spots.count && i < MOST_HOT_FUNCTIONS;
         i++)
        *APPEND(result->hot, result->hot_count) = (HotSpot){
            NULL, text_copy(hot_files->spots.items[i].symbol), hot_files->spots.items[i].share};
}

static void account(const Tuning *tuning, Result *result) {
    const Search *search = &tuning->search;
    result->seconds = clock_now() - tuning->started;
    result->cluster_stats = tuning->cluster_stats;
    objective_pareto_front(&tuning->objective, result);
    result->search = search_summary(search, tuning->started);
    list_hot_code(tuning, result);
    runner_compared(&tuning->baseline.runner, &result->compared);
}

static bool search_and_close(Tuning *tuning, Result *result, Error *error) {
    const Request *request = tuning->request;
    describe_subject(tuning);
    SearchOptions options = {.strategy = request->strategy,
                             .workers = tuning->builder.workers,
                             .evals = request->evals,
                             .deadline = tuning->deadline,
                             .seed = request->seed,
                             .store = tuning->baseline.project->store,
                             .tuning = tuning->identity};
    search_init(&tuning->search, &tuning->subject, &options);
    if (needs_advice(request) && !tuning->choices.tip_count)
        progress_note("the model has found no other order than clang's, in the time that it had");
    progress_phase("searching");
    bool done = (request->cluster.wanted ? remote_search(tuning, error)
                                         : search_run(&tuning->search, error)) &&
                finalists_run(tuning, result, error);
    if (!done && error->kind == ERROR_INTERRUPTED)
        error_note(error, "%d candidates are kept; the same command goes on from there.",
                   history_candidates(&tuning->search.history));
    const char *failure = builder_first_failure(&tuning->builder);
    if (done && history_search_stats(&tuning->search.history).causes[REJECTED_BUILD] && failure)
        progress_note("the first candidate that did not build failed at %.300s\n"
                      "  Your own build works, so the cause is honecc's way of compiling, and not "
                      "your program.",
                      failure);
    if (done && tuning->builder.first_difference)
        progress_note("a candidate was rejected as another program: %s",
                      tuning->builder.first_difference);
    if (done)
        similar_programs_keep(&tuning->similar_programs, &tuning->builder, &tuning->search,
                              tuning->winner ? &tuning->search.history.trials[tuning->winner].point
                                             : NULL,
                              result->interval.gain);
    account(tuning, result);
    search_release(&tuning->search);
    return done;
}

void tuning_release(Tuning *tuning) {
    free(tuning->orders);
    objective_release(&tuning->objective);
    recipe_release(&tuning->calls);
    build_space_release(&tuning->choices);
    similar_programs_release(&tuning->similar_programs);
    hot_files_release(&tuning->hot_files);
    advice_release(&tuning->advice);
    adviser_close(&tuning->adviser);
    hot_functions_release(&tuning->hot_functions);
    for (int compiler_kind = 0; compiler_kind < COMPILER_COUNT; compiler_kind++)
        profile_release(&tuning->profiles[compiler_kind]);
    builder_close(&tuning->builder);
    baseline_release(&tuning->baseline);
    recipes_release(&tuning->earlier.all);
}

bool tune_build(Project *project, const Request *request, double started, Result *result,
                Error *error) {
    Tuning tuning = {.request = request, .started = started, .deadline = started + request->budget};
    bool done = check_model(&tuning, error) && engine_check(&request->cluster, error) &&
                previous_recipe_load(&tuning.earlier, request, error) &&
                baseline_build(&tuning.baseline, project, request, error) &&
                study(&tuning, error) && prepare(&tuning, error) &&
                search_and_close(&tuning, result, error);
    tuning_release(&tuning);
    return done;
}
