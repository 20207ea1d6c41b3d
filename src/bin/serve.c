// honecc-serve: runs a server and its client as one job, so that both see the same files.
//
//   honecc-serve own|shared SERVER READY CLIENT
//
// The first word says which network they get. The others are shell commands, and READY may be
// empty. The server runs below a monitor, which starts it, waits until it is ready, measures it
// while the client runs, and stops it. Only the client prints to standard output.
#include "process/listeners.h"
#include "process/network.h"
#include "process/procfs.h"
#include "util/text.h"
#include "workload/server.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ARGUMENT_NETWORK = 1, ARGUMENT_SERVER, ARGUMENT_READY, ARGUMENT_CLIENT, ARGUMENT_COUNT };
enum { POLL_MICROSECONDS = 5000, STARTING_SECONDS = 60, STOPPING_SECONDS = 10 };

static pid_t start_shell(const char *command, int output) {
    pid_t child = fork();
    if (child != 0)
        return child;
    dup2(output, STDOUT_FILENO);
    execl("/bin/sh", "sh", "-c", command, (char *)NULL);
    _exit(127);
}

static int await_status(pid_t child) {
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child)
        return EXIT_SERVER_FAILED;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

typedef struct {
    pid_t shell;
    int status; // of that shell, as wait() gives it, once it has ended
} Server;

// Returns whether any process of the server is left. One that has become a daemon counts.
static bool reap(Server *server) {
    for (;;) {
        int status;
        pid_t ended = waitpid(-1, &status, WNOHANG);
        if (ended == server->shell)
            server->status = status;
        if (ended <= 0)
            return ended == 0;
    }
}

static bool is_ready(const char *ready) {
    return *ready ? await_status(start_shell(ready, STDERR_FILENO)) == 0 : listeners_exist();
}

static bool await_ready(Server *server, const char *ready) {
    for (time_t started = time(NULL); time(NULL) - started < STARTING_SECONDS;) {
        if (!reap(server)) {
            fputs("honecc: the server has ended before it was ready\n", stderr);
            return false;
        }
        if (is_ready(ready))
            return true;
        usleep(POLL_MICROSECONDS);
    }
    fprintf(stderr, "honecc: after %d s, %s\n", STARTING_SECONDS,
            *ready ? "--ready still fails"
                   : "the server listens on no socket; say by --ready CMD when it is ready");
    return false;
}

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

static void add_cpu_seconds(pid_t pid, void *sum) {
    clockid_t clock;
    struct timespec own;
    ProcessFacts facts;
    if (clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &own) == 0)
        *(double *)sum += (double)own.tv_sec + (double)own.tv_nsec * 1e-9;
    if (procfs_facts(pid, &facts))
        *(double *)sum += (double)facts.children_ticks / (double)sysconf(_SC_CLK_TCK);
}

static double cpu_seconds(void) {
    struct rusage reaped;
    getrusage(RUSAGE_CHILDREN, &reaped);
    double sum = seconds_of(reaped.ru_utime) + seconds_of(reaped.ru_stime);
    procfs_visit_descendants(add_cpu_seconds, &sum);
    return sum;
}

// The supervisor kills what is left after that.
static void stop(Server *server) {
    procfs_signal_descendants(SIGTERM);
    for (time_t started = time(NULL); reap(server) && time(NULL) - started < STOPPING_SECONDS;)
        usleep(POLL_MICROSECONDS);
}

static void report(double seconds) {
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    double kernel = seconds_of(usage.ru_stime), all = kernel + seconds_of(usage.ru_utime);
    fprintf(stderr, SERVER_REPORT "%.9f %.4f %d\n", seconds, all > 0 ? kernel / all : 0,
            (int)getpid());
}

// It writes a byte to `channel` when the server is ready, and the channel ends with the client.
static int monitor(const char *command, const char *ready, int channel) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    Server server = {.shell = start_shell(command, STDERR_FILENO)};
    if (!await_ready(&server, ready)) {
        stop(&server);
        return EXIT_SERVER_FAILED;
    }
    double before = cpu_seconds();
    char byte = 0;
    if (write(channel, &byte, 1) != 1 || read(channel, &byte, 1) != 0)
        return EXIT_SERVER_FAILED;
    reap(&server);
    double seconds = cpu_seconds() - before;
    bool has_failed = server.status != 0;
    stop(&server);
    if (has_failed) {
        fputs("honecc: the server has failed while its client ran\n", stderr);
        return EXIT_SERVER_FAILED;
    }
    report(seconds);
    return 0;
}

int main(int argc, char **argv) {
    if (argc != ARGUMENT_COUNT) {
        fputs("usage: honecc-serve own|shared SERVER READY CLIENT\n", stderr);
        return 2;
    }
    int ends[2];
    if ((text_equal(argv[ARGUMENT_NETWORK], "own") && !network_enter_own()) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        perror("honecc-serve");
        return EXIT_SERVER_FAILED;
    }
    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        _exit(monitor(argv[ARGUMENT_SERVER], argv[ARGUMENT_READY], ends[1]));
    }
    close(ends[1]);
    char byte;
    int status = 0;
    if (read(ends[0], &byte, 1) == 1)
        status = await_status(start_shell(argv[ARGUMENT_CLIENT], STDOUT_FILENO));
    close(ends[0]);
    return await_status(child) ? EXIT_SERVER_FAILED : status;
}
