#include "policy/bitcode.h"

#include "process/process.h"
#include "toolchain/command.h"
#include "toolchain/compiler.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <strings.h>

static const double most_seconds = 300;

const char *bitcode_language(const char *path) {
    static const char *const languages[][2] = {{".c", "c"},     {".cc", "c++"},  {".cpp", "c++"},
                                               {".cxx", "c++"}, {".c++", "c++"}, {".ll", "ir"},
                                               {".bc", "ir"}};
    const char *extension = path_extension(path);
    for (int i = 0; i < COUNT(languages); i++)
        if (strcasecmp(extension, languages[i][0]) == 0)
            return text_equal(extension, ".C") ? "c++" : languages[i][1];
    return NULL;
}

static bool compile(const char *path, const char *language, char level, const Strings *flags,
                    const char *bitcode, Error *error) {
    Strings arguments = {0};
    Outcome outcome;
    Buffer printed = {0};
    strings_add(&arguments, CLANG);
    strings_adopt(&arguments, text_format("-O%c", level));
    strings_add_all(&arguments, flags);
    strings_add_each(&arguments, "-w", QUIET_FLAG, "-fno-lto", "-fno-crash-diagnostics", "-c",
                     "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-Xclang",
                     "-emit-llvm-uselists", "-o", bitcode, "-x", language, NULL);
    strings_adopt(&arguments, text_format("%s%s", *path == '/' ? "" : "./", path));
    bool made = process_capture(&(Job){.argv = arguments.items, .limits.seconds = most_seconds},
                                &outcome, &printed, error);
    if (made && outcome.status != 0) {
        made = error_set(error, ERROR_PROJECT, "it does not compile");
        process_quote(&printed, error);
    }
    buffer_release(&printed);
    strings_release(&arguments);
    return made;
}

// LLVM's parser, unlike clang's, fails on a byte order mark. file_read_text does not fit here,
// because clang also accepts bitcode, which has NUL bytes, in a file named .ll.
static bool assemble(const char *path, char level, const char *bitcode, Error *error) {
    Mapping text;
    if (!file_map(path, &text, error))
        return false;
    size_t mark = text.size >= 3 ? text_bom_size(text.data) : 0;
    bool ready = true;
    if (mark)
        ready = file_write(bitcode, text.data + mark, text.size - mark, error);
    mapping_release(&text);
    if (!ready)
        return false;
    return compile(mark ? bitcode : path, "ir", level, &(Strings){0}, bitcode, error);
}

bool bitcode_make(const char *path, char level, const Strings *flags, const char *bitcode,
                  Error *error) {
    if (strcasecmp(path_extension(path), ".bc") == 0)
        return file_copy(path, bitcode, error);
    if (text_equal(bitcode_language(path), "ir"))
        return assemble(path, level, bitcode, error);
    return compile(path, bitcode_language(path), level, flags, bitcode, error);
}
