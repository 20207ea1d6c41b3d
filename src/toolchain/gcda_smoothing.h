// Keeps GCC's profile from slowing what never ran.
//
// GCC optimises a block without counts for size, which can make a loop twenty times slower.
// -fprofile-partial-training helps only a function that never ran at all. So such a function is
// taken out of the profile, and any other gets a few counts where it has none. They are added along
// closed paths, so that they still add up at every block.
#pragma once

#include "util/file.h"

// `notes` is the .gcno of the compile that `counts` is for. A function whose notes do not match its
// counts is left unchanged.
void gcda_smooth(Mapping notes, Buffer *counts);
