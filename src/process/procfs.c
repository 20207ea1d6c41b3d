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

typedef void ProcessVisitor(pid_t pid, int argument);

static void send_signal(pid_t pid, int signal_number) {
    kill(pid, signal_number);
}

static void hold_pipe(pid_t pid, int descriptor) {
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)pid, descriptor);
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

// Returns the totals of the descendants. `visit` may be NULL.
static ProcessTotals visit_descendants(ProcessVisitor *visit, int argument) {
    pid_t self = getpid();
    ProcessTotals totals = {.written = procfs_written(self)};
    ProcessFacts own, facts;
    if (!procfs_facts(self, &own))
        return totals;
    int folder = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return totals;
    _Alignas(struct dirent64) char block[8192];
    for (;;) {
        ssize_t size = getdents64(folder, block, sizeof block);
        if (size <= 0)
            break;
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(block + at);
            at += entry->d_reclen;
            pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
            if (pid <= 0 || !procfs_facts(pid, &facts) || !descends(facts, self, own.started))
                continue;
            totals.memory += facts.memory;
            totals.written += procfs_written(pid);
            totals.running += facts.running;
            totals.threaded |= facts.threads > 1;
            if (visit)
                visit(pid, argument);
        }
    }
    close(folder);
    return totals;
}

ProcessTotals procfs_sum_descendants(void) {
    return visit_descendants(NULL, 0);
}

void procfs_signal_descendants(int signal_number) {
    visit_descendants(send_signal, signal_number);
}

void procfs_hold_pipes(void) {
    visit_descendants(hold_pipe, STDOUT_FILENO);
    visit_descendants(hold_pipe, STDERR_FILENO);
}
