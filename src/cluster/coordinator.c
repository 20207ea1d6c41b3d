#include "cluster/coordinator.h"

#include "cluster/workflow.h"
#include "search/executor.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { MOST_TRIES = 3, MOST_FAILURES_IN_A_ROW = 30, POLL_MICROSECONDS = 5000 };

// A change in the number of workers is announced after a delay, because workers come and go in
// groups, and all of them leave between two workflows.
static const double announce_delay_seconds = 3;

struct Cluster {
    WorkflowConfig config;
    char *folder, *scratch;
    Workflow workflow;
    Strings leftovers; // the paths of an earlier run's tasks
    int leftovers_taken;
    Hash *queue; // tasks in new/ that no workflow has been fed
    int queue_count;
    int outstanding, failures_in_a_row;
    Index failures; // by task
    Strings warned;
    int workers, cores;
    int announced_workers; // -1 at first
    double changed;        // when the number of workers last changed
    Received received;
    char *task_path, *result_path; // of `received`
};

static void find_leftovers(Cluster *cluster) {
    Strings folders = {0};
    folder_list(cluster->folder, &folders);
    for (int i = 0; i < folders.count; i++) {
        char *folder = path_join(cluster->folder, folders.items[i]);
        Strings names = {0};
        folder_list(folder, &names);
        int before = cluster->leftovers.count;
        bool is_new = text_equal(folders.items[i], NEW_FOLDER);
        for (int k = 0; k < names.count; k++)
            if (is_new || text_starts(names.items[k], "task."))
                strings_adopt(&cluster->leftovers, path_join(folder, names.items[k]));
        if (cluster->leftovers.count == before)
            file_remove(folder);
        strings_release(&names);
        free(folder);
    }
    strings_release(&folders);
}

static bool prepare(Cluster *cluster, const Bundle *bundle, Error *error) {
    const ClusterOptions *options = cluster->config.options;
    find_leftovers(cluster);
    char *new = path_join(cluster->folder, NEW_FOLDER);
    bool made = folder_make(new, error);
    free(new);
    if (!made || !bundle_pack(bundle, options, cluster->folder, error))
        return false;
    if (options->engine != ENGINE_WQ)
        return true;
    char *password = path_join(cluster->scratch, PASSWORD_FILE);
    bool copied = password_copy(options->password, password, error);
    free(password);
    return copied;
}

Cluster *cluster_open(const ClusterOptions *options, const Bundle *bundle, const char *folder,
                      Error *error) {
    Cluster *cluster = memory_new(1, sizeof *cluster);
    *cluster = (Cluster){.folder = text_copy(folder),
                         .scratch = folder_make_temporary(error),
                         .announced_workers = -1,
                         .changed = clock_now()};
    cluster->config = (WorkflowConfig){.options = options,
                                       .folder = cluster->folder,
                                       .scratch = cluster->scratch,
                                       .whole = bundle->whole};
    if (!cluster->scratch || !prepare(cluster, bundle, error) ||
        !workflow_start(&cluster->workflow, &cluster->config, error)) {
        cluster_close(cluster, true);
        return NULL;
    }
    return cluster;
}

static void forget_received(Cluster *cluster) {
    envelope_release(&cluster->received.task);
    envelope_release(&cluster->received.answer);
    cluster->received = (Received){0};
    free(cluster->task_path);
    free(cluster->result_path);
    cluster->task_path = cluster->result_path = NULL;
}

void cluster_close(Cluster *cluster, bool keep) {
    if (!cluster)
        return;
    workflow_stop(&cluster->workflow, &cluster->config);
    progress_workers("");
    if (!keep)
        file_remove(cluster->folder);
    if (cluster->scratch)
        file_remove(cluster->scratch);
    forget_received(cluster);
    strings_release(&cluster->leftovers);
    strings_release(&cluster->warned);
    index_release(&cluster->failures);
    free(cluster->queue);
    free(cluster->scratch);
    free(cluster->folder);
    free(cluster);
}

// Returns how many tasks should be outstanding. Work Queue admits workers only while it has a task,
// so there is always room for one.
static int capacity(const Cluster *cluster) {
    const ClusterOptions *options = cluster->config.options;
    if (options->engine == ENGINE_WQ)
        return executor_load(cluster->config.whole ? cluster->workers : cluster->cores);
    return options->engine == ENGINE_LOCAL && cluster->config.whole ? 1 : options->jobs;
}

static bool has_leftovers(const Cluster *cluster) {
    return cluster->leftovers_taken < cluster->leftovers.count;
}

bool cluster_has_room(const Cluster *cluster) {
    return !has_leftovers(cluster) && cluster->outstanding < capacity(cluster);
}

static char *new_path(const Cluster *cluster, Hash id) {
    return text_format("%s/" NEW_PREFIX HASH_FORMAT, cluster->folder, id);
}

