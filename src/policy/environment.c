#include "policy/environment.h"

#include "policy/bitcode.h"
#include "toolchain/response_file.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WARNINGS = 5 };

static bool set_thresholds(PoolWorker *pool_worker, Error *error) {
    const Strings *options = &pool_worker->pool->stock.thresholds;
    bool set = true;
    for (int i = 0; set && i < options->count; i++)
        set = server_step(&pool_worker->server, options->items[i], error);
    return set;
}

static bool open_preprocessed(PoolWorker *pool_worker, const char *bitcode, bool preprocessed,
                              Error *error) {
    return server_open(&pool_worker->server, bitcode, error) &&
           (preprocessed ||
            server_step(&pool_worker->server, pool_worker->pool->stock.early, error)) &&
           set_thresholds(pool_worker, error);
}

bool corpus_program_open(PoolWorker *pool_worker, const char *bitcode, bool preprocessed,
                         Error *error) {
    return open_preprocessed(pool_worker, bitcode, preprocessed, error) &&
           server_step(&pool_worker->server, pool_worker->pool->stock.opening, error);
}

static void name_start(CorpusProgram *corpus_program, const WorkerPool *pool) {
    free(corpus_program->start);
    corpus_program->start =
        text_format("%s/" HASH_FORMAT ".bc", pool->folder, hash_text(0, corpus_program->path));
}

bool corpus_program_save(CorpusProgram *corpus_program, PoolWorker *pool_worker, Error *error) {
    name_start(corpus_program, pool_worker->pool);
    return server_ask(&pool_worker->server, REQUEST_SAVE, corpus_program->start, NULL, error);
}

static void skip(CorpusProgram *corpus_program, const Error *reason) {
    static atomic_int skipped;
    corpus_program->unusable = text_copy(reason->message);
    if (skipped++ < MOST_WARNINGS)
        progress_warn("skipping %s: %.500s", corpus_program->name, reason->message);
}

bool corpus_program_prepare(CorpusProgram *corpus_program, PoolWorker *pool_worker, Error *error) {
    const WorkerPool *pool = pool_worker->pool;
    if (corpus_program->unusable || corpus_program->baseline > 0)
        return true;
    char *raw = path_join(pool_worker->folder, "raw.bc");
    Strings flags = {0};
    double baseline = 0;
    bool counts =
        pool->setup.cost == COST_MCA || (pool->setup.cost == COST_INSTRUCTIONS && !pool->counters);
    response_split(pool->setup.flags ? pool->setup.flags : "", &flags);
    name_start(corpus_program, pool);
    bool prepared =
        corpus_program_words(corpus_program, ".flags", NULL, &flags, error) &&
        bitcode_make(corpus_program->path, pool->stock.level, &flags, raw, error) &&
        open_preprocessed(pool_worker, raw, false, error) &&
        (!counts || server_ask(&pool_worker->server, REQUEST_BODIES, "", NULL, error)) &&
        cost_measure(pool_worker, corpus_program, pool->stock.late, PURPOSE_BASELINE, &baseline,
                     error) &&
        server_step(&pool_worker->server, pool->stock.opening, error) &&
        corpus_program_save(corpus_program, pool_worker, error);
    if (prepared)
        corpus_program->baseline = baseline;
    else if (error->kind == ERROR_PROJECT || error->kind == ERROR_USAGE)
        skip(corpus_program, error);
    strings_release(&flags);
    free(raw);
    return prepared || corpus_program->unusable;
}

static bool apply(Environment *environment, const char *step, Error *error) {
    char *pipeline = pass_order_step(&environment->pool_worker->pool->stock.ordering, step);
    bool applied = server_step(&environment->pool_worker->server, pipeline, error);
    free(pipeline);
    return applied;
}

bool environment_realise(Environment *environment, Error *error) {
    PoolWorker *pool_worker = environment->pool_worker;
    bool done = environment->applied >= 0 ||
                (server_open(&pool_worker->server, environment->corpus_program->start, error) &&
                 set_thresholds(pool_worker, error));
    for (int i = environment->applied > 0 ? environment->applied : 0;
         done && i < environment->steps.count; i++)
        done = apply(environment, environment->steps.items[i], error);
    environment->applied = done ? environment->steps.count : -1;
    return done;
}

// Finds the open module's state in the memo, or adds it.
static bool look(Environment *environment, Hash move, int *state, Error *error) {
    Server *server = &environment->pool_worker->server;
    StateCache *memo = &environment->corpus_program->memo;
    State seen = {move, .cost = NAN};
    bool with_flow = environment->pool_worker->pool->with_flow;
    if (!environment->uncached &&
        !server_fetch(server, REQUEST_HASH, "", &seen.id, sizeof seen.id, error))
        return false;
    *state = index_get(&memo->by_id, seen.id);
    if (*state >= 0)
        return true;
    if (!server_fetch(server, with_flow ? REQUEST_FEATURES : REQUEST_FAST_FEATURES,
                      granularity_names[GRANULARITY_MODULE], &seen.features, sizeof seen.features,
                      error))
        return false;
    *state = memo->count;
    index_put(&memo->by_id, seen.id, *state);
    *APPEND(memo->states, memo->count) = seen;
    return true;
}

bool environment_begin(Environment *environment, Error *error) {
    strings_release(&environment->steps);
    environment->state = 0;
    environment->applied = environment->uncached ? 0 : -1;
    return environment->corpus_program->memo.count ||
           (environment_realise(environment, error) &&
            look(environment, 1, &environment->state, error));
}

void environment_release(Environment *environment) {
    strings_release(&environment->steps);
}

const State *environment_state(const Environment *environment) {
    return &environment->corpus_program->memo.states[environment->state];
}

bool environment_step(Environment *environment, const char *step, Error *error) {
    StateCache *memo = &environment->corpus_program->memo;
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
    PoolWorker *pool_worker = environment->pool_worker;
    State *state = &environment->corpus_program->memo.states[environment->state];
    *cost = state->cost;
    if (isinf(*cost))
        return error_set(error, ERROR_PROJECT, "it has misbehaved in this state before");
    // Only a time has luck in it.
    if (!isnan(*cost) && (purpose == PURPOSE_STEER || pool_worker->pool->setup.cost != COST_TIME))
        return true;
    bool measured = environment_realise(environment, error) &&
                    cost_measure(pool_worker, environment->corpus_program,
                                 pool_worker->pool->stock.closing, purpose, cost, error);
    if (measured || error->kind == ERROR_PROJECT)
        state->cost = measured ? *cost : INFINITY;
    return measured;
}

char *environment_order(const Environment *environment) {
    return strings_join(&environment->steps, " ");
}
