#include "project/quick_form.h"

#include "project/project.h"
#include "toolchain/compiler.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

static bool is_cxx(const char *file) {
    static const char *const extensions[] = {".cc", ".cpp", ".cxx", ".c++", ".cp",
                                             ".C",  ".CC",  ".CPP", ".CXX", NULL};
    return text_among(path_extension(file), extensions);
}

static bool check_files(const Strings *files, const char *program, Error *error) {
    for (int i = 0; i < files->count; i++) {
        if (!file_exists(files->items[i])) {
            error_set(error, ERROR_USAGE, "there is no source file %s", files->items[i]);
            return error_note(error,
                              "Arguments for the program go after --, and commands in quotes.");
        }
        if (program && hash_stamp(program) == hash_stamp(files->items[i]))
            return error_set(error, ERROR_USAGE,
                             "-o %s would overwrite a source; name another file", program);
    }
    return true;
}

// A command without a slash would be looked up in PATH, and an argument that starts with - or @
// would be taken for an option. Both get ./ in front.
static void add_path(Buffer *command, const char *path, bool as_command) {
    bool needs_prefix = as_command ? !strchr(path, '/') : *path == '-' || *path == '@';
    char *word = text_format("%s%s", needs_prefix ? "./" : "", path);
    buffer_add_word(command, word);
    free(word);
}

static char *compile_command(const Strings *files, const char *flags, const char *program) {
    bool cxx = false;
    for (int i = 0; i < files->count; i++)
        cxx |= is_cxx(files->items[i]);
    Buffer command = {0};
    // The user's own -O comes later, and so wins.
    buffer_format(&command, "%s -O3", cxx ? CLANGXX : CLANG);
    for (int i = 0; i < files->count; i++) {
        bool c_among_cxx = cxx && text_ends(files->items[i], ".c");
        buffer_add(&command, c_among_cxx ? " -x c" : "");
        add_path(&command, files->items[i], false);
        buffer_add(&command, c_among_cxx ? " -x none" : "");
    }
    if (flags)
        buffer_format(&command, " %s", flags);
    buffer_add(&command, " -o");
    add_path(&command, program, false);
    return buffer_take(&command);
}

bool request_from_files(Request *request, const Strings *files, const char *flags,
                        const char *program, const char *arguments, Error *error) {
    if (!check_files(files, program, error))
        return false;
    const char *first = path_base(files->items[0]);
    char *stem = text_slice(first, (size_t)(path_extension(first) - first));
    // Without -o the program is kept out of the user's folder, where it might overwrite something.
    char *hidden = text_format(PROJECT_FOLDER "/" PROGRAMS_FOLDER "/%s", stem);
    request->build = compile_command(files, flags, program ? program : hidden);
    request->rebuild_hint = compile_command(files, flags, program ? program : stem);
    if (!request->workloads.commands.count) {
        Buffer command = {0};
        add_path(&command, program ? program : hidden, true);
        if (arguments)
            buffer_format(&command, " %s", arguments);
        strings_adopt(&request->workloads.commands, buffer_take(&command));
    }
    free(hidden);
    free(stem);
    return true;
}