static void feed(Cluster *cluster) {
    Workflow *workflow = &cluster->workflow;
    // Only Work Queue limits the running tasks by its workers. Any other engine runs all it is fed.
    bool limited = cluster->config.options->engine != ENGINE_WQ;
    int fed = 0;
    while (fed < cluster->queue_count) {
        if (limited && workflow->fed - workflow->returned >= capacity(cluster))
            break;
        if (!workflow_feed(workflow, cluster->queue[fed]))
            break;
        fed++;
    }
    cluster->queue_count -= fed;
    for (int i = 0; fed && i < cluster->queue_count; i++)
        cluster->queue[i] = cluster->queue[i + fed];
}

static void enqueue(Cluster *cluster, Hash id) {
    *APPEND(cluster->queue, cluster->queue_count) = id;
    cluster->outstanding++;
    feed(cluster);
}

bool cluster_send(Cluster *cluster, const Buffer *task, Error *error) {
    Hash id;
    if (getentropy(&id, sizeof id) != 0)
        return error_system(error, "cannot make an ID for a task");
    char *path = new_path(cluster, id);
    Buffer bytes = {0};
    envelope_print(ENVELOPE_TASK, id, task, &bytes);
    bool written = file_write(path, bytes.data, bytes.size, error);
    if (written)
        enqueue(cluster, id);
    buffer_release(&bytes);
    free(path);
    return written;
}

// The task is removed first, because a result without its task is never read.
static void discard(Cluster *cluster) {
    unlink(cluster->task_path);
    unlink(cluster->result_path);
    forget_received(cluster);
}

void cluster_settle(Cluster *cluster) {
    cluster->failures_in_a_row = 0;
    discard(cluster);
}

static bool resend(Cluster *cluster, Error *error) {
    Hash id = cluster->received.task.id;
    char *path = new_path(cluster, id);
    bool moved = rename(cluster->task_path, path) == 0;
    if (moved)
        enqueue(cluster, id);
    else
        error_system(error, "cannot write %s", path);
    free(path);
    discard(cluster);
    return moved;
}

// Warns once of each message, and fails when it seems that no task will ever succeed. Takes
// ownership of `message`.
static bool report_failure(Cluster *cluster, char *message, bool fatal, Error *error) {
    envelope_sanitise(message);
    cluster->failures_in_a_row++;
    if (cluster->failures_in_a_row > MOST_FAILURES_IN_A_ROW + capacity(cluster))
        fatal = true;
    if (fatal)
        error_set(error, ERROR_MACHINE, "the cluster does no work: %s", message);
    else if (strings_find(&cluster->warned, message) < 0)
        progress_warn("%s", message);
    strings_adopt(&cluster->warned, message);
    return !fatal;
}

static bool try_again(Cluster *cluster, char *message, Error *error) {
    Hash id = cluster->received.task.id;
    int earlier = index_get(&cluster->failures, id);
    int failures = earlier < 0 ? 1 : earlier + 1;
    index_put(&cluster->failures, id, failures);
    if (!report_failure(cluster, message, false, error))
        return false;
    if (failures < MOST_TRIES)
        return resend(cluster, error);
    progress_warn("giving up a task that has failed %d times", MOST_TRIES);
    discard(cluster);
    return true;
}

bool cluster_reject(Cluster *cluster, const char *why, Error *error) {
    const char *sender = cluster->received.answer.sender;
    return try_again(
        cluster,
        text_format("rejecting a malformed result%s%s: %s", *sender ? " from " : "", sender, why),
        error);
}

static bool take_refusal(Cluster *cluster, Error *error) {
    const Envelope *refusal = &cluster->received.answer;
    Engine engine = cluster->config.options->engine;
    // Work Queue's unfit workers leave by themselves and a fit one may follow, so their refusals do
    // not count towards giving up.
    if (engine == ENGINE_WQ)
        cluster->failures_in_a_row--;
    char *message = text_format("leaving out the worker %s: %.3000s", refusal->sender,
                                buffer_text(&refusal->body));
    if (!report_failure(cluster, message, engine == ENGINE_LOCAL, error))
        return false;
    return resend(cluster, error);
}

static bool read_result(Cluster *cluster, Error *error) {
    Envelope *result = &cluster->received.answer;
    if (!envelope_read(cluster->result_path, result, error))
        return false;
    if (result->id != cluster->received.task.id || result->kind == ENVELOPE_TASK)
        return error_set(error, ERROR_USAGE, "it does not match its task");
    return true;
}

