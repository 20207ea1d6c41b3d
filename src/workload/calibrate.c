// The first runs of the workloads. They give the references, the limits, the method of timing, and
// a kind of view in which the workloads work.
#include "workload/runner.h"

#include "util/cancel.h"
#include "util/progress.h"
#include "workload/google_benchmark.h"
#include "workload/pairing.h"
#include "workload/run_limits.h"
#include "workload/server.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const double shortest_seconds = 0.05;

// A workload that takes less than the first is repeated until it takes the second.
static const double repeated_below_seconds = 0.01, repeated_seconds = 0.03;
enum { MOST_REPEATS = 40 };

// A function that takes a Calibration also returns false, with no error, once it sets `restart`.
typedef struct {
    Runner *runner;
    const Executable *other;        // or NULL
    bool restart;                   // the views have changed, so all runs so far must be repeated
    TemporaryFiles temporary_files; // of the workload's first run
    bool is_repeatable;             // by that run
} Calibration;

static bool check_metric(const Run *run, Error *error) {
    const char *pattern = run->workloads->metric.text;
    if (!pattern || run_metric(run).value > 0)
        return true;
    error_set(error, ERROR_PROJECT,
              "`%s` prints no line with a number above 0 that matches --metric '%s'",
              run_command(run), pattern);
    return error_note(error, "Put the number in brackets, as in --metric 'elapsed: ([0-9.]+)', and "
                             "match no line whose number is 0.");
}

// Adds the likely cause of an unexpected exit status to an error.
static bool explain_status(const Run *run, Error *error) {
    const Outcome *outcome = &run->outcome;
    if (run->workloads->serve && outcome->status == EXIT_SERVER_FAILED)
        return error_note(error,
                          "See that the command of --serve works by hand, from this folder: %s",
                          run->workloads->serve);
    if (run->workloads->prepare && !run->workloads->serve)
        error_note(error, "All that --prepare has started is ended before the run. To start a "
                          "server for it: --serve CMD");
    if (outcome->side_effects.renames_folder && run->view->kind == VIEW_MOUNTED)
        return error_note(error, "The cause may be honecc's own: its overlay cannot rename a "
                                 "folder, and the workload has not "
                                 "run in a copy either. See why with " VIEWS_VARIABLE "=copy.");
    if (outcome->side_effects.redirected)
        return error_note(
            error, "The cause may be honecc's own: the run is in a copy of this folder, and names "
                   "the original by its absolute path.\n  Give it a relative path, or tune where "
                   "mounts are allowed.");
    if (outcome->status == 128 + SIGSEGV || outcome->status == 128 + SIGABRT)
        return error_note(error, "It has crashed. See that it runs by hand, from this folder.");
    if (outcome->status == 126 || outcome->status == 127)
        return error_note(
            error,
            "The shell could not run it. Check its path; a program in this folder is ./NAME.");
    return error_note(error,
                      "Fix the command, or if that status is right for it: --expect-status %d",
                      outcome->status);
}

static bool check_ending(const Run *run, Error *error) {
    const Outcome *outcome = &run->outcome;
    if (outcome->ending == ENDED_OUTPUT_LIMIT) {
        error_set(error, ERROR_PROJECT, "the workload writes more than 4 GiB: %s",
                  run_command(run));
        return error_note(error, "Give it a smaller input, or pipe its output through md5sum.");
    }
    if (run->preparation.status != 0) {
        error_set(error, ERROR_PROJECT, "--prepare fails with status %d: %s", outcome->status,
                  run->workloads->prepare);
        run_quote(run, error);
        return false;
    }
    if (run->workloads->statuses[outcome->status])
        return check_metric(run, error);
    error_set(error, ERROR_PROJECT, "the workload ends with status %d: %s", outcome->status,
              run_command(run));
    run_quote(run, error);
    return explain_status(run, error);
}

// Takes ownership of `reason`, and does nothing if it is NULL. A method that suits more workloads
// is never given up for one that suits fewer.
static void fall_back(Runner *runner, Method method, char *reason) {
    bool is_free = runner->workloads->method == METHOD_AUTOMATIC;
    if (reason && is_free && runner->method != METHOD_ALTERNATING) {
        runner->method = method;
        snprintf(runner->reason, sizeof runner->reason, "%s", reason);
    }
    free(reason);
}

