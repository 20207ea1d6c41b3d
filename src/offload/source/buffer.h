// Holds a project's sources as a patch would leave them. The edited text stays in memory until the
// user applies the patch.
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
// Returns an edited copy of the buffers.
SourceBuffers source_buffers_edit(const SourceBuffers *buffers, const Change *change);
void source_buffers_release(SourceBuffers *buffers);
// Returns the line in the user's file that a line of the buffer comes from.
int source_buffer_origin(const SourceBuffer *buffer, int line);
// Returns the line in the user's file that the text at an offset comes from.
int source_buffer_origin_at(const SourceBuffer *buffer, int offset);

// Appends a unified diff with paths relative to `root`, in the form that `patch -p1` and `git
// apply` accept.
bool source_buffers_diff(const SourceBuffers *before, const SourceBuffers *after, const char *root,
                         const char *scratch, Buffer *diff, Error *error);
// Writes nothing if the user has edited one of the files meanwhile.
bool source_buffers_apply(const SourceBuffers *before, const SourceBuffers *after, Error *error);
