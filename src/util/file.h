// Reading and writing files and folders.
#pragma once

#include "util/error.h"
#include "util/text.h"

#include <sys/types.h>

// Whether `path` names a regular file, or a link to one.
bool file_exists(const char *path);
bool folder_exists(const char *path);

// Whether `path` is a pipe, a device or one of this process's descriptors. The functions here write
// into a stream and never replace it. A pipe is the only stream that they remove.
bool file_is_stream(const char *path);

// Adds the file's content to `content`. A file that is missing, forbidden or of more than `limit`
// bytes is ERROR_USAGE.
bool file_read(const char *path, size_t limit, Buffer *content, Error *error);

// Reads a text file that a person has saved into an empty buffer, without its byte order mark.
// A file with a NUL byte, as UTF-16 has, is ERROR_USAGE too.
bool file_read_text(const char *path, size_t limit, Buffer *text, Error *error);

// Writes a scratch file. This is fast, but a crash may leave the file incomplete.
bool file_write(const char *path, const void *bytes, size_t size, Error *error);

// Writes a file atomically and durably: even after a crash, it has the old content or the new.
bool file_replace(const char *path, const void *bytes, size_t size, Error *error);

// Copies content and permissions. An existing `to` is unlinked, never written through.
bool file_copy(const char *from, const char *to, Error *error);

// A read-only view of bytes, usually a file's content mapped into memory.
typedef struct {
    const char *data;
    size_t size;
} Mapping;

bool file_map(const char *path, Mapping *mapping, Error *error);
void mapping_release(Mapping *mapping);

// Opens an anonymous file in memory, to catch what a child prints. Returns -1 on failure.
int capture_open(void);

// Adds what was printed to `text`, and closes the capture.
void capture_close(int capture, Buffer *text);

// Makes the folder and any missing parents.
bool folder_make(const char *path, Error *error);

// Makes the folders above a file.
bool folder_make_above(const char *path, Error *error);

// Makes a private folder under $TMPDIR and returns its path, or NULL.
char *folder_make_temporary(Error *error);

// Makes later temporary folders go into `folder`, or into $TMPDIR again if it is NULL. The string
// must stay valid until the next call.
void folder_keep_temporaries_in(const char *folder);

// Whether compilers and linkers can use a folder for scratch files. `path` may be NULL.
bool folder_suits_scratch(const char *path);

// Returns when the file or its attributes last changed, in seconds since 1970; 0 if it is missing.
double file_changed_at(const char *path);

// Adds the names in a folder, sorted. A folder that cannot be read has none.
void folder_list(const char *path, Strings *names);

// Removes a file or a whole folder, as far as it can. Links are not followed.
void file_remove(const char *path);
