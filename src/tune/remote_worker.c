#include "tune/remote.h"

#include "cluster/bundle.h"
#include "process/threads.h"
#include "project/costs.h"
#include "recipe/format.h"
#include "util/cancel.h"
#include "util/memory.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct RemoteWorker {
    Request request;
    Project project;
    Baseline baseline;
    Builder builder;
    Objective objective;
    Subject subject;                  // only what the objective fills in
    Profile profiles[COMPILER_COUNT]; // the coordinator's first ones
    Profile *other_profiles;          // its second one, and those of the earlier recipe
    int other_profile_count;
    Strings parts; // the symbols of the hot functions
    Hash coordinator_baseline;
    double opening; // the seconds of remote_worker_open, until the first answer has reported them
    Built *builds;
    int build_count;
    Index by_recipe;
};

static bool matches_coordinator(const Builder *builder, const Strings *manifest, Error *error) {
    Strings traits = {0};
    remote_describe(builder, &traits);
    bool alike = true;
    for (int i = 0; alike && i < traits.count; i += 2)
        alike = manifest_compare(manifest, traits.items[i], traits.items[i + 1], error);
    strings_release(&traits);
    return alike;
}

static Profile profile_at(const char *path) {
    return path ? (Profile){.path = text_copy(path), .hash = hash_file(path)} : (Profile){0};
}

static void read_profiles(RemoteWorker *worker, const Strings *manifest) {
    for (CompilerKind compiler_kind = 0; compiler_kind < COMPILER_COUNT; compiler_kind++)
        worker->profiles[compiler_kind] =
            profile_at(strings_value(manifest, compiler_kind_name(compiler_kind)));
    Strings paths = {0};
    strings_values(manifest, "profile", &paths);
    for (int i = 0; i < paths.count; i++)
        *APPEND(worker->other_profiles, worker->other_profile_count) = profile_at(paths.items[i]);
    strings_release(&paths);
}

// A limit concerns the coordinator's machine, so the baseline's costs are taken from there.
static void read_manifest(RemoteWorker *worker, const Strings *manifest) {
    Strings usual = {0};
    strings_values(manifest, "usual", &usual);
    for (int i = 0; i < usual.count && i < MOST_LIMITS; i++)
        worker->baseline.usual[i] = strtod(usual.items[i], NULL);
    strings_release(&usual);
    read_profiles(worker, manifest);
    strings_values(manifest, "part", &worker->parts);
    hash_parse(strings_value(manifest, "baseline"), &worker->coordinator_baseline);
}

static bool build_baseline(RemoteWorker *worker, const Strings *manifest, Error *error) {
    Baseline *baseline = &worker->baseline;
    if (!project_open(&worker->project, error))
        return false;
    if (!baseline_build(baseline, &worker->project, &worker->request, error))
        return false;
    if (!baseline_calibrate(baseline, error))
        return false;
    if (!builder_open(&worker->builder, baseline, error))
        return false;
    return matches_coordinator(&worker->builder, manifest, error);
}

RemoteWorker *remote_worker_open(Request request, const Strings *manifest, Error *error) {
    RemoteWorker *worker = memory_new(1, sizeof *worker);
    double started = clock_now();
    // Only the coordinator runs the check, on the winner.
    request.check = NULL;
    request.jobs = 1;
    request.workloads.method = method_named(strings_value(manifest, "method"));
    worker->request = request;
    if (!build_baseline(worker, manifest, error)) {
        if (!worker->builder.sample)
            error_note(error, "A worker has only the project's folder, and what --send names.");
        remote_worker_close(worker);
        return NULL;
    }
    read_manifest(worker, manifest);
    objective_init(&worker->objective, &worker->baseline, builder_usual_seconds(&worker->builder));
    objective_describe(&worker->objective, &worker->subject);
    worker->opening = clock_now() - started;
    return worker;
}

void remote_worker_close(RemoteWorker *worker) {
    objective_release(&worker->objective);
    builder_close(&worker->builder);
    baseline_release(&worker->baseline);
    project_close(&worker->project);
    request_release(&worker->request);
    for (CompilerKind compiler_kind = 0; compiler_kind < COMPILER_COUNT; compiler_kind++)
        profile_release(&worker->profiles[compiler_kind]);
    for (int i = 0; i < worker->other_profile_count; i++)
        profile_release(&worker->other_profiles[i]);
    free(worker->other_profiles);
    strings_release(&worker->parts);
    index_release(&worker->by_recipe);
    free(worker->builds);
    free(worker);
}

static void locate_profiles(const Profile *profiles, int count, Recipe *recipe) {
    for (ProfileKind kind = 0; kind < PROFILE_KIND_COUNT; kind++)
        for (int i = 0; i < count; i++)
            if (profiles[i].path && profiles[i].hash == recipe->profiles[kind].hash)
                recipe_set_profile(recipe, kind, &profiles[i]);
}

// Gives the coordinator's recipe this machine's compiler and paths of profiles. The compiler may
// differ if the user allows that.
static void adapt_recipe(const RemoteWorker *worker, Recipe *recipe) {
    CompilerKind compiler_kind = recipe->other ? recipe_compiler_kind(recipe) : worker->builder.own;
    Recipe blank;
    builder_empty_recipe(
        &worker->builder,
        worker->builder.offers[compiler_kind] ? compiler_kind : worker->builder.own, &blank);
    SWAP(recipe->compiler, blank.compiler);
    SWAP(recipe->other, blank.other);
    SWAP(recipe->target, blank.target);
    recipe_release(&blank);
    locate_profiles(worker->profiles, COMPILER_COUNT, recipe);
    locate_profiles(worker->other_profiles, worker->other_profile_count, recipe);
}

