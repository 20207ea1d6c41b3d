// The search, when an executor does its races. One thread fills whatever room there is with new
// candidates and takes each report as it comes, so no worker waits for a slower one.
#include "search/internal.h"
#include "util/cancel.h"

#include <stdlib.h>

// Older binaries seldom come again.
enum { MOST_SEEN = 512 };

int executor_load(int workers) {
    return workers + 1 + workers / 4;
}

static bool dispatch(Search *search, int opponent, int trial, Error *error) {
    const History *history = &search->history;
    const Trial *trials = history->trials;
    Hash seen[MOST_SEEN];
    RaceTask race_task = {{trials[opponent].point, trials[trial].point},
                          search->noise,
                          search_is_attributed(search, (const int[]){opponent, trial}),
                          seen};
    for (int i = history->count - 1;
         trials[trial].state == TRIAL_PENDING && i >= 0 && race_task.seen_count < MOST_SEEN; i--)
        if (i != trial && index_get(&history->by_binary, trials[i].built.binary) == i)
            seen[race_task.seen_count++] = trials[i].built.binary;
    const Executor *executor = search->options.executor;
    return executor->send(executor->self, &race_task, error);
}

static bool challenge(Search *search, int trial, Error *error) {
    bool first = search->history.trials[trial].state == TRIAL_PENDING;
    int opponent = first ? search_first_opponent(search, trial) : search->history.incumbent;
    return opponent == trial || dispatch(search, opponent, trial, error);
}

// `again` is set if the trial needs another race.
static bool judge(Search *search, const int trials[2], const RaceResult *report, bool *again,
                  Error *error) {
    Trial *opponent = &search->history.trials[trials[SIDE_A]],
          *trial = &search->history.trials[trials[SIDE_B]];
    const Comparison *verdict = &report->verdict;
    if (report->built[SIDE_B].failed)
        return search_reject(search, trials[SIDE_B], REJECTED_BUILD, error);
    if (report->built[SIDE_A].failed) {
        *again = true;
        return search_reject(search, trials[SIDE_A], REJECTED_BUILD, error);
    }
    bool first = trial->state == TRIAL_PENDING;
    if (first)
        trial->built = report->built[SIDE_B];
    // Two machines need not make the same bytes of one point.
    if (first && report->built[SIDE_B].binary == report->built[SIDE_A].binary)
        trial->built.binary = opponent->built.binary;
    bool duplicate = first && !search_is_fresh(search, trials[SIDE_B]);
    const Hash binaries[2] = {opponent->built.binary, trial->built.binary};
    if (report->raced && !search_note_race(search, binaries, verdict, &report->timings, error))
        return false;
    if (duplicate || !report->raced)
        return true;
    if (verdict->fault.rejection) {
        *again = verdict->faulty == SIDE_A;
        return search_reject(search, trials[verdict->faulty], verdict->fault.rejection, error);
    }
    *again = search_score(search, trials, verdict, report->won);
    return true;
}

// A report's name goes into the store in one transaction with all that it changes. So one that
// comes again, because the last run was killed before it could settle it, is known.
static bool record(Search *search, const int trials[2], const RaceResult *report, bool *again,
                   Error *error) {
    Store *store = search->options.store;
    char *name = text_format("report " HASH_FORMAT, report->id);
    Strings known = {0};
    bool done = !store || (store_begin(store, error) && store_get_list(store, name, &known, error));
    if (done && !known.count) {
        strings_add(&known, "taken");
        search->building += report->seconds - report->verdict.seconds;
        done = judge(search, trials, report, again, error) &&
               search_finish(search, trials[SIDE_B], report->seconds, error) &&
               (!store || store_put_list(store, name, &known, error));
    }
    strings_release(&known);
    free(name);
    return store ? store_end(store, done, error) : done;
}

static bool take(Search *search, const RaceResult *report, Error *error) {
    History *history = &search->history;
    int trials[2] = {history_find(history, &report->points[SIDE_A]),
                     history_find(history, &report->points[SIDE_B])};
    if (trials[SIDE_A] < 0)
        return true;
    if (trials[SIDE_B] < 0) {
        trials[SIDE_B] = history_add(history, &report->points[SIDE_B], trials[SIDE_A]);
        search->proposed++;
    }
    TrialState state = history->trials[trials[SIDE_B]].state;
    if (state == TRIAL_REJECTED || state == TRIAL_DUPLICATE)
        return true;
    bool again = report->kind == RACE_RESULT_UNFINISHED;
    return (again || record(search, trials, report, &again, error)) &&
           (!again || challenge(search, trials[SIDE_B], error));
}

bool search_run_async(Search *search, Error *error) {
    const Executor *executor = search->options.executor;
    for (;;) {
        int trial = executor->has_room(executor->self) ? search_next(search) : -1;
        RaceResult report = {0};
        bool going = cancel_check(error) && (trial < 0 || challenge(search, trial, error)) &&
                     executor->receive(executor->self, trial < 0, &report, error);
        if (going && report.kind >= RACE_RESULT_UNFINISHED) {
            going = take(search, &report, error);
            if (going && executor->settle)
                executor->settle(executor->self);
        }
        free(report.timings.items);
        if (!going || (report.kind == RACE_RESULT_IDLE && trial < 0))
            return going;
    }
}
