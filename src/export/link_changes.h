// Exports the decisions that change a program's link, such as huge pages and another allocator.
#pragma once

#include "launcher/plain_flags.h"
#include "project/builder.h"

// The assembly of the source that such a decision compiles into the program.
#define RUNTIME_ASSEMBLY "runtime.s"

// Adds those of the recipe's decisions to `plain` and to the flags, if the guards of the link allow
// them all.
bool export_add_link_changes(Builder *builder, const Recipe *recipe, const char *folder,
                             Recipe *plain, PlainFlags *flags, Error *error);
