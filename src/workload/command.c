// The default kind of workload: a shell command that runs until it exits.
#include "workload/run.h"

// Only the last repetition's output is kept, so that the reference does not depend on their number.
static bool start(Run *run, Error *error) {
    if (run->repeats <= 1)
        return run_spawn_timed(run, run_command(run), error);
    Buffer command = {0};
    buffer_add(&command, "honecc_run() ( eval");
    buffer_add_word(&command, run_command(run));
    buffer_add(&command, " );");
    for (int i = 1; i < run->repeats; i++)
        buffer_add(&command, " honecc_run >/dev/null 2>&1;");
    buffer_add(&command, " honecc_run");
    bool started = run_spawn_timed(run, command.data, error);
    buffer_release(&command);
    return started;
}

static bool finish(Run *run, Error *error) {
    run->profiled = run->process.supervisor;
    return process_finish(&run->process, &run->outcome, error);
}

static double cost(const Run *run, Method method) {
    double seconds = method == METHOD_ALTERNATING ? run->outcome.wall : run->outcome.cpu;
    return run->repeats > 1 ? seconds / run->repeats : seconds;
}

const WorkloadKind workload_command = {
    .name = "command",
    .start = start,
    .finish = finish,
    .cost = cost,
};
