// Turns the intermediate code of a link's chosen inputs into ordinary objects.
//
// The compiler's LTO runs in a link of its own, of those inputs alone, whose program is thrown
// away. It is told to keep each symbol that the rest of the real link can see.
#pragma once

#include "link/resolution.h"

// Adds the symbols of the chosen inputs that others use, name or define too, sorted.
void lto_list_visible(const Resolution *resolution, Strings *names);

// Adds the arguments that generate code as the chosen inputs' compiles did, the compiler first.
void lto_add_target_arguments(const Resolution *resolution, Strings *arguments);

// Adds the paths of the objects.
bool lto_compile(const Resolution *resolution, const char *scratch, Strings *objects, Error *error);
