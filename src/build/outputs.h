// Tracks the files that the user's build writes in their tree, and makes the build write them
// again.
//
// A build tool sees no reason to build again when only the recipe has changed. Outputs that look
// old give it one, and unlike missing ones they can break no build.
#pragma once

#include "util/hash.h"

#include <time.h>

typedef struct {
    char *path;
    bool compiled;        // a compiler has made the file, or what is in it
    Hash stamp, content;  // as the user's own build has left it
    struct timespec date; // from before outputs_age
} Output;

// Starts as {0}.
typedef struct {
    Output *items;
    int count;
} Outputs;

// Replaces the list. Of the files that were `written`, it takes those that a trial may change by
// tools that honecc does not know: programs, images and stamps, but no text that a person may edit.
void outputs_take(Outputs *outputs, const Strings *compiled, const Strings *written);
void outputs_release(Outputs *outputs);

// These serialise the list, and read it back.
void outputs_pack(const Outputs *outputs, Buffer *bytes);
void outputs_unpack(Outputs *outputs, const Buffer *bytes);

// Sets the date of each compiled file to 1970.
void outputs_age(Outputs *outputs);

// Restores the date of each aged file that the build has not written since.
void outputs_restore_dates(const Outputs *outputs);

// Leaves nothing of a trial that looks up to date: its programs are removed, and its other files
// are aged. Call it after outputs_age.
void outputs_discard(const Outputs *outputs);
