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

static bool has_same_programs(const RolloutWorker *rollout_worker, const Strings *manifest,
                              Error *error) {
    Hash home = 0;
    hash_parse(strings_value(manifest, "programs"), &home);
    return corpus_hash(&rollout_worker->corpus) == home ||
           error_set(error, ERROR_PROJECT,
                     "it has not got all the programs; if a link leads to some, name their folder "
                     "by --send PATH");
}

RolloutWorker *rollout_worker_open(PoolOptions setup, const Strings *manifest, Error *error) {
    RolloutWorker *rollout_worker = memory_new(1, sizeof *rollout_worker);
    rollout_worker->reward = (Reward)text_index(strings_value(manifest, "reward"), reward_names);
    setup.workers = 1;
    char *compiler = remote_training_compiler();
    bool opened = manifest_compare(manifest, "compiler", compiler, error) &&
                  corpus_read(strings_value(manifest, "corpus"), &rollout_worker->corpus, error) &&
                  has_same_programs(rollout_worker, manifest, error) &&
                  worker_pool_open(&rollout_worker->pool, setup, error);
    free(compiler);
    if (opened)
        return rollout_worker;
    rollout_worker_close(rollout_worker);
    return NULL;
}

void rollout_worker_close(RolloutWorker *rollout_worker) {
    worker_pool_close(&rollout_worker->pool);
    corpus_release(&rollout_worker->corpus);
    free(rollout_worker);
}

typedef struct {
    RolloutWorker *rollout_worker;
    Policy policy;
    CorpusProgram *corpus_program;
    Rollout games[ROUND];
    int count;
} Visit;

static bool read_plans(const Tensors *task, Visit *visit) {
    const Corpus *corpus = &visit->rollout_worker->corpus;
    long corpus_program = tensors_number(task, "specimen", corpus->count - 1),
         count = tensors_number(task, "games", ROUND);
    char *at = (char *)tensors_text(task, "plans");
    ActionSequence routes[ROUND];
    if (corpus_program < 0 || count < 0 || !at ||
        !deserialise_sequences(task, &visit->policy, routes, (int)count))
        return false;
    visit->corpus_program = &corpus->corpus_programs[corpus_program];
    for (; visit->count < count; visit->count++) {
        Rollout *game = &visit->games[visit->count];
        game->route = routes[visit->count];
        game->scripted = strtol(at, &at, 10);
        game->chance = strtod(at, &at);
        game->random.state = strtoull(at, &at, 16);
    }
    return true;
}

static bool play(void *context, int job, PoolWorker *pool_worker, Error *error) {
    (void)job;
    Visit *visit = context;
    return rollouts_play(visit->games, visit->count, &visit->policy, visit->rollout_worker->reward,
                         visit->corpus_program, visit->rollout_worker->corpus.count, pool_worker,
                         error);
}

static void write_answer(const Visit *visit, Buffer *answer) {
    Tensors tensors = {0};
    ActionSequence routes[ROUND];
    Episode episodes[ROUND];
    for (int i = 0; i < visit->count; i++) {
        routes[i] = visit->games[i].route;
        episodes[i] = visit->games[i].episode;
    }
    serialise_sequences(&tensors, routes, visit->count);
    serialise_episodes(&tensors, &visit->policy, episodes, visit->count);
    // The second fails for a reason that is not UTF-8.
    if (visit->corpus_program->unusable) {
        tensors_put_text(&tensors, "unusable", "");
        tensors_put_text(&tensors, "unusable", visit->corpus_program->unusable);
    }
    tensors_print(&tensors, answer);
    tensors_release(&tensors);
}

bool rollout_worker_serve(RolloutWorker *rollout_worker, const Buffer *task, Buffer *answer,
                          Error *error) {
    Tensors tensors;
    Visit visit = {rollout_worker};
    bool done =
        (tensors_parse(task, &tensors) && policy_get(&tensors, "task", &visit.policy, error) &&
         read_plans(&tensors, &visit)) ||
        error_set(error, ERROR_USAGE, "the task holds no policy and games");
    rollout_worker->pool.with_flow = visit.policy.observer.parts >> PART_FLOW & 1;
    done = done && worker_pool_run(&rollout_worker->pool, 1, play, &visit, error);
    if (done)
        write_answer(&visit, answer);
    for (int i = 0; i < visit.count; i++)
        free(visit.games[i].episode.observations);
    policy_release(&visit.policy);
    tensors_release(&tensors);
    return done;
}
