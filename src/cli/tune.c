#include "tune/tune.h"

#include "cli/project_command.h"
#include "cli/results.h"
#include "report/json.h"
#include "report/text.h"
#include "toolchain/compiler.h"
#include "util/progress.h"

static bool tune(Invocation *invocation, Project *project, Request *request, Error *error) {
    const Settings *settings = &invocation->settings;
    progress_start(invocation->started + request->budget);
    Result result = {0};
    bool done = tune_build(project, request, invocation->started, &result, error);
    if (done)
        done = store_put_list(project->store, LAST_TUNING, &settings->pairs, error);
    if (done) {
        results_deliver(invocation, KIND_TUNE, request_typed_build(request),
                        report_tuning_json(request, &result), request->recipe);
        if (!settings_is_on(settings, "json"))
            report_tuning(request, &result, &invocation->output);
    }
    result_release(&result);
    return done;
}

static bool run(Invocation *invocation, Error *error) {
    static const ProjectCommand command = {
        .needs_workload = true, .prepare = request_complete, .run = tune};
    return project_command_run(&command, invocation, error);
}

const Subcommand tune_command = {
    .name = "tune",
    .summary = "search for a faster or smaller build, and write its recipe",
    .usage = "  honecc tune --build CMD --run CMD [OPTIONS]\n"
             "  honecc tune FILE... [--flags TEXT] [-o PROGRAM] [OPTIONS] [-- ARGS...]\n",
    .examples =
        "A CMD is a shell command. Every option can stand in " INI_FILE ", under [tune].\n"
        "Ctrl-C keeps the work, and the same command goes on from there.\n\n"
        "Examples:\n"
        "  honecc tune --build 'make -B CC=" CLANG "' --run './app input' --check 'make test'\n"
        "  honecc tune --build 'cmake --build build --clean-first' --run build/app --budget 10m\n"
        "  honecc tune --build 'make -B' --goal size --artifact firmware.elf --limit 'ram<=20K'\n"
        "  honecc tune main.c util.c --flags '-O2 -lm' -o app -- input.txt\n",
    .scope = FOR_TUNE,
    .takes_words = true,
    .run = run,
};
