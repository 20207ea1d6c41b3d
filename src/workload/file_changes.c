#include "workload/file_changes.h"

#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

// File times move in ticks of up to 10 ms.
static const double tick_seconds = 0.011;

static const char own_folder[] = ".honecc";

// LLVM's offload runtime leaves a copy of the program's device code under this name in every run.
static const char device_image_prefix[] = "/tmp/tmpfile_";

// Libraries and OpenCL drivers fill their caches according to what earlier runs have left there.
static const struct {
    const char *variable, *below;
} caches[] = {
    {"XDG_CACHE_HOME", "."}, {"HOME", ".cache"},       {"HOME", ".nv"},
    {"POCL_CACHE_DIR", "."}, {"CUDA_CACHE_PATH", "."},
};

void file_states_add(FileStates *states, const FileState *state) {
    index_put(&states->by_name, hash_text(0, state->name), states->count);
    FileState *added = APPEND(states->items, states->count);
    *added = *state;
    added->name = text_copy(state->name);
}

int file_states_find(const FileStates *states, const char *name) {
    return index_get(&states->by_name, hash_text(0, name));
}

void file_states_release(FileStates *states) {
    for (int i = 0; i < states->count; i++)
        free(states->items[i].name);
    free(states->items);
    index_release(&states->by_name);
    *states = (FileStates){0};
}

typedef struct {
    const View *view;
    FileStates *states;
    double newest; // the last time at which any of the files was changed
} ViewScan;

