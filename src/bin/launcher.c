// The `honecc` command. It runs once for every file of a build, so it links nothing heavy, and
// hands subcommands over to honecc-main.
#include "build/intercept.h"
#include "build/record.h"
#include "cli/commands.h"
#include "launcher/ccache.h"
#include "launcher/launch.h"
#include "launcher/layer.h"
#include "launcher/plain_flags.h"
#include "launcher/recognise.h"
#include "toolchain/compiler.h"
#include "util/cancel.h"
#include "util/path.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NAME_OF(name) #name,
static const char *const subcommands[] = {EACH_COMMAND(NAME_OF) "help", "-*", NULL};

static int exec_main(char **argv) {
    char *program = path_of_helper("honecc-main");
    execv(program, argv);
    fprintf(stderr,
            "honecc: cannot run %s: %s\n  Install honecc again; a copy of this one file is not "
            "enough.\n",
            program, strerror(errno));
    free(program);
    return EXIT_MACHINE;
}

static int refuse(const char *word) {
    fprintf(stderr, "honecc: unknown subcommand '%s'\n", word);
    for (int i = 0; subcommands[i + 1]; i++)
        if (text_distance(word, subcommands[i]) <= 2)
            fprintf(stderr, "  Did you mean `honecc %s`?\n", subcommands[i]);
    fputs("  To see the subcommands: honecc --help\n"
          "  Only a compiler is run this way. For a whole build: honecc exec -- BUILD...\n",
          stderr);
    return EXIT_USAGE;
}

static int exec_compiler(char **argv) {
    execvp(argv[0], argv);
    fprintf(stderr, "honecc: cannot run the compiler %s: %s\n", argv[0], strerror(errno));
    return refuse(argv[0]);
}

// A wrapper that stands before the compiler, or has its name, is run as `honecc exec` would run it.
// That switches ccache off, so calls that the recipe does not cover are not intercepted.
static void intercept_wrapped_compiler(char *const *command) {
    Error ignored;
    if (!getenv(LAUNCHER_VARIABLE) && launch_is_wanted(command))
        intercept_here(&ignored);
}

// A build tool tells an interrupted compiler from a failed one by how it ends.
static int end_with(int status) {
    if (cancel_signal()) {
        signal(cancel_signal(), SIG_DFL);
        raise(cancel_signal());
    }
    return status;
}

static int record(Tool tool, char **command, const char *records) {
    int status;
    Error error;
    if (!record_call(tool, command, records, &status, &error)) {
        fprintf(stderr, "honecc: %s\n", error.message);
        return EXIT_MACHINE;
    }
    return end_with(status);
}

static int run_tool(Tool tool, char **command) {
    setenv(LAUNCHED_VARIABLE, "1", true);
    const char *records = getenv(RECORD_VARIABLE);
    if (records)
        return record(tool, command, records);
    Strings exported = {0};
    if (tool_is_tuned(tool) && plain_flags_add(command, &exported))
        return exec_compiler(exported.items);
    int status;
    if (tool_is_tuned(tool) && launch_compiler(command, &status))
        return end_with(status);
    return exec_compiler(command);
}

// Takes `cl run [--recipe DIR] -- APP…`. If that cannot start, honecc-main tries again and says
// why.
static void try_layer(int argc, char **argv) {
    if (argc < 5 || !text_equal(argv[1], "cl") || !text_equal(argv[2], "run"))
        return;
    bool is_named = text_equal(argv[3], "--recipe");
    int dashes = is_named ? 5 : 3;
    if (dashes + 1 < argc && text_equal(argv[dashes], "--"))
        layer_exec(is_named ? argv[4] : NULL, false, argv + dashes + 1, &(Error){0});
}

int main(int argc, char **argv) {
    try_layer(argc, argv);
    if (argc < 2 || text_among(argv[1], subcommands))
        return exec_main(argv);
    Tool tool = compiler_tool(argv[1]);
    // A build that is being recorded also hands over its archiver and strip.
    bool is_recorded = tool != TOOL_NONE && getenv(RECORD_VARIABLE);
    if (!is_recorded && !command_is_compiler(argv + 1))
        return refuse(argv[1]);
    char **command = tool == TOOL_NONE ? command_behind_wrappers(argv + 1) : argv + 1;
    if (command && ccache_decline(command))
        return 0;
    if (tool != TOOL_NONE)
        return run_tool(tool, argv + 1);
    if (command)
        intercept_wrapped_compiler(command);
    return exec_compiler(argv + 1);
}
