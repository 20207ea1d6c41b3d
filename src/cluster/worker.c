#include "cluster/worker.h"

#include "cluster/daemon.h"
#include "cluster/engine.h"
#include "cluster/envelope.h"
#include "cluster/log_tail.h"
#include "process/process.h"
#include "tunnel/tunnel.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/path.h"
#include "util/progress.h"

#include <fcntl.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

// One garbled greeting must not end a worker that has the right password.
enum { MOST_DENIALS = 3, POLL_MICROSECONDS = 100000, REFUSAL_LIMIT = 1 << 16 };
static const double denials_seconds = 15;

// An unfit worker stays this long, so that its refusal reaches the coordinator.
static const double grace_seconds = 3;

typedef struct {
    const WorkerOptions *options;
    char *folder, *refusal;
    LogTail log;
    char *last_line; // the line of the log that was last shown
    int denials;
    double first_denial, refused_at;
} WorkerState;

// Work Queue divides all the free disk among the cores, and holds a task back once less than that
// is free. So it is told of only half.
static void add_disk(const char *folder, Strings *argv) {
    struct statvfs disk;
    if (statvfs(folder, &disk) == 0)
        strings_adopt(argv, text_format("--disk=%.0f",
                                        (double)disk.f_bavail * (double)disk.f_frsize / (2 << 20)));
}

// Without a project name, work_queue_worker contacts no catalogue server. It reconnects after a
// minute without a task, and so recovers from a broken link.
static bool start(const WorkerState *worker, char *program, Process *process, Error *error) {
    const WorkerOptions *options = worker->options;
    Strings argv = {0}, environment = {0};
    strings_adopt(&argv, path_of_helper(TUNNEL_PROGRAM));
    strings_add_each(&argv, "connect", PASSWORD_FILE, NULL);
    strings_adopt(&argv, text_format("%d", options->port));
    strings_add_each(&argv, options->host, program, "--workdir=.", "--gpus=0", "--idle-timeout=60",
                     "--connect-timeout=86400", "--max-backoff=2", NULL);
    strings_adopt(&argv, text_format("--cores=%d", options->cores));
    add_disk(worker->folder, &argv);
    char *launcher = path_of_launcher();
    strings_adopt(&environment, text_format(DAEMONS_VARIABLE "=%s", worker->folder));
    strings_adopt(&environment, text_format(LAUNCHER_VARIABLE "=%s", launcher));
    int log = open(worker->log.path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    Job job = {.argv = argv.items,
               .folder = worker->folder,
               .environment = &environment,
               .errors = log,
               .unpinned = true};
    bool started = process_start(&job, process, error);
    close(log);
    free(launcher);
    strings_release(&environment);
    strings_release(&argv);
    return started;
}

static bool note_denial(WorkerState *worker, Error *error) {
    if (clock_now() - worker->first_denial > denials_seconds) {
        worker->first_denial = clock_now();
        worker->denials = 0;
    }
    worker->denials++;
    if (worker->denials < MOST_DENIALS)
        return true;
    error_set(error, ERROR_PROJECT, "%s:%d does not accept this machine's password",
              worker->options->host, worker->options->port);
    return error_note(error, "Copy the file that the tuning there has named, with `scp -p`, and "
                             "see that both have the same release of honecc.");
}

static bool handle_line(WorkerState *worker, char *line, Error *error) {
    static const char own[] = "honecc: ";
    if (strstr(line, TUNNEL_DENIED))
        return note_denial(worker, error);
    bool unreached = text_starts(line, TUNNEL_UNREACHED);
    envelope_sanitise(line);
    if (text_equal(line, worker->last_line) || !(unreached || text_starts(line, own)))
        return true;
    if (unreached)
        progress_note("waiting for work from %s:%d (%s)", worker->options->host,
                      worker->options->port, line + strlen(TUNNEL_UNREACHED));
    else
        progress_note("%s", line + strlen(own));
    free(worker->last_line);
    worker->last_line = text_copy(line);
    return true;
}

static bool check_fitness(WorkerState *worker, Error *error) {
    if (worker->refused_at == 0 && file_exists(worker->refusal))
        worker->refused_at = clock_now();
    if (worker->refused_at == 0 || clock_now() - worker->refused_at < grace_seconds)
        return true;
    Buffer why = {0};
    file_read(worker->refusal, REFUSAL_LIMIT, &why, error);
    error_set(error, ERROR_PROJECT, "this machine is left out: %.*s", (int)why.size - 1,
              buffer_text(&why));
    buffer_release(&why);
    return false;
}

static bool read_log(WorkerState *worker, Error *error) {
    for (;;) {
        char *line = log_tail_line(&worker->log);
        if (!line)
            return true;
        if (!handle_line(worker, line, error))
            return false;
    }
}

static bool wait_for_end(WorkerState *worker, Process *process, Error *error) {
    bool ended = false;
    while (!ended) {
        usleep(POLL_MICROSECONDS);
        ended = process_has_ended(process);
        if (!read_log(worker, error) || !cancel_check(error) || !check_fitness(worker, error))
            return false;
    }
    return true;
}

// Returns true when work_queue_worker has ended by itself, and should be started again.
static bool run_once(WorkerState *worker, char *program, Error *error) {
    Process process;
    if (!start(worker, program, &process, error))
        return false;
    double started = clock_now();
    bool ended = wait_for_end(worker, &process, error);
    process_abandon(&process);
    if (!ended)
        return false;
    if (clock_now() - started >= 1)
        return true;
    Buffer log = {0};
    file_read(worker->log.path, REFUSAL_LIMIT, &log, error);
    error_set(error, ERROR_MACHINE, "work_queue_worker exits immediately");
    process_quote(&log, error);
    buffer_release(&log);
    return false;
}

static bool check_host(const char *host, Error *error) {
    struct addrinfo wanted = {.ai_family = AF_INET}, *found;
    int status = getaddrinfo(host, NULL, &wanted, &found);
    if (status == 0) {
        freeaddrinfo(found);
        return true;
    }
    error_set(error, ERROR_USAGE, "there is no machine named %s: %s", host, gai_strerror(status));
    return error_note(error, "Give its full name, or its address.");
}

static void serve_until_error(WorkerState *worker, char *program, Error *error) {
    const WorkerOptions *options = worker->options;
    char *password = path_join(worker->folder, PASSWORD_FILE);
    bool copied = password_copy(options->password, password, error);
    free(password);
    if (!copied || !check_host(options->host, error))
        return;
    progress_note("providing %d core%s to %s:%d, until Ctrl-C", options->cores,
                  options->cores == 1 ? "" : "s", options->host, options->port);
    while (run_once(worker, program, error))
        continue;
}

bool worker_run(const WorkerOptions *options, Error *error) {
    char *program = engine_program("work_queue_worker", error);
    if (!program)
        return false;
    WorkerState worker = {.options = options, .folder = folder_make_temporary(error)};
    if (worker.folder) {
        worker.refusal = path_join(worker.folder, REFUSAL_FILE);
        worker.log.path = path_join(worker.folder, DAEMON_LOG_FILE);
        serve_until_error(&worker, program, error);
        file_remove(worker.folder);
    }
    log_tail_release(&worker.log);
    free(worker.last_line);
    free(worker.refusal);
    free(worker.folder);
    free(program);
    return false;
}
