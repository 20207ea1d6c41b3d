// A link under a recipe means what the user's own link means.
//
//   the user's link → choose the inputs for LTO → LTO → the user's link again → compare the two
//
// Where they differ, the inputs concerned are kept out and it goes round again. At worst the user's
// own link is the result.
#pragma once

#include "compile/invoke.h"

bool link_run(const ToolInvocation *task, Error *error);

// Whether the call, run in `folder`, takes an object that holds intermediate code; or, without
// `lto`, one that has a section for each function.
bool link_takes_tuned_object(const CompilerCommand *call, const char *folder, bool lto);
