#include "cluster/workflow.h"

#include "cluster/bundle.h"
#include "cluster/daemon.h"
#include "process/threads.h"
#include "tunnel/tunnel.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Few gates are open at once, because each is a process.
enum { OPEN_GATES = 8, STATE_COMPLETE = 2, PRINTED_LIMIT = 64 << 20, MOST_CORES = 4096 };

static const double grace_seconds = 10;

// Rules are numbered as they are written: the gates, and then the tasks.
static void write_rules(int size, const WorkflowConfig *config, Buffer *rules) {
    buffer_add(rules, ".MAKEFLOW CATEGORY gate\n.MAKEFLOW CORES 0\n");
    for (int i = 0; i < size; i++) {
        buffer_format(rules, "task.%d:", i);
        if (i >= OPEN_GATES)
            buffer_format(rules, " task.%d", i - OPEN_GATES);
        buffer_format(rules, "\n\tLOCAL mv ../" NEW_PREFIX "`head -c 16 pipe` task.%d\n", i);
    }
    // Work Queue gives a whole worker to a task that names no number of cores. Slurm is asked for a
    // whole node instead, and HTCondor has no way to ask for one.
    buffer_add(rules, ".MAKEFLOW CATEGORY task\n");
    if (!config->whole || config->options->engine == ENGINE_CONDOR)
        buffer_format(rules, ".MAKEFLOW CORES %d\n", config->whole ? workers_available() : 1);
    for (int i = 0; i < size; i++)
        buffer_format(rules,
                      "result.%d: task.%d run " MANIFEST_FILE " " ARCHIVE_FILE
                      "\n\tsh run task.%d result.%d\n",
                      i, i, i, i);
}

// Even a machine without honecc writes a result, so that the coordinator can say what is wrong.
static void write_runner(Buffer *script) {
    char *launcher = path_of_launcher();
    buffer_add(script, "set -- \"$1\" \"$2\" \"${" LAUNCHER_VARIABLE "-}\"");
    buffer_add_word(script, launcher);
    buffer_add(script, " honecc\n"
                       "for honecc in \"$3\" \"$4\" \"$5\"; do [ -x \"$honecc\" ] && break; done\n"
                       "said=$(\"$honecc\" worker --task \"$1\" \"$2\" 2>&1) ||\n"
                       "    printf '%s: %s\\n' \"$(uname -n)\" \"$said\" >\"$2\"\n");
    free(launcher);
}

static bool write_file(const Workflow *workflow, const char *name, const Buffer *text,
                       Error *error) {
    char *path = path_join(workflow->folder, name);
    bool written = file_write(path, buffer_text(text), text->size, error);
    free(path);
    return written;
}

static bool link_file(const Workflow *workflow, const WorkflowConfig *config, const char *name,
                      Error *error) {
    char *from = path_join(config->folder, name), *to = path_join(workflow->folder, name);
    bool done = link(from, to) == 0;
    if (!done)
        done = file_copy(from, to, error);
    free(to);
    free(from);
    return done;
}

static bool create_pipe(Workflow *workflow, Error *error) {
    char *path = path_join(workflow->folder, "pipe");
    if (mkfifo(path, 0600) == 0)
        workflow->pipe = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (workflow->pipe < 0)
        error_system(error, "cannot make %s", path);
    free(path);
    return workflow->pipe >= 0;
}

static bool write_scripts(const Workflow *workflow, const WorkflowConfig *config, Error *error) {
    Buffer rules = {0}, runner = {0};
    write_rules(workflow->size, config, &rules);
    write_runner(&runner);
    bool written = write_file(workflow, "flow", &rules, error);
    if (written)
        written = write_file(workflow, "run", &runner, error);
    buffer_release(&runner);
    buffer_release(&rules);
    return written;
}

static bool create_files(Workflow *workflow, const WorkflowConfig *config, Error *error) {
    if (!mkdtemp(workflow->folder))
        return error_system(error, "cannot make %s", workflow->folder);
    if (!create_pipe(workflow, error) || !write_scripts(workflow, config, error))
        return false;
    if (!link_file(workflow, config, MANIFEST_FILE, error))
        return false;
    return link_file(workflow, config, ARCHIVE_FILE, error);
}

