// Stores intermediate code after the end of an ordinary object.
//
// No section or header refers to the trailer, so compilers and linkers see only the machine code. A
// tool that rewrites the object, such as objcopy, strip or ld -r, drops the trailer. A hash detects
// a tool that edits the object in place.
#pragma once

#include "util/file.h"
#include "util/hash.h"

typedef struct {
    Hash kind;     // of the compiler and the kind of LTO that the code is for
    char *source;  // its name in the recipe
    Strings flags; // of its compile
    Mapping code;  // points into the object
} Trailer;

void trailer_append(Buffer *object, const Trailer *trailer);

// Returns false, with `trailer` empty, if the object has no trailer or has been changed.
bool trailer_read(Mapping object, Trailer *trailer);
void trailer_release(Trailer *trailer);
