#include "cli/output.h"
#include "cli/requests.h"
#include "cli/results.h"
#include "cli/traced.h"
#include "offload/analysis/lint.h"
#include "offload/trace/read.h"
#include "report/offload.h"
#include "toolchain/compiler.h"
#include "util/cancel.h"
#include "util/path.h"
#include "util/progress.h"

#include <stdlib.h>

static bool run_traced(Invocation *invocation, const char *folder, Error *error) {
    Strings environment = {0};
    bool done = trace_environment(folder, &environment, error);
    if (done)
        done = traced_run(invocation, &environment, &(Outcome){0}, error);
    strings_release(&environment);
    return done;
}

static bool collect_trace(Invocation *invocation, const char *folder, Trace *trace, Error *error) {
    const char *timeline = settings_get(&invocation->settings, "timeline");
    if (!output_check(&invocation->settings, "timeline", error))
        return false;
    if (!run_traced(invocation, folder, error))
        return false;
    if (!trace_read(folder, timeline, trace, error))
        return false;
    if (!trace_check(trace, invocation->passed.items[0], error))
        return false;
    if (!lint_trace_sources(trace, error))
        return false;
    if (timeline && trace->events > MOST_TIMELINE_EVENTS)
        progress_warn("the timeline has only the first %d events; the sums have all",
                      MOST_TIMELINE_EVENTS);
    return true;
}

static bool trace_program(Invocation *invocation, Error *error) {
    char *folder = folder_make_temporary(error);
    if (!folder)
        return false;
    char *root = path_current();
    Trace trace = {0};
    bool done = collect_trace(invocation, folder, &trace, error);
    if (done) {
        results_deliver(invocation, KIND_OMP_TRACE, invocation->passed.items[0],
                        report_trace_json(&trace, root), NULL);
        if (!settings_is_on(&invocation->settings, "json"))
            report_trace(&trace, root, &invocation->output);
    }
    file_remove(folder);
    trace_release(&trace);
    free(folder);
    free(root);
    return done;
}

static bool make_patch(Invocation *invocation, Project *project, const Request *request, bool tunes,
                       Error *error) {
    PatchOptions options = {.project = project,
                            .request = request,
                            .deadline = invocation->started + request->budget,
                            .applies = settings_is_on(&invocation->settings, "apply")};
    progress_start(options.deadline);
    Patch patch = {0};
    bool done = tunes ? patch_tune(&options, &patch, error) : patch_fix(&options, &patch, error);
    if (done) {
        results_deliver(invocation, tunes ? KIND_OMP_TUNE : KIND_OMP_FIX, request->build,
                        report_patch_json(&patch, tunes, project->root), NULL);
        if (!settings_is_on(&invocation->settings, "json"))
            report_patch(&patch, tunes, project->root, &invocation->output);
    }
    patch_release(&patch);
    return done;
}

static bool patch_project(Invocation *invocation, bool tunes, Error *error) {
    Request request = {0};
    Project project = {0};
    bool done = requests_offload(&invocation->settings, &request, error);
    if (done)
        done = project_open(&project, error);
    if (done)
        done = make_patch(invocation, &project, &request, tunes, error);
    project_close(&project);
    request_release(&request);
    return done;
}

static bool run(Invocation *invocation, Error *error) {
    const Settings *settings = &invocation->settings;
    const char *action = invocation->words.count == 1 ? invocation->words.items[0] : "";
    bool builds = settings_get(settings, "build") && settings_get(settings, "run") &&
                  !invocation->passed.count && !settings_get(settings, "timeline");
    cancel_catch_signals();
    if (text_equal(action, "trace") && invocation->passed.count && !settings_get(settings, "build"))
        return trace_program(invocation, error);
    if (builds && (text_equal(action, "fix") || text_equal(action, "tune")))
        return patch_project(invocation, text_equal(action, "tune"), error);
    error_set(error, ERROR_USAGE,
              "omp takes `trace -- APP ARGS`, or `fix` or `tune` with --build CMD and --run CMD");
    return error_note(error, "As in: honecc omp fix --build 'make -B' --run './app input'");
}

const Subcommand omp_command = {
    .name = "omp",
    .summary = "find and fix wasted copies in OpenMP offload, and tune its kernels",
    .usage = "  honecc omp trace [--timeline FILE] [--json] -- APP ARGS...\n"
             "  honecc omp fix --build CMD --run CMD [--apply] [OPTIONS]\n"
             "  honecc omp tune --build CMD --run CMD [--apply] [OPTIONS]\n",
    .examples =
        "Examples:\n  " CLANG " -g -O2 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu app.c -o app\n"
        "  honecc omp trace --timeline trace.json -- ./app input\n"
        "  honecc omp fix --build 'make -B' --run './app input' --ignore '^elapsed' >fix.patch\n",
    .scope = FOR_OMP,
    .takes_words = true,
    .run = run,
};
