#include "program/tune.h"

#include "base/memory.h"
#include "base/progress.h"
#include "base/stop.h"
#include "program/claim.h"
#include "program/conditions.h"
#include "program/envoy.h"
#include "program/inlining.h"
#include "program/tuning.h"
#include "program/unrun.h"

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
                   arena_seconds(&tuning->baseline.arena));
    if (ample > 120)
        return error_note(error, "This would do: --budget %.0fm", ceil(ample / 60));
    return error_note(error, "This would do: --budget %.0fs", 10 * ceil(ample / 10));
}

static double least_budget(const Tuning *tuning) {
    const Baseline *baseline = &tuning->baseline;
    double least =
        clock_now() - tuning->started + least_builds * baseline->project->build_seconds + 1;
    if (baseline->content)
        least += least_runs * arena_seconds(&baseline->arena) + claim_least_seconds(baseline) +
                 baseline->project->check_seconds;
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
    if (baseline_study(&tuning->baseline, hopeless ? clock_now() + 5 : tuning->deadline, error))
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
    for (int family = 0; family < FAMILY_COUNT; family++)
        hash = hash_text(hash, tuning->factory.toolchains[family].compiler.name);
    hash = hash_number(hash, sources_hash(&tuning->factory.replay.sources));
    for (int i = 0; i < tuning->factory.blank.source_count; i++)
        hash = hash_number(hash, tuning->factory.blank.sources[i].flags);
    hash = hash_strings(hash_strings(hash, &workloads->commands), &workloads->outputs);
    hash = hash_text(hash_text(hash_text(hash, workloads->prepare), request->check),
                     request->strategy->name);
    const Likeness *likeness = &workloads->likeness;
    hash = hash_bytes(hash_number(hash, likeness->patterns), &likeness->tolerance, sizeof(double));
    bool exact = !likeness->ignored_count && likeness->tolerance == 0;
    for (int i = 0; exact && i < workloads->commands.count; i++)
        hash = hash_number(hash, reference_hash(&tuning->baseline.arena.references[i], workloads));
    if (request->goal != GOAL_TIME || workloads->metric.higher)
        hash = hash_strings(hash_number(hash, 2 * request->goal + workloads->metric.higher),
                            &request->artifacts);
    for (int i = 0; i < request->bound_count; i++)
        hash = hash_strings(hash_text(hash, request->bounds[i].text), &request->artifacts);
    hash = workloads->metric.text ? hash_text(hash, workloads->metric.text) : hash;
    hash = arena_hash_written(&tuning->baseline.arena, hash);
    return hash_number(hash_number(hash, MEANING_VERSION), tuning->baseline.arena.method);
}

static bool settle(void *self, Point *point) {
    conditions_settle(&((Tuning *)self)->choices, point);
    return true;
}

static bool is_open(void *self, const Point *point, int knob) {
    return conditions_open(&((Tuning *)self)->choices, point, knob);
}

static double price(void *self, const Point *from, const Point *to) {
    return conditions_price(&((Tuning *)self)->choices, from, to);
}

// A decision that spoils a fresh profile would have every later build warn of changed functions.
bool tuning_build(Tuning *tuning, const Recipe *recipe, int decisions, Built *built, Error *error) {
    bool stale = false, done = factory_build(&tuning->factory, recipe, built, &stale, error);
    if (stale && recipe->profile_hash == tuning->profiles[recipe_family(recipe)].hash) {
        *built = (Built){.failed = true};
        factory_note_failure(&tuning->factory,
                             "a decision that kept the compiler from using its profile");
    }
    if (done && built->runnable)
        built->runnable = scales_add(&tuning->scales, built, decisions);
    // The same program is no duplicate if it is built in another time.
    if (request_aims(tuning->request) & AIM_HASTE)
        built->binary = hash_number(built->binary, recipe_hash(recipe));
    return done;
}

static bool build(void *self, const Point *point, Built *built, Error *error) {
    Tuning *tuning = self;
    Recipe recipe;
    choices_recipe(&tuning->choices, point, &recipe);
    bool done = tuning_build(tuning, &recipe, point->count, built, error);
    recipe_release(&recipe);
    return done;
}

static bool weigh(Tuning *tuning, void *const runnables[2], Weighing weighing, Pair *pair,
                  Error *error) {
    weighing.seed = random_bits(&tuning->orders[weighing.worker]);
    return scales_weigh(&tuning->scales, runnables, weighing, pair, error);
}

static bool run_pair(void *self, int worker, void *const runnables[2], int workload, Pair *pair,
                     Error *error) {
    return weigh(self, runnables, (Weighing){worker, workload}, pair, error);
}

static bool run_parted_pair(void *self, int worker, void *const runnables[2], int workload,
                            Pair *pair, Error *error) {
    return weigh(self, runnables,
                 (Weighing){worker, workload, .parts = &((Tuning *)self)->survey.symbols}, pair,
                 error);
}

static bool is_parted(void *self, const Point *point) {
    return choices_value(&((Tuning *)self)->choices, point, NULL, "split") != NULL;
}

