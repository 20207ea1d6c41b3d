#include "recipe/compilers.h"

#include "recipe/knobs.h"
#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

int compiler_major_version(const char *name) {
    return (int)strtol(name + strcspn(name, " "), NULL, 10);
}

int compiler_minor_version(const char *name) {
    const char *dot = strchr(name, '.');
    return dot ? (int)strtol(dot + 1, NULL, 10) : 0;
}

bool compilers_are_one_series(const char *a, const char *b) {
    return compiler_kind_of(a) == compiler_kind_of(b) &&
           compiler_major_version(a) == compiler_major_version(b);
}

bool compiler_is_latest_clang(const char *name) {
    return compilers_are_one_series(name, "clang " HONECC_LLVM_VERSION);
}

char *compiler_passes_path(const char *name) {
    if (compiler_is_latest_clang(name))
        return path_of_helper("honecc-passes");
    char *helper = text_format("honecc-passes-%d", compiler_major_version(name));
    char *path = path_of_helper(helper);
    free(helper);
    return path;
}

bool compiler_has_passes(const char *name) {
    if (compiler_kind_of(name) != COMPILER_CLANG)
        return false;
    char *path = compiler_passes_path(name);
    bool has = file_exists(path);
    free(path);
    return has;
}
