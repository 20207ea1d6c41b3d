#include "compile/tool.h"

#include <string.h>

static const struct {
    const char *name;
    Tool tool;
} tools[] = {
    {"clang", TOOL_CLANG},
    {"clang++", TOOL_CLANG},
    {"gcc", TOOL_GCC},
    {"g++", TOOL_GCC},
    {"tcc", TOOL_OTHER_COMPILER},
    {"icx", TOOL_OTHER_COMPILER},
    {"icpx", TOOL_OTHER_COMPILER},
    {"ar", TOOL_ARCHIVER},
    {"ranlib", TOOL_EDITOR},
    {"strip", TOOL_EDITOR},
};

Tool tool_named(const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    // x86_64-linux-gnu-gcc-12 is a gcc: a version may follow the name, and a target precede it.
    const char *end = name + strlen(name), *dash = strrchr(name, '-');
    if (dash && !dash[1 + strspn(dash + 1, "0123456789.")])
        end = dash;
    const char *start = end;
    while (start > name && start[-1] != '-')
        start--;
    size_t length = (size_t)(end - start);
    for (size_t i = 0; i < sizeof tools / sizeof *tools; i++)
        if (strlen(tools[i].name) == length && strncmp(start, tools[i].name, length) == 0)
            return tools[i].tool;
    return TOOL_NONE;
}

bool tool_is_tuned(Tool tool) {
    return tool == TOOL_CLANG || tool == TOOL_GCC;
}
