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

enum { MOST_TRIES = 3, MOST_FAILURES_IN_A_ROW = 30, LOOK_MICROSECONDS = 5000 };

// Workers come and go in crowds, and all go between two workflows.
static const double calm_seconds = 3;

struct Cluster {
    WorkflowConfig workflow_config;
    char *folder, *scratch;
    Workflow workflow;
    Strings leftovers; // the paths of an earlier run's tasks
    int leftovers_taken;
    Hash *line; // tasks in new/ that no workflow has been fed
    int line_count;
    int outstanding, failures_in_a_row;
    Index failures; // by task
    Strings warned;
    int workers, cores, told_workers; // the last is -1 at first
    double changed;                   // when the number of workers did
    Received delivery;
    char *task_path, *result_path; // the delivery's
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
    const ClusterOptions *options = cluster->workflow_config.options;
    find_leftovers(cluster);
    char *new = path_join(cluster->folder, NEW_FOLDER),
         *password = path_join(cluster->scratch, PASSWORD_FILE);
    bool prepared =
        folder_make(new, error) && bundle_pack(bundle, options, cluster->folder, error) &&
        (options->engine != ENGINE_WQ || password_copy(options->password, password, error));
    free(password);
    free(new);
    return prepared;
}

Cluster *cluster_open(const ClusterOptions *options, const Bundle *bundle, const char *folder,
                      Error *error) {
    Cluster *cluster = memory_new(1, sizeof *cluster);
    *cluster = (Cluster){.folder = text_copy(folder),
                         .scratch = folder_make_temporary(error),
                         .told_workers = -1,
                         .changed = clock_now()};
    cluster->workflow_config =
        (WorkflowConfig){options, cluster->folder, cluster->scratch, bundle->whole};
    if (cluster->scratch && prepare(cluster, bundle, error) &&
        workflow_start(&cluster->workflow, &cluster->workflow_config, error))
        return cluster;
    cluster_close(cluster, true);
    return NULL;
}

static void forget_delivery(Cluster *cluster) {
    envelope_release(&cluster->delivery.task);
    envelope_release(&cluster->delivery.answer);
    cluster->delivery = (Received){0};
    free(cluster->task_path);
    free(cluster->result_path);
    cluster->task_path = cluster->result_path = NULL;
}

void cluster_close(Cluster *cluster, bool keep) {
    if (!cluster)
        return;
    workflow_stop(&cluster->workflow, &cluster->workflow_config);
    progress_workers("");
    if (!keep)
        file_remove(cluster->folder);
    if (cluster->scratch)
        file_remove(cluster->scratch);
    forget_delivery(cluster);
    strings_release(&cluster->leftovers);
    strings_release(&cluster->warned);
    index_release(&cluster->failures);
    free(cluster->line);
    free(cluster->scratch);
    free(cluster->folder);
    free(cluster);
}

// Work Queue lets workers in only while it has a task, so there is always room for one.
static int load(const Cluster *cluster) {
    const ClusterOptions *options = cluster->workflow_config.options;
    if (options->engine == ENGINE_WQ)
        return executor_load(cluster->workflow_config.whole ? cluster->workers : cluster->cores);
    return options->engine == ENGINE_LOCAL && cluster->workflow_config.whole ? 1 : options->jobs;
}

static bool has_leftovers(const Cluster *cluster) {
    return cluster->leftovers_taken < cluster->leftovers.count;
}

bool cluster_has_room(const Cluster *cluster) {
    return !has_leftovers(cluster) && cluster->outstanding < load(cluster);
}

static char *new_path(const Cluster *cluster, Hash id) {
    return text_format("%s/" NEW_PREFIX HASH_FORMAT, cluster->folder, id);
}

static void feed(Cluster *cluster) {
    int fed = 0;
    // Makeflow would run all that it is fed, where no workers limit it.
    bool unlimited = cluster->workflow_config.options->engine == ENGINE_WQ;
    while (fed < cluster->line_count &&
           (unlimited || cluster->workflow.fed - cluster->workflow.returned < load(cluster)) &&
           workflow_feed(&cluster->workflow, cluster->line[fed]))
        fed++;
    cluster->line_count -= fed;
    for (int i = 0; fed && i < cluster->line_count; i++)
        cluster->line[i] = cluster->line[i + fed];
}

