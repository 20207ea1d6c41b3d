#include "cli/requests.h"
#include "cli/results.h"
#include "cli/traced.h"
#include "launcher/layer.h"
#include "offload/trace/read.h"
#include "opencl/tune_application.h"
#include "opencl/tune_t1.h"
#include "project/project.h"
#include "recipe/folder.h"
#include "report/calls.h"
#include "report/format.h"
#include "report/kernels.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/path.h"
#include "util/progress.h"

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

static bool run_traced(Invocation *invocation, const char *folder, CallTrace *calls, Error *error) {
    Strings environment = {0};
    strings_adopt(&environment, text_format(CALLS_VARIABLE "=%s", folder));
    Outcome outcome = {0};
    bool done = layer_environment(NULL, &environment, error);
    if (done)
        done = traced_run(invocation, &environment, &outcome, error);
    strings_release(&environment);
    calls->seconds = outcome.wall;
    if (!done || !trace_read(folder, NULL, &calls->trace, error))
        return false;
    if (calls->trace.events)
        return true;
    error_set(error, ERROR_PROJECT,
              "the application makes no call to OpenCL that honecc can see: %s",
              invocation->passed.items[0]);
    return error_note(error,
                      "It needs a loader that knows layers: ocl-icd-libopencl1 2.3 or later.");
}

static bool trace_application(Invocation *invocation, Error *error) {
    char *folder = folder_make_temporary(error);
    if (!folder)
        return false;
    char *root = path_current();
    CallTrace calls = {0};
    bool done = run_traced(invocation, folder, &calls, error);
    if (done && settings_is_on(&invocation->settings, "json"))
        format_print(report_calls_json(&calls, root), 6, &invocation->output);
    else if (done)
        report_calls(&calls, root, &invocation->output);
    trace_release(&calls.trace);
    file_remove(folder);
    free(root);
    free(folder);
    return done;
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
        results_deliver(invocation, KIND_CL_TUNE, about,
                        report_cl_result_json(&result, project->root), problem ? NULL : recipe);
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
        return layer_exec(settings_get(&invocation->settings, "recipe"),
                          settings_is_on(&invocation->settings, "wait"), invocation->passed.items,
                          error);
    if (text_equal(action, "trace") && has_command)
        return trace_application(invocation, error);
    if (text_equal(action, "tune") && has_command)
        return tune(invocation, NULL, error);
    if (text_equal(action, "tune") && words->count == 2 && !invocation->passed.count &&
        may_be_problem_file(words->items[1]))
        return tune(invocation, words->items[1], error);
    error_set(error, ERROR_USAGE,
              "cl takes `tune -- APP ARGS`, `run -- APP ARGS`, `trace -- APP ARGS`, `tune "
              "SPEC.json` or `devices`");
    return error_note(error, "As in: honecc cl tune -- ./app input");
}

const Subcommand cl_command = {
    .name = "cl",
    .summary = "tune the OpenCL kernels of an unchanged application, and run it with them",
    .usage =
        "  honecc cl tune [OPTIONS] -- APP ARGS...\n  honecc cl run [--recipe DIR] [--wait] -- APP "
        "ARGS...\n"
        "  honecc cl trace [--json] -- APP ARGS...   where its time goes, and its wasted copies\n"
        "  honecc cl tune SPEC.json [OPTIONS]    a problem in the T1 format\n  honecc cl devices "
        "[--json]\n",
    .examples = "Examples:\n  honecc cl tune --ignore '^elapsed' -- ./app input\n  honecc cl run "
                "-- ./app input\n"
                "  honecc cl tune --device all --tolerance 1e-5 -- python3 script.py\n",
    .scope = FOR_CL,
    .takes_words = true,
    .run = run,
};
