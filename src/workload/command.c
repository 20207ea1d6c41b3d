#include "workload/command.h"

#include "util/memory.h"
#include "util/path.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

// Standard output is handled as the output before the first.
enum { STANDARD_OUTPUT = -1 };

enum { LEAST_FREE_BLOCKS = 4 };

const char *method_name(Method method) {
    return method == METHOD_PAIRED ? "paired" : "alternating";
}

void workloads_release(Workloads *workloads) {
    strings_release(&workloads->commands);
    strings_release(&workloads->outputs);
    output_match_release(&workloads->output_match);
    metric_release(&workloads->metric);
    meter_close(&workloads->meter);
}

void run_release(Run *run) {
    file_states_release(&run->before);
}

const char *run_command(const Run *run) {
    return run->executable->command ? run->executable->command
                                    : run->workloads->commands.items[run->workload];
}

static int open_stream(const View *view, const char *name) {
    char *path = path_join(view->scratch, name);
    // Truncating a file makes ext4 write it out when it is closed; a new one stays in memory.
    unlink(path);
    int stream = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    free(path);
    return stream;
}

static bool start(Run *run, const char *command, Job job, Error *error) {
    job.output = open_stream(run->view, "stdout");
    job.errors = open_stream(run->view, "stderr");
    bool started = job.output >= 0 && job.errors >= 0
                       ? view_start(run->view, run->executable, command, &job, &run->process, error)
                       : error_system(error, "cannot write in %s", run->view->scratch);
    if (job.output >= 0)
        close(job.output);
    if (job.errors >= 0)
        close(job.errors);
    return started;
}

static char *output_path(const Run *run, int output) {
    if (output == STANDARD_OUTPUT)
        return path_join(run->view->scratch, "stdout");
    return view_written_path(run->view, run->workloads->outputs.items[output]);
}

static void stamp_outputs(Run *run) {
    bool any = false;
    for (int i = 0; i < run->workloads->outputs.count; i++) {
        char *path = output_path(run, i);
        run->stamps[i] = hash_stamp(path);
        any |= run->stamps[i] != 0;
        free(path);
    }
    // File times move in ticks of up to 10 ms, and a rewrite must be seen as one.
    if (any)
        usleep(11000);
}

bool run_prepare(Run *run, Error *error) {
    const char *prepare = run->workloads->prepare;
    if (!view_reset(run->view, run->executable, error))
        return false;
    if (prepare && (!start(run, prepare, run->pattern, error) ||
                    !process_finish(&run->process, &run->prepared, error)))
        return false;
    stamp_outputs(run);
    changes_begin(run->view, run->tracked, &run->before);
    return true;
}

// NULL if the run is not watched.
static char *watch_log_path(const Run *run) {
    return run->pattern.watched ? path_join(run->view->scratch, "watched") : NULL;
}

bool run_start(Run *run, Error *error) {
    if (run->prepared.status != 0)
        return true;
    char *watch_log = watch_log_path(run);
    Job job = run->pattern;
    job.watch_log = watch_log;
    bool started = start(run, run_command(run), job, error);
    free(watch_log);
    return started;
}

// Output that a full disk has cut short is not the program's fault.
static bool check_room(const View *view, Error *error) {
    struct statvfs disk;
    if (statvfs(view->scratch, &disk) != 0 || !disk.f_blocks ||
        (geteuid() ? disk.f_bavail : disk.f_bfree) > LEAST_FREE_BLOCKS)
        return true;
    errno = ENOSPC;
    return error_system(error, "cannot keep the workload's output in %s", view->scratch);
}

// A preparation that fails stands for its run: it may have used the candidate's program.
bool run_finish(Run *run, Error *error) {
    run->outcome = run->prepared;
    return (run->prepared.status != 0 || process_finish(&run->process, &run->outcome, error)) &&
           check_room(run->view, error);
}

