// Decides call by call what to inline, for size.
//
// The inlining policy ranks the changes. Each round builds as many of the best as touch no function
// in common, and keeps those that save bytes.
#pragma once

#include "analysis/size_marks.h"
#include "experience/inline_policy.h"

// The search ends after `rounds`, or when the phase's time is up.
bool inline_search_run(const MarkSearch *search, int rounds, Error *error);

// Tries changes in a random order, and adds each with what it has saved. This is how the policy's
// data is made.
bool inline_search_measure(const MarkSearch *search, int rounds, InlineChanges *measured,
                           Error *error);
