// Finds where a program spends its time, by having the kernel interrupt it on its CPU clock.
//
// That needs no hardware counters, but many kernels allow it only to root, and it needs a program
// that is not stripped.
#pragma once

#include "workload/runner.h"

// Set to "off" to do without, even where it works.
#define SAMPLING_VARIABLE "HONECC_SAMPLING"

typedef struct {
    char *symbol;
    double share; // of all samples, including those in other files
} SymbolShare;

// Starts as {0}.
typedef struct {
    SymbolShare *items; // the hottest first
    int count;
} SymbolShares;

bool sampler_works(void);

// Runs each workload once, and finds the functions of the executable's files in which samples fell.
// It finds none if sampling does not work, or if the executable misbehaves.
bool sampler_run(const Runner *runner, const Executable *executable, SymbolShares *shares,
                 Error *error);

// Runs one pair by the paired method, and puts into `pair` each side's share of samples in each of
// `functions`. The shares stay 0 if sampling does not work.
bool sampler_pair(PairRun *pair_run, int workload, const Strings *functions, Pair *pair,
                  Error *error);

void symbol_shares_add(SymbolShares *shares, const char *symbol, double share);
void symbol_shares_sort(SymbolShares *shares);
void symbol_shares_release(SymbolShares *shares);
