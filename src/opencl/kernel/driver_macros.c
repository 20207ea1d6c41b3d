#include "opencl/kernel/driver_macros.h"

#include "ast/lexer.h"
#include "launcher/layer.h"
#include "process/process.h"
#include "toolchain/response_file.h"
#include "util/file.h"
#include "util/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { ANSWER_LIMIT = 1 << 20, PROBE_SECONDS = 120 };

// These are operators of the preprocessor, or differ from one place in a source to the next.
static const char *const *const not_asked = LIST(
    "defined", "true", "false", "_Pragma", "__has_*", "__is_*", "__VA_*", "__LINE__", "__FILE*",
    "__COUNTER__", "__DATE__", "__TIME*", "__INCLUDE_LEVEL__", "__BASE_FILE__", "honecc_*");

static void add_rest_of_line(Token token, Strings *names, Index *seen) {
    for (; token.start < token.end && !token.opens_line; token = token_next(token)) {
        char *name = token_copy(token);
        if (token_is_name(token) && !text_among(name, not_asked) &&
            index_get(seen, hash_text(0, name)) < 0) {
            index_put(seen, hash_text(0, name), 0);
            strings_add(names, name);
        }
        free(name);
    }
}

// Lists the names in conditions, and in the definitions of those names.
static void list_tested(const char *source, Strings *names) {
    Index seen = {0};
    for (int before = -1; names->count > before;) {
        before = names->count;
        EACH_TOKEN (token, source, 0, INT_MAX) {
            if (!token.opens_line || !token_is(token, "#"))
                continue;
            Token operand = token_next(token_next(token));
            char *word = token_copy(token_next(token)), *name = token_copy(operand);
            if (text_among(word, LIST("if*", "elif*")) ||
                (text_equal(word, "define") && index_get(&seen, hash_text(0, name)) >= 0))
                add_rest_of_line(operand, names, &seen);
            free(name);
            free(word);
        }
    }
    index_release(&seen);
}

// Appends the macros of some options as directives.
static void add_definitions(const char *options, Buffer *source) {
    Strings words = {0};
    response_split(options, &words);
    for (int i = 0; i < words.count; i++) {
        const char *name = words.items[i] + (text_starts(words.items[i], "-D") ? 2 : 0);
        const char *equals = strchr(name, '=');
        if (equals)
            buffer_format(source, "\n#define %.*s %s\n", (int)(equals - name), name, equals + 1);
    }
    strings_release(&words);
}

static void list_tested_in(const Capture *capture, Strings *names) {
    Buffer source = {0};
    Strings parts = {0};
    buffer_add(&source, capture->source);
    add_definitions(capture->options, &source);
    capture_split_parts(capture->source, &parts);
    for (int i = 0; i < parts.count; i += 2)
        add_definitions(parts.items[i], &source);
    list_tested(buffer_text(&source), names);
    strings_release(&parts);
    buffer_release(&source);
}

// The string has a line for each name: `+` and its expansion, or `-`.
static void write_probe(const Strings *names, Buffer *source) {
    buffer_add(source, "#define honecc_quote(...) #__VA_ARGS__\n"
                       "#define honecc_expand(name) honecc_quote(name)\n"
                       "__constant char honecc_text[] =\n");
    for (int i = 0; i < names->count; i++)
        buffer_format(source,
                      "#ifdef %s\n\"+\" honecc_expand(%s) \"\\n\"\n#else\n\"-\\n\"\n#endif\n",
                      names->items[i], names->items[i]);
    buffer_add(source, ";\n");
}

static bool run_probe(const Capture *capture, const Device *device, const Buffer *probe,
                      const char *path, Buffer *answer, Error *error) {
    char *program = opencl_part("honecc-device", error);
    if (!program)
        return false;
    char *index = text_format("%d", device->index), *source = text_format("%s.cl", path);
    int output = capture_open(), errors = capture_open();
    Job job = {.argv = (char *const[]){program, "--probe", index, source, capture->options, NULL},
               .output = output,
               .errors = errors,
               .limits.seconds = PROBE_SECONDS,
               .unpinned = true};
    Outcome outcome = {0};
    Buffer complaints = {0};
    bool done = file_write(source, probe->data, probe->size, error);
    if (done)
        done = process_run(&job, &outcome, error);
    capture_close(output, answer);
    capture_close(errors, &complaints);
    if (done && outcome.status != 0)
        done =
            error_set(error, ERROR_PROJECT, "the driver does not tell what macros it defines: %.*s",
                      (int)strcspn(buffer_text(&complaints), "\n"), buffer_text(&complaints));
    buffer_release(&complaints);
    free(source);
    free(index);
    free(program);
    return done;
}

// The answer is kept, since all kernels of a program ask the same.
static bool ask(const Capture *capture, const Device *device, const Strings *names, Buffer *answer,
                Error *error) {
    Buffer probe = {0};
    write_probe(names, &probe);
    char *folder = path_parent(capture->stem);
    char *path =
        text_format("%s/macros-" HASH_FORMAT, folder, hash_text(capture->program, device->name));
    bool done = file_exists(path) ? file_read(path, ANSWER_LIMIT, answer, error)
                                  : run_probe(capture, device, &probe, path, answer, error);
    if (done)
        done = file_write(path, answer->data, answer->size, error);
    free(path);
    free(folder);
    buffer_release(&probe);
    return done;
}

static bool is_integer(const char *expansion) {
    bool has_number = false;
    EACH_TOKEN (token, expansion, 0, INT_MAX) {
        const char *start = expansion + token.start;
        char *end;
        (void)strtoull(start, &end, 0);
        if (strchr("()+-*/%<>&|^~", *start))
            continue;
        if (end == start || end + strspn(end, "uUlL") != expansion + token.end)
            return false;
        has_number = true;
    }
    return has_number;
}

// Any other macro than an integer stays as it is written, for the device's compiler to expand.
static void take_answer(const char *name, const char *line, DriverMacros *macros) {
    bool is_defined = *line == '+';
    if (is_defined && is_integer(line + 1)) {
        strings_adopt(&macros->flags, text_format("-D%s=%s", name, line + 1));
        buffer_format(&macros->guards, "#if !defined(%s) || (%s) != (%s)\n", name, name, line + 1);
    } else {
        if (is_defined)
            strings_adopt(&macros->flags, text_format("-D%s=%s", name, line[1] ? name : ""));
        buffer_format(&macros->guards, "#%s %s\n", is_defined ? "ifndef" : "ifdef", name);
    }
    buffer_add(&macros->guards, "#error " OTHER_MACROS "\n#endif\n");
}

bool driver_macros_read(const Capture *capture, const Device *device, DriverMacros *macros,
                        Error *error) {
    Strings names = {0}, lines = {0};
    Buffer answer = {0};
    list_tested_in(capture, &names);
    bool done = !names.count || ask(capture, device, &names, &answer, error);
    strings_split(&lines, buffer_text(&answer), "\n");
    if (done && lines.count != names.count)
        done = error_set(error, ERROR_PROJECT, "the driver does not tell what macros it defines");
    for (int i = 0; done && i < names.count; i++)
        take_answer(names.items[i], lines.items[i], macros);
    buffer_release(&answer);
    strings_release(&lines);
    strings_release(&names);
    return done;
}

void driver_macros_release(DriverMacros *macros) {
    strings_release(&macros->flags);
    buffer_release(&macros->guards);
}
