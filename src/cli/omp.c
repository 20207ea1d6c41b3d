#include "cli/output.h"
#include "cli/requests.h"
#include "cli/results.h"
#include "offload/analysis/lint.h"
#include "offload/trace/read.h"
#include "report/offload.h"
#include "toolchain/compiler.h"
#include "util/cancel.h"
#include "util/path.h"
#include "util/progress.h"

#include <stdlib.h>
#include <unistd.h>

static bool run_traced(const Invocation *invocation, const char *folder, Outcome *outcome,
                       Error *error) {
    Strings environment = {0};
    char *const *command = invocation->passed.items, *program = path_find_program(command[0]);
    Job job = {command, .environment = &environment,
               .output = settings_is_on(&invocation->settings, "json") ? STDERR_FILENO : 0,
               .attached = true};
    bool done =
        (program ||
         error_set(error, ERROR_USAGE,
                   "cannot run %s: there is no such program; one in this folder needs ./ before it",
                   command[0])) &&
        trace_environment(folder, &environment, error) && process_run(&job, outcome, error);
    strings_release(&environment);
    free(program);
    return done;
}

static bool trace_program(Invocation *invocation, Error *error) {
    const char *timeline = settings_get(&invocation->settings, "timeline");
    char *folder = folder_make_temporary(error), *root = path_current();
    Trace trace = {0};
    Outcome outcome = {0};
    bool done = folder && output_check(&invocation->settings, "timeline", error) &&
                run_traced(invocation, folder, &outcome, error) &&
                trace_read(folder, timeline, &trace, error);
    if (done && outcome.status != 0) {
        progress_warn("the program ended with status %d", outcome.status);
        invocation->status = EXIT_UNUSABLE;
    }
    done = done && trace_check(&trace, invocation->passed.items[0], error) &&
           lint_trace_sources(&trace, error);
    if (done && timeline && trace.events > MOST_TIMELINE_EVENTS)
        progress_warn("the timeline has only the first %d events; the sums have all",
                      MOST_TIMELINE_EVENTS);
    if (done)
        results_deliver(invocation, KIND_OMP_TRACE, invocation->passed.items[0],
                        report_trace_json(&trace, root), NULL);
    if (done && !settings_is_on(&invocation->settings, "json"))
        report_trace(&trace, root, &invocation->output);
    if (folder)
        file_remove(folder);
    trace_release(&trace);
    free(folder);
    free(root);
    return done;
}

static bool patch_project(Invocation *invocation, bool tunes, Error *error) {
    const Settings *settings = &invocation->settings;
    Request request = {0};
    Project project = {0};
    Patch patch = {0};
    bool done = requests_offload(settings, &request, error) && project_open(&project, error);
    PatchOptions patch_options = {&project, &request, invocation->started + request.budget,
                                  settings_is_on(settings, "apply")};
    if (done) {
        progress_start(patch_options.deadline);
        done = (tunes ? patch_tune : patch_fix)(&patch_options, &patch, error);
    }
    if (done)
        results_deliver(invocation, tunes ? KIND_OMP_TUNE : KIND_OMP_FIX, request.build,
                        report_patch_json(&patch, tunes, project.root), NULL);
    if (done && !settings_is_on(settings, "json"))
        report_patch(&patch, tunes, project.root, &invocation->output);
    patch_release(&patch);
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
        return patch_project(invocation, *action == 't', error);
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
