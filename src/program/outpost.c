#include "program/envoy.h"

#include "base/memory.h"
#include "base/stop.h"
#include "base/workers.h"
#include "cluster/kit.h"
#include "recipe/format.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct Outpost {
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

static bool is_like_home(const Tuning *tuning, const Strings *brief, Error *error) {
    Strings traits = {0};
    envoy_describe(tuning, &traits);
    bool alike = true;
    for (int i = 0; alike && i < traits.count; i += 2)
        alike = brief_compare(brief, traits.items[i], traits.items[i + 1], error);
    strings_release(&traits);
    return alike;
}

static Profile profile_named(const Strings *brief, const char *name) {
    const char *path = strings_value(brief, name);
    return path ? (Profile){text_copy(path), hash_file(path)} : (Profile){0};
}

// A limit is on what a cost will be at home, so home's own are the measure.
static void take_notes(Outpost *outpost, const Strings *brief) {
    Tuning *tuning = &outpost->tuning;
    Strings usual = {0};
    strings_values(brief, "usual", &usual);
    for (int i = 0; i < usual.count && i < MOST_BOUNDS; i++)
        tuning->baseline.usual[i] = strtod(usual.items[i], NULL);
    strings_release(&usual);
    for (Family family = 0; family < FAMILY_COUNT; family++)
        tuning->profiles[family] = profile_named(brief, family_name(family));
    outpost->earlier = profile_named(brief, "earlier");
    strings_values(brief, "part", &tuning->survey.symbols);
    hash_parse(strings_value(brief, "baseline"), &outpost->home_baseline);
}

// The check is for the winner, at home.
Outpost *outpost_open(Request request, const Strings *brief, Error *error) {
    Outpost *outpost = memory_new(1, sizeof *outpost);
    Tuning *tuning = &outpost->tuning;
    double started = clock_now();
    request.check = NULL;
    request.jobs = 1;
    request.workloads.method =
        text_equal(strings_value(brief, "paired"), "yes") ? METHOD_PAIRED : METHOD_ALTERNATING;
    outpost->request = request;
    tuning->request = &outpost->request;
    if (!project_open(&outpost->project, error) ||
        !baseline_build(&tuning->baseline, &outpost->project, tuning->request, error) ||
        !baseline_study(&tuning->baseline, INFINITY, error) ||
        !factory_open(&tuning->factory, &tuning->baseline, error) ||
        !is_like_home(tuning, brief, error)) {
        if (!tuning->factory.sample)
            error_note(error, "A worker has only the project's folder, and what --send names.");
        outpost_close(outpost);
        return NULL;
    }
    take_notes(outpost, brief);
    scales_init(&tuning->scales, &tuning->baseline, factory_usual_seconds(&tuning->factory));
    scales_describe(&tuning->scales, &tuning->subject);
    outpost->opening = clock_now() - started;
    return outpost;
}

void outpost_close(Outpost *outpost) {

    tuning_release(&outpost->tuning);
    project_close(&outpost->project);
    request_release(&outpost->request);
    profile_release(&outpost->earlier);
    index_release(&outpost->by_recipe);
    free(outpost->builds);
    free(outpost);
}

// Home's decisions, for this machine's compiler and flags, which may be others if that is allowed.
static void naturalise(const Outpost *outpost, Recipe *recipe) {
    const Tuning *tuning = &outpost->tuning;
    Family family = recipe->other ? recipe_family(recipe) : tuning->factory.own;
    Recipe blank;
    factory_blank_recipe(&tuning->factory,
                         tuning->factory.offers[family] ? family : tuning->factory.own, &blank);
    SWAP(recipe->compiler, blank.compiler);
    SWAP(recipe->other, blank.other);
    SWAP(recipe->target, blank.target);
    recipe_release(&blank);
    const Profile *profiles[] = {&tuning->profiles[FAMILY_CLANG], &tuning->profiles[FAMILY_GCC],
                                 &outpost->earlier};
    for (int i = 0; i < COUNT(profiles); i++)
        if (!recipe->profile && recipe->profile_hash && profiles[i]->hash == recipe->profile_hash)
            recipe->profile = text_copy(profiles[i]->path);
}