static void enqueue(Cluster *cluster, Hash id) {
    *APPEND(cluster->line, cluster->line_count) = id;
    cluster->outstanding++;
    feed(cluster);
}

bool cluster_send(Cluster *cluster, const Buffer *task, Error *error) {
    Hash id;
    if (getentropy(&id, sizeof id) != 0)
        return error_system(error, "cannot name a task");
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

// The task goes first: a result without one is never looked at.
static void discard(Cluster *cluster) {
    unlink(cluster->task_path);
    unlink(cluster->result_path);
    forget_delivery(cluster);
}

void cluster_settle(Cluster *cluster) {
    cluster->failures_in_a_row = 0;
    discard(cluster);
}

static bool resend(Cluster *cluster, Error *error) {
    Hash id = cluster->delivery.task.id;
    char *path = new_path(cluster, id);
    bool moved =
        rename(cluster->task_path, path) == 0 || error_system(error, "cannot write %s", path);
    if (moved)
        enqueue(cluster, id);
    free(path);
    discard(cluster);
    return moved;
}

// Warns of each thing once, and fails when it seems that no task will ever succeed.
static bool complain(Cluster *cluster, char *message, bool fatal, Error *error) {
    envelope_sanitise(message);
    fatal |= ++cluster->failures_in_a_row > MOST_FAILURES_IN_A_ROW + load(cluster);
    if (fatal)
        error_set(error, ERROR_MACHINE, "the cluster does no work: %s", message);
    else if (strings_find(&cluster->warned, message) < 0)
        progress_warn("%s", message);
    strings_adopt(&cluster->warned, message);
    return !fatal;
}

static bool try_again(Cluster *cluster, char *message, Error *error) {
    Hash id = cluster->delivery.task.id;
    int failures =
        index_get(&cluster->failures, id) < 0 ? 1 : index_get(&cluster->failures, id) + 1;
    index_put(&cluster->failures, id, failures);
    if (!complain(cluster, message, false, error))
        return false;
    if (failures < MOST_TRIES)
        return resend(cluster, error);
    progress_warn("giving up a task that has failed %d times", MOST_TRIES);
    discard(cluster);
    return true;
}

bool cluster_reject(Cluster *cluster, const char *why, Error *error) {
    const char *sender = cluster->delivery.answer.sender;
    return try_again(
        cluster,
        text_format("rejecting a malformed result%s%s: %s", *sender ? " from " : "", sender, why),
        error);
}

// Work Queue's unfit workers leave by themselves, so however many there are, a fit one may follow.
static bool take_refusal(Cluster *cluster, Error *error) {
    const Envelope *refusal = &cluster->delivery.answer;
    Engine engine = cluster->workflow_config.options->engine;
    cluster->failures_in_a_row -= engine == ENGINE_WQ;
    return complain(cluster,
                    text_format("leaving out the worker %s: %.3000s", refusal->sender,
                                buffer_text(&refusal->body)),
                    engine == ENGINE_LOCAL, error) &&
           resend(cluster, error);
}

// Leaves a delivery only if the result is an answer, or the task a leftover.
static bool examine(Cluster *cluster, char *task_path, bool is_leftover, Error *error) {
    Received *delivery = &cluster->delivery;
    const Envelope *result = &delivery->answer;
    char *folder = path_parent(task_path);
    cluster->task_path = task_path;
    cluster->result_path = text_format("%s/result%s", folder, path_extension(task_path));
    free(folder);
    Error fault;
    if (!envelope_read(task_path, &delivery->task, &fault)) {
        discard(cluster);
        return true;
    }
    bool whole = envelope_read(cluster->result_path, &delivery->answer, &fault) &&
                 ((result->id == delivery->task.id && result->kind != ENVELOPE_TASK) ||
                  error_set(&fault, ERROR_USAGE, "it is not of its task"));
    if (whole && result->kind == ENVELOPE_ANSWER)
        delivery->kind = RECEIVED_ANSWER;
    else if (is_leftover)
        delivery->kind = RECEIVED_UNFINISHED;
    if (delivery->kind)
        return true;
    if (!whole)
        return cluster_reject(cluster, fault.message, error);
    if (result->kind == ENVELOPE_REFUSAL)
        return take_refusal(cluster, error);
    return try_again(
        cluster,
        text_format("a task has failed on %s: %.3000s", result->sender, buffer_text(&result->body)),
        error);
}

static char *invitation(const Cluster *cluster) {
    const ClusterOptions *options = cluster->workflow_config.options;
    struct utsname machine = {0};
    uname(&machine);
    Error ignored;
    char *password = password_path(options->password, &ignored);
    char *text = text_format("On each machine that is to help:\n"
                             "    honecc worker %s:%d\n"
                             "  It needs a copy of %s, in ~/.local/share/honecc/ or named by "
                             "--password.",
                             machine.nodename, options->port, password ? password : "the password");
    free(password);
    return text;
}

static void count_workers(Cluster *cluster) {
    int workers = cluster->workflow.hand_count;
    cluster->cores = 0;
    for (int i = 0; i < workers; i++)
        cluster->cores += cluster->workflow.hands[i].cores;
    if (workers != cluster->workers)
        cluster->changed = clock_now();
    cluster->workers = workers;
}

static void show_workers(Cluster *cluster) {
    int workers = cluster->workers;
    char crew[64];
    if (cluster->workflow_config.options->engine != ENGINE_WQ) {
        int running = cluster->workflow.fed - cluster->workflow.returned;
        snprintf(crew, sizeof crew, "%d task%s on %s", running, running == 1 ? "" : "s",
                 engine_names[cluster->workflow_config.options->engine]);
        progress_workers(crew);
        return;
    }
    snprintf(crew, sizeof crew, "%d worker%s, %d core%s", workers, workers == 1 ? "" : "s",
             cluster->cores, cluster->cores == 1 ? "" : "s");
    progress_workers(workers ? crew : "waiting for workers");
    bool first = cluster->told_workers <= 0 && workers;
    if (workers == cluster->told_workers ||
        (!first && clock_now() - cluster->changed < calm_seconds))
        return;
    cluster->told_workers = workers;
    char *how = invitation(cluster);
    if (workers)
        progress_note("%s", crew);
    else
        progress_note("waiting for workers. %s", how);
    free(how);
}

static bool renew(Cluster *cluster, Error *error) {
    char *spent = text_copy(cluster->workflow.folder);
    workflow_stop(&cluster->workflow, &cluster->workflow_config);
    file_remove(spent);
    free(spent);
    return workflow_start(&cluster->workflow, &cluster->workflow_config, error);
}

// `stirred` is set if a result has come, whatever became of it.
static bool look(Cluster *cluster, bool *stirred, Error *error) {
    Workflow *workflow = &cluster->workflow;
    *stirred = has_leftovers(cluster);
    if (*stirred)
        return examine(cluster, text_copy(cluster->leftovers.items[cluster->leftovers_taken++]),
                       true, error);
    int number = -1;
    if ((workflow->returned == workflow->size && !renew(cluster, error)) ||
        !workflow_poll(workflow, &number, error))
        return false;
    count_workers(cluster);
    feed(cluster);
    show_workers(cluster);
    *stirred = number >= 0;
    cluster->outstanding -= *stirred;
    return !*stirred ||
           examine(cluster, text_format("%s/task.%d", workflow->folder, number), false, error);
}

const Received *cluster_receive(Cluster *cluster, bool patient, Error *error) {
    Received *delivery = &cluster->delivery;
    forget_delivery(cluster);
    if (!cluster->outstanding && !has_leftovers(cluster)) {
        delivery->kind = RECEIVED_IDLE;
        return delivery;
    }
    for (int before = load(cluster);; usleep(LOOK_MICROSECONDS)) {
        bool stirred;
        if (!cancel_check(error) || !look(cluster, &stirred, error))
            return NULL;
        if (stirred || !patient || load(cluster) > before)
            return delivery;
        before = load(cluster);
    }
}

bool cluster_was_idle(const Cluster *cluster, Error *error) {
    error_set(error, ERROR_MACHINE, "no worker has finished a task");
    if (cluster->workflow_config.options->engine != ENGINE_WQ || cluster->workers)
        return error_note(error, "A worker's first task builds the whole project; give it a larger "
                                 "--budget, and heed the warnings above.");
    char *how = invitation(cluster);
    error_note(error, "%s", how);
    free(how);
    return false;
}
