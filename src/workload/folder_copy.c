#include "workload/folder_copy.h"

#include "util/file.h"
#include "util/path.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_LIMIT = 200000, SCRIPT_LIMIT = 1 << 20 };

static const off_t size_limit = (off_t)4 << 30;

typedef struct {
    const char *from, *to;
    int files;
    off_t size;
} FolderCopy;

static bool continues_name(char letter) {
    return isalnum((unsigned char)letter) || (letter && strchr("_-.+", letter));
}

char *folder_copy_redirect(const char *text, const char *from, const char *to) {
    Buffer redirected = {0};
    const char *at = text;
    for (const char *found = strstr(at, from); found; found = strstr(at, from)) {
        const char *after = found + strlen(from);
        bool is_whole_name =
            !continues_name(*after) && (found == text || !continues_name(found[-1]));
        buffer_append(&redirected, at, (size_t)(found - at));
        buffer_add(&redirected, is_whole_name ? to : from);
        at = after;
    }
    buffer_add(&redirected, at);
    return buffer_take(&redirected);
}

static bool make_link(const char *target, const char *link, Error *error) {
    if (symlink(target, link) != 0)
        return error_system(error, "cannot make the link %s", link);
    return true;
}

static bool copy_link(const FolderCopy *tree, const char *from, const char *to, Error *error) {
    char target[PATH_MAX] = "";
    if (readlink(from, target, sizeof target - 1) < 0)
        return error_system(error, "cannot read the link %s", from);
    char *above = path_parent(from), *whole = path_resolve(above, target);
    char *redirected = folder_copy_redirect(whole, tree->from, tree->to);
    bool linked = make_link(redirected, to, error);
    free(redirected);
    free(whole);
    free(above);
    return linked;
}

static bool copy_file(const FolderCopy *tree, const char *from, const char *to,
                      const struct stat *status, Error *error) {
    Buffer text = {0};
    bool copied = true;
    bool may_be_script = (status->st_mode & S_IXUSR) && status->st_size < SCRIPT_LIMIT;
    if (may_be_script)
        copied = file_read(from, SCRIPT_LIMIT, &text, error);
    if (copied && text.data && text_starts(text.data, "#!") && strlen(text.data) == text.size) {
        char *redirected = folder_copy_redirect(text.data, tree->from, tree->to);
        copied = file_write(to, redirected, strlen(redirected), error);
        chmod(to, status->st_mode & 0777);
        free(redirected);
    } else if (copied) {
        copied = file_copy(from, to, error);
    }
    buffer_release(&text);
    utimensat(AT_FDCWD, to, (struct timespec[]){status->st_atim, status->st_mtim}, 0);
    return copied;
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return S_ISREG(a->st_mode) && S_ISREG(b->st_mode) && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static bool update_folder(FolderCopy *tree, const char *from, const char *to, Error *error);

static bool is_left_out(const char *path) {
    bool ours = strstr(path, "/.honecc/") && !strstr(path, "/.honecc/programs");
    return ours || text_ends(path, "/.git");
}

static bool update_entry(FolderCopy *tree, const char *from, const char *to, Error *error) {
    struct stat original, copy = {0};
    if (is_left_out(from) || lstat(from, &original) != 0) {
        file_remove(to);
        return true;
    }
    tree->size += original.st_size;
    tree->files++;
    if (tree->files > FILE_LIMIT || tree->size > size_limit) {
        error_set(error, ERROR_MACHINE,
                  "%s is too large to copy (over 4 GiB or %d files), and runs cannot have an "
                  "overlay of it",
                  tree->from, FILE_LIMIT);
        return error_note(error, "Move large data out of the folder, or allow user namespaces.");
    }
    lstat(to, &copy);
    if (is_same_file(&original, &copy))
        return true;
    if (!S_ISDIR(original.st_mode) || !S_ISDIR(copy.st_mode))
        file_remove(to);
    if (S_ISDIR(original.st_mode))
        return update_folder(tree, from, to, error);
    if (S_ISLNK(original.st_mode))
        return copy_link(tree, from, to, error);
    if (S_ISREG(original.st_mode) && access(from, R_OK) == 0)
        return copy_file(tree, from, to, &original, error);
    return true;
}

static bool update_folder(FolderCopy *tree, const char *from, const char *to, Error *error) {
    Strings names = {0};
    folder_list(from, &names);
    folder_list(to, &names);
    bool updated = folder_make(to, error);
    for (int i = 0; updated && i < names.count; i++) {
        char *original = path_join(from, names.items[i]), *copy = path_join(to, names.items[i]);
        updated = update_entry(tree, original, copy, error);
        free(original);
        free(copy);
    }
    strings_release(&names);
    return updated;
}

bool folder_copy_update(const char *from, const char *to, Error *error) {
    return update_folder(&(FolderCopy){.from = from, .to = to}, from, to, error);
}

bool folder_copy_surround(const char *from, const char *top, Error *error) {
    char *above = path_parent(from), *place = text_format("%s%s", top, above);
    bool made = true;
    if (!text_equal(above, "/"))
        made = folder_copy_surround(above, top, error);
    if (made)
        made = folder_make(place, error);
    Strings names = {0};
    folder_list(above, &names);
    for (int i = 0; made && i < names.count; i++) {
        char *original = path_join(above, names.items[i]), *link = path_join(place, names.items[i]);
        if (!text_equal(original, from))
            made = make_link(original, link, error);
        free(original);
        free(link);
    }
    strings_release(&names);
    free(place);
    free(above);
    return made;
}
