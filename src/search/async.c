#include "search/async.h"

#include "search/candidate.h"
#include "search/race.h"
#include "util/cancel.h"

#include <stdlib.h>

// A task lists this many of the latest binaries. Older ones seldom come again.
enum { MOST_SEEN = 512 };

int executor_load(int workers) {
    return workers + 1 + workers / 4;
}

static int list_seen_binaries(const History *history, int trial, Hash seen[MOST_SEEN]) {
    int count = 0;
    for (int i = history->count - 1; i >= 0 && count < MOST_SEEN; i--) {
        Hash binary = history->trials[i].built.binary;
        if (i != trial && index_get(&history->by_binary, binary) == i)
            seen[count++] = binary;
    }
    return count;
}

// Sends the trial's next race to the executor.
static bool send_race(Search *search, int trial, Error *error) {
    const History *history = &search->history;
    bool first = history->trials[trial].state == TRIAL_PENDING;
    int opponent = first ? search_first_opponent(search, trial) : history->incumbent;
    if (opponent == trial)
        return true;
    Hash seen[MOST_SEEN];
    RaceTask task = {.points = {history->trials[opponent].point, history->trials[trial].point},
                     .noise = search->noise,
                     .attributed = search_is_attributed(search, (const int[]){opponent, trial}),
                     .seen = seen};
    if (first)
        task.seen_count = list_seen_binaries(history, trial, seen);
    const Executor *executor = search->options.executor;
    return executor->send(executor->self, &task, error);
}

// Sets `again` if the trial needs another race.
static bool score_result(Search *search, const int trials[2], const RaceResult *result, bool *again,
                         Error *error) {
    const Trial *opponent = &search->history.trials[trials[SIDE_A]];
    Trial *trial = &search->history.trials[trials[SIDE_B]];
    const Comparison *comparison = &result->verdict;
    if (result->built[SIDE_B].failed)
        return search_reject(search, trials[SIDE_B], REJECTED_BUILD, error);
    if (result->built[SIDE_A].failed) {
        *again = true;
        return search_reject(search, trials[SIDE_A], REJECTED_BUILD, error);
    }
    bool duplicate = false;
    if (trial->state == TRIAL_PENDING) {
        trial->built = result->built[SIDE_B];
        // Two machines need not make the same bytes of one point.
        if (result->built[SIDE_B].binary == result->built[SIDE_A].binary)
            trial->built.binary = opponent->built.binary;
        duplicate = !search_deduplicate(search, trials[SIDE_B]);
    }
    if (!result->raced)
        return true;
    const Hash binaries[2] = {opponent->built.binary, trial->built.binary};
    if (!search_note_race(search, binaries, comparison, &result->timings, error))
        return false;
    if (duplicate)
        return true;
    if (comparison->fault.rejection) {
        *again = comparison->faulty == SIDE_A;
        return search_reject(search, trials[comparison->faulty], comparison->fault.rejection,
                             error);
    }
    *again = search_score(search, trials, comparison, result->won);
    return true;
}

static bool apply_result(Search *search, const int trials[2], const RaceResult *result, bool *again,
                         Error *error) {
    search->building += result->seconds - result->verdict.seconds;
    if (!score_result(search, trials, result, again, error))
        return false;
    return search_finish(search, trials[SIDE_B], result->seconds, error);
}

// A result comes again if the last run was killed before it could acknowledge it. So the result's
// ID goes into the store in one transaction with all that the result changes.
static bool apply_result_once(Search *search, const int trials[2], const RaceResult *result,
                              bool *again, Error *error) {
    Store *store = search->options.store;
    if (!store)
        return apply_result(search, trials, result, again, error);
    char *name = text_format("report " HASH_FORMAT, result->id);
    Strings marks = {0};
    bool done = store_begin(store, error);
    if (done)
        done = store_get_list(store, name, &marks, error);
    if (done && !marks.count) {
        strings_add(&marks, "taken");
        done = apply_result(search, trials, result, again, error);
        if (done)
            done = store_put_list(store, name, &marks, error);
    }
    strings_release(&marks);
    free(name);
    return store_end(store, done, error);
}

static bool take_result(Search *search, const RaceResult *result, Error *error) {
    History *history = &search->history;
    int trials[2] = {history_find(history, &result->points[SIDE_A]),
                     history_find(history, &result->points[SIDE_B])};
    if (trials[SIDE_A] < 0)
        return true;
    if (trials[SIDE_B] < 0) {
        trials[SIDE_B] = history_add(history, &result->points[SIDE_B], trials[SIDE_A]);
        search->proposed++;
    }
    TrialState state = history->trials[trials[SIDE_B]].state;
    if (state == TRIAL_REJECTED || state == TRIAL_DUPLICATE)
        return true;
    bool again = result->kind == RACE_RESULT_UNFINISHED;
    if (!again && !apply_result_once(search, trials, result, &again, error))
        return false;
    if (again)
        return send_race(search, trials[SIDE_B], error);
    return true;
}

static bool receive_result(Search *search, bool wait, RaceResult *result, Error *error) {
    const Executor *executor = search->options.executor;
    if (!executor->receive(executor->self, wait, result, error))
        return false;
    if (result->kind == RACE_RESULT_NONE || result->kind == RACE_RESULT_IDLE)
        return true;
    if (!take_result(search, result, error))
        return false;
    if (executor->settle)
        executor->settle(executor->self);
    return true;
}

bool search_run_async(Search *search, Error *error) {
    const Executor *executor = search->options.executor;
    for (;;) {
        int trial = executor->has_room(executor->self) ? search_next(search) : -1;
        if (!cancel_check(error))
            return false;
        if (trial >= 0 && !send_race(search, trial, error))
            return false;
        RaceResult result = {0};
        bool received = receive_result(search, trial < 0, &result, error);
        free(result.timings.items);
        if (!received)
            return false;
        if (result.kind == RACE_RESULT_IDLE && trial < 0)
            return true;
    }
}