// Makeflow reads these from its environment. They could make it announce itself to a public
// catalogue, wait for a worker with a certain MEMORY, or hold rules back.
static const char *const makeflow_variables[] = {"WORK_QUEUE_NAME",
                                                 "CCTOOLS_IP_MODE",
                                                 "WORK_QUEUE_MANAGER_MODE",
                                                 "WORK_QUEUE_MASTER_MODE",
                                                 "CORES",
                                                 "MEMORY",
                                                 "DISK",
                                                 "GPUS",
                                                 "MPI_PROCESSES",
                                                 "WALL_TIME",
                                                 "BATCH_LOCAL",
                                                 "MAKEFLOW_INPUTS",
                                                 "MAKEFLOW_OUTPUTS",
                                                 "MAKEFLOW_MAX_LOCAL_JOBS",
                                                 "MAKEFLOW_MAX_REMOTE_JOBS",
                                                 "WORK_QUEUE_FAST_ABORT_MULTIPLIER"};

// A batch system hands the submitter's variables to each job, and stores them. These are what it
// needs to submit one, and what a job needs to find its tools.
static const char *const for_submitting[] = {"PATH=*",          "LD_LIBRARY_PATH=*",
                                             "HOME=*",          "USER=*",
                                             "LOGNAME=*",       "TMPDIR=*",
                                             "XDG_DATA_HOME=*", "XDG_CACHE_HOME=*",
                                             "KRB5CCNAME=*",    "SLURM_CONF*",
                                             "SBATCH_*",        "CONDOR_CONFIG=*",
                                             "_CONDOR_*",       NULL};

static bool is_batch_system(Engine engine) {
    return engine == ENGINE_SLURM || engine == ENGINE_CONDOR;
}

static void remove_variables(Engine engine, Strings *argv) {
    strings_add(argv, "env");
    for (int i = 0; i < COUNT(makeflow_variables); i++)
        strings_add_each(argv, "-u", makeflow_variables[i], NULL);
    if (!is_batch_system(engine))
        return;
    for (char **variable = environ; *variable; variable++) {
        if (text_among(*variable, for_submitting) || **variable == '=')
            continue;
        strings_add(argv, "-u");
        strings_adopt(argv, text_slice(*variable, strcspn(*variable, "=")));
    }
}

static void add_tunnel(const WorkflowConfig *config, Strings *argv) {
    strings_adopt(argv, path_of_helper(TUNNEL_PROGRAM));
    strings_add(argv, "serve");
    strings_adopt(argv, path_join(config->scratch, PASSWORD_FILE));
    strings_adopt(argv, text_format("%d", config->options->port));
}

// Makeflow's own limits are set too high to matter, because the coordinator feeds no more tasks
// than should run. A worker that is silent for 20 seconds loses its tasks to the others.
static void write_command(const WorkflowConfig *config, char *makeflow, Strings *argv) {
    const ClusterOptions *options = config->options;
    if (options->engine == ENGINE_WQ)
        add_tunnel(config, argv);
    remove_variables(options->engine, argv);
    strings_add_each(argv, "sh", "-c", "echo $$ >pid && exec \"$@\"", "sh", makeflow, "-T",
                     engine_names[options->engine], "--max-local=100000", "--max-remote=100000",
                     "--local-cores=100000", "--retry-count=20", NULL);
    if (options->engine == ENGINE_WQ) {
        strings_adopt(argv, text_format("--port=%d", options->port));
        strings_add_each(argv, "-u", "5", "-t", "15", NULL);
    }
    if (options->engine == ENGINE_SLURM && config->whole)
        strings_add(argv, "--batch-options=--exclusive");
    strings_add(argv, "flow");
}

static bool launch(Workflow *workflow, const WorkflowConfig *config, Error *error) {
    char *makeflow = engine_program("makeflow", error);
    if (!makeflow)
        return false;
    Strings argv = {0}, environment = {0};
    write_command(config, makeflow, &argv);
    if (config->options->engine == ENGINE_LOCAL)
        strings_adopt(&environment, text_format(DAEMONS_VARIABLE "=%s", config->scratch));
    char *log = path_join(workflow->folder, "printed");
    int printed = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    Job job = {.argv = argv.items,
               .folder = workflow->folder,
               .environment = &environment,
               .output = printed,
               .errors = printed,
               .unpinned = true};
    workflow->running = process_start(&job, &workflow->makeflow, error);
    close(printed);
    strings_release(&environment);
    strings_release(&argv);
    free(log);
    free(makeflow);
    return workflow->running;
}

bool workflow_start(Workflow *workflow, const WorkflowConfig *config, Error *error) {
    *workflow = (Workflow){.folder = path_join(config->folder, "batch-XXXXXX"),
                           .size = config->options->batch,
                           .pipe = -1};
    if (!create_files(workflow, config, error))
        return false;
    workflow->states.path = path_join(workflow->folder, "flow.makeflowlog");
    workflow->transactions.path = path_join(workflow->folder, "flow.wqlog.tr");
    return launch(workflow, config, error);
}

