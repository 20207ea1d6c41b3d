// The link under `lto=whole`. It runs the linker twice: first to resolve symbols and join the
// modules, and then with their pieces (pieces.h) in place of the objects that they came from.
#pragma once

#include "compile/task.h"

// A link that cannot be done that way does not succeed.
bool whole_link(const Task *task, Error *error);

// Whether the call's options allow it.
bool whole_can_link(const Call *call);
