// Compiles with decisions below the file. All of it goes by stages (stage.h):
//
//   front end → tags, and the passes up to the profile → split → for each piece and the rest:
//   marks, the later passes, and clang's code generator → one object
//
// Under `lto=whole` a compile stops before the split. The link has lld join the modules, goes on
// from there, and links the pieces in place of the objects that they came from.
#pragma once

#include "compile/task.h"

bool pieces_compile(const Task *task, Error *error);
bool pieces_link(const Task *task, Error *error);

// Whether a link can be done that way.
bool pieces_can_link(const Call *call);
