// The default kind of workload: a shell command that runs until it exits.
//
// The command of --prepare runs to its end first. Each command's supervisor kills all that the
// command has started, so nothing is left to stop.
#include "workload/run.h"

static bool prepare(Run *run, Error *error) {
    if (!run->workloads->prepare)
        return true;
    if (!run_spawn_untimed(run, run->workloads->prepare, error))
        return false;
    return process_finish(&run->process, &run->preparation, error);
}

static bool start(Run *run, Error *error) {
    return run_spawn_timed(run, run_command(run), error);
}

static bool finish(Run *run, Error *error) {
    return process_finish(&run->process, &run->outcome, error);
}

static double cost(const Run *run, Method method) {
    return method == METHOD_ALTERNATING ? run->outcome.wall : run->outcome.cpu;
}

static pid_t sampled_process(const Run *run) {
    return run->process.supervisor;
}

const WorkloadKind workload_command = {
    .name = "command",
    .prepare = prepare,
    .start = start,
    .finish = finish,
    .cost = cost,
    .sampled_process = sampled_process,
};
