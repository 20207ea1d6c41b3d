#include "workload/sampler.h"

#include "measure/symbols.h"
#include "util/memory.h"
#include "util/path.h"

#include <linux/perf_event.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// Any user may lock this much for each CPU. The samples of a whole run fit, so none is read early.
enum { RING_BYTES = 512 << 10, LEAST_SAMPLES = 30 };

static const double wanted_samples = 6000, shortest_period = 7e-5;

typedef struct {
    int event;
    struct perf_event_mmap_page *page;
} Ring;

typedef struct {
    struct perf_event_header header;
    uint64_t address;
    uint32_t process, thread;
} SampleRecord;

typedef struct {
    struct perf_event_header header;
    uint32_t process, thread;
    uint64_t start, size, offset;
    char path[];
} MapRecord;

typedef struct {
    struct perf_event_header header;
    uint32_t process, parent;
} ForkRecord;

typedef struct {
    Ring *rings;
    int ring_count;
    const ForkRecord **forks;
    int fork_count;
    const SampleRecord **samples;
    const MapRecord **maps;
    int sample_count, map_count;
} Records;

// The event follows this thread's future children. The kernel gives such an event a ring only for
// one CPU at a time.
static int open_event(int cpu, double period) {
    struct perf_event_attr wanted = {.type = PERF_TYPE_SOFTWARE,
                                     .size = sizeof wanted,
                                     .config = PERF_COUNT_SW_CPU_CLOCK,
                                     .sample_period = (uint64_t)(period * 1e9),
                                     .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID,
                                     .inherit = 1,
                                     .exclude_kernel = 1,
                                     .exclude_hv = 1,
                                     .mmap = 1,
                                     .task = 1};
    if (text_equal(getenv(SAMPLING_VARIABLE), "off"))
        return -1;
    return (int)syscall(SYS_perf_event_open, &wanted, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool sampler_works(void) {
    int event = open_event(-1, 1);
    return event >= 0 && close(event) == 0;
}

static size_t ring_size(void) {
    return (size_t)getpagesize() + RING_BYTES;
}

// Listens on the CPUs that the runs may use: the calling thread's if they are `pinned`.
static void records_open(Records *records, double seconds, bool pinned) {
    *records = (Records){0};
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
        if (pinned && cpu != sched_getcpu())
            continue;
        int event = open_event(cpu, fmax(shortest_period, seconds / wanted_samples));
        void *page = event < 0
                         ? MAP_FAILED
                         : mmap(NULL, ring_size(), PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
        if (page != MAP_FAILED)
            *APPEND(records->rings, records->ring_count) = (Ring){event, page};
        else if (event >= 0)
            close(event);
    }
}

static void records_close(Records *records) {
    for (int i = 0; i < records->ring_count; i++) {
        munmap(records->rings[i].page, ring_size());
        close(records->rings[i].event);
    }
    free((void *)records->forks);
    free((void *)records->samples);
    free((void *)records->maps);
    free(records->rings);
}

static void read_ring(const Ring *ring, Records *records) {
    const char *data = (const char *)ring->page + getpagesize();
    uint64_t end = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t at = 0; at < end && end <= RING_BYTES;) {
        const struct perf_event_header *header = (const void *)(data + at);
        if (header->type == PERF_RECORD_SAMPLE)
            *APPEND(records->samples, records->sample_count) = (const void *)header;
        if (header->type == PERF_RECORD_MMAP)
            *APPEND(records->maps, records->map_count) = (const void *)header;
        if (header->type == PERF_RECORD_FORK)
            *APPEND(records->forks, records->fork_count) = (const void *)header;
        at += header->size ? header->size : end;
    }
}

// The records of one process and its descendants, which point into `all`.
static Records descendants(const Records *all, pid_t ancestor) {
    Index compiler_kind = {0};
    index_put(&compiler_kind, hash_number(0, (uint64_t)ancestor), 0);
    for (int i = 0; i < all->fork_count; i++)
        if (index_get(&compiler_kind, hash_number(0, all->forks[i]->parent)) >= 0)
            index_put(&compiler_kind, hash_number(0, all->forks[i]->process), 0);
    Records own = {0};
    for (int i = 0; i < all->sample_count; i++)
        if (index_get(&compiler_kind, hash_number(0, all->samples[i]->process)) >= 0)
            *APPEND(own.samples, own.sample_count) = all->samples[i];
    for (int i = 0; i < all->map_count; i++)
        if (index_get(&compiler_kind, hash_number(0, all->maps[i]->process)) >= 0)
            *APPEND(own.maps, own.map_count) = all->maps[i];
    index_release(&compiler_kind);
    return own;
}

// A forked process has no records of its own for what it has inherited, so any process's will do.
static void count_in(const Records *records, const Overlay *swap, SymbolShares *spots) {
    Symbols symbols;
    symbols_read(swap->with, &symbols);
    int *hits = memory_new((size_t)symbols.count, sizeof *hits);
    bool *placed = memory_new((size_t)records->sample_count, sizeof *placed);
    for (int m = 0; m < records->map_count; m++) {
        const MapRecord *map = records->maps[m];
        if (!text_equal(path_base(map->path), path_base(swap->path)))
            continue;
        for (int s = 0; s < records->sample_count; s++) {
            uint64_t into = records->samples[s]->address - map->start;
            int symbol =
                into < map->size && !placed[s] ? symbols_at(&symbols, map->offset + into) : -1;
            placed[s] |= symbol >= 0;
            if (symbol >= 0)
                hits[symbol]++;
        }
    }
    for (int i = 0; i < symbols.count; i++)
        if (hits[i])
            symbol_shares_add(spots, symbols.items[i].name,
                              (double)hits[i] / records->sample_count);
    free(placed);
    free(hits);
    symbols_release(&symbols);
}

static void find_spots(const Records *records, const Executable *executable, SymbolShares *spots) {
    for (int i = 0; records->sample_count >= LEAST_SAMPLES && i < executable->swap_count; i++)
        count_in(records, &executable->swaps[i], spots);
    symbol_shares_sort(spots);
}

bool sampler_run(const Runner *runner, const Executable *executable, SymbolShares *spots,
                 Error *error) {
    Records records;
    records_open(&records, runner_seconds(runner), false);
    Fault fault = {0};
    bool ran = !records.ring_count || runner_try(runner, executable, 2, &fault, error);
    for (int i = 0; ran && !fault.rejection && i < records.ring_count; i++)
        read_ring(&records.rings[i], &records);
    find_spots(&records, executable, spots);
    records_close(&records);
    return ran;
}

bool sampler_pair(PairRun *pair_run, int workload, const Strings *parts, Pair *pair, Error *error) {
    Records records;
    records_open(&records, pair_run->runner->references[workload].seconds, true);
    PairSource match = pair_run_match(pair_run);
    bool ran = match.run(match.context, workload, pair, error);
    for (int i = 0; ran && i < records.ring_count; i++)
        read_ring(&records.rings[i], &records);
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        Records own = descendants(&records, pair_run->keepers[side]);
        SymbolShares spots = {0};
        find_spots(&own, pair_run->sides[side], &spots);
        for (int i = 0; i < spots.count; i++) {
            int part = strings_find(parts, spots.items[i].symbol);
            if (part >= 0)
                pair->shares[side][part] += spots.items[i].share;
        }
        symbol_shares_release(&spots);
        records_close(&own);
    }
    records_close(&records);
    return ran;
}

void symbol_shares_add(SymbolShares *spots, const char *symbol, double share) {
    *APPEND(spots->items, spots->count) = (SymbolShare){text_copy(symbol), share};
}

static int hottest_first(const void *a, const void *b) {
    const SymbolShare *first = a, *second = b;
    return (first->share < second->share) - (first->share > second->share);
}

void symbol_shares_sort(SymbolShares *spots) {
    if (spots->count)
        qsort(spots->items, (size_t)spots->count, sizeof(SymbolShare), hottest_first);
}

void symbol_shares_release(SymbolShares *spots) {
    for (int i = 0; i < spots->count; i++)
        free(spots->items[i].symbol);
    free(spots->items);
    *spots = (SymbolShares){0};
}
