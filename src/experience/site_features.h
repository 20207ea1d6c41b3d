// Describes a hot function or an inner loop by its code, and by what it does at run time.
#pragma once

// Stored records list the features in this order, so a change needs a new EXPERIENCE_VERSION.
typedef enum {
    FEATURE_IS_LOOP,
    FEATURE_TIME_SHARE,    // of its function, in the program's time
    FEATURE_OWN_CODE,      // the share of the time that is in the program's own code
    FEATURE_WORK_SHARE,    // of a loop or of all inner loops, in the function's work
    FEATURE_TRIPS,         // of a loop each time that it is entered; the mean of a function's loops
    FEATURE_WORK_PER_CALL, // in instructions, for each call of a function or entry of a loop
    FEATURE_SIZE,          // in instructions, before the optimiser

    // The rest are of the optimised code. They are 0 for a loop that the optimiser has removed.
    FEATURE_HOT_SIZE, // the instructions that run at all
    FEATURE_HOT_BLOCKS,
    FEATURE_BLOCK_SIZE,

    // These are counts for each executed instruction.
    FEATURE_LOADS,
    FEATURE_STORES,
    FEATURE_FLOATS,
    FEATURE_VECTORS,
    FEATURE_MULTIPLIES,
    FEATURE_CALLS,
    FEATURE_PHIS,
    FEATURE_BRANCHES,
    FEATURE_JUMPS,
    FEATURE_SELECTS,

    // These are shares of the branches, jumps and selects, and of the loads from computed
    // addresses.
    FEATURE_BRANCH_MISSES,
    FEATURE_JUMP_MISSES,
    FEATURE_SELECT_MISSES,
    FEATURE_STRIDED,
    FEATURE_SMALL_CACHE_MISSES, // in 32 KiB
    FEATURE_LARGE_CACHE_MISSES, // in 1 MiB
    SITE_FEATURE_COUNT,
} SiteFeature;

typedef struct {
    float values[SITE_FEATURE_COUNT];
} SiteFeatures;
