// Times the parts of learning, with the model for time that comes with honecc. CMake builds it.
//
//   speeds steps FOLDER   a random episode on each program, in the environment and through `opt`
//   speeds update         one update of the agent
//   speeds choose FILE    the greedy order for a file, besides its passes
#include "policy/bitcode.h"
#include "policy/infer.h"
#include "train/internal.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdio.h>
#include <stdlib.h>

#define OPT "opt-" HONECC_LLVM_VERSION

enum { UPDATES = 300, CHOICES = 5 };

static bool step_by_opt(const PoolWorker *pool_worker, const char *from, const char *step,
                        const char *to, Error *error) {
    char *pipeline = pass_order_step(&pool_worker->pool->stock.ordering, step);
    Buffer ignored = {0};
    bool ran = process_ask(
        (char *const[]){(OPT), "-passes", pipeline, (char *)from, "-o", (char *)to, NULL}, &ignored,
        error);
    buffer_release(&ignored);
    free(pipeline);
    return ran;
}

// Only the environment also observes each state.
static bool time_episode(const Policy *policy, Environment *environment, Random *random,
                         double seconds[2], Error *error) {
    char *module = path_join(environment->pool_worker->folder, "module.bc");
    double started = clock_now();
    bool done = environment_begin(environment, error);
    for (int i = 0; done && i < policy->steps; i++) {
        const char *step =
            policy->actions.items[1 + random_below(random, policy->actions.count - 1)];
        done = environment_step(environment, step, error);
        double between = clock_now();
        seconds[0] += between - started;
        done = done &&
               step_by_opt(environment->pool_worker,
                           i ? module : environment->corpus_program->start, step, module, error);
        started = clock_now();
        seconds[1] += started - between;
    }
    free(module);
    return done;
}

static bool time_steps(const Policy *policy, WorkerPool *pool, const char *folder, Error *error) {
    Corpus corpus;
    Random random = {1};
    double seconds[2] = {0}, steps = 0;
    bool done = corpus_read(folder, &corpus, error);
    for (CorpusProgram *corpus_program = corpus.corpus_programs;
         done && corpus_program < corpus.corpus_programs + corpus.count; corpus_program++) {
        Environment environment = {pool->benches, corpus_program};
        done = corpus_program_prepare(corpus_program, pool->benches, error) &&
               (corpus_program->unusable ||
                time_episode(policy, &environment, &random, seconds, error));
        steps += corpus_program->unusable ? 0 : policy->steps;
        environment_release(&environment);
    }
    printf("%.0f steps: %.0f a second, and %.0f through " OPT "; %.1f times as many\n", steps,
           steps / seconds[0], steps / seconds[1], seconds[1] / seconds[0]);
    corpus_release(&corpus);
    return done;
}

static void time_update(const Policy *policy) {
    Training training = {.train_options = &(TrainOptions){.steps = policy->steps},
                         .policy = *policy};
    Dqn *agent = &training.agent;
    Random random = {1};
    training_start_agent(&training);
    for (int i = 0, size = (policy->steps + 1) * policy->observer.size; i < agent->lesson.batch;
         i++) {
        Episode episode = {policy->steps + 1,
                           .observations = memory_new((size_t)size, sizeof(float))};
        for (int k = 0; k < size; k++)
            episode.observations[k] = (float)random_normal(&random);
        for (int step = 0; step < policy->steps; step++)
            episode.actions[step] = 1 + random_below(&random, policy->actions.count - 1);
        dqn_remember(agent, &episode);
    }
    double started = clock_now();
    for (int i = 0; i < UPDATES; i++)
        dqn_learn(agent, &random);
    printf("%.2f ms an update: %d episodes of %d states, %d inputs, width %d, %d actions\n",
           1e3 * (clock_now() - started) / (double)UPDATES, agent->lesson.batch, policy->steps + 1,
           policy->network.shape.inputs, policy->network.shape.hidden, policy->actions.count);
    dqn_release(agent);
}

static bool time_choice(const Policy *policy, WorkerPool *pool, const char *file, Error *error) {
    char *bitcode = path_join(pool->folder, "module.bc");
    bool done = bitcode_make(file, '3', &(Strings){0}, bitcode, error);
    for (int i = 0; done && i < CHOICES; i++) {
        Strings orders = {0};
        double started = clock_now(), before = pool->benches->server.passing;
        done = infer_orders_for_bitcode(policy, pool->benches, bitcode, false, 1, &orders, error);
        double passing = pool->benches->server.passing - before;
        printf("%.1f ms, besides %.0f ms of passes%s\n", 1e3 * (clock_now() - started - passing),
               1e3 * passing, i ? "" : "; this one starts LLVM");
        strings_release(&orders);
    }
    free(bitcode);
    return done;
}

static bool run(char **argv, const Policy *policy, WorkerPool *pool, Error *error) {
    if (text_equal(argv[1], "update")) {
        time_update(policy);
        return true;
    }
    if (text_equal(argv[1], "steps") && argv[2])
        return time_steps(policy, pool, argv[2], error);
    if (text_equal(argv[1], "choose") && argv[2] && bitcode_language(argv[2]))
        return time_choice(policy, pool, argv[2], error);
    return error_set(error, ERROR_USAGE, "usage: speeds steps FOLDER | update | choose FILE");
}

int main(int argc, char **argv) {
    (void)argc;
    char *path = policy_path(NULL, COST_TIME);
    Policy policy;
    WorkerPool pool = {0};
    Error error;
    bool done = policy_load(path, &policy, &error) &&
                worker_pool_open(&pool, (PoolOptions){COST_MCA, .workers = 1}, &error) &&
                policy_suit(&policy, path, &pool, &error) && run(argv, &policy, &pool, &error);
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    worker_pool_close(&pool);
    policy_release(&policy);
    free(path);
    return !done;
}
