#include "train/train.h"

#include "train/checkpoint.h"
#include "train/portfolio.h"
#include "train/pretrain.h"
#include "train/remote.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>

enum { GREEDY_EVERY = 8 };

// This share of the exploring episodes varies a good sequence that is known.
static const double search_share = 0.5;
// The chance of a random action falls from the most to the least over this share of the episodes.
static const double exploring_share = 0.6, most_chance = 0.5, least_chance = 0.1;
static const double checkpoint_seconds = 120;

static const ActionSequence default_sequence = {.actions = {ACTION_ALL}, .length = 1};

typedef struct {
    Training *training;
    int count;                    // of rollouts
    Rollout rollouts[ROUND_SIZE]; // grouped by batch
    // For each draw, these hold the index of its program, and that of its rollout.
    int program_indices[ROUND_SIZE], rollout_indices[ROUND_SIZE];
    RolloutBatch batches[ROUND_SIZE];
    int batch_count;
    CurvePoint *point;
} TrainRound;

// Returns the program's own best sequence, varied; or the better of those of two random programs,
// which is varied half of the time.
static ActionSequence choose_script(const Training *training, int program, Random *random) {
    const ActionSequence *bests = training->best_sequences;
    const ActionSequence *one = &bests[random_below(random, training->count)];
    const ActionSequence *other = &bests[random_below(random, training->count)];
    const ActionSequence *own = &bests[program];
    const ActionSequence *taken = one->gain > other->gain ? one : other;
    if (own->gain > 0 && random_below(random, 2))
        taken = own;
    ActionSequence script = taken->gain > 0 ? *taken : default_sequence;
    if (taken == own || taken->gain <= 0 || random_below(random, 2))
        return action_sequence_vary(script, &training->policy, random);
    return script;
}

static void plan_rollout(const Training *training, int program, long draw, Rollout *rollout) {
    const TrainOptions *options = training->train_options;
    *rollout = (Rollout){.random.state = hash_number(options->seed, (uint64_t)draw)};
    if (!random_below(&rollout->random, GREEDY_EVERY))
        return;
    double progress = (double)training->policy.episodes / options->episodes;
    rollout->chance = fmax(least_chance, most_chance * (1 - progress / exploring_share));
    if (train_options_keep(options, ABLATION_SEARCH))
        rollout->scripted = random_unit(&rollout->random) < search_share;
    if (rollout->scripted)
        rollout->sequence = choose_script(training, program, &rollout->random);
}

// Makes the updates that are due. Each update's random batch depends on its number alone.
static void learn(Training *training, CurvePoint *point) {
    Dqn *agent = &training->agent;
    while (agent->adam.steps < (int)(UPDATES_PER_EPISODE * agent->seen)) {
        Random random = {
            .state = hash_number(~training->train_options->seed, (uint64_t)agent->adam.steps)};
        point->losses += (float)dqn_learn(agent, &random);
        point->updates++;
    }
}

// Job 0 learns, and each other job plays one batch.
static bool run_job(void *context, int job, PoolWorker *worker, Error *error) {
    TrainRound *round = context;
    Training *training = round->training;
    if (job == 0) {
        learn(training, round->point);
        return true;
    }
    const RolloutBatch *batch = &round->batches[job - 1];
    if (batch->done)
        return true;
    return rollouts_play(batch->rollouts, batch->count, &training->policy,
                         training->train_options->reward, batch->program, training->count, worker,
                         error);
}

// Programs are drawn in turn, so a program's rollouts lie as many draws apart as there are
// programs.
static void plan_round(TrainRound *round) {
    Training *training = round->training;
    round->batch_count = round->count < training->count ? round->count : training->count;
    int planned = 0;
    for (int first = 0; first < round->batch_count; first++) {
        int program = (int)((training->draws + first) % training->count);
        RolloutBatch *batch = &round->batches[first];
        *batch = (RolloutBatch){.program = training->programs[program],
                                .rollouts = &round->rollouts[planned]};
        for (int draw = first; draw < round->count; draw += training->count) {
            round->program_indices[draw] = program;
            round->rollout_indices[draw] = planned;
            plan_rollout(training, program, training->draws + draw, &round->rollouts[planned]);
            planned++;
            batch->count++;
        }
    }
}

