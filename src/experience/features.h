// What a program is like: MILEPOST's kind of static features, as shares of its instructions.
#pragma once

#include "ir/features.h"

// Autophase's counts, which are MILEPOST's for LLVM, and then some kinds of instruction.
enum { TRAITS = AUTOPHASE_SIZE + 6 };

// Starts as {0}.
typedef struct {
    double whole[TRAITS]; // each instruction counts alike
    double hot[TRAITS]; // each function counts for its share of the time; all 0 if that is unknown
} ProgramFeatures;

// Each function is added, and then the sum is finished.
void program_features_add(ProgramFeatures *traits, const Features *function, double share);
void program_features_finish(ProgramFeatures *traits);
// Whether any function has been added to `whole` or `hot`.
bool program_features_exist(const double *numbers);
