#include "guard/other.h"

#include "guard/probe.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

// A distribution may turn these hardenings on by default, and then only the macros reveal them.
static const struct {
    const char *macro, *value, *flag;
} hardenings[] = {
    {"__SSP__", "1", "-fstack-protector"},
    {"__SSP_ALL__", "2", "-fstack-protector-all"},
    {"__SSP_ALL__", "3", "-fstack-protector-all"},
    {"__SSP_STRONG__", "2", "-fstack-protector-strong"},
    {"__SSP_STRONG__", "3", "-fstack-protector-strong"},
    {"__CET__", "1", "-fcf-protection=branch"},
    {"__CET__", "2", "-fcf-protection=return"},
    {"__CET__", "3", "-fcf-protection=full"},
    {"_FORTIFY_SOURCE", "1", "-D_FORTIFY_SOURCE=1"},
    {"_FORTIFY_SOURCE", "2", "-D_FORTIFY_SOURCE=2"},
    {"_FORTIFY_SOURCE", "3", "-D_FORTIFY_SOURCE=3"},
    {"_GLIBCXX_ASSERTIONS", "1", "-D_GLIBCXX_ASSERTIONS"},
};

// These flags show only in the command that the driver runs.
static const char *const hardenings_without_macro[] = {
    "-fstack-clash-protection", "-ftrivial-auto-var-init=zero", "-ftrivial-auto-var-init=pattern"};

static const char *const abi_macros[] = {
    "__CHAR_UNSIGNED__", "__SIZEOF_LONG_DOUBLE__", "__SIZEOF_WCHAR_T__",    "__PIC__",
    "__PIE__",           "_LIBCPP_VERSION",        "_GLIBCXX_USE_CXX11_ABI"};

// Clang accepts these flags silently, and does nothing.
static const char *const ignored_by_clang[] = {"-fstack-check*", "-fbounds-check", "-specs*",
                                               "--specs*", NULL};

// Returns a macro's value in the output of -dM, or NULL. The caller frees the result.
static char *macro_value(const CompileProbe *probe, const char *name) {
    const Mapping *macros = &probe->content;
    char *start = text_format("#define %s ", name);
    const char *at = macros->size ? memmem(macros->data, macros->size, start, strlen(start)) : NULL;
    size_t length = strlen(start);
    free(start);
    if (!at)
        return NULL;
    const char *value = at + length;
    const char *end = memchr(value, '\n', macros->size - (size_t)(value - macros->data));
    return end ? text_slice(value, (size_t)(end - value)) : NULL;
}

static bool differs(const CompileProbe *own, const CompileProbe *other, const char *macro) {
    char *own_value = macro_value(own, macro), *other_value = macro_value(other, macro);
    bool different = !text_equal(own_value, other_value);
    free(own_value);
    free(other_value);
    return different;
}

static void add_hardening(const CompileProbe *own, const CompileProbe *other, Strings *flags) {
    for (int i = 0; i < COUNT(hardenings); i++) {
        char *value = macro_value(own, hardenings[i].macro);
        if (text_equal(value, hardenings[i].value) && differs(own, other, hardenings[i].macro))
            strings_add(flags, hardenings[i].flag);
        free(value);
    }
    for (int i = 0; i < COUNT(hardenings_without_macro); i++)
        if (strstr(buffer_text(&own->diagnostics), hardenings_without_macro[i]))
            strings_add(flags, hardenings_without_macro[i]);
}

enum { MOST_MESSAGE_BYTES = 300 };

// Returns why the other compiler cannot honour the user's flags, or NULL.
static char *refusal_reason(const ToolInvocation *task, const CompileProbe *other) {
    const char *compiler = compiler_kind_name(task->plan->compiler_kind);
    const char *diagnostic = strstr(buffer_text(&other->diagnostics), "error: ");
    if (!other->succeeded && diagnostic) {
        const char *message = diagnostic + strlen("error: ");
        int length = (int)strcspn(message, "\n");
        if (length > MOST_MESSAGE_BYTES)
            length = MOST_MESSAGE_BYTES;
        return text_format("%s would not compile it as asked: %.*s", compiler, length, message);
    }
    const Strings *arguments = &task->call->arguments;
    for (int i = 1; i < arguments->count; i++)
        if (text_among(arguments->items[i], ignored_by_clang))
            return text_format("%s would ignore %.200s", compiler, arguments->items[i]);
    if (!other->succeeded)
        return text_format("%s does not take its flags", compiler);
    return NULL;
}

bool other_match(const ToolInvocation *task, Strings *flags, char **reason, Error *error) {
    Strings strict = {0};
    if (task->plan->compiler_kind == COMPILER_CLANG)
        strings_add_each(&strict, "-Werror=ignored-optimization-argument",
                         "-Werror=unused-command-line-argument", "-Werror=option-ignored", NULL);
    CompileProbe own, other = {0};
    bool ran = probe_run(task, NULL, LIST("-E", "-dM", "-v"), NULL, &own, error);
    if (ran)
        ran = probe_run(task, task->plan->program, LIST("-E", "-dM"), &strict, &other, error);
    if (ran) {
        *reason = refusal_reason(task, &other);
        add_hardening(&own, &other, flags);
    }
    for (int i = 0; ran && !*reason && i < COUNT(abi_macros); i++)
        if (differs(&own, &other, abi_macros[i]))
            *reason = text_format("the two compilers differ in %s", abi_macros[i]);
    probe_release(&own);
    probe_release(&other);
    strings_release(&strict);
    return ran;
}
