// Thin archives, as Meson makes them: they hold only the names of their members.
#pragma once

#include "compile/call.h"

// Adds the files that a link in `folder` reads, with a thin archive's members in its place.
void thin_list_linked(const Call *call, const char *folder, Strings *files);
