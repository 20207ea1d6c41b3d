#include "tune/verify.h"

#include "cli/project_command.h"
#include "cli/results.h"
#include "report/text.h"
#include "toolchain/compiler.h"
#include "util/progress.h"

#include <math.h>

static bool verify(Invocation *invocation, Project *project, Request *request, Error *error) {
    progress_start(INFINITY);
    Result result = {0};
    bool done = verify_build(project, request, &result, error);
    if (done)
        results_deliver_verification(invocation, request, &result, report_verification);
    result_release(&result);
    return done;
}

static bool run(Invocation *invocation, Error *error) {
    static const ProjectCommand command = {
        .needs_workload = true, .follows_tuning = true, .run = verify};
    return project_command_run(&command, invocation, error);
}

const Subcommand verify_command = {
    .name = "verify",
    .summary = "build with and without the recipe, and see whether it still holds",
    .usage = "  honecc verify [OPTIONS]\n",
    .examples =
        "It takes the options of tune: from here, from " INI_FILE
        ", or from the last tuning in this\n"
        "folder. It exits with 1 if the recipe slows the program or changes what it does.\n\n"
        "Examples:\n"
        "  honecc verify\n"
        "  honecc verify --build 'make -B CC=" CLANG "' --run './app other-input' --json\n",
    .scope = FOR_TUNE,
    .run = run,
};
