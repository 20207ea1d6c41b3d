// The opening that the subcommands with the options of `tune` share: honecc.ini, the request and
// the project.
#pragma once

#include "cli/commands.h"
#include "project/project.h"

typedef struct {
    bool needs_workload; // see requests_request

    // The command works on the recipe that is there, and without a build and a workload of its own
    // takes those of the last tuning.
    bool follows_tuning;

    // Completes and checks the request before the project is opened. May be NULL.
    bool (*prepare)(Request *request, Error *error);
    bool (*run)(Invocation *invocation, Project *project, Request *request, Error *error);
} ProjectCommand;

bool project_command_run(const ProjectCommand *command, Invocation *invocation, Error *error);
