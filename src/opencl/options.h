// What a user asks of a tuning of kernels, and what they get back.
#pragma once

#include "opencl/subject.h"
#include "workload/written_files.h"

typedef struct {
    Workloads workloads; // the application, as one command
    const char *device;  // --device, or NULL for the application's own
    const char *recipe;  // its folder
    const char *results; // for a declared problem: the T4 file, or NULL
    const char *root, *scratch;
    double started, budget;
    bool bounded;         // the user has named a budget or a number of evals
    SearchOptions search; // its evals are for each kernel
} ClOptions;

// A gain with its interval; all 0 if it was not measured.
typedef struct {
    double gain, low, high;
} ClInterval;

// One kind of launch, on one device.
typedef struct {
    char *kernel, *launch, *device;
    double share;      // of the application's time on devices
    char *obstacle;    // why it was left alone, or NULL
    ClInterval figure; // on replayed launches, if some variant has won
    Strings decisions;
    Rounds shown;
    Improvements improvements; // their times count from the start of its search
    double *elsewhere;         // its winner's gain on each device; 0 where it fails. May be NULL
} KernelResult;

typedef enum { BASIS_NONE, BASIS_APPLICATION, BASIS_KERNELS, BASIS_REPLAY } Basis;

// Starts as {0}.
typedef struct {
    Basis basis; // the measurement that shows a gain
    ClInterval application, kernels, replay;
    Rounds shown;      // of the whole application
    Compared compared; // in its runs
    char detail[1024]; // why winners were not kept, or ""
    KernelResult *items;
    int count;
    int others; // kinds of launch that are too small, or too many, to tune
    double others_share;
    Strings devices; // that were tuned for
    SearchStats search_stats;
    char *results; // the T4 file that was written, or NULL
} ClResult;

// The devices that --device names; none if it is absent. There is room for all.
bool cl_options_devices(const ClOptions *cl_options, const Devices *devices, const Device **chosen,
                        int *count, Error *error);
// Takes in a contest that has ended.
void cl_result_add(ClResult *result, const KernelSubject *kernel_subject,
                   KernelResult *kernel_result);
ClInterval cl_result_interval(const ClResult *result); // by its basis; 1 without
void cl_result_release(ClResult *result);
