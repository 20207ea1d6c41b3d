// Tells build tools apart by the file that really runs, however a build names it.
#pragma once

#include <stdbool.h>

typedef enum {
    TOOL_NONE,
    TOOL_CLANG,
    TOOL_GCC,
    TOOL_OTHER_COMPILER,
    TOOL_ARCHIVER,
    TOOL_EDITOR, // changes a built file in place: ranlib, strip
} Tool;

// Goes by the name alone.
Tool tool_named(const char *path);

// `path` is the executable itself, with all links followed. Needs nothing but the C library,
// since it also runs inside other programs.
Tool tool_at(const char *path);

bool tool_is_compiler(Tool tool);

// Whether the tool is a compiler that a recipe can decide for.
bool tool_is_tuned(Tool tool);
