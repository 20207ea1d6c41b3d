#include "workload/runner.h"

#include "process/threads.h"
#include "util/memory.h"
#include "workload/kinds.h"
#include "workload/run_limits.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_RERUNS = 3 };

// A program that is built for size may well be several times slower than the baseline.
static const double untimed_slack = 3;

static ViewKind choose_view_kind(const char *root, const char *scratch, bool has_overlays) {
    if (view_can_mount(root, scratch))
        return VIEW_MOUNTED;
    return has_overlays ? VIEW_COPIED : VIEW_IN_PLACE;
}

void runner_init(Runner *runner, const Workloads *workloads, const char *root, const char *scratch,
                 int workers, bool has_overlays) {
    *runner = (Runner){
        .workloads = workloads, .root = root, .scratch = scratch, .view_count = 2 * workers};
    ViewKind kind = choose_view_kind(root, scratch, has_overlays);
    runner->views = memory_new((size_t)runner->view_count, sizeof(View));
    for (int i = 0; i < runner->view_count; i++)
        runner->views[i] =
            (View){.kind = kind, .root = root, .scratch = text_format("%s/view-%03d", scratch, i)};
    for (int i = 0; i < MOST_WORKLOADS; i++)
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

Run runner_make_run(const Runner *runner, const View *view, const Executable *executable,
                    int workload) {
    return (Run){.kind = workload_kind_find(runner->workloads->kind),
                 .workloads = runner->workloads,
                 .workload = workload,
                 .view = view,
                 .repeats = runner->references[workload].repeats,
                 .executable = executable,
                 .job = {.limits = runner->references[workload].limits, .unpinned = true},
                 .tracked = written_tracked(runner->written, workload)};
}

// Runs and judges the baseline in the way that `model` was run. The caller releases `rerun`.
static bool rerun_baseline(const Runner *runner, const Run *model, Run *rerun, Fault *fault,
                           Error *error) {
    *rerun = runner_make_run(runner, model->view, runner->baseline, model->workload);
    rerun->job = model->job;
    if (!run_once(rerun, error))
        return false;
    run_judge(rerun, &runner->references[model->workload], fault);
    return true;
}

// Leaves out of the comparison the files that the baseline itself varies. A name pattern that is
// learned from two random names can be too narrow by chance, so the baseline is run again for as
// long as it shows something new.
static bool learn_varying_files(const Runner *runner, const Run *run, const Strings *differences,
                                Error *error) {
    for (int i = 0; i < MOST_RERUNS; i++) {
        if (!written_first_difference(runner->written, run->workload, differences))
            break;
        Run rerun;
        Fault fault = {0};
        bool ran = rerun_baseline(runner, run, &rerun, &fault, error);
        // A run that misbehaves may have been cut short, and so shows nothing about its files.
        bool learned = false;
        if (ran && !fault.rejection)
            learned = written_learn(runner->written, &rerun);
        run_release(&rerun);
        if (!learned)
            return ran;
    }
    return true;
}

bool runner_judge(const Runner *runner, const Run *run, Fault *fault, Error *error) {
    run_judge(run, &runner->references[run->workload], fault);
    if (fault->rejection)
        return true;
    Strings differences = {0};
    written_compare(runner->written, run, &differences, fault);
    bool judged = learn_varying_files(runner, run, &differences, error);
    const char *difference = written_first_difference(runner->written, run->workload, &differences);
    if (difference) {
        fault->rejection = REJECTED_OUTPUT;
        snprintf(fault->detail, sizeof fault->detail, "%s", difference);
    }
    strings_release(&differences);
    return judged;
}

bool runner_judge_candidate(const Runner *runner, const Run *run, Fault *fault, Error *error) {
    if (!runner_judge(runner, run, fault, error))
        return false;
    bool differs = fault->rejection == REJECTED_OUTPUT || fault->rejection == REJECTED_STATUS;
    if (!differs || run->executable == runner->baseline)
        return true;
    Run rerun;
    Fault baseline_fault = {0};
    bool ran = rerun_baseline(runner, run, &rerun, &baseline_fault, error);
    run_release(&rerun);
    if (baseline_fault.rejection)
        return compare_baseline_failed(&baseline_fault, error);
    return ran;
}

void runner_compared(const Runner *runner, Compared *compared) {
    const Workloads *workloads = runner->workloads;
    compared_release(compared);
    bool has_output = written_describe(runner->written, compared);
    for (int i = 0; i < workloads->commands.count; i++) {
        has_output |= !reference_is_blank(&runner->references[i], workloads);
        for (int output = 0; output < workloads->outputs.count; output++)
            compared->files += reference_has_output(&runner->references[i], output);
    }
    compared->status_only = workloads->commands.count && !has_output;
}

// A file may hold the date, so its content stands for the workload's inputs only where no other
// output does.
Hash runner_hash_written(const Runner *runner, Hash hash) {
    const Workloads *workloads = runner->workloads;
    bool exact = output_match_is_exact(&workloads->output_match);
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

typedef bool RunJudge(const Runner *runner, const Run *run, Fault *fault, Error *error);

static bool try_in_view(const Runner *runner, const View *view, const Executable *executable,
                        double slack, RunJudge *judge, Fault *fault, Error *error) {
    *fault = (Fault){0};
    for (int i = 0; !fault->rejection && i < runner->workloads->commands.count; i++) {
        Run run = runner_make_run(runner, view, executable, i);
        run.job.limits = run_limits_scale(run.job.limits, slack);
        bool ok = run_once(&run, error);
        if (ok)
            ok = judge(runner, &run, fault, error);
        run_release(&run);
        if (!ok)
            return false;
    }
    return true;
}

bool runner_try(const Runner *runner, const Executable *executable, double slack, Fault *fault,
                Error *error) {
    return try_in_view(runner, &runner->views[0], executable, slack, runner_judge, fault, error);
}

bool runner_try_on_worker(const Runner *runner, int worker, const Executable *executable,
                          Fault *fault, Error *error) {
    return try_in_view(runner, &runner->views[2 * worker], executable, untimed_slack,
                       runner_judge_candidate, fault, error);
}

bool runner_peak(const Runner *runner, int worker, const Executable *executable, int workload,
                 double *peak, Fault *fault, Error *error) {
    Run run = runner_make_run(runner, &runner->views[2 * worker], executable, workload);
    run.job.limits = run_limits_scale(run.job.limits, untimed_slack);
    run.job.polled_often = true;
    bool ran = run_once(&run, error);
    if (ran)
        ran = runner_judge_candidate(runner, &run, fault, error);
    *peak = (double)run.outcome.peak;
    run_release(&run);
    return ran;
}
