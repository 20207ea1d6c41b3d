#include "train/pretrain.h"

#include "ml/transe.h"
#include "recipe/pass_order.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { SAMPLE = 96, DIMENSIONS = 64, MOST_CUTS = 14, CUTTERS_AT_ONCE = 4, MOST_CUTTERS = 24 };

typedef struct {
    CorpusProgram *const *corpus_programs; // from the first job's on
    Features (*features)[2];               // for each job: at the start and after `all`
    bool *seen;
    Relations *relations;
    pthread_mutex_t lock;
} Sampling;

static bool add_relations(Sampling *sampling, Environment *environment, Error *error) {
    Relations *own = memory_new(1, sizeof *own);
    bool added = environment_realise(environment, error) &&
                 server_fetch(&environment->pool_worker->server, REQUEST_RELATIONS, "", own,
                              sizeof *own, error);
    pthread_mutex_lock(&sampling->lock);
    for (int head = 0; head < ENTITIES; head++)
        for (int relation = 0; relation < RELATIONS; relation++)
            for (int tail = 0; tail < ENTITIES; tail++)
                sampling->relations->counts[head][relation][tail] +=
                    own->counts[head][relation][tail];
    pthread_mutex_unlock(&sampling->lock);
    free(own);
    return added;
}

static bool look_at(void *context, int job, PoolWorker *pool_worker, Error *error) {
    Sampling *sampling = context;
    Environment environment = {pool_worker, sampling->corpus_programs[job]};
    if (!corpus_program_prepare(environment.corpus_program, pool_worker, error))
        return false;
    if (environment.corpus_program->unusable)
        return true;
    bool seen = true;
    for (int late = 0; seen && late < 2; late++) {
        seen = (late ? environment_step(&environment, ORDER_ALL, error)
                     : environment_begin(&environment, error)) &&
               add_relations(sampling, &environment, error);
        if (seen)
            sampling->features[job][late] = environment_state(&environment)->features;
    }
    sampling->seen[job] = seen;
    environment_release(&environment);
    return seen || error->kind == ERROR_PROJECT;
}

// Adds the specimens that could be used to `sample`, which has room for SAMPLE.
static bool make_observer(WorkerPool *pool, CorpusProgram *const *corpus_programs, int count,
                          const TrainOptions *train_options, CorpusProgram **sample, int *sampled,
                          Observer *observer, Error *error) {
    Features(*features)[2] = memory_new(SAMPLE, sizeof *features);
    Sampling sampling = {corpus_programs, .seen = memory_new(SAMPLE, sizeof(bool)),
                         .relations = memory_new(1, sizeof(Relations)),
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    bool done = true;
    for (int jobs; done && (jobs = (int)fmin(SAMPLE - *sampled, count)) > 0;
         count -= jobs, sampling.corpus_programs += jobs) {
        sampling.features = features + *sampled;
        done = worker_pool_run(pool, jobs, look_at, &sampling, error);
        for (int job = 0; job < jobs; job++) {
            if (sampling.seen[job]) {
                features[*sampled][0] = sampling.features[job][0];
                features[*sampled][1] = sampling.features[job][1];
                sample[(*sampled)++] = sampling.corpus_programs[job];
            }
            sampling.seen[job] = false;
        }
    }
    if (done) {
        Vocabulary vocabulary = {DIMENSIONS,
                                 memory_new((size_t)ENTITIES * DIMENSIONS, sizeof(float))};
        if (*sampled)
            transe_train(&(Triplets){ENTITIES, RELATIONS, (const double *)sampling.relations},
                         DIMENSIONS, &(Random){train_options->seed}, vocabulary.vectors);
        observer_init(observer, train_options->parts, vocabulary);
        if (*sampled)
            observer_fit(observer, (const Features *)features, 2 * *sampled);
    }
    free(sampling.relations);
    free(sampling.seen);
    free(features);
    return done;
}

typedef struct {
    CorpusProgram **corpus_programs;
    int ends[CUTTERS_AT_ONCE]; // the place with which each one's cheapest prefix ends
} Cutting;

static bool find_cheapest_prefix(void *context, int job, PoolWorker *pool_worker, Error *error) {
    Cutting *cutting = context;
    const PassOrder *ordering = &pool_worker->pool->stock.ordering;
    Environment environment = {pool_worker, cutting->corpus_programs[job]};
    double least = INFINITY, cost;
    bool done = true;
    for (int last = 0; done && last < ordering->places.count; last++) {
        char *step = actions_run(ordering, 0, last);
        if (!environment_begin(&environment, error) ||
            !environment_step(&environment, step, error) ||
            !environment_cost(&environment, PURPOSE_STEER, &cost, error)) {
            done = error->kind == ERROR_PROJECT;
        } else if (cost < least) {
            least = cost;
            cutting->ends[job] = last;
        }
        free(step);
    }
    environment_release(&environment);
    return done;
}

static bool cut_at_minima(WorkerPool *pool, CorpusProgram **sample, int count, Strings *actions,
                          Error *error) {
    const PassOrder *ordering = &pool->stock.ordering;
    bool *starts = memory_new((size_t)ordering->places.count + 1, sizeof *starts), done = true;
    progress_phase("cutting the pipeline where programs are cheapest");
    for (int first = 0, cuts = 0; done && first < count && first < MOST_CUTTERS && cuts < MOST_CUTS;
         first += CUTTERS_AT_ONCE) {
        Cutting cutting = {sample + first};
        int jobs = (int)fmin(CUTTERS_AT_ONCE, count - first);
        done = worker_pool_run(pool, jobs, find_cheapest_prefix, &cutting, error);
        for (int job = 0; job < jobs && cuts < MOST_CUTS; job++) {
            cuts += !starts[cutting.ends[job] + 1];
            starts[cutting.ends[job] + 1] = true;
        }
    }
    actions_by_cuts(ordering, starts, actions);
    free(starts);
    return done;
}

bool pretrain_run(WorkerPool *pool, CorpusProgram *const *corpus_programs, int count,
                  const TrainOptions *train_options, Policy *policy, Error *error) {
    static void (*const derive[SPACE_COUNT])(const PassOrder *,
                                             Strings *) = {[SPACE_MANUAL] = actions_by_role,
                                                           [SPACE_ODG] = actions_by_walks,
                                                           [SPACE_MICOMP] = actions_by_clusters};
    *policy = (Policy){pool->setup.cost, train_options->space, .steps = train_options->steps};
    CorpusProgram *sample[SAMPLE];
    int sampled = 0;
    progress_phase("learning the vocabulary");
    if (!make_observer(pool, corpus_programs, count, train_options, sample, &sampled,
                       &policy->observer, error))
        return false;
    if (train_options->space == SPACE_INST_MIN)
        return cut_at_minima(pool, sample, sampled, &policy->actions, error);
    derive[train_options->space](&pool->stock.ordering, &policy->actions);
    return true;
}
