#include "process/threads.h"
#include "search/attribution.h"
#include "search/bandit.h"
#include "search/internal.h"
#include "util/cancel.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_ATTEMPTS = 500,
    CHOOSY_ATTEMPTS = 100,
    SURE_STOCK = 2,
    LIKELY_STOCK = 8,
    MOST_SHOWN = 6
};

// Of the search's time: for the likely stock builds, for all, and for stripping.
static const double likely_stock_share = 0.25, most_stock_share = 0.06, most_stripping_share = 0.15;

// A trial is expensive if the whole search has no room for this many like it.
static const double least_trials = 24;

static const double doubted_errors = 2, least_lead = 0.01;

void search_init(Search *search, const Subject *subject, const SearchOptions *options) {
    *search = (Search){
        .subject = subject, .options = *options, .random = {options->seed}, .started = clock_now()};
    history_init(&search->history, subject->space, &subject->baseline);
    surrogate_init(&search->model, &search->history);
    pthread_mutex_init(&search->lock, NULL);
    pthread_rwlockattr_t fair;
    pthread_rwlockattr_init(&fair);
    pthread_rwlockattr_setkind_np(&fair, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&search->machine, &fair);
    pthread_rwlockattr_destroy(&fair);
}

void search_release(Search *search) {
    surrogate_release(&search->model);
    free(search->improvements.items);
    history_release(&search->history);
    pthread_mutex_destroy(&search->lock);
    pthread_rwlock_destroy(&search->machine);
}

Improvements search_improvements(const Search *search, double since) {
    Improvements copy = {0};
    for (int i = 0; i < search->improvements.count; i++) {
        Improvement *improvement = APPEND(copy.items, copy.count);
        *improvement = search->improvements.items[i];
        improvement->time -= since;
    }
    return copy;
}

static bool save(Search *search, int trial, Error *error) {
    return history_save(&search->history, trial, search->options.store, search->options.tuning,
                        error);
}

bool search_reject(Search *search, int trial, Rejection rejection, Error *error) {
    pthread_mutex_lock(&search->lock);
    search->history.trials[trial].state = TRIAL_REJECTED;
    search->history.trials[trial].rejection = rejection;
    history_elect(&search->history);
    bool saved = save(search, trial, error);
    pthread_mutex_unlock(&search->lock);
    return saved;
}

static Trial read_trial(Search *search, int trial) {
    pthread_mutex_lock(&search->lock);
    Trial copy = search->history.trials[trial];
    pthread_mutex_unlock(&search->lock);
    return copy;
}

bool search_build(Search *search, int trial, Error *error) {
    const Subject *subject = search->subject;
    Trial known = read_trial(search, trial);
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
    return !built.failed || search_reject(search, trial, REJECTED_BUILD, error);
}

typedef struct {
    const Subject *subject;
    int worker;
    void *runnables[2];
    bool parted;
} Race;

static bool run_pair(void *context, int workload, Pair *pair, Error *error) {
    const Race *race = context;
    const Subject *subject = race->subject;
    return (race->parted ? subject->run_parted_pair : subject->run_pair)(
        subject->self, race->worker, race->runnables, workload, pair, error);
}

bool search_is_attributed(const Search *search, const int trials[2]) {
    return search->subject->run_parted_pair &&
           attribution_changed(search->subject, &search->history, trials) > 1;
}

bool search_note_race(Search *search, const Hash binaries[2], const Comparison *verdict,
                      const Timings *timings, Error *error) {
    const SearchOptions *options = &search->options;
    noise_learn(&search->noise, &verdict->rounds);
    search->racing += verdict->seconds;
    return !options->store ||
           store_put_pairs(options->store, options->tuning, "race", binaries, timings, error);
}

bool search_race(Search *search, int worker, const int trials[2], Comparison *verdict, bool *won,
                 Error *error) {
    Race race = {.subject = search->subject, .worker = worker};
    Hash binaries[2];
    Timings timings = {0};
    pthread_mutex_lock(&search->lock);
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        race.runnables[side] = search->history.trials[trials[side]].built.runnable;
        binaries[side] = search->history.trials[trials[side]].built.binary;
    }
    Noise noise = search->noise;
    race.parted = search_is_attributed(search, trials);
    pthread_mutex_unlock(&search->lock);

    if (search->subject->exclusive)
        pthread_rwlock_wrlock(&search->machine);
    bool raced = compare_race(&(PairSource){run_pair, &race, search->subject->workload_count,
                                            &timings, search->subject->exact},
                              noise, verdict, won, error);
    if (search->subject->exclusive)
        pthread_rwlock_unlock(&search->machine);

    pthread_mutex_lock(&search->lock);
    raced = raced && search_note_race(search, binaries, verdict, &timings, error);
    pthread_mutex_unlock(&search->lock);
    free(timings.items);
    if (!raced || !verdict->fault.rejection)
        return raced;
    if (trials[verdict->faulty] == BASELINE)
        return compare_baseline_failed(&verdict->fault, error);
    return search_reject(search, trials[verdict->faulty], verdict->fault.rejection, error);
}

