#include "program/scales.h"

#include "base/memory.h"
#include "measure/sampler.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_COMPROMISES = 12 };

// How fast the penalty grows beyond a limit, which leads the search towards it.
static const double steepness = 4;
// A build is timed only once, so each decision must save this share of it.
static const double least_saving = 0.01;

struct Candidate {
    const Contender *contender;
    Footprint footprint;
    double seconds; // of its build
    Sample gains;   // log gains over the baseline, by the goal
    double costs[MOST_BOUNDS],
        worse[MOST_BOUNDS]; // in each bound's terms, and at the worse end; 0 until known
    bool examined;
    Fault fault;
    pthread_mutex_t lock;
};

static double fixed_cost(const Candidate *candidate, Quantity quantity) {
    return quantity_is_bytes(quantity) ? costs_bytes(candidate->footprint, quantity)
                                       : candidate->seconds;
}

Candidate *scales_add(Scales *scales, const Built *built, int decisions) {
    const Baseline *baseline = scales->baseline;
    Candidate *candidate = memory_new(1, sizeof *candidate);
    *candidate = (Candidate){built->runnable, costs_footprint(baseline, built->runnable),
                             built->seconds * (1 + least_saving * decisions),
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_lock(&scales->lock);
    *APPEND(scales->candidates, scales->count) = candidate;
    const Candidate *first = scales->candidates[0];
    for (int i = 0; i < baseline->request->bound_count; i++) {
        const Bound *bound = &baseline->request->bounds[i];
        if (candidate == first)
            candidate->costs[i] = baseline->usual[i];
        else if (!quantity_needs_runs(bound->quantity))
            candidate->costs[i] = fixed_cost(candidate, bound->quantity) * baseline->usual[i] /
                                  fixed_cost(first, bound->quantity);
        if (quantity_is_bytes(bound->quantity) && !bound->relative)
            candidate->costs[i] = fixed_cost(candidate, bound->quantity);
        candidate->worse[i] = candidate->costs[i];
    }
    pthread_mutex_unlock(&scales->lock);
    return candidate;
}

void scales_init(Scales *scales, const Baseline *baseline, double seconds) {
    *scales =
        (Scales){baseline, .lock = PTHREAD_MUTEX_INITIALIZER, .running = PTHREAD_MUTEX_INITIALIZER};
    Candidate *first = scales_add(
        scales, &(Built){.runnable = (void *)&baseline->contender, .seconds = seconds}, 0);
    first->examined = true;
    sample_add(&first->gains, 0);
}

void scales_release(Scales *scales) {
    for (int i = 0; i < scales->count; i++)
        free(scales->candidates[i]);
    free((void *)scales->candidates);
}

static double penalty_of(const Request *request, const Candidate *candidate) {
    double excess = 1;
    for (int i = 0; i < request->bound_count; i++)
        excess *= fmax(1, candidate->worse[i] / request->bounds[i].most);
    return excess > 1 ? PENALTY * pow(excess, steepness) : 1;
}

void scales_describe(const Scales *scales, Subject *subject) {
    const Baseline *baseline = scales->baseline;
    const Request *request = baseline->request;
    Quantity quantity = request_quantity(request);
    subject->exact = !quantity_needs_runs(quantity);
    subject->workload_count =
        subject->exact || quantity == QUANTITY_WORST_CASE ? 1 : request->workloads.commands.count;
    subject->exclusive = !request->workloads.untimed && baseline->arena.method != METHOD_PAIRED;
    subject->head_start = log(penalty_of(request, scales->candidates[0]));
    subject->baseline = (Built){.binary = baseline->content, .runnable = scales->candidates[0]};
}

static Bout bout_of(const Scales *scales, const Contender *a, const Contender *b, Quantity quantity,
                    Weighing weighing) {
    return (Bout){&scales->baseline->arena,
                  {a, b},
                  costs_way(scales->baseline, quantity, false),
                  weighing.worker,
                  {weighing.seed}};
}

static bool probe_bound(Scales *scales, Candidate *candidate, int index, Weighing weighing,
                        Error *error) {
    const Baseline *baseline = scales->baseline;
    const Bound *bound = &baseline->request->bounds[index];
    Bout bout =
        bout_of(scales, &baseline->contender, candidate->contender, bound->quantity, weighing);
    Match match = bout_match(&bout);
    Verdict verdict;
    if (!referee_probe(&match, baseline->usual[index] / bound->most, &verdict, error))
        return false;
    candidate->fault = verdict.fault;
    if (verdict.fault.rejection)
        return verdict.faulty == SIDE_B || referee_baseline_failed(&verdict.fault, error);
    pthread_mutex_lock(&scales->lock);
    candidate->costs[index] = baseline->usual[index] / verdict.gain;
    candidate->worse[index] = baseline->usual[index] / verdict.low;
    pthread_mutex_unlock(&scales->lock);
    return true;
}

static bool check_behaviour(Scales *scales, Candidate *candidate, int worker, Error *error) {
    const Arena *arena = &scales->baseline->arena;
    if (arena->method != METHOD_PAIRED)
        pthread_mutex_lock(&scales->running);
    bool done = arena_try_at(arena, worker, candidate->contender, &candidate->fault, error);
    if (arena->method != METHOD_PAIRED)
        pthread_mutex_unlock(&scales->running);
    return done;
}

static bool examine(Scales *scales, Candidate *candidate, Weighing weighing, Error *error) {
    const Request *request = scales->baseline->request;
    pthread_mutex_lock(&candidate->lock);
    bool done = candidate->examined || !request->workloads.untimed ||
                check_behaviour(scales, candidate, weighing.worker, error);
    for (int i = 0;
         done && !candidate->examined && !candidate->fault.rejection && i < request->bound_count;
         i++)
        done = !quantity_needs_runs(request->bounds[i].quantity) ||
               probe_bound(scales, candidate, i, weighing, error);
    candidate->examined = done;
    pthread_mutex_unlock(&candidate->lock);
    return done;
}

static bool weigh_by_goal(const Scales *scales, Candidate *const sides[2], Weighing weighing,
                          Pair *pair, Error *error) {
    Quantity quantity = request_quantity(scales->baseline->request);
    if (!quantity_needs_runs(quantity)) {
        *pair = (Pair){{fixed_cost(sides[SIDE_A], quantity), fixed_cost(sides[SIDE_B], quantity)}};
        return true;
    }
    Bout bout =
        bout_of(scales, sides[SIDE_A]->contender, sides[SIDE_B]->contender, quantity, weighing);
    Match match = bout_match(&bout);
    return weighing.parts ? sampler_pair(&bout, weighing.workload, weighing.parts, pair, error)
                          : match.run(match.context, weighing.workload, pair, error);
}

static void penalise(Scales *scales, Candidate *const sides[2], const Pair *pair, double costs[2]) {
    pthread_mutex_lock(&scales->lock);
    for (int side = SIDE_A; side <= SIDE_B; side++)
        costs[side] = pair->costs[side] * penalty_of(scales->baseline->request, sides[side]);
    pthread_mutex_unlock(&scales->lock);
}

static void note_gain(Scales *scales, Candidate *const sides[2], const Pair *pair) {
    pthread_mutex_lock(&scales->lock);
    if (sides[SIDE_A]->gains.count && sides[SIDE_B] != scales->candidates[0])
        sample_add(&sides[SIDE_B]->gains,
                   sides[SIDE_A]->gains.mean + log(pair->costs[SIDE_A] / pair->costs[SIDE_B]));
    pthread_mutex_unlock(&scales->lock);
}

bool scales_weigh(Scales *scales, void *const candidates[2], Weighing weighing, Pair *pair,
                  Error *error) {
    Candidate *const sides[2] = {candidates[SIDE_A], candidates[SIDE_B]};
    if (!weigh_by_goal(scales, sides, weighing, pair, error))
        return false;
    // A penalty that came in the middle of a race would be taken for noise.
    bool noisy = quantity_needs_runs(request_quantity(scales->baseline->request));
    double costs[2] = {0};
    for (Side side = SIDE_A;
         side <= SIDE_B && !pair->fault.rejection && (noisy || costs[SIDE_B] <= costs[SIDE_A]);
         side++) {
        if (!examine(scales, sides[side], weighing, error))
            return false;
        pair->fault = sides[side]->fault;
        pair->faulty = side;
        penalise(scales, sides, pair, costs);
    }
    if (!pair->fault.rejection)
        note_gain(scales, sides, pair);
    pair->costs[SIDE_A] = costs[SIDE_A];
    pair->costs[SIDE_B] = costs[SIDE_B];
    return true;
}

static bool is_known(const Request *request, const Candidate *candidate) {
    bool known = candidate->gains.count && !candidate->fault.rejection;
    for (int i = 0; i < request->bound_count; i++)
        known = known && candidate->costs[i] > 0;
    return known;
}

static int by_gain(const void *one, const void *other) {
    const Compromise *a = one, *b = other;
    double lead = a->gain != b->gain ? b->gain - a->gain : a->costs[0] - b->costs[0];
    return (lead > 0) - (lead < 0);
}

static bool is_beaten(const Compromise *compromise, const Compromise *better, int count,
                      int bounds) {
    for (const Compromise *other = better; other < better + count; other++) {
        int i = 0;
        while (i < bounds && other->costs[i] <= compromise->costs[i])
            i++;
        if (i == bounds)
            return true;
    }
    return false;
}

// Drops the rows that gain most nearly what the one before them does.
static int thin_out(Compromise *front, int count) {
    for (; count > MOST_COMPROMISES; count--) {
        int nearest = 1;
        for (int i = 2; i < count - 1; i++)
            if (front[i].allowed == front[i - 1].allowed &&
                front[i - 1].gain / front[i].gain < front[nearest - 1].gain / front[nearest].gain)
                nearest = i;
        for (int i = nearest; i < count - 1; i++)
            front[i] = front[i + 1];
    }
    return count;
}

void scales_front(const Scales *scales, Result *result) {
    const Request *request = scales->baseline->request;
    Compromise *all = memory_new((size_t)scales->count, sizeof *all);
    int count = 0, kept = 0;
    for (int i = 0; request->bound_count && i < scales->count; i++) {
        const Candidate *candidate = scales->candidates[i];
        if (!is_known(request, candidate))
            continue;
        all[count] = (Compromise){exp(candidate->gains.mean),
                                  .allowed = penalty_of(request, candidate) == 1};
        for (int k = 0; k < request->bound_count; k++)
            all[count].costs[k] = candidate->costs[k];
        count++;
    }
    qsort(all, (size_t)count, sizeof *all, by_gain);
    for (int i = 0; i < count; i++)
        if (!is_beaten(&all[i], all, kept, request->bound_count))
            all[kept++] = all[i];
    result->front = all;
    result->front_count = thin_out(all, kept);
}
