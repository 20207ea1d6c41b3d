#include "build/sources.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"

#include <stdlib.h>
#include <string.h>

enum { LISTING_LIMIT = 64 << 20 };

struct Source {
    char *path;
    Hash stamp, content;
};

void sources_add(Sources *sources, const char *folder, const char *name) {
    char *path = path_join(folder, name);
    Hash key = hash_text(0, path);
    if (index_get(&sources->by_path, key) >= 0) {
        free(path);
        return;
    }
    index_put(&sources->by_path, key, sources->count);
    *APPEND(sources->files, sources->count) =
        (struct Source){path, hash_stamp(path), hash_file(path)};
}

void sources_add_listed(Sources *sources, const char *folder, const char *dependency_file) {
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
            sources_add(sources, folder, name.data);
            buffer_release(&name);
        }
    }
    buffer_release(&name);
    buffer_release(&listing);
}

Hash sources_hash(const Sources *sources) {
    Hash sum = 0;
    for (int i = 0; i < sources->count; i++)
        sum += sources->files[i].content;
    return sum;
}

bool sources_check(const Sources *sources, Error *error) {
    for (const struct Source *file = sources->files; file < sources->files + sources->count;
         file++) {
        if (hash_stamp(file->path) == file->stamp || hash_file(file->path) == file->content)
            continue;
        error_set(error, ERROR_PROJECT, "%s changed during the tuning", file->path);
        return error_note(error, "Run it again, and leave the sources as they are until it ends.");
    }
    return true;
}

void sources_accept(Sources *sources) {
    for (struct Source *file = sources->files; file < sources->files + sources->count; file++)
        *file = (struct Source){file->path, hash_stamp(file->path), hash_file(file->path)};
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
