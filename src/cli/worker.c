#include "cluster/worker.h"
#include "cli/parse.h"
#include "cli/requests.h"
#include "cli/train_options.h"
#include "cluster/bundle.h"
#include "cluster/daemon.h"
#include "process/threads.h"
#include "train/remote.h"
#include "tune/remote.h"
#include "util/cancel.h"

#include <stdlib.h>
#include <string.h>

#define EXAMPLE "honecc worker build-1:9123"

// A daemon serves only one bundle, whose settings last as long as the process.
static Settings coordinator_settings;

static void *open_tuning(const Strings *manifest, Error *error) {
    Request request = {0};
    manifest_settings(manifest, &coordinator_settings.pairs);
    bool read = requests_request(&coordinator_settings, true, &request, error);
    if (read)
        read = request_complete(&request, error);
    if (read)
        return remote_worker_open(request, manifest, error);
    request_release(&request);
    return NULL;
}

static bool serve_tuning(void *self, const Buffer *task, Buffer *answer, Error *error) {
    return remote_worker_serve(self, task, answer, error);
}

static void close_tuning(void *self) {
    remote_worker_close(self);
}

static void *open_training(const Strings *manifest, Error *error) {
    PoolOptions pool_options = {.cost = COST_INSTRUCTIONS};
    manifest_settings(manifest, &coordinator_settings.pairs);
    if (!pool_options_read(&coordinator_settings, &pool_options, error))
        return NULL;
    return rollout_worker_open(pool_options, manifest, error);
}

static bool serve_training(void *self, const Buffer *task, Buffer *answer, Error *error) {
    return rollout_worker_serve(self, task, answer, error);
}

static void close_training(void *self) {
    rollout_worker_close(self);
}

static const JobKind job_kinds[] = {
    {TUNING_TRADE, open_tuning, serve_tuning, close_tuning},
    {TRAINING_JOB, open_training, serve_training, close_training},
    {0},
};

// Reads HOST or HOST:PORT. Without a port, `*port` keeps its value.
static bool parse_address(const char *address, size_t *host_length, long *port) {
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_";
    *host_length = strspn(address, letters);
    if (!*host_length || *address == '-')
        return false;
    const char *rest = address + *host_length;
    if (*rest != ':')
        return *rest == '\0';
    Error ignored;
    return parse_number("port", rest + 1, 1, UINT16_MAX, port, &ignored);
}

static bool work_for(const Settings *settings, const char *address, Error *error) {
    size_t host_length;
    long port = DEFAULT_PORT;
    if (!parse_address(address, &host_length, &port)) {
        error_set(error, ERROR_USAGE, "'%.100s' is not HOST:PORT", address);
        return error_note(error, "As in: " EXAMPLE);
    }
    long cores = workers_available();
    if (!parse_whole(settings, "jobs", 1, INT16_MAX, &cores, error))
        return false;
    if (cores > workers_available())
        cores = workers_available();
    char *host = text_slice(address, host_length);
    WorkerOptions options = {.host = host,
                             .port = (int)port,
                             .cores = (int)cores,
                             .password = settings_get(settings, "password")};
    cancel_catch_signals();
    bool done = worker_run(&options, error);
    free(host);
    return done;
}

static bool run(Invocation *invocation, Error *error) {
    const char *argument;
    if (!train_options_word(invocation, "HOST:PORT", EXAMPLE, &argument, error))
        return false;
    const char *task = settings_get(&invocation->settings, "task");
    if (task)
        return daemon_run_job(job_kinds, task, argument, error);
    return work_for(&invocation->settings, argument, error);
}

const Subcommand worker_command = {
    .name = "worker",
    .summary = "provide this machine to a tuning or training with --cluster wq",
    .usage = "  honecc worker HOST:PORT [OPTIONS]\n",
    .examples = "It runs whatever that host sends, as you. It serves one run after another, until "
                "Ctrl-C.\n\n"
                "Examples:\n"
                "  " EXAMPLE "\n"
                "  honecc worker 10.0.0.7:9200 --jobs 4 --password ~/team-password\n",
    .scope = FOR_WORKER,
    .takes_words = true,
    .run = run,
};
