// A stamp says under which recipe an object was compiled. The launcher puts it at the very end of
// the file, after any trailer (trailer.h), and other tools ignore it as they do a trailer.
#pragma once

#include "util/file.h"
#include "util/hash.h"

// The texts of a stamp that was read point into the object.
typedef struct {
    Hash recipe;
    const char *source; // its name in the recipe
    const char *folder; // the recipe's, as a path from the object's own folder; or ""
} Stamp;

// A file that is not an ELF object is left as it is.
bool stamp_append(const char *path, Stamp stamp, Error *error);

// Returns false if the object has no stamp.
bool stamp_read(Mapping object, Stamp *stamp);

// Returns the object without its stamp.
Mapping stamp_remove(Mapping object);
