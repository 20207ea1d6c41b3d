#include "base/workers.h"

#include "base/file.h"
#include "base/memory.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

static struct {
    pthread_once_t surveyed;
    cpu_set_t allowed;
    size_t cores[CPU_SETSIZE];
    int count;
} machine = {.surveyed = PTHREAD_ONCE_INIT};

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

// A container may show all of its host's cores, and allow the time of only a few.
static int quota(void) {
    Buffer text = {0};
    Error ignored;
    file_read("/sys/fs/cgroup/cpu.max", 4096, &text, &ignored);
    char *rest;
    long allowed = strtol(buffer_text(&text), &rest, 10), period = strtol(rest, NULL, 10);
    buffer_release(&text);
    return allowed > 0 && period > 0 ? (int)(allowed > period ? allowed / period : 1) : CPU_SETSIZE;
}

static void survey(void) {
    sched_getaffinity(0, sizeof machine.allowed, &machine.allowed);
    Strings seen = {0};
    // From the last, since the first cores tend to take the interrupts.
    for (size_t cpu = CPU_SETSIZE; cpu-- > 0;) {
        if (!CPU_ISSET(cpu, &machine.allowed))
            continue;
        char *siblings = siblings_of(cpu);
        if (strings_find(&seen, siblings) < 0)
            machine.cores[machine.count++] = cpu;
        strings_adopt(&seen, siblings);
    }
    strings_release(&seen);
    int allowed = quota();
    machine.count = machine.count < allowed ? machine.count : allowed;
}

int workers_available(void) {
    pthread_once(&machine.surveyed, survey);
    return machine.count ? machine.count : 1;
}

size_t workers_memory(void) {
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize();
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
    bool started, done;
    Error error;
} Worker;

static void *run_pinned(void *argument) {
    Worker *worker = argument;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(machine.cores[worker->number % workers_available()], &one);
    sched_setaffinity(0, sizeof one, &one);
    worker->done = worker->work(worker->context, worker->number, &worker->error);
    return NULL;
}

bool workers_run(int count, Work *work, void *context, Error *error) {
    workers_available();
    Worker *workers = memory_new((size_t)count, sizeof *workers);
    for (int i = 0; i < count; i++) {
        workers[i] = (Worker){.work = work, .context = context, .number = i};
        workers[i].started = pthread_create(&workers[i].thread, NULL, run_pinned, &workers[i]) == 0;
        if (!workers[i].started)
            error_set(&workers[i].error, ERROR_MACHINE, "cannot start a thread");
    }
    bool done = true;
    for (int i = 0; i < count; i++) {
        if (workers[i].started)
            pthread_join(workers[i].thread, NULL);
        if (!workers[i].done && (done || error->kind == ERROR_DEADLINE))
            *error = workers[i].error;
        done = done && workers[i].done;
    }
    free(workers);
    return done;
}
