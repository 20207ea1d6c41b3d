// Decides which of a link's objects can go into LTO without changing the program's behaviour.
#pragma once

#include "link/resolution.h"

// Returns why this object cannot go into the LTO of any link, or NULL. The caller frees the result.
char *eligibility_of_object(const Image *image);

// Sets `in_lto` for each input.
void eligibility_decide(Resolution *resolution);

// Excludes each input whose definitions could lose to those of an input outside LTO. One exclusion
// can force others, so this must follow every change of `in_lto`.
void eligibility_settle(Resolution *resolution);
