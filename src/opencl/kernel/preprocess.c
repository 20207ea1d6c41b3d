#include "opencl/kernel/preprocess.h"

#include "process/process.h"
#include "toolchain/compiler.h"
#include "toolchain/response_file.h"
#include "util/file.h"

#include <stdlib.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const ProcessLimits limits = {
    .seconds = 60, .memory = (size_t)2 << 30, .printed = 256 << 20};

static const char *const told[] = {
    "__OPENCL_VERSION__", "__OPENCL_C_VERSION__",  "__IMAGE_SUPPORT__",
    "__ENDIAN_LITTLE__",  "__FAST_RELAXED_MATH__", "__cplusplus",
    "__CUDACC__",         "__CUDA_ARCH__",         NULL};
// Every compiler defines these, and only it knows as what.
static const char *const standard[] = {"FLT_*",    "DBL_*",    "M_PI*",  "M_E",      "M_E_F",
                                       "M_SQRT*",  "M_LN*",    "M_LOG*", "MAXFLOAT", "HUGE_VAL*",
                                       "INFINITY", "NAN",      "NULL",   "INT_M*",   "UINT_MAX",
                                       "LONG_M*",  "CHAR_BIT", "CLK_*",  NULL};
static const char *const vendors[] = {"__*", "FP_*", "POCL_*", "CL_VERSION_*", NULL};

// `rest` follows the word of a conditional directive.
static bool check_condition(const char *rest, bool asks_value, Strings *flags, Error *error) {
    bool known = true;
    for (size_t length; known && *rest && !text_starts(rest, "//") && !text_starts(rest, "/*");
         rest += length ? length : 1) {
        length = strspn(rest, LETTERS);
        char *name = text_slice(rest, length);
        if (text_among(name, standard) && !asks_value)
            strings_adopt(flags, text_format("-D%s=%s", name, name));
        else if (text_among(name, standard) ||
                 (text_among(name, vendors) && !text_among(name, told)))
            known = error_set(error, ERROR_PROJECT,
                              "its source asks for %.100s, which only the device's compiler knows",
                              name);
        free(name);
    }
    return known;
}

// A header could change without the recipe's knowing it.
static bool check_directives(const char *source, Strings *flags, Error *error) {
    Buffer joined = {0};
    Strings lines = {0};
    for (const char *at = source + text_mark_size(source); *at; at++) {
        at += text_starts(at, "\\\n") ? 2 : text_starts(at, "\\\r\n") ? 3 : 0;
        if (!*at)
            break;
        buffer_append(&joined, at, 1);
    }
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

// Gives the version of the language, as 120.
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
    strings_adopt(flags, text_format("-D__OPENCL_VERSION__=%d", device->version));
    strings_adopt(flags, text_format("-D__OPENCL_C_VERSION__=%d", language));
    strings_add_each(flags, "-D__ENDIAN_LITTLE__", device->images ? "-D__IMAGE_SUPPORT__" : NULL,
                     NULL);
    strings_release(&extensions);
}

static bool expand(char *const *argv, Buffer *printed, Error *error) {
    Outcome outcome;
    if (!process_capture(&(Job){argv, .limits = limits}, &outcome, printed, error))
        return false;
    const char *text = buffer_text(printed),
               *first = strstr(text, "error: ") ? strstr(text, "error: ") : text;
    return outcome.status == 0 ||
           error_set(error, ERROR_PROJECT, "clang cannot read its source: %.*s",
                     (int)strcspn(first, "\n"), first);
}

static bool list_tree(char *path, int language, const char *text, Tree *tree, Error *error) {
    char *version = text_format("-cl-std=CL%d.%d", language / 100, language / 10 % 10);
    char *const argv[] = {path, "-x", "cl", version, "--target=spir64", "-w", NULL};
    bool listed =
        tree_read(&(Job){argv, .limits = limits}, text, tree, error) ||
        (error->kind == ERROR_PROJECT && error_context(error, "clang cannot read its source"));
    free(version);
    return listed;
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
    bool done =
        check_directives(capture->source, &command, error) && expand(command.items, text, error);
    buffer_release(text);
    done = done && file_read(plain, limits.printed, text, error) &&
           (list_tree(plain, language, buffer_text(text), tree, error) ||
            (error->kind == ERROR_PROJECT && !tree->count &&
             list_tree(plain, 200, buffer_text(text), tree, &(Error){0})));
    strings_release(&command);
    free(plain);
    free(source);
    return done;
}
