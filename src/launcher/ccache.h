// ccache in front of the launcher. On a hit it runs nothing, and its key knows no recipe. So it
// must keep nothing that the launcher has compiled, not even while there is no recipe yet.
#pragma once

#include <stdbool.h>

// If ccache waits for this compile, answers with an empty object and returns true. ccache then
// stores nothing, and runs the same command again in its own place.
bool ccache_decline(char *const *argv);
