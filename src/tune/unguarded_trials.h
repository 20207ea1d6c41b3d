// Resumes a tuning that a release without the guards has stored.
//
// The same decisions now give other code, so that tuning's measurements no longer hold. Its best
// candidate is built and measured again, before any other.
#pragma once

#include "tune/internal.h"

// Marks this tuning in the store as guarded, and looks for that candidate.
bool unguarded_trials_resume(Tuning *tuning, Error *error);
