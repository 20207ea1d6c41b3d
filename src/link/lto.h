// Turns the intermediate code of a link's inputs into ordinary objects.
//
// The compiler's LTO runs in a separate link of only the inputs with `in_lto`, whose program is
// thrown away. That link is told to keep each symbol that the rest of the real link can see.
#pragma once

#include "link/resolution.h"

// Adds, sorted, the symbols defined in LTO that are exported, or that the rest of the link uses,
// names or defines too.
void lto_list_visible(const Resolution *resolution, Strings *names);

// Adds the compiler, and the arguments that generate code as the compiles of LTO's inputs did.
void lto_add_target_arguments(const Resolution *resolution, Strings *arguments);

// Runs LTO, and adds the paths of its objects to `objects`.
bool lto_compile(const Resolution *resolution, const char *scratch, Strings *objects, Error *error);
