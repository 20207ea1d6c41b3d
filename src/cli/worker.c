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

// Of the one bundle that a daemon ever has.
static Settings settings_of_home;

static void *open_tuning(const Strings *manifest, Error *error) {
    Request request = {0};
    manifest_settings(manifest, &settings_of_home.pairs);
    if (requests_request(&settings_of_home, true, &request, error) &&
        request_settle(&request, error))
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
    PoolOptions setup = {COST_INSTRUCTIONS};
    manifest_settings(manifest, &settings_of_home.pairs);
    return train_options_setup(&settings_of_home, &setup, error)
               ? rollout_worker_open(setup, manifest, error)
               : NULL;
}

static bool serve_training(void *self, const Buffer *task, Buffer *answer, Error *error) {
    return rollout_worker_serve(self, task, answer, error);
}

static void close_training(void *self) {
    rollout_worker_close(self);
}

static const JobKind trades[] = {
    {TUNING_TRADE, open_tuning, serve_tuning, close_tuning},
    {TRAINING_TRADE, open_training, serve_training, close_training},
    {0},
};

static bool lend_to(const Settings *settings, const char *address, Error *error) {
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_";
    size_t length = strspn(address, letters);
    long port = USUAL_PORT, cores = workers_available();
    const char *rest = address + length;
    if (!length || *address == '-' ||
        (*rest && (*rest != ':' || !parse_number("port", rest + 1, 1, UINT16_MAX, &port, error)))) {
        error_set(error, ERROR_USAGE, "'%.100s' is not HOST:PORT", address);
        return error_note(error, "As in: " EXAMPLE);
    }
    if (!parse_whole(settings, "jobs", 1, INT16_MAX, &cores, error))
        return false;
    char *host = text_slice(address, length);
    cancel_catch_signals();
    bool done =
        worker_run(&(WorkerOptions){host, (int)port,
                                    cores < workers_available() ? (int)cores : workers_available(),
                                    settings_get(settings, "password")},
                   error);
    free(host);
    return done;
}

static bool run(Invocation *invocation, Error *error) {
    const char *word, *task = settings_get(&invocation->settings, "task");
    return train_options_word(invocation, "HOST:PORT", EXAMPLE, &word, error) &&
           (task ? daemon_run_job(trades, task, word, error)
                 : lend_to(&invocation->settings, word, error));
}

const Subcommand worker_command = {
    .name = "worker",
    .summary = "lend this machine to a tuning or training with --cluster wq",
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
