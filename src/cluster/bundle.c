#include "cluster/bundle.h"

#include "cluster/bind_mounts.h"
#include "process/process.h"
#include "util/file.h"
#include "util/hash.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The number changes with the format of a bundle, a task or a result.
#define RELEASE "honecc " HONECC_VERSION " (tasks of form 2)"

enum { DEPTH_LIMIT = 128, MANIFEST_LIMIT = 16 << 20 };
static const off_t size_limit = (off_t)2 << 30;

// Only these variables go to the workers. Any other may hold a secret.
static const char *const variables[] = {"CC=*",
                                        "CXX=*",
                                        "CFLAGS=*",
                                        "CXXFLAGS=*",
                                        "CPPFLAGS=*",
                                        "LDFLAGS=*",
                                        "LDLIBS=*",
                                        "LIBS=*",
                                        "LANG=*",
                                        "LC_*",
                                        "TZ=*",
                                        "OMP_*",
                                        "CCC_OVERRIDE_OPTIONS=*",
                                        "SOURCE_DATE_EPOCH=*",
                                        "HONECC_SAMPLING=*",
                                        NULL};

void bundle_release(Bundle *bundle) {
    strings_release(&bundle->members);
    strings_release(&bundle->left_out);
    strings_release(&bundle->notes);
}

// Returns the processor's name, with the numbers that tell apart models which a cloud sells under
// one name.
static char *describe_processor(void) {
    static const char *const keys[] = {"model name\t*",      "cpu family\t*", "model\t*", "cpu\t*",
                                       "CPU implementer\t*", "CPU part\t*",   NULL};
    Buffer text = {0};
    Strings lines = {0}, values = {0};
    Error ignored;
    file_read("/proc/cpuinfo", MANIFEST_LIMIT, &text, &ignored);
    char *first_end = text.data ? strstr(text.data, "\n\n") : NULL;
    if (first_end)
        *first_end = '\0';
    strings_split(&lines, buffer_text(&text), "\n");
    for (int i = 0; i < lines.count; i++)
        if (text_among(lines.items[i], keys) && strstr(lines.items[i], ": "))
            strings_add(&values, strstr(lines.items[i], ": ") + 2);
    char *model = strings_join(&values, "/");
    strings_release(&values);
    strings_release(&lines);
    buffer_release(&text);
    return model;
}

typedef struct {
    Index left_out;
    Strings names; // relative to the root
    off_t size;
} FileList;

static bool is_left_out(const FileList *files, const char *path, int depth) {
    static const char *const version_control[] = {".git", ".hg", ".svn", NULL};
    return index_get(&files->left_out, hash_text(0, path)) >= 0 ||
           (depth && text_among(path_base(path), version_control));
}

static bool list_files(FileList *files, const char *path, int depth, Error *error) {
    struct stat status;
    if (is_left_out(files, path, depth) || lstat(path, &status) != 0)
        return true;
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
        return true;
    strings_add(&files->names, path + 1);
    files->size += status.st_size;
    if (depth > DEPTH_LIMIT)
        return error_set(error, ERROR_USAGE, "%.300s lies more than %d folders deep", path,
                         DEPTH_LIMIT);
    if (files->size > size_limit) {
        error_set(error, ERROR_USAGE, "the files for the workers total more than 2 GiB, at %s",
                  path);
        return error_note(error, "Move large data out of this folder, to a path that every "
                                 "machine has.");
    }
    Strings names = {0};
    if (S_ISDIR(status.st_mode))
        folder_list(path, &names);
    bool listed = true;
    for (int i = 0; listed && i < names.count; i++) {
        char *inner = path_join(path, names.items[i]);
        listed = list_files(files, inner, depth + 1, error);
        free(inner);
    }
    strings_release(&names);
    return listed;
}

static bool write_list(const char *path, const Strings *items, Error *error) {
    Buffer bytes = {0};
    strings_pack(items, &bytes);
    bool written = file_write(path, buffer_text(&bytes), bytes.size, error);
    buffer_release(&bytes);
    return written;
}

static bool run_tar(char *const *argv, Error *error) {
    Buffer printed = {0};
    unsetenv("TAR_OPTIONS");
    bool done = process_output(argv, &printed, error);
    buffer_release(&printed);
    return done;
}

// Times are kept to the nanosecond, because make compares them.
static bool write_archive(const Strings *members, const Strings *left_out, char *path,
                          Error *error) {
    FileList files = {0};
    for (int i = 0; i < left_out->count; i++)
        index_put(&files.left_out, hash_text(0, left_out->items[i]), i);
    char *names = text_format("%s.names", path);
    bool done = true;
    for (int i = 0; done && i < members->count; i++)
        done = list_files(&files, members->items[i], 0, error);
    strings_sort(&files.names);
    if (done)
        done = write_list(names, &files.names, error);
    if (done)
        done = run_tar((char *[]){"tar", "--create", "--force-local", "--file", path,
                                  "--format=posix", "--directory=/", "--no-recursion", "--null",
                                  "--files-from", names, NULL},
                       error);
    unlink(names);
    free(names);
    strings_release(&files.names);
    index_release(&files.left_out);
    return done;
}

static void add_mounts(const Strings *members, Strings *manifest) {
    for (int i = 0; i < members->count; i++) {
        bool inner = false;
        for (int k = 0; k < i; k++)
            inner |= path_within(members->items[k], members->items[i]);
        if (!inner)
            strings_add_each(manifest, "graft", members->items[i], NULL);
    }
}

