// What follows a search whose winner needs no more than a fresh measurement: a kernel's, and that
// of offload clauses. A build's winner has to be shipped as well (tune/finalist.c).
#pragma once

#include "search/search.h"

// Checks a finalist, and measures it against the baseline. `self` is the subject's. One that is
// unsound gets a verdict with a fault.
typedef bool Confirm(void *self, const Built *finalist, Comparison *verdict, Error *error);

// Strips the incumbent and confirms it, and goes on to the next best only if it is unsound.
// `winner` is BASELINE, with a verdict of all 0, unless a gain has been shown that slows no
// workload.
bool confirmation_run(Search *search, Confirm *confirm, int *winner, Comparison *verdict,
                      Error *error);

// Tells the user of a finalist whose gain has not been confirmed.
void confirmation_note_unconfirmed(double gain, double low, double high);
