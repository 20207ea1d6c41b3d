#include "search/minimise.h"

#include "process/threads.h"
#include "search/race.h"
#include "util/cancel.h"

#include <math.h>

// A log gain below this is not worth a line in a recipe, unless a race proves it.
static const double negligible = 0.004;

// What some choices add to the whole point.
typedef struct {
    bool measured;
    bool needed;
    bool inert; // the binary is the same without them
    double log_gain;
    int without; // the trial that lacks them
} Contribution;

typedef struct {
    Search *search;
    int trial;
    Point point;
    int order[MOST_CHOICES]; // the order in which the choices are left out
    int taken;               // how many of them workers have started on
    Contribution contributions[MOST_CHOICES];
    int result; // the smallest trial so far that is as good
} Minimiser;

static int trial_of(Search *search, Point point) {
    subject_normalise(search->subject, &point);
    pthread_mutex_lock(&search->lock);
    int trial = history_find(&search->history, &point);
    if (trial < 0) {
        trial = history_add(&search->history, &point, search->history.incumbent);
        search->history.trials[trial].is_ablation = true;
    }
    pthread_mutex_unlock(&search->lock);
    return trial;
}

// Judges by the history where that is enough: a binary already seen is not run again.
static bool look_up(const Minimiser *minimiser, int subset, Contribution *contribution) {
    History *history = &minimiser->search->history;
    pthread_mutex_lock(&minimiser->search->lock);
    const Trial *whole = &history->trials[minimiser->trial], *known = &history->trials[subset];
    if (known->state != TRIAL_REJECTED && known->built.binary)
        known = &history->trials[history_register_binary(history, subset)];
    contribution->measured = known->state == TRIAL_MEASURED || known->state == TRIAL_REJECTED;
    contribution->inert =
        known->state == TRIAL_MEASURED && known->built.binary == whole->built.binary;
    if (known->state == TRIAL_MEASURED && !contribution->inert)
        contribution->log_gain = whole->gain - known->gain;
    contribution->needed =
        known->state == TRIAL_REJECTED ||
        contribution->log_gain > (minimiser->search->subject->exact ? 0 : negligible);
    pthread_mutex_unlock(&minimiser->search->lock);
    return contribution->measured;
}

// Measures what the whole point gains over a subset of its choices.
static bool measure_contribution(const Minimiser *minimiser, int worker, const Point *subset,
                                 Contribution *contribution, Error *error) {
    Search *search = minimiser->search;
    *contribution = (Contribution){.without = trial_of(search, *subset)};
    // The subject has put the decision back: another one depends on it.
    contribution->needed = contribution->without == minimiser->trial;
    if (contribution->needed || look_up(minimiser, contribution->without, contribution))
        return true;
    if (!search_build(search, contribution->without, error))
        return false;
    if (look_up(minimiser, contribution->without, contribution))
        return true;
    // A resumed trial has not been built yet.
    if (!search_build(search, minimiser->trial, error))
        return false;
    pthread_mutex_lock(&search->lock);
    contribution->needed = search->history.trials[minimiser->trial].built.failed;
    pthread_mutex_unlock(&search->lock);
    if (contribution->needed)
        return true;
    Comparison comparison;
    bool won;
    if (!search_race(search, worker, (const int[]){contribution->without, minimiser->trial},
                     &comparison, &won, error))
        return false;
    contribution->measured = true;
    contribution->log_gain = comparison.rounds.mean;
    contribution->needed =
        won || comparison.fault.rejection || contribution->log_gain > 2 * negligible;
    pthread_mutex_lock(&search->lock);
    Trial *without = &search->history.trials[contribution->without];
    if (!comparison.fault.rejection && without->is_ablation) {
        without->state = TRIAL_MEASURED;
        without->slows = search->history.trials[minimiser->trial].slows;
        without->gain = search->history.trials[minimiser->trial].gain - contribution->log_gain;
    }
    pthread_mutex_unlock(&search->lock);
    return true;
}

static bool measure_each(void *context, int worker, Error *error) {
    Minimiser *minimiser = context;
    for (;;) {
        int turn = __atomic_fetch_add(&minimiser->taken, 1, __ATOMIC_RELAXED);
        if (turn >= minimiser->point.count)
            return true;
        int choice = minimiser->order[turn];
        Point subset = minimiser->point;
        point_set(&subset, minimiser->point.choices[choice].knob, UNSET);
        Contribution contribution;
        if (!measure_contribution(minimiser, worker, &subset, &contribution, error))
            return false;
        minimiser->contributions[choice] = contribution;
    }
}

