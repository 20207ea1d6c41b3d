#include "workload/sampler.h"

#include "elf/function.h"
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

// Any user may lock RING_BYTES of memory for each CPU. The samples of a whole run fit, so the ring
// is read only at the end.
enum { RING_BYTES = 512 << 10, LEAST_SAMPLES = 30 };

static const double wanted_samples = 6000, shortest_period = 7e-5;

typedef struct {
    int event;
    struct perf_event_mmap_page *page;
} PerfRing;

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
    PerfRing *rings;
    int ring_count;
    const ForkRecord **forks;
    int fork_count;
    const SampleRecord **samples;
    const MapRecord **maps;
    int sample_count, map_count;
} PerfRecords;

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
    if (event < 0)
        return false;
    return close(event) == 0;
}

static size_t ring_size(void) {
    return (size_t)getpagesize() + RING_BYTES;
}

// Listens on the CPUs that the runs may use: only the calling thread's if the runs are `pinned`.
static void records_open(PerfRecords *records, double seconds, bool pinned) {
    *records = (PerfRecords){0};
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
        if (pinned && cpu != sched_getcpu())
            continue;
        int event = open_event(cpu, fmax(shortest_period, seconds / wanted_samples));
        if (event < 0)
            continue;
        void *page = mmap(NULL, ring_size(), PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
        if (page == MAP_FAILED)
            close(event);
        else
            *APPEND(records->rings, records->ring_count) = (PerfRing){.event = event, .page = page};
    }
}

static void records_close(PerfRecords *records) {
    for (int i = 0; i < records->ring_count; i++) {
        munmap(records->rings[i].page, ring_size());
        close(records->rings[i].event);
    }
    free((void *)records->forks);
    free((void *)records->samples);
    free((void *)records->maps);
    free(records->rings);
}

static void read_ring(const PerfRing *ring, PerfRecords *records) {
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

static void records_read(PerfRecords *records) {
    for (int i = 0; i < records->ring_count; i++)
        read_ring(&records->rings[i], records);
}

// Returns the records of one process and its descendants. They point into the rings of `all`.
static PerfRecords descendants(const PerfRecords *all, pid_t ancestor) {
    Index family = {0};
    index_put(&family, hash_number(0, (uint64_t)ancestor), 0);
    for (int i = 0; i < all->fork_count; i++)
        if (index_get(&family, hash_number(0, all->forks[i]->parent)) >= 0)
            index_put(&family, hash_number(0, all->forks[i]->process), 0);
    PerfRecords own = {0};
    for (int i = 0; i < all->sample_count; i++)
        if (index_get(&family, hash_number(0, all->samples[i]->process)) >= 0)
            *APPEND(own.samples, own.sample_count) = all->samples[i];
    for (int i = 0; i < all->map_count; i++)
        if (index_get(&family, hash_number(0, all->maps[i]->process)) >= 0)
            *APPEND(own.maps, own.map_count) = all->maps[i];
    index_release(&family);
    return own;
}

// A forked process has no records for the mappings that it has inherited, so a sample is looked up
// in the mappings of every process.
static void count_samples_in(const PerfRecords *records, const Overlay *swap,
                             SymbolShares *shares) {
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
            if (placed[s] || into >= map->size)
                continue;
            int symbol = symbols_at(&symbols, map->offset + into);
            if (symbol < 0)
                continue;
            placed[s] = true;
            hits[symbol]++;
        }
    }
    for (int i = 0; i < symbols.count; i++)
        if (hits[i])
            symbol_shares_add(shares, symbols.items[i].name,
                              (double)hits[i] / records->sample_count);
    free(placed);
    free(hits);
    symbols_release(&symbols);
}

static void find_shares(const PerfRecords *records, const Executable *executable,
                        SymbolShares *shares) {
    if (records->sample_count >= LEAST_SAMPLES)
        for (int i = 0; i < executable->overlay_count; i++)
            count_samples_in(records, &executable->overlays[i], shares);
    symbol_shares_sort(shares);
}

bool sampler_run(const Runner *runner, const Executable *executable, SymbolShares *shares,
                 Error *error) {
    PerfRecords records;
    records_open(&records, runner_seconds(runner), false);
    Fault fault = {0};
    bool ran = true;
    if (records.ring_count)
        ran = runner_try(runner, executable, 2, &fault, error);
    if (ran && !fault.rejection)
        records_read(&records);
    find_shares(&records, executable, shares);
    records_close(&records);
    return ran;
}

bool sampler_pair(PairRun *pair_run, int workload, const Strings *functions, Pair *pair,
                  Error *error) {
    PerfRecords records;
    records_open(&records, pair_run->runner->references[workload].seconds, true);
    PairSource source = pair_run_source(pair_run);
    bool ran = source.run(source.context, workload, pair, error);
    if (ran)
        records_read(&records);
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        PerfRecords own = descendants(&records, pair_run->sampled_processes[side]);
        SymbolShares shares = {0};
        find_shares(&own, pair_run->sides[side], &shares);
        for (int i = 0; i < shares.count; i++)
            for (int function = 0; function < functions->count; function++)
                if (function_owns_name(functions->items[function], shares.items[i].symbol))
                    pair->shares[side][function] += shares.items[i].share;
        symbol_shares_release(&shares);
        records_close(&own);
    }
    records_close(&records);
    return ran;
}

void symbol_shares_add(SymbolShares *shares, const char *symbol, double share) {
    *APPEND(shares->items, shares->count) =
        (SymbolShare){.symbol = text_copy(symbol), .share = share};
}

static int hottest_first(const void *a, const void *b) {
    const SymbolShare *first = a, *second = b;
    return (first->share < second->share) - (first->share > second->share);
}

void symbol_shares_sort(SymbolShares *shares) {
    if (shares->count)
        qsort(shares->items, (size_t)shares->count, sizeof(SymbolShare), hottest_first);
}

void symbol_shares_release(SymbolShares *shares) {
    for (int i = 0; i < shares->count; i++)
        free(shares->items[i].symbol);
    free(shares->items);
    *shares = (SymbolShares){0};
}
