// Takes the second profile, for the knob `cspgo` (optimise/cspgo.c).
//
// It counts the optimised code of the first preset: PGO, `lto=whole`, and the hot functions
// compiled apart. It holds only counts of blocks and selects, and none of the values that were
// computed.
#pragma once

#include "analysis/hot_functions.h"

// Takes the profile, or finds the one that `tuning` took before. `counts` is clang's first profile.
// `profile` stays {0} if the tuning is too short for it, if the deadline passes, or if the program
// cannot give one.
bool context_profile_take(Builder *builder, Hash tuning, const Profile *counts,
                          const HotFunctions *hot_functions, Profile *profile, Error *error);
