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
    if (found)
        (settings_is_on(&invocation->settings, "json") ? report_devices_json : report_devices)(
            &devices, &invocation->output);
    devices_release(&devices);
    return found;
}

// NULL if the user has switched it off.
static char *find_recipe(const Settings *settings) {
    const char *named = settings_get(settings, "recipe"), *variable = getenv(RECIPE_VARIABLE);
    named = named ? named : variable && *variable ? variable : NULL;
    char *here = path_current(), *folder = named ? NULL : recipe_search_for(here, KERNELS_FILE);
    if (!folder && !text_equal(named, "off"))
        folder = path_resolve(here, named ? named : RECIPE_FOLDER);
    free(here);
    return folder;
}

// The layer says so if it cannot use the recipe, and the application runs all the same.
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

static bool tune(Invocation *invocation, const char *problem, Error *error) {
    const Settings *settings = &invocation->settings;
    const char *named = settings_get(settings, "recipe");
    ClOptions cl_options = {.device = settings_get(settings, "device"),
                            .results = settings_get(settings, "out"),
                            .started = invocation->started};
    Project project = {0};
    ClResult result = {0};
    Buffer command = {0};
    for (int i = 0; i < invocation->passed.count; i++)
        buffer_add_word(&command, invocation->passed.items[i]);
    strings_adopt(&cl_options.workloads.commands, buffer_take(&command));
    cancel_catch_signals();
    bool done = requests_cl_options(settings, &cl_options, error) && project_open(&project, error);
    char *recipe = done ? path_resolve(project.root, named ? named : RECIPE_FOLDER) : NULL;
    if (done) {
        cl_options.recipe = recipe;
        cl_options.root = project.root;
        cl_options.scratch = project.scratch;
        cl_options.search.store = project.store;
        progress_start(invocation->started + cl_options.budget);
        done = problem ? t1_tune(&cl_options, problem, &result, error)
                       : application_tune(&cl_options, &result, error);
    }
    if (done)
        results_deliver(invocation, KIND_CL_TUNE,
                        problem ? problem : cl_options.workloads.commands.items[0],
                        report_cl_result_json(&result), problem ? NULL : recipe);
    if (done && !settings_is_on(settings, "json"))
        report_cl_result(&cl_options, &result, &invocation->output);
    cl_result_release(&result);
    project_close(&project);
    workloads_release(&cl_options.workloads);
    free(recipe);
    return done;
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
        (access(words->items[1], X_OK) != 0 || strcasestr(words->items[1], ".json")))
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
