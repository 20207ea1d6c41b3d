#include "train/train.h"

#include "cli/output.h"
#include "cli/parse.h"
#include "cli/results.h"
#include "cli/train_options.h"
#include "report/learning.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>

#define EXAMPLE "honecc train programs/ -o team.safetensors"

static bool report(Invocation *invocation, const Trained *trained, const TrainLog *log,
                   Error *error) {
    results_deliver(invocation, KIND_TRAIN, trained->model, report_training_json(trained), NULL);
    if (!settings_is_on(&invocation->settings, "json"))
        report_training(trained, &invocation->output);
    Buffer table = {0};
    report_curve_csv(log, &table);
    bool written = output_table(invocation, &table, error);
    buffer_release(&table);
    return written;
}

static bool train(Invocation *invocation, WorkerPool *pool, Corpus *corpus,
                  const TrainOptions *train_options, const char *model, Error *error) {
    progress_start(INFINITY);
    char *checkpoint = text_format("%s" CHECKPOINT_EXTENSION, model);
    Policy policy;
    TrainLog log;
    bool done = train_policy(pool, corpus, train_options, NULL, checkpoint, &policy, &log, error);
    if (done)
        done = policy_save(&policy, model, error);
    if (done) {
        file_remove(checkpoint);
        Trained trained = {.model = model, .policy = &policy, .corpus = corpus, .record = &log};
        done = report(invocation, &trained, &log, error);
    }
    policy_release(&policy);
    free(checkpoint);
    return done;
}

static bool read_cluster(const Settings *settings, ClusterOptions *cluster,
                         TrainOptions *train_options, Error *error) {
    unsigned lenient = 0;
    if (!parse_some(settings, "allow", LIST("other-machines"), &lenient, error))
        return false;
    if (!parse_cluster(settings, lenient, cluster, error))
        return false;
    train_options->cluster = cluster->wanted ? cluster : NULL;
    return engine_check(cluster, error);
}

static bool check_outputs(const Settings *settings, const char *model, Error *error) {
    if (!output_check(settings, "out", error))
        return false;
    if (!output_check(settings, "csv", error))
        return false;
    return policy_may_replace(model, error);
}

static bool run(Invocation *invocation, Error *error) {
    const Settings *settings = &invocation->settings;
    const char *folder, *model = settings_get(settings, "out");
    if (!train_options_word(invocation, "folder of programs", EXAMPLE, &folder, error))
        return false;
    if (!model) {
        error_set(error, ERROR_USAGE, "train needs -o, the file that the model goes to");
        return error_note(error, "As in: " EXAMPLE);
    }
    cancel_catch_signals();
    PoolOptions pool_options = {.cost = COST_INSTRUCTIONS};
    if (!pool_options_read(settings, &pool_options, error))
        return false;
    TrainOptions train_options;
    if (!train_options_read(settings, &train_options, error))
        return false;

    Corpus corpus = {0};
    WorkerPool pool = {0};
    ClusterOptions cluster = {0};
    bool done = read_cluster(settings, &cluster, &train_options, error);
    if (done)
        done = check_outputs(settings, model, error);
    if (done)
        done = corpus_read(folder, &corpus, error);
    if (done)
        done = worker_pool_open(&pool, pool_options, error);
    if (done)
        done = train(invocation, &pool, &corpus, &train_options, model, error);
    cluster_options_release(&cluster);
    worker_pool_close(&pool);
    corpus_release(&corpus);
    return done;
}

const Subcommand train_command = {
    .name = "train",
    .summary = "learn orders of passes from a folder of programs",
    .usage = "  honecc train DIR -o MODEL [OPTIONS]\n",
    .examples =
        "Each source file in DIR is one program. For --cost size and mca it needs no main().\n"
        "Ctrl-C keeps the work, and the same command goes on from there.\n\n"
        "Examples:\n"
        "  " EXAMPLE " --args 1000\n"
        "  honecc train src/ -o small.safetensors --cost size --flags '-Iinclude' --episodes "
        "20000\n",
    .scope = FOR_TRAIN,
    .takes_words = true,
    .run = run,
};
