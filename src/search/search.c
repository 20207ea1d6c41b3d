#include "search/search.h"

#include "process/threads.h"
#include "search/async.h"
#include "search/candidate.h"
#include "search/race.h"
#include "util/cancel.h"
#include "util/progress.h"

#include <math.h>

// Races a built trial against its first opponent, and then against the incumbent for as long as the
// result leaves open which of the two is better.
static bool challenge(Search *search, int worker, int trial, Error *error) {
    for (bool again = true, first = true; again; first = false) {
        pthread_mutex_lock(&search->lock);
        int opponent = first ? search_first_opponent(search, trial) : search->history.incumbent;
        pthread_mutex_unlock(&search->lock);
        if (!search_build(search, opponent, error))
            return false;
        if (search_read_trial(search, opponent).state == TRIAL_REJECTED)
            continue;

        const int trials[2] = {opponent, trial};
        Comparison comparison;
        bool won;
        if (!search_race(search, worker, trials, &comparison, &won, error))
            return false;
        if (comparison.fault.rejection && comparison.faulty == SIDE_B)
            return true;
        if (comparison.fault.rejection)
            continue;

        pthread_mutex_lock(&search->lock);
        again = search_score(search, trials, &comparison, won);
        pthread_mutex_unlock(&search->lock);
    }
    return true;
}

static bool evaluate(Search *search, int worker, int trial, Error *error) {
    double started = clock_now();
    if (!search_build(search, trial, error))
        return false;
    pthread_mutex_lock(&search->lock);
    bool needs_race = search_deduplicate(search, trial);
    pthread_mutex_unlock(&search->lock);
    if (needs_race && !challenge(search, worker, trial, error))
        return false;
    pthread_mutex_lock(&search->lock);
    bool saved = search_finish(search, trial, clock_now() - started, error);
    pthread_mutex_unlock(&search->lock);
    return saved;
}

static bool evaluate_all(Search *search, int worker, Error *error) {
    for (;;) {
        int trial = search_next(search);
        if (trial < 0)
            return true;
        if (!cancel_check(error))
            return false;
        if (!evaluate(search, worker, trial, error))
            return false;
    }
}

// A worker that fails cancels the others.
static bool run_worker(void *context, int worker, Error *error) {
    Search *search = context;
    bool done = evaluate_all(search, worker, error);
    pthread_mutex_lock(&search->lock);
    if (!done)
        search->over = true;
    if (search->over)
        cancel_at(0);
    pthread_mutex_unlock(&search->lock);
    return done;
}

static bool calibrate(void *context, int worker, Error *error) {
    return search_calibrate(context, worker, error);
}

static bool run_trials(Search *search, Error *error) {
    // An executor's workers do not have this machine's noise, so they do not wait for calibration.
    if (search->options.executor)
        return search_run_async(search, error);
    if (!search->subject->exact && !workers_run(1, calibrate, search, error))
        return false;
    return workers_run(search->options.workers, run_worker, search, error);
}

bool search_run(Search *search, Error *error) {
    History *history = &search->history;
    if (!history_load(history, search->options.store, search->options.tuning, error))
        return false;
    if (history->resumed)
        progress_note("resuming from %d candidates measured earlier, the best about %.3f×",
                      history->resumed, search_incumbent_gain(search));
    search_update_deadline(search);
    search->noise.freedom = search->subject->exact ? 1 : 0;
    bool done = run_trials(search, error);
    cancel_at(INFINITY);
    return done || error->kind == ERROR_DEADLINE;
}
