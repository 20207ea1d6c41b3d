#include "process/procfs.h"

#include "util/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_GENERATIONS = 64 };

// Positions in /proc/PID/stat, as proc(5) numbers them.
enum {
    FIELD_STATE = 3,
    FIELD_PARENT = 4,
    FIELD_CHILDREN_USER = 16,
    FIELD_CHILDREN_KERNEL = 17,
    FIELD_THREADS = 20,
    FIELD_STARTED = 22,
    FIELD_PAGES = 24
};

static bool read_entry(pid_t pid, const char *name, char *text, size_t capacity) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t size = read(file, text, capacity - 1);
    close(file);
    text[size > 0 ? size : 0] = '\0';
    return size > 0;
}

bool procfs_facts(pid_t pid, ProcessFacts *facts) {
    char text[1024];
    if (!read_entry(pid, "stat", text, sizeof text))
        return false;
    const char *name = strchr(text, '(');
    char *at = strrchr(text, ')');
    if (!name || !at || strlen(at) < 4)
        return false;
    snprintf(facts->name, sizeof facts->name, "%.*s", (int)(at - name - 1), name + 1);
    unsigned long long fields[FIELD_PAGES + 1] = {0};
    facts->running = text_starts(at, ") R");
    at += strlen(") R");
    for (int field = FIELD_STATE + 1; field <= FIELD_PAGES; field++)
        fields[field] = strtoull(at, &at, 10);
    facts->parent = (pid_t)fields[FIELD_PARENT];
    facts->children_ticks = fields[FIELD_CHILDREN_USER] + fields[FIELD_CHILDREN_KERNEL];
    facts->threads = (long)fields[FIELD_THREADS];
    facts->started = fields[FIELD_STARTED];
    facts->memory = (size_t)fields[FIELD_PAGES] * (unsigned)getpagesize();
    return true;
}

size_t procfs_written(pid_t pid) {
    char text[512];
    if (!read_entry(pid, "io", text, sizeof text))
        return 0;
    const char *count = strstr(text, "wchar:");
    return count ? strtoull(count + strlen("wchar:"), NULL, 10) : 0;
}

static bool descends(ProcessFacts facts, pid_t self, unsigned long long self_started) {
    for (int generation = 0; generation < MOST_GENERATIONS; generation++) {
        if (facts.parent == self)
            return true;
        if (facts.started < self_started || !procfs_facts(facts.parent, &facts))
            return false;
    }
    return false;
}

// Goes through the entries of a folder in /proc that are named by a number.
typedef struct {
    int folder;
    ssize_t size, at;
    _Alignas(struct dirent64) char block[8192];
} IdList;

static bool id_list_open(IdList *list, const char *path) {
    list->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    list->size = 0;
    list->at = 0;
    return list->folder >= 0;
}

// Returns 0 at the end.
static pid_t id_list_next(IdList *list) {
    pid_t id = 0;
    while (id <= 0) {
        if (list->at >= list->size) {
            list->size = getdents64(list->folder, list->block, sizeof list->block);
            list->at = 0;
        }
        if (list->size <= 0)
            return 0;
        const struct dirent64 *entry = (const struct dirent64 *)(list->block + list->at);
        list->at += entry->d_reclen;
        id = (pid_t)strtol(entry->d_name, NULL, 10);
    }
    return id;
}

static bool is_thread_running(pid_t pid, pid_t thread) {
    char name[32], text[128];
    snprintf(name, sizeof name, "task/%d/stat", (int)thread);
    if (!read_entry(pid, name, text, sizeof text))
        return false;
    const char *after_name = strrchr(text, ')');
    return after_name && text_starts(after_name, ") R");
}

// The state of a process is only that of its first thread.
static bool has_running_thread(pid_t pid, const ProcessFacts *facts) {
    if (facts->running || facts->threads <= 1)
        return facts->running;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", (int)pid);
    IdList threads;
    if (!id_list_open(&threads, path))
        return false;
    pid_t thread = id_list_next(&threads);
    while (thread && !is_thread_running(pid, thread))
        thread = id_list_next(&threads);
    close(threads.folder);
    return thread != 0;
}

static void send_signal(pid_t pid, void *signal_number) {
    kill(pid, *(int *)signal_number);
}

static void hold_pipe(pid_t pid, void *descriptor) {
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)pid, *(int *)descriptor);
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

ProcessTotals procfs_visit_descendants(ProcessVisitor *visit, void *argument) {
    pid_t self = getpid();
    ProcessTotals totals = {.written = procfs_written(self)};
    ProcessFacts own, facts;
    if (!procfs_facts(self, &own))
        return totals;
    IdList all;
    if (!id_list_open(&all, "/proc"))
        return totals;
    for (pid_t pid = id_list_next(&all); pid; pid = id_list_next(&all)) {
        if (!procfs_facts(pid, &facts) || !descends(facts, self, own.started))
            continue;
        totals.memory += facts.memory;
        if (!text_equal(facts.name, "sh") && !text_equal(facts.name, "honecc-peak"))
            totals.program_memory += facts.memory;
        totals.written += procfs_written(pid);
        totals.running += has_running_thread(pid, &facts);
        totals.threaded |= facts.threads > 1;
        if (visit)
            visit(pid, argument);
    }
    close(all.folder);
    return totals;
}

ProcessTotals procfs_sum_descendants(void) {
    return procfs_visit_descendants(NULL, NULL);
}

void procfs_signal_descendants(int signal_number) {
    procfs_visit_descendants(send_signal, &signal_number);
}

void procfs_hold_pipes(void) {
    procfs_visit_descendants(hold_pipe, &(int){STDOUT_FILENO});
    procfs_visit_descendants(hold_pipe, &(int){STDERR_FILENO});
}
