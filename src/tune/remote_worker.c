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
    Tuning tuning; // without a space or a search
    Profile earlier;
    Hash home_baseline;
    double opening; // seconds that home has not been told of
    Built *builds;
    int build_count;
    Index by_recipe;
};

static bool is_like_home(const Tuning *tuning, const Strings *manifest, Error *error) {
    Strings traits = {0};
    remote_describe(tuning, &traits);
    bool alike = true;
    for (int i = 0; alike && i < traits.count; i += 2)
        alike = manifest_compare(manifest, traits.items[i], traits.items[i + 1], error);
    strings_release(&traits);
    return alike;
}

static Profile profile_named(const Strings *manifest, const char *name) {
    const char *path = strings_value(manifest, name);
    return path ? (Profile){text_copy(path), hash_file(path)} : (Profile){0};
}

// A limit is on what a cost will be at home, so home's own are the measure.
static void take_notes(RemoteWorker *remote_worker, const Strings *manifest) {
    Tuning *tuning = &remote_worker->tuning;
    Strings usual = {0};
    strings_values(manifest, "usual", &usual);
    for (int i = 0; i < usual.count && i < MOST_BOUNDS; i++)
        tuning->baseline.usual[i] = strtod(usual.items[i], NULL);
    strings_release(&usual);
    for (CompilerKind compiler_kind = 0; compiler_kind < COMPILER_COUNT; compiler_kind++)
        tuning->profiles[compiler_kind] =
            profile_named(manifest, compiler_kind_name(compiler_kind));
    remote_worker->earlier = profile_named(manifest, "earlier");
    strings_values(manifest, "part", &tuning->hot_functions.symbols);
    hash_parse(strings_value(manifest, "baseline"), &remote_worker->home_baseline);
}

// The check is for the winner, at home.
RemoteWorker *remote_worker_open(Request request, const Strings *manifest, Error *error) {
    RemoteWorker *remote_worker = memory_new(1, sizeof *remote_worker);
    Tuning *tuning = &remote_worker->tuning;
    double started = clock_now();
    request.check = NULL;
    request.jobs = 1;
    request.workloads.method =
        text_equal(strings_value(manifest, "paired"), "yes") ? METHOD_PAIRED : METHOD_ALTERNATING;
    remote_worker->request = request;
    tuning->request = &remote_worker->request;
    if (!project_open(&remote_worker->project, error) ||
        !baseline_build(&tuning->baseline, &remote_worker->project, tuning->request, error) ||
        !baseline_calibrate(&tuning->baseline, INFINITY, error) ||
        !builder_open(&tuning->builder, &tuning->baseline, error) ||
        !is_like_home(tuning, manifest, error)) {
        if (!tuning->builder.sample)
            error_note(error, "A worker has only the project's folder, and what --send names.");
        remote_worker_close(remote_worker);
        return NULL;
    }
    take_notes(remote_worker, manifest);
    objective_init(&tuning->objective, &tuning->baseline, builder_usual_seconds(&tuning->builder));
    objective_describe(&tuning->objective, &tuning->subject);
    remote_worker->opening = clock_now() - started;
    return remote_worker;
}

void remote_worker_close(RemoteWorker *remote_worker) {

    tuning_release(&remote_worker->tuning);
    project_close(&remote_worker->project);
    request_release(&remote_worker->request);
    profile_release(&remote_worker->earlier);
    index_release(&remote_worker->by_recipe);
    free(remote_worker->builds);
    free(remote_worker);
}

// Home's decisions, for this machine's compiler and flags, which may be others if that is allowed.
static void naturalise(const RemoteWorker *remote_worker, Recipe *recipe) {
    const Tuning *tuning = &remote_worker->tuning;
    CompilerKind compiler_kind = recipe->other ? recipe_compiler_kind(recipe) : tuning->builder.own;
    Recipe blank;
    builder_empty_recipe(
        &tuning->builder,
        tuning->builder.offers[compiler_kind] ? compiler_kind : tuning->builder.own, &blank);
    SWAP(recipe->compiler, blank.compiler);
    SWAP(recipe->other, blank.other);
    SWAP(recipe->target, blank.target);
    recipe_release(&blank);
    const Profile *profiles[] = {&tuning->profiles[COMPILER_CLANG], &tuning->profiles[COMPILER_GCC],
                                 &remote_worker->earlier};
    const Profile *wanted = &recipe->profiles[PROFILE_COUNTS];
    for (int i = 0; i < COUNT(profiles); i++)
        if (!wanted->path && wanted->hash && profiles[i]->hash == wanted->hash)
            recipe_set_profile(recipe, PROFILE_COUNTS, profiles[i]);
}

