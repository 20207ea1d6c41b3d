#include "workload/runner.h"

#include "process/threads.h"
#include "util/cancel.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// A candidate may take this many times the baseline's time, memory and output, and a margin more.
enum { LIMIT_FACTOR = 4, MARGIN_SECONDS = 2, MARGIN_MEMORY = 256 << 20, MARGIN_WRITTEN = 32 << 20 };

enum { LEAST_LOOKS = 5, MOST_RERUNS = 3 };

static const size_t baseline_written_limit = (size_t)4 << 30;
static const double shortest_seconds = 0.05;

void runner_init(Runner *runner, const Workloads *workloads, const char *root, const char *scratch,
                 int workers, bool swapping) {
    *runner = (Runner){
        .workloads = workloads, .root = root, .scratch = scratch, .view_count = 2 * workers};
    ViewKind kind = view_can_mount(root, scratch) ? VIEW_MOUNTED
                    : swapping                    ? VIEW_COPIED
                                                  : VIEW_IN_PLACE;
    runner->views = memory_new((size_t)runner->view_count, sizeof(View));
    for (int i = 0; i < runner->view_count; i++)
        runner->views[i] = (View){kind, root, text_format("%s/view-%03d", scratch, i)};
    for (int i = 0; i < workloads->commands.count; i++)
        runner->references[i].folder = text_format("%s/reference-%d", scratch, i);
    runner->written = written_new(workloads, scratch);
}

void runner_release(Runner *runner) {
    for (int i = 0; i < runner->view_count; i++)
        free(runner->views[i].scratch);
    for (int i = 0; i < MOST_WORKLOADS; i++)
        free(runner->references[i].folder);
    free(runner->views);
    written_free(runner->written);
    *runner = (Runner){0};
}

static Run lone_run(const Runner *runner, const Executable *executable, int workload) {
    return (Run){.workloads = runner->workloads,
                 .view = &runner->views[0],
                 .executable = executable,
                 .workload = workload,
                 .tracked = written_tracked(runner->written, workload),
                 .pattern = {.limits = runner->references[workload].limits, .unpinned = true}};
}

// Runs the baseline as `like` was run, and leaves out the files in which it differs from its first
// run. One that misbehaves may have been cut short, and so shows nothing about its files.
static bool rerun_baseline(const Runner *runner, const Run *like, bool *learned, Error *error) {
    Run run = lone_run(runner, runner->baseline, like->workload);
    run.view = like->view;
    run.pattern = like->pattern;
    Fault fault = {0};
    bool ran = run_whole(&run, error);
    if (ran)
        run_judge(&run, &runner->references[run.workload], &fault);
    *learned = ran && !fault.rejection && written_learn(runner->written, &run);
    run_release(&run);
    return ran;
}

// Afterwards the view may hold another run's files. A pattern that is learned from two random names
// can be too narrow by chance, so the baseline is run for as long as it shows something new.
static bool judge(const Runner *runner, const Run *run, Fault *fault, Error *error) {
    run_judge(run, &runner->references[run->workload], fault);
    if (fault->rejection)
        return true;
    Strings differences = {0};
    written_compare(runner->written, run, &differences, fault);
    const char *difference = written_first_difference(runner->written, run->workload, &differences);
    bool done = true, learned = true;
    for (int i = 0; done && difference && learned && i < MOST_RERUNS; i++) {
        done = rerun_baseline(runner, run, &learned, error);
        difference = written_first_difference(runner->written, run->workload, &differences);
    }
    if (difference) {
        fault->rejection = REJECTED_OUTPUT;
        snprintf(fault->detail, sizeof fault->detail, "%s", difference);
    }
    strings_release(&differences);
    return done;
}