static bool is_unneeded(const Minimiser *minimiser, int choice) {
    const Contribution *contribution = &minimiser->contributions[choice];
    const Point *kept = &minimiser->search->history.trials[minimiser->result].point;
    return contribution->measured && !contribution->needed &&
           point_get(kept, minimiser->point.choices[choice].knob) != UNSET;
}

typedef enum { DROP_INERT, DROP_UNNEEDED, DROP_ONE } Dropping;

static bool should_drop(const Minimiser *minimiser, Dropping dropping, int one, int choice) {
    if (!is_unneeded(minimiser, choice))
        return false;
    if (dropping == DROP_ONE)
        return choice == one;
    return dropping == DROP_UNNEEDED || minimiser->contributions[choice].inert;
}

// Leaves some unneeded choices out of the result, unless that costs something against the whole
// point.
static bool try_without(Minimiser *minimiser, int worker, Dropping dropping, int one,
                        Error *error) {
    Point subset = minimiser->search->history.trials[minimiser->result].point;
    int before = subset.count;
    for (int i = 0; i < minimiser->point.count; i++)
        if (should_drop(minimiser, dropping, one, i))
            point_set(&subset, minimiser->point.choices[i].knob, UNSET);
    if (subset.count == before)
        return true;
    Contribution lost;
    if (!measure_contribution(minimiser, worker, &subset, &lost, error))
        return false;
    if (lost.needed) {
        if (dropping == DROP_ONE)
            minimiser->contributions[one] = lost;
        return true;
    }
    if (!search_build(minimiser->search, lost.without, error))
        return false;
    minimiser->result = lost.without;
    return true;
}

// Inert choices go first: that takes no race, and is something to fall back on if time runs out.
static bool drop_unneeded(void *context, int worker, Error *error) {
    Minimiser *minimiser = context;
    if (!try_without(minimiser, worker, DROP_INERT, 0, error))
        return false;
    if (!try_without(minimiser, worker, DROP_UNNEEDED, 0, error))
        return false;
    for (int i = 0; i < minimiser->point.count; i++)
        if (!try_without(minimiser, worker, DROP_ONE, minimiser->order[i], error))
            return false;
    return true;
}

// A decision on memory goes first, since a useless one still costs memory. Major knobs go last:
// they are the likeliest to be needed, and the most expensive to leave out.
typedef enum { RANK_MEMORY, RANK_MINOR, RANK_MAJOR, RANK_COUNT } Rank;

static Rank rank_of(const Knob *knob) {
    if (knob->affects_memory)
        return RANK_MEMORY;
    return knob->is_base ? RANK_MAJOR : RANK_MINOR;
}

static void order_choices(Minimiser *minimiser) {
    const Knob *knobs = minimiser->search->subject->space->knobs;
    int count = 0;
    for (Rank rank = 0; rank < RANK_COUNT; rank++)
        for (int i = 0; i < minimiser->point.count; i++)
            if (rank_of(&knobs[minimiser->point.choices[i].knob]) == rank)
                minimiser->order[count++] = i;
}

// Returns the gain that a knob contributes, or 0 if it is unknown or comes from keeping a limit.
static double contribution_of(const Minimiser *minimiser, int knob) {
    for (int i = 0; i < minimiser->point.count; i++) {
        const Contribution *contribution = &minimiser->contributions[i];
        if (minimiser->point.choices[i].knob == knob && contribution->measured &&
            contribution->log_gain < log(PENALTY) / 2)
            return exp(contribution->log_gain);
    }
    return 0;
}

static bool run_until(double deadline, int workers, Work *work, Minimiser *minimiser,
                      Error *error) {
    cancel_at(deadline);
    bool done = workers_run(workers, work, minimiser, error);
    cancel_at(INFINITY);
    return done || error->kind == ERROR_DEADLINE;
}

bool minimise_trial(Search *search, int trial, Minimised *minimised, Error *error) {
    Minimiser minimiser = {.search = search,
                           .trial = trial,
                           .point = search->history.trials[trial].point,
                           .result = trial};
    order_choices(&minimiser);
    double end = search_confirmation_start(search, trial);
    // Even with little time the first step gets half, since the second depends on its results.
    double joint_seconds = fmin(JOINT_TRIALS * search->trial_seconds, (end - clock_now()) / 2);
    if (!run_until(end - joint_seconds, search->options.workers, measure_each, &minimiser, error))
        return false;
    if (!run_until(end, 1, drop_unneeded, &minimiser, error))
        return false;
    *minimised = (Minimised){.trial = minimiser.result};
    const Point *kept = &search->history.trials[minimiser.result].point;
    for (int i = 0; i < kept->count; i++)
        minimised->contributions[i] = contribution_of(&minimiser, kept->choices[i].knob);
    return true;
}
