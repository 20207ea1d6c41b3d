// The files that the user's build writes in their tree, and how it is made to write them again.
//
// A build tool sees no reason to build again when only the recipe has changed. Outputs that look
// old give it one, and unlike missing ones they can break no build.
#pragma once

#include "util/hash.h"

#include <time.h>

typedef struct {
    char *path;
    bool compiled;        // a compiler has made it, or made what is in it
    Hash stamp, content;  // as the user's own build has left it
    struct timespec date; // from before it was aged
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

// As bytes, and the way back.
void outputs_pack(const Outputs *outputs, Buffer *bytes);
void outputs_unpack(Outputs *outputs, const Buffer *bytes);

// Dates the compiled ones 1970.
void outputs_age(Outputs *outputs);

// Gives each that the build has not written since then its date back.
void outputs_restore_dates(const Outputs *outputs);

// Leaves nothing of a trial that looks up to date: its programs are removed, and all else aged.
// It follows outputs_age.
void outputs_discard(const Outputs *outputs);
