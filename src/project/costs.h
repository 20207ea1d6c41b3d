// Measures each kind of cost, for a build against the baseline.
#pragma once

#include "project/baseline.h"

// A final measurement of the worst case takes the worst of this many runs.
// The worst of nine runs lies at the 90th percentile, on average.
enum { WORST_OF = 9 };

// The user's own build under a recipe.
typedef struct {
    const Executable *executable;
    Hash content;
    const char *recipe; // its folder
    Hash tuning;        // the identity under which the store keeps its runs
    bool finalist;      // another may be tried in its place
    bool has_memory_decision;
    bool bounds_memory; // see project/peak_memory.h
} FinalBuild;

// Returns the size of the artifacts whose size counts.
ElfSize costs_elf_size(const Baseline *baseline, const Executable *executable);
double costs_bytes(ElfSize elf_size, CostKind cost_kind);

// `cost_kind` must need runs. In a search, the worst case is that of one run of each workload.
MeasureMode costs_measure_mode(const Baseline *baseline, CostKind cost_kind, bool for_claim);

// Whether the workloads are so long that the budget has no room for a search. A final measurement
// then takes only BRIEF_ROUNDS.
bool costs_are_brief(const Baseline *baseline);

// Returns the seconds that this number of rounds of a final measurement takes.
double costs_seconds(const Baseline *baseline, CostKind cost_kind, int rounds);

// Takes a final measurement; with `alone`, the two sides do not run at the same time. Afterwards
// the tree holds `build`. A fault of that build is reported in `comparison`, and one of the
// baseline is an error.
bool costs_measure(const Baseline *baseline, const FinalBuild *build, CostKind cost_kind,
                   bool alone, StopRule stop_rule, Comparison *comparison, Error *error);

// Runs baseline_study, and finds the baseline's `usual` costs.
bool baseline_calibrate(Baseline *baseline, Error *error);

bool costs_baseline_fits(const Baseline *baseline);
