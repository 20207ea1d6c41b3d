#include "tune/tune.h"

#include "cli/ini.h"
#include "cli/requests.h"
#include "cli/results.h"
#include "report/json.h"
#include "report/text.h"
#include "toolchain/compiler.h"
#include "util/cancel.h"
#include "util/progress.h"

static bool run(Invocation *invocation, Error *error) {
    Settings *settings = &invocation->settings;
    Request request = {0};
    Project project = {0};
    Result result = {0};
    cancel_catch_signals();
    settings_add_files(settings, &invocation->words, &invocation->passed);
    bool done = ini_merge_defaults(settings, error) &&
                requests_request(settings, true, &request, error) &&
                request_settle(&request, error) && project_open(&project, error);
    if (done) {
        progress_start(invocation->started + request.budget);
        done = tune_build(&project, &request, invocation->started, &result, error) &&
               store_put_list(project.store, LAST_TUNING, &settings->pairs, error);
    }
    if (done)
        results_deliver(invocation, KIND_TUNE, request_typed_build(&request),
                        report_tuning_json(&request, &result), request.recipe);
    if (done && !settings_is_on(settings, "json"))
        report_tuning(&request, &result, &invocation->output);
    result_release(&result);
    project_close(&project);
    request_release(&request);
    return done;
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
