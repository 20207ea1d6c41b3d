#include "process/process.h"

#include "process/supervisor.h"
#include "util/cancel.h"
#include "util/file.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { QUOTED_LINES = 12, QUOTED_WIDTH = 200, QUOTED_BYTES = 16384 };

static int lent = -1;

void process_hold_descriptor(int descriptor) {
    lent = descriptor;
}

bool process_start(const Job *job, Process *process, Error *error) {
    int ends[2];
    if (!cancel_check(error))
        return false;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(error, "cannot start %s", job->argv[0]);
    *process = (Process){.supervisor = fork(), .socket = ends[0]};
    if (process->supervisor == 0)
        supervisor_run(job, ends[1], lent);
    if (process->supervisor < 0) {
        error_system(error, "cannot start %s", job->argv[0]);
        close(ends[0]);
    }
    close(ends[1]);
    return process->supervisor > 0;
}

static bool await_report(int socket, Error *error) {
    struct pollfd sources[] = {{.fd = socket, .events = POLLIN},
                               {.fd = cancel_descriptor(), .events = POLLIN}};
    while (cancel_check(error)) {
        double seconds = fmax(0, fmin(cancel_deadline() - clock_now(), 1));
        if (poll(sources, 2, (int)(seconds * 1000) + 1) > 0 && sources[0].revents)
            return true;
    }
    return false;
}

bool process_has_ended(const Process *process) {
    return poll(&(struct pollfd){.fd = process->socket, .events = POLLIN}, 1, 0) > 0;
}

void process_abandon(Process *process) {
    shutdown(process->socket, SHUT_RDWR);
    close(process->socket);
    while (waitpid(process->supervisor, NULL, 0) < 0 && errno == EINTR) {
    }
}

static bool receive_report(int socket, SupervisorReport *report, Error *error) {
    if (!await_report(socket, error))
        return false;
    if (recv(socket, report, sizeof *report, 0) != sizeof *report)
        return error_set(error, ERROR_MACHINE, "one of honecc's processes was killed");
    if (report->failure) {
        errno = report->code;
        return error_system(error, "cannot %s", report->failure);
    }
    return true;
}

bool process_finish(Process *process, Outcome *outcome, Error *error) {
    SupervisorReport report = {0};
    bool finished = receive_report(process->socket, &report, error);
    process_abandon(process);
    *outcome = report.outcome;
    return finished;
}

static bool run_attached(const Job *job, Outcome *outcome, Error *error) {
    pid_t child = fork();
    if (child < 0)
        return error_system(error, "cannot start %s", job->argv[0]);
    if (child == 0)
        supervisor_exec(job);
    int status = 0;
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR)
            return error_system(error, "cannot wait for %s", job->argv[0]);
        kill(child, cancel_signal());
    }
    *outcome = (Outcome){0};
    supervisor_read_status(status, outcome);
    return cancel_check(error);
}

bool process_run(const Job *job, Outcome *outcome, Error *error) {
    Process process = {0};
    if (job->attached)
        return run_attached(job, outcome, error);
    if (!process_start(job, &process, error))
        return false;
    return process_finish(&process, outcome, error);
}

bool process_capture(const Job *job, Outcome *outcome, Buffer *printed, Error *error) {
    Job captured = *job;
    captured.output = capture_open();
    captured.errors = captured.output;
    if (captured.output < 0)
        return error_system(error, "cannot capture the output of %s", job->argv[0]);
    bool ran = process_run(&captured, outcome, error);
    capture_close(captured.output, printed);
    return ran;
}

bool process_output(char *const *argv, Buffer *answer, Error *error) {
    Job job = {.argv = argv, .output = capture_open(), .errors = capture_open()};
    Outcome outcome = {0};
    bool answered = process_run(&job, &outcome, error);
    Buffer diagnostics = {0};
    capture_close(job.output, answer);
    capture_close(job.errors, &diagnostics);
    if (answered && outcome.status != 0) {
        answered =
            error_set(error, ERROR_MACHINE, "%s failed with status %d", argv[0], outcome.status);
        process_quote(&diagnostics, error);
    }
    buffer_release(&diagnostics);
    return answered;
}

void process_quote(const Buffer *printed, Error *error) {
    size_t tail = printed->size > QUOTED_BYTES ? printed->size - QUOTED_BYTES : 0;
    Strings lines = {0};
    strings_split(&lines, buffer_text(printed) + tail, "\r\n");
    int first = lines.count > QUOTED_LINES ? lines.count - QUOTED_LINES : 0;
    for (int i = first; i < lines.count; i++)
        error_note(error, "| %.*s", QUOTED_WIDTH, lines.items[i]);
    strings_release(&lines);
}
