#include "workload/sampler.h"

#include "elf/function.h"
#include "measure/symbols.h"
#include "util/memory.h"
#include "util/path.h"
#include "workload/run_limits.h"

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
enum { RING_BYTES = 512 << 10, LEAST_SAMPLES = 30, MOST_GENERATIONS = 64 };

// Sampling slows a run, so its limits are wider by this factor.
static const double sampling_slack = 2;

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
    Index parents; // of each process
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
    index_release(&records->parents);
    free((void *)records->samples);
    free((void *)records->maps);
    free(records->rings);
}

// A new thread has such a record too.
static void add_fork(const ForkRecord *fork, PerfRecords *records) {
    if (fork->process != fork->parent)
        index_put(&records->parents, hash_number(0, fork->process), (int)fork->parent);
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
            add_fork((const void *)header, records);
        at += header->size ? header->size : end;
    }
}

static void records_read(PerfRecords *records) {
    for (int i = 0; i < records->ring_count; i++)
        read_ring(&records->rings[i], records);
}

// Returns -1 for a process that is older than the records.
static pid_t parent_of(const PerfRecords *records, pid_t process) {
    return index_get(&records->parents, hash_number(0, (uint64_t)process));
}

static bool descends_from(const PerfRecords *records, pid_t process, pid_t ancestor) {
    for (int i = 0; process > 0 && i < MOST_GENERATIONS; i++) {
        process = parent_of(records, process);
        if (process == ancestor)
            return true;
    }
    return false;
}

// A forked process has no records for the mappings that it has inherited.
static const MapRecord *map_of(const PerfRecords *records, const SampleRecord *sample) {
    pid_t process = (pid_t)sample->process;
    for (int generation = 0; process > 0 && generation < MOST_GENERATIONS; generation++) {
        for (int i = records->map_count - 1; i >= 0; i--) {
            const MapRecord *map = records->maps[i];
            if ((pid_t)map->process == process && sample->address - map->start < map->size)
                return map;
        }
        process = parent_of(records, process);
    }
    return NULL;
}

// Only the base name is the same in every kind of view.
static const Overlay *overlay_of(const Executable *executable, const MapRecord *map) {
    for (int i = 0; i < executable->overlay_count; i++)
        if (text_equal(path_base(map->path), path_base(executable->overlays[i].path)))
            return &executable->overlays[i];
    return NULL;
}

static SampledFile *file_of(Samples *samples, const Executable *executable, const MapRecord *map) {
    for (int i = 0; i < samples->file_count; i++)
        if (text_equal(samples->files[i].path, map->path))
            return &samples->files[i];
    const Overlay *overlay = overlay_of(executable, map);
    SampledFile *file = APPEND(samples->files, samples->file_count);
    *file = (SampledFile){.path = text_copy(map->path),
                          .content = text_copy(overlay ? overlay->with : map->path),
                          .is_tuned = overlay != NULL};
    return file;
}

// Adds the samples of the processes below one run's supervisor.
static void add_samples(const PerfRecords *records, const Executable *executable, pid_t supervisor,
                        Samples *samples) {
    Index users = {0};
    for (int i = 0; i < records->map_count; i++)
        if (overlay_of(executable, records->maps[i]))
            index_put(&users, hash_number(0, records->maps[i]->process), 0);
    for (int i = 0; i < records->sample_count; i++) {
        const SampleRecord *sample = records->samples[i];
        if (!descends_from(records, (pid_t)sample->process, supervisor))
            continue;
        const MapRecord *map = map_of(records, sample);
        if (!map)
            continue;
        samples->count++;
        if (index_get(&users, hash_number(0, map->process)) < 0) {
            samples->in_other_programs++;
            continue;
        }
        SampledFile *file = file_of(samples, executable, map);
        *APPEND(file->offsets, file->count) = sample->address - map->start + map->offset;
    }
    index_release(&users);
}

static void drop_samples(Samples *samples) {
    for (int i = 0; i < samples->file_count; i++) {
        free(samples->files[i].path);
        free(samples->files[i].content);
        free(samples->files[i].offsets);
    }
    free(samples->files);
    *samples = (Samples){.cpu_seconds = samples->cpu_seconds,
                         .kernel_seconds = samples->kernel_seconds,
                         .page_faults = samples->page_faults};
}

void samples_release(Samples *samples) {
    drop_samples(samples);
    *samples = (Samples){0};
}

static void add_functions(const SampledFile *file, int sample_count, SymbolShares *shares) {
    Symbols symbols;
    symbols_read(file->content, &symbols);
    int *hits = memory_new((size_t)symbols.count, sizeof *hits);
    for (int i = 0; i < file->count; i++) {
        int symbol = symbols_at(&symbols, file->offsets[i]);
        if (symbol >= 0)
            hits[symbol]++;
    }
    for (int i = 0; i < symbols.count; i++)
        if (hits[i])
            symbol_shares_add(shares, symbols.items[i].name, (double)hits[i] / sample_count);
    free(hits);
    symbols_release(&symbols);
}

void samples_find_functions(const Samples *samples, SymbolShares *shares) {
    for (int i = 0; samples->count >= LEAST_SAMPLES && i < samples->file_count; i++)
        if (samples->files[i].is_tuned)
            add_functions(&samples->files[i], samples->count, shares);
    symbol_shares_sort(shares);
}

static bool run_workload(Run *run, const Runner *runner, Samples *samples, Fault *fault,
                         Error *error) {
    run->job.limits = run_limits_scale(run->job.limits, sampling_slack);
    if (!run_once(run, error))
        return false;
    samples->cpu_seconds += run->outcome.cpu;
    samples->kernel_seconds += run->outcome.kernel;
    samples->page_faults += run->outcome.page_faults;
    return runner_judge(runner, run, fault, error);
}

bool sampler_take(const Runner *runner, const Executable *executable, Samples *samples,
                  Error *error) {
    PerfRecords records;
    records_open(&records, runner_seconds(runner), false);
    pid_t supervisors[MOST_WORKLOADS];
    int count = 0;
    Fault fault = {0};
    bool ran = true;
    for (; ran && !fault.rejection && count < runner->workloads->commands.count; count++) {
        Run run = runner_make_run(runner, &runner->views[0], executable, count);
        ran = run_workload(&run, runner, samples, &fault, error);
        supervisors[count] = run.profiled;
        run_release(&run);
    }
    records_read(&records);
    for (int i = 0; i < count; i++)
        add_samples(&records, executable, supervisors[i], samples);
    records_close(&records);
    if (samples->count < LEAST_SAMPLES)
        drop_samples(samples);
    if (!ran || fault.rejection)
        samples_release(samples);
    return ran;
}

bool sampler_run(const Runner *runner, const Executable *executable, SymbolShares *shares,
                 Error *error) {
    if (!sampler_works())
        return true;
    Samples samples = {0};
    bool ran = sampler_take(runner, executable, &samples, error);
    samples_find_functions(&samples, shares);
    samples_release(&samples);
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
        Samples samples = {0};
        add_samples(&records, pair_run->sides[side], pair_run->sampled_processes[side], &samples);
        SymbolShares shares = {0};
        samples_find_functions(&samples, &shares);
        for (int i = 0; i < shares.count; i++)
            for (int function = 0; function < functions->count; function++)
                if (function_owns_name(functions->items[function], shares.items[i].symbol))
                    pair->shares[side][function] += shares.items[i].share;
        symbol_shares_release(&shares);
        samples_release(&samples);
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
