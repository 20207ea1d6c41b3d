// Tells which of the files outside a job's folder are temporary, as mkstemp() and mkdtemp() make
// them. Two runs at once do not share such a file. It uses no heap.
//
// A file is temporary if the job creates it exclusively and for its owner alone, and removes it.
// Only a second run shows whether its name varies, or whether it is a lock.
#pragma once

#include "process/syscalls.h"

#include <stdint.h>

// A job with more of them is taken to write outside its folder.
enum { MOST_TEMPORARY_FILES = 256 };

// Starts as {0}.
typedef struct {
    uint32_t paths[MOST_TEMPORARY_FILES]; // their hashes
    bool removed[MOST_TEMPORARY_FILES];
    int count;
} TemporaryFiles;

// Takes a call that writes at the absolute `path`. Returns whether that is, so far, a temporary
// file or lies in a temporary folder.
bool temporary_files_note(TemporaryFiles *files, StoppedCall stopped, const char *path);

bool temporary_files_are_removed(const TemporaryFiles *files);
bool temporary_files_share_a_name(const TemporaryFiles *first, const TemporaryFiles *second);
