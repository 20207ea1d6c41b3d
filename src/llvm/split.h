// Extracts hot functions from a module, each into a partition that is optimised and compiled alone.
//
// A partition holds its function, the callees that only it calls, and copies of other small callees
// for the inliner. Everything else, and every variable, stays in the main partition. A decision on
// a partition then costs only that partition's compile, and can use LLVM's process-wide options.
#pragma once

#include "util/hash.h"
#include "llvm/module.h"

// Writes FOLDER/CHECKSUM.bc for each of the functions that exists and can be extracted, and lists
// the sites of all partitions (ir/site.h). `module` becomes the main partition. Local symbols that
// are now shared become hidden, and get a suffix.
bool split_module(Module *module, const Hash *checksums, int count, const char *folder,
                  Buffer *listing, Error *error);
