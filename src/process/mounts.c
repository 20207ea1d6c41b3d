#include "process/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

static bool write_setting(const char *path, const char *text) {
    int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool written = write(file, text, strlen(text)) > 0;
    close(file);
    return written;
}

// The user keeps their own ids inside, so that a workload sees nothing unusual.
static bool enter_as_user(int kind) {
    char users[64], groups[64];
    snprintf(users, sizeof users, "%u %u 1", geteuid(), geteuid());
    snprintf(groups, sizeof groups, "%u %u 1", getegid(), getegid());
    if (unshare(CLONE_NEWUSER | kind) != 0)
        return false;
    if (!write_setting("/proc/self/setgroups", "deny"))
        return false;
    if (!write_setting("/proc/self/uid_map", users))
        return false;
    return write_setting("/proc/self/gid_map", groups);
}

// Layers are named by descriptor, since mount options cannot hold every path. `volatile` spares a
// flush of the whole disk after each run, but also skips a workload's own fsync().
static bool mount_overlay(const Mounts *mounts, bool as_user) {
    int lower = open(mounts->folder, O_PATH | O_CLOEXEC);
    int scratch = open(mounts->scratch, O_PATH | O_CLOEXEC);
    if (lower < 0 || scratch < 0)
        return false;
    char options[256];
    snprintf(options, sizeof options,
             "lowerdir=/proc/self/fd/%d,upperdir=/proc/self/fd/%d/upper,"
             "workdir=/proc/self/fd/%d/work,%s%s",
             lower, scratch, scratch, mounts->durable ? "" : "volatile,",
             as_user ? "userxattr" : "index=off");
    return mount("honecc", mounts->folder, "overlay", 0, options) == 0;
}

bool namespace_enter(int kind, bool *as_user) {
    *as_user = unshare(kind) != 0;
    if (*as_user)
        return enter_as_user(kind);
    return true;
}

bool mounts_unshare(bool *as_user) {
    if (!namespace_enter(CLONE_NEWNS, as_user))
        return false;
    return mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
}

bool mounts_enter(const Mounts *mounts) {
    if (mounts->overlay_count > MOST_OVERLAYS) {
        errno = E2BIG;
        return false;
    }
    bool as_user;
    if (!mounts_unshare(&as_user))
        return false;
    // The sources are opened first, because the overlay will cover them.
    int sources[MOST_OVERLAYS] = {0};
    for (int i = 0; i < mounts->overlay_count; i++) {
        sources[i] = open(mounts->overlays[i].with, O_PATH | O_CLOEXEC);
        if (sources[i] < 0)
            return false;
    }
    if (!mount_overlay(mounts, as_user))
        return false;
    for (int i = 0; i < mounts->overlay_count; i++) {
        char source[64];
        snprintf(source, sizeof source, "/proc/self/fd/%d", sources[i]);
        if (mount(source, mounts->overlays[i].path, NULL, MS_BIND, NULL) != 0)
            return false;
    }
    return true;
}