static double seconds_of(struct timespec time) {
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void add_present(ViewScan *scan, const char *name, const struct stat *status, bool tracked) {
    const int64_t facts[] = {(int64_t)status->st_ino, status->st_size,
                             status->st_mtim.tv_sec,  status->st_mtim.tv_nsec,
                             status->st_ctim.tv_sec,  status->st_ctim.tv_nsec};
    FileKind kind = S_ISLNK(status->st_mode) ? FILE_LINK : FILE_REGULAR;
    Hash stamp = hash_bytes(0, facts, sizeof facts);
    file_states_add(
        scan->states,
        &(FileState){.name = (char *)name, .kind = kind, .stamp = stamp, .tracked = tracked});
    if (seconds_of(status->st_ctim) > scan->newest)
        scan->newest = seconds_of(status->st_ctim);
}

static char *name_below(const char *folder, const char *name) {
    return *folder ? path_join(folder, name) : text_copy(name);
}

// An overlay has one mark for a whole folder that is gone, where a copy lacks each of its files.
static void add_deleted(ViewScan *scan, const char *name) {
    char *original = path_join(scan->view->root, name);
    struct stat status;
    mode_t mode = lstat(original, &status) == 0 ? status.st_mode : 0;
    Strings names = {0};
    if (S_ISDIR(mode))
        folder_list(original, &names);
    if (S_ISREG(mode) || S_ISLNK(mode))
        file_states_add(scan->states, &(FileState){.name = (char *)name, .kind = FILE_DELETED});
    for (int i = 0; i < names.count; i++) {
        char *inner = name_below(name, names.items[i]);
        add_deleted(scan, inner);
        free(inner);
    }
    strings_release(&names);
    free(original);
}

static bool is_whiteout(const struct stat *status) {
    return S_ISCHR(status->st_mode) && status->st_rdev == 0;
}

// An overlay marks a folder that was removed and made again, since the new folder hides the
// original's files.
static bool is_opaque(const char *path) {
    static const char *const marks[] = {"trusted.overlay.opaque", "user.overlay.opaque"};
    for (int i = 0; i < COUNT(marks); i++) {
        char value;
        if (lgetxattr(path, marks[i], &value, 1) == 1 && value == 'y')
            return true;
    }
    return false;
}

static void add_hidden(ViewScan *scan, const char *folder) {
    char *original = path_join(scan->view->root, folder);
    Strings names = {0};
    folder_list(original, &names);
    for (int i = 0; i < names.count; i++) {
        char *name = name_below(folder, names.items[i]);
        char *path = view_file(scan->view, name);
        struct stat status;
        if (lstat(path, &status) != 0)
            add_deleted(scan, name);
        free(path);
        free(name);
    }
    strings_release(&names);
    free(original);
}

static void scan_folder(ViewScan *scan, const char *folder, bool opaque);

static void scan_entry(ViewScan *scan, const char *name, bool opaque) {
    char *path = view_file(scan->view, name);
    struct stat status = {0};
    mode_t mode = lstat(path, &status) == 0 ? status.st_mode : 0;
    bool mounted = scan->view->kind == VIEW_MOUNTED;
    if (S_ISDIR(mode))
        scan_folder(scan, name, opaque || (mounted && is_opaque(path)));
    else if (S_ISREG(mode) || S_ISLNK(mode))
        add_present(scan, name, &status, false);
    else if (mounted && is_whiteout(&status))
        add_deleted(scan, name);
    free(path);
}

static void scan_folder(ViewScan *scan, const char *folder, bool opaque) {
    char *path = view_file(scan->view, folder);
    Strings names = {0};
    folder_list(path, &names);
    for (int i = 0; i < names.count; i++) {
        char *name = name_below(folder, names.items[i]);
        if (!text_equal(name, own_folder))
            scan_entry(scan, name, opaque);
        free(name);
    }
    if (opaque)
        add_hidden(scan, folder);
    strings_release(&names);
    free(path);
}

static void scan_tracked(ViewScan *scan, const char *name) {
    if (file_states_find(scan->states, name) >= 0)
        return;
    char *path = view_file(scan->view, name);
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
        add_present(scan, name, &status, true);
    free(path);
}

static void scan_view(ViewScan *scan, const Strings *tracked) {
    if (scan->view->kind != VIEW_IN_PLACE)
        scan_folder(scan, "", false);
    for (int i = 0; i < tracked->count; i++)
        scan_tracked(scan, tracked->items[i]);
}

void changes_begin(const View *view, const Strings *tracked, FileStates *before) {
    ViewScan scan = {.view = view, .states = before};
    scan_view(&scan, tracked);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    // A file that is written again within the same tick would keep its stamp.
    if (seconds_of(now) - scan.newest < tick_seconds)
        usleep((useconds_t)(1e6 * tick_seconds));
}

static char *resolve_folder(const char *folder, const char *below) {
    char *inner = text_format("%s/%s/.", folder, below);
    char *resolved = path_resolve("/", inner);
    free(inner);
    return resolved;
}

// The folders by which a path from the watch is judged, all resolved.
typedef struct {
    char *project;      // the project's folder, as the run sees it
    char *surroundings; // of a copy: the folders above it, which each view has for itself
    Strings ignored;
} WatchFolders;

static WatchFolders folders_of(const View *view) {
    char *top = view_file(view, ".");
    WatchFolders folders = {.project =
                                resolve_folder(view->kind == VIEW_COPIED ? top : view->root, "."),
                            .surroundings = resolve_folder(view->scratch, "upper")};
    free(top);
    strings_add_each(&folders.ignored, "/proc", "/sys", NULL);
    strings_adopt(&folders.ignored, resolve_folder(view->scratch, ".."));
    strings_adopt(&folders.ignored, resolve_folder(view->root, own_folder));
    for (int i = 0; i < COUNT(caches); i++) {
        const char *folder = getenv(caches[i].variable);
        if (folder && *folder == '/')
            strings_adopt(&folders.ignored, resolve_folder(folder, caches[i].below));
    }
    return folders;
}

static void folders_release(WatchFolders *folders) {
    free(folders->project);
    free(folders->surroundings);
    strings_release(&folders->ignored);
}

// The project itself may lie in an ignored folder, and its files still count.
static bool is_ignored(const WatchFolders *folders, const char *path) {
    bool in_project = path_within(folders->project, path);
    for (int i = 0; i < folders->ignored.count; i++) {
        const char *folder = folders->ignored.items[i];
        if (path_within(folder, path) && !(in_project && path_within(folder, folders->project)))
            return true;
    }
    return !in_project && text_starts(path, device_image_prefix);
}

// Returns the name under which a path from the watch is tracked, or NULL if it is not tracked.
static char *tracked_name(const View *view, const WatchFolders *folders, const char *path) {
    bool in_project = path_within(folders->project, path);
    if (in_project && view->kind != VIEW_IN_PLACE)
        return NULL;
    if (path_within(folders->surroundings, path))
        return path_relative(folders->project, path);
    if (is_ignored(folders, path))
        return NULL;
    return in_project ? path_relative(folders->project, path) : text_copy(path);
}

static void scan_watched(ViewScan *scan, const char *watch_log) {
    Mapping log;
    if (!file_map(watch_log, &log, &(Error){0}))
        return;
    Strings paths = {0};
    strings_unpack(&paths, log.data, log.size);
    strings_sort(&paths);
    WatchFolders folders = folders_of(scan->view);
    for (int i = 0; i < paths.count; i++) {
        char *name = tracked_name(scan->view, &folders, paths.items[i]);
        if (name)
            scan_tracked(scan, name);
        free(name);
    }
    folders_release(&folders);
    strings_release(&paths);
    mapping_release(&log);
}

bool changes_is_swapped(const View *view, const Executable *executable, const char *name) {
    char *path = path_join(view->root, name);
    bool swapped = false;
    for (int i = 0; !swapped && i < executable->overlay_count; i++)
        swapped = path_within(executable->overlays[i].path, path);
    free(path);
    return swapped;
}

void changes_find(const View *view, const Executable *executable, const FileStates *before,
                  const Strings *tracked, const char *watch_log, FileStates *changes) {
    FileStates after = {0};
    ViewScan scan = {.view = view, .states = &after};
    scan_view(&scan, tracked);
    if (watch_log)
        scan_watched(&scan, watch_log);
    for (int i = 0; i < after.count; i++) {
        const FileState *now = &after.items[i];
        int earlier = file_states_find(before, now->name);
        bool changed = earlier < 0 || before->items[earlier].stamp != now->stamp;
        if (changed && !changes_is_swapped(view, executable, now->name))
            file_states_add(changes, now);
    }
    for (int i = 0; i < before->count; i++) {
        const FileState *earlier = &before->items[i];
        if (earlier->tracked || earlier->kind == FILE_DELETED)
            continue;
        bool gone = file_states_find(&after, earlier->name) < 0;
        if (gone && !changes_is_swapped(view, executable, earlier->name))
            file_states_add(changes, &(FileState){.name = earlier->name, .kind = FILE_DELETED});
    }
    file_states_release(&after);
}
