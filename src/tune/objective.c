#include "tune/objective.h"

#include "project/peak_memory.h"
#include "util/memory.h"
#include "workload/sampler.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_PARETO_POINTS = 12 };

// How fast the penalty grows beyond a limit, which leads the search towards it.
static const double steepness = 4;
// A build is timed only once, so each decision must save this share of it.
static const double least_saving = 0.01;

struct Candidate {
    const Executable *executable;
    ElfSize elf_size;
    double seconds; // of its build
    Sample gains;   // log gains over the baseline, by the goal
    double costs[MOST_LIMITS],
        worse[MOST_LIMITS]; // in each limit's unit: the mean and the worse end; 0 until known
    bool examined;
    bool has_memory_decision;
    bool awaits_memory_check; // it must keep the bound of project/peak_memory.h
    Fault fault;
    pthread_mutex_t lock;
};

static double fixed_cost(const Candidate *candidate, CostKind cost_kind) {
    return cost_kind_is_bytes(cost_kind) ? costs_bytes(candidate->elf_size, cost_kind)
                                         : candidate->seconds;
}

// `built->runnable` is an Executable.
static Candidate *add_candidate(Objective *objective, const Built *built, int decisions) {
    const Baseline *baseline = objective->baseline;
    Candidate *candidate = memory_new(1, sizeof *candidate);
    *candidate = (Candidate){.executable = built->runnable,
                             .elf_size = costs_elf_size(baseline, built->runnable),
                             .seconds = built->seconds * (1 + least_saving * decisions),
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_lock(&objective->lock);
    *APPEND(objective->candidates, objective->count) = candidate;
    const Candidate *first = objective->candidates[0];
    for (int i = 0; i < baseline->request->limit_count; i++) {
        const Limit *limit = &baseline->request->limits[i];
        if (candidate == first)
            candidate->costs[i] = baseline->usual[i];
        else if (!cost_kind_needs_runs(limit->cost_kind))
            candidate->costs[i] = fixed_cost(candidate, limit->cost_kind) * baseline->usual[i] /
                                  fixed_cost(first, limit->cost_kind);
        if (cost_kind_is_bytes(limit->cost_kind) && !limit->relative)
            candidate->costs[i] = fixed_cost(candidate, limit->cost_kind);
        candidate->worse[i] = candidate->costs[i];
    }
    pthread_mutex_unlock(&objective->lock);
    return candidate;
}

void objective_init(Objective *objective, const Baseline *baseline, double seconds) {
    *objective = (Objective){.baseline = baseline,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .running = PTHREAD_MUTEX_INITIALIZER};
    Candidate *first = add_candidate(
        objective, &(Built){.runnable = (void *)&baseline->executable, .seconds = seconds}, 0);
    first->examined = true;
    sample_add(&first->gains, 0);
}

bool objective_build(Objective *objective, Builder *builder, const Profile profiles[COMPILER_COUNT],
                     const Recipe *recipe, int decisions, Built *built, Error *error) {
    bool stale = false;
    bool done = builder_build(builder, recipe, built, &stale, error);
    // A decision that spoils a fresh profile would have every later build warn of changed
    // functions.
    if (stale &&
        recipe->profiles[PROFILE_COUNTS].hash == profiles[recipe_compiler_kind(recipe)].hash) {
        *built = (Built){.failed = true};
        builder_note_failure(builder, "a decision that kept the compiler from using its profile");
    }
    if (done && built->runnable) {
        Candidate *candidate = add_candidate(objective, built, decisions);
        candidate->has_memory_decision = recipe_has_memory_decision(recipe);
        candidate->awaits_memory_check =
            peak_memory_is_bounded(objective->baseline->request, recipe);
        built->runnable = candidate;
    }
    // If the time of the build counts, the same program from another recipe is no duplicate.
    if (request_has_cost(objective->baseline->request, cost_kind_is_compile_time))
        built->binary = hash_number(built->binary, recipe_hash(recipe));
    return done;
}

void objective_release(Objective *objective) {
    for (int i = 0; i < objective->count; i++)
        free(objective->candidates[i]);
    free((void *)objective->candidates);
}

static double penalty_of(const Request *request, const Candidate *candidate) {
    double excess = 1;
    for (int i = 0; i < request->limit_count; i++)
        excess *= fmax(1, candidate->worse[i] / request->limits[i].most);
    return excess > 1 ? PENALTY * pow(excess, steepness) : 1;
}

void objective_describe(const Objective *objective, Subject *subject) {
    const Baseline *baseline = objective->baseline;
    const Request *request = baseline->request;
    CostKind cost_kind = request_cost_kind(request);
    subject->exact = !cost_kind_needs_runs(cost_kind);
    bool takes_worst = costs_measure_mode(baseline, cost_kind, false).worst_of;
    subject->workload_count = subject->exact || takes_worst ? 1 : request->workloads.commands.count;
    subject->exclusive = !request->workloads.untimed && baseline->runner.method != METHOD_PAIRED;
    subject->feasibility_offset = log(penalty_of(request, objective->candidates[0]));
    subject->baseline = (Built){.binary = baseline->content, .runnable = objective->candidates[0]};
}

static PairRun pair_run_of(const Objective *objective, const Executable *a, const Executable *b,
                           CostKind cost_kind, PairOptions pair_options) {
    return (PairRun){&objective->baseline->runner,
                     {a, b},
                     costs_measure_mode(objective->baseline, cost_kind, false),
                     pair_options.worker,
                     {pair_options.seed}};
}

static bool probe_limit(Objective *objective, Candidate *candidate, int index,
                        PairOptions pair_options, Error *error) {
    const Baseline *baseline = objective->baseline;
    const Limit *limit = &baseline->request->limits[index];
    PairRun pair_run = pair_run_of(objective, &baseline->executable, candidate->executable,
                                   limit->cost_kind, pair_options);
    PairSource source = pair_run_source(&pair_run);
    Comparison comparison;
    if (!compare_probe(&source, baseline->usual[index] / limit->most, &comparison, error))
        return false;
    candidate->fault = comparison.fault;
    if (comparison.fault.rejection && comparison.faulty != SIDE_B)
        return compare_baseline_failed(&comparison.fault, error);
    if (comparison.fault.rejection)
        return true;
    pthread_mutex_lock(&objective->lock);
    candidate->costs[index] = baseline->usual[index] / comparison.interval.gain;
    candidate->worse[index] = baseline->usual[index] / comparison.interval.low;
    pthread_mutex_unlock(&objective->lock);
    // A rejection has the search try the rest of the candidate again, and a penalty would not.
    if (cost_kind_is_memory(limit->cost_kind) && candidate->has_memory_decision &&
        baseline->usual[index] <= limit->most && candidate->worse[index] > limit->most)
        candidate->fault = (Fault){REJECTED_MEMORY, "it breaks the limit on memory"};
    return true;
}

static bool check_behaviour(Objective *objective, Candidate *candidate, int worker, Error *error) {
    const Runner *runner = &objective->baseline->runner;
    if (runner->method != METHOD_PAIRED)
        pthread_mutex_lock(&objective->running);
    bool done =
        runner_try_on_worker(runner, worker, candidate->executable, &candidate->fault, error);
    if (runner->method != METHOD_PAIRED)
        pthread_mutex_unlock(&objective->running);
    return done;
}

static bool check_candidate(Objective *objective, Candidate *candidate, PairOptions pair_options,
                            Error *error) {
    const Request *request = objective->baseline->request;
    if (request->workloads.untimed &&
        !check_behaviour(objective, candidate, pair_options.worker, error))
        return false;
    for (int i = 0; i < request->limit_count && !candidate->fault.rejection; i++)
        if (cost_kind_needs_runs(request->limits[i].cost_kind) &&
            !probe_limit(objective, candidate, i, pair_options, error))
            return false;
    return true;
}

static bool check_memory(const Objective *objective, Candidate *candidate, int worker,
                         Error *error) {
    PeakMemory peaks;
    candidate->awaits_memory_check = false;
    return peak_memory_measure(objective->baseline, worker, candidate->executable, true, &peaks,
                               &candidate->fault, error);
}

// Checks the candidate's behaviour and its limits, the first time that it is asked. Its memory
// costs runs of its own only once a run of a race has shown a `memory_growth` beyond the bound.
static bool examine(Objective *objective, Candidate *candidate, PairOptions pair_options,
                    double memory_growth, Error *error) {
    pthread_mutex_lock(&candidate->lock);
    bool done = true;
    if (candidate->awaits_memory_check && !candidate->fault.rejection &&
        memory_growth > MOST_MEMORY_GROWTH)
        done = check_memory(objective, candidate, pair_options.worker, error);
    if (done && !candidate->examined && !candidate->fault.rejection) {
        done = check_candidate(objective, candidate, pair_options, error);
        candidate->examined = done;
    }
    pthread_mutex_unlock(&candidate->lock);
    return done;
}

// Leaves `memory_growth` as it is if the goal needs no runs.
static bool measure_goal(const Objective *objective, Candidate *const sides[2],
                         PairOptions pair_options, Pair *pair, double memory_growth[2],
                         Error *error) {
    CostKind cost_kind = request_cost_kind(objective->baseline->request);
    if (!cost_kind_needs_runs(cost_kind)) {
        *pair =
            (Pair){{fixed_cost(sides[SIDE_A], cost_kind), fixed_cost(sides[SIDE_B], cost_kind)}};
        return true;
    }
    PairRun pair_run = pair_run_of(objective, sides[SIDE_A]->executable, sides[SIDE_B]->executable,
                                   cost_kind, pair_options);
    PairSource source = pair_run_source(&pair_run);
    bool done = pair_options.parts ? sampler_pair(&pair_run, pair_options.workload,
                                                  pair_options.parts, pair, error)
                                   : source.run(source.context, pair_options.workload, pair, error);
    memory_growth[SIDE_A] = pair_run.memory_growth[SIDE_A];
    memory_growth[SIDE_B] = pair_run.memory_growth[SIDE_B];
    return done;
}

static void penalise(Objective *objective, Candidate *const sides[2], const Pair *pair,
                     double costs[2]) {
    pthread_mutex_lock(&objective->lock);
    for (int side = SIDE_A; side <= SIDE_B; side++)
        costs[side] = pair->costs[side] * penalty_of(objective->baseline->request, sides[side]);
    pthread_mutex_unlock(&objective->lock);
}

static void note_gain(Objective *objective, Candidate *const sides[2], const Pair *pair) {
    pthread_mutex_lock(&objective->lock);
    if (sides[SIDE_A]->gains.count && sides[SIDE_B] != objective->candidates[0])
        sample_add(&sides[SIDE_B]->gains,
                   sides[SIDE_A]->gains.mean + log(pair->costs[SIDE_A] / pair->costs[SIDE_B]));
    pthread_mutex_unlock(&objective->lock);
}

bool objective_measure_pair(Objective *objective, void *const candidates[2],
                            PairOptions pair_options, Pair *pair, Error *error) {
    Candidate *const sides[2] = {candidates[SIDE_A], candidates[SIDE_B]};
    double memory_growth[2] = {INFINITY, INFINITY};
    if (!measure_goal(objective, sides, pair_options, pair, memory_growth, error))
        return false;
    // A penalty that came in the middle of a race would be taken for noise.
    bool noisy = cost_kind_needs_runs(request_cost_kind(objective->baseline->request));
    double costs[2] = {0};
    for (Side side = SIDE_A;
         side <= SIDE_B && !pair->fault.rejection && (noisy || costs[SIDE_B] <= costs[SIDE_A]);
         side++) {
        if (!examine(objective, sides[side], pair_options, memory_growth[side], error))
            return false;
        pair->fault = sides[side]->fault;
        pair->faulty = side;
        penalise(objective, sides, pair, costs);
    }
    if (!pair->fault.rejection)
        note_gain(objective, sides, pair);
    pair->costs[SIDE_A] = costs[SIDE_A];
    pair->costs[SIDE_B] = costs[SIDE_B];
    return true;
}

static bool is_known(const Request *request, const Candidate *candidate) {
    bool known = candidate->gains.count && !candidate->fault.rejection;
    for (int i = 0; i < request->limit_count; i++)
        known = known && candidate->costs[i] > 0;
    return known;
}

static int by_gain(const void *one, const void *other) {
    const ParetoPoint *a = one, *b = other;
    double lead = a->gain != b->gain ? b->gain - a->gain : a->costs[0] - b->costs[0];
    return (lead > 0) - (lead < 0);
}

static bool is_beaten(const ParetoPoint *pareto_point, const ParetoPoint *better, int count,
                      int limits) {
    for (const ParetoPoint *other = better; other < better + count; other++) {
        int i = 0;
        while (i < limits && other->costs[i] <= pareto_point->costs[i])
            i++;
        if (i == limits)
            return true;
    }
    return false;
}

// Drops the points whose gain is closest to that of the point before them.
static int thin_out(ParetoPoint *front, int count) {
    for (; count > MOST_PARETO_POINTS; count--) {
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

void objective_pareto_front(const Objective *objective, Result *result) {
    const Request *request = objective->baseline->request;
    ParetoPoint *all = memory_new((size_t)objective->count, sizeof *all);
    int count = 0, kept = 0;
    for (int i = 0; request->limit_count && i < objective->count; i++) {
        const Candidate *candidate = objective->candidates[i];
        if (!is_known(request, candidate))
            continue;
        all[count] = (ParetoPoint){.gain = exp(candidate->gains.mean),
                                   .allowed = penalty_of(request, candidate) == 1};
        for (int k = 0; k < request->limit_count; k++)
            all[count].costs[k] = candidate->costs[k];
        count++;
    }
    qsort(all, (size_t)count, sizeof *all, by_gain);
    for (int i = 0; i < count; i++)
        if (!is_beaten(&all[i], all, kept, request->limit_count))
            all[kept++] = all[i];
    result->front = all;
    result->front_count = thin_out(all, kept);
}
