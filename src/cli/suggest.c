#include "tune/suggest.h"

#include "cli/commands.h"
#include "cli/ini.h"
#include "cli/requests.h"
#include "report/json.h"
#include "report/text.h"
#include "toolchain/compiler.h"
#include "util/cancel.h"
#include "util/progress.h"

#include <math.h>

// For a bare `verify`, which may take its workload from the tuning before.
static bool remember(const Project *project, const Settings *settings, Error *error) {
    Settings all = {0}, last = {0};
    strings_add_all(&all.pairs, &settings->pairs);
    bool done = store_get_list(project->store, LAST_TUNING, &last.pairs, error);
    if (!settings_get(&all, "recipe"))
        settings_add(&all, "recipe", RECIPE_FOLDER);
    if (text_equal(settings_get(&all, "build"), settings_get(&last, "build")) &&
        settings_get(&all, "build"))
        settings_merge_defaults(&all, &last);
    done = done && store_put_list(project->store, LAST_TUNING, &all.pairs, error);
    settings_release(&all);
    settings_release(&last);
    return done;
}

static bool run(Invocation *invocation, Error *error) {
    Settings *settings = &invocation->settings;
    Request request = {0};
    Project project = {0};
    Suggestion suggestion = {0};
    cancel_catch_signals();
    settings_add_files(settings, &invocation->words, &invocation->passed);
    bool done = ini_merge_defaults(settings, error) &&
                requests_request(settings, false, &request, error) && project_open(&project, error);
    if (done) {
        progress_start(INFINITY);
        done = suggest_build(&project, &request, &suggestion, error) &&
               (!suggestion.decisions || remember(&project, settings, error));
    }
    if (done)
        (settings_is_on(settings, "json") ? report_suggestion_json : report_suggestion)(
            &request, &suggestion, &invocation->output);
    exclusions_release(&suggestion.exclusions);
    project_close(&project);
    request_release(&request);
    return done;
}

const Subcommand suggest_command = {
    .name = "suggest",
    .summary = "write a recipe from the models alone, with nothing run",
    .usage = "  honecc suggest --build CMD [--goal size] [OPTIONS]\n"
             "  honecc suggest FILE... [--flags TEXT] [-o PROGRAM] [--goal size] [OPTIONS]\n",
    .examples =
        "It takes the options of tune, and runs your build but never your program. The recipe is\n"
        "marked unchecked until `honecc verify` passes.\n\n"
        "Examples:\n"
        "  honecc suggest --build 'make -B CC=" CLANG "' --goal size\n"
        "  honecc verify --run './app input'\n",
    .scope = FOR_TUNE,
    .takes_words = true,
    .run = run,
};
