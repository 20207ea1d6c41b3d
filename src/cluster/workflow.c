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

// Each gate that stands open is a process.
enum { OPEN_GATES = 8, STATE_COMPLETE = 2, PRINTED_LIMIT = 64 << 20, MOST_CORES = 4096 };

static const double parting_seconds = 10;

// Rules are numbered as they are written: the gates, and then the tasks.
static void write_rules(int size, const WorkflowConfig *workflow_config, Buffer *rules) {
    buffer_add(rules, ".MAKEFLOW CATEGORY gate\n.MAKEFLOW CORES 0\n");
    for (int i = 0; i < size; i++) {
        buffer_format(rules, "task.%d:", i);
        if (i >= OPEN_GATES)
            buffer_format(rules, " task.%d", i - OPEN_GATES);
        buffer_format(rules, "\n\tLOCAL mv ../" NEW_PREFIX "`head -c 16 pipe` task.%d\n", i);
    }
    // Work Queue gives a whole worker to a task that names no number of cores. Slurm is asked for a
    // whole node instead, and HTCondor has no such word.
    buffer_add(rules, ".MAKEFLOW CATEGORY task\n");
    if (!workflow_config->whole || workflow_config->options->engine == ENGINE_CONDOR)
        buffer_format(rules, ".MAKEFLOW CORES %d\n",
                      workflow_config->whole ? workers_available() : 1);
    for (int i = 0; i < size; i++)
        buffer_format(rules,
                      "result.%d: task.%d run " MANIFEST_FILE " " ARCHIVE_FILE
                      "\n\tsh run task.%d result.%d\n",
                      i, i, i, i);
}

// Even a machine without honecc gives a result, so that home can say what is wrong with it.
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

static bool put(const Workflow *workflow, const char *name, Buffer *text, Error *error) {
    char *path = path_join(workflow->folder, name);
    bool written = file_write(path, buffer_text(text), text->size, error);
    buffer_release(text);
    free(path);
    return written;
}

static bool share(const Workflow *workflow, const WorkflowConfig *workflow_config, const char *name,
                  Error *error) {
    char *from = path_join(workflow_config->folder, name), *to = path_join(workflow->folder, name);
    bool shared = link(from, to) == 0 || file_copy(from, to, error);
    free(to);
    free(from);
    return shared;
}

