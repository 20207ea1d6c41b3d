// Cuts hot functions out of a module, each into a piece that is optimised and compiled by itself.
//
// A piece holds its function, the callees that only it calls, and copies of other small callees for
// the inliner. All else, and every variable, stays in the rest. A decision on a piece then costs
// only that piece's compile, and can use options that LLVM has only for a whole process.
#pragma once

#include "util/hash.h"
#include "llvm/module.h"

// Writes FOLDER/CHECKSUM.bc for each of the functions that is there and can be cut out, and lists
// the sites of all pieces (ir/site.h). `module` becomes the rest. Local symbols that are now
// shared become hidden ones, and get a suffix.
bool split_module(Module *module, const Hash *checksums, int count, const char *folder,
                  Buffer *listing, Error *error);
