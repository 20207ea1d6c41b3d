// The supervisor adopts every orphan of its job, so nothing escapes it by forking or by setsid().
//
// It is the fork of a process with threads, and so stays away from anything that another thread
// may have locked: the heap and stdio.
#include "process/supervisor.h"

#include "process/procfs.h"
#include "process/threads.h"
#include "util/cancel.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// The supervisor keeps these descriptors after the job's three streams.
enum { PARENT_SOCKET = 3, LENT = 4 };

enum { MOST_VARIABLES = 8192 };

// A watched run is not timed, and is polled often so that short-lived threads are seen.
enum { POLL_MS = 100, WATCHED_POLL_MS = 10 };

static const double seconds_after_interrupt = 2;

static bool is_overridden(const char *variable, const Strings *changes) {
    size_t length = strcspn(variable, "=") + 1;
    for (int i = 0; changes && i < changes->count; i++)
        if (strncmp(variable, changes->items[i], length) == 0)
            return true;
    return false;
}

void supervisor_exec(const Job *job) {
    static char *variables[MOST_VARIABLES + 1];
    int count = 0;
    for (int i = 0; job->environment && i < job->environment->count; i++)
        variables[count++] = job->environment->items[i];
    for (char **variable = environ; *variable && count < MOST_VARIABLES; variable++)
        if (!is_overridden(*variable, job->environment))
            variables[count++] = *variable;
    if (job->attached && job->output > 0)
        dup2(job->output, STDOUT_FILENO);
    if (job->attached && job->errors > 0)
        dup2(job->errors, STDERR_FILENO);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!job->folder || chdir(job->folder) == 0)
        execvpe(job->argv[0], job->argv, variables);
    char message[512];
    snprintf(message, sizeof message, "%.400s: %s\n", job->argv[0], strerrordesc_np(errno));
    ssize_t written = write(STDERR_FILENO, message, strlen(message));
    _exit(written < 0 ? 126 : 127);
}

void supervisor_read_status(int status, Outcome *outcome) {
    outcome->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    if (outcome->ending == ENDED_EXIT && WIFSIGNALED(status))
        outcome->ending = ENDED_SIGNAL;
}

// Keeps the job's three streams, the socket and the lent descriptor. All others are closed: above
// all our locks, and the sockets of other supervisors.
static void arrange_descriptors(const Job *job, int socket, int lent) {
    int null_device = open("/dev/null", O_RDWR);
    int wanted[] = {null_device, job->output > 0 ? job->output : null_device,
                    job->errors > 0 ? job->errors : null_device, socket,
                    lent >= 0 ? lent : null_device};
    for (int i = 0; i <= LENT; i++)
        wanted[i] = fcntl(wanted[i], F_DUPFD, LENT + 1);
    for (int i = 0; i <= LENT; i++)
        dup3(wanted[i], i, i >= PARENT_SOCKET ? O_CLOEXEC : 0);
    closefrom(LENT + 1);
}

