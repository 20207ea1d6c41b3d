// Checks and measures the build that the tree holds, against the baseline.
#pragma once

#include "project/costs.h"

// Returns the result before anything is measured: no gain.
Result confirm_build_start(const Baseline *baseline);

// Sets a mismatch for a difference that baseline_compare has found. `cause` is as in "the recipe".
void confirm_build_note_difference(Result *result, const char *cause, const char *difference);

// Sets a mismatch, with the end of what the command has printed as its detail.
void confirm_build_note_failure(Result *result, const char *what, const CommandResult *command);

// Runs the user's check under `env`, and then the final measurement. `recipe` has the decisions
// that the build was made with.
bool confirm_build(const Baseline *baseline, const Recipe *recipe, BuildEnv env,
                   const Executable *executable, Hash content, Result *result, Error *error);
