// Has a program or library that counts write its profile however it ends (bin/profile_writer.c).
#pragma once

#include "recipe/recipe.h"
#include "toolchain/command.h"

// Adds the arguments for the link. It adds none for a link that is not for this machine.
void profile_hook_add(const Recipe *recipe, const CompilerCommand *link, Strings *arguments);