static bool build(Outpost *outpost, json_t *side, Built *built, Error *error) {
    const char *text;
    int decisions;
    if (json_unpack(side, "{s:s,s:i}", "recipe", &text, "decisions", &decisions) != 0)
        return error_set(error, ERROR_USAGE, "the task names no recipe");
    int known = index_get(&outpost->by_recipe, hash_text(0, text));
    if (!*text || known >= 0) {
        *built = *text ? outpost->builds[known] : outpost->tuning.subject.baseline;
        return true;
    }
    Recipes recipes = {0};
    bool parsed =
        format_parse(&(Buffer){(char *)text, strlen(text)}, &recipes, error) == RECIPE_LOADED;
    if (parsed)
        naturalise(outpost, recipes.items);
    bool done = parsed && tuning_build(&outpost->tuning, recipes.items, decisions, built, error);
    if (done) {
        index_put(&outpost->by_recipe, hash_text(0, text), outpost->build_count);
        *APPEND(outpost->builds, outpost->build_count) = *built;
    }
    recipes_release(&recipes);
    return done;
}

typedef struct {
    Outpost *outpost;
    Built built[2];
    Noise noise;
    bool parted;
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
    Tuning *tuning = &race->outpost->tuning;
    void *const runnables[2] = {race->built[SIDE_A].runnable, race->built[SIDE_B].runnable};
    const Strings *parts = race->parted ? &tuning->survey.symbols : NULL;
    if (!scales_weigh(&tuning->scales, runnables,
                      (Weighing){0, workload, random_bits(&race->order), parts}, pair, error))
        return false;
    if (pair->fault.rejection && runnables[pair->faulty] == tuning->subject.baseline.runnable)
        return referee_baseline_failed(&pair->fault, error);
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
    const Subject *subject = &race->outpost->tuning.subject;
    Verdict verdict;
    bool won;
    return referee_race(&(Match){run_pair, race, subject->workload_count, NULL, subject->exact},
                        race->noise, &verdict, &won, error);
}

// The baseline goes by home's name, also where this machine makes other bytes of it.
static json_t *binary_of(const Outpost *outpost, const Built *built) {
    bool plain = built->binary == outpost->tuning.baseline.content;
    return json_sprintf(HASH_FORMAT, plain ? outpost->home_baseline : built->binary);
}

static bool is_worth_a_race(const Race *race, json_t *seen) {
    const Built *a = &race->built[SIDE_A], *b = &race->built[SIDE_B];
    json_t *name = binary_of(race->outpost, b);
    bool fresh = !a->failed && !b->failed && a->binary != b->binary;
    for (size_t i = 0; i < json_array_size(seen); i++)
        fresh = fresh && !json_equal(name, json_array_get(seen, i));
    json_decref(name);
    return fresh;
}

static json_t *side_of(const Outpost *outpost, const Built *built) {
    return json_pack("{s:o,s:b,s:f}", "binary", binary_of(outpost, built), "failed", built->failed,
                     "effort",
                     built->seconds / fmax(1e-3, factory_usual_seconds(&outpost->tuning.factory)));
}

bool outpost_serve(Outpost *outpost, const Buffer *task, Buffer *answer, Error *error) {
    double started = clock_now();
    json_t *root = json_loadb(buffer_text(task), task->size, 0, NULL), *sides[2] = {0},
           *seen = NULL;
    Race race = {outpost, .order = {hash_bytes(0, buffer_text(task), task->size)},
                 .pairs = json_array()};
    int parted = 0;
    bool done = json_unpack(root, "{s:[FF],s:b,s:o,s:[oo]}", "noise", &race.noise.squares,
                            &race.noise.freedom, "parted", &parted, "seen", &seen, "sides",
                            &sides[SIDE_A], &sides[SIDE_B]) == 0 ||
                error_set(error, ERROR_USAGE, "the task names no race");
    race.parted = parted;
    done = done && build(outpost, sides[SIDE_A], &race.built[SIDE_A], error) &&
           build(outpost, sides[SIDE_B], &race.built[SIDE_B], error) &&
           (!is_worth_a_race(&race, seen) || workers_run(1, run_race, &race, error));
    json_t *result =
        json_pack("{s:[o,o],s:f,s:f,s:o}", "sides", side_of(outpost, &race.built[SIDE_A]),
                  side_of(outpost, &race.built[SIDE_B]), "seconds", clock_now() - started,
                  "opening", outpost->opening, "pairs", race.pairs);
    outpost->opening = 0;
    char *text = json_dumps(result, JSON_COMPACT);
    buffer_add(answer, text ? text : "");
    free(text);
    json_decref(result);
    json_decref(root);
    return done;
}