static bool check_sharing(const Calibration *calibration, const Run *run, Error *error) {
    Runner *runner = calibration->runner;
    Method asked = runner->workloads->method;
    char *danger = pairing_why_unsafe(run, &calibration->temporary_files);
    if (danger && (asked == METHOD_PAIRED || asked == METHOD_INTERLEAVED)) {
        error_set(error, ERROR_USAGE, "two runs at once would disturb each other: %s", danger);
        free(danger);
        return error_note(error, "Leave out --method %s.", method_name(asked));
    }
    fall_back(runner, METHOD_ALTERNATING, danger);
    return true;
}

static bool choose_method(const Calibration *calibration, const Run *run, Error *error) {
    Runner *runner = calibration->runner;
    if (!check_sharing(calibration, run, error))
        return false;
    fall_back(runner, METHOD_ALTERNATING, pairing_why_unsuitable(run));
    fall_back(runner, METHOD_INTERLEAVED, pairing_why_parallel(run));
    return true;
}

static void change_views(Runner *runner, View model) {
    for (int i = 0; i < runner->view_count; i++) {
        model.scratch = runner->views[i].scratch;
        runner->views[i] = model;
    }
}

// An overlay cannot rename a folder, and may hinder other writes, so a workload that fails while
// writing is tried once in a copy.
static bool adapt_views(Calibration *calibration, const Run *run) {
    Runner *runner = calibration->runner;
    const SideEffects *own = &run->outcome.side_effects;
    const SideEffects *preparation = &run->preparation.side_effects;
    const View old = *run->view;
    bool mounted = old.kind == VIEW_MOUNTED;
    bool writes = own->inside || preparation->inside;
    bool fails = run->preparation.status != 0 || !run->workloads->statuses[run->outcome.status];
    bool hindered = own->renames_folder || preparation->renames_folder || (fails && writes);
    View view = old;
    view.redirects_reads |= own->redirected || preparation->redirected;
    view.durable |= mounted && writes && own->syncs;
    // A server may need the machine's network, or the machine may allow no other.
    view.shares_network |= fails && run->workloads->serve;
    bool changes_network = view.shares_network != old.shares_network;
    if (mounted && hindered && !changes_network && !runner->copy_tried &&
        run->outcome.ending != ENDED_OUTPUT_LIMIT) {
        view.kind = VIEW_COPIED;
        runner->copy_tried = true;
    }
    change_views(runner, view);
    calibration->restart = changes_network || view.kind != old.kind ||
                           view.durable != old.durable ||
                           (preparation->redirected && !old.redirects_reads);
    return !calibration->restart;
}

static void record_needs(Runner *runner, const Run *run) {
    Reference *reference = &runner->references[run->workload];
    run_limits_widen(&reference->limits, run);
    reference->seconds = run->outcome.wall + run->preparation.wall;
}

static void warn_if_short(const Run *run) {
    if (run->outcome.wall < shortest_seconds && run->repeats <= 1 && !run->workloads->untimed &&
        !run->workloads->metric.text)
        progress_warn(
            "`%s` takes %.0f ms, too short to time well: starting it costs as much as its work\n"
            "  Give it an input that takes half a second or more.",
            run_command(run), run->outcome.wall * 1e3);
}

static bool adapt_to_suite(Calibration *calibration, const Run *run, Error *error) {
    Workloads *workloads = calibration->runner->adaptable;
    char *path = run_written_output(run, STANDARD_OUTPUT);
    Mapping printed = {0};
    bool done = true;
    if (workloads && path && file_map(path, &printed, error))
        done = google_benchmark_adapt(workloads, run->workload, printed, !run->executable->command,
                                      &calibration->restart, error);
    mapping_release(&printed);
    free(path);
    return done && !calibration->restart;
}

// Makes the first run of an executable, and adapts the views, the method and the limits to it.
static bool observe(Calibration *calibration, Run *run, Error *error) {
    if (!run_once(run, error))
        return false;
    if (!adapt_views(calibration, run))
        return false;
    if (!adapt_to_suite(calibration, run, error))
        return false;
    if (!check_ending(run, error))
        return false;
    if (!choose_method(calibration, run, error))
        return false;
    record_needs(calibration->runner, run);
    return true;
}

// A second repetition would find what the first has left, and its preparation would not be
// repeated.
static bool can_repeat(const Run *run) {
    const SideEffects *effects = &run->outcome.side_effects;
    const Workloads *workloads = run->workloads;
    bool writes =
        !effects->known || effects->inside || *effects->outside || effects->temporary_files.count;
    return workloads->may_repeat && !writes && !workloads->prepare && !workloads->serve &&
           !workloads->metric.text;
}