// Fills in `received` only if the result is an answer, or the task is a leftover. Takes ownership
// of `task_path`.
static bool examine(Cluster *cluster, char *task_path, bool is_leftover, Error *error) {
    Received *received = &cluster->received;
    const Envelope *result = &received->answer;
    char *folder = path_parent(task_path);
    cluster->task_path = task_path;
    cluster->result_path = text_format("%s/result%s", folder, path_extension(task_path));
    free(folder);
    Error fault;
    if (!envelope_read(task_path, &received->task, &fault)) {
        discard(cluster);
        return true;
    }
    bool valid = read_result(cluster, &fault);
    if (valid && result->kind == ENVELOPE_ANSWER)
        received->kind = RECEIVED_ANSWER;
    else if (is_leftover)
        received->kind = RECEIVED_UNFINISHED;
    if (received->kind != RECEIVED_NONE)
        return true;
    if (!valid)
        return cluster_reject(cluster, fault.message, error);
    if (result->kind == ENVELOPE_REFUSAL)
        return take_refusal(cluster, error);
    return try_again(
        cluster,
        text_format("a task has failed on %s: %.3000s", result->sender, buffer_text(&result->body)),
        error);
}

static char *describe_how_to_join(const Cluster *cluster) {
    const ClusterOptions *options = cluster->config.options;
    struct utsname machine = {0};
    uname(&machine);
    Error ignored;
    char *password = password_path(options->password, &ignored);
    char *text = text_format("On each worker machine:\n"
                             "    honecc worker %s:%d\n"
                             "  It needs a copy of %s, in ~/.local/share/honecc/ or named by "
                             "--password.",
                             machine.nodename, options->port, password ? password : "the password");
    free(password);
    return text;
}

static void count_workers(Cluster *cluster) {
    int workers = cluster->workflow.worker_count;
    cluster->cores = 0;
    for (int i = 0; i < workers; i++)
        cluster->cores += cluster->workflow.workers[i].cores;
    if (workers != cluster->workers)
        cluster->changed = clock_now();
    cluster->workers = workers;
}

static void show_workers(Cluster *cluster) {
    int workers = cluster->workers;
    char status[64];
    if (cluster->config.options->engine != ENGINE_WQ) {
        int running = cluster->workflow.fed - cluster->workflow.returned;
        snprintf(status, sizeof status, "%d task%s on %s", running, running == 1 ? "" : "s",
                 engine_names[cluster->config.options->engine]);
        progress_workers(status);
        return;
    }
    snprintf(status, sizeof status, "%d worker%s, %d core%s", workers, workers == 1 ? "" : "s",
             cluster->cores, cluster->cores == 1 ? "" : "s");
    progress_workers(workers ? status : "waiting for workers");
    bool first = cluster->announced_workers <= 0 && workers;
    if (workers == cluster->announced_workers ||
        (!first && clock_now() - cluster->changed < announce_delay_seconds))
        return;
    cluster->announced_workers = workers;
    char *how = describe_how_to_join(cluster);
    if (workers)
        progress_note("%s", status);
    else
        progress_note("waiting for workers. %s", how);
    free(how);
}

static bool restart_workflow(Cluster *cluster, Error *error) {
    char *old_folder = text_copy(cluster->workflow.folder);
    workflow_stop(&cluster->workflow, &cluster->config);
    file_remove(old_folder);
    free(old_folder);
    return workflow_start(&cluster->workflow, &cluster->config, error);
}

// Sets `arrived` if a result has come, whether or not it is an answer.
static bool poll_once(Cluster *cluster, bool *arrived, Error *error) {
    Workflow *workflow = &cluster->workflow;
    if (has_leftovers(cluster)) {
        *arrived = true;
        char *path = text_copy(cluster->leftovers.items[cluster->leftovers_taken++]);
        return examine(cluster, path, true, error);
    }
    if (workflow->returned == workflow->size && !restart_workflow(cluster, error))
        return false;
    int number = -1;
    if (!workflow_poll(workflow, &number, error))
        return false;
    count_workers(cluster);
    feed(cluster);
    show_workers(cluster);
    *arrived = number >= 0;
    if (!*arrived)
        return true;
    cluster->outstanding--;
    return examine(cluster, text_format("%s/task.%d", workflow->folder, number), false, error);
}

const Received *cluster_receive(Cluster *cluster, bool patient, Error *error) {
    Received *received = &cluster->received;
    forget_received(cluster);
    if (!cluster->outstanding && !has_leftovers(cluster)) {
        received->kind = RECEIVED_IDLE;
        return received;
    }
    for (;;) {
        int before = capacity(cluster);
        bool arrived;
        if (!cancel_check(error) || !poll_once(cluster, &arrived, error))
            return NULL;
        if (arrived || !patient || capacity(cluster) > before)
            return received;
        usleep(POLL_MICROSECONDS);
    }
}

bool cluster_was_idle(const Cluster *cluster, Error *error) {
    error_set(error, ERROR_MACHINE, "no worker has finished a task");
    if (cluster->config.options->engine != ENGINE_WQ || cluster->workers)
        return error_note(error, "A worker's first task builds the whole project; give it a larger "
                                 "--budget, and check the warnings above.");
    char *how = describe_how_to_join(cluster);
    error_note(error, "%s", how);
    free(how);
    return false;
}
