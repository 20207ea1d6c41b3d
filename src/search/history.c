#include "search/history.h"

#include "base/memory.h"

#include <stdlib.h>

// As they stand in the store.
static const char *const state_names[] = {"pending", "measured", "duplicate", "rejected"};

void history_init(History *history, const Space *space, const Built *baseline) {
    *history = (History){.space = space};
    history_add(history, &(Point){0}, BASELINE);
    history->trials[BASELINE].built = *baseline;
    history->trials[BASELINE].state = TRIAL_MEASURED;
    history_claim_binary(history, BASELINE);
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
    Trial trial = {.point = *point, .opponent = opponent, .leader = history->leader};
    if (history->count)
        trial.change = point_change(&history->trials[opponent].point, point);
    index_put(&history->by_point, point_hash(point), history->count);
    *APPEND(history->trials, history->count) = trial;
    return history->count - 1;
}

int history_champion(const History *history, const Point *point) {
    const Trial *trials = history->trials;
    if (point_is_kin(history->space, &trials[history->leader].point, point))
        return history->leader;
    int best = -1;
    for (int i = history->count - 1; i >= 0; i--) {
        if (trials[i].state != TRIAL_MEASURED ||
            !point_is_kin(history->space, &trials[i].point, point))
            continue;
        if (trials[i].won && point_is_kin(history->space, &trials[trials[i].opponent].point, point))
            return i;
        if (best < 0 || trials[i].gain > trials[best].gain)
            best = i;
    }
    return best < 0 ? history->leader : best;
}

int history_claim_binary(History *history, int trial) {
    Hash binary = history->trials[trial].built.binary;
    if (index_get(&history->by_binary, binary) < 0)
        index_put(&history->by_binary, binary, trial);
    return index_get(&history->by_binary, binary);
}

const Trial *history_twin(const History *history, int trial) {
    const Trial *own = &history->trials[trial];
    int first =
        own->state == TRIAL_DUPLICATE ? index_get(&history->by_binary, own->built.binary) : -1;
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
        count += count < most;
    }
    return count;
}

void history_elect(History *history) {
    history->leader = BASELINE;
    for (int i = 0; i < history->count; i++)
        if (history->trials[i].state == TRIAL_MEASURED &&
            history->trials[i].reign > history->trials[history->leader].reign)
            history->leader = i;
}

void history_promote(History *history, int trial) {
    int latest = 0;
    for (int i = 0; i < history->count; i++)
        if (history->trials[i].reign > latest)
            latest = history->trials[i].reign;
    history->trials[trial].reign = latest + 1;
    history->leader = trial;
}

static bool is_candidate(const Trial *trial) {
    return !trial->aside && trial->state != TRIAL_PENDING;
}

int history_candidates(const History *history) {
    int count = 0;
    for (int i = BASELINE + 1; i < history->count; i++)
        count += is_candidate(&history->trials[i]);
    return count;
}

static void add_credit(Tally *tally, Credit more) {
    Credit *credit = tally->credits, *end = credit + tally->credit_count;
    while (credit < end && !text_equal(credit->origin, more.origin))
        credit++;
    if (credit == tally->credits + MOST_CREDITS)
        return;
    tally->credit_count += credit == end;
    *credit = (Credit){more.origin, credit->candidates + more.candidates, credit->wins + more.wins,
                       credit->gain + more.gain};
}

// Leaders that were rejected later count for nothing.
static double gain_of_former_leader(const History *history, int reign) {
    const Trial *former = &history->trials[BASELINE];
    for (const Trial *trial = history->trials; trial < history->trials + history->count; trial++)
        if (trial->state == TRIAL_MEASURED && trial->reign < reign && trial->reign > former->reign)
            former = trial;
    return former->gain;
}

Tally history_tally(const History *history) {
    Tally tally = {.resumed = history->resumed};
    for (const Trial *trial = history->trials + 1; trial < history->trials + history->count;
         trial++) {
        if (!is_candidate(trial))
            continue;
        tally.candidates++;
        tally.duplicates += trial->state == TRIAL_DUPLICATE;
        tally.rejected += trial->state == TRIAL_REJECTED;
        tally.causes[trial->rejection]++;
        bool led = trial->reign > 0 && trial->state == TRIAL_MEASURED;
        add_credit(&tally,
                   (Credit){trial->origin ? trial->origin : "resumed", 1, led,
                            led ? trial->gain - gain_of_former_leader(history, trial->reign) : 0});
    }
    return tally;
}

void tally_add(Tally *sum, const Tally *more) {
    sum->candidates += more->candidates;
    sum->duplicates += more->duplicates;
    sum->rejected += more->rejected;
    sum->resumed += more->resumed;
    for (int i = 0; i < REJECTION_COUNT; i++)
        sum->causes[i] += more->causes[i];
    for (int i = 0; i < more->credit_count; i++)
        add_credit(sum, more->credits[i]);
}

bool history_save(const History *history, int trial, Store *store, Hash tuning, Error *error) {
    const Trial *saved = &history->trials[trial];
    if (!store || saved->aside)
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
                    .edge = saved->edge,
                    .workload_gains = gains.data,
                    .won = saved->won,
                    .slows = saved->slows,
                    .reign = saved->reign,
                    .build_seconds = saved->built.seconds};
    bool stored = store_put_trial(store, tuning, &row, error);
    buffer_release(&gains);
    free(change);
    free(point);
    return stored;
}

static void take_row(void *context, const TrialRow *row) {
    History *history = context;
    Trial trial = {.built = {.binary = row->binary, .seconds = row->build_seconds},
                   .gain = row->gain,
                   .edge = row->edge,
                   .won = row->won,
                   .slows = row->slows,
                   .reign = row->reign};
    for (int i = 0; i < COUNT(state_names); i++)
        if (text_equal(row->state, state_names[i]))
            trial.state = (TrialState)i;
    if (trial.state == TRIAL_PENDING || row->rejection < 0 || row->rejection >= REJECTION_COUNT ||
        !point_parse(history->space, row->point, &trial.point) ||
        history_find(history, &trial.point) >= 0)
        return;
    trial.rejection = (Rejection)row->rejection;
    point_parse(history->space, row->change, &trial.change);
    char *at = (char *)row->workload_gains;
    for (int i = 0; i < MOST_WORKLOADS; i++)
        trial.workloads[i] = strtod(at, &at);
    int index = history_add(history, &trial.point, BASELINE);
    history->trials[index] = trial;
    if (trial.state != TRIAL_DUPLICATE && trial.rejection != REJECTED_BUILD)
        history_claim_binary(history, index);
    history->resumed++;
}

bool history_load(History *history, Store *store, Hash tuning, Error *error) {
    bool loaded = !store || store_each_trial(store, tuning, take_row, history, error);
    history_elect(history);
    return loaded;
}