static bool take_reference(Calibration *calibration, Run *run, Error *error) {
    Runner *runner = calibration->runner;
    calibration->temporary_files = (TemporaryFiles){0};
    if (!observe(calibration, run, error))
        return false;
    calibration->temporary_files = run->outcome.side_effects.temporary_files;
    calibration->is_repeatable = can_repeat(run);
    runner->references[run->workload].waiting_seconds = pairing_idle_share(run) * run->outcome.wall;
    runner->references[run->workload].peak = (double)run->outcome.peak;
    if (!reference_keep(&runner->references[run->workload], run, error))
        return false;
    return written_keep(runner->written, run, error);
}

static bool repeat(Runner *runner, Run *run, Error *error) {
    run->repeats = (int)fmin(MOST_REPEATS, ceil(repeated_seconds / run->outcome.wall));
    runner->references[run->workload].repeats = run->repeats;
    progress_note("`%s` takes %.0f ms, so each run repeats it %d times", run_command(run),
                  run->outcome.wall * 1e3, run->repeats);
    if (!run_once(run, error))
        return false;
    record_needs(runner, run);
    return true;
}

static bool check_repeats(Calibration *calibration, Run *run, Error *error) {
    Runner *runner = calibration->runner;
    run->view = &runner->views[1];
    // Only a second watched run shows how the names of tracked and temporary files vary.
    run->job.watched = run->tracked->count > 0 || calibration->temporary_files.count > 0;
    if (!run_once(run, error))
        return false;
    if (!check_ending(run, error))
        return false;
    if (!check_sharing(calibration, run, error))
        return false;
    record_needs(runner, run);
    Fault fault = {0};
    run_judge(run, &runner->references[run->workload], &fault);
    if (fault.rejection)
        return error_set(error, ERROR_PROJECT, "`%s` varies from one run to the next: %s",
                         run_command(run), fault.detail);
    written_learn(runner->written, run);
    if (calibration->is_repeatable && run->outcome.wall < repeated_below_seconds)
        return repeat(runner, run, error);
    warn_if_short(run);
    return true;
}

static bool check_other(Calibration *calibration, Run *run, Error *error) {
    if (!observe(calibration, run, error))
        return false;
    Fault fault = {0};
    if (!runner_judge(calibration->runner, run, &fault, error))
        return false;
    if (fault.rejection)
        return error_set(error, ERROR_PROJECT, "the two commands do not behave alike: %s",
                         fault.detail);
    warn_if_short(run);
    return true;
}

// A pause makes a few system calls, such as epoll_wait, fail with EINTR, and a program may not be
// ready for that.
static bool check_pauses(Calibration *calibration, Run *run, Error *error) {
    Runner *runner = calibration->runner;
    const Reference *reference = &runner->references[run->workload];
    run->job = (Job){.limits = reference->limits, .unpinned = true, .turn = TURN_EVEN};
    run->job.limits.seconds *= 2;
    if (!run_once(run, error))
        return false;
    Fault fault = {0};
    if (!runner_judge(runner, run, &fault, error))
        return false;
    if (fault.rejection)
        fall_back(runner, METHOD_ALTERNATING,
                  text_copy("the workload behaves differently when it is paused"));
    return true;
}

typedef bool CalibrationStep(Calibration *calibration, Run *run, Error *error);

// Gives `step` a watched run that has not begun, and releases the run afterwards.
static bool take_step(Calibration *calibration, CalibrationStep *step, const Executable *executable,
                      int workload, Error *error) {
    const Runner *runner = calibration->runner;
    Run run = runner_make_run(runner, &runner->views[0], executable, workload);
    run.job.limits = run_limits_initial();
    run.job.watched = true;
    run.metered = runner->workloads->metered;
    bool ok = step(calibration, &run, error);
    run_release(&run);
    return ok;
}

// A file that holds the time in whole seconds must be known to vary before it is taken into the
// identity of a tuning, or the tuning could never be resumed. The wait is not the
// workload's time, so the deadline moves by as much.
static void await_next_second(void) {
    double waiting_since = clock_now();
    time_t started = time(NULL);
    while (time(NULL) == started)
        usleep(10000);
    cancel_at(cancel_deadline() + clock_now() - waiting_since);
}

static bool calibrate_workload(Calibration *calibration, int workload, Error *error) {
    const Runner *runner = calibration->runner;
    if (!take_step(calibration, take_reference, runner->baseline, workload, error))
        return false;
    if (written_any(runner->written, workload))
        await_next_second();
    if (!take_step(calibration, check_repeats, runner->baseline, workload, error))
        return false;
    if (!calibration->other)
        return true;
    return take_step(calibration, check_other, calibration->other, workload, error);
}

