#include "opencl/kernel/preprocess.h"

#include "process/process.h"
#include "toolchain/compiler.h"
#include "toolchain/response_file.h"
#include "util/file.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const ProcessLimits limits = {
    .seconds = 60, .memory = (size_t)2 << 30, .printed = 256 << 20};

static const char *const known_macros[] = {
    "__OPENCL_VERSION__", "__OPENCL_C_VERSION__",  "__IMAGE_SUPPORT__",
    "__ENDIAN_LITTLE__",  "__FAST_RELAXED_MATH__", "__cplusplus",
    "__CUDACC__",         "__CUDA_ARCH__",         NULL};
// Every OpenCL compiler defines these macros, but only that compiler knows their values.
static const char *const standard_macros[] = {
    "FLT_*",    "DBL_*",    "M_PI*",     "M_E",      "M_E_F", "M_SQRT*", "M_LN*",
    "M_LOG*",   "MAXFLOAT", "HUGE_VAL*", "INFINITY", "NAN",   "NULL",    "INT_M*",
    "UINT_MAX", "LONG_M*",  "CHAR_BIT",  "CLK_*",    NULL};
static const char *const vendor_macros[] = {"__*", "FP_*", "POCL_*", "CL_VERSION_*", NULL};

static bool is_defined(const Strings *flags, const char *name) {
    char *prefix = text_format("-D%s=", name);
    bool found = false;
    for (int i = 0; i < flags->count; i++)
        found |= text_starts(flags->items[i], prefix);
    free(prefix);
    return found;
}

// `rest` is the text after the keyword of a conditional directive.
static bool check_condition(const char *rest, bool asks_value, Strings *flags, Error *error) {
    bool known = true;
    while (known && *rest && !text_starts(rest, "//") && !text_starts(rest, "/*")) {
        size_t length = strspn(rest, LETTERS);
        char *name = text_slice(rest, length);
        if (text_among(name, standard_macros) && !asks_value)
            strings_adopt(flags, text_format("-D%s=%s", name, name));
        else if (text_among(name, standard_macros) ||
                 (text_among(name, vendor_macros) && !text_among(name, known_macros) &&
                  !is_defined(flags, name)))
            known = error_set(error, ERROR_PROJECT,
                              "its source asks for %.100s, which only the device's compiler knows",
                              name);
        free(name);
        rest += length ? length : 1;
    }
    return known;
}

static void join_continued_lines(const char *source, Buffer *joined) {
    for (const char *at = source; *at; at++) {
        if (text_starts(at, "\\\n"))
            at += 2;
        else if (text_starts(at, "\\\r\n"))
            at += 3;
        if (!*at)
            break;
        buffer_append(joined, at, 1);
    }
}

// An #include is refused, because a header could change and the recipe would not go stale.
static bool check_directives(const char *source, Strings *flags, Error *error) {
    Buffer joined = {0};
    Strings lines = {0};
    join_continued_lines(source + text_bom_size(source), &joined);
    strings_split(&lines, buffer_text(&joined), "\r\n");
    bool known = true;
    for (int i = 0; known && i < lines.count; i++) {
        const char *line = lines.items[i] + strspn(lines.items[i], " \t"),
                   *word = line + strspn(line, "# \t");
        if (*line == '#' && text_starts(word, "include"))
            known = error_set(error, ERROR_PROJECT, "its source has an #include");
        else if (*line == '#' && (text_starts(word, "if") || text_starts(word, "elif")))
            known = check_condition(word + strspn(word, LETTERS),
                                    !text_starts(word, "ifdef") && !text_starts(word, "ifndef"),
                                    flags, error);
    }
    strings_release(&lines);
    buffer_release(&joined);
    return known;
}

