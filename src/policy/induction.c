#include "policy/induction.h"

#include "base/memory.h"
#include "base/progress.h"
#include "ml/transe.h"
#include "recipe/order.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { SAMPLE = 96, DIMENSIONS = 64, MOST_CUTS = 14, CUTTERS_AT_ONCE = 4, MOST_CUTTERS = 24 };

typedef struct {
    Specimen *const *specimens; // from the first job's on
    Features (*features)[2];    // for each job: at the start and after `all`
    bool *seen;
    Relations *relations;
    pthread_mutex_t lock;
} Sampling;

static bool add_relations(Sampling *sampling, Environment *environment, Error *error) {
    Relations *own = memory_new(1, sizeof *own);
    bool added =
        environment_realise(environment, error) &&
        server_fetch(&environment->bench->server, ASK_RELATIONS, "", own, sizeof *own, error);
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

static bool look_at(void *context, int job, Bench *bench, Error *error) {
    Sampling *sampling = context;
    Environment environment = {bench, sampling->specimens[job]};
    if (!specimen_prepare(environment.specimen, bench, error))
        return false;
    if (environment.specimen->unusable)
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
static bool make_observer(Lab *lab, Specimen *const *specimens, int count, const Course *course,
                          Specimen **sample, int *sampled, Observer *observer, Error *error) {
    Features(*features)[2] = memory_new(SAMPLE, sizeof *features);
    Sampling sampling = {specimens, .seen = memory_new(SAMPLE, sizeof(bool)),
                         .relations = memory_new(1, sizeof(Relations)),
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    bool done = true;
    for (int jobs; done && (jobs = (int)fmin(SAMPLE - *sampled, count)) > 0;
         count -= jobs, sampling.specimens += jobs) {
        sampling.features = features + *sampled;
        done = lab_run(lab, jobs, look_at, &sampling, error);
        for (int job = 0; job < jobs; job++) {
            if (sampling.seen[job]) {
                features[*sampled][0] = sampling.features[job][0];
                features[*sampled][1] = sampling.features[job][1];
                sample[(*sampled)++] = sampling.specimens[job];
            }
            sampling.seen[job] = false;
        }
    }
    if (done) {
        Vocabulary vocabulary = {DIMENSIONS,
                                 memory_new((size_t)ENTITIES * DIMENSIONS, sizeof(float))};
        if (*sampled)
            transe_train(&(Triplets){ENTITIES, RELATIONS, (const double *)sampling.relations},
                         DIMENSIONS, &(Random){course->seed}, vocabulary.vectors);
        observer_init(observer, course->parts, vocabulary);
        if (*sampled)
            observer_fit(observer, (const Features *)features, 2 * *sampled);
    }
    free(sampling.relations);
    free(sampling.seen);
    free(features);
    return done;
}

typedef struct {
    Specimen **specimens;
    int ends[CUTTERS_AT_ONCE]; // the place with which each one's cheapest prefix ends
} Cutting;

static bool find_cheapest_prefix(void *context, int job, Bench *bench, Error *error) {
    Cutting *cutting = context;
    const Ordering *ordering = &bench->lab->stock.ordering;
    Environment environment = {bench, cutting->specimens[job]};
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

static bool cut_at_minima(Lab *lab, Specimen **sample, int count, Strings *actions, Error *error) {
    const Ordering *ordering = &lab->stock.ordering;
    bool *starts = memory_new((size_t)ordering->places.count + 1, sizeof *starts), done = true;
    progress_phase("cutting the pipeline where programs are cheapest");
    for (int first = 0, cuts = 0; done && first < count && first < MOST_CUTTERS && cuts < MOST_CUTS;
         first += CUTTERS_AT_ONCE) {
        Cutting cutting = {sample + first};
        int jobs = (int)fmin(CUTTERS_AT_ONCE, count - first);
        done = lab_run(lab, jobs, find_cheapest_prefix, &cutting, error);
        for (int job = 0; job < jobs && cuts < MOST_CUTS; job++) {
            cuts += !starts[cutting.ends[job] + 1];
            starts[cutting.ends[job] + 1] = true;
        }
    }
    actions_by_cuts(ordering, starts, actions);
    free(starts);
    return done;
}

bool induction_run(Lab *lab, Specimen *const *specimens, int count, const Course *course,
                   Policy *policy, Error *error) {
    static void (*const derive[SPACE_COUNT])(const Ordering *,
                                             Strings *) = {[SPACE_MANUAL] = actions_by_role,
                                                           [SPACE_ODG] = actions_by_walks,
                                                           [SPACE_MICOMP] = actions_by_clusters};
    *policy = (Policy){lab->setup.cost, course->space, .steps = course->steps};
    Specimen *sample[SAMPLE];
    int sampled = 0;
    progress_phase("learning the vocabulary");
    if (!make_observer(lab, specimens, count, course, sample, &sampled, &policy->observer, error))
        return false;
    if (course->space == SPACE_INST_MIN)
        return cut_at_minima(lab, sample, sampled, &policy->actions, error);
    derive[course->space](&lab->stock.ordering, &policy->actions);
    return true;
}
