// The search for one kernel on one device, as a subject of the common loop: for a captured launch
// (space.h) and for a declared problem (opencl/t1/problem.h) alike.
#pragma once

#include "opencl/device_client.h"
#include "search/search.h"

// What there is to choose from. The empty point is the kernel as it is.
typedef struct {
    void *self;
    const Space *space;
    const Point *stock, *earlier; // as in a Subject
    int stock_count;
    bool any_group; // a variant without local memory of ours is right in groups of any size
    bool (*settle)(void *self, Point *point);
    Point (*draw)(void *self, Random *random); // may be NULL
    void (*make)(void *self, const Point *point, Variant *variant);
} KernelSetting;

typedef struct {
    Variant variant;
    int remote;
    Fault fault;
    double build_seconds;
    Sample seconds;
} KernelCandidate;

// Starts with the first two.
typedef struct {
    DeviceClient *device_client;
    KernelSetting field;
    KernelCandidate **kernel_candidates; // the original first
    int count;
    Index by_variant;
    pthread_mutex_t lock;
    Subject subject;
    Search search;
    // The outcome: BASELINE, or a trial that has passed Oclgrind and gained on fresh launches.
    int winner;
    Comparison verdict;
} KernelSubject;

// The contest must be released, whatever happens.
bool kernel_subject_run(KernelSubject *kernel_subject, SearchOptions options, Error *error);
void kernel_subject_release(KernelSubject *kernel_subject);
// NULL for a trial that has not been built in this run.
const KernelCandidate *kernel_subject_kernel_candidate(const KernelSubject *kernel_subject,
                                                       int trial);

// Measures a variant against the original on fresh launches, for about so many seconds.
bool kernel_subject_measure(DeviceClient *device_client, const Variant *variant, double seconds,
                            Comparison *verdict, Error *error);
