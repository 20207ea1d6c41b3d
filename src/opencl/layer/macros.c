#include "opencl/layer/layer.h"
#include "opencl/protocol.h"

#include <stdlib.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// PoCL, AMD, Mesa, Intel and Oclgrind take further build options from these variables.
static const char *const variables[] = {
    "POCL_EXTRA_BUILD_FLAGS",     "AMD_OCL_BUILD_OPTIONS",        "AMD_OCL_BUILD_OPTIONS_APPEND",
    "CLOVER_EXTRA_BUILD_OPTIONS", "CLOVER_EXTRA_COMPILE_OPTIONS", "InjectApiBuildOptions",
    "InjectInternalBuildOptions", "OCLGRIND_BUILD_OPTIONS",       NULL};

// These macros follow from the device and its driver, which a recipe names.
static const char *const *const predefined =
    LIST("defined", "__*", "cl_*", "cles_*", "CL_*", "CLK_*", "FLT_*", "DBL_*", "FP_*", "M_*",
         "MAXFLOAT", "HUGE_VAL*", "INFINITY", "NAN", "NULL", "INT_M*", "UINT_MAX", "LONG_M*",
         "CHAR_BIT");

// Only options that affect macros are kept. The others may be specific to one driver, and do not
// change what the source means.
void macros_add_driver_options(Buffer *options) {
    for (const char *const *name = variables; *name; name++) {
        Strings words = {0};
        strings_split(&words, getenv(*name) ? getenv(*name) : "", " \t");
        for (int i = 0; i < words.count; i++)
            if (text_among(words.items[i],
                           LIST("-D*", "-U*", "-cl-std=*", "-cl-fast-relaxed-math")) ||
                (i && text_among(words.items[i - 1], LIST("-D", "-U"))))
                buffer_format(options, " %s", words.items[i]);
        strings_release(&words);
    }
}

Hash macros_hash_driver_options(Hash hash) {
    for (const char *const *name = variables; *name; name++)
        hash = hash_text(hash, getenv(*name));
    return hash;
}

static bool is_in_options(const char *options, const char *name) {
    for (const char *at = strstr(options, name); at; at = strstr(at + 1, name))
        if (at - options >= 2 && strchr("D ", at[-1]) && !strspn(at + strlen(name), LETTERS))
            return true;
    return false;
}

static void add_tests(const char *line, const char *options, Buffer *tests) {
    while (*line && !text_starts(line, "//") && !text_starts(line, "/*")) {
        size_t length = strspn(line, LETTERS);
        char *name = text_slice(line, length);
        if (length && !strchr("0123456789", *name) && !text_among(name, predefined) &&
            !is_in_options(options, name))
            buffer_format(tests, "#ifdef %s\n#error " OTHER_MACROS "\n#endif\n", name);
        free(name);
        line += length ? length : 1;
    }
}

// A recipe of version 1 has no `macros`. Its tuning took every name that the source tests to be
// undefined, apart from those in the options and OpenCL's own.
void macros_add_guards(const Program *program, const TunedKernel *entry, Buffer *source) {
    if (entry->macros) {
        buffer_add(source, entry->macros);
        return;
    }
    Buffer options = {0};
    Strings lines = {0};
    buffer_add(&options, program->options);
    macros_add_driver_options(&options);
    strings_split(&lines, program->source + text_bom_size(program->source), "\r\n");
    bool continued = false;
    for (int i = 0; i < lines.count; i++) {
        const char *line = lines.items[i] + strspn(lines.items[i], " \t"),
                   *word = line + strspn(line, "# \t");
        bool is_test = *line == '#' && text_among(word, LIST("if*", "elif*"));
        if (is_test || continued)
            add_tests(is_test ? word + strspn(word, LETTERS) : line, buffer_text(&options), source);
        continued = (is_test || continued) && text_ends(line, "\\");
    }
    strings_release(&lines);
    buffer_release(&options);
}
