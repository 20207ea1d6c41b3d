// The `honecc` command. It runs once for every file of a build, so it links nothing heavy, and
// hands subcommands over to honecc-main.
#include "build/intercept.h"
#include "build/record.h"
#include "cli/commands.h"
#include "launcher/ccache.h"
#include "launcher/launch.h"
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

static int hand_over(char **argv) {
    char *program = path_of_part("honecc-main");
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

static int become(char **argv) {
    execvp(argv[0], argv);
    fprintf(stderr, "honecc: cannot run the compiler %s: %s\n", argv[0], strerror(errno));
    return refuse(argv[0]);
}

// A wrapper, before the compiler or under its name, is run as `exec` would run it. That switches
// ccache off, so a call that the recipe does not know is left to it.
static void catch_wrapped_compiler(char *const *call) {
    Error ignored;
    if (!getenv(LAUNCHER_VARIABLE) && launch_is_wanted(call))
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

int main(int argc, char **argv) {
    if (argc < 2 || text_among(argv[1], subcommands))
        return hand_over(argv);
    Tool tool = compiler_tool(argv[1]);
    const char *records = getenv(RECORD_VARIABLE);
    // A build that is being recorded also hands over its archiver and strip.
    if (!(records && tool != TOOL_NONE) && !command_is_compiler(argv + 1))
        return refuse(argv[1]);
    char **call = tool == TOOL_NONE ? command_behind_wrappers(argv + 1) : argv + 1;
    if (call && ccache_decline(call))
        return 0;
    if (tool == TOOL_NONE) {
        if (call)
            catch_wrapped_compiler(call);
        return become(argv + 1);
    }
    setenv(LAUNCHED_VARIABLE, "1", true);
    records = records ? getenv(RECORD_VARIABLE) : NULL;
    int status;
    Error error;
    if (records && !record_call(tool, argv + 1, records, &status, &error)) {
        fprintf(stderr, "honecc: %s\n", error.message);
        return EXIT_MACHINE;
    }
    if (records || (tool_is_tuned(tool) && launch_compiler(argv + 1, &status)))
        return end_with(status);
    return become(argv + 1);
}