// On a cluster, the coordinator learns while the workers play, and then plays what they could not.
static bool play_batches(TrainRound *round, Error *error) {
    Training *training = round->training;
    if (training->remote) {
        if (!remote_training_send(training, round->batches, round->batch_count, error))
            return false;
        learn(training, round->point);
        if (!remote_training_collect(training, round->batches, round->batch_count, error))
            return false;
    }
    return worker_pool_run(training->pool, 1 + round->batch_count, run_job, round, error);
}

static void record_rollout(Training *training, int program, Rollout *rollout, CurvePoint *point) {
    ActionSequence *best = &training->best_sequences[program];
    training->policy.episodes++;
    if (!best->length) {
        training->policy.programs++;
        *best = default_sequence;
    }
    if (rollout->sequence.length && rollout->sequence.gain > best->gain)
        *best = rollout->sequence;
    point->failures += rollout->failed;
    if (rollout->chance == 0 && !rollout->failed) {
        point->greedy++;
        point->gains += rollout->sequence.gain;
        point->wins += rollout->sequence.gain > 0;
    }
    if (rollout->episode.length) {
        dqn_remember(&training->agent, &rollout->episode);
        rollout->episode.observations = NULL;
    }
}

static CurvePoint *current_point(Training *training) {
    return &training->log.curve[training->policy.episodes * CURVE_POINTS /
                                training->train_options->episodes];
}

static void announce(Training *training, CurvePoint *point) {
    long episodes = training->policy.episodes;
    point->episodes = (float)episodes;
    progress_search_status("%ld of %d episodes", episodes, training->train_options->episodes);
    if (point != current_point(training) && point->greedy > 0)
        progress_note("%ld episodes: greedy orders gain %.3f×, and %.0f%% of them beat clang's",
                      episodes, curve_point_gain(point), 100 * point->wins / point->greedy);
}

// A round that fails changes nothing but the agent, whose updates a resumed training does not
// repeat.
static bool play_round(Training *training, Error *error) {
    long left = training->train_options->episodes - training->policy.episodes;
    TrainRound round = {.training = training,
                        .count = (int)fmin(ROUND_SIZE, (double)left),
                        .point = current_point(training)};
    plan_round(&round);
    bool done = play_batches(&round, error);
    for (int draw = 0; draw < round.count; draw++) {
        Rollout *rollout = &round.rollouts[round.rollout_indices[draw]];
        if (done && rollout->played)
            record_rollout(training, round.program_indices[draw], rollout, round.point);
        free(rollout->episode.observations);
    }
    if (!done)
        return false;
    training->draws += round.count;
    network_copy(&training->policy.network, &training->agent.network);
    announce(training, round.point);
    return true;
}

static bool any_usable(const Training *training) {
    for (int i = 0; i < training->count; i++)
        if (!training->programs[i]->unusable)
            return true;
    return false;
}

static bool save(const Training *training, const char *checkpoint, Error *error) {
    if (!checkpoint_save(training, checkpoint, error))
        return false;
    if (training->remote)
        remote_training_forget(training->remote);
    return true;
}

static bool play_rounds(Training *training, const char *checkpoint, Error *error) {
    double saved_at = clock_now();
    while (training->policy.episodes < training->train_options->episodes && any_usable(training)) {
        if (!play_round(training, error))
            return false;
        if (checkpoint && clock_now() - saved_at > checkpoint_seconds) {
            if (!save(training, checkpoint, error))
                return false;
            saved_at = clock_now();
        }
    }
    return true;
}

// A checkpoint comes first, because the workers' answers are found again only by a training that
// starts from the same network.
static bool play_rounds_on_cluster(Training *training, const Corpus *corpus, const char *checkpoint,
                                   Error *error) {
    if (!checkpoint_save(training, checkpoint, error))
        return false;
    bool done = remote_training_open(training, corpus, checkpoint, error);
    if (done)
        done = play_rounds(training, checkpoint, error);
    if (done)
        done = save(training, checkpoint, error);
    remote_training_close(training->remote, !done);
    training->remote = NULL;
    return done;
}

