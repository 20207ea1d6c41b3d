#include "cli/commands.h"
#include "cli/requests.h"
#include "report/json.h"
#include "report/text.h"
#include "util/cancel.h"
#include "util/path.h"
#include "util/progress.h"
#include "workload/runner.h"

#include <math.h>
#include <stdlib.h>

enum { DEFAULT_BUDGET = 20 };

// Equal commands are measured until a difference would have to be smaller than this.
static const double precision = 0.005;

static bool calibrate(Runner *runner, const Executable *a, const Executable *b, double deadline,
                      Error *error) {
    progress_phase("calibrating the commands");
    cancel_at(deadline);
    bool calibrated = runner_calibrate(runner, a, b, error);
    cancel_at(INFINITY);
    if (!calibrated && error->kind == ERROR_DEADLINE) {
        error_set(error, ERROR_PROJECT, "the first runs of the commands have used up the budget");
        return error_note(
            error, "See that they end by themselves, and give a --budget of 20 times their time.");
    }
    return calibrated;
}

static bool measure(Runner *runner, const Invocation *invocation, double deadline,
                    Comparison *comparison, Error *error) {
    const Executable a = {.command = invocation->words.items[SIDE_A]};
    const Executable b = {.command = invocation->words.items[SIDE_B]};
    progress_start(deadline);
    if (!calibrate(runner, &a, &b, deadline, error))
        return false;
    double least_seconds =
        clock_now() - invocation->started + 2 * LEAST_FINAL_ROUNDS * runner_seconds(runner);
    runner_announce(runner);
    if (invocation->started + least_seconds > deadline)
        progress_warn("this will take about %.0f s, over the budget: an interval needs %d pairs",
                      least_seconds, LEAST_FINAL_ROUNDS);

    progress_phase("measuring");
    bool has_metric = runner->workloads->metric.text != NULL;
    MeasureMode mode = {.method = runner->method,
                        .cost_source = has_metric ? COST_SOURCE_METRIC : COST_SOURCE_CLOCK};
    StopRule stop_rule = {
        .seconds = deadline - clock_now(), .precision = precision, .when_clear = true};
    if (!runner_measure(runner, &a, &b, mode, stop_rule, comparison, NULL, error))
        return false;
    if (comparison->fault.rejection)
        return error_set(error, ERROR_PROJECT, "`%s` varies from one run to the next: %s",
                         invocation->words.items[comparison->faulty], comparison->fault.detail);
    return true;
}

static void report(Invocation *invocation, Runner *runner, const Comparison *comparison) {
    const Metric *metric = &runner->workloads->metric;
    Compared compared = {0};
    runner_compared(runner, &compared);
    if (settings_is_on(&invocation->settings, "json"))
        report_comparison_json(comparison, &compared, runner->method, metric, &invocation->output);
    else
        report_comparison(invocation->words.items, comparison, &compared, runner->method, metric,
                          &invocation->output);
    compared_release(&compared);
}

static bool compare(Invocation *invocation, Workloads *workloads, double budget, Error *error) {
    cancel_catch_signals();
    char *scratch = folder_make_temporary(error);
    if (!scratch)
        return false;
    char *root = path_current();
    Runner runner;
    Comparison comparison;
    runner_init(&runner, workloads, root, scratch, 1, false);
    runner.adaptable = workloads;
    bool done = measure(&runner, invocation, invocation->started + budget, &comparison, error);
    if (done)
        report(invocation, &runner, &comparison);
    runner_release(&runner);
    file_remove(scratch);
    free(scratch);
    free(root);
    return done;
}

static bool run(Invocation *invocation, Error *error) {
    strings_add_all(&invocation->words, &invocation->passed);
    if (invocation->words.count != 2) {
        error_set(error, ERROR_USAGE, "compare takes two commands, and was given %d",
                  invocation->words.count);
        return error_note(error, "Put each in quotes: honecc compare './old input' './new input'");
    }
    Workloads workloads = {0};
    strings_add(&workloads.commands, invocation->words.items[SIDE_A]);
    double budget = DEFAULT_BUDGET;
    bool done = requests_workloads(&invocation->settings, &workloads, error);
    if (done)
        done = requests_budget(&invocation->settings, &budget, error);
    if (done)
        done = compare(invocation, &workloads, budget, error);
    workloads_release(&workloads);
    return done;
}

const Subcommand compare_command = {
    .name = "compare",
    .summary = "find out which of two commands is faster",
    .usage = "  honecc compare CMD_A CMD_B [OPTIONS]\n",
    .examples = "The two must end, print and write alike; --ignore '.*' compares their times "
                "whatever\nthey print or write.\n\n"
                "Examples:\n  honecc compare './old input' './new input'\n"
                "  honecc compare './a -o out.bin' './b -o out.bin' --budget 1m\n",
    .scope = FOR_COMPARE,
    .takes_words = true,
    .run = run,
};
