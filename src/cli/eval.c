#include "cli/output.h"
#include "cli/parse.h"
#include "cli/train_options.h"
#include "report/learning.h"
#include "util/cancel.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_TRIES = 10000 };

// Options of a training say what the model must be, where they can, and else have no meaning.
static bool check_course(const Settings *settings, const TrainOptions *train_options,
                         const Policy *policy, const char *path, Error *error) {
    static const char *const idle[] = {"reward", "without", "episodes", "steps", "width", NULL};
    for (const char *const *name = idle; *name; name++)
        if (settings_get(settings, *name))
            return error_set(error, ERROR_USAGE,
                             "--%s is for a training; add --leave-one-out, or take it away", *name);
    if (settings_get(settings, "actions") && train_options->space != policy->space)
        return error_set(error, ERROR_USAGE,
                         "the model %s is for the action space %s, and not %s; train one with that",
                         path, space_names[policy->space], space_names[train_options->space]);
    return !settings_get(settings, "observation") ||
           train_options->parts == policy->observer.parts ||
           error_set(error, ERROR_USAGE,
                     "the model %s has learned from another --observation; train one with this",
                     path);
}

static bool score_model(const Settings *settings, PoolOptions setup,
                        const TrainOptions *train_options, WorkerPool *pool, Corpus *corpus,
                        Evaluation *evaluation, Error *error) {
    char *path = policy_path(settings_get(settings, "model"), setup.cost);
    Policy policy;
    bool done = policy_load(path, &policy, error) &&
                check_course(settings, train_options, &policy, path, error);
    setup.cost = settings_get(settings, "cost") ? setup.cost : policy.cost;
    done = done && worker_pool_open(pool, setup, error) &&
           policy_suit(&policy, path, pool, error) &&
           evaluate_policy(pool, corpus, &policy, evaluation, error);
    policy_release(&policy);
    free(path);
    return done;
}

static bool score(const Settings *settings, WorkerPool *pool, Corpus *corpus,
                  Evaluation *evaluation, Error *error) {
    PoolOptions setup = {COST_INSTRUCTIONS};
    TrainOptions train_options;
    long tries = 0;
    if (!train_options_setup(settings, &setup, error) ||
        !train_options_read(settings, &train_options, error) ||
        !parse_whole(settings, "random", 0, MOST_TRIES, &tries, error) ||
        !output_check(settings, "csv", error))
        return false;
    *evaluation = (Evaluation){.tries = (int)tries, .seed = train_options.seed};
    progress_start(INFINITY);
    if (!settings_is_on(settings, "leave-one-out"))
        return score_model(settings, setup, &train_options, pool, corpus, evaluation, error);
    if (settings_get(settings, "model"))
        return error_set(error, ERROR_USAGE,
                         "--leave-one-out trains its own models; take --model away");
    return worker_pool_open(pool, setup, error) &&
           evaluate_leaving_out(pool, corpus, &train_options, evaluation, error);
}

static bool run(Invocation *invocation, Error *error) {
    const char *folder;
    Corpus corpus = {0};
    WorkerPool pool = {0};
    Evaluation evaluation = {0};
    Buffer table = {0};
    cancel_catch_signals();
    bool done = train_options_word(invocation, "folder of programs", "honecc eval programs/",
                                   &folder, error) &&
                corpus_read(folder, &corpus, error) &&
                score(&invocation->settings, &pool, &corpus, &evaluation, error);
    if (done) {
        (settings_is_on(&invocation->settings, "json")
             ? report_evaluation_json
             : report_evaluation)(&evaluation, &invocation->output);
        report_evaluation_csv(&evaluation, &table);
    }
    done = done && output_table(invocation, &table, error);
    buffer_release(&table);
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
