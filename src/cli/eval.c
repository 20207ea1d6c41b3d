#include "cli/output.h"
#include "cli/parse.h"
#include "cli/train_options.h"
#include "report/learning.h"
#include "util/cancel.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_TRIES = 10000 };

// Without --leave-one-out, --actions and --observation must agree with the model, and the other
// training options have no meaning.
static bool check_train_options(const Settings *settings, const TrainOptions *train_options,
                                const Policy *policy, const char *path, Error *error) {
    static const char *const training_only[] = {"reward", "without", "episodes",
                                                "steps",  "width",   NULL};
    for (const char *const *name = training_only; *name; name++)
        if (settings_get(settings, *name))
            return error_set(error, ERROR_USAGE,
                             "--%s is for a training; add --leave-one-out, or take it away", *name);
    if (settings_get(settings, "actions") && train_options->space != policy->space)
        return error_set(error, ERROR_USAGE,
                         "the model %s is for the action space %s, and not %s; train one with that",
                         path, space_names[policy->space], space_names[train_options->space]);
    if (settings_get(settings, "observation") && train_options->parts != policy->observer.parts)
        return error_set(error, ERROR_USAGE,
                         "the model %s has learned from another --observation; train one with this",
                         path);
    return true;
}

static bool score_model(const Settings *settings, PoolOptions pool_options,
                        const TrainOptions *train_options, WorkerPool *pool, Corpus *corpus,
                        Evaluation *evaluation, Error *error) {
    char *path = policy_path(settings_get(settings, "model"), pool_options.cost);
    Policy policy;
    bool done = policy_load(path, &policy, error);
    if (!settings_get(settings, "cost"))
        pool_options.cost = policy.cost;
    if (done)
        done = check_train_options(settings, train_options, &policy, path, error);
    if (done)
        done = worker_pool_open(pool, pool_options, error);
    if (done)
        done = policy_prepare_pool(&policy, path, pool, error);
    if (done)
        done = evaluate_policy(pool, corpus, &policy, evaluation, error);
    policy_release(&policy);
    free(path);
    return done;
}

static bool score(const Settings *settings, WorkerPool *pool, Corpus *corpus,
                  Evaluation *evaluation, Error *error) {
    PoolOptions pool_options = {.cost = COST_INSTRUCTIONS};
    TrainOptions train_options;
    long tries = 0;
    if (!pool_options_read(settings, &pool_options, error))
        return false;
    if (!train_options_read(settings, &train_options, error))
        return false;
    if (!parse_whole(settings, "random", 0, MOST_TRIES, &tries, error))
        return false;
    if (!output_check(settings, "csv", error))
        return false;
    *evaluation = (Evaluation){.tries = (int)tries, .seed = train_options.seed};
    progress_start(INFINITY);
    if (!settings_is_on(settings, "leave-one-out"))
        return score_model(settings, pool_options, &train_options, pool, corpus, evaluation, error);
    if (settings_get(settings, "model"))
        return error_set(error, ERROR_USAGE,
                         "--leave-one-out trains its own models; take --model away");
    if (!worker_pool_open(pool, pool_options, error))
        return false;
    return evaluate_leaving_out(pool, corpus, &train_options, evaluation, error);
}

static bool report(Invocation *invocation, const Evaluation *evaluation, Error *error) {
    if (settings_is_on(&invocation->settings, "json"))
        report_evaluation_json(evaluation, &invocation->output);
    else
        report_evaluation(evaluation, &invocation->output);
    Buffer table = {0};
    report_evaluation_csv(evaluation, &table);
    bool written = output_table(invocation, &table, error);
    buffer_release(&table);
    return written;
}

static bool run(Invocation *invocation, Error *error) {
    cancel_catch_signals();
    const char *folder;
    if (!train_options_word(invocation, "folder of programs", "honecc eval programs/", &folder,
                            error))
        return false;
    Corpus corpus = {0};
    WorkerPool pool = {0};
    Evaluation evaluation = {0};
    bool done = corpus_read(folder, &corpus, error);
    if (done)
        done = score(&invocation->settings, &pool, &corpus, &evaluation, error);
    if (done)
        done = report(invocation, &evaluation, error);
    evaluation_release(&evaluation);
    worker_pool_close(&pool);
    corpus_release(&corpus);
    return done;
}

const Subcommand eval_command = {
    .name = "eval",
    .summary = "score a model on a folder of programs",
    .usage = "  honecc eval DIR [--model MODEL] [OPTIONS]\n",
    .examples = "DIR is as for train. Each gain is over clang -O3, or for size over -Oz.\n\n"
                "Examples:\n"
                "  honecc eval programs/ --model team.safetensors --csv scores.csv\n"
                "  honecc eval src/ --cost size --random 20\n"
                "  honecc eval programs/ --leave-one-out --episodes 500\n",
    .scope = FOR_EVAL,
    .takes_words = true,
    .run = run,
};
