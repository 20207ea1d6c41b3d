#include "guard/native.h"

#include "guard/probe.h"

#include <stdlib.h>
#include <string.h>

#define DEFINE "#define "

typedef struct {
    Hash headers;    // of their text and their macros
    Strings builtin; // the compiler's own macros, as "NAME VALUE"
} Preprocessed;

// Whether `file` is a header that other sources may include too. The intrinsics, and the C
// library's notes on what is fast, describe none of the program's data.
static bool is_shared(const char *file, const char *source) {
    return *file != '<' && !text_equal(file, source) && !strstr(file, "/lib/gcc/") &&
           !strstr(file, "/lib/clang/") && !strstr(file, "/bits/");
}

// A line such as `# 12 "a.h" 2` says which file the following lines are from.
static void read_lines(char *text, Preprocessed *result) {
    const char *source = NULL, *file = "";
    while (text) {
        char *line = strsep(&text, "\n");
        char *quote = text_starts(line, "# ") ? strchr(line, '"') : NULL;
        if (quote) {
            *strrchr(quote, '"') = '\0';
            file = quote + 1;
            if (!source)
                source = file;
        } else if (text_equal(file, "<built-in>") && text_starts(line, DEFINE)) {
            strings_add(&result->builtin, line + strlen(DEFINE));
        } else if (*line && is_shared(file, source)) {
            result->headers = hash_text(result->headers, line);
        }
    }
}

// `flag` may be NULL.
static bool preprocess(const ToolInvocation *task, const char *flag, Preprocessed *result,
                       Error *error) {
    CompileProbe probe;
    bool ran =
        probe_run(task, task->plan->program, LIST("-E", "-dD", "-w", flag), NULL, &probe, error);
    char *text = text_slice(probe.content.data, probe.content.size);
    read_lines(text, result);
    free(text);
    probe_release(&probe);
    return ran;
}

static void restore_macros(const Strings *own, const Strings *native, Strings *flags) {
    for (int i = 0; i < native->count; i++) {
        const char *macro = native->items[i];
        int length = (int)strcspn(macro, " (");
        if (strings_find(own, macro) < 0)
            strings_adopt(flags, text_format("-U%.*s", length, macro));
    }
    for (int i = 0; i < own->count; i++) {
        const char *macro = own->items[i];
        int length = (int)strcspn(macro, " ");
        if (strings_find(native, macro) < 0 && macro[length])
            strings_adopt(flags, text_format("-D%.*s=%s", length, macro, macro + length + 1));
    }
}

bool native_hide_macros(const ToolInvocation *task, Strings *flags, Error *error) {
    Preprocessed own = {0}, native = {0};
    bool ran = preprocess(task, NULL, &own, error);
    if (ran)
        ran = preprocess(task, "-march=native", &native, error);
    if (own.headers != native.headers)
        restore_macros(&own.builtin, &native.builtin, flags);
    strings_release(&own.builtin);
    strings_release(&native.builtin);
    return ran;
}
