// CMake takes one launcher for compiles and another for links, and users set only the first. Such a
// link never reaches honecc, so the compile looks at how its target will be linked.
#pragma once

#include <stdbool.h>

// Returns false unless `object` is of a CMake target that is linked, and not through honecc.
bool cmake_links_without_launcher(const char *object);
