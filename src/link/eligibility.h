// Which of a link's objects can go into LTO without a change to what the link means.
#pragma once

#include "link/resolution.h"

// Why this object cannot, whatever the link; or NULL. The caller frees it.
char *eligibility_of_object(const Image *image);

// Sets `in_lto` for each input.
void eligibility_decide(Resolution *resolution);

// Once an input has been kept out, others may have to follow.
void eligibility_settle(Resolution *resolution);
