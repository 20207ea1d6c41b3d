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

// Makes an empty thing of the same kind as `like`, or the same link.
static bool make_like(const char *like, const char *path, bool *is_link) {
    char target[PATH_MAX] = "";
    *is_link = readlink(like, target, sizeof target - 1) > 0;
    if (*is_link)
        return symlink(target, path) == 0;
    return (folder_exists(like) ? mkdir(path, 0755) : mknod(path, S_IFREG | 0644, 0)) == 0;
}

// Covers the folder with one that shows the same things, and that we may add to. What cannot be
// shown was out of our reach anyway.
static bool open_up(const char *folder, const char *staging) {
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
    // A mount on the root is seen only by those who step into it.
    return mount(NULL, staging, NULL, MS_PRIVATE, NULL) == 0 && chdir(staging) == 0 &&
           mount(".", folder, NULL, MS_MOVE, NULL) == 0 &&
           (!text_equal(folder, "/") || (chroot(".") == 0 && chdir("/") == 0));
}

static bool make_way(const char *like, const char *path, const char *staging) {
    struct stat status;
    if (lstat(path, &status) == 0)
        return true;
    char *above = path_parent(path);
    while (!folder_exists(above)) {
        char *higher = path_parent(above);
        free(above);
        above = higher;
    }
    Error ignored;
    bool is_link, made = open_up(above, staging) && folder_make_above(path, &ignored) &&
                         make_like(like, path, &is_link);
    free(above);
    return made;
}

// Each source is opened first, because a graft may cover the place.
static bool lay_grafts(const char *place, const Strings *paths, const char *folder) {
    char *staging = path_join(place, "staging");
    int *sources = memory_new((size_t)paths->count, sizeof *sources);
    bool laid = mkdir(staging, 0700) == 0 && make_way(place, folder, staging);
    for (int i = 0; i < paths->count; i++) {
        char *source = text_format("%s/tree%s", place, paths->items[i]);
        laid = laid && make_way(source, paths->items[i], staging);
        sources[i] = open(source, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        free(source);
    }
    for (int i = 0; i < paths->count; i++) {
        char *source = text_format("/proc/self/fd/%d", sources[i]);
        struct stat status;
        laid =
            laid && sources[i] >= 0 && fstat(sources[i], &status) == 0 &&
            (S_ISLNK(status.st_mode) || mount(source, paths->items[i], NULL, MS_BIND, NULL) == 0);
        close(sources[i]);
        free(source);
    }
    free(sources);
    free(staging);
    return laid;
}

// With them, a run's own view (process/mounts.h) would take us for root.
static bool drop_capabilities(void) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capset, &header, none) == 0;
}

bool bind_mounts_enter(const char *place, const Strings *paths, const char *folder, Error *error) {
    bool as_user;
    if (!mounts_part(&as_user)) {
        error_system(error, "it allows no private mounts");
        return error_note(error, "A worker needs user namespaces, or to be run as root.");
    }
    return (lay_grafts(place, paths, folder) && (!as_user || drop_capabilities()) &&
            chdir(folder) == 0) ||
           error_system(error, "it cannot show the files at %s", folder);
}
