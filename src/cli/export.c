#include "report/export.h"

#include "cli/project_command.h"
#include "util/path.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>

static char *folder_of(const Settings *settings) {
    char *current = path_current();
    char *folder = path_resolve(current, settings_get(settings, "out"));
    free(current);
    return folder;
}

static bool run_export(Invocation *invocation, Project *project, Request *request, Error *error) {
    const Settings *settings = &invocation->settings;
    progress_start(INFINITY);
    char *folder = folder_of(settings);
    Export export = {0};
    bool done = export_build(project, request, folder, &export, error);
    if (done && settings_is_on(settings, "json"))
        report_export_json(request, &export, &invocation->output);
    else if (done)
        report_export(request, &export, settings_get(settings, "out"), &invocation->output);
    if (done && !verdict_is_good(export.plain.verdict))
        invocation->status = EXIT_UNUSABLE;
    export_release(&export);
    free(folder);
    return done;
}

static bool run(Invocation *invocation, Error *error) {
    static const ProjectCommand command = {
        .needs_workload = true, .follows_tuning = true, .run = run_export};
    const char *folder = settings_get(&invocation->settings, "out");
    if (!folder || !*folder) {
        error_set(error, ERROR_USAGE, "export needs a folder for its files");
        return error_note(error, "For example: honecc export -o honecc-export");
    }
    return export_check_folder(folder, error) && project_command_run(&command, invocation, error);
}

const Subcommand export_command = {
    .name = "export",
    .summary = "write the recipe as plain flags for make, CMake and Meson, and measure them",
    .usage = "  honecc export -o DIR [OPTIONS]\n",
    .examples = "A build with these files needs no honecc. They hold the part of the recipe that "
                "flags can\n"
                "say, with a profile. The other options are as for verify.\n\n"
                "Examples:\n"
                "  honecc export -o honecc-export\n"
                "  MAKEFILES=honecc-export/honecc.mk make\n",
    .scope = FOR_TUNE | FOR_EXPORT,
    .run = run,
};
