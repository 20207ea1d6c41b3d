// Handles a ccache that runs in front of the launcher.
//
// On a hit ccache runs nothing, and its key does not include the recipe. So ccache must store
// nothing that the launcher has compiled, not even while there is no recipe yet.
#pragma once

#include <stdbool.h>

// If ccache waits for this compile, answers with an empty object and returns true. ccache then
// stores nothing, and runs the same command again in its own place.
bool ccache_decline(char *const *argv);