// Returns Makeflow's process ID, or 0.
static long read_pid(const Workflow *workflow) {
    char *path = path_join(workflow->folder, "pid");
    Buffer text = {0};
    Error ignored;
    long pid = 0;
    if (file_read(path, 64, &text, &ignored))
        pid = strtol(buffer_text(&text), NULL, 10);
    buffer_release(&text);
    free(path);
    return pid;
}

static void ask_to_abort(const Workflow *workflow) {
    long pid = read_pid(workflow);
    if (pid <= 1 || process_has_ended(&workflow->makeflow))
        return;
    if (kill((pid_t)pid, SIGTERM) != 0)
        return;
    double deadline = clock_now() + grace_seconds;
    while (!process_has_ended(&workflow->makeflow) && clock_now() < deadline)
        usleep(20000);
}

void workflow_stop(Workflow *workflow, const WorkflowConfig *config) {
    if (workflow->running && is_batch_system(config->options->engine))
        ask_to_abort(workflow);
    if (workflow->running)
        process_abandon(&workflow->makeflow);
    if (workflow->folder && workflow->pipe >= 0)
        close(workflow->pipe);
    log_tail_release(&workflow->states);
    log_tail_release(&workflow->transactions);
    free(workflow->workers);
    free(workflow->folder);
    *workflow = (Workflow){0};
}

bool workflow_feed(Workflow *workflow, Hash id) {
    char name[17];
    snprintf(name, sizeof name, HASH_FORMAT, id);
    if (workflow->fed >= workflow->size || write(workflow->pipe, name, 16) != 16)
        return false;
    workflow->fed++;
    return true;
}

// Keeps the list of workers up to date, from these two kinds of line in Work Queue's log:
//   TIME PID WORKER NAME RESOURCES {…"cores":[N,…
//   TIME PID WORKER NAME ADDRESS DISCONNECTION…
static void note_transaction(Workflow *workflow, const char *line) {
    static const char worker_key[] = " WORKER ", cores_key[] = "\"cores\":[";
    const char *name = strstr(line, worker_key);
    if (*line == '#' || !name)
        return;
    name += strlen(worker_key);
    const char *cores = strstr(name, " RESOURCES ") ? strstr(name, cores_key) : NULL;
    if (!cores && !strstr(name, " DISCONNECTION"))
        return;
    WorkerInfo worker = {.name = hash_bytes(0, name, strcspn(name, " "))};
    for (int i = 0; i < workflow->worker_count; i++)
        if (workflow->workers[i].name == worker.name)
            workflow->workers[i] = workflow->workers[--workflow->worker_count];
    long count = cores ? strtol(cores + strlen(cores_key), NULL, 10) : 0;
    worker.cores = (int)(count < MOST_CORES ? count : MOST_CORES);
    if (count > 0)
        *APPEND(workflow->workers, workflow->worker_count) = worker;
}

// Returns the task that a line of Makeflow's log, TIME RULE STATE …, reports as complete, or -1.
static int completed_task(const Workflow *workflow, const char *line) {
    char *at = strchr(line, ' ');
    if (*line == '#' || !at)
        return -1;
    long task = strtol(at, &at, 10) - workflow->size;
    long state = strtol(at, NULL, 10);
    if (task < 0 || task >= workflow->size || state != STATE_COMPLETE)
        return -1;
    return (int)task;
}

static bool report_early_end(const Workflow *workflow, Error *error) {
    char *path = path_join(workflow->folder, "printed");
    Buffer printed = {0};
    file_read(path, PRINTED_LIMIT, &printed, error);
    error_set(error, ERROR_MACHINE, "Makeflow has ended before its tasks");
    process_quote(&printed, error);
    buffer_release(&printed);
    free(path);
    return error_note(error, "honecc needs Makeflow 7.16 or later, from conda-forge's ndcctools");
}

bool workflow_poll(Workflow *workflow, int *number, Error *error) {
    bool ended = process_has_ended(&workflow->makeflow);
    for (;;) {
        const char *line = log_tail_line(&workflow->transactions);
        if (!line)
            break;
        note_transaction(workflow, line);
    }
    *number = -1;
    while (*number < 0) {
        const char *line = log_tail_line(&workflow->states);
        if (!line)
            break;
        *number = completed_task(workflow, line);
    }
    if (*number >= 0)
        workflow->returned++;
    else if (ended)
        return report_early_end(workflow, error);
    return true;
}
