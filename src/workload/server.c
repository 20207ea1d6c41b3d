// The kind of workload for --serve: a server, and the command of --run as its client.
//
// The cost is the server's CPU time while the client runs, so starting and stopping it are free.
// Where it can, each run gets a network of its own, and two servers can then have the same port.
#include "workload/server.h"

#include "util/path.h"
#include "workload/run.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_REPORT = 200 };

static bool start(Run *run, Error *error) {
    const Workloads *workloads = run->workloads;
    char *helper = path_of_helper("honecc-serve");
    const char *const words[] = {"exec",
                                 helper,
                                 run->view->shares_network ? "shared" : "own",
                                 workloads->serve,
                                 workloads->ready ? workloads->ready : "",
                                 run_command(run),
                                 NULL};
    Buffer command = {0};
    for (const char *const *word = words; *word; word++)
        buffer_add_word(&command, *word);
    run->job.has_own_network = !run->view->shares_network;
    bool started = run_spawn_timed(run, command.data, error);
    run->job.has_own_network = false;
    buffer_release(&command);
    free(helper);
    return started;
}

// Returns what follows the words of the report, or "". The caller frees it.
static char *find_report(Mapping printed) {
    size_t size = printed.size < LONGEST_REPORT ? printed.size : LONGEST_REPORT;
    const char *end = printed.data + printed.size;
    const char *report =
        size ? memmem(end - size, size, SERVER_REPORT, strlen(SERVER_REPORT)) : NULL;
    if (!report)
        return text_copy("");
    report += strlen(SERVER_REPORT);
    return text_slice(report, (size_t)(end - report));
}

static void read_report(Run *run) {
    char *path = path_join(run->view->scratch, "stderr");
    Mapping printed;
    file_map(path, &printed, &(Error){0});
    char *report = find_report(printed), *at = report;
    run->outcome.cpu = strtod(at, &at);
    run->outcome.kernel = run->outcome.cpu * strtod(at, &at);
    run->profiled = (pid_t)strtol(at, NULL, 10);
    free(report);
    mapping_release(&printed);
    free(path);
}

static bool finish(Run *run, Error *error) {
    if (!process_finish(&run->process, &run->outcome, error))
        return false;
    read_report(run);
    return true;
}

static double cost(const Run *run, Method method) {
    (void)method;
    return run->outcome.cpu;
}

const WorkloadKind workload_server = {
    .name = KIND_SERVER,
    .start = start,
    .finish = finish,
    .cost = cost,
};
