// What a file that goes to the linker holds.
#pragma once

#include "recipe/knobs.h"

typedef enum {
    OBJECT_PLAIN,       // or anything else, or nothing
    OBJECT_LTO,         // this family's intermediate code, with or without machine code
    OBJECT_LTO_ARCHIVE, // an archive with such a member that has machine code too
} ObjectKind;

ObjectKind object_kind(const char *path, Family family);

// Whether it holds bitcode for ThinLTO, which lld does not join with other modules.
bool object_has_thin_bitcode(const char *path);

// Whether it is an object that was compiled with a section for each function.
bool object_has_own_sections(const char *path);
