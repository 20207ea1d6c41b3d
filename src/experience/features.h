// Describes a program by static features like MILEPOST's, each as a share of its instructions.
#pragma once

#include "ir/features.h"

// The features are Autophase's counts, which are MILEPOST's for LLVM, and then the counts of six
// groups of opcodes.
enum { PROGRAM_FEATURE_COUNT = AUTOPHASE_SIZE + 6 };

// Starts as {0}.
typedef struct {
    double whole[PROGRAM_FEATURE_COUNT]; // each instruction counts alike
    double hot[PROGRAM_FEATURE_COUNT]; // each function counts for its share of the time, if that is
                                       // known; else all 0
} ProgramFeatures;

// Call program_features_add for each function, with its share of the time, and then
// program_features_finish.
void program_features_add(ProgramFeatures *features, const Features *function, double share);
void program_features_finish(ProgramFeatures *features);
// Whether any function has been added to `whole` or `hot`.
bool program_features_exist(const double *numbers);
