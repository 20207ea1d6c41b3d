// Intermediate code that follows the end of an ordinary object.
//
// No section or header tells of it, so compilers and linkers see only the machine code. A tool that
// rewrites the object, such as objcopy, strip or ld -r, leaves the trailer behind. A hash finds out
// one that edits the object in place.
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

// False, with `trailer` empty, if the object has none or has been changed.
bool trailer_read(Mapping object, Trailer *trailer);
void trailer_release(Trailer *trailer);

// Whether the object, or a member of the archive, seems to have one.
bool trailer_is_in(const char *path);
