#include "toolchain/invocation.h"

#include "process/process.h"
#include "toolchain/response_file.h"

#include <string.h>

static const char *const *const recording_flags =
    LIST("-grecord-command-line", "-grecord-gcc-switches", "-frecord-command-line",
         "-frecord-gcc-switches");

bool invocation_read(char *const *argv, CompilerCommand *call) {
    Strings arguments = {0};
    bool expanded = response_expand(argv, &arguments);
    *call = (CompilerCommand){0};
    if (expanded)
        call_read(&arguments, call);
    strings_release(&arguments);
    return expanded;
}

// The driver prints the commands that it would run, quoted as in a response file.
static bool ask_driver(char *const *argv, Strings *words) {
    Strings command = {0};
    for (char *const *at = argv; *at; at++)
        strings_add(&command, *at);
    strings_add(&command, "-###");
    Buffer printed = {0};
    Outcome outcome;
    Error ignored;
    bool asked = process_capture(&(Job){.argv = command.items}, &outcome, &printed, &ignored) &&
                 outcome.status == 0;
    const char *first = strstr(buffer_text(&printed), "\n \"");
    if (first)
        response_split(first, words);
    buffer_release(&printed);
    strings_release(&command);
    return asked;
}

// The driver would record the -### too.
static void add_record(const Strings *words, const char *option, Strings *arguments) {
    int at = strings_find(words, option);
    if (at < 0 || at + 1 == words->count || !words->items)
        return;
    const char *text = words->items[at + 1];
    const char *flag = strstr(text, " -###");
    strings_add_each(arguments, "-Xclang", option, "-Xclang", NULL);
    strings_adopt(arguments,
                  flag ? text_format("%.*s%s", (int)(flag - text), text, flag + strlen(" -###"))
                       : text_copy(text));
}

void invocation_pin_record(char *const *argv, CompilerCommand *call) {
    if (call->compiler_kind != COMPILER_CLANG || call->obstacle || !call->source_count ||
        !call_has_option(call, recording_flags))
        return;
    Strings words = {0}, arguments = {0};
    if (ask_driver(argv, &words)) {
        for (int i = 0; i < call->arguments.count; i++)
            if (!text_among(call->arguments.items[i], recording_flags))
                strings_add(&arguments, call->arguments.items[i]);
        for (const char *const *option = LIST(RECORDING_OPTIONS); *option; option++)
            add_record(&words, *option, &arguments);
        call_release(call);
        call_read(&arguments, call);
    }
    strings_release(&words);
}