bool run_whole(Run *run, Error *error) {
    const Meter *meter = &run->workloads->meter;
    Reading before = {0};
    run->joules = NAN;
    // Once there is a reference, a run that the meter has missed is for run_judge.
    return run_prepare(run, error) && (!run->metered || meter_read(meter, &before, error)) &&
           run_start(run, error) && run_finish(run, error) &&
           (!run->metered || !run->workloads->statuses[run->outcome.status] ||
            meter_since(meter, &before, &run->joules, error) ||
            (run->joules <= 0 && run->pattern.limits.seconds > 0));
}

// NULL if the run did not write it. A file left by an earlier run must not pass for its work.
static char *written_output(const Run *run, int output) {
    char *path = output_path(run, output);
    if (file_exists(path) && (output == STANDARD_OUTPUT || hash_stamp(path) != run->stamps[output]))
        return path;
    free(path);
    return NULL;
}

void run_changes(const Run *run, FileStates *changes) {
    Strings named = {0};
    for (int i = 0; i < run->workloads->outputs.count; i++)
        strings_adopt(&named, output_path(run, i));
    char *watch_log = watch_log_path(run);
    FileStates all = {0};
    changes_find(run->view, run->executable, &run->before, run->tracked, watch_log, &all);
    for (int i = 0; i < all.count; i++) {
        char *path = view_file(run->view, all.items[i].name);
        if (strings_find(&named, path) < 0)
            file_states_add(changes, &all.items[i]);
        free(path);
    }
    file_states_release(&all);
    free(watch_log);
    strings_release(&named);
}

static char *kept_path(const Reference *reference, int output) {
    return text_format("%s/%d", reference->folder, output - STANDARD_OUTPUT);
}

bool run_keep(const Run *run, const Reference *reference, Error *error) {
    file_remove(reference->folder);
    bool kept = folder_make(reference->folder, error);
    for (int i = STANDARD_OUTPUT; kept && i < run->workloads->outputs.count; i++) {
        char *written = written_output(run, i), *copy = kept_path(reference, i);
        kept = !written || file_copy(written, copy, error);
        free(written);
        free(copy);
    }
    return kept;
}

bool reference_has_output(const Reference *reference, int output) {
    char *path = kept_path(reference, output);
    bool has = file_exists(path);
    free(path);
    return has;
}

bool reference_is_blank(const Reference *reference, const Workloads *workloads) {
    bool blank = true;
    for (int i = STANDARD_OUTPUT; blank && i < workloads->outputs.count; i++) {
        char *path = kept_path(reference, i);
        Mapping kept;
        file_map(path, &kept, &(Error){0});
        blank = output_match_is_blank(&workloads->output_match, kept);
        mapping_release(&kept);
        free(path);
    }
    return blank;
}

Hash reference_hash(const Reference *reference, const Workloads *workloads) {
    Hash hash = 0;
    for (int i = STANDARD_OUTPUT; i < workloads->outputs.count; i++) {
        char *path = kept_path(reference, i);
        hash = hash_number(hash, hash_file(path));
        free(path);
    }
    return hash;
}

Hash workloads_hash(Hash hash, const Workloads *workloads, const Reference *references) {
    const OutputMatch *output_match = &workloads->output_match;
    hash = hash_strings(hash_strings(hash, &workloads->commands), &workloads->outputs);
    hash = hash_number(hash_text(hash, workloads->prepare), output_match->patterns);
    hash = hash_bytes(hash, &output_match->tolerance, sizeof output_match->tolerance);
    bool exact = !output_match->ignored_count && output_match->tolerance == 0;
    for (int i = 0; exact && i < workloads->commands.count; i++)
        hash = hash_number(hash, reference_hash(&references[i], workloads));
    return hash;
}

void run_describe(const char *name, const Difference *difference, Fault *fault) {
    snprintf(fault->detail, sizeof fault->detail,
             "%.200s differs\n  line %ld, first run:  %s\n  line %ld, this run:   %s\n"
             "  To leave such lines out of the comparison: --ignore '%s'; for numbers that may "
             "differ a little: --tolerance 1e-6",
             name, difference->line, difference->expected, difference->line, difference->found,
             *difference->pattern ? difference->pattern : "REGEX");
}

