#include "launcher/recognise.h"

#include "toolchain/compiler.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

#include <ctype.h>
#include <string.h>

static const char *const *const name_endings = LIST("cc", "CC", "c++", "g++", "cxx", "CXX");

static const char *const *const other_compilers =
    LIST("clang*", "armclang", "flang", "gfortran", "ifort", "ifx", "icpc", "xlc*", "xlC*", "em++",
         "dpcpp", "c89", "c99");

static const char *const *const wrappers =
    LIST("ccache", "sccache", "buildcache", "cachepot", "pump", "env", "nice", "time");

static const char *const *const source_extensions =
    LIST(".c", ".i", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CC", ".CPP", ".CXX", ".ii", ".s",
         ".S", ".asm", ".h", ".hh", ".hpp", ".hxx", ".m", ".mm", ".cu", ".hip", ".cppm", ".f",
         ".f90", ".F", ".F90");

static const char *const *const object_extensions =
    LIST(".o", ".obj", ".lo", ".rel", ".a", ".la", ".so");

// A command with one of these options was meant as a subcommand.
static const char *const *const own_options =
    LIST("--", "--build*", "--run*", "--check*", "--budget*", "--flags*", "--goal*", "--evals*",
         "--recipe*", "--json", "--jobs*", "--ignore*", "--clean*", "--limit*", "--metric*",
         "--allow*", "--prepare*", "--seed*", "--strategy*", "--apply");

static bool is_version_or_suffix(const char *part) {
    bool is_number = part[strspn(part, "0123456789")] == '\0';
    return is_number || text_among(part, LIST("exe", "sh", "posix", "win32"));
}

static bool is_compiler_stem(const char *stem) {
    for (int i = 0; name_endings[i]; i++)
        if (text_ends(stem, name_endings[i]))
            return true;
    return text_among(stem, other_compilers);
}

// A version may follow the stem, and a target may precede it: arm-none-eabi-gcc-12.
static bool has_compiler_stem(const char *name) {
    Strings parts = {0};
    strings_split(&parts, name, "-.");
    int last = parts.count - 1;
    while (last > 0 && is_version_or_suffix(parts.items[last]))
        last--;
    bool has = last >= 0 && is_compiler_stem(parts.items[last]);
    strings_release(&parts);
    return has;
}

static bool is_named_as_compiler(const char *word) {
    bool is_assignment = strchr(path_base(word), '=') || strcspn(word, "=") < strcspn(word, "/");
    if (is_assignment)
        return false;
    if (has_compiler_stem(path_base(word)) && !text_among(path_extension(word), source_extensions))
        return true;
    return tool_is_compiler(tool_named(word));
}

static bool has_argument(char *const *argv, const char *const *patterns) {
    for (char *const *at = argv + 1; *at; at++)
        if (text_among(*at, patterns))
            return true;
    return false;
}

static bool has_file(char *const *argv, const char *const *extensions) {
    for (char *const *at = argv + 1; *at; at++)
        if (**at != '-' && text_among(path_extension(*at), extensions))
            return true;
    return false;
}

// Many programs take a source, but only a compiler takes it with these options. The first probe of
// a configure script has no such option.
static bool compiles_or_links(char *const *argv) {
    bool source = has_file(argv, source_extensions);
    if (has_argument(argv, LIST("conftest.*")))
        return true;
    if ((source || has_argument(argv, LIST("-", "/dev/null"))) &&
        has_argument(argv, LIST("-c", "-E", "-S", "-M", "-MM", "-fsyntax-only")))
        return true;
    if (source)
        return has_argument(argv, LIST("-o*", "-O*", "-std=*", "-Wl,*"));
    return has_file(argv, object_extensions) && has_argument(argv, LIST("-o", "-O*", "-std=*"));
}

static bool has_response_file(char *const *argv) {
    for (char *const *at = argv + 1; *at; at++)
        if (**at == '@' && file_exists(*at + 1))
            return true;
    return false;
}

// A path cannot be a mistyped subcommand, so a command that starts with one needs less evidence.
static bool has_compiler_arguments(char *const *argv) {
    if (has_argument(argv, own_options))
        return false;
    if (compiles_or_links(argv) || has_response_file(argv) ||
        has_argument(argv, LIST("-dumpversion", "-dumpmachine", "-print-*", "-Wl,*")))
        return true;
    return strchr(argv[0], '/') && (has_file(argv, source_extensions) ||
                                    has_argument(argv, LIST("--version", "-v", "-V", "-qversion")));
}

// An option, its number, a variable or another wrapper may come before the compiler.
static bool is_wrapper_argument(const char *word) {
    return *word == '-' || isdigit((unsigned char)*word) || strchr(word, '=') ||
           text_among(path_base(word), wrappers);
}

static bool wraps_compiler(char *const *argv) {
    bool known = text_among(path_base(argv[0]), wrappers);
    for (char *const *at = argv + 1; *at && (known || **at != '-'); at++) {
        if (is_named_as_compiler(*at))
            return known || (at[1] && *at[1] == '-' && !has_argument(at, own_options));
        if (known && !is_wrapper_argument(*at) && *at[-1] != '-')
            return false;
    }
    return false;
}

bool command_is_compiler(char *const *argv) {
    Tool tool = compiler_tool(argv[0]);
    if (tool != TOOL_NONE)
        return tool_is_compiler(tool);
    return is_named_as_compiler(argv[0]) || wraps_compiler(argv) || has_compiler_arguments(argv);
}

char **command_behind_wrappers(char **argv) {
    for (; *argv && **argv != '-'; argv++)
        if (tool_is_tuned(tool_named(*argv)) || text_among(path_base(*argv), LIST("cc", "c++")))
            return argv;
    return NULL;
}
