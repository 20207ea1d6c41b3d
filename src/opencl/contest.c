#include "opencl/contest.h"

#include "base/memory.h"
#include "base/stop.h"
#include "search/finals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { AMPLE_ROUNDS = 20 };
static const double precision = 0.01, least_claim_seconds = 0.5, inspection_seconds = 1.5;

static bool settle(void *self, Point *point) {
    const Field *field = &((Contest *)self)->field;
    return field->settle(field->self, point);
}

static Point draw(void *self, Random *random) {
    const Field *field = &((Contest *)self)->field;
    return field->draw(field->self, random);
}

// Takes the entrant over, and gives the first that has its variant.
static Entrant *enter(Contest *contest, Entrant *entrant) {
    Hash hash = variant_hash(&entrant->variant);
    pthread_mutex_lock(&contest->lock);
    if (index_get(&contest->by_variant, hash) < 0)
        index_put(&contest->by_variant, hash, contest->count);
    *APPEND(contest->entrants, contest->count) = entrant;
    Entrant *first = contest->entrants[index_get(&contest->by_variant, hash)];
    pthread_mutex_unlock(&contest->lock);
    return first;
}

// Any other fault than that of its build is told by its first race.
static bool build(void *self, const Point *point, Built *built, Error *error) {
    Contest *contest = self;
    Entrant *entrant = memory_new(1, sizeof *entrant);
    double started = clock_now();
    *entrant = (Entrant){.remote = -1};
    contest->field.make(contest->field.self, point, &entrant->variant);
    bool fresh = enter(contest, entrant) == entrant;
    bool done = !fresh || rig_launch(contest->rig, &entrant->remote, &entrant->variant,
                                     &(double){0}, &entrant->fault, error);
    entrant->build_seconds = clock_now() - started;
    *built = (Built){entrant->fault.rejection == REJECTED_BUILD, variant_hash(&entrant->variant),
                     entrant, entrant->build_seconds};
    built->runnable = built->failed ? NULL : entrant;
    return done;
}

static bool launch_both(Rig *rig, Entrant *const sides[2], Pair *pair, Error *error) {
    double started = clock_now();
    int remote = sides[SIDE_B]->remote < 0 ? 0 : sides[SIDE_B]->remote;
    int first = random_below(&(Random){(uint64_t)(started * 1e9)}, 2);
    for (int turn = 0; turn < 2 && !pair->fault.rejection; turn++) {
        pair->faulty = turn == first ? SIDE_A : SIDE_B;
        Entrant *entrant = sides[pair->faulty];
        if (!entrant->fault.rejection &&
            !rig_launch(rig, &remote, &entrant->variant, &pair->costs[pair->faulty],
                        &entrant->fault, error))
            return false;
        pair->fault = entrant->fault;
    }
    for (int side = SIDE_A; side <= SIDE_B && !pair->fault.rejection; side++)
        sample_add(&sides[side]->seconds, pair->costs[side]);
    pair->seconds = clock_now() - started;
    return true;
}

static bool run_pair(void *self, int worker, void *const runnables[2], int workload, Pair *pair,
                     Error *error) {
    (void)worker;
    (void)workload;
    return launch_both(((Contest *)self)->rig,
                       (Entrant *const[]){runnables[SIDE_A], runnables[SIDE_B]}, pair, error);
}

typedef struct {
    Rig *rig;
    Entrant sides[2];
} Confirmation;

static bool try_pair(void *context, int workload, Pair *pair, Error *error) {
    Confirmation *confirmation = context;
    (void)workload;
    return launch_both(
        confirmation->rig,
        (Entrant *const[]){&confirmation->sides[SIDE_A], &confirmation->sides[SIDE_B]}, pair,
        error);
}

bool contest_measure(Rig *rig, const Variant *variant, double seconds, Verdict *verdict,
                     Error *error) {
    Confirmation confirmation = {rig, {{{.range = rig->capture->range}}, {*variant}}};
    Pair warming = {0};
    if (!try_pair(&confirmation, 0, &warming, error))
        return false;
    return referee_measure(&(Match){try_pair, &confirmation, 1}, (Enough){seconds, precision},
                           verdict, error);
}

static double claim_seconds(const Contest *contest) {
    return fmin(least_claim_seconds + 2 * AMPLE_ROUNDS * contest->rig->seconds,
                least_claim_seconds + 10);
}

static double closing_seconds(void *self, const Built *winner) {
    const Contest *contest = self;
    return winner->seconds + inspection_seconds +
           fmax(claim_seconds(contest), 2 * LEAST_CLAIM_ROUNDS * contest->rig->seconds);
}

const Entrant *contest_entrant(const Contest *contest, int trial) {
    return contest->search.history.trials[trial].built.runnable;
}

static bool confirm(void *self, const Built *finalist, Verdict *verdict, Error *error) {
    const Contest *contest = self;
    const Variant *variant = &((const Entrant *)finalist->runnable)->variant;
    bool any_group =
        contest->field.any_group && !(variant->source && strstr(variant->source, "honecc_tile"));
    return rig_inspect(contest->rig, variant, any_group, &verdict->fault, error) &&
           (verdict->fault.rejection ||
            contest_measure(contest->rig, variant, claim_seconds(contest), verdict, error));
}

bool contest_run(Contest *contest, SearchOptions options, Error *error) {
    const Field *field = &contest->field;
    Entrant *original = memory_new(1, sizeof *original);
    original->variant.range = contest->rig->capture->range;
    pthread_mutex_init(&contest->lock, NULL);
    enter(contest, original);
    contest->subject =
        (Subject){.self = contest,
                  .space = field->space,
                  .workload_count = 1,
                  .exclusive = true,
                  .baseline = {.binary = variant_hash(&original->variant), .runnable = original},
                  .earlier = field->earlier,
                  .stock = field->stock,
                  .stock_count = field->stock_count,
                  .build = build,
                  .run_pair = run_pair,
                  .settle = settle,
                  .draw = field->draw ? draw : NULL,
                  .closing_seconds = closing_seconds};
    options.workers = options.workers < MOST_REMOTES ? options.workers : MOST_REMOTES;
    search_init(&contest->search, &contest->subject, &options);
    return search_run(&contest->search, error) &&
           finals_run(&contest->search, confirm, &contest->winner, &contest->verdict, error);
}

void contest_release(Contest *contest) {
    if (contest->count)
        search_release(&contest->search);
    for (int i = 0; i < contest->count; i++) {
        variant_release(&contest->entrants[i]->variant);
        free(contest->entrants[i]);
    }
    free((void *)contest->entrants);
    index_release(&contest->by_variant);
}
