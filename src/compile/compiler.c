#include "compile/compiler.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Tool compiler_tool(const char *command) {
    char *path = path_find_program(command);
    char *real = path ? realpath(path, NULL) : NULL;
    Tool tool = real ? tool_named(real) : TOOL_NONE;
    free(real);
    free(path);
    return tool;
}

// The name is part of the key because it can choose the target: aarch64-linux-gnu-clang.
static char *note_path(const char *command) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    char *program = path_find_program(command);
    Hash key = program ? hash_text(hash_stamp(program), path_base(command)) : 0;
    free(program);
    if (key && cache && *cache == '/')
        return text_format("%s/honecc/compiler-" HASH_FORMAT, cache, key);
    if (key && home && folder_exists(home))
        return text_format("%s/.cache/honecc/compiler-" HASH_FORMAT, home, key);
    return NULL;
}

static bool read_banner(const Buffer *banner, Compiler *compiler) {
    const char *version = strstr(buffer_text(banner), "clang version ");
    const char *target = strstr(buffer_text(banner), "Target: ");
    if (!version || !target)
        return false;
    version += strlen("clang version ");
    target += strlen("Target: ");
    snprintf(compiler->name, sizeof compiler->name, "clang %.*s",
             (int)strspn(version, "0123456789."), version);
    snprintf(compiler->target, sizeof compiler->target, "%.*s", (int)strcspn(target, "\n"), target);
    return true;
}

bool compiler_identify(const char *command, Compiler *compiler, Error *error) {
    char *note = note_path(command);
    Buffer banner = {0};
    Error ignored;
    bool known = note && file_read(note, 4096, &banner, &ignored) && read_banner(&banner, compiler);
    if (!known) {
        buffer_release(&banner);
        known = process_ask((char *const[]){(char *)command, "--version", NULL}, &banner, error) &&
                (read_banner(&banner, compiler) ||
                 error_set(error, ERROR_MACHINE, "`%s --version` does not answer as clang does",
                           command));
        if (known && note && folder_make_above(note, &ignored))
            file_replace(note, banner.data, banner.size, &ignored);
    }
    buffer_release(&banner);
    free(note);
    return known;
}

bool compiler_shares_llvm(const Compiler *compiler) {
    return text_starts(compiler->name, "clang " HONECC_LLVM_VERSION ".");
}
