// Each trial differs from its opponent in a few decisions, and their race gives the sum of those
// decisions' effects. A ridge regression divides the sums among the decisions.
#include "experience/summarise.h"

#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

enum { SWEEPS = 50 };

// The ridge acts as if each decision had this many more trials that showed no effect.
static const double noisy_ridge = 0.5, exact_ridge = 0.1;
// The log gain that stands for a trial which breaks a limit.
static const double infeasible_gain = -0.1;

typedef struct {
    int row;
    double sign;
} RegressionEntry;

typedef struct {
    char *decision;
    RegressionEntry *entries;
    int count;
    double effect;
} RegressionColumn;

typedef struct {
    RegressionColumn *columns;
    int count;
    Index by_decision;
    double *residuals; // for each trial
} Regression;

// Returns NULL for a knob that is unset or has no role.
static char *decision_of(const Space *space, Choice choice) {
    const Knob *knob = &space->knobs[choice.knob];
    if (!knob->role || choice.value == UNSET)
        return NULL;
    return text_format("%s=%s", knob->role, knob->values.items[choice.value]);
}

// Takes ownership of `decision`, which may be NULL.
static void add_entry(Regression *regression, char *decision, RegressionEntry entry) {
    if (!decision)
        return;
    Hash key = hash_text(0, decision);
    if (!regression->columns || index_get(&regression->by_decision, key) < 0) {
        index_put(&regression->by_decision, key, regression->count);
        APPEND(regression->columns, regression->count)->decision = text_copy(decision);
    }
    RegressionColumn *column = &regression->columns[index_get(&regression->by_decision, key)];
    if (column->count && column->entries[column->count - 1].row == entry.row)
        column->entries[column->count - 1].sign += entry.sign;
    else
        *APPEND(column->entries, column->count) = entry;
    free(decision);
}

static void add_trial(const Subject *subject, const History *history, int index,
                      Regression *regression) {
    const Trial *trial = &history->trials[index], *twin = history_original(history, index);
    const Trial *opponent = &history->trials[trial->opponent];
    if (twin->state != TRIAL_MEASURED ||
        (trial->opponent != BASELINE && !subject_allows(subject, opponent->gain)))
        return;
    double from = trial->opponent == BASELINE ? subject->feasibility_offset : opponent->gain;
    double gain = twin->gain - from;
    if (!subject_allows(subject, twin->gain))
        gain = infeasible_gain;
    else if (fabs(gain) > log(PENALTY) / 2)
        return;
    regression->residuals[index] = gain;

    Point change = point_change(&opponent->point, &trial->point);
    for (const Choice *choice = change.choices; choice < change.choices + change.count; choice++) {
        Choice before = {.knob = choice->knob, .value = point_get(&opponent->point, choice->knob)};
        add_entry(regression, decision_of(history->space, *choice),
                  (RegressionEntry){.row = index, .sign = 1});
        add_entry(regression, decision_of(history->space, before),
                  (RegressionEntry){.row = index, .sign = -1});
    }
}

// Takes one step of coordinate descent.
static void refit(RegressionColumn *column, double ridge, double *residuals) {
    double sum = 0, weight = ridge;
    for (const RegressionEntry *entry = column->entries; entry < column->entries + column->count;
         entry++) {
        sum += entry->sign * (residuals[entry->row] + entry->sign * column->effect);
        weight += entry->sign * entry->sign;
    }
    for (const RegressionEntry *entry = column->entries; entry < column->entries + column->count;
         entry++)
        residuals[entry->row] += entry->sign * (column->effect - sum / weight);
    column->effect = sum / weight;
}

static int by_size(const void *one, const void *other) {
    double a = fabs(((const RegressionColumn *)one)->effect),
           b = fabs(((const RegressionColumn *)other)->effect);
    return (a < b) - (a > b);
}

static void find_effects(const Subject *subject, const History *history, PastTuning *tuning) {
    Regression regression = {.residuals = memory_new((size_t)history->count, sizeof(double))};
    for (int i = BASELINE + 1; i < history->count; i++)
        add_trial(subject, history, i, &regression);
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int i = 0; i < regression.count; i++)
            refit(&regression.columns[i], subject->exact ? exact_ridge : noisy_ridge,
                  regression.residuals);
    if (regression.count)
        qsort(regression.columns, (size_t)regression.count, sizeof(RegressionColumn), by_size);

    tuning->effects = memory_new(MOST_EFFECTS, sizeof(double));
    for (int i = 0; i < regression.count; i++) {
        if (i < MOST_EFFECTS) {
            strings_add(&tuning->tried, regression.columns[i].decision);
            tuning->effects[i] = regression.columns[i].effect;
        }
        free(regression.columns[i].decision);
        free(regression.columns[i].entries);
    }
    free(regression.columns);
    free(regression.residuals);
    index_release(&regression.by_decision);
}

static void add_winner(const Space *space, const Point *point, PastTuning *tuning) {
    Strings *winner = &tuning->winners[tuning->winner_count++];
    for (int i = 0; i < point->count; i++) {
        char *decision = decision_of(space, point->choices[i]);
        if (decision)
            strings_adopt(winner, decision);
    }
    strings_sort(winner);
}

void summarise_history(const Subject *subject, const History *history, const Point *confirmed,
                       PastTuning *tuning) {
    find_effects(subject, history, tuning);
    if (!confirmed)
        return;
    add_winner(history->space, confirmed, tuning);
    int best[MOST_WINNERS], count = history_best(history, MOST_WINNERS, best);
    for (int i = 0; i < count && tuning->winner_count < MOST_WINNERS; i++) {
        const Trial *trial = &history->trials[best[i]];
        if (trial->gain > 0 && subject_allows(subject, trial->gain) &&
            !point_equal(&trial->point, confirmed))
            add_winner(history->space, &trial->point, tuning);
    }
}
