// What an instrumented program counts for each hot function and inner loop. llvm/site_profile.c
// describes the blocks, site_counts.c counts their runs, and analysis/site_profile.c reads the
// sums.
#pragma once

#include <stdint.h>

// This variable names a file of SITE_TABLE_SIZE SiteCounts, to which every process adds.
#define SITE_COUNTS_VARIABLE "HONECC_SITE_COUNTS"
enum { SITE_TABLE_SIZE = 1 << 14 };

typedef enum {
    // The code of a block says how many of these each of its runs has.
    SITE_BLOCKS,
    SITE_INSTRUCTIONS,
    SITE_LOADS,
    SITE_STORES,
    SITE_FLOATS,
    SITE_VECTORS,
    SITE_MULTIPLIES, // and divisions
    SITE_CALLS,
    SITE_PHIS,
    SITE_BRANCHES, // conditional ones
    SITE_JUMPS,    // switches and indirect branches
    SITE_SELECTS,  // those with one condition
    SITE_ACCESSES, // the loads whose addresses are computed

    // These come from a simulated branch predictor, and from simulated caches.
    SITE_BRANCH_MISSES,
    SITE_JUMP_MISSES,
    SITE_SELECT_MISSES, // that the selects would have as branches
    SITE_STRIDED,       // accesses that have moved as far as they did the time before
    SITE_SMALL_CACHE_MISSES,
    SITE_LARGE_CACHE_MISSES,

    // These count each block once.
    SITE_HOT_BLOCKS,
    SITE_HOT_INSTRUCTIONS,
    SITE_COUNTS,
} SiteCount;

enum { SITE_CODE_COUNTS = SITE_BRANCH_MISSES };

typedef struct {
    uint64_t key; // see site_key in ir/site.h; 0 in an empty row
    uint64_t counts[SITE_COUNTS];
} SiteCounts;

// The latest condition of a select, or the latest address of an access.
typedef struct {
    uint64_t value;
    uint64_t last, stride;
} WatchedValue;

// The instrumenter makes this as an array, so every member must be a uint64_t.
typedef struct {
    uint64_t function, loop; // the keys of its sites; `loop` may be 0
    uint64_t counts[SITE_CODE_COUNTS];
    uint64_t was_seen;
    uint64_t outcome;       // of its branch or jump
    WatchedValue watched[]; // its selects, and then its accesses
} WatchedBlock;

// Each block lowers the countdown as it ends, and calls the function while that is negative.
extern int64_t honecc_block_countdown;
void honecc_count_block(WatchedBlock *block);
