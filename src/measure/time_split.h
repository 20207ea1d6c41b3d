// Where the time of the workloads goes, and how much of it a tuning can lower.
// analysis/time_split.h measures it.
#pragma once

#include "util/text.h"

typedef enum {
    TIME_PROGRAM,   // the code that the tuning compiles
    TIME_ALLOCATOR, // malloc and its kin
    TIME_LIBRARIES, // all other code in the program's processes
    TIME_OTHER_PROGRAMS,
    TIME_KERNEL,
    TIME_WAITING,
    TIME_PART_COUNT,
} TimePart;

enum { MOST_NAMED_LIBRARIES = 3 };

typedef struct {
    char name[96];
    double share; // of all the time
} LibraryShare;

// A plain value. {0} means that nothing is known.
typedef struct {
    bool known;
    // Without samples, all CPU time outside the kernel counts as the program's.
    bool sampled;
    double shares[TIME_PART_COUNT];               // they add up to 1
    LibraryShare libraries[MOST_NAMED_LIBRARIES]; // the largest first
    int library_count;
    double cpu_seconds;
    long page_faults;
} TimeSplit;

// Returns the part's key in JSON.
const char *time_part_key(TimePart part);

// Returns the part's name for people, such as "the allocator".
const char *time_part_label(TimePart part, bool sampled);

// Whether the part can be told from the program's own time only by samples.
bool time_part_needs_samples(TimePart part);

// Returns the share of the time that a decision on these parts can affect. Bit N of `wanted` stands
// for TimePart N. Of the kernel's time, only what the page faults can have taken counts.
double time_split_share(const TimeSplit *split, unsigned wanted);

// Returns the share of the time that no build of the program lowers.
double time_split_out_of_reach(const TimeSplit *split);

// Adds "62% your code, 8% the allocator, …", without the parts that round to 0.
void time_split_describe(const TimeSplit *split, Buffer *text);

// If most of the time is out of reach, returns a sentence that says so and one that says what to
// do. Otherwise returns NULL. The caller frees the text.
char *time_split_warning(const TimeSplit *split);
