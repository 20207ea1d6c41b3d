// The steps of a search that search.c, which works on this machine, shares with async.c, which
// works through an executor.
#pragma once

#include "search/search.h"

// A new trial, or -1 when there are to be no more.
int search_next(Search *search);

// The others want the lock held, or one thread.

int search_first_opponent(const Search *search, int trial);
bool search_is_attributed(const Search *search, const int trials[2]);

// Makes a built trial a duplicate if its binary is known. Gives true if it is still to be raced.
bool search_is_fresh(Search *search, int trial);

// Keeps a race's pairs, and learns from their noise.
bool search_note_race(Search *search, const Hash binaries[2], const Comparison *verdict,
                      const Timings *timings, Error *error);

// Takes in a sound race. Gives true if the trial has won, but has yet to race the leader.
bool search_score(Search *search, const int trials[2], const Comparison *verdict, bool won);

// Saves a trial that has taken so long.
bool search_finish(Search *search, int trial, double seconds, Error *error);

bool search_run_async(Search *search, Error *error);