static double closing(void *self, const Built *winner) {
    return closing_seconds(self, winner);
}

static void describe_subject(Tuning *tuning) {
    const Choices *choices = &tuning->choices;
    Baseline *baseline = &tuning->baseline;
    tuning->orders = memory_new((size_t)tuning->factory.workers, sizeof(Random));
    for (int i = 0; i < tuning->factory.workers; i++)
        tuning->orders[i].state = hash_number(tuning->request->seed, (uint64_t)i);
    tuning->subject = (Subject){
        .self = tuning,
        .space = &choices->space,

        .earlier = tuning->earlier.own ? &choices->earlier : NULL,
        .stock = choices->stock,
        .stock_count = choices->stock_count,
        .tips = choices->tips,
        .tip_count = choices->tip_count,
        .recall = &tuning->hindsight.recall,
        .is_open = is_open,
        .price = price,
        .settle = settle,
        .build = build,
        .run_pair = run_pair,
        .run_parted_pair = tuning->heat.sampled && baseline->arena.method == METHOD_PAIRED &&
                                   request_quantity(tuning->request) == QUANTITY_TIME
                               ? run_parted_pair
                               : NULL,
        .is_parted = is_parted,
        .part_count = tuning->survey.count,
        .closing_seconds = closing,
    };
    for (int i = 0; i < tuning->survey.count; i++)
        tuning->subject.part_shares[i] = tuning->survey.hot[i].share;
    scales_init(&tuning->scales, baseline, factory_usual_seconds(&tuning->factory));
    scales_describe(&tuning->scales, &tuning->subject);
}

// A strategy that tries the expert's builds first can do without a model.
static bool needs_advice(const Request *request) {
    return strategy_has(request->strategy, propose_advice) && !request->strategy->stock_first;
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
    if (!strategy_has(request->strategy, propose_advice) || !adviser_fits(&tuning->factory) ||
        request->goal == GOAL_COMPILE_TIME)
        return (!needs_advice(request) && !request->model) || adviser_refuse(error);
    if (!request->model && !adviser_open(&tuning->adviser, request, error)) {
        bool dispensable = !needs_advice(request) && error->kind != ERROR_INTERRUPTED &&
                           error->kind != ERROR_DEADLINE;
        if (dispensable)
            progress_warn("tuning without the model: %s", error->message);
        return dispensable;
    }
    double seconds = (needs_advice(request) ? sole_advice_share : advice_share) * request->budget;
    bool taken =
        adviser_on_hot_code(&tuning->adviser, &tuning->factory, &tuning->heat, &tuning->survey,
                            tuning->identity, clock_now() + seconds, &tuning->advice, error);
    adviser_close(&tuning->adviser);
    return taken;
}

static bool decide_calls(Tuning *tuning, Error *error) {
    const Request *request = tuning->request;
    if (request->goal != GOAL_SIZE || !request->workloads.untimed || !tuning->survey.whole ||
        !request->strategy->stock_first)
        return true;
    int rounds =
        request->evals && request->evals < INLINING_ROUNDS ? request->evals : INLINING_ROUNDS;
    return inlining_decide(&tuning->factory, tuning->identity, rounds,
                           clock_now() + inlining_share * request->budget, &tuning->calls, error);
}

// A quicker build has no use for PGO, but without samples only a profile tells which files are
// cold.
static bool take_profiles_and_heat(Tuning *tuning, Error *error) {
    Factory *factory = &tuning->factory;
    unsigned aims = request_aims(tuning->request);
    if ((aims & AIM_SPEED && !profile_take(factory, tuning->identity, tuning->profiles, error)) ||
        !heat_find(factory, tuning->profiles, &tuning->heat, error))
        return false;
    if (aims & AIM_SPEED || !(aims & AIM_HASTE) || tuning->heat.sampled ||
        tuning->request->workloads.untimed)
        return true;
    Profile counts[FAMILY_COUNT] = {0};
    heat_release(&tuning->heat);
    bool found = profile_take(factory, tuning->identity, counts, error) &&
                 heat_find(factory, counts, &tuning->heat, error);
    for (Family family = 0; family < FAMILY_COUNT; family++)
        profile_release(&counts[family]);
    return found;
}

static bool find_unrun(Tuning *tuning, Error *error) {
    Factory *factory = &tuning->factory;
    if (request_aims(tuning->request) != AIM_SPEED)
        return true;
    unrun_keep_from_other(factory, &tuning->profiles[FAMILY_GCC]);
    return profile_covers_all(factory, tuning->profiles, &factory->all_ran, error) &&
           unrun_find(factory, tuning->profiles, &tuning->heat, &tuning->earlier.all, error);
}

static bool lay_out_space(Tuning *tuning, Error *error) {
    Factory *factory = &tuning->factory;
    tuning->identity = identify(tuning);
    if (!earlier_choose(&tuning->earlier, factory, error))
        return false;
    Grounds grounds = {factory,         tuning->profiles,   &tuning->heat,
                       &tuning->survey, &tuning->advice,    &tuning->hindsight.recall,
                       &tuning->calls,  tuning->earlier.own};
    return take_profiles_and_heat(tuning, error) && find_unrun(tuning, error) &&
           survey_take(factory, tuning->profiles, &tuning->heat, tuning->identity, &tuning->survey,
                       error) &&
           hindsight_take(&tuning->hindsight, factory, &tuning->heat, error) &&
           take_advice(tuning, error) && decide_calls(tuning, error) &&
           choices_make(&tuning->choices, grounds, error);
}

