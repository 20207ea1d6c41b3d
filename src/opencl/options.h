// What a user asks of a tuning of OpenCL kernels, and its result.
#pragma once

#include "offload/trace/trace.h"
#include "opencl/subject.h"
#include "workload/written_files.h"

typedef struct {
    Workloads workloads; // the application, as one command
    const char *device;  // --device, or NULL for the application's own
    const char *recipe;  // the recipe's folder
    const char *results; // for a T1 problem: the T4 file to write, or NULL
    const char *root, *scratch;
    double started, budget;
    bool bounded;         // the user has named a budget or a number of evals
    SearchOptions search; // its evals are for each kernel
} ClOptions;

// The result for one kind of launch on one device.
typedef struct {
    char *kernel, *launch, *device;
    double share;      // of the application's time on devices
    char *obstacle;    // why it was left alone, or NULL
    char *restriction; // what could not be tried and why, or NULL
    Interval interval; // on replayed launches; all 0 unless a variant has won
    Strings decisions;
    Rounds shown;
    SearchSummary search; // its times count from the start of this search
    double *device_gains; // the winner's gain on each device, or 0 where it fails; may be NULL
} KernelResult;

// One run of an application, by where its time goes. Starts as {0}.
typedef struct {
    Trace trace;
    double seconds; // 0 if there has been no run
} CallTrace;

// The measurement that shows a gain.
typedef enum { BASIS_NONE, BASIS_APPLICATION, BASIS_KERNELS, BASIS_REPLAY } Basis;

// Starts as {0}.
typedef struct {
    Basis basis;
    Interval application, kernels, replay; // each is all 0 if it was not measured
    Rounds shown;                          // of the whole application
    Compared compared;                     // in the application's runs
    char detail[1024];                     // why the winners were not kept, or ""
    KernelResult *items;
    int count;
    int others; // kinds of launch that are too small, or too many, to tune
    double others_share;
    bool is_cut_short; // a larger budget would have tuned some of them
    CallTrace calls;   // of the application as it is
    Strings devices;   // those that --device has named
    char *results;     // the T4 file that was written, or NULL
} ClResult;

// Lists the devices that --device names, or none if it is absent. `chosen` has room for all
// devices.
bool cl_options_devices(const ClOptions *options, const Devices *devices, const Device **chosen,
                        int *count, Error *error);

// Fills in a kernel's result from its search, which has ended.
void kernel_result_fill(KernelResult *result, const KernelSubject *kernel);

// Returns the gain on the result's basis, or 1 if it has none.
Interval cl_result_interval(const ClResult *result);

// Returns the sum over the searches of all kernels.
SearchStats cl_result_search_stats(const ClResult *result);

void cl_result_release(ClResult *result);
