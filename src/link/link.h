// Runs a link under its plan, so that the program behaves as that of the user's own link.
//
//   the user's link → choose the inputs for LTO → LTO → the user's link again → compare the two
//
// Where the two programs differ, the inputs concerned are excluded from LTO and the steps are
// repeated. At worst the result is the user's own link.
#pragma once

#include "compile/invoke.h"

bool link_run(const ToolInvocation *task, Error *error);
