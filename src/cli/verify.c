#include "tune/verify.h"

#include "cli/ini.h"
#include "cli/requests.h"
#include "cli/results.h"
#include "report/json.h"
#include "report/text.h"
#include "toolchain/compiler.h"
#include "util/cancel.h"
#include "util/progress.h"

#include <math.h>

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

static bool verify(Invocation *invocation, Project *project, Request *request, Error *error) {
    progress_start(INFINITY);
    Result result = {0};
    bool done = verify_build(project, request, &result, error);
    if (done) {
        results_deliver(invocation, KIND_VERIFY, request_typed_build(request),
                        report_verification_json(request, &result), NULL);
        if (!settings_is_on(&invocation->settings, "json"))
            report_verification(request, &result, &invocation->output);
        if (result.verdict == VERDICT_LOSS || result.verdict == VERDICT_MISMATCH)
            invocation->status = EXIT_UNUSABLE;
    }
    result_release(&result);
    return done;
}

static bool run(Invocation *invocation, Error *error) {
    Settings *settings = &invocation->settings;
    cancel_catch_signals();
    if (!ini_merge_defaults(settings, error))
        return false;
    Request request = {0};
    Project project = {0};
    bool done = project_open(&project, error);
    if (done)
        done = merge_last_tuning(&project, settings, error);
    if (done)
        done = requests_request(settings, true, &request, error);
    if (done)
        done = verify(invocation, &project, &request, error);
    project_close(&project);
    request_release(&request);
    return done;
}

const Subcommand verify_command = {
    .name = "verify",
    .summary = "build with and without the recipe, and see whether it still holds",
    .usage = "  honecc verify [OPTIONS]\n",
    .examples =
        "It takes the options of tune: from here, from " INI_FILE
        ", or from the last tuning in this\n"
        "folder. It exits with 1 if the recipe slows the program or changes what it does.\n\n"
        "Examples:\n"
        "  honecc verify\n"
        "  honecc verify --build 'make -B CC=" CLANG "' --run './app other-input' --json\n",
    .scope = FOR_TUNE,
    .run = run,
};
