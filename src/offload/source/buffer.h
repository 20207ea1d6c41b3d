// A project's sources as a patch would leave them. They live in memory until the user applies it.
#pragma once

#include "offload/source/edit.h"

typedef struct {
    char *path, *text;
    int *origins; // for each line, its number in the user's file
    int line_count;
} SourceBuffer;

// Starts as {0}.
typedef struct {
    SourceBuffer *items;
    int count;
} SourceBuffers;

void source_buffers_add(SourceBuffers *buffers, const char *path, const char *text);
SourceBuffers source_buffers_change(const SourceBuffers *buffers, const Change *change);
void source_buffers_release(SourceBuffers *buffers);
int source_buffer_origin(const SourceBuffer *draft, int line);
// The same for the line of an offset.
int source_buffer_origin_at(const SourceBuffer *draft, int offset);

// Adds a unified diff, with paths from `root`, as `patch -p1` and `git apply` take it.
bool source_buffers_diff(const SourceBuffers *before, const SourceBuffers *after, const char *root,
                         const char *scratch, Buffer *diff, Error *error);
// Writes nothing if the user has edited one of the files meanwhile.
bool source_buffers_apply(const SourceBuffers *before, const SourceBuffers *after, Error *error);
