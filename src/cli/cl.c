#include "cli/requests.h"
#include "cli/results.h"
#include "launcher/launch.h"
#include "opencl/application.h"
#include "opencl/tune_application.h"
#include "opencl/tune_t1.h"
#include "project/project.h"
#include "recipe/folder.h"
#include "report/kernels.h"
#include "util/cancel.h"
#include "util/path.h"
#include "util/progress.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool list_devices(Invocation *invocation, Error *error) {
    Devices devices;
    bool found = devices_find(&devices, error);
    if (found && settings_is_on(&invocation->settings, "json"))
        report_devices_json(&devices, &invocation->output);
    else if (found)
        report_devices(&devices, &invocation->output);
    devices_release(&devices);
    return found;
}

// Returns the recipe's folder, or NULL if the user has switched the recipe off.
static char *find_recipe(const Settings *settings) {
    const char *named = settings_get(settings, "recipe");
    const char *variable = getenv(RECIPE_VARIABLE);
    if (!named && variable && *variable)
        named = variable;
    if (text_equal(named, "off"))
        return NULL;
    char *here = path_current();
    char *folder = named ? path_resolve(here, named) : recipe_search_for(here, KERNELS_FILE);
    if (!folder)
        folder = path_resolve(here, RECIPE_FOLDER);
    free(here);
    return folder;
}

// Returns only on failure. If the layer cannot use the recipe, it warns and lets the application
// run.
static bool run_application(Invocation *invocation, Error *error) {
    char *const *command = invocation->passed.items;
    char *folder = find_recipe(&invocation->settings);
    Strings environment = {0};
    if (!folder || application_environment(folder, &environment, error)) {
        for (int i = 0; i < environment.count; i++)
            putenv(environment.items[i]);
        execvp(command[0], command);
        error_set(error, ERROR_USAGE, "cannot run %s: %s", command[0], strerror(errno));
    }
    for (int i = 0; i < environment.count; i++) {
        char *name = text_slice(environment.items[i], strcspn(environment.items[i], "="));
        unsetenv(name);
        free(name);
    }
    strings_release(&environment);
    free(folder);
    return false;
}

// `problem` is a T1 file, or NULL to tune the application in `options`.
static bool tune_in_project(Invocation *invocation, const Project *project, ClOptions *options,
                            const char *problem, Error *error) {
    const char *named = settings_get(&invocation->settings, "recipe");
    char *recipe = path_resolve(project->root, named ? named : RECIPE_FOLDER);
    options->recipe = recipe;
    options->root = project->root;
    options->scratch = project->scratch;
    options->search.store = project->store;
    progress_start(invocation->started + options->budget);
    ClResult result = {0};
    bool done = problem ? t1_tune(options, problem, &result, error)
                        : application_tune(options, &result, error);
    if (done) {
        const char *about = problem ? problem : options->workloads.commands.items[0];
        results_deliver(invocation, KIND_CL_TUNE, about, report_cl_result_json(&result),
                        problem ? NULL : recipe);
        if (!settings_is_on(&invocation->settings, "json"))
            report_cl_result(options, &result, &invocation->output);
    }
    cl_result_release(&result);
    free(recipe);
    return done;
}

static bool tune(Invocation *invocation, const char *problem, Error *error) {
    const Settings *settings = &invocation->settings;
    ClOptions options = {.device = settings_get(settings, "device"),
                         .results = settings_get(settings, "out"),
                         .started = invocation->started};
    Buffer command = {0};
    for (int i = 0; i < invocation->passed.count; i++)
        buffer_add_word(&command, invocation->passed.items[i]);
    strings_adopt(&options.workloads.commands, buffer_take(&command));
    cancel_catch_signals();
    Project project = {0};
    bool done = requests_cl_options(settings, &options, error);
    if (done)
        done = project_open(&project, error);
    if (done)
        done = tune_in_project(invocation, &project, &options, problem, error);
    project_close(&project);
    workloads_release(&options.workloads);
    return done;
}

// An executable is more likely an application whose -- was forgotten.
static bool may_be_problem_file(const char *path) {
    return access(path, X_OK) != 0 || strcasestr(path, ".json");
}

static bool run(Invocation *invocation, Error *error) {
    const Strings *words = &invocation->words;
    const char *action = words->count ? words->items[0] : "";
    bool has_command = invocation->passed.count && words->count == 1;
    if (text_equal(action, "devices") && words->count == 1 && !has_command)
        return list_devices(invocation, error);
    if (text_equal(action, "run") && has_command)
        return run_application(invocation, error);
    if (text_equal(action, "tune") && has_command)
        return tune(invocation, NULL, error);
    if (text_equal(action, "tune") && words->count == 2 && !invocation->passed.count &&
        may_be_problem_file(words->items[1]))
        return tune(invocation, words->items[1], error);
    error_set(error, ERROR_USAGE,
              "cl takes `tune -- APP ARGS`, `run -- APP ARGS`, `tune SPEC.json` or `devices`");
    return error_note(error, "As in: honecc cl tune -- ./app input");
}

const Subcommand cl_command = {
    .name = "cl",
    .summary = "tune the OpenCL kernels of an unchanged application, and run it with them",
    .usage =
        "  honecc cl tune [OPTIONS] -- APP ARGS...\n  honecc cl run [--recipe DIR] -- APP ARGS...\n"
        "  honecc cl tune SPEC.json [OPTIONS]    a problem in the T1 format\n  honecc cl devices "
        "[--json]\n",
    .examples = "Examples:\n  honecc cl tune --ignore '^elapsed' -- ./app input\n  honecc cl run "
                "-- ./app input\n"
                "  honecc cl tune --device all --tolerance 1e-5 -- python3 script.py\n",
    .scope = FOR_CL,
    .takes_words = true,
    .run = run,
};
