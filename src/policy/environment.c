#include "policy/environment.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/progress.h"
#include "compile/response.h"
#include "policy/bitcode.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WARNINGS = 5 };

static bool set_thresholds(Bench *bench, Error *error) {
    const Strings *options = &bench->lab->stock.thresholds;
    bool set = true;
    for (int i = 0; set && i < options->count; i++)
        set = server_step(&bench->server, options->items[i], error);
    return set;
}

static bool open_ripe(Bench *bench, const char *bitcode, bool ripe, Error *error) {
    return server_open(&bench->server, bitcode, error) &&
           (ripe || server_step(&bench->server, bench->lab->stock.early, error)) &&
           set_thresholds(bench, error);
}

bool specimen_open(Bench *bench, const char *bitcode, bool ripe, Error *error) {
    return open_ripe(bench, bitcode, ripe, error) &&
           server_step(&bench->server, bench->lab->stock.opening, error);
}

static void name_start(Specimen *specimen, const Lab *lab) {
    free(specimen->start);
    specimen->start =
        text_format("%s/" HASH_FORMAT ".bc", lab->folder, hash_text(0, specimen->path));
}

bool specimen_save(Specimen *specimen, Bench *bench, Error *error) {
    name_start(specimen, bench->lab);
    return server_ask(&bench->server, ASK_SAVE, specimen->start, NULL, error);
}

static void skip(Specimen *specimen, const Error *reason) {
    static atomic_int skipped;
    specimen->unusable = text_copy(reason->message);
    if (skipped++ < MOST_WARNINGS)
        progress_warn("skipping %s: %.500s", specimen->name, reason->message);
}

bool specimen_prepare(Specimen *specimen, Bench *bench, Error *error) {
    const Lab *lab = bench->lab;
    if (specimen->unusable || specimen->baseline > 0)
        return true;
    char *raw = path_join(bench->folder, "raw.bc");
    Strings flags = {0};
    double baseline = 0;
    bool counts =
        lab->setup.cost == COST_MCA || (lab->setup.cost == COST_INSTRUCTIONS && !lab->counters);
    response_split(lab->setup.flags ? lab->setup.flags : "", &flags);
    name_start(specimen, lab);
    bool prepared =
        specimen_words(specimen, ".flags", NULL, &flags, error) &&
        bitcode_make(specimen->path, lab->stock.level, &flags, raw, error) &&
        open_ripe(bench, raw, false, error) &&
        (!counts || server_ask(&bench->server, ASK_BODIES, "", NULL, error)) &&
        cost_measure(bench, specimen, lab->stock.late, PURPOSE_BASELINE, &baseline, error) &&
        server_step(&bench->server, lab->stock.opening, error) &&
        specimen_save(specimen, bench, error);
    if (prepared)
        specimen->baseline = baseline;
    else if (error->kind == ERROR_PROJECT || error->kind == ERROR_USAGE)
        skip(specimen, error);
    strings_release(&flags);
    free(raw);
    return prepared || specimen->unusable;
}

static bool apply(Environment *environment, const char *step, Error *error) {
    char *pipeline = ordering_step(&environment->bench->lab->stock.ordering, step);
    bool applied = server_step(&environment->bench->server, pipeline, error);
    free(pipeline);
    return applied;
}

bool environment_realise(Environment *environment, Error *error) {
    Bench *bench = environment->bench;
    bool done = environment->applied >= 0 ||
                (server_open(&bench->server, environment->specimen->start, error) &&
                 set_thresholds(bench, error));
    for (int i = environment->applied > 0 ? environment->applied : 0;
         done && i < environment->steps.count; i++)
        done = apply(environment, environment->steps.items[i], error);
    environment->applied = done ? environment->steps.count : -1;
    return done;
}

// Finds the open module's state in the memo, or adds it.
static bool look(Environment *environment, Hash move, int *state, Error *error) {
    Server *server = &environment->bench->server;
    Memo *memo = &environment->specimen->memo;
    State seen = {move, .cost = NAN};
    bool with_flow = environment->bench->lab->with_flow;
    if (!environment->hasty && !server_fetch(server, ASK_HASH, "", &seen.id, sizeof seen.id, error))
        return false;
    *state = index_get(&memo->by_id, seen.id);
    if (*state >= 0)
        return true;
    if (!server_fetch(server, with_flow ? ASK_FEATURES : ASK_GLANCE, grain_names[GRAIN_MODULE],
                      &seen.features, sizeof seen.features, error))
        return false;
    *state = memo->count;
    index_put(&memo->by_id, seen.id, *state);
    *APPEND(memo->states, memo->count) = seen;
    return true;
}

bool environment_begin(Environment *environment, Error *error) {
    strings_release(&environment->steps);
    environment->state = 0;
    environment->applied = environment->hasty ? 0 : -1;
    return environment->specimen->memo.count || (environment_realise(environment, error) &&
                                                 look(environment, 1, &environment->state, error));
}

void environment_release(Environment *environment) {
    strings_release(&environment->steps);
}

const State *environment_state(const Environment *environment) {
    return &environment->specimen->memo.states[environment->state];
}

bool environment_step(Environment *environment, const char *step, Error *error) {
    Memo *memo = &environment->specimen->memo;
    Hash move = hash_text(environment_state(environment)->id, step);
    int next = index_get(&memo->by_move, move);
    bool known = next >= 0;
    if (!known && !(environment_realise(environment, error) && apply(environment, step, error) &&
                    look(environment, move, &next, error))) {
        strings_add(&environment->steps, step);
        return false;
    }
    index_put(&memo->by_move, move, next);
    if (next != environment->state) {
        strings_add(&environment->steps, step);
        environment->applied += !known;
    }
    environment->state = next;
    return true;
}

bool environment_follow(Environment *environment, const char *order, Error *error) {
    Strings steps = {0};
    strings_split(&steps, order, " ");
    bool going = environment_begin(environment, error);
    for (int i = 0; going && i < steps.count; i++)
        going = environment_step(environment, steps.items[i], error);
    strings_release(&steps);
    return going;
}

bool environment_cost(Environment *environment, Purpose purpose, double *cost, Error *error) {
    Bench *bench = environment->bench;
    State *state = &environment->specimen->memo.states[environment->state];
    *cost = state->cost;
    if (isinf(*cost))
        return error_set(error, ERROR_PROJECT, "it has misbehaved in this state before");
    // Only a time has luck in it.
    if (!isnan(*cost) && (purpose == PURPOSE_STEER || bench->lab->setup.cost != COST_TIME))
        return true;
    bool measured =
        environment_realise(environment, error) &&
        cost_measure(bench, environment->specimen, bench->lab->stock.closing, purpose, cost, error);
    if (measured || error->kind == ERROR_PROJECT)
        state->cost = measured ? *cost : INFINITY;
    return measured;
}

char *environment_order(const Environment *environment) {
    return strings_join(&environment->steps, " ");
}