static bool build(RemoteWorker *remote_worker, json_t *side, Built *built, Error *error) {
    const char *text;
    int decisions;
    if (json_unpack(side, "{s:s,s:i}", "recipe", &text, "decisions", &decisions) != 0)
        return error_set(error, ERROR_USAGE, "the task names no recipe");
    int known = index_get(&remote_worker->by_recipe, hash_text(0, text));
    if (!*text || known >= 0) {
        *built = *text ? remote_worker->builds[known] : remote_worker->tuning.subject.baseline;
        return true;
    }
    Recipes recipes = {0};
    bool parsed =
        recipe_parse(&(Buffer){(char *)text, strlen(text)}, &recipes, error) == RECIPE_LOADED;
    if (parsed)
        naturalise(remote_worker, recipes.items);
    bool done =
        parsed && tuning_build(&remote_worker->tuning, recipes.items, decisions, built, error);
    if (done) {
        index_put(&remote_worker->by_recipe, hash_text(0, text), remote_worker->build_count);
        *APPEND(remote_worker->builds, remote_worker->build_count) = *built;
    }
    recipes_release(&recipes);
    return done;
}

typedef struct {
    RemoteWorker *remote_worker;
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
    Tuning *tuning = &race->remote_worker->tuning;
    void *const runnables[2] = {race->built[SIDE_A].runnable, race->built[SIDE_B].runnable};
    const Strings *parts = race->attributed ? &tuning->hot_functions.symbols : NULL;
    if (!objective_measure_pair(&tuning->objective, runnables,
                                (PairOptions){0, workload, random_bits(&race->order), parts}, pair,
                                error))
        return false;
    if (pair->fault.rejection && runnables[pair->faulty] == tuning->subject.baseline.runnable)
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

static bool run_race(void *context, int worker, Error *error) {
    (void)worker;
    Race *race = context;
    const Subject *subject = &race->remote_worker->tuning.subject;
    Comparison verdict;
    bool won;
    return compare_race(
        &(PairSource){run_pair, race, subject->workload_count, NULL, subject->exact}, race->noise,
        &verdict, &won, error);
}

// The baseline goes by home's name, also where this machine makes other bytes of it.
static json_t *binary_of(const RemoteWorker *remote_worker, const Built *built) {
    bool plain = built->binary == remote_worker->tuning.baseline.content;
    return json_sprintf(HASH_FORMAT, plain ? remote_worker->home_baseline : built->binary);
}

static bool is_worth_a_race(const Race *race, json_t *seen) {
    const Built *a = &race->built[SIDE_A], *b = &race->built[SIDE_B];
    json_t *name = binary_of(race->remote_worker, b);
    bool fresh = !a->failed && !b->failed && a->binary != b->binary;
    for (size_t i = 0; i < json_array_size(seen); i++)
        fresh = fresh && !json_equal(name, json_array_get(seen, i));
    json_decref(name);
    return fresh;
}

static json_t *side_of(const RemoteWorker *remote_worker, const Built *built) {
    return json_pack("{s:o,s:b,s:f}", "binary", binary_of(remote_worker, built), "failed",
                     built->failed, "effort",
                     built->seconds /
                         fmax(1e-3, builder_usual_seconds(&remote_worker->tuning.builder)));
}

bool remote_worker_serve(RemoteWorker *remote_worker, const Buffer *task, Buffer *answer,
                         Error *error) {
    double started = clock_now();
    json_t *root = json_loadb(buffer_text(task), task->size, 0, NULL), *sides[2] = {0},
           *seen = NULL;
    Race race = {remote_worker, .order = {hash_bytes(0, buffer_text(task), task->size)},
                 .pairs = json_array()};
    int attributed = 0;
    bool done = json_unpack(root, "{s:[FF],s:b,s:o,s:[oo]}", "noise", &race.noise.squares,
                            &race.noise.freedom, "parted", &attributed, "seen", &seen, "sides",
                            &sides[SIDE_A], &sides[SIDE_B]) == 0 ||
                error_set(error, ERROR_USAGE, "the task names no race");
    race.attributed = attributed;
    done = done && build(remote_worker, sides[SIDE_A], &race.built[SIDE_A], error) &&
           build(remote_worker, sides[SIDE_B], &race.built[SIDE_B], error) &&
           (!is_worth_a_race(&race, seen) || workers_run(1, run_race, &race, error));
    json_t *result =
        json_pack("{s:[o,o],s:f,s:f,s:o}", "sides", side_of(remote_worker, &race.built[SIDE_A]),
                  side_of(remote_worker, &race.built[SIDE_B]), "seconds", clock_now() - started,
                  "opening", remote_worker->opening, "pairs", race.pairs);
    remote_worker->opening = 0;
    char *text = json_dumps(result, JSON_COMPACT);
    buffer_add(answer, text ? text : "");
    free(text);
    json_decref(result);
    json_decref(root);
    return done;
}
