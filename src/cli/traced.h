// Runs the program after `--` for `omp trace` and `cl trace`.
#pragma once

#include "cli/commands.h"
#include "process/process.h"

// The program shares the terminal. With --json, its output goes to standard error. If it fails,
// that is a warning and sets the exit status.
bool traced_run(Invocation *invocation, const Strings *environment, Outcome *outcome, Error *error);
