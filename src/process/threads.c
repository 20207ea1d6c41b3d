#include "process/threads.h"

#include "process/cgroup.h"
#include "util/file.h"
#include "util/memory.h"

#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

// A performance core has more than this share of the greatest capacity.
static const double least_capacity = 0.75;

static struct {
    pthread_once_t inspected;
    cpu_set_t allowed;
    size_t cores[CPU_SETSIZE];
    int count;
    size_t memory;
} machine = {.inspected = PTHREAD_ONCE_INIT};

// Hardware threads of one core share their list of siblings.
static char *siblings_of(size_t cpu) {
    char *path = text_format("/sys/devices/system/cpu/cpu%zu/topology/thread_siblings_list", cpu);
    Buffer list = {0};
    Error ignored;
    if (!file_read(path, 4096, &list, &ignored))
        buffer_format(&list, "%zu", cpu);
    free(path);
    return buffer_take(&list);
}

// The list has the form 0-7,16.
static bool is_listed(const char *list, size_t cpu) {
    char *at = (char *)list;
    while (isdigit((unsigned char)*at)) {
        size_t first = strtoul(at, &at, 10);
        size_t last = first;
        if (*at == '-')
            last = strtoul(at + 1, &at, 10);
        if (first <= cpu && cpu <= last)
            return true;
        if (*at == ',')
            at++;
    }
    return false;
}

// ARM reports each core's capacity, and Intel lists its efficiency cores.
static double capacity_of(size_t cpu) {
    char *path = text_format("/sys/devices/system/cpu/cpu%zu/cpu_capacity", cpu);
    Buffer reported = {0}, efficient = {0};
    Error absent;
    file_read(path, 4096, &reported, &absent);
    file_read("/sys/devices/cpu_atom/cpus", 4096, &efficient, &absent);
    double capacity = fmax(1, strtod(buffer_text(&reported), NULL));
    if (is_listed(buffer_text(&efficient), cpu))
        capacity /= 2;
    buffer_release(&efficient);
    buffer_release(&reported);
    free(path);
    return capacity;
}

// What wins on an efficiency core may lose on the cores where the program will run.
static cpu_set_t performance_cores(void) {
    static double capacities[CPU_SETSIZE];
    double greatest = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        capacities[cpu] = CPU_ISSET(cpu, &machine.allowed) ? capacity_of(cpu) : 0;
        greatest = fmax(greatest, capacities[cpu]);
    }
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (capacities[cpu] > least_capacity * greatest)
            CPU_SET(cpu, &chosen);
    return chosen;
}

static void inspect_machine(void) {
    sched_getaffinity(0, sizeof machine.allowed, &machine.allowed);
    cpu_set_t usable = performance_cores();
    Strings seen = {0};
    // The last cores are used first, since the first ones tend to take the interrupts.
    for (size_t cpu = CPU_SETSIZE; cpu-- > 0;) {
        if (!CPU_ISSET(cpu, &usable))
            continue;
        char *siblings = siblings_of(cpu);
        if (strings_find(&seen, siblings) < 0)
            machine.cores[machine.count++] = cpu;
        strings_adopt(&seen, siblings);
    }
    strings_release(&seen);
    machine.count = (int)fmin(machine.count, fmax(1, cgroup_cores()));
    machine.memory = (size_t)fmin((double)sysconf(_SC_PHYS_PAGES) * getpagesize(), cgroup_memory());
}

int workers_available(void) {
    pthread_once(&machine.inspected, inspect_machine);
    return machine.count ? machine.count : 1;
}

size_t workers_memory(void) {
    pthread_once(&machine.inspected, inspect_machine);
    return machine.memory;
}

void workers_unpin(void) {
    if (machine.count)
        sched_setaffinity(0, sizeof machine.allowed, &machine.allowed);
}

// The lock lasts as long as the process.
static bool claim(size_t cpu) {
    char *path = text_format("/sys/devices/system/cpu/cpu%zu", cpu);
    int folder = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    bool claimed = folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) == 0;
    if (folder >= 0 && !claimed)
        close(folder);
    return claimed;
}

void workers_claim_one(int worker) {
    int count = workers_available(), vacant = 0;
    while (vacant < count && !claim(machine.cores[vacant]))
        vacant++;
    machine.cores[0] = machine.cores[vacant < count ? vacant : worker % count];
    machine.count = 1;
    CPU_ZERO(&machine.allowed);
    CPU_SET(machine.cores[0], &machine.allowed);
    workers_unpin();
}

typedef struct {
    pthread_t thread;
    Work *work;
    void *context;
    int number;
    bool started, ok;
    Error error;
} WorkerThread;

static void *run_pinned(void *argument) {
    WorkerThread *worker = argument;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(machine.cores[worker->number % workers_available()], &one);
    sched_setaffinity(0, sizeof one, &one);
    worker->ok = worker->work(worker->context, worker->number, &worker->error);
    return NULL;
}

bool workers_run(int count, Work *work, void *context, Error *error) {
    workers_available();
    WorkerThread *workers = memory_new((size_t)count, sizeof *workers);
    for (int i = 0; i < count; i++) {
        workers[i] = (WorkerThread){.work = work, .context = context, .number = i};
        workers[i].started = pthread_create(&workers[i].thread, NULL, run_pinned, &workers[i]) == 0;
        if (!workers[i].started)
            error_set(&workers[i].error, ERROR_MACHINE, "cannot start a thread");
    }
    bool ok = true;
    for (int i = 0; i < count; i++) {
        if (workers[i].started)
            pthread_join(workers[i].thread, NULL);
        if (!workers[i].ok && (ok || error->kind == ERROR_DEADLINE))
            *error = workers[i].error;
        if (!workers[i].ok)
            ok = false;
    }
    free(workers);
    return ok;
}