double search_closing_time(const Search *search, int trial) {
    const Subject *subject = search->subject;
    if (!subject->finalists_seconds)
        return search->options.deadline;
    return search->options.deadline -
           subject->finalists_seconds(subject->self, &search->history.trials[trial].built);
}

static double leading_gain(const Search *search) {
    return exp(search->history.trials[search->history.incumbent].gain -
               search->subject->head_start);
}

// The search ends earlier as the incumbent gets more expensive to strip and to ship.
static void review_deadline(const Search *search) {
    const History *history = &search->history;
    const Trial *incumbent = &history->trials[history->incumbent];
    double trials =
        incumbent->point.count
            ? ceil((double)incumbent->point.count / search->options.workers) + JOINT_TRIALS
            : 0;
    double stripping = fmin(trials * search->trial_seconds,
                            most_stripping_share * (search->options.deadline - search->started));
    cancel_at(search_closing_time(search, history->incumbent) - stripping);
    int candidates = history_candidates(history);
    if (subject_allows(search->subject, incumbent->gain))
        progress_standing("best so far %.2f×, %d candidates", leading_gain(search), candidates);
    else
        progress_standing("none of %d candidates within the limits", candidates);
}

// From its start until the closing would have to begin, if nothing were found.
static double search_seconds(const Search *search) {
    return search_closing_time(search, BASELINE) - search->started;
}

static bool is_new(const Search *search, Point *point) {
    return subject_normalise(search->subject, point) && history_find(&search->history, point) < 0;
}

static bool ask(Search *search, const Proposer *proposer, Point *point) {
    ProposerContext proposer_context = {search->subject, &search->history, &search->model,
                                        noise_deviation(search->noise), &search->random};
    return proposer->propose(&proposer_context, point) && is_new(search, point);
}

// Where builds are expensive, the less likely stock builds would leave no time for anything else.
static bool has_time_for_stock(const Search *search) {
    double share = search->proposed < LIKELY_STOCK ? likely_stock_share : most_stock_share;
    return search->proposed < SURE_STOCK ||
           clock_now() - search->started < share * search_seconds(search);
}

static bool is_expensive(const Search *search, double price) {
    return search->subject->price && !search->options.executor &&
           price * least_trials > search->options.workers * search_seconds(search);
}

// What goes before the bandit's choice. Gives the point's origin, or NULL if there is none.
static const char *offer(Search *search, Point *point) {
    const Subject *subject = search->subject;
    const Strategy *strategy = search->options.strategy;
    if (subject->earlier && history_find(&search->history, subject->earlier) < 0) {
        *point = *subject->earlier;
        return "earlier";
    }
    while (strategy->stock_first && search->stock_taken < subject->stock_count &&
           has_time_for_stock(search)) {
        *point = subject->stock[search->stock_taken++];
        if (is_new(search, point))
            return "stock";
    }
    for (const Proposer *proposer = strategy->proposers; proposer->propose; proposer++)
        if (random_unit(&search->random) < proposer->chance && ask(search, proposer, point))
            return proposer->name ? proposer->name : "";
    return NULL;
}

// Asks the proposers that share the budget, until one has something new. Gives its trial, or -1.
// An expensive point is taken only from a proposer that has weighed its price, unless
// `ignore_cost`.
static int gamble(Search *search, bool ignore_cost) {
    const Strategy *strategy = search->options.strategy;
    History *history = &search->history;
    bool spent[MOST_PROPOSERS] = {0};
    for (int chosen; (chosen = bandit_choose(strategy, history, spent, &search->random)) >= 0;
         spent[chosen] = true) {
        Point point;
        if (!ask(search, &strategy->proposers[chosen], &point))
            continue;
        int opponent = history_best_in_class(history, &point);
        double price =
            subject_expected_seconds(search->subject, &history->trials[opponent].point, &point);
        if (is_expensive(search, price) && !strategy->proposers[chosen].cost_aware && !ignore_cost)
            continue;
        int trial = history_add(history, &point, opponent);
        history->trials[trial].proposer = chosen;
        history->trials[trial].origin = strategy->proposers[chosen].name;
        history->trials[trial].price = price;
        return trial;
    }
    return -1;
}

