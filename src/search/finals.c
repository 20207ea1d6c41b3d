#include "search/finals.h"

#include "base/progress.h"
#include "search/strip.h"

#include <math.h>

enum { MOST_FINALISTS = 3 };

void finals_note_unconfirmed(double gain, double low, double high) {
    progress_note("the best candidate did not hold up: %.3f× (%.3f to %.3f) on fresh runs", gain,
                  low, high);
}

static bool try_leader(Search *search, Confirm *confirm, int *finalist, Verdict *verdict,
                       Error *error) {
    Stripped stripped;
    if (!strip_trial(search, search->history.leader, &stripped, error) ||
        !search_build(search, stripped.trial, error))
        return false;
    *finalist = stripped.trial;
    const Built *built = &search->history.trials[*finalist].built;
    return *finalist == BASELINE || !built->runnable ||
           confirm(search->subject->self, built, verdict, error);
}

// Measuring others until one of them is confirmed would turn noise into a claim.
bool finals_run(Search *search, Confirm *confirm, int *winner, Verdict *verdict, Error *error) {
    *winner = BASELINE;
    *verdict = (Verdict){0};
    for (int i = 0; i < MOST_FINALISTS && search->history.leader != BASELINE; i++) {
        int leader = search->history.leader, finalist;
        Verdict fresh = {0};
        if (!try_leader(search, confirm, &finalist, &fresh, error))
            return false;
        int slowed = verdict_slowed(&fresh);
        if (slowed >= 0) {
            progress_note("dropping the best candidate: it slows workload %d to %.3f×", slowed + 1,
                          exp(fresh.workloads[slowed].mean));
        } else if (fresh.low > 1) {
            *winner = finalist;
            *verdict = fresh;
        } else if (fresh.gain > 0) {
            finals_note_unconfirmed(fresh.gain, fresh.low, fresh.high);
        }
        if (!fresh.fault.rejection)
            return true;
        progress_note("dropping the best candidate: %s", fresh.fault.detail);
        if (!search_reject(search, leader, fresh.fault.rejection, error))
            return false;
    }
    return true;
}
