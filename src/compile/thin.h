// Thin archives, as Meson makes them: they hold only the names of their members.
#pragma once

#include "base/text.h"

// Adds the files that the linker reads for `path`: a thin archive's members, or else `path` itself.
void thin_list_files(const char *path, Strings *files);
