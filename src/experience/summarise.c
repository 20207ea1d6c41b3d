// Each trial differs from its opponent in a few decisions, and their race gives the sum of those
// decisions' effects. A ridge regression shares these sums out.
#include "experience/summarise.h"

#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

enum { SWEEPS = 50 };

// As if each decision had had this many more trials that showed nothing.
static const double noisy_ridge = 0.5, exact_ridge = 0.1;
// The log gain that stands for a trial which breaks a limit.
static const double forbidden = -0.1;

typedef struct {
    int row;
    double sign;
} Entry;

typedef struct {
    char *decision;
    Entry *entries;
    int count;
    double effect;
} Column;

typedef struct {
    Column *columns;
    int count;
    Index by_decision;
    double *residuals; // for each trial
} Regression;

// NULL for a knob that has no role.
static char *decision_of(const Space *space, Choice choice) {
    const Knob *knob = &space->knobs[choice.knob];
    return knob->role && choice.value != UNSET
               ? text_format("%s=%s", knob->role, knob->values.items[choice.value])
               : NULL;
}

static void add_entry(Regression *regression, char *decision, Entry entry) {
    if (!decision)
        return;
    Hash key = hash_text(0, decision);
    if (!regression->columns || index_get(&regression->by_decision, key) < 0) {
        index_put(&regression->by_decision, key, regression->count);
        APPEND(regression->columns, regression->count)->decision = text_copy(decision);
    }
    Column *column = &regression->columns[index_get(&regression->by_decision, key)];
    if (column->count && column->entries[column->count - 1].row == entry.row)
        column->entries[column->count - 1].sign += entry.sign;
    else
        *APPEND(column->entries, column->count) = entry;
    free(decision);
}

static void add_trial(const Subject *subject, const History *history, int index,
                      Regression *regression) {
    const Trial *trial = &history->trials[index], *twin = history_twin(history, index);
    const Trial *opponent = &history->trials[trial->opponent];
    if (twin->state != TRIAL_MEASURED ||
        (trial->opponent != BASELINE && !subject_allows(subject, opponent->gain)))
        return;
    double from = trial->opponent == BASELINE ? subject->head_start : opponent->gain;
    double gain = twin->gain - from;
    if (!subject_allows(subject, twin->gain))
        gain = forbidden;
    else if (fabs(gain) > log(PENALTY) / 2)
        return;
    regression->residuals[index] = gain;

    Point change = point_change(&opponent->point, &trial->point);
    for (const Choice *choice = change.choices; choice < change.choices + change.count; choice++) {
        Choice before = {choice->knob, point_get(&opponent->point, choice->knob)};
        add_entry(regression, decision_of(history->space, *choice), (Entry){index, 1});
        add_entry(regression, decision_of(history->space, before), (Entry){index, -1});
    }
}

static void refit(Column *column, double ridge, double *residuals) {
    double sum = 0, weight = ridge;
    for (const Entry *entry = column->entries; entry < column->entries + column->count; entry++) {
        sum += entry->sign * (residuals[entry->row] + entry->sign * column->effect);
        weight += entry->sign * entry->sign;
    }
    for (const Entry *entry = column->entries; entry < column->entries + column->count; entry++)
        residuals[entry->row] += entry->sign * (column->effect - sum / weight);
    column->effect = sum / weight;
}

static int by_size(const void *one, const void *other) {
    double a = fabs(((const Column *)one)->effect), b = fabs(((const Column *)other)->effect);
    return (a < b) - (a > b);
}

static void find_effects(const Subject *subject, const History *history, PastTuning *past_tuning) {
    Regression regression = {.residuals = memory_new((size_t)history->count, sizeof(double))};
    for (int i = BASELINE + 1; i < history->count; i++)
        add_trial(subject, history, i, &regression);
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int i = 0; i < regression.count; i++)
            refit(&regression.columns[i], subject->exact ? exact_ridge : noisy_ridge,
                  regression.residuals);
    if (regression.count)
        qsort(regression.columns, (size_t)regression.count, sizeof(Column), by_size);

    past_tuning->effects = memory_new(MOST_EFFECTS, sizeof(double));
    for (int i = 0; i < regression.count; i++) {
        if (i < MOST_EFFECTS) {
            strings_add(&past_tuning->tried, regression.columns[i].decision);
            past_tuning->effects[i] = regression.columns[i].effect;
        }
        free(regression.columns[i].decision);
        free(regression.columns[i].entries);
    }
    free(regression.columns);
    free(regression.residuals);
    index_release(&regression.by_decision);
}

static void add_winner(const Space *space, const Point *point, PastTuning *past_tuning) {
    Strings *winner = &past_tuning->winners[past_tuning->winner_count++];
    for (int i = 0; i < point->count; i++) {
        char *decision = decision_of(space, point->choices[i]);
        if (decision)
            strings_adopt(winner, decision);
    }
    strings_sort(winner);
}

void summarise_history(const Subject *subject, const History *history, const Point *confirmed,
                       PastTuning *past_tuning) {
    find_effects(subject, history, past_tuning);
    if (!confirmed)
        return;
    add_winner(history->space, confirmed, past_tuning);
    int best[MOST_WINNERS], count = history_best(history, MOST_WINNERS, best);
    for (int i = 0; i < count && past_tuning->winner_count < MOST_WINNERS; i++) {
        const Trial *trial = &history->trials[best[i]];
        if (trial->gain > 0 && subject_allows(subject, trial->gain) &&
            !point_equal(&trial->point, confirmed))
            add_winner(history->space, &trial->point, past_tuning);
    }
}
