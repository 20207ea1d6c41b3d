#include "search/history.h"

#include "util/memory.h"

#include <stdlib.h>

// The store holds these names.
static const char *const state_names[] = {"pending", "measured", "duplicate", "rejected"};

void history_init(History *history, const Space *space, const Built *baseline) {
    *history = (History){.space = space};
    history_add(history, &(Point){0}, BASELINE);
    history->trials[BASELINE].built = *baseline;
    history->trials[BASELINE].state = TRIAL_MEASURED;
    history_register_binary(history, BASELINE);
}

void history_release(History *history) {
    free(history->trials);
    index_release(&history->by_point);
    index_release(&history->by_binary);
    *history = (History){0};
}

int history_find(const History *history, const Point *point) {
    return index_get(&history->by_point, point_hash(point));
}

int history_add(History *history, const Point *point, int opponent) {
    Trial trial = {.point = *point, .opponent = opponent, .incumbent = history->incumbent};
    if (history->count)
        trial.change = point_change(&history->trials[opponent].point, point);
    index_put(&history->by_point, point_hash(point), history->count);
    *APPEND(history->trials, history->count) = trial;
    return history->count - 1;
}

int history_best_in_class(const History *history, const Point *point) {
    const Trial *trials = history->trials;
    if (point_is_same_base(history->space, &trials[history->incumbent].point, point))
        return history->incumbent;
    int best = -1;
    for (int i = history->count - 1; i >= 0; i--) {
        if (trials[i].state != TRIAL_MEASURED ||
            !point_is_same_base(history->space, &trials[i].point, point))
            continue;
        if (trials[i].won &&
            point_is_same_base(history->space, &trials[trials[i].opponent].point, point))
            return i;
        if (best < 0 || trials[i].gain > trials[best].gain)
            best = i;
    }
    return best < 0 ? history->incumbent : best;
}

int history_register_binary(History *history, int trial) {
    Hash binary = history->trials[trial].built.binary;
    if (index_get(&history->by_binary, binary) < 0)
        index_put(&history->by_binary, binary, trial);
    return index_get(&history->by_binary, binary);
}

const Trial *history_original(const History *history, int trial) {
    const Trial *own = &history->trials[trial];
    if (own->state != TRIAL_DUPLICATE)
        return own;
    int first = index_get(&history->by_binary, own->built.binary);
    return first < 0 ? own : &history->trials[first];
}

int history_best(const History *history, int most, int *trials) {
    int count = 0;
    for (int trial = 0; trial < history->count; trial++) {
        if (history->trials[trial].state != TRIAL_MEASURED)
            continue;
        int place = count;
        for (; place > 0 && history->trials[trials[place - 1]].gain < history->trials[trial].gain;
             place--)
            if (place < most)
                trials[place] = trials[place - 1];
        if (place < most)
            trials[place] = trial;
        if (count < most)
            count++;
    }
    return count;
}

void history_restore_incumbent(History *history) {
    history->incumbent = BASELINE;
    for (int i = 0; i < history->count; i++)
        if (history->trials[i].state == TRIAL_MEASURED &&
            history->trials[i].incumbent_index >
                history->trials[history->incumbent].incumbent_index)
            history->incumbent = i;
}

void history_promote(History *history, int trial) {
    int latest = 0;
    for (int i = 0; i < history->count; i++)
        if (history->trials[i].incumbent_index > latest)
            latest = history->trials[i].incumbent_index;
    history->trials[trial].incumbent_index = latest + 1;
    history->incumbent = trial;
}

static bool is_candidate(const Trial *trial) {
    return !trial->is_ablation && trial->state != TRIAL_PENDING;
}

int history_candidates(const History *history) {
    int count = 0;
    for (int i = BASELINE + 1; i < history->count; i++)
        count += is_candidate(&history->trials[i]);
    return count;
}

static void add_proposer_stats(SearchStats *stats, ProposerStats more) {
    int index = 0;
    while (index < stats->proposer_count &&
           !text_equal(stats->proposers[index].origin, more.origin))
        index++;
    if (index == MOST_ORIGINS)
        return;
    if (index == stats->proposer_count)
        stats->proposer_count++;
    ProposerStats *sum = &stats->proposers[index];
    sum->origin = more.origin;
    sum->candidates += more.candidates;
    sum->wins += more.wins;
    sum->gain += more.gain;
}

