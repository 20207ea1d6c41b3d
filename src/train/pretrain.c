#include "train/pretrain.h"

#include "ml/transe.h"
#include "recipe/pass_order.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    SAMPLE_SIZE = 96,
    DIMENSIONS = 64,
    MOST_CUTS = 14,
    SEARCHES_AT_ONCE = 4,
    MOST_SEARCHES = 24
};

typedef struct {
    CorpusProgram *const *programs; // from the first job's on
    Features (*features)[2];        // for each job: at the start and after `all`
    bool *seen;
    Relations *relations;
    pthread_mutex_t lock;
} CorpusSampling;

static bool add_relations(CorpusSampling *sampling, Environment *environment, Error *error) {
    Relations *own = memory_new(1, sizeof *own);
    bool added = environment_sync(environment, error);
    if (added)
        added = server_fetch(&environment->pool_worker->server, REQUEST_RELATIONS, "", own,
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

static bool observe(CorpusSampling *sampling, Environment *environment, Features features[2],
                    Error *error) {
    if (!environment_begin(environment, error) || !add_relations(sampling, environment, error))
        return false;
    features[0] = environment_state(environment)->features;
    if (!environment_step(environment, ORDER_ALL, error) ||
        !add_relations(sampling, environment, error))
        return false;
    features[1] = environment_state(environment)->features;
    return true;
}

static bool sample_program(void *context, int job, PoolWorker *worker, Error *error) {
    CorpusSampling *sampling = context;
    CorpusProgram *program = sampling->programs[job];
    if (!corpus_program_prepare(program, worker, error))
        return false;
    if (program->unusable)
        return true;
    Environment environment = {.pool_worker = worker, .corpus_program = program};
    sampling->seen[job] = observe(sampling, &environment, sampling->features[job], error);
    environment_release(&environment);
    return sampling->seen[job] || error->kind == ERROR_PROJECT;
}

// `features` has two entries for each of the `sampled` programs.
static void fit_observer(const Relations *relations, const Features *features, int sampled,
                         const TrainOptions *options, Observer *observer) {
    Vocabulary vocabulary = {.dimensions = DIMENSIONS,
                             .vectors = memory_new((size_t)ENTITIES * DIMENSIONS, sizeof(float))};
    Triplets triplets = {
        .entities = ENTITIES, .relations = RELATIONS, .counts = (const double *)relations};
    if (sampled)
        transe_train(&triplets, DIMENSIONS, &(Random){.state = options->seed}, vocabulary.vectors);
    observer_init(observer, options->parts, vocabulary);
    if (sampled)
        observer_fit(observer, features, 2 * sampled);
}

// Adds the programs that could be used to `sample`, which has room for SAMPLE_SIZE.
static bool make_observer(WorkerPool *pool, CorpusProgram *const *programs, int count,
                          const TrainOptions *options, CorpusProgram **sample, int *sampled,
                          Observer *observer, Error *error) {
    Features(*features)[2] = memory_new(SAMPLE_SIZE, sizeof *features);
    CorpusSampling sampling = {.programs = programs,
                               .seen = memory_new(SAMPLE_SIZE, sizeof(bool)),
                               .relations = memory_new(1, sizeof(Relations)),
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    bool done = true;
    while (done && count > 0 && *sampled < SAMPLE_SIZE) {
        int jobs = (int)fmin(SAMPLE_SIZE - *sampled, count);
        sampling.features = features + *sampled;
        done = worker_pool_run(pool, jobs, sample_program, &sampling, error);
        for (int job = 0; job < jobs; job++) {
            if (sampling.seen[job]) {
                features[*sampled][0] = sampling.features[job][0];
                features[*sampled][1] = sampling.features[job][1];
                sample[(*sampled)++] = sampling.programs[job];
            }
            sampling.seen[job] = false;
        }
        count -= jobs;
        sampling.programs += jobs;
    }
    if (done)
        fit_observer(sampling.relations, (const Features *)features, *sampled, options, observer);
    free(sampling.relations);
    free(sampling.seen);
    free(features);
    return done;
}

typedef struct {
    CorpusProgram **programs;
    int ends[SEARCHES_AT_ONCE]; // the place at which each program's cheapest prefix ends
} PrefixSearch;

static bool find_cheapest_prefix(void *context, int job, PoolWorker *worker, Error *error) {
    PrefixSearch *search = context;
    const PassOrder *pass_order = &worker->pool->stock.ordering;
    Environment environment = {.pool_worker = worker, .corpus_program = search->programs[job]};
    double least = INFINITY, cost;
    bool done = true;
    for (int last = 0; done && last < pass_order->places.count; last++) {
        char *step = actions_run(pass_order, 0, last);
        if (!environment_begin(&environment, error) ||
            !environment_step(&environment, step, error) ||
            !environment_cost(&environment, PURPOSE_SEARCH, &cost, error)) {
            done = error->kind == ERROR_PROJECT;
        } else if (cost < least) {
            least = cost;
            search->ends[job] = last;
        }
        free(step);
    }
    environment_release(&environment);
    return done;
}

static bool cut_at_minima(WorkerPool *pool, CorpusProgram **sample, int count, Strings *actions,
                          Error *error) {
    const PassOrder *pass_order = &pool->stock.ordering;
    bool *starts = memory_new((size_t)pass_order->places.count + 1, sizeof *starts);
    bool done = true;
    progress_phase("finding the best prefixes of the pipeline");
    for (int first = 0, cuts = 0;
         done && first < count && first < MOST_SEARCHES && cuts < MOST_CUTS;
         first += SEARCHES_AT_ONCE) {
        PrefixSearch search = {.programs = sample + first};
        int jobs = (int)fmin(SEARCHES_AT_ONCE, count - first);
        done = worker_pool_run(pool, jobs, find_cheapest_prefix, &search, error);
        for (int job = 0; job < jobs && cuts < MOST_CUTS; job++) {
            cuts += !starts[search.ends[job] + 1];
            starts[search.ends[job] + 1] = true;
        }
    }
    actions_by_cuts(pass_order, starts, actions);
    free(starts);
    return done;
}

bool pretrain_run(WorkerPool *pool, CorpusProgram *const *programs, int count,
                  const TrainOptions *options, Policy *policy, Error *error) {
    typedef void DeriveActions(const PassOrder *pass_order, Strings *actions);
    static DeriveActions *const derive[SPACE_COUNT] = {
        [SPACE_MANUAL] = actions_by_role,
        [SPACE_ODG] = actions_by_walks,
        [SPACE_MICOMP] = actions_by_clusters,
    };
    *policy = (Policy){.cost = pool->setup.cost, .space = options->space, .steps = options->steps};
    CorpusProgram *sample[SAMPLE_SIZE];
    int sampled = 0;
    progress_phase("learning the vocabulary");
    if (!make_observer(pool, programs, count, options, sample, &sampled, &policy->observer, error))
        return false;
    if (options->space == SPACE_INST_MIN)
        return cut_at_minima(pool, sample, sampled, &policy->actions, error);
    derive[options->space](&pool->stock.ordering, &policy->actions);
    return true;
}
