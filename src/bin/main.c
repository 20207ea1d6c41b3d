// honecc-main: finds the subcommand, runs it, and turns its end into output and an exit status.
#include "cli/commands.h"
#include "toolchain/compiler.h"
#include "util/cancel.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define ADDRESS_OF(name) &name##_command,
static const Subcommand *const commands[] = {EACH_COMMAND(ADDRESS_OF)};

static void describe_all(Buffer *text) {
    buffer_add(text, "honecc finds a faster way to compile your program, checks it, and writes it "
                     "down as a recipe.\n\n"
                     "Usage:\n  honecc SUBCOMMAND [OPTIONS]\n"
                     "  honecc COMPILER ARGS...    compile under the recipe\n"
                     "  honecc --cmake-file        print the file that puts honecc into a CMake "
                     "build\n\nSubcommands:\n");
    for (int i = 0; i < COUNT(commands); i++)
        buffer_format(text, "  %-11s %s\n", commands[i]->name, commands[i]->summary);
    buffer_add(text, "\nExamples:\n"
                     "  honecc tune --build 'make -B CC=" CLANG "' --run './app input'\n"
                     "  make CC='honecc " CLANG "'\n"
                     "  honecc tune main.c util.c --flags '-O2 -lm' -- input.txt\n\n"
                     "For a subcommand's options: honecc SUBCOMMAND --help\n");
}

static void describe(const Subcommand *command, Buffer *text) {
    buffer_format(text, "honecc %s: %s\n\nUsage:\n%s\nOptions:\n", command->name, command->summary,
                  command->usage);
    settings_describe(command->scope, text);
    buffer_format(text, "\n%s", command->examples);
}

static const Subcommand *command_named(const char *name) {
    for (int i = 0; i < COUNT(commands); i++)
        if (text_equal(commands[i]->name, name))
            return commands[i];
    return NULL;
}

static bool is_help(const char *argument) {
    return text_equal(argument, "--help") || text_equal(argument, "-h");
}

// On --help, sets `*wants_help` and leaves the remaining arguments unread.
static bool read_arguments(const Subcommand *command, char **argv, Invocation *invocation,
                           bool *wants_help, Error *error) {
    bool passing = false;
    for (; *argv && !*wants_help; argv++) {
        if (passing || (command->takes_command && **argv != '-')) {
            passing = true;
            strings_add(&invocation->passed, *argv);
        } else if (text_equal(*argv, "--") && (command->takes_words || command->takes_command)) {
            passing = true;
        } else if (is_help(*argv)) {
            *wants_help = true;
        } else if (**argv == '-') {
            int taken = settings_take_option(&invocation->settings, command->scope, argv, error);
            if (!taken)
                return error_note(error, "To see the options: honecc %s --help", command->name);
            argv += taken - 1;
        } else if (command->takes_words) {
            strings_add(&invocation->words, *argv);
        } else {
            error_set(error, ERROR_USAGE, "%s does not take the argument '%s'", command->name,
                      *argv);
            return error_note(
                error, "A command with spaces needs quotes. To see the options: honecc %s --help",
                command->name);
        }
    }
    return true;
}

static void add_cmake_file(Buffer *text) {
    char *path = path_of_shared("launcher.cmake");
    buffer_format(text, "%s\n", path);
    free(path);
}

static bool dispatch(char **argv, Invocation *invocation, Error *error) {
    bool wants_help = text_equal(argv[0], "help") || is_help(argv[0]);
    const Subcommand *command = command_named(wants_help ? argv[1] : argv[0]);
    if (text_equal(argv[0], "--version")) {
        buffer_add(&invocation->output, "honecc " HONECC_VERSION "\n");
        return true;
    }
    if (text_equal(argv[0], "--cmake-file")) {
        add_cmake_file(&invocation->output);
        return true;
    }
    if (!command && (wants_help || !argv[0])) {
        describe_all(&invocation->output);
        invocation->status = wants_help ? 0 : EXIT_USAGE;
        return true;
    }
    if (!command) {
        error_set(error, ERROR_USAGE, "'%s' is not a subcommand; options come after one", argv[0]);
        return error_note(error, "To see the subcommands: honecc --help");
    }
    if (!read_arguments(command, argv + 1, invocation, &wants_help, error))
        return false;
    if (!wants_help)
        return command->run(invocation, error);
    describe(command, &invocation->output);
    return true;
}

static int status_of(const Error *error) {
    switch (error->kind) {
    case ERROR_PROJECT:
        return EXIT_UNUSABLE;
    case ERROR_USAGE:
        return EXIT_USAGE;
    case ERROR_INTERRUPTED:
        return EXIT_INTERRUPTED;
    default:
        return EXIT_MACHINE;
    }
}

// With SIGXFSZ caught, a limit on file size fails a write, as a full disk does. Children would
// inherit an ignored signal, but do not inherit a handler.
static void on_file_too_large(int number) {
    (void)number;
}

int main(int argc, char **argv) {
    signal(SIGXFSZ, on_file_too_large);
    signal(SIGCHLD, SIG_DFL);
    Invocation invocation = {.started = clock_now()};
    Error error;
    bool done = dispatch(argc > 0 ? argv + 1 : argv, &invocation, &error);
    progress_finish();
    if (done && (fputs(buffer_text(&invocation.output), stdout) < 0 || fflush(stdout) != 0))
        done = error_system(&error, "cannot print the result");
    if (!done)
        progress_note("%s", error.message);
    buffer_release(&invocation.output);
    strings_release(&invocation.words);
    strings_release(&invocation.passed);
    settings_release(&invocation.settings);
    return done ? invocation.status : status_of(&error);
}
