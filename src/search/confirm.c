#include "search/confirm.h"

#include "search/minimise.h"
#include "util/progress.h"

#include <math.h>

enum { MOST_FINALISTS = 3 };

void confirmation_note_unconfirmed(double gain, double low, double high) {
    progress_note("the best candidate did not hold up: %.3f× (%.3f to %.3f) on fresh runs", gain,
                  low, high);
}

static bool try_incumbent(Search *search, Confirm *confirm, int *finalist, Comparison *verdict,
                          Error *error) {
    Minimised stripped;
    if (!minimise_trial(search, search->history.incumbent, &stripped, error) ||
        !search_build(search, stripped.trial, error))
        return false;
    *finalist = stripped.trial;
    const Built *built = &search->history.trials[*finalist].built;
    return *finalist == BASELINE || !built->runnable ||
           confirm(search->subject->self, built, verdict, error);
}

// Measuring others until one of them is confirmed would turn noise into a claim.
bool confirmation_run(Search *search, Confirm *confirm, int *winner, Comparison *verdict,
                      Error *error) {
    *winner = BASELINE;
    *verdict = (Comparison){0};
    for (int i = 0; i < MOST_FINALISTS && search->history.incumbent != BASELINE; i++) {
        int incumbent = search->history.incumbent, finalist;
        Comparison fresh = {0};
        if (!try_incumbent(search, confirm, &finalist, &fresh, error))
            return false;
        int slowed = comparison_slowed(&fresh);
        if (slowed >= 0) {
            progress_note("dropping the best candidate: it slows workload %d to %.3f×", slowed + 1,
                          exp(fresh.workloads[slowed].mean));
        } else if (fresh.low > 1) {
            *winner = finalist;
            *verdict = fresh;
        } else if (fresh.gain > 0) {
            confirmation_note_unconfirmed(fresh.gain, fresh.low, fresh.high);
        }
        if (!fresh.fault.rejection)
            return true;
        progress_note("dropping the best candidate: %s", fresh.fault.detail);
        if (!search_reject(search, incumbent, fresh.fault.rejection, error))
            return false;
    }
    return true;
}
