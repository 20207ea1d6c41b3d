#include "cli/project_command.h"
#include "experience/database.h"
#include "report/format.h"
#include "toolchain/compiler.h"
#include "tune/tune.h"
#include "util/progress.h"

static bool check_request(Request *request, Error *error) {
    request->is_survey = true;
    if (request->no_experience) {
        error_set(error, ERROR_USAGE, "a survey only adds to your experience, which is turned off");
        return error_note(error, "Leave out --no-experience and " EXPERIENCE_VARIABLE "=off.");
    }
    if (request_cost_kind(request) != COST_KIND_TIME || request->limit_count ||
        request->cluster.wanted) {
        error_set(error, ERROR_USAGE, "a survey measures only the time, and only on this machine");
        return error_note(error, "Leave out --goal, --metric, --limit and --cluster.");
    }
    return request_complete(request, error);
}

static void print_result(Invocation *invocation, const SurveyResult *result) {
    int added = result->effects - result->earlier_effects;
    if (settings_is_on(&invocation->settings, "json")) {
        format_print(json_pack("{s:i,s:i,s:i,s:i,s:i}", "sites", result->sites, "effects",
                               result->effects, "new_effects", added, "unchanged",
                               result->unchanged, "gains", result->gains),
                     6, &invocation->output);
        return;
    }
    buffer_format(
        &invocation->output,
        "Your experience has the effects of %d decisions on this program's functions and "
        "loops (%d new).\n"
        "%d changed no code, and %d clearly gained. Every later tuning learns from them.\n",
        result->effects, added, result->unchanged, result->gains);
}

static bool survey(Invocation *invocation, Project *project, Request *request, Error *error) {
    SurveyResult result;
    progress_start(invocation->started + request->budget);
    if (!tune_survey(project, request, invocation->started, &result, error))
        return false;
    print_result(invocation, &result);
    return true;
}

static bool run(Invocation *invocation, Error *error) {
    static const ProjectCommand command = {
        .needs_workload = true, .prepare = check_request, .run = survey};
    return project_command_run(&command, invocation, error);
}

const Subcommand survey_command = {
    .name = "survey",
    .summary = "measure single decisions on hot code, for later tunings to learn from",
    .usage = "  honecc survey --build CMD --run CMD [OPTIONS]\n"
             "  honecc survey FILE... [--flags TEXT] [-o PROGRAM] [OPTIONS] [-- ARGS...]\n",
    .examples =
        "It takes the options of tune, and writes no recipe. The same command goes on with the\n"
        "decisions that it has not measured yet.\n\n"
        "Examples:\n"
        "  honecc survey --build 'make -B CC=" CLANG "' --run './app input' --budget 30m\n"
        "  honecc survey main.c util.c --flags '-O2 -lm' -o app -- input.txt\n",
    .scope = FOR_TUNE,
    .takes_words = true,
    .run = run,
};
