#include "workload/run.h"

#include "util/memory.h"
#include "util/path.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { LEAST_FREE_BLOCKS = 4, QUOTED_BYTES = 4096 };

void run_release(Run *run) {
    file_states_release(&run->files_before);
}

const char *run_command(const Run *run) {
    if (run->executable->command)
        return run->executable->command;
    return run->workloads->commands.items[run->workload];
}

static int open_stream(const View *view, const char *name) {
    char *path = path_join(view->scratch, name);
    // Truncating a file makes ext4 write it out when it is closed; a new file stays in memory.
    unlink(path);
    int stream = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    free(path);
    return stream;
}

static bool spawn(Run *run, const char *command, Job job, Error *error) {
    job.output = open_stream(run->view, "stdout");
    job.errors = open_stream(run->view, "stderr");
    bool started = false;
    if (job.output >= 0 && job.errors >= 0)
        started = view_start(run->view, run->executable, command, &job, &run->process, error);
    else
        error_system(error, "cannot write in %s", run->view->scratch);
    if (job.output >= 0)
        close(job.output);
    if (job.errors >= 0)
        close(job.errors);
    return started;
}

// Returns NULL if the run is not watched.
static char *watch_log_path(const Run *run) {
    return run->job.watched ? path_join(run->view->scratch, "watched") : NULL;
}

// The supervisor kills all that the command has started, and its writes do not count as the run's.
static bool run_preparation(Run *run, Error *error) {
    Job job = run->job;
    job.turn = TURN_ALWAYS;
    if (!spawn(run, run->workloads->prepare, job, error))
        return false;
    return process_finish(&run->process, &run->preparation, error);
}

bool run_spawn_timed(Run *run, const char *command, Error *error) {
    char *watch_log = watch_log_path(run);
    Job job = run->job;
    job.watch_log = watch_log;
    job.reports_peak = run->workloads->measures_memory;
    bool started = spawn(run, command, job, error);
    free(watch_log);
    return started;
}

static char *output_path(const Run *run, int output) {
    if (output == STANDARD_OUTPUT)
        return path_join(run->view->scratch, "stdout");
    return view_written_path(run->view, run->workloads->outputs.items[output]);
}

static void stamp_outputs(Run *run) {
    bool any_exists = false;
    for (int i = 0; i < run->workloads->outputs.count; i++) {
        char *path = output_path(run, i);
        run->output_stamps[i] = hash_stamp(path);
        any_exists |= run->output_stamps[i] != 0;
        free(path);
    }
    // File times move in ticks of up to 10 ms, and a rewritten file must get a new stamp.
    if (any_exists)
        usleep(11000);
}

bool run_prepare(Run *run, Error *error) {
    if (!view_reset(run->view, run->executable, error))
        return false;
    if (run->workloads->prepare && !run_preparation(run, error))
        return false;
    stamp_outputs(run);
    changes_begin(run->view, run->tracked, &run->files_before);
    return true;
}

bool run_start(Run *run, Error *error) {
    if (run->preparation.status != 0)
        return true;
    return run->kind->start(run, error);
}

// Output that a full disk has cut short is not the program's fault.
static bool check_disk_space(const View *view, Error *error) {
    struct statvfs disk;
    if (statvfs(view->scratch, &disk) != 0 || !disk.f_blocks)
        return true;
    fsblkcnt_t free_blocks = geteuid() ? disk.f_bavail : disk.f_bfree;
    if (free_blocks > LEAST_FREE_BLOCKS)
        return true;
    errno = ENOSPC;
    return error_system(error, "cannot keep the workload's output in %s", view->scratch);
}

bool run_finish(Run *run, Error *error) {
    // A failed preparation counts as a failed run, since it may have used the candidate's program.
    if (run->preparation.status != 0)
        run->outcome = run->preparation;
    else if (!run->kind->finish(run, error))
        return false;
    return check_disk_space(run->view, error);
}

static bool measure_energy(Run *run, const MeterReading *before, Error *error) {
    if (meter_since(&run->workloads->meter, before, &run->joules, error))
        return true;
    // Once there is a reference, run_judge rejects a run that the meter has missed.
    bool has_reference = run->job.limits.seconds > 0;
    return has_reference && run->joules <= 0;
}

bool run_once(Run *run, Error *error) {
    MeterReading before = {0};
    run->joules = NAN;
    if (!run_prepare(run, error))
        return false;
    if (run->metered && !meter_read(&run->workloads->meter, &before, error))
        return false;
    if (!run_start(run, error))
        return false;
    if (!run_finish(run, error))
        return false;
    if (run->metered && run->workloads->statuses[run->outcome.status])
        return measure_energy(run, &before, error);
    return true;
}

// A file that an earlier run has left must not count as the work of this run.
char *run_written_output(const Run *run, int output) {
    char *path = output_path(run, output);
    if (file_exists(path) &&
        (output == STANDARD_OUTPUT || hash_stamp(path) != run->output_stamps[output]))
        return path;
    free(path);
    return NULL;
}

void run_changes(const Run *run, FileStates *changes) {
    Strings outputs = {0};
    for (int i = 0; i < run->workloads->outputs.count; i++)
        strings_adopt(&outputs, output_path(run, i));
    char *watch_log = watch_log_path(run);
    FileStates all = {0};
    changes_find(run->view, run->executable, &run->files_before, run->tracked, watch_log, &all);
    for (int i = 0; i < all.count; i++) {
        char *path = view_file(run->view, all.items[i].name);
        if (strings_find(&outputs, path) < 0)
            file_states_add(changes, &all.items[i]);
        free(path);
    }
    file_states_release(&all);
    free(watch_log);
    strings_release(&outputs);
}

MetricReading run_metric(const Run *run) {
    static const char *const streams[] = {"stdout", "stderr"};
    MetricReading reading = {0};
    for (int i = 0; reading.value == 0 && i < COUNT(streams); i++) {
        char *path = path_join(run->view->scratch, streams[i]);
        Mapping printed;
        Error ignored;
        if (file_map(path, &printed, &ignored)) {
            reading = metric_read(&run->workloads->metric, printed);
            mapping_release(&printed);
        }
        free(path);
    }
    return reading;
}

void run_quote(const Run *run, Error *error) {
    char *path = path_join(run->view->scratch, "stderr");
    Mapping printed;
    Error ignored;
    if (file_map(path, &printed, &ignored)) {
        size_t size = printed.size < QUOTED_BYTES ? printed.size : QUOTED_BYTES;
        Buffer tail = {0};
        buffer_append(&tail, printed.data + printed.size - size, size);
        process_quote(&tail, error);
        buffer_release(&tail);
        mapping_release(&printed);
    }
    free(path);
}
