// Compiles a module in partitions, so that each hot function can have decisions of its own. Every
// step is cached (cache.h):
//
//   front end → site IDs, and the passes up to the profile → split → for each partition:
//   hints, the later passes, and clang's code generator → one object
//
// Under `lto=whole` a compile stops before the split, and the link goes on from there (link/lto.h).
#pragma once

#include "compile/invoke.h"

bool partitions_compile(const ToolInvocation *task, Error *error);

// Turns a module on which only the early passes have run into objects, and adds their paths.
bool partitions_finish(const ToolInvocation *task, const char *bitcode, Strings *objects,
                       Error *error);

// Returns the bitcode of a function's partition from any split in the cache, or NULL. The caller
// frees it.
char *partitions_find(const char *cache, Hash function);
