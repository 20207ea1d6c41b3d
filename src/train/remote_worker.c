#include "train/remote.h"

#include "cluster/bundle.h"
#include "train/serialise.h"
#include "util/memory.h"

#include <stdlib.h>

struct RolloutWorker {
    WorkerPool pool;
    Corpus corpus;
    Reward reward;
};

static bool check_programs(const Corpus *corpus, const Strings *manifest, Error *error) {
    Hash expected = 0;
    hash_parse(strings_value(manifest, "programs"), &expected);
    if (corpus_hash(corpus) != expected)
        return error_set(
            error, ERROR_PROJECT,
            "it does not have all the programs; if a link leads to some, name their folder "
            "by --send PATH");
    return true;
}

static bool set_up(RolloutWorker *self, PoolOptions setup, const Strings *manifest, Error *error) {
    char *compiler = remote_training_compiler();
    bool same_compiler = manifest_compare(manifest, "compiler", compiler, error);
    free(compiler);
    if (!same_compiler)
        return false;
    if (!corpus_read(strings_value(manifest, "corpus"), &self->corpus, error))
        return false;
    if (!check_programs(&self->corpus, manifest, error))
        return false;
    setup.workers = 1;
    return worker_pool_open(&self->pool, setup, error);
}

RolloutWorker *rollout_worker_open(PoolOptions setup, const Strings *manifest, Error *error) {
    RolloutWorker *self = memory_new(1, sizeof *self);
    self->reward = (Reward)text_index(strings_value(manifest, "reward"), reward_names);
    if (set_up(self, setup, manifest, error))
        return self;
    rollout_worker_close(self);
    return NULL;
}

void rollout_worker_close(RolloutWorker *self) {
    worker_pool_close(&self->pool);
    corpus_release(&self->corpus);
    free(self);
}

typedef struct {
    RolloutWorker *worker;
    Policy policy;
    CorpusProgram *program;
    Rollout rollouts[ROUND_SIZE];
    int count;
} RolloutTask;

static bool read_plans(const Tensors *message, RolloutTask *task) {
    const Corpus *corpus = &task->worker->corpus;
    long program = tensors_number(message, "specimen", corpus->count - 1);
    long count = tensors_number(message, "games", ROUND_SIZE);
    char *at = (char *)tensors_text(message, "plans");
    ActionSequence sequences[ROUND_SIZE];
    if (program < 0 || count < 0 || !at ||
        !deserialise_sequences(message, &task->policy, sequences, (int)count))
        return false;
    task->program = &corpus->corpus_programs[program];
    for (; task->count < count; task->count++) {
        Rollout *rollout = &task->rollouts[task->count];
        rollout->sequence = sequences[task->count];
        rollout->scripted = strtol(at, &at, 10);
        rollout->chance = strtod(at, &at);
        rollout->random.state = strtoull(at, &at, 16);
    }
    return true;
}

static bool play(void *context, int job, PoolWorker *worker, Error *error) {
    (void)job;
    RolloutTask *task = context;
    return rollouts_play(task->rollouts, task->count, &task->policy, task->worker->reward,
                         task->program, task->worker->corpus.count, worker, error);
}

static void write_answer(const RolloutTask *task, Buffer *answer) {
    Tensors tensors = {0};
    ActionSequence sequences[ROUND_SIZE];
    Episode episodes[ROUND_SIZE];
    for (int i = 0; i < task->count; i++) {
        sequences[i] = task->rollouts[i].sequence;
        episodes[i] = task->rollouts[i].episode;
    }
    serialise_sequences(&tensors, sequences, task->count);
    serialise_episodes(&tensors, &task->policy, episodes, task->count);
    // The empty text stays if the reason cannot be stored, because it is not UTF-8.
    if (task->program->unusable) {
        tensors_put_text(&tensors, "unusable", "");
        tensors_put_text(&tensors, "unusable", task->program->unusable);
    }
    tensors_print(&tensors, answer);
    tensors_release(&tensors);
}

static bool read_task(const Buffer *message, RolloutTask *task, Error *error) {
    Tensors tensors;
    bool valid = tensors_parse(message, &tensors);
    if (valid)
        valid = policy_get(&tensors, "task", &task->policy, error);
    if (valid)
        valid = read_plans(&tensors, task);
    tensors_release(&tensors);
    if (!valid)
        error_set(error, ERROR_USAGE, "the task lacks a policy or its rollouts");
    return valid;
}

bool rollout_worker_serve(RolloutWorker *self, const Buffer *message, Buffer *answer,
                          Error *error) {
    RolloutTask task = {.worker = self};
    bool done = read_task(message, &task, error);
    self->pool.with_flow = task.policy.observer.parts >> PART_FLOW & 1;
    if (done)
        done = worker_pool_run(&self->pool, 1, play, &task, error);
    if (done)
        write_answer(&task, answer);
    for (int i = 0; i < task.count; i++)
        free(task.rollouts[i].episode.observations);
    policy_release(&task.policy);
    return done;
}
