// Finds where a program spends its time, by having the kernel interrupt it on its CPU clock.
//
// That needs no hardware counters, but many kernels allow it only to root, and only a program
// that is not stripped has names for its functions.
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

// The samples that fell in one executable or library.
typedef struct {
    char *path;    // as the runs see it
    char *content; // where it can be read
    bool is_tuned; // it is one of the executable's files
    uint64_t *offsets;
    int count;
} SampledFile;

// What one run of each workload has shown. Starts as {0}.
typedef struct {
    // The kernel counts these even where sampling does not work.
    double cpu_seconds, kernel_seconds;
    long page_faults;

    int count; // of all samples, which are all outside the kernel; 0 if there are too few
    int in_other_programs; // those in processes that have none of the executable's files
    SampledFile *files;    // the others
    int file_count;
} Samples;

bool sampler_works(void);

// Runs each workload once. `samples` stays {0} if the executable misbehaves.
bool sampler_take(const Runner *runner, const Executable *executable, Samples *samples,
                  Error *error);
void samples_release(Samples *samples);

// Adds the functions of the executable's files in which samples fell.
void samples_find_functions(const Samples *samples, SymbolShares *shares);

// Takes samples, and keeps only their functions.
bool sampler_run(const Runner *runner, const Executable *executable, SymbolShares *shares,
                 Error *error);

// Runs one pair by the paired method, and puts into `pair` each side's share of samples in each of
// `functions`. The shares stay 0 if sampling does not work.
bool sampler_pair(PairRun *pair_run, int workload, const Strings *functions, Pair *pair,
                  Error *error);

void symbol_shares_add(SymbolShares *shares, const char *symbol, double share);
void symbol_shares_sort(SymbolShares *shares);
void symbol_shares_release(SymbolShares *shares);