int search_next(Search *search) {
    pthread_mutex_lock(&search->lock);
    int trial = -1;
    bool wanted =
        !search->over && (!search->options.evals || search->proposed < search->options.evals);
    for (int attempt = 0; wanted && trial < 0 && attempt < MOST_ATTEMPTS; attempt++) {
        Point point;
        const char *origin = offer(search, &point);
        trial = origin ? history_add(&search->history, &point, search->history.incumbent)
                       : gamble(search, attempt >= CHOOSY_ATTEMPTS);
        if (origin)
            search->history.trials[trial].origin = origin;
    }
    search->proposed += trial >= 0;
    pthread_mutex_unlock(&search->lock);
    return trial;
}

static bool slows_a_workload(const Search *search, const Trial *trial, int rounds) {
    int count = search->subject->workload_count;
    double error = noise_deviation(search->noise) * sqrt((double)count / rounds);
    for (int i = 0; count > 1 && i < count; i++)
        if (compare_is_slowdown(trial->workloads[i], error, count))
            return true;
    return false;
}

static void announce(Search *search, const Trial *former) {
    const History *history = &search->history;
    const Trial *incumbent = &history->trials[history->incumbent];
    bool allowed = subject_allows(search->subject, incumbent->gain);
    if (allowed)
        *APPEND(search->improvements.items, search->improvements.count) = (Improvement){
            clock_now(), leading_gain(search), history_candidates(history), incumbent->origin};
    if (search->options.quiet)
        return;
    Point change = point_change(&former->point, &incumbent->point);
    int unshown = change.count > MOST_SHOWN ? change.count - MOST_SHOWN : 0;
    change.count -= unshown;
    char *shown = point_describe(history->space, &change);
    char *text = unshown ? text_format("%s, and %d more", shown, unshown) : text_copy(shown);
    free(shown);
    if (allowed)
        progress_note("about %.3f× with %s", leading_gain(search), text);
    else
        progress_note("nearer to the limits with %s", text);
    free(text);
}

// Of many close calls it is the lucky that seem to gain, and each new incumbent hands its luck down
// to all that race it. So a gain counts in full only when it is far beyond its error.
static double discount(const Search *search, const Sample *rounds) {
    double doubt = doubted_errors * noise_deviation(search->noise) / sqrt(rounds->count);
    double mean = rounds->mean;
    return mean <= 0 ? mean : mean * mean * mean / (mean * mean + doubt * doubt);
}

// Whether a trial that has beaten a former incumbent is so far beyond the present one that a race
// would tell nothing new. Each change of the lead since then adds the error of two rounds.
static bool overtakes(const Search *search, const Trial *trial, const Trial *former) {
    const Trial *incumbent = &search->history.trials[search->history.incumbent];
    double error =
        noise_deviation(search->noise) *
        sqrt(1.0 / trial->rounds + abs(incumbent->incumbent_index - former->incumbent_index) / 2.0);
    return trial->gain - incumbent->gain > least_lead + doubted_errors * error;
}

bool search_score(Search *search, const int trials[2], const Comparison *verdict, bool won) {
    History *history = &search->history;
    const Trial *opponent = &history->trials[trials[SIDE_A]];
    const Trial *incumbent = &history->trials[history->incumbent];
    Trial *trial = &history->trials[trials[SIDE_B]];
    if (trial->state == TRIAL_PENDING) {
        trial->edge = verdict->rounds.mean;
        trial->won = won;
        attribution_credit(search->subject, history, trials, verdict,
                           noise_deviation(search->noise));
    }
    trial->state = TRIAL_MEASURED;
    trial->rounds = verdict->rounds.count;
    trial->gain = opponent->gain + discount(search, &verdict->rounds);
    for (int i = 0; i < search->subject->workload_count; i++)
        trial->workloads[i] = opponent->workloads[i] + verdict->workloads[i].mean;
    trial->slows = slows_a_workload(search, trial, verdict->rounds.count);
    if (!won || trial->slows)
        return false;
    // The gap to an incumbent of other kin may rest on one old race, so it is measured anew. Not so
    // if the opponent still led when the trial was proposed.
    bool recent = trial->incumbent == trials[SIDE_A];
    if (incumbent != opponent && !(recent && overtakes(search, trial, opponent)))
        return trial->gain > incumbent->gain ||
               !(recent || point_is_same_base(history->space, &incumbent->point, &trial->point));
    history_promote(history, trials[SIDE_B]);
    announce(search, incumbent);
    return false;
}

