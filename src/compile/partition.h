// Compiles with decisions below the file. All of it goes by stages (cache.h):
//
//   front end → tags, and the passes up to the profile → split → for each piece and the rest:
//   marks, the later passes, and clang's code generator → one object
//
// Under `lto=whole` a compile stops before the split, and the link goes on from there (link/lto.h).
#pragma once

#include "compile/invoke.h"

bool partitions_compile(const ToolInvocation *task, Error *error);

// From a module on which only the early passes have run, to objects.
bool partitions_finish(const ToolInvocation *task, const char *bitcode, Strings *objects,
                       Error *error);

// The bitcode of a function's piece from some split on the cache, or NULL. The caller frees it.
char *partitions_find(const char *cache, Hash function);
