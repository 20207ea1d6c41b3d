// Instruments an optimised partition, so that runtime/site_counts.c can count what its blocks do.
#pragma once

#include "llvm/module.h"

// `partition` is the checksum of the function that the partition was made for.
bool site_profile_instrument(Module *module, Hash partition, Error *error);
