#include "project/backup.h"

#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>
#include <unistd.h>

// The copies are numbered as their paths are listed in this file, which is written last.
#define INDEX_FILE "paths"

enum { INDEX_LIMIT = 64 << 20 };

bool backup_take(const char *backup, const Strings *paths, Error *error) {
    bool taken = folder_make(backup, error);
    for (int i = 0; taken && i < paths->count; i++) {
        char *copy = text_format("%s/%d", backup, i);
        if (link(paths->items[i], copy) != 0)
            taken = file_copy(paths->items[i], copy, error);
        free(copy);
    }
    Buffer packed = {0};
    char *index = path_join(backup, INDEX_FILE);
    strings_pack(paths, &packed);
    if (taken)
        taken = file_write(index, buffer_text(&packed), packed.size, error);
    free(index);
    buffer_release(&packed);
    return taken;
}

static bool put_back(const char *copy, const char *path, Error *error) {
    Mapping content;
    bool put = file_map(copy, &content, error);
    if (put)
        put = folder_make_above(path, error);
    if (put)
        put = file_replace(path, content.data, content.size, error);
    mapping_release(&content);
    return put;
}

bool backup_restore(const char *backup, Error *error) {
    char *index = path_join(backup, INDEX_FILE);
    Buffer packed = {0};
    Strings paths = {0};
    bool restored = true;
    if (file_exists(index))
        restored = file_read(index, INDEX_LIMIT, &packed, error);
    strings_unpack(&paths, buffer_text(&packed), packed.size);
    for (int i = 0; restored && i < paths.count; i++) {
        char *copy = text_format("%s/%d", backup, i);
        if (!file_exists(paths.items[i]))
            restored = put_back(copy, paths.items[i], error);
        free(copy);
    }
    unlink(index);
    file_remove(backup);
    strings_release(&paths);
    buffer_release(&packed);
    free(index);
    return restored;
}
