// The search loop: propose a point, build it, skip a binary already seen, race the incumbent,
// learn.
//
// Each worker runs the whole loop on its own core. The workers share the history under one lock,
// which is never held while anything is built or run. candidate.h chooses the points, race.h tries
// them, and async.h is the same loop for a cluster.
#pragma once

#include "search/state.h"

// Searches until the evals, the space or the time are used up, leaving time to minimise and confirm
// a winner. The best trial is then `history.incumbent`.
bool search_run(Search *search, Error *error);