static void detach(const Job *job, int socket, int lent) {
    arrange_descriptors(job, socket, lent);
    // A new session and a new name keep the supervisor safe from a kill aimed at honecc's process
    // group or name.
    setsid();
    prctl(PR_SET_NAME, "keeper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGXFSZ, SIG_DFL);
    if (job->unpinned)
        workers_unpin();
}

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static size_t size_of(int file) {
    struct stat status;
    return fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
}

static void check_limits(const ProcessLimits *limits, double started, ProcessTotals totals,
                         Outcome *outcome) {
    outcome->memory = larger(outcome->memory, totals.memory);
    outcome->peak = larger(outcome->peak, totals.program_memory);
    outcome->written =
        larger(totals.written, larger(size_of(STDOUT_FILENO), size_of(STDERR_FILENO)));
    if (limits->memory && outcome->memory > limits->memory)
        outcome->ending = ENDED_MEMORY;
    else if ((limits->written && outcome->written > limits->written) ||
             (limits->printed && size_of(STDOUT_FILENO) > limits->printed))
        outcome->ending = ENDED_OUTPUT_LIMIT;
    else if (limits->seconds > 0 && clock_now() - started > limits->seconds)
        outcome->ending = ENDED_TIME;
}

static void count_poll(ProcessTotals totals, bool awaits_supervisor, Outcome *outcome) {
    outcome->threaded |= totals.threaded;
    // On a busy machine, a job that has ended or has a watched call pending would often seem idle.
    if (awaits_supervisor && !totals.running)
        return;
    outcome->polls++;
    outcome->running += totals.running;
    outcome->idle_polls += totals.running == 0;
}

static bool has_ended(pid_t child) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

static int poll_for(struct pollfd *sources, nfds_t count, double seconds) {
    return ppoll(sources, count, &(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
}

// Returns when the child has ended, has broken a limit, or is no longer wanted.
static void monitor(const Job *job, pid_t child, const SyscallWatch *watch, int listener,
                    double started, Turns *turns, Outcome *outcome) {
    enum { PARENT, CHILD, LISTENER, SOURCES };
    struct pollfd sources[SOURCES] = {
        [PARENT] = {.fd = PARENT_SOCKET, .events = POLLIN},
        [CHILD] = {.fd = pidfd_open(child, 0), .events = POLLIN},
        [LISTENER] = {.fd = listener, .events = POLLIN},
    };
    int poll_ms = job->watched || job->polled_often ? WATCHED_POLL_MS : POLL_MS;
    // Without a pidfd, nothing wakes the supervisor when the child ends.
    int timeout_ms = sources[CHILD].fd < 0 ? 1 : poll_ms;
    double polled = started;
    while (outcome->ending == ENDED_EXIT && !has_ended(child)) {
        double seconds = fmin(timeout_ms * 1e-3, turns_follow(turns));
        if (poll_for(sources, SOURCES, seconds) > 0 && sources[PARENT].revents)
            return;
        if (sources[LISTENER].revents & POLLIN)
            watch_answer(listener, watch, &outcome->side_effects);
        if (!sources[CHILD].revents && clock_now() - polled >= poll_ms * 1e-3) {
            // The check takes a while, and must not delay the next turn.
            turns_follow(turns);
            ProcessTotals totals = procfs_sum_descendants();
            count_poll(totals, poll(sources, SOURCES, 0) > 0, outcome);
            check_limits(&job->limits, started, totals, outcome);
            polled = clock_now();
        }
    }
}

// Returns false if some process is still there after `seconds`.
static bool reap_within(double seconds, pid_t child, Outcome *outcome) {
    double deadline = clock_now() + seconds;
    for (;;) {
        int status = 0;
        struct rusage usage;
        pid_t reaped = wait4(-1, &status, WNOHANG, &usage);
        // The child is a fork of honecc, and has inherited its peak.
        if (reaped == child)
            supervisor_read_status(status, outcome);
        else if (reaped > 0)
            outcome->peak = larger(outcome->peak, (size_t)usage.ru_maxrss << 10);
        if (reaped < 0 && errno != EINTR)
            return true;
        if (reaped == 0 && clock_now() > deadline)
            return false;
        if (reaped == 0)
            usleep(500);
    }
}

// Make removes a half-written target only if it is interrupted, and not if it is killed. SIGTERM
// comes second, since a make passes it on to the makes below, which die of getting it twice.
static bool interrupt(pid_t child, Outcome *outcome) {
    // Make reports what it removes, perhaps to a `tee` that the same signal has ended.
    procfs_hold_pipes();
    kill(-child, SIGINT);
    if (reap_within(seconds_after_interrupt, child, outcome))
        return true;
    procfs_signal_descendants(SIGTERM);
    return reap_within(seconds_after_interrupt, child, outcome);
}

// honecc-peak joins the process group of its command.
static pid_t group_of(const Job *job, pid_t child) {
    pid_t group = job->reports_peak ? getpgid(child) : child;
    return group > 0 && group != getpgrp() ? group : child;
}

static void kill_and_reap(const Job *job, pid_t child, Outcome *outcome) {
    if (job->terminates_leftovers && has_ended(child)) {
        procfs_signal_descendants(SIGTERM);
        if (reap_within(seconds_after_interrupt, child, outcome))
            return;
    } else if (job->interruptible && !has_ended(child)) {
        if (interrupt(child, outcome))
            return;
    } else {
        kill(-group_of(job, child), SIGKILL);
        kill(child, SIGKILL);
        int status = 0;
        if (waitpid(child, &status, 0) == child)
            supervisor_read_status(status, outcome);
    }
    while (!reap_within(0, child, outcome)) {
        procfs_signal_descendants(SIGKILL);
        usleep(1000);
    }
}

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

static void record_usage(Outcome *outcome) {
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    outcome->kernel = seconds_of(usage.ru_stime);
    outcome->cpu = seconds_of(usage.ru_utime) + outcome->kernel;
    outcome->page_faults = usage.ru_minflt + usage.ru_majflt;
    outcome->memory = larger(outcome->memory, (size_t)usage.ru_maxrss << 10);
    outcome->written =
        larger(outcome->written, larger(procfs_written(getpid()), size_of(STDOUT_FILENO)));
}

// Returns what could not be done, with errno set; or NULL if the job has run.
static const char *supervise(const Job *job, Outcome *outcome) {
    // The log is opened first, because the overlay may cover it.
    int log = -1;
    if (job->watch_log)
        log = open(job->watch_log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (job->watch_log && log < 0)
        return "keep a list of the files that a run writes";
    if (job->mounts && !mounts_enter(job->mounts))
        return "give a run its own view of the project's folder";
    SyscallWatch watch = {.folder = job->folder,
                          .original = job->original,
                          .observes = job->watched,
                          .has_own_network = job->has_own_network,
                          .redirects_reads = job->redirects_reads,
                          .log = log};
    int ends[2] = {-1, -1};
    bool watches = job->watched || job->original;
    if (watches && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return "watch a run";
    double started = clock_now();
    pid_t child = _Fork();
    if (child < 0)
        return "start a process";
    if (child == 0) {
        setpgid(0, 0);
        if (watches)
            watch_begin(&watch, ends[1]);
        supervisor_exec(job);
    }
    // The child may not have come so far when its group is first paused.
    setpgid(child, child);
    close(ends[1]);
    int listener = watches ? watch_receive(ends[0]) : -1;
    outcome->side_effects.known = listener >= 0;
    Turns turns = {.turn = job->turn, .process = child};
    monitor(job, child, &watch, listener, started, &turns, outcome);
    outcome->wall = clock_now() - started - turns_paused_seconds(&turns);
    kill_and_reap(job, child, outcome);
    record_usage(outcome);
    return NULL;
}

void supervisor_run(const Job *job, int socket, int lent) {
    detach(job, socket, lent);
    SupervisorReport report = {0};
    report.failure = supervise(job, &report.outcome);
    report.code = errno;
    send(PARENT_SOCKET, &report, sizeof report, MSG_NOSIGNAL);
    _exit(0);
}
