#include "tune/refresh.h"

#include "cli/project_command.h"
#include "cli/results.h"
#include "report/text.h"
#include "util/progress.h"

#include <math.h>

static bool refresh(Invocation *invocation, Project *project, Request *request, Error *error) {
    progress_start(INFINITY);
    Result result = {0};
    bool done = refresh_build(project, request, &result, error);
    if (done)
        results_deliver_verification(invocation, request, &result, report_refresh);
    result_release(&result);
    return done;
}

static bool run(Invocation *invocation, Error *error) {
    static const ProjectCommand command = {
        .needs_workload = true, .follows_tuning = true, .run = refresh};
    return project_command_run(&command, invocation, error);
}

const Subcommand refresh_command = {
    .name = "refresh",
    .summary = "take a new profile and confirm the recipe's decisions, with no search",
    .usage = "  honecc refresh [OPTIONS]\n",
    .examples =
        "It is for after edits, new flags or a new compiler, and takes the time of a few builds.\n"
        "Its options are as for verify. The recipe is replaced only if the new one gains.\n\n"
        "Examples:\n"
        "  honecc refresh\n"
        "  honecc refresh --build 'make -B CC=gcc-14' --run './app input'\n",
    .scope = FOR_TUNE,
    .run = run,
};
