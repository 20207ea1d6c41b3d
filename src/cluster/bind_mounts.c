#include "cluster/bind_mounts.h"

#include "process/mounts.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// Creates `path` as an empty file or folder, whichever `like` is, or as a copy of the link `like`.
static bool make_like(const char *like, const char *path, bool *is_link) {
    char target[PATH_MAX] = "";
    *is_link = readlink(like, target, sizeof target - 1) > 0;
    if (*is_link)
        return symlink(target, path) == 0;
    if (folder_exists(like))
        return mkdir(path, 0755) == 0;
    return mknod(path, S_IFREG | 0644, 0) == 0;
}

// Covers the folder with a writable tmpfs that shows the same entries. An entry that cannot be
// mounted was inaccessible anyway.
static bool make_extensible(const char *folder, const char *staging) {
    if (mount("honecc", staging, "tmpfs", 0, NULL) != 0 ||
        mount(NULL, staging, NULL, MS_UNBINDABLE, NULL) != 0)
        return false;
    Strings names = {0};
    folder_list(folder, &names);
    for (int i = 0; i < names.count; i++) {
        char *real = path_join(folder, names.items[i]), *shown = path_join(staging, names.items[i]);
        bool is_link;
        if (make_like(real, shown, &is_link) && !is_link)
            mount(real, shown, NULL, MS_BIND | MS_REC, NULL);
        free(shown);
        free(real);
    }
    strings_release(&names);
    if (mount(NULL, staging, NULL, MS_PRIVATE, NULL) != 0 || chdir(staging) != 0 ||
        mount(".", folder, NULL, MS_MOVE, NULL) != 0)
        return false;
    // A process sees a mount on the root only after it has changed its root to that mount.
    if (text_equal(folder, "/"))
        return chroot(".") == 0 && chdir("/") == 0;
    return true;
}

static bool make_mount_point(const char *like, const char *path, const char *staging) {
    struct stat status;
    if (lstat(path, &status) == 0)
        return true;
    char *above = path_parent(path);
    while (!folder_exists(above)) {
        char *higher = path_parent(above);
        free(above);
        above = higher;
    }
    bool extensible = make_extensible(above, staging);
    free(above);
    Error ignored;
    if (!extensible || !folder_make_above(path, &ignored))
        return false;
    bool is_link;
    return make_like(like, path, &is_link);
}

// A link needs no mount, because its mount point is already a copy of it.
static bool mount_descriptor(int source, const char *path) {
    struct stat status;
    if (source < 0 || fstat(source, &status) != 0)
        return false;
    if (S_ISLNK(status.st_mode))
        return true;
    char *name = text_format("/proc/self/fd/%d", source);
    bool mounted = mount(name, path, NULL, MS_BIND, NULL) == 0;
    free(name);
    return mounted;
}

// All sources are opened before any is mounted, because a mount may cover `place`.
static bool mount_all(const char *place, const Strings *paths, const char *folder) {
    char *staging = path_join(place, "staging");
    int *sources = memory_new((size_t)paths->count, sizeof *sources);
    bool ok = mkdir(staging, 0700) == 0;
    if (ok)
        ok = make_mount_point(place, folder, staging);
    for (int i = 0; i < paths->count; i++) {
        char *source = text_format("%s/tree%s", place, paths->items[i]);
        if (ok)
            ok = make_mount_point(source, paths->items[i], staging);
        sources[i] = open(source, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        free(source);
    }
    for (int i = 0; i < paths->count; i++) {
        if (ok)
            ok = mount_descriptor(sources[i], paths->items[i]);
        close(sources[i]);
    }
    free(sources);
    free(staging);
    return ok;
}

// If the process kept its capabilities, process/mounts.h would take it for root.
static bool drop_capabilities(void) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capset, &header, none) == 0;
}

bool bind_mounts_enter(const char *place, const Strings *paths, const char *folder, Error *error) {
    bool as_user;
    if (!mounts_unshare(&as_user)) {
        error_system(error, "it does not allow private mounts");
        return error_note(error, "A worker needs user namespaces, or to be run as root.");
    }
    if (!mount_all(place, paths, folder) || (as_user && !drop_capabilities()) || chdir(folder) != 0)
        return error_system(error, "it cannot mount the files at %s", folder);
    return true;
}
