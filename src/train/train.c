#include "train/pretrain.h"
#include "train/remote.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>

const char *const reward_names[] = {"outcome", "steps", NULL};
const char *const aid_names[] = {"memory", "double-q", "n-step", "search", "repertoire", NULL};

enum { GREEDY_EVERY = 8 };

// Of the episodes, the share that vary a good route that is known, and the share over which random
// actions get rare.
static const double search_share = 0.5, exploring_share = 0.6, most_chance = 0.5,
                    least_chance = 0.1;
static const double updates_per_episode = 0.5, checkpoint_seconds = 120;

static bool has(const TrainOptions *train_options, Ablation aid) {
    return !(train_options->without >> aid & 1);
}

double curve_point_gain(const CurvePoint *stretch) {
    return stretch->greedy > 0 ? exp((double)stretch->gains / stretch->greedy) : NAN;
}

double curve_point_loss(const CurvePoint *stretch) {
    return stretch->updates > 0 ? stretch->losses / stretch->updates : NAN;
}

void training_start_agent(Training *training) {
    const TrainOptions *train_options = training->train_options;
    Lesson lesson = {train_options->steps,
                     .capacity = 20000,
                     .batch = 32,
                     .refresh = 100,
                     .rate = 1e-3F,
                     .discount = train_options->reward == REWARD_STEPS ? 0.9F : 1,
                     .knee = 2,
                     .double_q = has(train_options, ABLATION_DOUBLE_Q),
                     .trace = has(train_options, ABLATION_MANY_STEPS) ? 0.5F : 0,
                     .updates = (int)(updates_per_episode * train_options->episodes)};
    dqn_init(&training->agent, training->policy.network.shape, lesson, NULL);
    network_copy(&training->agent.network, &training->policy.network);
    network_copy(&training->agent.target, &training->policy.network);
}

typedef struct {
    Training *training;
    Rollout games[ROUND]; // by sitting
    int corpus_programs[ROUND],
        places[ROUND]; // of each game, as they were drawn; the second in `games`
    int count;
    RolloutBatch sittings[ROUND];
    int rollout_batch_count;
    CurvePoint *stretch;
} Round;

static void plan_game(const Training *training, int corpus_program, long draw, Rollout *game) {
    const TrainOptions *train_options = training->train_options;
    *game = (Rollout){.random = {hash_number(train_options->seed, (uint64_t)draw)}};
    if (!random_below(&game->random, GREEDY_EVERY))
        return;
    double progress = (double)training->policy.episodes / train_options->episodes;
    game->chance = fmax(least_chance, most_chance * (1 - progress / exploring_share));
    game->scripted =
        has(train_options, ABLATION_SEARCH) && random_unit(&game->random) < search_share;
    if (!game->scripted)
        return;
    // Its own best route, varied; or that of another program, which has gained most of two.
    const ActionSequence *one = &training->bests[random_below(&game->random, training->count)],
                         *other = &training->bests[random_below(&game->random, training->count)],
                         *own = &training->bests[corpus_program];
    const ActionSequence *taken = own->gain > 0 && random_below(&game->random, 2) ? own
                                  : one->gain > other->gain                       ? one
                                                                                  : other;
    game->route = taken->gain > 0 ? *taken : (ActionSequence){{ACTION_ALL}, 1};
    if (taken == own || taken->gain <= 0 || random_below(&game->random, 2))
        game->route = action_sequence_vary(game->route, &training->policy, &game->random);
}

// Each update's batch depends on its number alone.
static void learn(Round *round) {
    Training *training = round->training;
    Dqn *agent = &training->agent;
    while (agent->adam.steps < (int)(updates_per_episode * agent->seen)) {
        Random random = {hash_number(~training->train_options->seed, (uint64_t)agent->adam.steps)};
        round->stretch->losses += (float)dqn_learn(agent, &random);
        round->stretch->updates++;
    }
}

