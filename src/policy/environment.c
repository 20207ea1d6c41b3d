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

static bool set_thresholds(PoolWorker *worker, Error *error) {
    const Strings *options = &worker->pool->stock.thresholds;
    for (int i = 0; i < options->count; i++)
        if (!server_step(&worker->server, options->items[i], error))
            return false;
    return true;
}

static bool open_preprocessed(PoolWorker *worker, const char *bitcode, bool preprocessed,
                              Error *error) {
    if (!server_open(&worker->server, bitcode, error))
        return false;
    if (!preprocessed && !server_step(&worker->server, worker->pool->stock.early, error))
        return false;
    return set_thresholds(worker, error);
}

bool corpus_program_open(PoolWorker *worker, const char *bitcode, bool preprocessed, Error *error) {
    if (!open_preprocessed(worker, bitcode, preprocessed, error))
        return false;
    return server_step(&worker->server, worker->pool->stock.prefix, error);
}

static void name_start(CorpusProgram *program, const WorkerPool *pool) {
    free(program->start);
    program->start =
        text_format("%s/" HASH_FORMAT ".bc", pool->folder, hash_text(0, program->path));
}

bool corpus_program_save(CorpusProgram *program, PoolWorker *worker, Error *error) {
    name_start(program, worker->pool);
    return server_ask(&worker->server, REQUEST_SAVE, program->start, NULL, error);
}

static void skip(CorpusProgram *program, const Error *reason) {
    static atomic_int skipped;
    program->unusable = text_copy(reason->message);
    if (skipped++ < MOST_WARNINGS)
        progress_warn("skipping %s: %.500s", program->name, reason->message);
}

static bool compile_and_open(const CorpusProgram *program, PoolWorker *worker, Error *error) {
    const WorkerPool *pool = worker->pool;
    char *raw = path_join(worker->folder, "raw.bc");
    Strings flags = {0};
    response_split(pool->setup.flags ? pool->setup.flags : "", &flags);
    bool done = corpus_program_words(program, ".flags", NULL, &flags, error);
    if (done)
        done = bitcode_make(program->path, pool->stock.level, &flags, raw, error);
    if (done)
        done = open_preprocessed(worker, raw, false, error);
    strings_release(&flags);
    free(raw);
    return done;
}

static bool prepare(CorpusProgram *program, PoolWorker *worker, Error *error) {
    const WorkerPool *pool = worker->pool;
    name_start(program, pool);
    if (!compile_and_open(program, worker, error))
        return false;
    bool counts_own_code_only =
        pool->setup.cost == COST_MCA || (pool->setup.cost == COST_INSTRUCTIONS && !pool->counters);
    if (counts_own_code_only && !server_ask(&worker->server, REQUEST_KEEP_BODIES, "", NULL, error))
        return false;
    double baseline = 0;
    if (!cost_measure(worker, program, pool->stock.late, PURPOSE_BASELINE, &baseline, error))
        return false;
    if (!server_step(&worker->server, pool->stock.prefix, error))
        return false;
    if (!corpus_program_save(program, worker, error))
        return false;
    program->baseline = baseline;
    return true;
}

bool corpus_program_prepare(CorpusProgram *program, PoolWorker *worker, Error *error) {
    if (program->unusable || program->baseline > 0)
        return true;
    if (prepare(program, worker, error))
        return true;
    if (error->kind != ERROR_PROJECT && error->kind != ERROR_USAGE)
        return false;
    skip(program, error);
    return true;
}

static bool apply(Environment *environment, const char *step, Error *error) {
    char *pipeline = pass_order_step(&environment->pool_worker->pool->stock.ordering, step);
    bool applied = server_step(&environment->pool_worker->server, pipeline, error);
    free(pipeline);
    return applied;
}

bool environment_sync(Environment *environment, Error *error) {
    PoolWorker *worker = environment->pool_worker;
    if (environment->applied < 0) {
        if (!server_open(&worker->server, environment->corpus_program->start, error) ||
            !set_thresholds(worker, error))
            return false;
        environment->applied = 0;
    }
    for (int i = environment->applied; i < environment->steps.count; i++) {
        if (!apply(environment, environment->steps.items[i], error)) {
            environment->applied = -1;
            return false;
        }
    }
    environment->applied = environment->steps.count;
    return true;
}

// Finds the open module's state in the cache, or adds it. If the IR is not hashed, `transition`
// serves as the state's ID.
static bool find_state(Environment *environment, Hash transition, int *state, Error *error) {
    Server *server = &environment->pool_worker->server;
    StateCache *cache = &environment->corpus_program->cache;
    ModuleState seen = {.id = transition, .cost = NAN};
    bool with_flow = environment->pool_worker->pool->with_flow;
    if (!environment->uncached &&
        !server_fetch(server, REQUEST_HASH, "", &seen.id, sizeof seen.id, error))
        return false;
    *state = index_get(&cache->by_id, seen.id);
    if (*state >= 0)
        return true;
    if (!server_fetch(server, with_flow ? REQUEST_FEATURES : REQUEST_FAST_FEATURES,
                      granularity_names[GRANULARITY_MODULE], &seen.features, sizeof seen.features,
                      error))
        return false;
    *state = cache->count;
    index_put(&cache->by_id, seen.id, *state);
    *APPEND(cache->states, cache->count) = seen;
    return true;
}

bool environment_begin(Environment *environment, Error *error) {
    strings_release(&environment->steps);
    environment->state = 0;
    environment->applied = environment->uncached ? 0 : -1;
    if (environment->corpus_program->cache.count)
        return true;
    if (!environment_sync(environment, error))
        return false;
    return find_state(environment, 1, &environment->state, error);
}

void environment_release(Environment *environment) {
    strings_release(&environment->steps);
}

const ModuleState *environment_state(const Environment *environment) {
    return &environment->corpus_program->cache.states[environment->state];
}

static bool run_step(Environment *environment, const char *step, Hash transition, int *next,
                     Error *error) {
    if (!environment_sync(environment, error) || !apply(environment, step, error))
        return false;
    return find_state(environment, transition, next, error);
}

bool environment_step(Environment *environment, const char *step, Error *error) {
    StateCache *cache = &environment->corpus_program->cache;
    Hash transition = hash_text(environment_state(environment)->id, step);
    int next = index_get(&cache->by_transition, transition);
    bool known = next >= 0;
    if (!known && !run_step(environment, step, transition, &next, error)) {
        // The step is kept, so that a message can show the order that failed.
        strings_add(&environment->steps, step);
        return false;
    }
    index_put(&cache->by_transition, transition, next);
    if (next != environment->state) {
        strings_add(&environment->steps, step);
        if (!known)
            environment->applied++;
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

bool environment_cost(Environment *environment, CostPurpose purpose, double *cost, Error *error) {
    PoolWorker *worker = environment->pool_worker;
    ModuleState *state = &environment->corpus_program->cache.states[environment->state];
    *cost = state->cost;
    if (isinf(*cost))
        return error_set(error, ERROR_PROJECT, "it has failed in this state before");
    // Only a time is noisy, and so worth measuring again.
    if (!isnan(*cost) && (purpose == PURPOSE_SEARCH || worker->pool->setup.cost != COST_TIME))
        return true;
    bool measured = environment_sync(environment, error);
    if (measured)
        measured = cost_measure(worker, environment->corpus_program, worker->pool->stock.suffix,
                                purpose, cost, error);
    if (measured)
        state->cost = *cost;
    else if (error->kind == ERROR_PROJECT)
        state->cost = INFINITY;
    return measured;
}

char *environment_order(const Environment *environment) {
    return strings_join(&environment->steps, " ");
}
