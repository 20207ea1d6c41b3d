#include "toolchain/tool.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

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

// In x86_64-linux-gnu-gcc-12, a target precedes the tool's own name and a version follows it.
static const char *own_name(const char *path, size_t *length) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *end = name + strlen(name), *dash = strrchr(name, '-');
    if (dash && !dash[1 + strspn(dash + 1, "0123456789.")])
        end = dash;
    const char *start = end;
    while (start > name && start[-1] != '-')
        start--;
    *length = (size_t)(end - start);
    return start;
}

static bool is_word(const char *start, size_t length, const char *word) {
    return strlen(word) == length && strncmp(start, word, length) == 0;
}

Tool tool_named(const char *path) {
    size_t length;
    const char *name = own_name(path, &length);
    for (size_t i = 0; i < sizeof tools / sizeof *tools; i++)
        if (is_word(name, length, tools[i].name))
            return tools[i].tool;
    return TOOL_NONE;
}

// GCC installs c++ as a hard link to g++. An archive may turn the link into a copy, so the two
// files are compared by size.
Tool tool_at(const char *path) {
    static const char *const aliases[][2] = {
        {"c++", "g++"}, {"cc", "gcc"}, {"c++", "clang++"}, {"cc", "clang"}};
    size_t length;
    const char *name = own_name(path, &length);
    for (size_t i = 0; i < sizeof aliases / sizeof *aliases; i++) {
        if (!is_word(name, length, aliases[i][0]))
            continue;
        char sibling[PATH_MAX];
        struct stat own, other;
        snprintf(sibling, sizeof sibling, "%.*s%s%s", (int)(name - path), path, aliases[i][1],
                 name + length);
        if (stat(path, &own) == 0 && lstat(sibling, &other) == 0 && own.st_size == other.st_size)
            return tool_named(sibling);
    }
    return tool_named(path);
}

bool tool_is_compiler(Tool tool) {
    return tool_is_tuned(tool) || tool == TOOL_OTHER_COMPILER;
}

bool tool_is_tuned(Tool tool) {
    return tool == TOOL_CLANG || tool == TOOL_GCC;
}
