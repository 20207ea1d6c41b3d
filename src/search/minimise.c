#include "search/minimise.h"

#include "process/threads.h"
#include "util/cancel.h"

#include <math.h>

// A log gain below this is not worth a line in a recipe, unless a race proves it.
static const double negligible = 0.004;

typedef struct {
    bool measured;
    bool needed;
    bool inert;  // the binary is the same without it
    double buys; // log gain
    int without; // the trial that lacks it
} Worth;

typedef struct {
    Search *search;
    int trial;
    Point point;
    int order[MOST_CHOICES]; // of the choices
    int taken;
    Worth worths[MOST_CHOICES];
    int result;
} Strip;

static int trial_of(Search *search, Point point) {
    subject_normalise(search->subject, &point);
    pthread_mutex_lock(&search->lock);
    int trial = history_find(&search->history, &point);
    if (trial < 0) {
        trial = history_add(&search->history, &point, search->history.incumbent);
        search->history.trials[trial].aside = true;
    }
    pthread_mutex_unlock(&search->lock);
    return trial;
}

// Judges by the history where that is enough: a binary already seen is not run again.
static bool recall(const Strip *strip, int lesser, Worth *worth) {
    History *history = &strip->search->history;
    pthread_mutex_lock(&strip->search->lock);
    const Trial *whole = &history->trials[strip->trial], *known = &history->trials[lesser];
    if (known->state != TRIAL_REJECTED && known->built.binary)
        known = &history->trials[history_claim_binary(history, lesser)];
    worth->measured = known->state == TRIAL_MEASURED || known->state == TRIAL_REJECTED;
    worth->inert = known->state == TRIAL_MEASURED && known->built.binary == whole->built.binary;
    if (known->state == TRIAL_MEASURED && !worth->inert)
        worth->buys = whole->gain - known->gain;
    worth->needed = known->state == TRIAL_REJECTED ||
                    worth->buys > (strip->search->subject->exact ? 0 : negligible);
    pthread_mutex_unlock(&strip->search->lock);
    return worth->measured;
}

// What the whole point buys over `lesser`, a part of it.
static bool weigh(const Strip *strip, int worker, const Point *lesser, Worth *worth, Error *error) {
    Search *search = strip->search;
    *worth = (Worth){.without = trial_of(search, *lesser)};
    // The subject has put the decision back: another one depends on it.
    worth->needed = worth->without == strip->trial;
    if (worth->needed || recall(strip, worth->without, worth))
        return true;
    if (!search_build(search, worth->without, error))
        return false;
    if (recall(strip, worth->without, worth))
        return true;
    // A resumed trial has not been built yet.
    if (!search_build(search, strip->trial, error))
        return false;
    pthread_mutex_lock(&search->lock);
    worth->needed = search->history.trials[strip->trial].built.failed;
    pthread_mutex_unlock(&search->lock);
    if (worth->needed)
        return true;
    Comparison verdict;
    bool won;
    if (!search_race(search, worker, (const int[]){worth->without, strip->trial}, &verdict, &won,
                     error))
        return false;
    worth->measured = true;
    worth->buys = verdict.rounds.mean;
    worth->needed = won || verdict.fault.rejection || worth->buys > 2 * negligible;
    pthread_mutex_lock(&search->lock);
    Trial *without = &search->history.trials[worth->without];
    if (!verdict.fault.rejection && without->aside) {
        without->state = TRIAL_MEASURED;
        without->slows = search->history.trials[strip->trial].slows;
        without->gain = search->history.trials[strip->trial].gain - worth->buys;
    }
    pthread_mutex_unlock(&search->lock);
    return true;
}

static bool weigh_each(void *context, int worker, Error *error) {
    Strip *strip = context;
    for (;;) {
        int turn = __atomic_fetch_add(&strip->taken, 1, __ATOMIC_RELAXED);
        if (turn >= strip->point.count)
            return true;
        int choice = strip->order[turn];
        Point lesser = strip->point;
        point_set(&lesser, strip->point.choices[choice].knob, UNSET);
        Worth worth;
        if (!weigh(strip, worker, &lesser, &worth, error))
            return false;
        strip->worths[choice] = worth;
    }
}

static bool is_idle(const Strip *strip, int choice) {
    const Worth *worth = &strip->worths[choice];
    const Point *kept = &strip->search->history.trials[strip->result].point;
    return worth->measured && !worth->needed &&
           point_get(kept, strip->point.choices[choice].knob) != UNSET;
}

typedef enum { DROP_INERT, DROP_IDLE, DROP_ONE } Dropping;

// Leaves some idle choices out of the result, unless that costs something against the whole point.
static bool try_without(Strip *strip, int worker, Dropping dropping, int one, Error *error) {
    Point lesser = strip->search->history.trials[strip->result].point;
    int before = lesser.count;
    for (int i = 0; i < strip->point.count; i++)
        if (is_idle(strip, i) &&
            (dropping == DROP_ONE ? i == one : dropping == DROP_IDLE || strip->worths[i].inert))
            point_set(&lesser, strip->point.choices[i].knob, UNSET);
    if (lesser.count == before)
        return true;
    Worth lost;
    if (!weigh(strip, worker, &lesser, &lost, error) ||
        (!lost.needed && !search_build(strip->search, lost.without, error)))
        return false;
    if (!lost.needed)
        strip->result = lost.without;
    else if (dropping == DROP_ONE)
        strip->worths[one] = lost;
    return true;
}

// The inert ones first: that takes no race, and is something to fall back on if time runs out.
static bool drop_idle(void *context, int worker, Error *error) {
    Strip *strip = context;
    bool done = try_without(strip, worker, DROP_INERT, 0, error) &&
                try_without(strip, worker, DROP_IDLE, 0, error);
    for (int i = 0; done && i < strip->point.count; i++)
        done = try_without(strip, worker, DROP_ONE, strip->order[i], error);
    return done;
}

// Major knobs last: they are the likeliest to be needed, and the most expensive to leave out.
static void arrange(Strip *strip) {
    int count = 0;
    for (int major = 0; major <= 1; major++)
        for (int i = 0; i < strip->point.count; i++)
            if (strip->search->subject->space->knobs[strip->point.choices[i].knob].major == major)
                strip->order[count++] = i;
}

static bool run_until(double deadline, int workers, Work *work, Strip *strip, Error *error) {
    cancel_at(deadline);
    bool done = workers_run(workers, work, strip, error);
    cancel_at(INFINITY);
    return done || error->kind == ERROR_DEADLINE;
}

bool minimise_trial(Search *search, int trial, Minimised *stripped, Error *error) {
    Strip strip = {.search = search,
                   .trial = trial,
                   .point = search->history.trials[trial].point,
                   .result = trial};
    arrange(&strip);
    double end = search_closing_time(search, trial);
    // With little time, nothing could be left out together unless something is first weighed alone.
    double joint_seconds = fmin(JOINT_TRIALS * search->trial_seconds, (end - clock_now()) / 2);
    if (!run_until(end - joint_seconds, search->options.workers, weigh_each, &strip, error) ||
        !run_until(end, 1, drop_idle, &strip, error))
        return false;
    *stripped = (Minimised){.trial = strip.result};
    const Point *kept = &search->history.trials[strip.result].point;
    for (int i = 0; i < kept->count; i++)
        for (int c = 0; c < strip.point.count; c++)
            if (strip.point.choices[c].knob == kept->choices[i].knob && strip.worths[c].measured &&
                strip.worths[c].buys < log(PENALTY) / 2)
                stripped->buys[i] = exp(strip.worths[c].buys);
    return true;
}
