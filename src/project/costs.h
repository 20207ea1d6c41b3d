// How each quantity is measured, for a build against the baseline.
#pragma once

#include "project/baseline.h"

// For a claim on the worst case. The worst of nine runs lies at the 90th percentile, on average.
enum { WORST_OF = 9 };

// The user's own build under a recipe.
typedef struct {
    const Executable *executable;
    Hash content;
    const char *recipe; // its folder
    Hash tuning;        // under which the store keeps its runs
    bool finalist;      // another may be tried in its place
} FinalBuild;

// Of the artifacts whose size counts.
ElfSize costs_elf_size(const Baseline *baseline, const Executable *executable);
double costs_bytes(ElfSize elf_size, CostKind quantity);

// For a quantity that needs runs. In a search, the worst case is that of one run of each workload.
MeasureMode costs_measure_mode(const Baseline *baseline, CostKind quantity, bool for_claim);

// The seconds that so many rounds of a claim take.
double costs_seconds(const Baseline *baseline, CostKind quantity, int rounds);

// Measures for a claim; `alone`, without pairing. Afterwards the tree holds the shipped build. It
// misbehaving is a verdict, and the baseline doing so an error.
bool costs_measure(const Baseline *baseline, const FinalBuild *shipped, CostKind quantity,
                   bool alone, StopRule stop_rule, Comparison *verdict, Error *error);

// Runs baseline_study, and finds the baseline's `usual` costs.
bool baseline_calibrate(Baseline *baseline, Error *error);

bool costs_baseline_fits(const Baseline *baseline);