// Returns the version of OpenCL C that the options ask for, such as 120.
static int add_options(const char *options, Strings *flags) {
    Strings words = {0};
    int version = 120;
    response_split(options, &words);
    for (char *const *word = words.items; word && *word; word++) {
        bool alone = text_equal(*word, "-D") || text_equal(*word, "-U");
        if (alone && word[1]) {
            strings_adopt(flags, text_format("%s%s", word[0], word[1]));
            word++;
        } else if (!alone && (text_starts(*word, "-D") || text_starts(*word, "-U"))) {
            strings_add(flags, *word);
        } else if (text_equal(*word, "-cl-fast-relaxed-math")) {
            strings_add(flags, "-D__FAST_RELAXED_MATH__");
        } else if (text_starts(*word, "-cl-std=CL")) {
            version = (int)(100 * strtod(*word + strlen("-cl-std=CL"), NULL) + 0.5);
        }
    }
    strings_release(&words);
    return version;
}

static void add_device(const Device *device, int language, Strings *flags) {
    Strings extensions = {0};
    strings_split(&extensions, device->extensions, " ");
    for (int i = 0; i < extensions.count; i++)
        strings_adopt(flags, text_format("-D%s", extensions.items[i]));
    // Every compiler knows the versions up to its device's own.
    static const int versions[] = {100, 110, 120, 200, 300};
    for (int i = 0; i < COUNT(versions) && versions[i] <= device->version; i++)
        strings_adopt(flags, text_format("-DCL_VERSION_%d_%d=%d", versions[i] / 100,
                                         versions[i] / 10 % 10, versions[i]));
    strings_adopt(flags, text_format("-D__OPENCL_VERSION__=%d", device->version));
    strings_adopt(flags, text_format("-D__OPENCL_C_VERSION__=%d", language));
    strings_add_each(flags, "-D__ENDIAN_LITTLE__", device->images ? "-D__IMAGE_SUPPORT__" : NULL,
                     NULL);
    strings_release(&extensions);
}

static bool expand(char *const *argv, Buffer *printed, Error *error) {
    Outcome outcome;
    if (!process_capture(&(Job){.argv = argv, .limits = limits}, &outcome, printed, error))
        return false;
    if (outcome.status == 0)
        return true;
    const char *first = strstr(buffer_text(printed), "error: ");
    if (!first)
        first = buffer_text(printed);
    return error_set(error, ERROR_PROJECT, "clang cannot read its source: %.*s",
                     (int)strcspn(first, "\n"), first);
}

static bool read_tree(char *path, int language, const char *text, Tree *tree, Error *error) {
    char *version = text_format("-cl-std=CL%d.%d", language / 100, language / 10 % 10);
    char *const argv[] = {path, "-x", "cl", version, "--target=spir64", "-w", NULL};
    bool read = tree_read(&(Job){.argv = argv, .limits = limits}, text, tree, error);
    if (!read && error->kind == ERROR_PROJECT)
        error_context(error, "clang cannot read its source");
    free(version);
    return read;
}

// A driver may accept OpenCL C 2.0 without being asked to, so that version is tried second.
static bool parse_expanded(char *path, int language, Buffer *text, Tree *tree, Error *error) {
    if (!file_read(path, limits.printed, text, error))
        return false;
    if (read_tree(path, language, buffer_text(text), tree, error))
        return true;
    if (error->kind != ERROR_PROJECT || tree->count)
        return false;
    return read_tree(path, 200, buffer_text(text), tree, &(Error){0});
}
bool preprocess_source(const Capture *capture, const Device *device, Buffer *text, Tree *tree,
                       Error *error) {
    char *source = text_format("%s.cl", capture->stem),
         *plain = text_format("%s.plain.cl", capture->stem);
    Strings command = {0};
    strings_add_each(&command, CLANG, "-E", "-P", "-undef", "-nostdinc", "-w", "-x", "c", source,
                     "-o", plain, NULL);
    int language = add_options(capture->options, &command);
    add_device(device, language, &command);
    bool done = check_directives(capture->source, &command, error);
    if (done)
        done = expand(command.items, text, error);
    buffer_release(text);
    if (done)
        done = parse_expanded(plain, language, text, tree, error);
    strings_release(&command);
    free(plain);
    free(source);
    return done;
}
