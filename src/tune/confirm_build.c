#include "tune/confirm_build.h"

#include "project/peak_memory.h"
#include "tune/final_measure.h"

#include <stdio.h>

Result confirm_build_start(const Baseline *baseline) {
    return (Result){.verdict = VERDICT_NO_GAIN,
                    .interval = {.gain = 1, .low = 1, .high = 1},
                    .method = baseline->runner.method,
                    .huge_pages = huge_pages_setting()};
}

void confirm_build_note_difference(Result *result, const char *cause, const char *difference) {
    snprintf(result->detail, sizeof result->detail, "with %s it may be another program: %s", cause,
             difference);
    result_set_mismatch(result);
}

void confirm_build_note_failure(Result *result, const char *what, const CommandResult *command) {
    Error evidence;
    error_set(&evidence, ERROR_PROJECT, "%s fails with the recipe", what);
    process_quote(&command->printed, &evidence);
    snprintf(result->detail, sizeof result->detail, "%.1000s", evidence.message);
    result_set_mismatch(result);
}

bool confirm_build(const Baseline *baseline, const Recipe *recipe, BuildEnv env,
                   const Executable *executable, Hash content, Result *result, Error *error) {
    const Request *request = baseline->request;
    CommandResult check;
    bool checked = project_check(baseline->project, request, env, &check, error);
    if (checked && !check.succeeded)
        confirm_build_note_failure(result, "your check", &check);
    buffer_release(&check.printed);
    if (!checked || !check.succeeded)
        return checked;
    result->has_memory_decision = recipe_has_memory_decision(recipe);
    FinalBuild build = {.executable = executable,
                        .content = content,
                        .recipe = env.recipe,
                        .has_memory_decision = result->has_memory_decision,
                        .bounds_memory = peak_memory_is_bounded(request, recipe)};
    double seconds = 2 * final_measure_seconds(baseline, request->budget);
    FinalistOutcome unused;
    bool done = final_measure_run(baseline, &build, seconds, result, &unused, error);
    runner_compared(&baseline->runner, &result->compared);
    return done;
}
