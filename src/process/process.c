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

enum { QUOTED_LINES = 12, QUOTED_WIDTH = 200 };

static int lent = -1;

void process_lend(int descriptor) {
    lent = descriptor;
}

bool process_start(const Job *job, Process *process, Error *error) {
    int ends[2];
    if (!cancel_check(error))
        return false;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(error, "cannot start %s", job->argv[0]);
    *process = (Process){.supervisor = fork(), .line = ends[0]};
    if (process->supervisor == 0)
        supervisor_run(job, ends[1], lent);
    if (process->supervisor < 0) {
        error_system(error, "cannot start %s", job->argv[0]);
        close(ends[0]);
    }
    close(ends[1]);
    return process->supervisor > 0;
}

static bool await_report(int line, Error *error) {
    struct pollfd sources[] = {{line, POLLIN, 0}, {cancel_descriptor(), POLLIN, 0}};
    while (cancel_check(error)) {
        double seconds = fmax(0, fmin(cancel_deadline() - clock_now(), 1));
        if (poll(sources, 2, (int)(seconds * 1000) + 1) > 0 && sources[0].revents)
            return true;
    }
    return false;
}

bool process_has_ended(const Process *process) {
    return poll(&(struct pollfd){process->line, POLLIN, 0}, 1, 0) > 0;
}

void process_abandon(Process *process) {
    shutdown(process->line, SHUT_RDWR);
    close(process->line);
    while (waitpid(process->supervisor, NULL, 0) < 0 && errno == EINTR) {
    }
}

bool process_finish(Process *process, Outcome *outcome, Error *error) {
    SupervisorReport report = {0};
    bool finished = await_report(process->line, error);
    if (finished && recv(process->line, &report, sizeof report, 0) != sizeof report)
        finished = error_set(error, ERROR_MACHINE, "a process of honecc's was killed");
    if (finished && report.failure) {
        errno = report.code;
        finished = error_system(error, "cannot %s", report.failure);
    }
    process_abandon(process);
    *outcome = report.outcome;
    return finished;
}

static bool run_attached(const Job *job, Outcome *outcome, Error *error) {
    pid_t child = fork();
    if (child < 0)
        return error_system(error, "cannot start %s", job->argv[0]);
    if (child == 0)
        supervisor_become(job);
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
    return process_start(job, &process, error) && process_finish(&process, outcome, error);
}

bool process_capture(const Job *job, Outcome *outcome, Buffer *printed, Error *error) {
    Job captured = *job;
    captured.output = captured.errors = capture_open();
    if (captured.output < 0)
        return error_system(error, "cannot capture the output of %s", job->argv[0]);
    bool ran = process_run(&captured, outcome, error);
    capture_close(captured.output, printed);
    return ran;
}

bool process_ask(char *const *argv, Buffer *answer, Error *error) {
    Job job = {.argv = argv, .output = capture_open(), .errors = capture_open()};
    Outcome outcome = {0};
    bool answered = process_run(&job, &outcome, error);
    Buffer complaints = {0};
    capture_close(job.output, answer);
    capture_close(job.errors, &complaints);
    if (answered && outcome.status != 0) {
        answered =
            error_set(error, ERROR_MACHINE, "%s failed with status %d", argv[0], outcome.status);
        process_quote(&complaints, error);
    }
    buffer_release(&complaints);
    return answered;
}

void process_quote(const Buffer *printed, Error *error) {
    size_t tail = printed->size > 16384 ? printed->size - 16384 : 0;
    Strings lines = {0};
    strings_split(&lines, buffer_text(printed) + tail, "\r\n");
    for (int i = lines.count > QUOTED_LINES ? lines.count - QUOTED_LINES : 0; i < lines.count; i++)
        error_note(error, "| %.*s", QUOTED_WIDTH, lines.items[i]);
    strings_release(&lines);
}
