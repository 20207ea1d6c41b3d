// The search for one kernel on one device, as a subject of the common search loop. It serves both a
// captured launch (opencl/space.h) and a T1 problem (opencl/t1/problem.h).
#pragma once

#include "opencl/device_client.h"
#include "search/search.h"

// The space to search, and how to make a variant of each point. The empty point is the kernel as it
// is. `presets`, `earlier`, `settle` and `draw` are as in a Subject.
typedef struct {
    void *self;
    const Space *space;
    const Point *presets, *earlier;
    int preset_count, sure_presets;
    bool any_group; // unless honecc adds local memory, a variant is valid in groups of any size
    bool (*settle)(void *self, Point *point);
    Point (*draw)(void *self, Random *random); // may be NULL
    void (*make)(void *self, const Point *point, Variant *variant);
} KernelSetting;

typedef struct {
    Variant variant;
    int process; // the device process that built it, or -1
    Fault fault;
    Sample seconds; // of its launches
} KernelCandidate;

// The caller sets `client` and `setting`, and leaves the rest 0.
typedef struct {
    DeviceClient *client;
    KernelSetting setting;
    KernelCandidate **candidates; // the original first
    int count;
    Index by_variant;
    pthread_mutex_t lock;
    Subject subject;
    Search search;
    int winner; // BASELINE, or a trial that has passed Oclgrind and gained on fresh launches
    Comparison comparison; // of the winner with the original
} KernelSubject;

// Searches, and confirms a winner. The subject must be released, whatever happens.
bool kernel_subject_run(KernelSubject *kernel, SearchOptions options, Error *error);
void kernel_subject_release(KernelSubject *kernel);

// Returns NULL for a trial that has not been built in this run.
const KernelCandidate *kernel_subject_candidate(const KernelSubject *kernel, int trial);

// Measures a variant against the original on fresh launches, for about `seconds`.
bool kernel_subject_measure(DeviceClient *client, const Variant *variant, double seconds,
                            Comparison *comparison, Error *error);
