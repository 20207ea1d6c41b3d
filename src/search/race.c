#include "search/race.h"

#include "search/attribution.h"
#include "util/budget.h"
#include "util/cancel.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>

// A gain within this many standard errors of zero is doubtful.
static const double doubtful_errors = 2;

// A trial overtakes the incumbent without a race only if it leads by more than this log gain.
static const double least_lead = 0.01;

static bool save_trial(Search *search, int trial, Error *error) {
    return history_save(&search->history, trial, search->options.store, search->options.tuning,
                        error);
}

bool search_reject(Search *search, int trial, Rejection rejection, Error *error) {
    pthread_mutex_lock(&search->lock);
    search->history.trials[trial].state = TRIAL_REJECTED;
    search->history.trials[trial].rejection = rejection;
    history_restore_incumbent(&search->history);
    bool saved = save_trial(search, trial, error);
    pthread_mutex_unlock(&search->lock);
    return saved;
}

Trial search_read_trial(Search *search, int trial) {
    pthread_mutex_lock(&search->lock);
    Trial copy = search->history.trials[trial];
    pthread_mutex_unlock(&search->lock);
    return copy;
}

bool search_build(Search *search, int trial, Error *error) {
    const Subject *subject = search->subject;
    Trial known = search_read_trial(search, trial);
    if (known.built.runnable)
        return true;
    Built built = {0};
    double started = clock_now();
    pthread_rwlock_rdlock(&search->machine);
    bool done = subject->build(subject->self, &known.point, &built, error);
    pthread_rwlock_unlock(&search->machine);
    if (!done)
        return false;
    pthread_mutex_lock(&search->lock);
    search->history.trials[trial].built = built;
    search->building += clock_now() - started;
    pthread_mutex_unlock(&search->lock);
    if (built.failed)
        return search_reject(search, trial, REJECTED_BUILD, error);
    return true;
}

typedef struct {
    const Subject *subject;
    int worker;
    void *runnables[2];
    bool attributed;
} LocalRace;

static bool run_pair(void *context, int workload, Pair *pair, Error *error) {
    const LocalRace *race = context;
    const Subject *subject = race->subject;
    if (race->attributed)
        return subject->run_attributed_pair(subject->self, race->worker, race->runnables, workload,
                                            pair, error);
    return subject->run_pair(subject->self, race->worker, race->runnables, workload, pair, error);
}

bool search_calibrate(Search *search, int worker, Error *error) {
    const Subject *subject = search->subject;
    void *baseline = subject->baseline.runnable;
    LocalRace race = {.subject = subject, .worker = worker, .runnables = {baseline, baseline}};
    PairSource source = {
        .run = run_pair, .context = &race, .workload_count = subject->workload_count};
    return compare_calibrate(&source, &search->noise, error);
}

bool search_is_attributed(const Search *search, const int trials[2]) {
    return search->subject->run_attributed_pair &&
           attribution_changed(search->subject, &search->history, trials) > 1;
}

bool search_note_race(Search *search, const Hash binaries[2], const Comparison *comparison,
                      const Timings *timings, Error *error) {
    const SearchOptions *options = &search->options;
    noise_learn(&search->noise, &comparison->rounds);
    search->racing += comparison->seconds;
    if (!options->store)
        return true;
    return store_put_pairs(options->store, options->tuning, "race", binaries, timings, error);
}

bool search_race(Search *search, int worker, const int trials[2], Comparison *comparison, bool *won,
                 Error *error) {
    const Subject *subject = search->subject;
    LocalRace race = {.subject = subject, .worker = worker};
    Hash binaries[2];
    pthread_mutex_lock(&search->lock);
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        race.runnables[side] = search->history.trials[trials[side]].built.runnable;
        binaries[side] = search->history.trials[trials[side]].built.binary;
    }
    Noise noise = search->noise;
    race.attributed = search_is_attributed(search, trials);
    pthread_mutex_unlock(&search->lock);

    Timings timings = {0};
    PairSource source = {.run = run_pair,
                         .context = &race,
                         .workload_count = subject->workload_count,
                         .timings = &timings,
                         .exact = subject->exact};
    if (subject->exclusive)
        pthread_rwlock_wrlock(&search->machine);
    bool raced = compare_race(&source, noise, comparison, won, error);
    if (subject->exclusive)
        pthread_rwlock_unlock(&search->machine);

    pthread_mutex_lock(&search->lock);
    if (raced)
        raced = search_note_race(search, binaries, comparison, &timings, error);
    pthread_mutex_unlock(&search->lock);
    free(timings.items);
    if (!raced || !comparison->fault.rejection)
        return raced;
    if (trials[comparison->faulty] == BASELINE)
        return compare_baseline_failed(&comparison->fault, error);
    return search_reject(search, trials[comparison->faulty], comparison->fault.rejection, error);
}

// A major decision is nearly always needed, so an expensive trial without it gets no time.
static double seconds_to_leave_out(const Search *search, const Point *point, int knob) {
    Point without = *point;
    point_set(&without, knob, UNSET);
    double seconds = subject_expected_seconds(search->subject, point, &without);
    if (!search_is_expensive(search, seconds))
        return search->trial_seconds;
    return search->history.space->knobs[knob].is_base ? 0 : seconds;
}

static double minimising_seconds(const Search *search, const Point *point) {
    double all = 0, longest = 0;
    for (int i = 0; i < point->count; i++) {
        double seconds = seconds_to_leave_out(search, point, point->choices[i].knob);
        all += seconds;
        longest = fmax(longest, seconds);
    }
    if (all <= 0)
        return 0;
    double alone = fmax(longest, all / search->options.workers);
    return fmin(alone + JOINT_TRIALS * search->trial_seconds,
                budget_shares.minimising * (search->options.deadline - search->started));
}

