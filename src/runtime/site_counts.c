// Counts what the hot code of an instrumented program does. It is linked only into that program.
//
// It sees the blocks in bursts, which are long enough to warm its predictor and its caches. Both
// are far simpler than a processor's. They only have to tell regular code from irregular.
#include "runtime/site_counts.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// These are in blocks.
enum { BURST = 1 << 16, PAUSE = 31 * BURST };

enum { PREDICTOR_SIZE = 1 << 16 };
enum { LINE_BYTES = 64, SMALL_CACHE_LINES = 512, LARGE_CACHE_LINES = 16384 };

int64_t honecc_block_countdown;

static SiteCounts *table;
static uint8_t predictions[PREDICTOR_SIZE];
static uint64_t history;
static uint64_t small_cache[SMALL_CACHE_LINES], large_cache[LARGE_CACHE_LINES];

// The mapping is shared, so the counts outlast any way in which the process ends.
static bool open_table(void) {
    int saved_errno = errno;
    const char *path = getenv(SITE_COUNTS_VARIABLE);
    int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file >= 0) {
        void *mapping = mmap(NULL, SITE_TABLE_SIZE * sizeof(SiteCounts), PROT_READ | PROT_WRITE,
                             MAP_SHARED, file, 0);
        table = mapping == MAP_FAILED ? NULL : mapping;
        close(file);
    }
    errno = saved_errno;
    return table != NULL;
}

// The prediction is the outcome that this place last had after the same history.
static bool is_mispredicted(const void *place, uint8_t outcome) {
    uint8_t *prediction = &predictions[((uintptr_t)place / 8 * 40503 ^ history) % PREDICTOR_SIZE];
    bool missed = *prediction != outcome;
    *prediction = outcome;
    return missed;
}

static bool is_cache_miss(uint64_t *cache, uint64_t lines, uint64_t address) {
    uint64_t line = address / LINE_BYTES;
    bool missed = cache[line % lines] != line;
    cache[line % lines] = line;
    return missed;
}

static void count_access(WatchedValue *access, uint64_t *counts) {
    uint64_t stride = access->value - access->last;
    counts[SITE_STRIDED] += stride == access->stride;
    access->stride = stride;
    access->last = access->value;
    counts[SITE_SMALL_CACHE_MISSES] += is_cache_miss(small_cache, SMALL_CACHE_LINES, access->value);
    counts[SITE_LARGE_CACHE_MISSES] += is_cache_miss(large_cache, LARGE_CACHE_LINES, access->value);
}

static void count_exit(const WatchedBlock *block, uint64_t *counts) {
    uint8_t outcome = (uint8_t)(block->outcome ^ block->outcome >> 8);
    if (block->counts[SITE_BRANCHES]) {
        counts[SITE_BRANCH_MISSES] = is_mispredicted(block, outcome);
        history = history << 1 ^ outcome;
    } else if (block->counts[SITE_JUMPS]) {
        counts[SITE_JUMP_MISSES] = is_mispredicted(block, outcome);
        history = history << 3 ^ outcome;
    }
}

static void add_to_site(uint64_t key, const uint64_t *counts) {
    for (uint64_t probe = 0; key && probe < SITE_TABLE_SIZE; probe++) {
        SiteCounts *site = &table[(key + probe) % SITE_TABLE_SIZE];
        if (site->key && site->key != key)
            continue;
        site->key = key;
        for (int i = 0; i < SITE_COUNTS; i++)
            site->counts[i] += counts[i];
        return;
    }
}

void honecc_count_block(WatchedBlock *block) {
    if (!table && !open_table()) {
        honecc_block_countdown = INT64_MAX;
        return;
    }
    if (honecc_block_countdown < -BURST)
        honecc_block_countdown = PAUSE;

    uint64_t counts[SITE_COUNTS] = {0};
    for (int i = 0; i < SITE_CODE_COUNTS; i++)
        counts[i] = block->counts[i];
    if (!block->was_seen) {
        counts[SITE_HOT_BLOCKS] = 1;
        counts[SITE_HOT_INSTRUCTIONS] = counts[SITE_INSTRUCTIONS];
    }
    block->was_seen = true;

    WatchedValue *watched = block->watched;
    for (uint64_t i = 0; i < counts[SITE_SELECTS]; i++, watched++)
        counts[SITE_SELECT_MISSES] += is_mispredicted(watched, (uint8_t)watched->value);
    for (uint64_t i = 0; i < counts[SITE_ACCESSES]; i++, watched++)
        count_access(watched, counts);
    count_exit(block, counts);

    add_to_site(block->function, counts);
    add_to_site(block->loop, counts);
}