static void write_manifest(const Bundle *bundle, const ClusterOptions *options, Hash content,
                           Strings *manifest) {
    char *here = path_current(), *model = describe_processor(),
         *hash = text_format(HASH_FORMAT, content);
    strings_add_each(manifest, "release", RELEASE, "trade", bundle->job_kind, "archive", hash,
                     "folder", here, "processor", model, NULL);
    if (bundle->whole)
        strings_add_each(manifest, "whole", "yes", NULL);
    if (options->lenient)
        strings_add_each(manifest, "lenient", "yes", NULL);
    for (char **variable = environ; *variable; variable++)
        if (text_among(*variable, variables))
            strings_add_each(manifest, "variable", *variable, NULL);
    for (int i = 0; i < options->settings.count; i++)
        strings_add_each(manifest, "setting", options->settings.items[i], NULL);
    strings_add_all(manifest, &bundle->notes);
    free(hash);
    free(model);
    free(here);
}

// A link is sent together with its target.
static void add_sent(const char *name, Strings *members) {
    char *here = path_current(), *path = path_resolve(here, name), *target = realpath(name, NULL);
    if (target)
        strings_adopt(members, target);
    strings_adopt(members, path);
    free(here);
}

bool bundle_pack(const Bundle *bundle, const ClusterOptions *options, const char *folder,
                 Error *error) {
    Strings members = {0}, manifest = {0};
    strings_add_all(&members, &bundle->members);
    for (int i = 0; i < options->sent.count; i++)
        add_sent(options->sent.items[i], &members);
    strings_sort(&members);
    char *archive_path = path_join(folder, ARCHIVE_FILE),
         *manifest_path = path_join(folder, MANIFEST_FILE);
    bool packed = write_archive(&members, &bundle->left_out, archive_path, error);
    write_manifest(bundle, options, hash_file(archive_path), &manifest);
    add_mounts(&members, &manifest);
    if (packed)
        packed = write_list(manifest_path, &manifest, error);
    free(manifest_path);
    free(archive_path);
    strings_release(&manifest);
    strings_release(&members);
    if (!packed)
        error_context(error, "packing the files for the workers");
    return packed;
}

bool manifest_read(const char *path, Strings *manifest, Error *error) {
    Buffer bytes = {0};
    bool read = file_read(path, MANIFEST_LIMIT, &bytes, error);
    strings_unpack(manifest, buffer_text(&bytes), bytes.size);
    buffer_release(&bytes);
    if (!read)
        return false;
    const char *release = strings_value(manifest, "release");
    if (!text_equal(release, RELEASE))
        return error_set(error, ERROR_PROJECT, "it has " RELEASE ", and the coordinator has %.100s",
                         release ? release : "another");
    return true;
}

void manifest_settings(const Strings *manifest, Strings *settings) {
    strings_values(manifest, "setting", settings);
}

bool manifest_compare(const Strings *manifest, const char *name, const char *own, Error *error) {
    const char *expected = strings_value(manifest, name);
    if (text_equal(expected, own) || strings_value(manifest, "lenient"))
        return true;
    error_set(error, ERROR_PROJECT, "its %s is %s, and the coordinator's is %s", name, own,
              expected ? expected : "unknown");
    return error_note(error,
                      "To use it anyway, start the coordinator with --allow other-machines.");
}

bool bundle_unpack(const char *archive, const char *place, Error *error) {
    char *tree = path_join(place, "tree");
    char *const argv[] = {"tar",
                          "--extract",
                          "--force-local",
                          "--file",
                          (char *)archive,
                          "--no-same-owner",
                          "--directory",
                          tree,
                          NULL};
    bool unpacked = folder_make(tree, error);
    if (unpacked)
        unpacked = run_tar(argv, error);
    free(tree);
    return unpacked;
}

// Replaces the variables that the engine and the worker's shell have set with the coordinator's.
static void replace_variables(const Strings *manifest) {
    Strings own = {0}, sent = {0};
    for (char **variable = environ; *variable; variable++)
        if (text_among(*variable, variables) || strstr(*variable, "_NUM_THREADS="))
            strings_adopt(&own, text_slice(*variable, strcspn(*variable, "=")));
    for (int i = 0; i < own.count; i++)
        unsetenv(own.items[i]);
    strings_values(manifest, "variable", &sent);
    for (int i = 0; i < sent.count; i++) {
        char *equals = strchr(sent.items[i], '=');
        if (equals) {
            *equals = '\0';
            setenv(sent.items[i], equals + 1, true);
        }
    }
    strings_release(&sent);
    strings_release(&own);
}

bool bundle_enter(const Strings *manifest, const char *place, Error *error) {
    char *model = describe_processor(), *scratch = path_join(place, "tmp");
    Strings mounts = {0};
    strings_values(manifest, "graft", &mounts);
    bool entered = manifest_compare(manifest, "processor", model, error);
    if (entered)
        entered = bind_mounts_enter(place, &mounts, strings_value(manifest, "folder"), error);
    if (entered)
        entered = folder_make(scratch, error);
    replace_variables(manifest);
    setenv("TMPDIR", scratch, true);
    setenv("PWD", strings_value(manifest, "folder"), true);
    unsetenv("TMP");
    unsetenv("TEMP");
    strings_release(&mounts);
    free(scratch);
    free(model);
    return entered;
}