static bool work(void *context, int job, PoolWorker *pool_worker, Error *error) {
    Round *round = context;
    Training *training = round->training;
    if (job == 0) {
        learn(round);
        return true;
    }
    const RolloutBatch *rollout_batch = &round->sittings[job - 1];
    return rollout_batch->done ||
           rollouts_play(rollout_batch->games, rollout_batch->count, &training->policy,
                         training->train_options->reward, rollout_batch->corpus_program,
                         training->count, pool_worker, error);
}

// Programs are drawn in turn, so a program's games lie as many draws apart as there are programs.
static void plan_round(Round *round) {
    Training *training = round->training;
    round->rollout_batch_count = round->count < training->count ? round->count : training->count;
    for (int first = 0, place = 0; first < round->rollout_batch_count; first++) {
        int corpus_program = (int)((training->draws + first) % training->count);
        RolloutBatch *rollout_batch = &round->sittings[first];
        *rollout_batch =
            (RolloutBatch){training->corpus_programs[corpus_program], &round->games[place]};
        for (int i = first; i < round->count; i += training->count, rollout_batch->count++) {
            round->corpus_programs[i] = corpus_program;
            round->places[i] = place;
            plan_game(training, corpus_program, training->draws + i, &round->games[place++]);
        }
    }
}

// Home learns while the workers play, and then plays what they could not.
static bool play_abroad(Round *round, Error *error) {
    Training *training = round->training;
    if (!remote_training_send(training, round->sittings, round->rollout_batch_count, error))
        return false;
    learn(round);
    return remote_training_collect(training, round->sittings, round->rollout_batch_count, error);
}

static void take_game(Round *round, int index) {
    Training *training = round->training;
    Rollout *game = &round->games[round->places[index]];
    ActionSequence *best = &training->bests[round->corpus_programs[index]];
    training->policy.episodes++;
    training->policy.programs += !best->length;
    if (!best->length)
        *best = (ActionSequence){{ACTION_ALL}, 1};
    if (game->route.length && game->route.gain > best->gain)
        *best = game->route;
    round->stretch->failures += game->failed;
    if (game->chance == 0 && !game->failed) {
        round->stretch->greedy++;
        round->stretch->gains += game->route.gain;
        round->stretch->wins += game->route.gain > 0;
    }
    if (game->episode.length) {
        dqn_remember(&training->agent, &game->episode);
        game->episode.observations = NULL;
    }
}

static CurvePoint *present_stretch(Training *training) {
    return &training->record.curve[training->policy.episodes * CURVE_POINTS /
                                   training->train_options->episodes];
}

static void announce(Training *training, CurvePoint *stretch) {
    long episodes = training->policy.episodes;
    stretch->episodes = (float)episodes;
    progress_standing("%ld of %d episodes", episodes, training->train_options->episodes);
    if (stretch != present_stretch(training) && stretch->greedy > 0)
        progress_note("%ld episodes: greedy orders gain %.3f×, and %.0f%% of them beat clang's",
                      episodes, curve_point_gain(stretch), 100 * stretch->wins / stretch->greedy);
}

// A round that fails leaves no trace but the updates, which a resumed training then has behind it.
static bool play_round(Training *training, Error *error) {
    Round round = {training,
                   .count = (int)fmin(ROUND, (double)(training->train_options->episodes -
                                                      training->policy.episodes)),
                   .stretch = present_stretch(training)};
    plan_round(&round);
    bool done = (!training->relay || play_abroad(&round, error)) &&
                worker_pool_run(training->pool, 1 + round.rollout_batch_count, work, &round, error);
    for (int i = 0; i < round.count; i++) {
        Rollout *game = &round.games[round.places[i]];
        if (done && game->played)
            take_game(&round, i);
        free(game->episode.observations);
    }
    if (!done)
        return false;
    training->draws += round.count;
    network_copy(&training->policy.network, &training->agent.network);
    announce(training, round.stretch);
    return true;
}

static bool any_usable(const Training *training) {
    for (int i = 0; i < training->count; i++)
        if (!training->corpus_programs[i]->unusable)
            return true;
    return false;
}

static bool save(const Training *training, const char *checkpoint, Error *error) {
    bool saved = checkpoint_save(training, checkpoint, error);
    if (saved && training->relay)
        remote_training_forget(training->relay);
    return saved;
}

