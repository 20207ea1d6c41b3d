#include "process/temporary_files.h"

#include "util/hash.h"

#include <string.h>
#include <sys/stat.h>

static uint32_t hash_path(const char *path, size_t length) {
    return (uint32_t)hash_bytes(0, path, length);
}

static int find(const TemporaryFiles *files, uint32_t path) {
    for (int i = 0; i < files->count; i++)
        if (files->paths[i] == path)
            return i;
    return -1;
}

static bool is_in_temporary_folder(const TemporaryFiles *files, const char *path) {
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
        if (find(files, hash_path(path, (size_t)(slash - path))) >= 0)
            return true;
    return false;
}

// Making a folder is always exclusive.
static bool creates_privately(StoppedCall stopped) {
    const SystemCall *call = stopped.call;
    unsigned long long flags = stopped_argument(stopped, call->flags);
    bool is_exclusive = call->kind != SYSCALL_OPEN || (flags & O_CREAT && flags & O_EXCL);
    return call->mode && is_exclusive &&
           !(stopped_argument(stopped, call->mode) & (S_IRWXG | S_IRWXO));
}

bool temporary_files_note(TemporaryFiles *files, StoppedCall stopped, const char *path) {
    bool has_no_name = (stopped_argument(stopped, stopped.call->flags) & O_TMPFILE) == O_TMPFILE;
    if (has_no_name || is_in_temporary_folder(files, path))
        return true;
    uint32_t hash = hash_path(path, strlen(path));
    int known = find(files, hash);
    if (known >= 0) {
        files->removed[known] = stopped.call->removes;
        return true;
    }
    if (!creates_privately(stopped) || files->count == MOST_TEMPORARY_FILES)
        return false;
    files->paths[files->count++] = hash;
    return true;
}

bool temporary_files_are_removed(const TemporaryFiles *files) {
    for (int i = 0; i < files->count; i++)
        if (!files->removed[i])
            return false;
    return true;
}

bool temporary_files_share_a_name(const TemporaryFiles *first, const TemporaryFiles *second) {
    for (int i = 0; i < second->count; i++)
        if (find(first, second->paths[i]) >= 0)
            return true;
    return false;
}
