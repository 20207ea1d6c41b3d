#include "cli/project_command.h"

#include "cli/ini.h"
#include "cli/requests.h"
#include "util/cancel.h"

static bool merge_last_tuning(const Project *project, Settings *settings, Error *error) {
    Settings last = {0};
    bool loaded = true;
    if (!requests_are_complete(settings))
        loaded = store_get_list(project->store, LAST_TUNING, &last.pairs, error);
    // The last tuning's --json is not inherited.
    if (!settings_get(settings, "json"))
        settings_add(settings, "json", "no");
    settings_merge_defaults(settings, &last);
    settings_release(&last);
    return loaded;
}

// Wrong options are reported before anything is written into the user's folder, unless the options
// themselves must come from there.
static bool open_both(const ProjectCommand *command, Settings *settings, Project *project,
                      Request *request, Error *error) {
    if (command->follows_tuning) {
        if (!project_open(project, error) || !merge_last_tuning(project, settings, error))
            return false;
    }
    if (!requests_request(settings, command->needs_workload, request, error))
        return false;
    if (command->prepare && !command->prepare(request, error))
        return false;
    return command->follows_tuning || project_open(project, error);
}

bool project_command_run(const ProjectCommand *command, Invocation *invocation, Error *error) {
    Settings *settings = &invocation->settings;
    cancel_catch_signals();
    settings_add_files(settings, &invocation->words, &invocation->passed);
    if (!ini_merge_defaults(settings, error))
        return false;
    Request request = {0};
    Project project = {0};
    bool done = open_both(command, settings, &project, &request, error);
    if (done)
        done = command->run(invocation, &project, &request, error);
    project_close(&project);
    request_release(&request);
    return done;
}
