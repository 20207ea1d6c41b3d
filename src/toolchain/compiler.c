#include "toolchain/compiler.h"

#include "process/process.h"
#include "recipe/knobs.h"
#include "util/file.h"
#include "util/hash.h"
#include "util/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BANNER_LIMIT = 16384 };

Tool compiler_tool(const char *command) {
    char *path = path_find_program(command);
    char *real = path ? realpath(path, NULL) : NULL;
    Tool tool = real ? tool_at(real) : TOOL_NONE;
    free(real);
    free(path);
    return tool;
}

// Returns the file in which a compiler's banner is cached, or NULL. The name is part of the key
// because it can choose the target: aarch64-linux-gnu-clang.
static char *cache_path(const char *command) {
    char *program = path_find_program(command);
    Hash key = program ? hash_text(hash_stamp(program), path_base(command)) : 0;
    free(program);
    char name[32];
    snprintf(name, sizeof name, "compiler-" HASH_FORMAT, key);
    return key ? path_of_cache(name) : NULL;
}

static bool read_banner(const Buffer *banner, Compiler *compiler) {
    const char *version = strstr(buffer_text(banner), "clang version ");
    const char *kind = version ? "clang" : "gcc";
    if (!version)
        version = strstr(buffer_text(banner), "\ngcc version ");
    const char *target = strstr(buffer_text(banner), "Target: ");
    if (!version || !target)
        return false;
    version = strstr(version, "version ") + strlen("version ");
    target += strlen("Target: ");
    snprintf(compiler->name, sizeof compiler->name, "%s %.*s", kind,
             (int)strspn(version, "0123456789."), version);
    snprintf(compiler->target, sizeof compiler->target, "%.*s", (int)strcspn(target, "\n"), target);
    return true;
}

// Without LC_ALL, GCC would answer in the user's language.
static bool ask_banner(const char *command, Buffer *banner, Error *error) {
    Strings environment = {0};
    strings_add(&environment, "LC_ALL=C");
    Outcome outcome;
    bool asked = process_capture(
        &(Job){.argv = (char *const[]){(char *)command, "-v", NULL}, .environment = &environment},
        &outcome, banner, error);
    strings_release(&environment);
    return asked;
}

static bool read_cached(const char *path, Compiler *compiler) {
    Buffer banner = {0};
    Error ignored;
    bool known = file_read(path, BANNER_LIMIT, &banner, &ignored) && read_banner(&banner, compiler);
    buffer_release(&banner);
    return known;
}

// `cache` may be NULL.
static bool ask_compiler(const char *command, const char *cache, Compiler *compiler, Error *error) {
    Buffer banner = {0};
    bool known = ask_banner(command, &banner, error);
    if (known && !read_banner(&banner, compiler))
        known = error_set(error, ERROR_MACHINE, "`%s -v` does not answer as clang or GCC does",
                          command);
    Error ignored;
    if (known && cache && folder_make_above(cache, &ignored))
        file_replace(cache, banner.data, banner.size, &ignored);
    buffer_release(&banner);
    return known;
}

bool compiler_identify(const char *command, Compiler *compiler, Error *error) {
    char *cache = cache_path(command);
    bool known = cache && read_cached(cache, compiler);
    if (!known)
        known = ask_compiler(command, cache, compiler, error);
    free(cache);
    return known;
}

char *compiler_command(const char *name, const char *like) {
    static const char *const programs[COMPILER_COUNT][2] = {{"clang", "clang++"}, {"gcc", "g++"}};
    const char *plain = programs[compiler_kind_of(name)][strstr(path_base(like), "++") != NULL];
    const char *version = name + strcspn(name, "0123456789");
    char *numbered = text_format("%s-%.*s", plain, (int)strcspn(version, "."), version);
    char *path = *version ? path_find_program(numbered) : NULL;
    free(numbered);
    return path ? path : text_copy(plain);
}

// Clang says x86_64-pc-linux-gnu where GCC says x86_64-linux-gnu.
bool compiler_targets_alike(const char *a, const char *b) {
    return strncmp(a, b, strcspn(a, "-") + 1) == 0 && text_equal(strrchr(a, '-'), strrchr(b, '-'));
}

// The compiler repeats the bare name if it finds no such file.
bool compiler_finds_library(const char *command, const char *name) {
    char *option = text_format("-print-file-name=%s", name);
    Buffer path = {0};
    Error ignored;
    bool ran = process_output((char *const[]){(char *)command, option, NULL}, &path, &ignored);
    bool found = ran && text_starts(buffer_text(&path), "/");
    buffer_release(&path);
    free(option);
    return found;
}