static bool build(RemoteWorker *worker, json_t *side, Built *built, Error *error) {
    const char *text;
    int decisions;
    if (json_unpack(side, "{s:s,s:i}", "recipe", &text, "decisions", &decisions) != 0)
        return error_set(error, ERROR_USAGE, "the task names no recipe");
    int known = index_get(&worker->by_recipe, hash_text(0, text));
    if (!*text || known >= 0) {
        *built = *text ? worker->builds[known] : worker->subject.baseline;
        return true;
    }
    Recipes recipes = {0};
    bool done = recipe_parse(&(Buffer){.data = (char *)text, .size = strlen(text)}, &recipes,
                             error) == RECIPE_LOADED;
    if (done) {
        adapt_recipe(worker, recipes.items);
        done = objective_build(&worker->objective, &worker->builder, worker->profiles,
                               recipes.items, decisions, built, error);
    }
    if (done) {
        index_put(&worker->by_recipe, hash_text(0, text), worker->build_count);
        *APPEND(worker->builds, worker->build_count) = *built;
    }
    recipes_release(&recipes);
    return done;
}

typedef struct {
    RemoteWorker *worker;
    Built built[2];
    Noise noise;
    bool attributed;
    Random order;
    json_t *pairs;
} Race;

static json_t *shares_of(const double shares[MOST_PARTS], int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(array, json_real(shares[i]));
    return array;
}

static bool run_pair(void *context, int workload, Pair *pair, Error *error) {
    Race *race = context;
    RemoteWorker *worker = race->worker;
    void *const runnables[2] = {race->built[SIDE_A].runnable, race->built[SIDE_B].runnable};
    const Strings *parts = race->attributed ? &worker->parts : NULL;
    if (!objective_measure_pair(&worker->objective, runnables,
                                (PairOptions){0, workload, random_bits(&race->order), parts}, pair,
                                error))
        return false;
    if (pair->fault.rejection && runnables[pair->faulty] == worker->subject.baseline.runnable)
        return compare_baseline_failed(&pair->fault, error);
    int count = parts ? parts->count : 0;
    json_array_append_new(
        race->pairs,
        json_pack("{s:[f,f],s:f,s:[o,o],s:i,s:i}", "costs", fmax(pair->costs[SIDE_A], 1e-100),
                  fmax(pair->costs[SIDE_B], 1e-100), "seconds", pair->seconds, "shares",
                  shares_of(pair->shares[SIDE_A], count), shares_of(pair->shares[SIDE_B], count),
                  "fault", (int)pair->fault.rejection, "faulty", (int)pair->faulty));
    return true;
}

static bool run_race(void *context, int thread, Error *error) {
    (void)thread;
    Race *race = context;
    const Subject *subject = &race->worker->subject;
    Comparison verdict;
    bool won;
    return compare_race(
        &(PairSource){run_pair, race, subject->workload_count, NULL, subject->exact}, race->noise,
        &verdict, &won, error);
}

// The baseline is reported by the coordinator's hash, even if this machine builds other bytes.
static json_t *binary_of(const RemoteWorker *worker, const Built *built) {
    bool plain = built->binary == worker->baseline.content;
    return json_sprintf(HASH_FORMAT, plain ? worker->coordinator_baseline : built->binary);
}

static bool is_worth_a_race(const Race *race, json_t *seen) {
    const Built *a = &race->built[SIDE_A], *b = &race->built[SIDE_B];
    json_t *name = binary_of(race->worker, b);
    bool fresh = !a->failed && !b->failed && a->binary != b->binary;
    for (size_t i = 0; i < json_array_size(seen); i++)
        fresh = fresh && !json_equal(name, json_array_get(seen, i));
    json_decref(name);
    return fresh;
}

static json_t *side_of(const RemoteWorker *worker, const Built *built) {
    return json_pack("{s:o,s:b,s:f}", "binary", binary_of(worker, built), "failed", built->failed,
                     "effort",
                     built->seconds / fmax(1e-3, builder_usual_seconds(&worker->builder)));
}

bool remote_worker_serve(RemoteWorker *worker, const Buffer *task, Buffer *answer, Error *error) {
    double started = clock_now();
    json_t *root = json_loadb(buffer_text(task), task->size, 0, NULL), *sides[2] = {0},
           *seen = NULL;
    Race race = {.worker = worker,
                 .order = {hash_bytes(0, buffer_text(task), task->size)},
                 .pairs = json_array()};
    int attributed = 0;
    bool done = json_unpack(root, "{s:[FF],s:b,s:o,s:[oo]}", "noise", &race.noise.squares,
                            &race.noise.freedom, "parted", &attributed, "seen", &seen, "sides",
                            &sides[SIDE_A], &sides[SIDE_B]) == 0;
    if (!done)
        error_set(error, ERROR_USAGE, "the task names no race");
    race.attributed = attributed;
    if (done)
        done = build(worker, sides[SIDE_A], &race.built[SIDE_A], error);
    if (done)
        done = build(worker, sides[SIDE_B], &race.built[SIDE_B], error);
    if (done && is_worth_a_race(&race, seen))
        done = workers_run(1, run_race, &race, error);
    json_t *result =
        json_pack("{s:[o,o],s:f,s:f,s:o}", "sides", side_of(worker, &race.built[SIDE_A]),
                  side_of(worker, &race.built[SIDE_B]), "seconds", clock_now() - started, "opening",
                  worker->opening, "pairs", race.pairs);
    worker->opening = 0;
    char *text = json_dumps(result, JSON_COMPACT);
    buffer_add(answer, text ? text : "");
    free(text);
    json_decref(result);
    json_decref(root);
    return done;
}