// What the workers have played is found again only by a training that starts from the same network.
static bool play_all(Training *training, const Corpus *corpus, const char *checkpoint,
                     Error *error) {
    progress_phase("training");
    bool done = !training->train_options->cluster ||
                (checkpoint_save(training, checkpoint, error) &&
                 remote_training_open(training, corpus, checkpoint, error));
    for (double saved = clock_now();
         done && training->policy.episodes < training->train_options->episodes &&
         any_usable(training);) {
        done = play_round(training, error);
        if (done && checkpoint && clock_now() - saved > checkpoint_seconds) {
            done = save(training, checkpoint, error);
            saved = clock_now();
        }
    }
    done = done && (!training->relay || save(training, checkpoint, error));
    remote_training_close(training->relay, !done);
    if (done) {
        learn(&(Round){training, .stretch = &(CurvePoint){0}});
        network_copy(&training->policy.network, &training->agent.network);
        done =
            !has(training->train_options, ABLATION_PORTFOLIO) || portfolio_choose(training, error);
    }
    Error unsaved;
    if (!done && checkpoint && checkpoint_save(training, checkpoint, &unsaved))
        error_note(error, "%ld episodes are kept in %s; the same command goes on from there.",
                   training->policy.episodes, checkpoint);
    return done;
}

static bool begin(Training *training, Error *error) {
    const TrainOptions *train_options = training->train_options;
    Policy *policy = &training->policy;
    if (!pretrain_run(training->pool, training->corpus_programs, training->count, train_options,
                      policy, error))
        return false;
    Shape shape = {policy->observer.size + policy->actions.count, train_options->width,
                   train_options->width, policy->actions.count,
                   !has(train_options, ABLATION_MEMORY)};
    network_init(&policy->network, shape, &(Random){train_options->seed});
    training_start_agent(training);
    return true;
}

static void enrol(Training *training, Corpus *corpus, const char *left_out) {
    Random random = {training->train_options->seed};
    for (CorpusProgram *corpus_program = corpus->corpus_programs;
         corpus_program < corpus->corpus_programs + corpus->count; corpus_program++) {
        if (text_equal(corpus_program->project, left_out))
            continue;
        CorpusProgram **last = APPEND(training->corpus_programs, training->count);
        CorpusProgram **place = &training->corpus_programs[random_below(&random, training->count)];
        *last = *place;
        *place = corpus_program;
    }
    training->bests = memory_new((size_t)training->count, sizeof(ActionSequence));
}

static Hash identify(const WorkerPool *pool, const Corpus *corpus,
                     const TrainOptions *train_options) {
    const uint64_t numbers[] = {pool->setup.cost,
                                train_options->parts,
                                train_options->space,
                                train_options->reward,
                                train_options->without,
                                (uint64_t)train_options->episodes,
                                (uint64_t)train_options->steps,
                                (uint64_t)train_options->width,
                                train_options->seed};
    Hash hash = hash_text(hash_text(corpus_hash(corpus), pool->setup.flags), pool->setup.args);
    return hash_bytes(hash_text(hash, pool->stock.late), numbers, sizeof numbers);
}

bool train_policy(WorkerPool *pool, Corpus *corpus, const TrainOptions *train_options,
                  const char *left_out, const char *checkpoint, Policy *policy, TrainLog *record,
                  Error *error) {
    Training training = {pool, train_options, identify(pool, corpus, train_options)};
    pool->with_flow = train_options->parts >> PART_FLOW & 1;
    enrol(&training, corpus, left_out);
    bool resumes = checkpoint && file_exists(checkpoint);
    bool done = resumes ? checkpoint_load(&training, checkpoint, error) : begin(&training, error);
    training.record.resumed = training.policy.episodes;
    if (done && resumes)
        progress_note("going on after %ld episodes", training.policy.episodes);
    done = done && play_all(&training, corpus, checkpoint, error) &&
           (any_usable(&training) || corpus_refuse(corpus, error));
    *policy = training.policy;
    *record = training.record;
    dqn_release(&training.agent);
    free(training.bests);
    free((void *)training.corpus_programs);
    return done;
}
