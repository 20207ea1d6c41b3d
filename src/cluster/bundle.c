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

// The number changes with the form of a bundle, a task or a result.
#define RELEASE "honecc " HONECC_VERSION " (tasks of form 2)"

enum { DEPTH_LIMIT = 128, MANIFEST_LIMIT = 16 << 20 };
static const off_t size_limit = (off_t)2 << 30;

// The variables that go to the workers. Any other may hold a secret.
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

// Its name, and the numbers that tell apart what a cloud sells under one name.
static char *processor(void) {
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
    Strings names; // from the root
    off_t size;
} Inventory;

static bool list(Inventory *inventory, const char *path, int depth, Error *error) {
    static const char *const histories[] = {".git", ".hg", ".svn", NULL};
    struct stat status;
    if (index_get(&inventory->left_out, hash_text(0, path)) >= 0 || lstat(path, &status) != 0 ||
        (depth && text_among(path_base(path), histories)) ||
        !(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)))
        return true;
    strings_add(&inventory->names, path + 1);
    inventory->size += status.st_size;
    if (depth > DEPTH_LIMIT)
        return error_set(error, ERROR_USAGE, "%.300s lies more than %d folders deep", path,
                         DEPTH_LIMIT);
    if (inventory->size > size_limit) {
        error_set(error, ERROR_USAGE, "the files for the workers come to more than 2 GiB, at %s",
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
        listed = list(inventory, inner, depth + 1, error);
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
    bool done = process_ask(argv, &printed, error);
    buffer_release(&printed);
    return done;
}

// Times are kept to the nanosecond, since make goes by them.
static bool archive(const Strings *members, const Strings *left_out, char *path, Error *error) {
    Inventory inventory = {0};
    for (int i = 0; i < left_out->count; i++)
        index_put(&inventory.left_out, hash_text(0, left_out->items[i]), i);
    char *names = text_format("%s.names", path);
    bool done = true;
    for (int i = 0; done && i < members->count; i++)
        done = list(&inventory, members->items[i], 0, error);
    strings_sort(&inventory.names);
    done = done && write_list(names, &inventory.names, error) &&
           run_tar((char *[]){"tar", "--create", "--force-local", "--file", path, "--format=posix",
                              "--directory=/", "--no-recursion", "--null", "--files-from", names,
                              NULL},
                   error);
    unlink(names);
    free(names);
    strings_release(&inventory.names);
    index_release(&inventory.left_out);
    return done;
}

static void add_grafts(const Strings *members, Strings *manifest) {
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
    char *here = path_current(), *model = processor(), *hash = text_format(HASH_FORMAT, content);
    strings_add_each(manifest, "release", RELEASE, "trade", bundle->trade, "archive", hash,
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

// A link is sent together with what it leads to.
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
    bool packed = archive(&members, &bundle->left_out, archive_path, error);
    write_manifest(bundle, options, hash_file(archive_path), &manifest);
    add_grafts(&members, &manifest);
    packed = packed && write_list(manifest_path, &manifest, error);
    free(manifest_path);
    free(archive_path);
    strings_release(&manifest);
    strings_release(&members);
    return packed || error_context(error, "packing the files for the workers");
}

bool manifest_read(const char *path, Strings *manifest, Error *error) {
    Buffer bytes = {0};
    bool read = file_read(path, MANIFEST_LIMIT, &bytes, error);
    strings_unpack(manifest, buffer_text(&bytes), bytes.size);
    buffer_release(&bytes);
    const char *release = strings_value(manifest, "release");
    return read && (text_equal(release, RELEASE) ||
                    error_set(error, ERROR_PROJECT, "it has " RELEASE ", and home has %.100s",
                              release ? release : "another"));
}

void manifest_settings(const Strings *manifest, Strings *settings) {
    strings_values(manifest, "setting", settings);
}

bool manifest_compare(const Strings *manifest, const char *name, const char *own, Error *error) {
    const char *home = strings_value(manifest, name);
    if (text_equal(home, own) || strings_value(manifest, "lenient"))
        return true;
    error_set(error, ERROR_PROJECT, "its %s is %s, and home's is %s", name, own,
              home ? home : "unknown");
    return error_note(error, "To use it all the same, start home with --allow other-machines.");
}

bool bundle_unpack(const char *archive, const char *place, Error *error) {
    char *tree = path_join(place, "tree");
    bool unpacked =
        folder_make(tree, error) &&
        run_tar((char *[]){"tar", "--extract", "--force-local", "--file", (char *)archive,
                           "--no-same-owner", "--directory", tree, NULL},
                error);
    free(tree);
    return unpacked;
}

// The engine has set some for its own tasks, and the worker's shell others.
static void take_variables(const Strings *manifest) {
    Strings own = {0}, homes = {0};
    for (char **variable = environ; *variable; variable++)
        if (text_among(*variable, variables) || strstr(*variable, "_NUM_THREADS="))
            strings_adopt(&own, text_slice(*variable, strcspn(*variable, "=")));
    for (int i = 0; i < own.count; i++)
        unsetenv(own.items[i]);
    strings_values(manifest, "variable", &homes);
    for (int i = 0; i < homes.count; i++) {
        char *equals = strchr(homes.items[i], '=');
        if (equals) {
            *equals = '\0';
            setenv(homes.items[i], equals + 1, true);
        }
    }
    strings_release(&homes);
    strings_release(&own);
}

bool bundle_enter(const Strings *manifest, const char *place, Error *error) {
    char *model = processor(), *scratch = path_join(place, "tmp");
    Strings grafts = {0};
    strings_values(manifest, "graft", &grafts);
    bool entered = manifest_compare(manifest, "processor", model, error) &&
                   bind_mounts_enter(place, &grafts, strings_value(manifest, "folder"), error) &&
                   folder_make(scratch, error);
    take_variables(manifest);
    setenv("TMPDIR", scratch, true);
    setenv("PWD", strings_value(manifest, "folder"), true);
    unsetenv("TMP");
    unsetenv("TEMP");
    strings_release(&grafts);
    free(scratch);
    free(model);
    return entered;
}
