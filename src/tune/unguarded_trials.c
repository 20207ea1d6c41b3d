#include "tune/unguarded_trials.h"

#include "util/progress.h"

// The latest winners may be of another program, or have a knob that is no longer offered.
enum { MOST_POINTS = 100 };

bool unguarded_trials_resume(Tuning *tuning, Error *error) {
    Store *store = tuning->baseline.project->store;
    if (!store_mark_guarded(store, tuning->identity, error))
        return false;
    // A tuning that had ended has left its best candidate as the recipe.
    if (tuning->previous.own)
        return true;

    Strings winners = {0};
    if (!store_get_unguarded_winners(store, MOST_POINTS, &winners, error))
        return false;
    for (int i = 0; i < winners.count && !tuning->unguarded_winner.count; i++) {
        Point point;
        if (point_parse(&tuning->build_space.space, winners.items[i], &point))
            tuning->unguarded_winner = point;
    }
    strings_release(&winners);
    if (tuning->unguarded_winner.count)
        progress_note("resuming from the best candidate of an earlier release");
    return true;
}
