// Reads and writes archives of objects, in the format of `ar`. A thin archive holds only the paths
// of its members.
#pragma once

#include "util/file.h"

typedef struct {
    char *name;      // as the archive spells it
    char *path;      // of a thin archive's member; else NULL
    Mapping content; // points into the archive; empty for a thin one's
} ArchiveMember;

typedef struct {
    Mapping file;
    ArchiveMember *members;
    int count;
} Archive;

// Returns false if the file is not an archive. `archive` must be released either way.
bool archive_open(const char *path, Archive *archive);
void archive_release(Archive *archive);

// Writes an archive that has no index, and so serves only under --whole-archive.
bool archive_write(const char *path, const ArchiveMember *members, int count, Error *error);
