#include "util/file.h"

#include "util/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CAPTURE_LIMIT = 64 << 20 };

bool file_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool is_device_or_pipe(const struct stat *status) {
    return S_ISCHR(status->st_mode) || S_ISBLK(status->st_mode) || S_ISFIFO(status->st_mode);
}

bool file_is_stream(const char *path) {
    static const char *const descriptors[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/*",
                                              "/proc/self/fd/*", NULL};
    struct stat status;
    return text_among(path, descriptors) ||
           (lstat(path, &status) == 0 && is_device_or_pipe(&status));
}

double file_changed_at(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    return (double)status.st_ctim.tv_sec + 1e-9 * (double)status.st_ctim.tv_nsec;
}

bool folder_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

// Stops at the end, once more than `limit` bytes are read, or if a signal comes while a pipe is
// silent.
static bool read_all(int file, size_t limit, Buffer *content) {
    char block[1 << 14];
    for (size_t total = 0; total <= limit;) {
        ssize_t size = read(file, block, sizeof block);
        if (size == 0)
            return true;
        if (size < 0)
            return false;
        buffer_append(content, block, (size_t)size);
        total += (size_t)size;
    }
    errno = EFBIG;
    return false;
}

static bool write_all(int file, const char *bytes, size_t size) {
    while (size) {
        ssize_t written = write(file, bytes, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        bytes += written;
        size -= (size_t)written;
    }
    return true;
}

static bool cannot_read(const char *path, Error *error) {
    int code = errno;
    error_system(error, "cannot read %s", path);
    if (code == ENOENT || code == EACCES || code == EISDIR || code == ENOTDIR)
        error->kind = ERROR_USAGE;
    else if (code == EINTR)
        error->kind = ERROR_INTERRUPTED;
    return false;
}

// O_NONBLOCK keeps open() from waiting for a pipe's writer, who may never come. The flag is then
// cleared, so that reading waits for a writer who is already there.
bool file_read(const char *path, size_t limit, Buffer *content, Error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return cannot_read(path, error);
    bool complete = fcntl(file, F_SETFL, 0) == 0 && read_all(file, limit, content);
    if (!complete && errno == EFBIG)
        error_set(error, ERROR_USAGE, "%s is larger than the limit of %zu KiB", path, limit >> 10);
    else if (!complete)
        cannot_read(path, error);
    close(file);
    return complete;
}

bool file_read_text(const char *path, size_t limit, Buffer *text, Error *error) {
    if (!file_read(path, limit, text, error))
        return false;
    if (strlen(buffer_text(text)) != text->size)
        return error_set(error, ERROR_USAGE, "%s is UTF-16, or not text at all; save it as UTF-8",
                         path);
    size_t mark = text_bom_size(buffer_text(text));
    if (mark) {
        text->size -= mark;
        memmove(text->data, text->data + mark, text->size + 1);
    }
    return true;
}

static bool write_to_stream(const char *path, const void *bytes, size_t size) {
    int stream = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (stream < 0)
        return false;
    bool written = write_all(stream, bytes, size);
    return close(stream) == 0 && written;
}

static bool create(const char *path, mode_t mode, const void *bytes, size_t size, bool durable) {
    if (file_is_stream(path))
        return write_to_stream(path, bytes, size);
    unlink(path);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0)
        return false;
    bool written = write_all(file, bytes, size);
    if (written && durable)
        written = fsync(file) == 0;
    return close(file) == 0 && written;
}

bool file_write(const char *path, const void *bytes, size_t size, Error *error) {
    if (!create(path, 0666, bytes, size, false))
        return error_system(error, "cannot write %s", path);
    return true;
}

static void flush_folder_of(const char *path) {
    char *parent = path_parent(path);
    int folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    free(parent);
}

bool file_replace(const char *path, const void *bytes, size_t size, Error *error) {
    if (file_is_stream(path))
        return file_write(path, bytes, size, error);
    char *temporary = text_format("%s.%d.new", path, (int)gettid());
    bool replaced = create(temporary, 0666, bytes, size, true) && rename(temporary, path) == 0;
    if (replaced) {
        flush_folder_of(path);
    } else {
        error_system(error, "cannot write %s", path);
        unlink(temporary);
    }
    free(temporary);
    return replaced;
}

bool file_copy(const char *from, const char *to, Error *error) {
    Mapping content;
    if (!file_map(from, &content, error))
        return false;
    struct stat status;
    bool copied = stat(from, &status) == 0 &&
                  create(to, status.st_mode & 0777, content.data, content.size, false);
    if (!copied)
        error_system(error, "cannot write %s", to);
    mapping_release(&content);
    return copied;
}

static bool map_open_file(int file, Mapping *mapping) {
    struct stat status;
    if (fstat(file, &status) != 0)
        return false;
    if (status.st_size <= 0)
        return true;
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (data == MAP_FAILED)
        return false;
    *mapping = (Mapping){.data = data, .size = (size_t)status.st_size};
    return true;
}

bool file_map(const char *path, Mapping *mapping, Error *error) {
    *mapping = (Mapping){.data = ""};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return error_system(error, "cannot read %s", path);
    bool mapped = map_open_file(file, mapping);
    if (!mapped)
        error_system(error, "cannot read %s", path);
    close(file);
    return mapped;
}

void mapping_release(Mapping *mapping) {
    if (mapping->size)
        munmap((void *)mapping->data, mapping->size);
    *mapping = (Mapping){.data = ""};
}

int capture_open(void) {
    int capture = memfd_create("honecc-capture", MFD_CLOEXEC);
    // Children that print at the same time must not overwrite each other.
    if (capture >= 0)
        fcntl(capture, F_SETFL, O_APPEND);
    return capture;
}

void capture_close(int capture, Buffer *text) {
    if (capture < 0)
        return;
    if (lseek(capture, 0, SEEK_SET) == 0)
        read_all(capture, CAPTURE_LIMIT, text);
    close(capture);
}

bool folder_make(const char *path, Error *error) {
    if (folder_exists(path))
        return true;
    if (!text_equal(path, ".") && !folder_make_above(path, error))
        return false;
    if (mkdir(path, 0777) == 0)
        return true;
    // Another process may have made the folder in the meantime.
    if (errno == EEXIST && folder_exists(path))
        return true;
    return error_system(error, "cannot make the folder %s", path);
}

bool folder_make_above(const char *path, Error *error) {
    char *parent = path_parent(path);
    bool made = folder_make(parent, error);
    free(parent);
    return made;
}

static const char *temporary_base;

void folder_keep_temporaries_in(const char *folder) {
    temporary_base = folder;
}

// The profile runtimes and lld take a % in a path for a pattern, and have no escape for it.
bool folder_suits_scratch(const char *path) {
    if (!path || !*path)
        return false;
    char *real = realpath(path, NULL);
    bool suits =
        real && !strchr(real, '%') && folder_exists(real) && access(real, W_OK | X_OK) == 0;
    free(real);
    return suits;
}

char *folder_make_temporary(Error *error) {
    const char *base = temporary_base ? temporary_base : getenv("TMPDIR");
    char *pattern = path_join(folder_suits_scratch(base) ? base : "/tmp", "honecc-XXXXXX");
    char *path = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!path)
        error_system(error, "cannot make the folder %s", pattern);
    free(pattern);
    return path;
}

void folder_list(const char *path, Strings *names) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            strings_add(names, entry->d_name);
    closedir(folder);
    strings_sort(names);
}

static void remove_tree(const char *path) {
    struct stat status;
    if (unlink(path) == 0 || lstat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return;
    // An overlay's work folder is left with no permissions at all.
    chmod(path, 0700);
    Strings names = {0};
    folder_list(path, &names);
    for (int i = 0; i < names.count; i++) {
        char *inner = path_join(path, names.items[i]);
        remove_tree(inner);
        free(inner);
    }
    strings_release(&names);
    rmdir(path);
}

void file_remove(const char *path) {
    struct stat status;
    if (!file_is_stream(path) || (lstat(path, &status) == 0 && S_ISFIFO(status.st_mode)))
        remove_tree(path);
}