static void judge_output(const Run *run, const Reference *reference, int output, Fault *fault) {
    const char *name =
        output == STANDARD_OUTPUT ? "the standard output" : run->workloads->outputs.items[output];
    char *written = written_output(run, output), *kept = kept_path(reference, output);
    Mapping expected = {0}, found = {0};
    Error ignored;
    bool was_written = file_map(kept, &expected, &ignored);
    bool is_written = written && file_map(written, &found, &ignored);
    Difference difference;
    if (was_written != is_written) {
        fault->rejection = REJECTED_OUTPUT;
        snprintf(fault->detail, sizeof fault->detail,
                 "%.200s is written by one run and not by the other", name);
    } else if (is_written &&
               !output_match_holds(&run->workloads->output_match, expected, found, &difference)) {
        fault->rejection = REJECTED_OUTPUT;
        run_describe(name, &difference, fault);
    }
    mapping_release(&expected);
    mapping_release(&found);
    free(written);
    free(kept);
}

static void judge_metric(const Run *run, const Reference *reference, Fault *fault) {
    MetricReading metric_reading = run_metric(run);
    if (metric_reading.value == 0)
        *fault = (Fault){REJECTED_OUTPUT, "it prints no number above 0 for --metric"};
    else if (!metric_is_comparable(&metric_reading, &reference->metric_reading))
        *fault = (Fault){REJECTED_OUTPUT,
                         "--metric matches other lines or units than in the first run\n"
                         "  Have it match each benchmark's line, whatever unit is printed there, "
                         "and have numbers printed without commas."};
}

void run_judge(const Run *run, const Reference *reference, Fault *fault) {
    const Outcome *outcome = &run->outcome;
    const ProcessLimits *limits = &run->pattern.limits;
    if (outcome->ending == ENDED_TIME) {
        *fault = (Fault){REJECTED_TIME, "it takes many times as long, or hangs"};
    } else if (limits->memory && outcome->memory > limits->memory) {
        *fault = (Fault){REJECTED_MEMORY, "it takes many times as much memory"};
    } else if (limits->written && outcome->written > limits->written) {
        *fault = (Fault){REJECTED_OUTPUT_LIMIT, "it writes many times as much"};
    } else if (outcome->status != reference->status || run->prepared.status != 0) {
        fault->rejection = REJECTED_STATUS;
        snprintf(fault->detail, sizeof fault->detail, "the exit status is %d instead of %d",
                 outcome->status, reference->status);
    }
    for (int i = STANDARD_OUTPUT; !fault->rejection && i < run->workloads->outputs.count; i++)
        judge_output(run, reference, i, fault);
    if (!fault->rejection && run->metered && run->joules <= 0)
        *fault = (Fault){REJECTED_OUTPUT, "the meter has not gone forward during it"};
    if (!fault->rejection && run->workloads->metric.text)
        judge_metric(run, reference, fault);
}

MetricReading run_metric(const Run *run) {
    static const char *const streams[] = {"stdout", "stderr"};
    MetricReading metric_reading = {0};
    for (int i = 0; metric_reading.value == 0 && i < COUNT(streams); i++) {
        char *path = path_join(run->view->scratch, streams[i]);
        Mapping printed;
        Error ignored;
        if (file_map(path, &printed, &ignored)) {
            metric_reading = metric_read(&run->workloads->metric, printed);
            mapping_release(&printed);
        }
        free(path);
    }
    return metric_reading;
}

void run_quote(const Run *run, Error *error) {
    char *path = path_join(run->view->scratch, "stderr");
    Mapping printed;
    Error ignored;
    if (file_map(path, &printed, &ignored)) {
        size_t size = printed.size < 4096 ? printed.size : 4096;
        Buffer tail = {0};
        buffer_append(&tail, printed.data + printed.size - size, size);
        process_quote(&tail, error);
        buffer_release(&tail);
        mapping_release(&printed);
    }
    free(path);
}
