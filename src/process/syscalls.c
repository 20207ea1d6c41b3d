#include "process/syscalls.h"

#include "util/memory.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// fchmodat2 has this number on every architecture, and is newer than Debian 12's headers.
enum { FCHMODAT2 = 452 };

const SystemCall system_calls[] = {
    {SYS_openat, SYSCALL_OPEN, {{1, 2}}, .flags = 3, .mode = 4},
    {SYS_mkdirat, SYSCALL_WRITE, {{1, 2}}, .mode = 3},
    {SYS_unlinkat, SYSCALL_WRITE, {{1, 2}}, .removes = true},
    {SYS_mknodat, SYSCALL_WRITE, {{1, 2}}},
    {SYS_truncate, SYSCALL_WRITE, {{0, 1}}},
    {SYS_linkat, SYSCALL_WRITE, {{3, 4}, {1, 2}}},
    {SYS_symlinkat, SYSCALL_WRITE, {{2, 3}}, .text = 1},
    {SYS_renameat2, SYSCALL_RENAME, {{3, 4}, {1, 2}}},
    {SYS_fchmodat, SYSCALL_ATTRIBUTE, {{1, 2}}},
    {FCHMODAT2, SYSCALL_ATTRIBUTE, {{1, 2}}},
    {SYS_fchownat, SYSCALL_ATTRIBUTE, {{1, 2}}},
    {SYS_utimensat, SYSCALL_ATTRIBUTE, {{1, 2}}, .buffer = 3, .size = 2 * sizeof(struct timespec)},
    {SYS_newfstatat, SYSCALL_READ, {{1, 2}}, .buffer = 3, .size = sizeof(struct stat)},
    {SYS_statx, SYSCALL_READ, {{1, 2}}, .buffer = 5, .size = sizeof(struct statx)},
    {SYS_faccessat, SYSCALL_READ, {{1, 2}}},
    {SYS_faccessat2, SYSCALL_READ, {{1, 2}}},
    {SYS_fsync, SYSCALL_SYNC},
    {SYS_fdatasync, SYSCALL_SYNC},
    {SYS_syncfs, SYSCALL_SYNC},
    {SYS_sync, SYSCALL_SYNC},
    {SYS_msync, SYSCALL_SYNC},
    {SYS_socket, SYSCALL_SOCKET},
    {SYS_bind, SYSCALL_BIND},
    {SYS_shmget, SYSCALL_SHARED_MEMORY},
#ifdef SYS_renameat
    {SYS_renameat, SYSCALL_RENAME, {{3, 4}, {1, 2}}},
#endif
#ifdef SYS_open
    {SYS_open, SYSCALL_OPEN, {{0, 1}}, .flags = 2, .mode = 3},
    {SYS_creat, SYSCALL_OPEN, {{0, 1}}},
    {SYS_mkdir, SYSCALL_WRITE, {{0, 1}}, .mode = 2},
    {SYS_unlink, SYSCALL_WRITE, {{0, 1}}, .removes = true},
    {SYS_rmdir, SYSCALL_WRITE, {{0, 1}}, .removes = true},
    {SYS_mknod, SYSCALL_WRITE, {{0, 1}}},
    {SYS_link, SYSCALL_WRITE, {{0, 2}, {0, 1}}},
    {SYS_symlink, SYSCALL_WRITE, {{0, 2}}, .text = 1},
    {SYS_rename, SYSCALL_RENAME, {{0, 2}, {0, 1}}},
    {SYS_chmod, SYSCALL_ATTRIBUTE, {{0, 1}}},
    {SYS_chown, SYSCALL_ATTRIBUTE, {{0, 1}}},
    {SYS_lchown, SYSCALL_ATTRIBUTE, {{0, 1}}},
    {SYS_stat, SYSCALL_READ, {{0, 1}}, .buffer = 2, .size = sizeof(struct stat)},
    {SYS_lstat, SYSCALL_READ, {{0, 1}}, .buffer = 2, .size = sizeof(struct stat)},
    {SYS_access, SYSCALL_READ, {{0, 1}}},
#endif
};

const int system_call_count = COUNT(system_calls);
_Static_assert(COUNT(system_calls) <= MOST_SYSTEM_CALLS, "a filter has room for each call");

unsigned long long stopped_argument(StoppedCall stopped, int argument) {
    return argument ? stopped.request->data.args[argument - 1] : 0;
}

bool stopped_writes(StoppedCall stopped) {
    const SystemCall *call = stopped.call;
    if (call->kind == SYSCALL_OPEN)
        return !call->flags || stopped_argument(stopped, call->flags) & WRITING_FLAGS;
    return call->paths[0].path && call->kind != SYSCALL_READ;
}

long stopped_copy(StoppedCall stopped, int argument, void *ours, size_t size, bool to_caller) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/mem", stopped.request->pid);
    int memory = open(path, O_RDWR | O_CLOEXEC);
    if (memory < 0)
        return -1;
    off_t address = (off_t)stopped_argument(stopped, argument);
    ssize_t copied =
        to_caller ? pwrite(memory, ours, size, address) : pread(memory, ours, size, address);
    close(memory);
    return copied;
}

bool stopped_text(StoppedCall stopped, int argument, char *text) {
    *text = '\0';
    if (!stopped_argument(stopped, argument))
        return true;
    long size = stopped_copy(stopped, argument, text, PATH_MAX - 1, false);
    text[size > 0 ? size : 0] = '\0';
    return size > 0;
}

// Finds where `path` really is, whichever links lead there.
static bool locate(const char *path, char *real) {
    int file = open(path, O_PATH | O_CLOEXEC);
    if (file < 0)
        return false;
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    ssize_t size = readlink(link, real, PATH_MAX - 1);
    close(file);
    real[size > 0 ? size : 0] = '\0';
    return size > 0;
}

bool stopped_resolve(StoppedCall stopped, PathArgument path, const char *name, bool follow,
                     char *place) {
    char whole[PATH_MAX + 64], existing[sizeof whole], real[PATH_MAX];
    unsigned pid = stopped.request->pid;
    int base = path.folder ? (int)stopped_argument(stopped, path.folder) : AT_FDCWD;
    if (name[0] == '/')
        snprintf(whole, sizeof whole, "/.%s", name);
    else if (base == AT_FDCWD)
        snprintf(whole, sizeof whole, "/proc/%u/cwd/%s", pid, name);
    else
        snprintf(whole, sizeof whole, "/proc/%u/fd/%d/%s", pid, base, name);
    memcpy(existing, whole, strlen(whole) + 1);
    follow |= strcmp(strrchr(whole, '/'), "/..") == 0;
    bool located = follow && locate(existing, real);
    while (!located) {
        char *slash = strrchr(existing, '/');
        if (!slash)
            return false;
        *slash = '\0';
        located = locate(existing, real);
    }
    const char *rest = whole + strlen(existing);
    bool below_root = *rest && !real[1];
    snprintf(place, LONGEST_PATH, "%s%s", below_root ? "" : real, rest);
    return true;
}
