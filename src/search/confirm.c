#include "search/confirm.h"

#include "search/minimise.h"
#include "search/race.h"
#include "util/progress.h"

#include <math.h>

// An outcome allows another finalist unless a noisy test of the gain has failed. A finalist that is
// slower alone has passed that test.
static const bool allows_another[FINALIST_OUTCOME_COUNT] = {
    [FINALIST_NONE] = false,
    [FINALIST_CONFIRMED] = false,
    [FINALIST_NOT_SIGNIFICANT] = false,
    [FINALIST_SLOWS_WORKLOAD] = false,
    [FINALIST_SLOWER_ALONE] = true,
    [FINALIST_INVALID] = true,
    [FINALIST_OVER_LIMIT] = true,
    [FINALIST_NOT_SMALLER] = true,
};

static bool try_finalist(const Finalists *finalists, FinalistOutcome *outcome, Error *error) {
    *outcome = FINALIST_NONE;
    bool found = false;
    if (!finalists->prepare(finalists->self, &found, error))
        return false;
    if (!found)
        return true;
    if (!finalists->measure(finalists->self, outcome, error))
        return false;
    if (*outcome == FINALIST_CONFIRMED || !finalists->drop)
        return true;
    return finalists->drop(finalists->self, *outcome, error);
}

bool confirm_finalists(const Finalists *finalists, FinalistOutcome *outcome, Error *error) {
    *outcome = FINALIST_NONE;
    for (int i = 0; i < finalists->most; i++) {
        if (!try_finalist(finalists, outcome, error))
            return false;
        if (!allows_another[*outcome])
            break;
    }
    return true;
}

void confirm_note_not_significant(Interval interval) {
    progress_note("the best candidate was not confirmed: %.3f× (%.3f to %.3f) on fresh runs",
                  interval.gain, interval.low, interval.high);
}

enum { MOST_INCUMBENTS = 3 };

typedef struct {
    Search *search;
    MeasureFinalist *measure;
    int incumbent;
    int trial; // the incumbent after minimising
    Comparison comparison;
} IncumbentFinalist;

static bool prepare_incumbent(void *self, bool *found, Error *error) {
    IncumbentFinalist *finalist = self;
    Search *search = finalist->search;
    finalist->incumbent = search->history.incumbent;
    if (finalist->incumbent == BASELINE)
        return true;
    Minimised minimised;
    if (!minimise_trial(search, finalist->incumbent, &minimised, error))
        return false;
    finalist->trial = minimised.trial;
    if (!search_build(search, finalist->trial, error))
        return false;
    *found = finalist->trial != BASELINE && search->history.trials[finalist->trial].built.runnable;
    return true;
}

static FinalistOutcome outcome_of(const Comparison *comparison) {
    if (comparison->fault.rejection)
        return FINALIST_INVALID;
    if (comparison_slowed(comparison) >= 0)
        return FINALIST_SLOWS_WORKLOAD;
    return comparison->interval.low > 1 ? FINALIST_CONFIRMED : FINALIST_NOT_SIGNIFICANT;
}

static bool measure_incumbent(void *self, FinalistOutcome *outcome, Error *error) {
    IncumbentFinalist *finalist = self;
    const Search *search = finalist->search;
    const Built *built = &search->history.trials[finalist->trial].built;
    finalist->comparison = (Comparison){0};
    if (!finalist->measure(search->subject->self, built, &finalist->comparison, error))
        return false;
    *outcome = outcome_of(&finalist->comparison);
    return true;
}

static bool drop_incumbent(void *self, FinalistOutcome outcome, Error *error) {
    const IncumbentFinalist *finalist = self;
    const Comparison *comparison = &finalist->comparison;
    if (outcome == FINALIST_INVALID) {
        progress_note("dropping the best candidate: %s", comparison->fault.detail);
        return search_reject(finalist->search, finalist->incumbent, comparison->fault.rejection,
                             error);
    }
    if (outcome == FINALIST_SLOWS_WORKLOAD) {
        int slowed = comparison_slowed(comparison);
        progress_note("dropping the best candidate: it slows workload %d to %.3f×", slowed + 1,
                      exp(comparison->workloads[slowed].mean));
    } else if (comparison->interval.gain > 0) {
        confirm_note_not_significant(comparison->interval);
    }
    return true;
}

bool confirm_incumbent(Search *search, MeasureFinalist *measure, int *winner,
                       Comparison *comparison, Error *error) {
    *winner = BASELINE;
    *comparison = (Comparison){0};
    IncumbentFinalist finalist = {.search = search, .measure = measure};
    Finalists finalists = {.self = &finalist,
                           .most = MOST_INCUMBENTS,
                           .prepare = prepare_incumbent,
                           .measure = measure_incumbent,
                           .drop = drop_incumbent};
    FinalistOutcome outcome;
    if (!confirm_finalists(&finalists, &outcome, error))
        return false;
    if (outcome == FINALIST_CONFIRMED) {
        *winner = finalist.trial;
        *comparison = finalist.comparison;
    }
    return true;
}
