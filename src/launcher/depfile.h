// Makes an object depend on its recipe, so that a build tool rebuilds it when the recipe changes.
#pragma once

#include "toolchain/command.h"

// Does nothing if the compile has written no dependency file.
bool depfile_add(const CompilerCommand *call, const char *path, Error *error);
