#include "opencl/kernel/preprocess.h"

#include "ast/lexer.h"
#include "opencl/kernel/declarations.h"
#include "opencl/kernel/driver_macros.h"
#include "process/process.h"
#include "toolchain/compiler.h"
#include "toolchain/response_file.h"
#include "util/file.h"
#include "util/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const ProcessLimits limits = {
    .seconds = 60, .memory = (size_t)2 << 30, .printed = 256 << 20};

// Only the device's compiler could answer these, so a condition that reaches one is an error.
static const char *const *const queries =
    LIST("__has_builtin", "__has_attribute", "__has_feature", "__has_extension", "__has_include");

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
        } else if (text_starts(*word, "-cl-std=CL")) {
            version = (int)(100 * strtod(*word + strlen("-cl-std=CL"), NULL) + 0.5);
        }
    }
    strings_release(&words);
    return version;
}

static bool run_clang(char *const *argv, Buffer *printed, Error *error) {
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
bool preprocess_parse(const Capture *capture, const Buffer *text, Tree *tree, Error *error) {
    Strings flags = {0};
    int language = add_options(capture->options, &flags);
    char *path = text_format("%s.plain.cl", capture->stem);
    bool written = file_write(path, text->data, text->size, error);
    bool read = written && read_tree(path, language, buffer_text(text), tree, error);
    if (written && !read && error->kind == ERROR_PROJECT && !tree->count)
        read = read_tree(path, 200, buffer_text(text), tree, &(Error){0});
    free(path);
    strings_release(&flags);
    return read;
}

// `clang -E` leaves the macros in a #pragma as they are, so the words before the count of a
// `#pragma unroll` are hidden from it.
#define HIDDEN_UNROLL "honecc_unroll"

static char *hide_unrolling(const char *source) {
    Buffer text = {0};
    int from = 0;
    EACH_TOKEN (token, source, 0, INT_MAX) {
        if (!token.opens_line || !token_is(token, "#"))
            continue;
        Token directive = token_next(token), word = token_next(directive);
        if (token_is(directive, "pragma") && token_is(word, "unroll")) {
            buffer_format(&text, "%.*s" HIDDEN_UNROLL, token.start - from, source + from);
            from = word.end;
        }
    }
    buffer_add(&text, source + from);
    return buffer_take(&text);
}

static char *show_unrolling(const char *source) {
    Buffer text = {0};
    for (const char *at; (at = strstr(source, HIDDEN_UNROLL)); source = at + strlen(HIDDEN_UNROLL))
        buffer_format(&text, "%.*s#pragma unroll", (int)(at - source), source);
    buffer_add(&text, source);
    return buffer_take(&text);
}

// `options` are the part's own. As in OpenCL C, `true` is 1 in a condition of C23.
static bool expand_part(const Capture *capture, const DriverMacros *macros, const char *options,
                        const char *source, Strings *parts, Error *error) {
    char *from = text_format("%s.part.cl", capture->stem),
         *to = text_format("%s.plain.cl", capture->stem);
    Strings command = {0};
    strings_add_each(&command, CLANG, "-E", "-P", "-undef", "-nostdinc", "-w", "-x", "c",
                     "-std=gnu23", from, "-o", to, NULL);
    for (const char *const *query = queries; *query; query++)
        strings_adopt(&command, text_format("-D%s(...)=@", *query));
    strings_add_all(&command, &macros->flags);
    add_options(options, &command);
    add_options(capture->options, &command);
    Buffer printed = {0}, expanded = {0};
    char *hidden = hide_unrolling(source);
    bool done = file_write(from, hidden, strlen(hidden), error);
    if (done)
        done = run_clang(command.items, &printed, error);
    if (done)
        done = file_read(to, limits.printed, &expanded, error);
    strings_adopt(parts, show_unrolling(buffer_text(&expanded)));
    buffer_release(&expanded);
    free(hidden);
    buffer_release(&printed);
    strings_release(&command);
    free(to);
    free(from);
    return done;
}

bool preprocess_source(const Capture *capture, const Device *device, Buffer *text, Buffer *guards,
                       Error *error) {
    DriverMacros macros = {0};
    Strings given = {0}, parts = {0};
    bool done = driver_macros_read(capture, device, &macros, error);
    capture_split_parts(capture->source, &given);
    for (int i = 0; done && i < given.count; i += 2)
        done = expand_part(capture, &macros, given.items[i], given.items[i + 1], &parts, error);
    strings_release(&given);
    if (done)
        done = declarations_select(&parts, capture->kernel, text, error);
    buffer_add(guards, buffer_text(&macros.guards));
    strings_release(&parts);
    driver_macros_release(&macros);
    return done;
}