static bool lay_out(Workflow *workflow, const WorkflowConfig *workflow_config, Error *error) {
    if (!mkdtemp(workflow->folder))
        return error_system(error, "cannot make %s", workflow->folder);
    char *pipe = path_join(workflow->folder, "pipe");
    workflow->pipe = mkfifo(pipe, 0600) == 0 ? open(pipe, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
    bool laid = workflow->pipe >= 0 || error_system(error, "cannot make %s", pipe);
    free(pipe);
    Buffer rules = {0}, script = {0};
    write_rules(workflow->size, workflow_config, &rules);
    write_runner(&script);
    laid = put(workflow, "flow", &rules, error) && laid;
    laid = put(workflow, "run", &script, error) && laid;
    return laid && share(workflow, workflow_config, MANIFEST_FILE, error) &&
           share(workflow, workflow_config, ARCHIVE_FILE, error);
}

// Makeflow reads these from its environment. By them it would announce itself to a public
// catalogue, wait for a worker with so much MEMORY, or hold rules back.
static const char *const misread[] = {"WORK_QUEUE_NAME",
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

static void remove_variables(Engine engine, Strings *argv) {
    strings_add(argv, "env");
    for (int i = 0; i < COUNT(misread); i++)
        strings_add_each(argv, "-u", misread[i], NULL);
    for (char **variable = environ; engine > ENGINE_WQ && *variable; variable++) {
        if (text_among(*variable, for_submitting) || **variable == '=')
            continue;
        strings_add(argv, "-u");
        strings_adopt(argv, text_slice(*variable, strcspn(*variable, "=")));
    }
}

static void add_tunnel(const WorkflowConfig *workflow_config, Strings *argv) {
    strings_adopt(argv, path_of_part(TUNNEL_PROGRAM));
    strings_add(argv, "serve");
    strings_adopt(argv, path_join(workflow_config->scratch, PASSWORD_FILE));
    strings_adopt(argv, text_format("%d", workflow_config->options->port));
}

// Makeflow's own limits are set out of the way, since the cluster feeds no more than should run. A
// worker that is silent for 20 seconds loses its tasks to the others.
static void write_command(const WorkflowConfig *workflow_config, char *makeflow, Strings *argv) {
    const ClusterOptions *options = workflow_config->options;
    if (options->engine == ENGINE_WQ)
        add_tunnel(workflow_config, argv);
    remove_variables(options->engine, argv);
    strings_add_each(argv, "sh", "-c", "echo $$ >pid && exec \"$@\"", "sh", makeflow, "-T",
                     engine_names[options->engine], "--max-local=100000", "--max-remote=100000",
                     "--local-cores=100000", "--retry-count=20", NULL);
    if (options->engine == ENGINE_WQ) {
        strings_adopt(argv, text_format("--port=%d", options->port));

        strings_add_each(argv, "-u", "5", "-t", "15", NULL);
    }
    if (options->engine == ENGINE_SLURM && workflow_config->whole)
        strings_add(argv, "--batch-options=--exclusive");
    strings_add(argv, "flow");
}

static bool launch(Workflow *workflow, const WorkflowConfig *workflow_config, Error *error) {
    char *makeflow = engine_program("makeflow", error),
         *log = path_join(workflow->folder, "printed");
    Strings argv = {0}, environment = {0};
    if (makeflow)
        write_command(workflow_config, makeflow, &argv);
    if (workflow_config->options->engine == ENGINE_LOCAL)
        strings_adopt(&environment, text_format(DAEMONS_VARIABLE "=%s", workflow_config->scratch));
    int printed = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    workflow->running = makeflow && process_start(&(Job){argv.items, workflow->folder, &environment,
                                                         printed, printed, .unpinned = true},
                                                  &workflow->makeflow, error);
    close(printed);
    strings_release(&environment);
    strings_release(&argv);
    free(log);
    free(makeflow);
    return workflow->running;
}

bool workflow_start(Workflow *workflow, const WorkflowConfig *workflow_config, Error *error) {
    *workflow = (Workflow){path_join(workflow_config->folder, "batch-XXXXXX"),
                           workflow_config->options->batch, .pipe = -1};
    bool laid = lay_out(workflow, workflow_config, error);
    workflow->states.path = path_join(workflow->folder, "flow.makeflowlog");
    workflow->transactions.path = path_join(workflow->folder, "flow.wqlog.tr");
    return laid && launch(workflow, workflow_config, error);
}

static void ask_to_abort(const Workflow *workflow) {
    char *path = path_join(workflow->folder, "pid");
    Buffer text = {0};
    Error ignored;
    long pid = file_read(path, 64, &text, &ignored) ? strtol(buffer_text(&text), NULL, 10) : 0;
    if (pid > 1 && !process_has_ended(&workflow->makeflow) && kill((pid_t)pid, SIGTERM) == 0)
        for (double until = clock_now() + parting_seconds;
             !process_has_ended(&workflow->makeflow) && clock_now() < until;)
            usleep(20000);
    buffer_release(&text);
    free(path);
}

void workflow_stop(Workflow *workflow, const WorkflowConfig *workflow_config) {
    if (workflow->running && workflow_config->options->engine > ENGINE_WQ)
        ask_to_abort(workflow);
    if (workflow->running)
        process_abandon(&workflow->makeflow);
    if (workflow->folder && workflow->pipe >= 0)
        close(workflow->pipe);
    log_tail_release(&workflow->states);
    log_tail_release(&workflow->transactions);
    free(workflow->hands);
    free(workflow->folder);
    *workflow = (Workflow){0};
}

bool workflow_feed(Workflow *workflow, Hash id) {
    char name[17];
    snprintf(name, sizeof name, HASH_FORMAT, id);
    bool fed = workflow->fed < workflow->size && write(workflow->pipe, name, 16) == 16;
    workflow->fed += fed;
    return fed;
}

// TIME PID WORKER NAME RESOURCES {…"cores":[N,…  or  TIME PID WORKER NAME ADDRESS DISCONNECTION…
static void note_transaction(Workflow *workflow, const char *line) {
    static const char worker[] = " WORKER ", cores[] = "\"cores\":[";
    const char *name = *line == '#' ? NULL : strstr(line, worker);
    if (!name)
        return;
    name += strlen(worker);
    WorkerInfo hand = {hash_bytes(0, name, strcspn(name, " "))};
    bool tells = strstr(name, " RESOURCES ") && strstr(name, cores);
    if (!tells && !strstr(name, " DISCONNECTION"))
        return;
    for (int i = 0; i < workflow->hand_count; i++)
        if (workflow->hands[i].name == hand.name)
            workflow->hands[i] = workflow->hands[--workflow->hand_count];
    long count = tells ? strtol(strstr(name, cores) + strlen(cores), NULL, 10) : 0;
    hand.cores = (int)(count < MOST_CORES ? count : MOST_CORES);
    if (count > 0)
        *APPEND(workflow->hands, workflow->hand_count) = hand;
}

// TIME RULE STATE …
static int completed_task(const Workflow *workflow, const char *line) {
    char *at = strchr(line, ' ');
    long rule = at && *line != '#' ? strtol(at, &at, 10) - workflow->size : -1;
    return rule >= 0 && rule < workflow->size && strtol(at, NULL, 10) == STATE_COMPLETE ? (int)rule
                                                                                        : -1;
}

static bool gave_up(const Workflow *workflow, Error *error) {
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
    for (const char *line; (line = log_tail_line(&workflow->transactions));)
        note_transaction(workflow, line);
    *number = -1;
    for (const char *line; *number < 0 && (line = log_tail_line(&workflow->states));)
        *number = completed_task(workflow, line);
    workflow->returned += *number >= 0;
    return *number >= 0 || !ended || gave_up(workflow, error);
}
