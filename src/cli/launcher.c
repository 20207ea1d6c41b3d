// The `honecc` command. It runs once for every file of a build, so it links nothing heavy, and
// hands subcommands over to honecc-main.
#include "base/path.h"
#include "base/stop.h"
#include "build/intercept.h"
#include "build/record.h"
#include "cli/commands.h"
#include "compile/compiler.h"
#include "compile/launch.h"
#include "recipe/recipe.h"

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

static int become(char **argv) {
    execvp(argv[0], argv);
    fprintf(stderr, "honecc: '%s' is no subcommand, and cannot be run as a compiler: %s\n", argv[0],
            strerror(errno));
    for (int i = 0; subcommands[i + 1]; i++)
        if (text_distance(argv[0], subcommands[i]) <= 2)
            fprintf(stderr, "  Did you mean `honecc %s`?\n", subcommands[i]);
    fputs("  To see the subcommands: honecc --help\n", stderr);
    return EXIT_USAGE;
}

// A wrapper such as ccache, before the compiler or under its name, is run as `exec` would run it.
static void catch_wrapped_compiler(char *const *argv) {
    static const char *const drivers[] = {"cc", "c++", NULL};
    bool wraps = tool_is_tuned(tool_named(argv[0])) || text_among(path_base(argv[0]), drivers) ||
                 (argv[1] && (tool_is_tuned(tool_named(argv[1])) || text_among(argv[1], drivers)));
    if (!wraps || getenv(LAUNCHER_VARIABLE))
        return;
    const char *named = getenv(RECIPE_VARIABLE);
    char *here = path_current(), *nearest = recipe_search(here);
    Error ignored;
    if (named && *named ? !text_equal(named, "off") : nearest != NULL)
        intercept_here(&ignored);
    free(nearest);
    free(here);
}

// A build tool tells an interrupted compiler from a failed one by how it ends.
static int end_with(int status) {
    if (stop_signal()) {
        signal(stop_signal(), SIG_DFL);
        raise(stop_signal());
    }
    return status;
}

int main(int argc, char **argv) {
    if (argc < 2 || text_among(argv[1], subcommands))
        return hand_over(argv);
    Tool tool = compiler_tool(argv[1]);
    if (tool == TOOL_NONE) {
        catch_wrapped_compiler(argv + 1);
        return become(argv + 1);
    }
    setenv(LAUNCHED_VARIABLE, "1", true);
    const char *records = getenv(RECORD_VARIABLE);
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
