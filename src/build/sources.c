#include "build/sources.h"

#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LISTING_LIMIT = 64 << 20 };

typedef struct Source {
    char *path;
    Hash stamp, content;
    double read; // when the first recorded compile that read it began; INFINITY if none did
    bool generated;
    bool varies; // each build writes different content
    Hash words;  // the hash of a generated file without its digits and spaces
} Source;

static Hash hash_without_digits(const char *path) {
    Mapping file;
    Hash hash = 0;
    file_map(path, &file, &(Error){0});
    for (size_t i = 0; i < file.size; i++)
        if (!isdigit((unsigned char)file.data[i]) && file.data[i] != ' ')
            hash = hash_number(hash, (unsigned char)file.data[i]);
    mapping_release(&file);
    return hash;
}

static void add(Sources *sources, const char *folder, const char *name, double read) {
    char *path = path_join(folder, name);
    Hash key = hash_text(0, path);
    int known = index_get(&sources->by_path, key);
    if (known >= 0) {
        sources->files[known].read = fmin(sources->files[known].read, read);
        free(path);
        return;
    }
    index_put(&sources->by_path, key, sources->count);
    *APPEND(sources->files, sources->count) =
        (Source){.path = path,
                 .stamp = hash_stamp(path),
                 .content = hash_file(path),
                 .read = read,
                 .generated = file_changed_at(path) >= sources->since};
}

void sources_add_other(Sources *sources, const char *folder, const char *name) {
    char *path = path_join(folder, name);
    if (file_exists(path) && file_changed_at(path) < sources->since)
        add(sources, folder, name, INFINITY);
    free(path);
}

void sources_add_listed(Sources *sources, const Step *step, const char *dependency_file) {
    add(sources, step->folder, step->arguments.items[0], step->started);
    Buffer listing = {0}, name = {0};
    Error ignored;
    file_read(dependency_file, LISTING_LIMIT, &listing, &ignored);
    const char *colon = strstr(buffer_text(&listing), ": ");
    for (const char *at = colon ? colon + 1 : ""; *at; at++) {
        bool escaped = (at[0] == '\\' && (at[1] == ' ' || at[1] == '#')) || text_starts(at, "$$");
        at += escaped;
        if (escaped || !(*at == ' ' || *at == '\n' || text_starts(at, "\\\n"))) {
            buffer_append(&name, at, 1);
        } else if (name.size) {
            add(sources, step->folder, name.data, step->started);
            buffer_release(&name);
        }
    }
    buffer_release(&name);
    buffer_release(&listing);
}

Hash sources_hash(const Sources *sources) {
    Hash sum = 0;
    for (int i = 0; i < sources->count; i++)
        if (isfinite(sources->files[i].read))
            sum += sources->files[i].content;
    return sum;
}

static bool refuse_edit(const Source *file, Error *error) {
    error_set(error, ERROR_PROJECT, "%s changed during the tuning", file->path);
    return error_note(error, "Run it again, and leave the sources as they are until it ends.");
}

bool sources_check(Sources *sources, Error *error) {
    for (Source *file = sources->files; file < sources->files + sources->count; file++) {
        Hash stamp = hash_stamp(file->path);
        if (stamp == file->stamp)
            continue;
        if (hash_file(file->path) != file->content)
            return refuse_edit(file, error);
        file->stamp = stamp;
        sources->generation++;
    }
    return true;
}

void sources_accept_generated(Sources *sources) {
    for (Source *file = sources->files; file < sources->files + sources->count; file++) {
        if (!file->generated || (file->words && hash_stamp(file->path) == file->stamp))
            continue;
        Hash words = hash_without_digits(file->path);
        if (file->words && words != file->words && !file->varies)
            continue;
        file->words = words;
        file->stamp = hash_stamp(file->path);
        file->content = hash_file(file->path);
    }
}

bool sources_settle(Sources *sources, Error *error) {
    for (Source *file = sources->files; file < sources->files + sources->count; file++) {
        if (!file->generated)
            continue;
        if (hash_stamp(file->path) == file->stamp && file_changed_at(file->path) > file->read)
            return refuse_edit(file, error);
        file->varies = hash_file(file->path) != file->content;
    }
    sources_accept_generated(sources);
    return true;
}

void sources_list_generated(const Sources *sources, Strings *paths) {
    for (int i = 0; i < sources->count; i++)
        if (sources->files[i].generated)
            strings_add(paths, sources->files[i].path);
}

void sources_release(Sources *sources) {
    for (int i = 0; i < sources->count; i++)
        free(sources->files[i].path);
    free(sources->files);
    index_release(&sources->by_path);
    *sources = (Sources){0};
}

void sources_list(const Sources *sources, Strings *paths) {
    for (int i = 0; i < sources->count; i++)
        strings_add(paths, sources->files[i].path);
}
