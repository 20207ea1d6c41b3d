#include "tune/suggest.h"

#include "cli/project_command.h"
#include "report/json.h"
#include "report/text.h"
#include "toolchain/compiler.h"
#include "util/progress.h"

#include <math.h>

// Saves the settings for a `verify` without options. If the last tuning was of the same build, its
// other options, such as the workload, are kept.
static bool save_settings(const Project *project, const Settings *settings, Error *error) {
    Settings all = {0}, last = {0};
    strings_add_all(&all.pairs, &settings->pairs);
    bool done = store_get_list(project->store, LAST_TUNING, &last.pairs, error);
    if (!settings_get(&all, "recipe"))
        settings_add(&all, "recipe", RECIPE_FOLDER);
    const char *build = settings_get(&all, "build");
    if (build && text_equal(build, settings_get(&last, "build")))
        settings_merge_defaults(&all, &last);
    if (done)
        done = store_put_list(project->store, LAST_TUNING, &all.pairs, error);
    settings_release(&all);
    settings_release(&last);
    return done;
}

static bool suggest(Invocation *invocation, Project *project, Request *request, Error *error) {
    progress_start(INFINITY);
    Suggestion suggestion = {0};
    bool done = suggest_build(project, request, &suggestion, error);
    if (done && suggestion.decisions)
        done = save_settings(project, &invocation->settings, error);
    if (done && settings_is_on(&invocation->settings, "json"))
        report_suggestion_json(request, &suggestion, &invocation->output);
    else if (done)
        report_suggestion(request, &suggestion, &invocation->output);
    exclusions_release(&suggestion.exclusions);
    return done;
}

static bool run(Invocation *invocation, Error *error) {
    static const ProjectCommand command = {.run = suggest};
    return project_command_run(&command, invocation, error);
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
