// The steps of trying one candidate: build it, race it against another, and record the result.
#pragma once

#include "search/state.h"

// The functions of this first group take the lock, so the caller must not hold it.

Trial search_read_trial(Search *search, int trial);

// Builds the trial unless it is runnable, and rejects it if it does not build.
bool search_build(Search *search, int trial, Error *error);

// Races two built trials. A side that misbehaves is rejected; the baseline doing so is an error.
bool search_race(Search *search, int worker, const int trials[2], Comparison *comparison, bool *won,
                 Error *error);

bool search_reject(Search *search, int trial, Rejection rejection, Error *error);

// The functions below need the lock held, unless there is only one thread.

// Makes a first estimate of the noise by running the baseline against itself.
bool search_calibrate(Search *search, int worker, Error *error);

int search_first_opponent(const Search *search, int trial);

// Whether a race of these trials should measure the cost of each part.
bool search_is_attributed(const Search *search, const int trials[2]);

// Marks a built trial as a duplicate if its binary is known. Returns whether it still needs a race.
bool search_deduplicate(Search *search, int trial);

// Stores the pairs of a race, and updates the estimate of the noise.
bool search_note_race(Search *search, const Hash binaries[2], const Comparison *comparison,
                      const Timings *timings, Error *error);

// Scores side B after a race without a fault, and promotes it if it is the best. Returns true if it
// has won, but has yet to race the incumbent.
bool search_score(Search *search, const int trials[2], const Comparison *comparison, bool won);

// Saves a trial that took `seconds`, and updates the deadline.
bool search_finish(Search *search, int trial, double seconds, Error *error);

// Sets the time at which the search is cancelled, and updates the status line. The search ends
// earlier as the incumbent gets more expensive to minimise and to confirm.
void search_update_deadline(const Search *search);