static bool try_interleaving(Calibration *calibration, const Executable *executable, Error *error) {
    Runner *runner = calibration->runner;
    const Workloads *workloads = runner->workloads;
    if (!executable || workloads->untimed || workloads->method != METHOD_AUTOMATIC)
        return true;
    // The kernel repeats a call that a pause interrupts, even if the supervisor has made it
    // already.
    if (runner->method == METHOD_INTERLEAVED && runner->views[0].redirects_reads)
        fall_back(runner, METHOD_ALTERNATING,
                  text_copy("the workload needs several cores, and its writes are redirected"));
    for (int i = 0; runner->method == METHOD_INTERLEAVED && i < workloads->commands.count; i++)
        if (!take_step(calibration, check_pauses, executable, i, error))
            return false;
    return true;
}

static bool check_outputs(const Runner *runner, Error *error) {
    const Workloads *workloads = runner->workloads;
    for (int output = 0; output < workloads->outputs.count; output++) {
        bool written = false;
        for (int i = 0; i < workloads->commands.count; i++)
            written |= reference_has_output(&runner->references[i], output);
        if (!written) {
            error_set(error, ERROR_PROJECT, "no workload writes the file %s",
                      workloads->outputs.items[output]);
            return error_note(error,
                              "--output names a file that a workload writes, from this folder.");
        }
    }
    return true;
}

static bool calibrate_workloads(Calibration *calibration, Error *error) {
    Runner *runner = calibration->runner;
    Method asked = runner->workloads->method;
    runner->method = asked == METHOD_AUTOMATIC ? METHOD_PAIRED : asked;
    snprintf(runner->reason, sizeof runner->reason, "%s",
             asked == METHOD_AUTOMATIC ? "the workload keeps one core busy and shares nothing"
                                       : "as --method asks");
    for (int i = 0; i < runner->workloads->commands.count; i++)
        if (!calibrate_workload(calibration, i, error))
            return false;
    if (!try_interleaving(calibration, runner->baseline, error))
        return false;
    if (!try_interleaving(calibration, calibration->other, error))
        return false;
    return check_outputs(runner, error);
}

// Goes back to overlays if the calibration has failed in the copy that replaced them, so that the
// user sees the failure from the overlay. Returns whether it has gone back.
static bool give_up_copy(Runner *runner, const Error *failure) {
    View view = runner->views[0];
    if (!runner->copy_tried || view.kind != VIEW_COPIED)
        return false;
    if (failure->kind == ERROR_INTERRUPTED || failure->kind == ERROR_DEADLINE)
        return false;
    view.kind = VIEW_MOUNTED;
    change_views(runner, view);
    return true;
}

static void forget_runs(Runner *runner) {
    for (int i = 0; i < runner->view_count; i++)
        file_remove(runner->views[i].scratch);
    for (int i = 0; i < MOST_WORKLOADS; i++)
        runner->references[i] = (Reference){.folder = runner->references[i].folder};
    written_free(runner->written);
    runner->written = written_new(runner->workloads, runner->scratch);
}

bool runner_calibrate(Runner *runner, const Executable *baseline, const Executable *other,
                      Error *error) {
    runner->baseline = baseline;
    for (;;) {
        Calibration calibration = {.runner = runner, .other = other};
        if (calibrate_workloads(&calibration, error))
            return true;
        if (!calibration.restart && !give_up_copy(runner, error))
            return false;
        forget_runs(runner);
    }
}

void runner_announce(const Runner *runner) {
    if (runner->copy_tried && runner->views[0].kind == VIEW_COPIED)
        progress_note("runs get a copy of this folder, since the workload does what an overlay "
                      "cannot, such as renaming a folder");
    if (runner->workloads->serve && runner->views[0].shares_network)
        progress_note(
            "the server gets this machine's network, since it has failed in one of its own");
    progress_note("timing is %s: %s", method_name(runner->method), runner->reason);
    for (int i = 0; !runner->workloads->metric.is_cpu_time && i < runner->workloads->commands.count;
         i++) {
        const MetricReading *reading = &runner->references[i].metric_reading;
        if (reading->names > 1)
            progress_note("--metric matches lines of %d names; the cost is their geometric mean",
                          reading->names);
        if (reading->lines > reading->names)
            progress_note("--metric matches several lines of one name; only the last counts");
    }
    Compared compared = {0};
    runner_compared(runner, &compared);
    if (compared.status_only)
        progress_note("only the exit status is compared: nothing else that the workload prints or "
                      "writes can be");
    compared_release(&compared);
}
