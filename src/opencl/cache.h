// The files in the cache that the layer and honecc-device share: the binaries of variants, and what
// launches cost at sizes that no tuning has measured.
#pragma once

#include "util/text.h"

// An application under `cl run` holds a read lock on this file.
#define APPLICATIONS_LOCK "kernels/applications.lock"
// The process that does dry runs holds this one, so that there is only one.
#define DRY_RUN_LOCK "kernels/dry-run.lock"

// The file of a variant starts with one of these letters. The binary follows, and then its hash; or
// else a clause that says why there is none.
enum { CACHED_BINARY = 'b', CACHED_FAILURE = 'f' };
enum { CACHED_BINARY_LIMIT = 1 << 30 };

void cache_add_binary(Buffer *content, const void *binary, size_t size);
// Returns the binary within a file's content, or NULL if it has none or is damaged.
const unsigned char *cache_find_binary(const Buffer *content, size_t *size);
// Returns the file that the builder of `binary` keeps locked. `waiter` is the thread that waits for
// the build, or 0. The caller frees the path.
char *cache_request_path(const char *binary, int waiter);

// What can run for a launch: the application's kernel, or the general variant without or with
// constants.
typedef enum { FORM_ORIGINAL, FORM_GENERAL, FORM_SPECIALISED, FORM_COUNT } KernelForm;

// A form is timed in each run until it has so many samples.
enum { ENOUGH_SAMPLES = 8 };

// Loading a variant takes about so long.
#define LOAD_NANOSECONDS 2e6

// Starts as {0}.
typedef struct {
    double nanoseconds[FORM_COUNT]; // for an item; 0 if unknown
    int samples[FORM_COUNT];        // in the application, up to ENOUGH_SAMPLES; a dry run is none
    double items;                   // of all launches in a run
    int dry_runs;
    double next_dry_run; // in seconds since 1970
} LaunchCosts;

// A file that is missing or damaged holds no costs.
LaunchCosts costs_read(const char *path);
void costs_write(const LaunchCosts *costs, const char *path);

// A sample `is_paired` if the other form is timed on the launch before or after it.
void costs_add_sample(LaunchCosts *costs, KernelForm form, double nanoseconds, bool is_paired);
// `nanoseconds` is 0 if the dry run has failed.
void costs_add_dry_run(LaunchCosts *costs, KernelForm form, double nanoseconds);

// Whether the form is faster than the original by more than noise would explain, and than its
// loading takes.
bool costs_favour(const LaunchCosts *costs, KernelForm form);
// Whether the form has failed to be so, however often the original is timed.
bool costs_rule_out(const LaunchCosts *costs, KernelForm form);
bool costs_need_dry_run(const LaunchCosts *costs, KernelForm form);
