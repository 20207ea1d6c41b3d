#include "workload/view.h"

#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"
#include "workload/folder_copy.h"

#include <mntent.h>
#include <stdlib.h>

void executable_add_overlay(Executable *executable, const char *path, const char *with) {
    *APPEND(executable->overlays, executable->overlay_count) =
        (Overlay){.path = text_copy(path), .with = text_copy(with)};
}

void executable_release(Executable *executable) {
    for (int i = 0; i < executable->overlay_count; i++) {
        free(executable->overlays[i].path);
        free(executable->overlays[i].with);
    }
    free(executable->overlays);
    strings_release(&executable->environment);
    *executable = (Executable){0};
}

// An overlay would hide the mounts below its folder.
static bool has_mounts_below(const char *root) {
    FILE *table = setmntent("/proc/self/mounts", "re");
    if (!table)
        return true;
    bool found = false;
    while (!found) {
        const struct mntent *entry = getmntent(table);
        if (!entry)
            break;
        found = path_within(root, entry->mnt_dir) && !text_equal(root, entry->mnt_dir);
    }
    endmntent(table);
    return found;
}

static bool can_run_in(const View *view) {
    const Executable unchanged = {0};
    Process process;
    Outcome outcome;
    Error ignored;
    if (!view_reset(view, &unchanged, &ignored))
        return false;
    if (!view_start(view, &unchanged, "test -d .", &(Job){0}, &process, &ignored))
        return false;
    if (!process_finish(&process, &outcome, &ignored))
        return false;
    return outcome.status == 0;
}

bool view_can_mount(const char *root, const char *scratch) {
    if (text_equal(getenv(VIEWS_VARIABLE), "copy") || has_mounts_below(root))
        return false;
    View view = {.kind = VIEW_MOUNTED, .root = root, .scratch = path_join(scratch, "trial")};
    bool mounted = can_run_in(&view);
    file_remove(view.scratch);
    free(view.scratch);
    return mounted;
}

// Returns the folder that takes the view's writes.
static char *top_layer(const View *view) {
    if (view->kind == VIEW_IN_PLACE)
        return text_copy(view->root);
    return text_format("%s/upper%s", view->scratch, view->kind == VIEW_COPIED ? view->root : "");
}

static bool make_empty(const View *view, const char *name, Error *error) {
    char *path = path_join(view->scratch, name);
    file_remove(path);
    bool made = folder_make(path, error);
    free(path);
    return made;
}

// A swap of a path with itself only lets writes through an overlay; a copy needs none.
static bool is_copied_in(const View *view, const Overlay *swap) {
    return path_within(view->root, swap->path) && !text_equal(swap->path, swap->with);
}

static bool copy_in(const View *view, const Overlay *swap, Error *error) {
    char *place = view_written_path(view, swap->path);
    bool copied = folder_make_above(place, error);
    if (copied)
        copied = file_copy(swap->with, place, error);
    free(place);
    return copied;
}

static bool update_copy(const View *view, Error *error) {
    char *copy = top_layer(view);
    char *top = path_join(view->scratch, "upper");
    bool ok = true;
    if (!folder_exists(top))
        ok = folder_copy_surround(view->root, top, error);
    if (ok)
        ok = folder_copy_update(view->root, copy, error);
    free(top);
    free(copy);
    return ok;
}

static bool reset_copy(const View *view, const Executable *executable, Error *error) {
    if (!update_copy(view, error))
        return false;
    for (int i = 0; i < executable->overlay_count; i++) {
        const Overlay *swap = &executable->overlays[i];
        if (is_copied_in(view, swap) && !copy_in(view, swap, error))
            return false;
    }
    return true;
}

bool view_reset(const View *view, const Executable *executable, Error *error) {
    if (view->kind == VIEW_COPIED)
        return reset_copy(view, executable, error);
    return make_empty(view, "upper", error);
}

// A copied program would otherwise load the original libraries, by the path linked into it.
static void add_library_path(const View *view, const Executable *executable, Strings *environment) {
    Buffer folders = {0};
    for (int i = 0; i < executable->overlay_count; i++) {
        char *place = view_written_path(view, executable->overlays[i].path);
        char *above = path_parent(place);
        if (is_copied_in(view, &executable->overlays[i]))
            buffer_format(&folders, "%s%s", folders.size ? ":" : "", above);
        free(above);
        free(place);
    }
    const char *own = getenv("LD_LIBRARY_PATH");
    if (folders.size)
        strings_adopt(environment, text_format("LD_LIBRARY_PATH=%s%s%s", folders.data,
                                               own ? ":" : "", own ? own : ""));
    buffer_release(&folders);
}

static bool start_job(const View *view, const Job *job, Process *process, Error *error) {
    // A volatile overlay refuses a work folder that has been used before.
    if (job->mounts && !make_empty(view, "work", error))
        return false;
    return process_start(job, process, error);
}

bool view_start(const View *view, const Executable *executable, const char *command,
                const Job *model, Process *process, Error *error) {
    char *top = top_layer(view);
    bool copied = view->kind == VIEW_COPIED;
    char *redirected = copied ? folder_copy_redirect(command, view->root, top) : text_copy(command);
    Strings environment = {0};
    strings_add_all(&environment, &executable->environment);
    if (copied)
        add_library_path(view, executable, &environment);
    Mounts mounts = {.folder = view->root,
                     .scratch = view->scratch,
                     .overlays = executable->overlays,
                     .overlay_count = executable->overlay_count,
                     .durable = view->durable};
    Job job = *model;
    char *peak_program = job.reports_peak ? path_of_helper("honecc-peak") : NULL;
    char *const measured[] = {peak_program, "/bin/sh", "-c", redirected, NULL};
    job.argv = job.reports_peak ? measured : SHELL(redirected);
    job.terminates_leftovers = executable->writes_profile;
    job.folder = copied ? top : view->root;
    job.environment = &environment;
    job.original = copied ? view->root : NULL;
    job.redirects_reads = view->redirects_reads;
    job.mounts = view->kind == VIEW_MOUNTED ? &mounts : NULL;
    bool started = start_job(view, &job, process, error);
    strings_release(&environment);
    free(peak_program);
    free(redirected);
    free(top);
    return started;
}

char *view_file(const View *view, const char *name) {
    char *top = top_layer(view);
    char *path = path_join(top, name);
    free(top);
    return path;
}

char *view_written_path(const View *view, const char *name) {
    char *path = path_resolve(view->root, name);
    if (!path_within(view->root, path))
        return path;
    char *top = top_layer(view), *inner = path_relative(view->root, path);
    char *written = path_join(top, inner);
    free(inner);
    free(top);
    free(path);
    return written;
}
