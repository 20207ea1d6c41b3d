// Times the parts of learning, with the model for time that comes with honecc. CMake builds it.
//
//   speeds steps FOLDER   a random episode on each program, in the environment and through `opt`
//   speeds update         one update of the agent
//   speeds choose FILE    choosing the greedy order for a file, without the passes' time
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
    bool ran = process_output(
        (char *const[]){(OPT), "-passes", pipeline, (char *)from, "-o", (char *)to, NULL}, &ignored,
        error);
    buffer_release(&ignored);
    free(pipeline);
    return ran;
}

typedef struct {
    double in_environment, in_opt; // seconds
    int steps;
} StepTimes;

// Takes each step of a random episode both ways. The environment's time includes observing each
// state, which `opt` does not do.
static bool time_episode(const Policy *policy, Environment *environment, Random *random,
                         StepTimes *times, Error *error) {
    char *module = path_join(environment->pool_worker->folder, "module.bc");
    double started = clock_now();
    bool done = environment_begin(environment, error);
    for (int i = 0; done && i < policy->steps; i++) {
        int action = 1 + random_below(random, policy->actions.count - 1);
        const char *step = policy->actions.items[action];
        done = environment_step(environment, step, error);
        double between = clock_now();
        times->in_environment += between - started;
        const char *input = i ? module : environment->corpus_program->start;
        if (done)
            done = step_by_opt(environment->pool_worker, input, step, module, error);
        started = clock_now();
        times->in_opt += started - between;
    }
    times->steps += policy->steps;
    free(module);
    return done;
}

static bool time_steps(const Policy *policy, WorkerPool *pool, const char *folder, Error *error) {
    Corpus corpus;
    Random random = {1};
    StepTimes times = {0};
    bool done = corpus_read(folder, &corpus, error);
    for (int i = 0; done && i < corpus.count; i++) {
        CorpusProgram *program = &corpus.corpus_programs[i];
        Environment environment = {.pool_worker = pool->pool_workers, .corpus_program = program};
        done = corpus_program_prepare(program, pool->pool_workers, error);
        if (done && !program->unusable)
            done = time_episode(policy, &environment, &random, &times, error);
        environment_release(&environment);
    }
    printf("%d steps: %.0f a second, and %.0f through " OPT "; %.1f times as many\n", times.steps,
           times.steps / times.in_environment, times.steps / times.in_opt,
           times.in_opt / times.in_environment);
    corpus_release(&corpus);
    return done;
}

static void time_update(const Policy *policy) {
    Training training = {.train_options = &(TrainOptions){.steps = policy->steps},
                         .policy = *policy};
    Dqn *agent = &training.agent;
    Random random = {1};
    training_start_agent(&training);
    int size = (policy->steps + 1) * policy->observer.size;
    for (int i = 0; i < agent->lesson.batch; i++) {
        Episode episode = {.length = policy->steps + 1,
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
        double started = clock_now();
        double before = pool->pool_workers->server.passing;
        done =
            infer_orders_for_bitcode(policy, pool->pool_workers, bitcode, false, 1, &orders, error);
        double passing = pool->pool_workers->server.passing - before;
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

static bool load(const char *path, Policy *policy, WorkerPool *pool, Error *error) {
    if (!policy_load(path, policy, error))
        return false;
    if (!worker_pool_open(pool, (PoolOptions){.cost = COST_MCA, .workers = 1}, error))
        return false;
    return policy_prepare_pool(policy, path, pool, error);
}

int main(int argc, char **argv) {
    (void)argc;
    char *path = policy_path(NULL, COST_TIME);
    Policy policy;
    WorkerPool pool = {0};
    Error error;
    bool done = load(path, &policy, &pool, &error);
    if (done)
        done = run(argv, &policy, &pool, &error);
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    worker_pool_close(&pool);
    policy_release(&policy);
    free(path);
    return !done;
}