void search_update_deadline(const Search *search) {
    const History *history = &search->history;
    const Trial *incumbent = &history->trials[history->incumbent];
    cancel_at(search_confirmation_start(search, history->incumbent) -
              minimising_seconds(search, &incumbent->point));
    int candidates = history_candidates(history);
    if (subject_allows(search->subject, incumbent->gain))
        progress_search_status("best so far %.2f×, %d candidates", search_incumbent_gain(search),
                               candidates);
    else
        progress_search_status("none of %d candidates within the limits", candidates);
}

static bool slows_a_workload(const Search *search, const Trial *trial, int rounds) {
    int count = search->subject->workload_count;
    if (count <= 1)
        return false;
    double error = noise_deviation(search->noise) * sqrt((double)count / rounds);
    for (int i = 0; i < count; i++)
        if (compare_is_slowdown(trial->workloads[i], error, count))
            return true;
    return false;
}

static void announce_incumbent(Search *search, const Trial *former) {
    const History *history = &search->history;
    const Trial *incumbent = &history->trials[history->incumbent];
    bool allowed = subject_allows(search->subject, incumbent->gain);
    if (allowed)
        *APPEND(search->improvements.items, search->improvements.count) =
            (Improvement){.time = clock_now(),
                          .gain = search_incumbent_gain(search),
                          .candidates = history_candidates(history),
                          .origin = incumbent->origin};
    if (search->options.quiet)
        return;
    char *change = point_describe_change(history->space, &former->point, &incumbent->point);
    if (allowed)
        progress_note("about %.3f× %s", search_incumbent_gain(search), change);
    else
        progress_note("closer to the limits %s", change);
    free(change);
}

// Returns the mean log gain, shrunk towards zero if it is small beside its standard error. Each
// trial's gain builds on that of its opponent, so one lucky race would inflate all later estimates.
static double shrunk_gain(const Search *search, const Sample *rounds) {
    double mean = rounds->mean;
    if (mean <= 0)
        return mean;
    double margin = doubtful_errors * noise_deviation(search->noise) / sqrt(rounds->count);
    return mean * mean * mean / (mean * mean + margin * margin);
}

// Whether a trial that has beaten a former incumbent is so far beyond the present one that a race
// would tell nothing new. Each change of incumbent since then adds the error of two rounds.
static bool overtakes(const Search *search, const Trial *trial, const Trial *former) {
    const Trial *incumbent = &search->history.trials[search->history.incumbent];
    int changes = abs(incumbent->incumbent_index - former->incumbent_index);
    double error = noise_deviation(search->noise) * sqrt(1.0 / trial->rounds + changes / 2.0);
    return trial->gain - incumbent->gain > least_lead + doubtful_errors * error;
}

bool search_score(Search *search, const int trials[2], const Comparison *comparison, bool won) {
    History *history = &search->history;
    const Trial *opponent = &history->trials[trials[SIDE_A]];
    const Trial *incumbent = &history->trials[history->incumbent];
    Trial *trial = &history->trials[trials[SIDE_B]];
    if (trial->state == TRIAL_PENDING) {
        trial->relative_gain = comparison->rounds.mean;
        trial->won = won;
        attribution_credit(search->subject, history, trials, comparison,
                           noise_deviation(search->noise));
    }
    trial->state = TRIAL_MEASURED;
    trial->rounds = comparison->rounds.count;
    trial->gain = opponent->gain + shrunk_gain(search, &comparison->rounds);
    for (int i = 0; i < search->subject->workload_count; i++)
        trial->workloads[i] = opponent->workloads[i] + comparison->workloads[i].mean;
    trial->slows = slows_a_workload(search, trial, comparison->rounds.count);
    if (!won || trial->slows)
        return false;

    // Whether the opponent was the incumbent when the trial was proposed.
    bool recent = trial->incumbent == trials[SIDE_A];
    if (incumbent == opponent || (recent && overtakes(search, trial, opponent))) {
        history_promote(history, trials[SIDE_B]);
        announce_incumbent(search, incumbent);
        return false;
    }
    if (trial->gain > incumbent->gain)
        return true;
    // The gap to an incumbent on another base may rest on one old race, so it is measured again.
    return !recent && !point_is_same_base(history->space, &incumbent->point, &trial->point);
}

// An opponent that has been overtaken while the trial was being built is not worth a race, unless
// the race would show what the changes to single parts save.
int search_first_opponent(const Search *search, int trial) {
    const History *history = &search->history;
    const Trial *candidate = &history->trials[trial];
    if (history->trials[candidate->opponent].state == TRIAL_REJECTED)
        return history->incumbent;
    if (attribution_changed(search->subject, history, (const int[]){candidate->opponent, trial}))
        return candidate->opponent;
    bool from_bandit = candidate->expected_seconds > 0;
    return from_bandit ? history_best_in_class(history, &candidate->point) : history->incumbent;
}

bool search_deduplicate(Search *search, int trial) {
    History *history = &search->history;
    if (history->trials[trial].state != TRIAL_PENDING)
        return false;
    if (history_register_binary(history, trial) == trial)
        return true;
    history->trials[trial].state = TRIAL_DUPLICATE;
    return false;
}

bool search_finish(Search *search, int trial, double seconds, Error *error) {
    double window = fmax(1, fmin(search->proposed, 8));
    search->trial_seconds += (seconds - search->trial_seconds) / window;
    search_update_deadline(search);
    return save_trial(search, trial, error);
}