static bool finish(Training *training, Error *error) {
    learn(training, &(CurvePoint){0});
    network_copy(&training->policy.network, &training->agent.network);
    if (!train_options_keep(training->train_options, ABLATION_PORTFOLIO))
        return true;
    return portfolio_choose(training, error);
}

static bool run_training(Training *training, const Corpus *corpus, const char *checkpoint,
                         Error *error) {
    progress_phase("training");
    bool done;
    if (training->train_options->cluster)
        done = play_rounds_on_cluster(training, corpus, checkpoint, error);
    else
        done = play_rounds(training, checkpoint, error);
    if (done)
        done = finish(training, error);
    Error ignored;
    if (!done && checkpoint && checkpoint_save(training, checkpoint, &ignored))
        error_note(error, "%ld episodes are kept in %s; the same command resumes from there.",
                   training->policy.episodes, checkpoint);
    return done;
}

static bool start_from_scratch(Training *training, Error *error) {
    const TrainOptions *options = training->train_options;
    Policy *policy = &training->policy;
    if (!pretrain_run(training->pool, training->programs, training->count, options, policy, error))
        return false;
    Shape shape = {.inputs = policy->observer.size + policy->actions.count,
                   .hidden = options->width,
                   .memory = options->width,
                   .outputs = policy->actions.count,
                   .forgets = !train_options_keep(options, ABLATION_MEMORY)};
    network_init(&policy->network, shape, &(Random){.state = options->seed});
    training_start_agent(training);
    return true;
}

static bool resume(Training *training, const char *checkpoint, Error *error) {
    if (!checkpoint_load(training, checkpoint, error))
        return false;
    training->log.resumed = training->policy.episodes;
    progress_note("resuming after %ld episodes", training->policy.episodes);
    return true;
}

// Takes the corpus's programs in a random order.
static void add_programs(Training *training, Corpus *corpus, const char *left_out) {
    Random random = {.state = training->train_options->seed};
    for (int i = 0; i < corpus->count; i++) {
        CorpusProgram *program = &corpus->corpus_programs[i];
        if (text_equal(program->project, left_out))
            continue;
        CorpusProgram **last = APPEND(training->programs, training->count);
        CorpusProgram **place = &training->programs[random_below(&random, training->count)];
        *last = *place;
        *place = program;
    }
    training->best_sequences = memory_new((size_t)training->count, sizeof(ActionSequence));
}

static Hash identify(const WorkerPool *pool, const Corpus *corpus, const TrainOptions *options) {
    const uint64_t numbers[] = {
        pool->setup.cost,         options->parts,           options->space,
        options->reward,          options->without,         (uint64_t)options->episodes,
        (uint64_t)options->steps, (uint64_t)options->width, options->seed};
    Hash hash = corpus_hash(corpus);
    hash = hash_text(hash, pool->setup.flags);
    hash = hash_text(hash, pool->setup.args);
    hash = hash_text(hash, pool->stock.late);
    return hash_bytes(hash, numbers, sizeof numbers);
}

bool train_policy(WorkerPool *pool, Corpus *corpus, const TrainOptions *options,
                  const char *left_out, const char *checkpoint, Policy *policy, TrainLog *train_log,
                  Error *error) {
    Training training = {
        .pool = pool, .train_options = options, .identity = identify(pool, corpus, options)};
    pool->with_flow = options->parts >> PART_FLOW & 1;
    add_programs(&training, corpus, left_out);
    bool done;
    if (checkpoint && file_exists(checkpoint))
        done = resume(&training, checkpoint, error);
    else
        done = start_from_scratch(&training, error);
    if (done)
        done = run_training(&training, corpus, checkpoint, error);
    if (done && !any_usable(&training))
        done = corpus_refuse(corpus, error);
    *policy = training.policy;
    *train_log = training.log;
    dqn_release(&training.agent);
    free(training.best_sequences);
    free((void *)training.programs);
    return done;
}
