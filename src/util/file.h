// Reading and writing files and folders.
#pragma once

#include "util/error.h"
#include "util/text.h"

#include <sys/types.h>

// Whether `path` names a regular file, or a link to one.
bool file_exists(const char *path);
bool folder_exists(const char *path);

// Whether `path` is a pipe, a device or one of our descriptors. Every function here writes into
// such a thing and none replaces it; of the three, only a pipe is ever removed.
bool file_is_stream(const char *path);

// Adds the file's content to `content`. A file that is missing, forbidden or of more than `limit`
// bytes is ERROR_USAGE.
bool file_read(const char *path, size_t limit, Buffer *content, Error *error);

// Reads a text file that a person has saved into an empty buffer, without its byte order mark.
// A file with a NUL byte, as UTF-16 has, is ERROR_USAGE too.
bool file_read_text(const char *path, size_t limit, Buffer *text, Error *error);

// Writes a scratch file: quick, but a crash may leave a part of it.
bool file_write(const char *path, const void *bytes, size_t size, Error *error);

// Writes a file that must last: afterwards, even after a crash, it is wholly old or wholly new.
bool file_replace(const char *path, const void *bytes, size_t size, Error *error);

// Copies content and permissions. What stood at `to` is unlinked, never written through.
bool file_copy(const char *from, const char *to, Error *error);

// A file's content, without a copy of it in memory.
typedef struct {
    const char *data;
    size_t size;
} Mapping;

bool file_map(const char *path, Mapping *mapping, Error *error);
void mapping_release(Mapping *mapping);

// A nameless file in memory, to catch what a child prints; -1 on failure.
int capture_open(void);

// Adds what was printed to `text`, and closes the capture.
void capture_close(int capture, Buffer *text);

// Makes the folder, and those above it.
bool folder_make(const char *path, Error *error);

// Makes the folders above a file.
bool folder_make_above(const char *path, Error *error);

// A new private folder under $TMPDIR, or NULL.
char *folder_make_temporary(Error *error);

// Has them made in `folder` instead, which must last until the next call; NULL for $TMPDIR again.
void folder_keep_temporaries_in(const char *folder);

// Whether the tools can work in a folder. `path` may be NULL.
bool folder_suits_scratch(const char *path);

// When the file or its attributes last changed, in seconds since 1970; 0 if it does not exist.
double file_changed_at(const char *path);

// The names in a folder, sorted; none if it cannot be read.
void folder_list(const char *path, Strings *names);

// Removes a file or a whole folder, as far as it can. Links are not followed.
void file_remove(const char *path);