// An incumbent that has fallen while the trial was being built is not worth a race, unless the
// trial is to learn something of its parts.
int search_first_opponent(const Search *search, int trial) {
    const History *history = &search->history;
    const int pair[2] = {history->trials[trial].opponent, trial};
    const Trial *opponent = &history->trials[pair[SIDE_A]];
    if (opponent->state == TRIAL_REJECTED)
        return history->incumbent;
    if (attribution_changed(search->subject, history, pair))
        return pair[SIDE_A];
    return history->trials[trial].price > 0
               ? history_best_in_class(history, &history->trials[trial].point)
               : history->incumbent;
}

static bool challenge(Search *search, int worker, int trial, Error *error) {
    for (bool again = true, first = true; again; first = false) {
        pthread_mutex_lock(&search->lock);
        const int trials[2] = {
            first ? search_first_opponent(search, trial) : search->history.incumbent, trial};
        pthread_mutex_unlock(&search->lock);
        Comparison verdict;
        bool won;
        if (!search_build(search, trials[SIDE_A], error))
            return false;
        if (read_trial(search, trials[SIDE_A]).state == TRIAL_REJECTED)
            continue;
        if (!search_race(search, worker, trials, &verdict, &won, error))
            return false;
        if (verdict.fault.rejection && verdict.faulty == SIDE_B)
            return true;
        pthread_mutex_lock(&search->lock);
        again = verdict.fault.rejection || search_score(search, trials, &verdict, won);
        pthread_mutex_unlock(&search->lock);
    }
    return true;
}

bool search_is_fresh(Search *search, int trial) {
    History *history = &search->history;
    if (history->trials[trial].state == TRIAL_PENDING &&
        history_claim_binary(history, trial) != trial)
        history->trials[trial].state = TRIAL_DUPLICATE;
    return history->trials[trial].state == TRIAL_PENDING;
}

bool search_finish(Search *search, int trial, double seconds, Error *error) {
    search->trial_seconds += (seconds - search->trial_seconds) / fmax(1, fmin(search->proposed, 8));
    review_deadline(search);
    return save(search, trial, error);
}

static bool evaluate(Search *search, int worker, int trial, Error *error) {
    double started = clock_now();
    if (!search_build(search, trial, error))
        return false;
    pthread_mutex_lock(&search->lock);
    bool fresh = search_is_fresh(search, trial);
    pthread_mutex_unlock(&search->lock);
    if (fresh && !challenge(search, worker, trial, error))
        return false;
    pthread_mutex_lock(&search->lock);
    bool saved = search_finish(search, trial, clock_now() - started, error);
    pthread_mutex_unlock(&search->lock);
    return saved;
}

static bool calibrate(void *context, int worker, Error *error) {
    Search *search = context;
    void *baseline = search->subject->baseline.runnable;
    Race race = {search->subject, worker, {baseline, baseline}};
    return compare_calibrate(&(PairSource){run_pair, &race, search->subject->workload_count, NULL},
                             &search->noise, error);
}

static bool work(void *context, int worker, Error *error) {
    Search *search = context;
    bool going = true;
    for (int trial; going && (trial = search_next(search)) >= 0;)
        going = cancel_check(error) && evaluate(search, worker, trial, error);
    pthread_mutex_lock(&search->lock);
    search->over |= !going;
    if (search->over)
        cancel_at(0);
    pthread_mutex_unlock(&search->lock);
    return going;
}

bool search_run(Search *search, Error *error) {
    History *history = &search->history;
    if (!history_load(history, search->options.store, search->options.tuning, error))
        return false;
    if (history->resumed)
        progress_note("resuming from %d candidates measured earlier, the best about %.3f×",
                      history->resumed, leading_gain(search));
    review_deadline(search);
    search->noise.freedom = search->subject->exact;
    // This machine's noise is not that of an executor's workers, and they would all wait for it.
    bool done = search->options.executor
                    ? search_run_async(search, error)
                    : (search->subject->exact || workers_run(1, calibrate, search, error)) &&
                          workers_run(search->options.workers, work, search, error);
    cancel_at(INFINITY);
    return done || error->kind == ERROR_DEADLINE;
}