static bool prepare(Tuning *tuning, Error *error) {
    stop_at(tuning->deadline);
    bool prepared = factory_open(&tuning->factory, &tuning->baseline, error) &&
                    envoy_check(tuning, error) && lay_out_space(tuning, error);
    stop_at(INFINITY);
    if (!prepared && error->kind == ERROR_DEADLINE)
        return too_small(tuning, 2 * least_budget(tuning), error);
    return prepared;
}

static void list_hot_code(const Tuning *tuning, Result *result) {
    const Heat *heat = &tuning->heat;
    const Survey *survey = &tuning->survey;
    for (const HotFile *file = heat->files; file < heat->files + heat->count; file++)
        *APPEND(result->hot, result->hot_count) =
            (HotSpot){text_copy(file->name), NULL, file->share};
    for (const HotFunction *hot = survey->hot; hot < survey->hot + survey->count; hot++)
        *APPEND(result->hot, result->hot_count) =
            (HotSpot){text_copy(hot->function.file), text_copy(hot->function.symbol), hot->share};
    for (int i = 0; !survey->count && i < heat->spots.count && i < MOST_HOT_FUNCTIONS; i++)
        *APPEND(result->hot, result->hot_count) =
            (HotSpot){NULL, text_copy(heat->spots.items[i].symbol), heat->spots.items[i].share};
}

static void account(const Tuning *tuning, Result *result) {
    const Search *search = &tuning->search;
    result->seconds = clock_now() - tuning->started;
    result->building = search->building;
    result->racing = search->racing;
    result->labour = tuning->labour;
    scales_front(&tuning->scales, result);
    result->milestones = search_milestones(search, tuning->started);
    list_hot_code(tuning, result);
    arena_compared(&tuning->baseline.arena, &result->compared);
}

static bool search_and_close(Tuning *tuning, Result *result, Error *error) {
    const Request *request = tuning->request;
    describe_subject(tuning);
    SearchOptions options = {.strategy = request->strategy,
                             .workers = tuning->factory.workers,
                             .evals = request->evals,
                             .deadline = tuning->deadline,
                             .seed = request->seed,
                             .store = tuning->baseline.project->store,
                             .tuning = tuning->identity};
    search_init(&tuning->search, &tuning->subject, &options);
    if (needs_advice(request) && !tuning->choices.tip_count)
        progress_note("the model has found no other order than clang's, in the time that it had");
    progress_phase("searching");
    bool done = (request->cluster.wanted ? envoy_search(tuning, error)
                                         : search_run(&tuning->search, error)) &&
                closing_run(tuning, result, error);
    if (!done && error->kind == ERROR_INTERRUPTED)
        error_note(error, "%d candidates are kept; the same command goes on from there.",
                   history_candidates(&tuning->search.history));
    const char *failure = factory_first_failure(&tuning->factory);
    if (done && result->tally.causes[REJECTED_BUILD] && failure)
        progress_note("the first candidate that did not build failed at %.300s\n"
                      "  Your own build works, so the cause is honecc's way of compiling, and not "
                      "your program.",
                      failure);
    if (done && tuning->factory.first_difference)
        progress_note("a candidate was rejected as another program: %s",
                      tuning->factory.first_difference);
    if (done)
        hindsight_keep(&tuning->hindsight, &tuning->factory, &tuning->search,
                       tuning->winner ? &tuning->search.history.trials[tuning->winner].point : NULL,
                       result->gain);
    account(tuning, result);
    search_release(&tuning->search);
    return done;
}

void tuning_release(Tuning *tuning) {
    free(tuning->orders);
    scales_release(&tuning->scales);
    recipe_release(&tuning->calls);
    choices_release(&tuning->choices);
    hindsight_release(&tuning->hindsight);
    heat_release(&tuning->heat);
    advice_release(&tuning->advice);
    adviser_close(&tuning->adviser);
    survey_release(&tuning->survey);
    for (int family = 0; family < FAMILY_COUNT; family++)
        profile_release(&tuning->profiles[family]);
    factory_close(&tuning->factory);
    baseline_release(&tuning->baseline);
    recipes_release(&tuning->earlier.all);
}

bool tune_build(Project *project, const Request *request, double started, Result *result,
                Error *error) {
    Tuning tuning = {.request = request, .started = started, .deadline = started + request->budget};
    bool done = check_model(&tuning, error) && engine_check(&request->cluster, error) &&
                earlier_load(&tuning.earlier, request, error) &&
                baseline_build(&tuning.baseline, project, request, error) &&
                study(&tuning, error) && prepare(&tuning, error) &&
                search_and_close(&tuning, result, error);
    tuning_release(&tuning);
    return done;
}