// Incumbents that were rejected later are skipped.
static double gain_of_former_incumbent(const History *history, int incumbent_index) {
    const Trial *former = &history->trials[BASELINE];
    for (const Trial *trial = history->trials; trial < history->trials + history->count; trial++)
        if (trial->state == TRIAL_MEASURED && trial->incumbent_index < incumbent_index &&
            trial->incumbent_index > former->incumbent_index)
            former = trial;
    return former->gain;
}

SearchStats history_search_stats(const History *history) {
    SearchStats stats = {.resumed = history->resumed};
    for (const Trial *trial = history->trials + 1; trial < history->trials + history->count;
         trial++) {
        if (!is_candidate(trial))
            continue;
        stats.candidates++;
        stats.duplicates += trial->state == TRIAL_DUPLICATE;
        stats.rejected += trial->state == TRIAL_REJECTED;
        stats.causes[trial->rejection]++;
        ProposerStats own = {.origin = trial->origin ? trial->origin : "resumed", .candidates = 1};
        if (trial->incumbent_index > 0 && trial->state == TRIAL_MEASURED) {
            own.wins = 1;
            own.gain = trial->gain - gain_of_former_incumbent(history, trial->incumbent_index);
        }
        add_proposer_stats(&stats, own);
    }
    return stats;
}

void search_stats_add(SearchStats *sum, const SearchStats *more) {
    sum->candidates += more->candidates;
    sum->duplicates += more->duplicates;
    sum->rejected += more->rejected;
    sum->resumed += more->resumed;
    for (int i = 0; i < REJECTION_COUNT; i++)
        sum->causes[i] += more->causes[i];
    for (int i = 0; i < more->proposer_count; i++)
        add_proposer_stats(sum, more->proposers[i]);
}

bool history_save(const History *history, int trial, Store *store, Hash tuning, Error *error) {
    const Trial *saved = &history->trials[trial];
    if (!store || saved->is_ablation)
        return true;
    char *point = point_print(history->space, &saved->point);
    char *change = point_print(history->space, &saved->change);
    Buffer gains = {0};
    for (int i = 0; i < MOST_WORKLOADS; i++)
        buffer_format(&gains, "%.6g ", saved->workloads[i]);
    TrialRow row = {.point = point,
                    .change = change,
                    .binary = saved->built.binary,
                    .state = state_names[saved->state],
                    .rejection = (int)saved->rejection,
                    .gain = saved->gain,
                    .edge = saved->relative_gain,
                    .workload_gains = gains.data,
                    .won = saved->won,
                    .slows = saved->slows,
                    .incumbent_index = saved->incumbent_index,
                    .build_seconds = saved->built.seconds};
    bool stored = store_put_trial(store, tuning, &row, error);
    buffer_release(&gains);
    free(change);
    free(point);
    return stored;
}

static void resume_trial(void *context, const TrialRow *row) {
    History *history = context;
    Trial trial = {.built = {.binary = row->binary, .seconds = row->build_seconds},
                   .gain = row->gain,
                   .relative_gain = row->edge,
                   .won = row->won,
                   .slows = row->slows,
                   .incumbent_index = row->incumbent_index};
    for (int i = 0; i < COUNT(state_names); i++)
        if (text_equal(row->state, state_names[i]))
            trial.state = (TrialState)i;
    if (trial.state == TRIAL_PENDING || row->rejection < 0 || row->rejection >= REJECTION_COUNT)
        return;
    if (!point_parse(history->space, row->point, &trial.point))
        return;
    if (history_find(history, &trial.point) >= 0)
        return;
    trial.rejection = (Rejection)row->rejection;
    point_parse(history->space, row->change, &trial.change);
    char *at = (char *)row->workload_gains;
    for (int i = 0; i < MOST_WORKLOADS; i++)
        trial.workloads[i] = strtod(at, &at);
    int index = history_add(history, &trial.point, BASELINE);
    history->trials[index] = trial;
    if (trial.state != TRIAL_DUPLICATE && trial.rejection != REJECTED_BUILD)
        history_register_binary(history, index);
    history->resumed++;
}

bool history_load(History *history, Store *store, Hash tuning, Error *error) {
    bool loaded = true;
    if (store)
        loaded = store_each_trial(store, tuning, resume_trial, history, error);
    history_restore_incumbent(history);
    return loaded;
}
