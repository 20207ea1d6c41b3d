#include "guard/other.h"

#include "guard/probe.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

// A distribution may build these into its compiler, so the macros tell where the command does not.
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

// These have no macro, and show in the command that the driver runs.
static const char *const unannounced[] = {
    "-fstack-clash-protection", "-ftrivial-auto-var-init=zero", "-ftrivial-auto-var-init=pattern"};

static const char *const of_the_abi[] = {
    "__CHAR_UNSIGNED__", "__SIZEOF_LONG_DOUBLE__", "__SIZEOF_WCHAR_T__",    "__PIC__",
    "__PIE__",           "_LIBCPP_VERSION",        "_GLIBCXX_USE_CXX11_ABI"};

// Clang takes these without a word, and does nothing.
static const char *const ignored[] = {"-fstack-check*", "-fbounds-check", "-specs*", "--specs*",
                                      NULL};

// What a probe by -dM has for a macro, or NULL. The caller frees it.
static char *macro_of(const CompileProbe *probe, const char *name) {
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
    char *own_value = macro_of(own, macro), *other_value = macro_of(other, macro);
    bool different = !text_equal(own_value, other_value);
    free(own_value);
    free(other_value);
    return different;
}

static void add_hardening(const CompileProbe *own, const CompileProbe *other, Strings *flags) {
    for (int i = 0; i < COUNT(hardenings); i++) {
        char *value = macro_of(own, hardenings[i].macro);
        if (text_equal(value, hardenings[i].value) && differs(own, other, hardenings[i].macro))
            strings_add(flags, hardenings[i].flag);
        free(value);
    }
    for (int i = 0; i < COUNT(unannounced); i++)
        if (strstr(buffer_text(&own->diagnostics), unannounced[i]))
            strings_add(flags, unannounced[i]);
}

static char *refusal_of(const ToolInvocation *task, const CompileProbe *other) {
    const char *compiler_kind = compiler_kind_name(task->plan->compiler_kind);
    const char *complaint = strstr(buffer_text(&other->diagnostics), "error: ");
    if (!other->succeeded && complaint)
        return text_format("%s would not compile it as asked: %.*s", compiler_kind,
                           (int)strcspn(complaint + strlen("error: "), "\n") % 300,
                           complaint + strlen("error: "));
    for (int i = 1; i < task->call->arguments.count; i++)
        if (text_among(task->call->arguments.items[i], ignored))
            return text_format("%s would ignore %.200s", compiler_kind,
                               task->call->arguments.items[i]);
    return other->succeeded ? NULL : text_format("%s does not take its flags", compiler_kind);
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
        *reason = refusal_of(task, &other);
        add_hardening(&own, &other, flags);
    }
    for (int i = 0; ran && !*reason && i < COUNT(of_the_abi); i++)
        if (differs(&own, &other, of_the_abi[i]))
            *reason = text_format("the two compilers differ in %s", of_the_abi[i]);
    probe_release(&own);
    probe_release(&other);
    strings_release(&strict);
    return ran;
}