// An input that has been edited makes every candidate differ, and is no reason to reject one.
static bool judge_candidate(const Runner *runner, const Run *run, Fault *fault, Error *error) {
    if (!judge(runner, run, fault, error))
        return false;
    if ((fault->rejection != REJECTED_OUTPUT && fault->rejection != REJECTED_STATUS) ||
        run->executable == runner->baseline)
        return true;
    Run again = lone_run(runner, runner->baseline, run->workload);
    again.view = run->view;
    again.pattern = run->pattern;
    Fault own = {0};
    bool ran = run_whole(&again, error);
    if (ran)
        run_judge(&again, &runner->references[run->workload], &own);
    run_release(&again);
    return ran && (!own.rejection || compare_baseline_failed(&own, error));
}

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

static bool check_ending(const Run *run, Error *error) {
    const Outcome *outcome = &run->outcome;
    if (outcome->ending == ENDED_OUTPUT_LIMIT) {
        error_set(error, ERROR_PROJECT, "the workload writes more than 4 GiB: %s",
                  run_command(run));
        return error_note(error, "Give it a smaller input, or pipe its output through md5sum.");
    }
    if (run->prepared.status != 0) {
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
    if (outcome->side_effects.renames_folder && run->view->kind == VIEW_MOUNTED)
        return error_note(error, "The cause may be honecc's own: its overlay cannot rename a "
                                 "folder, and the workload has not "
                                 "run in a copy either. See why with " VIEWS_VARIABLE "=copy.");
    if (outcome->side_effects.redirected)
        return error_note(
            error, "The cause may be honecc's own: the run is in a copy of this folder, and names "
                   "the original by its whole path.\n  Give it a relative path, or tune where "
                   "mounts are allowed.");
    if (outcome->status == 128 + SIGSEGV || outcome->status == 128 + SIGABRT)
        return error_note(error, "It has crashed. See that it runs by hand, from this folder.");
    if (outcome->status == 126 || outcome->status == 127)
        return error_note(
            error,
            "The shell could not run it. Check its path; a program in this folder is ./NAME.");
    return error_note(error,
                      "Mend the command, or if that status is right for it: --expect-status %d",
                      outcome->status);
}

// Gives the reason why this run cannot be paired, or NULL. `forbids` is set if pairing could do
// harm.
static char *why_alternate(const Run *run, bool *forbids) {
    const SideEffects *own = &run->outcome.side_effects, *prepared = &run->prepared.side_effects;
    const char *outside = *own->outside ? own->outside : prepared->outside;
    *forbids = true;
    if (run->workloads->metered)
        return text_copy("a meter cannot tell two runs apart");
    if (*outside)
        return text_format("the workload uses %s, outside its folder", outside);
    if (run->view->kind == VIEW_IN_PLACE && (own->inside || prepared->inside))
        return text_copy("the workload writes files, and this machine allows no private mounts");
    *forbids = false;
    if (run->workloads->metric.text)
        return text_copy("the workload measures itself");
    if (!own->known)
        return text_copy("this machine does not show what the workload writes");
    if (own->syncs)
        return text_copy("the workload waits for the disk");
    if (run->outcome.threaded)
        return text_copy("the workload has several threads");
    double busy =
        run->outcome.looks < LEAST_LOOKS ? 1 : (double)run->outcome.running / run->outcome.looks;
    if (busy > 1.3)
        return text_copy("the workload runs several processes at once");
    return busy < 0.7 ? text_copy("the workload spends its time waiting") : NULL;
}

static bool choose_method(Runner *runner, const Run *run, Error *error) {
    bool forbids, usable = true;
    char *reason = why_alternate(run, &forbids);
    if (reason && forbids && runner->workloads->method == METHOD_PAIRED) {
        error_set(error, ERROR_USAGE, "two runs at once would disturb each other: %s", reason);
        usable = error_note(error, "Leave out --method paired.");
    }
    if (reason && runner->workloads->method == METHOD_AUTOMATIC) {
        runner->method = METHOD_ALTERNATING;
        snprintf(runner->reason, sizeof runner->reason, "%s", reason);
    }
    free(reason);
    return usable;
}

static void widen_limits(const Run *run, Reference *reference) {
    ProcessLimits *limits = &reference->limits;
    const Outcome *own = &run->outcome, *prepared = &run->prepared;
    size_t memory = LIMIT_FACTOR * (own->memory + prepared->memory) + MARGIN_MEMORY;
    size_t written = LIMIT_FACTOR * (own->written + prepared->written) + MARGIN_WRITTEN;
    limits->seconds = fmax(limits->seconds, (double)LIMIT_FACTOR * (own->wall + prepared->wall) +
                                                (double)MARGIN_SECONDS);
    limits->memory = memory > limits->memory ? memory : limits->memory;
    limits->written = written > limits->written ? written : limits->written;
    reference->seconds = own->wall + prepared->wall;
}

typedef enum { STUDY_FIRST, STUDY_AGAIN, STUDY_OTHER } Study;

static bool study_again(Runner *runner, const Run *run, Error *error) {
    Fault fault = {0};
    run_judge(run, &runner->references[run->workload], &fault);
    if (fault.rejection)
        return error_set(error, ERROR_PROJECT, "`%s` varies from one run to the next: %s",
                         run_command(run), fault.detail);
    written_learn(runner->written, run);
    return true;
}

static bool study_other(const Runner *runner, const Run *run, Error *error) {
    Fault fault = {0};
    if (!judge(runner, run, &fault, error))
        return false;
    return !fault.rejection || error_set(error, ERROR_PROJECT,
                                         "the two commands do not behave alike: %s", fault.detail);
}

static void change_views(Runner *runner, View like) {
    for (int i = 0; i < runner->view_count; i++) {
        like.scratch = runner->views[i].scratch;
        runner->views[i] = like;
    }
}

// An overlay cannot rename a folder, and may hinder other writes, so a workload that fails while
// writing gets a try in a copy. False if the study must begin again.
static bool suit_views(Runner *runner, const Run *run) {
    const SideEffects *own = &run->outcome.side_effects, *prepared = &run->prepared.side_effects;
    View view = *run->view;
    bool writes = own->inside || prepared->inside, mounted = view.kind == VIEW_MOUNTED;
    bool fails = run->prepared.status != 0 || !run->workloads->statuses[run->outcome.status];
    bool hindered = own->renames_folder || prepared->renames_folder || (fails && writes);
    view.redirects_reads |= own->redirected || prepared->redirected;
    view.durable |= mounted && writes && own->syncs;
    if (mounted && hindered && !runner->copy_tried && run->outcome.ending != ENDED_OUTPUT_LIMIT) {
        view.kind = VIEW_COPIED;
        runner->copy_tried = true;
    }
    runner->studies_anew = view.kind != run->view->kind || view.durable != run->view->durable ||
                           (prepared->redirected && !run->view->redirects_reads);
    change_views(runner, view);
    return !runner->studies_anew;
}

static bool study_run(Runner *runner, Run *run, Study kind, Error *error) {
    Reference *reference = &runner->references[run->workload];
    if (!run_whole(run, error) || (kind != STUDY_AGAIN && !suit_views(runner, run)) ||
        !check_ending(run, error))
        return false;
    if (kind != STUDY_AGAIN && !choose_method(runner, run, error))
        return false;
    widen_limits(run, reference);
    if (kind == STUDY_FIRST) {
        reference->status = run->outcome.status;
        if (runner->workloads->metric.text)
            reference->metric_reading = run_metric(run);
        return run_keep(run, reference, error) && written_keep(runner->written, run, error);
    }
    bool alike =
        kind == STUDY_AGAIN ? study_again(runner, run, error) : study_other(runner, run, error);
    if (alike && run->outcome.wall < shortest_seconds && !runner->workloads->untimed)
        progress_warn(
            "`%s` takes %.0f ms, too short to time well: starting it weighs as much as its work\n"
            "  Give it an input that takes half a second or more.",
            run_command(run), run->outcome.wall * 1e3);
    return alike;
}

static bool study(Runner *runner, const Executable *executable, int workload, Study kind,
                  Error *error) {
    Run run = lone_run(runner, executable, workload);
    run.pattern.limits = (ProcessLimits){.written = baseline_written_limit};
    // Only a second watched run shows how the names of tracked files vary.
    run.pattern.watched = kind != STUDY_AGAIN || run.tracked->count;
    run.metered = runner->workloads->metered;
    run.view = &runner->views[kind == STUDY_AGAIN];
    bool studied = study_run(runner, &run, kind, error);
    run_release(&run);
    return studied;
}

// A file that holds the time in whole seconds must be known to vary before it is taken into the
// identity of a tuning, or the tuning could never be resumed.
static void await_next_second(void) {
    time_t started = time(NULL);
    while (time(NULL) == started)
        usleep(10000);
}

static bool study_workload(Runner *runner, const Executable *other, int workload, Error *error) {
    if (!study(runner, runner->baseline, workload, STUDY_FIRST, error))
        return false;
    if (written_any(runner->written, workload))
        await_next_second();
    if (!study(runner, runner->baseline, workload, STUDY_AGAIN, error))
        return false;
    return !other || study(runner, other, workload, STUDY_OTHER, error);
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

static bool study_workloads(Runner *runner, const Executable *other, Error *error) {
    Method asked = runner->workloads->method;
    runner->method = asked == METHOD_AUTOMATIC ? METHOD_PAIRED : asked;
    snprintf(runner->reason, sizeof runner->reason, "%s",
             asked == METHOD_AUTOMATIC ? "the workload keeps one core busy and shares nothing"
                                       : "as --method asks");
    for (int i = 0; i < runner->workloads->commands.count; i++)
        if (!study_workload(runner, other, i, error))
            return false;
    return check_outputs(runner, error);
}

static void forget_study(Runner *runner) {
    for (int i = 0; i < runner->view_count; i++)
        file_remove(runner->views[i].scratch);
    for (int i = 0; i < MOST_WORKLOADS; i++)
        runner->references[i] = (Reference){.folder = runner->references[i].folder};
    written_free(runner->written);
    runner->written = written_new(runner->workloads, runner->scratch);
    runner->studies_anew = false;
}

bool runner_calibrate(Runner *runner, const Executable *baseline, const Executable *other,
                      Error *error) {
    runner->baseline = baseline;
    while (!study_workloads(runner, other, error)) {
        View view = runner->views[0];
        bool copy_failed = !runner->studies_anew && runner->copy_tried &&
                           view.kind == VIEW_COPIED && error->kind != ERROR_INTERRUPTED &&
                           error->kind != ERROR_DEADLINE;
        if (!copy_failed && !runner->studies_anew)
            return false;
        view.kind = copy_failed ? VIEW_MOUNTED : view.kind;
        change_views(runner, view);
        forget_study(runner);
    }
    return true;
}

void runner_announce(const Runner *runner) {
    if (runner->copy_tried && runner->views[0].kind == VIEW_COPIED)
        progress_note("runs get a copy of this folder, since the workload does what an overlay "
                      "cannot, such as renaming a folder");
    progress_note("timing is %s: %s", method_name(runner->method), runner->reason);
    for (int i = 0; i < runner->workloads->commands.count; i++) {
        const MetricReading *metric_reading = &runner->references[i].metric_reading;
        if (metric_reading->names > 1)
            progress_note("--metric matches lines of %d names; the cost is their geometric mean",
                          metric_reading->names);
        if (metric_reading->lines > metric_reading->names)
            progress_note("--metric matches several lines of one name; only the last counts");
    }
    Compared compared = {0};
    runner_compared(runner, &compared);
    if (compared.status_only)
        progress_note("only the exit status is compared: nothing else that the workload prints or "
                      "writes can be");
    compared_release(&compared);
}

void runner_compared(const Runner *runner, Compared *compared) {
    const Workloads *workloads = runner->workloads;
    compared_release(compared);
    bool any = written_describe(runner->written, compared);
    for (int i = 0; i < workloads->commands.count; i++) {
        any |= !reference_is_blank(&runner->references[i], workloads);
        for (int output = 0; output < workloads->outputs.count; output++)
            compared->files += reference_has_output(&runner->references[i], output);
    }
    compared->status_only = workloads->commands.count && !any;
}

// A file may hold the date, so its content stands for the workload's inputs only where nothing else
// does.
Hash runner_hash_written(const Runner *runner, Hash hash) {
    const Workloads *workloads = runner->workloads;
    bool exact = !workloads->output_match.ignored_count && workloads->output_match.tolerance == 0;
    for (int i = 0; i < workloads->commands.count; i++) {
        if (!written_any(runner->written, i))
            continue;
        hash = hash_text(hash, "written files are compared");
        if (exact && reference_is_blank(&runner->references[i], workloads))
            hash = hash_number(hash, written_hash(runner->written, i));
    }
    return hash;
}

int runner_workers(const Runner *runner) {
    size_t workers = (size_t)runner->view_count / 2;
    // A run's limit is several times what it needs, and so leaves room for both sides of a pair.
    for (int i = 0; i < runner->workloads->commands.count; i++)
        if (workers * runner->references[i].limits.memory > workers_memory())
            workers = workers_memory() / runner->references[i].limits.memory;
    return workers ? (int)workers : 1;
}

double runner_seconds(const Runner *runner) {
    double seconds = 0;
    for (int i = 0; i < runner->workloads->commands.count; i++)
        seconds += runner->references[i].seconds;
    return seconds;
}

typedef bool Judge(const Runner *runner, const Run *run, Fault *fault, Error *error);

static bool try_in(const Runner *runner, const View *view, const Executable *executable,
                   double slack, Judge *judge_run, Fault *fault, Error *error) {
    *fault = (Fault){0};
    for (int i = 0; !fault->rejection && i < runner->workloads->commands.count; i++) {
        Run run = lone_run(runner, executable, i);
        run.view = view;
        ProcessLimits *limits = &run.pattern.limits;
        *limits = (ProcessLimits){limits->seconds * slack, limits->memory * (size_t)slack,
                                  limits->written * (size_t)slack};
        bool judged = run_whole(&run, error) && judge_run(runner, &run, fault, error);
        run_release(&run);
        if (!judged)
            return false;
    }
    return true;
}

bool runner_try(const Runner *runner, const Executable *executable, double slack, Fault *fault,
                Error *error) {
    return try_in(runner, runner->views, executable, slack, judge, fault, error);
}

// A program that is made for size may well be several times slower.
bool runner_try_at(const Runner *runner, int worker, const Executable *executable, Fault *fault,
                   Error *error) {
    return try_in(runner, &runner->views[2 * worker], executable, 3, judge_candidate, fault, error);
}

static bool run_together(Run runs[2], Error *error) {
    if (!run_prepare(&runs[0], error) || !run_prepare(&runs[1], error) ||
        !run_start(&runs[0], error))
        return false;
    bool second = run_start(&runs[1], error) && run_finish(&runs[1], error);
    return run_finish(&runs[0], error) && second;
}

static double cost_of(const Runner *runner, const Run *run, MeasureMode way) {
    if (way.cost_source == COST_SOURCE_METER)
        return run->joules;
    if (way.cost_source == COST_SOURCE_CLOCK)
        return fmax(1e-6, way.method == METHOD_PAIRED ? run->outcome.cpu : run->outcome.wall);
    MetricReading metric_reading = run_metric(run);
    return metric_cost(&run->workloads->metric, &metric_reading,
                       &runner->references[run->workload].metric_reading);
}

static bool judge_side(const PairRun *pair_run, const Run *run, Side side, Pair *pair,
                       Error *error) {
    pair->costs[side] = cost_of(pair_run->runner, run, pair_run->way);
    Fault fault = {0};
    if (!judge_candidate(pair_run->runner, run, &fault, error))
        return false;
    // If both misbehave the fault is A's, since B is being held to A's standard.
    if (fault.rejection && (!pair->fault.rejection || side == SIDE_A)) {
        pair->fault = fault;
        pair->faulty = side;
    }
    return true;
}

static bool run_pair(void *context, int workload, Pair *pair, Error *error) {
    PairRun *pair_run = context;
    bool paired = pair_run->way.method == METHOD_PAIRED;
    double started = clock_now();
    // Going first, and in which view, must favour neither side.
    Side first = random_below(&pair_run->random, 2) ? SIDE_A : SIDE_B;
    const Side order[] = {first, first == SIDE_A ? SIDE_B : SIDE_A};
    Run runs[2];
    for (int i = 0; i < 2; i++) {
        runs[i] = lone_run(pair_run->runner, pair_run->sides[order[i]], workload);
        runs[i].view = &pair_run->runner->views[2 * pair_run->worker + i];
        runs[i].pattern.limits.seconds *= paired ? 2 : 1;
        runs[i].metered = pair_run->way.cost_source == COST_SOURCE_METER;
        // A pairable workload also runs alone on one core, which is quieter.
        runs[i].pattern.unpinned = pair_run->runner->method != METHOD_PAIRED;
    }
    bool done = !paired || run_together(runs, error);
    for (int i = 0; done && i < 2; i++) {
        done = paired || run_whole(&runs[i], error);
        done = done && judge_side(pair_run, &runs[i], order[i], pair, error);
        pair_run->keepers[order[i]] = runs[i].process.supervisor;
    }
    run_release(&runs[0]);
    run_release(&runs[1]);
    pair->seconds = clock_now() - started;
    return done;
}

static bool run_for_worst(void *context, int workload, Pair *pair, Error *error) {
    const PairRun *pair_run = context;
    int count = pair_run->runner->workloads->commands.count;
    for (int i = 0; !pair->fault.rejection && i < pair_run->way.worst_of * count; i++) {
        Pair one = {0};
        if (!run_pair(context, (workload + i) % count, &one, error))
            return false;
        for (int side = SIDE_A; side <= SIDE_B; side++)
            one.costs[side] = fmax(one.costs[side], pair->costs[side]);
        one.seconds += pair->seconds;
        *pair = one;
    }
    return true;
}

PairSource pair_run_match(PairRun *pair_run) {
    if (pair_run->way.worst_of)
        return (PairSource){run_for_worst, pair_run, 1, NULL};
    return (PairSource){run_pair, pair_run, pair_run->runner->workloads->commands.count, NULL};
}

typedef struct {
    PairRun pair_run;
    StopRule stop_rule;
    Comparison *verdict;
    Timings *timings;
} Measurement;

static bool measure_on_core(void *context, int worker, Error *error) {
    Measurement *measurement = context;
    measurement->pair_run.worker = worker;
    PairSource match = pair_run_match(&measurement->pair_run);
    match.timings = measurement->timings;
    return compare_measure(&match, measurement->stop_rule, measurement->verdict, error);
}

bool runner_measure(const Runner *runner, const Executable *a, const Executable *b, MeasureMode way,
                    StopRule stop_rule, Comparison *verdict, Timings *timings, Error *error) {
    PairRun pair_run = {
        .runner = runner, .sides = {a, b}, .way = way, .random = {(uint64_t)(clock_now() * 1e9)}};
    return workers_run(1, measure_on_core, &(Measurement){pair_run, stop_rule, verdict, timings},
                       error);
}
