#include "base/file.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/stop.h"
#include "policy/induction.h"
#include "policy/training.h"

#include <math.h>
#include <stdlib.h>

const char *const reward_names[] = {"outcome", "steps", NULL};
const char *const aid_names[] = {"memory", "double-q", "n-step", "search", "repertoire", NULL};

enum { ROUND = 32, GREEDY_EVERY = 8, MEMO_STATES = 30000 };

// Of the episodes, the share that vary a good route that is known, and the share over which random
// actions get rare.
static const double search_share = 0.5, exploring_share = 0.6, most_chance = 0.5,
                    least_chance = 0.1;
static const double updates_per_episode = 0.5, checkpoint_seconds = 120;

static bool has(const Course *course, Aid aid) {
    return !(course->without >> aid & 1);
}

double stretch_gain(const Stretch *stretch) {
    return stretch->greedy > 0 ? exp((double)stretch->gains / stretch->greedy) : NAN;
}

double stretch_loss(const Stretch *stretch) {
    return stretch->updates > 0 ? stretch->losses / stretch->updates : NAN;
}

void training_start_agent(Training *training) {
    const Course *course = training->course;
    Lesson lesson = {course->steps,
                     .capacity = 20000,
                     .batch = 32,
                     .refresh = 100,
                     .rate = 1e-3F,
                     .discount = course->reward == REWARD_STEPS ? 0.9F : 1,
                     .knee = 2,
                     .double_q = has(course, AID_DOUBLE_Q),
                     .trace = has(course, AID_MANY_STEPS) ? 0.5F : 0,
                     .updates = (int)(updates_per_episode * course->episodes)};
    agent_init(&training->agent, training->policy.network.shape, lesson, NULL);
    network_copy(&training->agent.network, &training->policy.network);
    network_copy(&training->agent.target, &training->policy.network);
}

typedef struct {
    Training *training;
    Game games[ROUND];
    int specimens[ROUND]; // of each game
    int count;
    Stretch *stretch;
} Round;

static void plan_game(const Training *training, int specimen, Game *game) {
    const Course *course = training->course;
    *game = (Game){.random = {hash_number(course->seed, (uint64_t)training->draws)}};
    if (!random_below(&game->random, GREEDY_EVERY))
        return;
    double progress = (double)training->policy.episodes / course->episodes;
    game->chance = fmax(least_chance, most_chance * (1 - progress / exploring_share));
    game->scripted = has(course, AID_SEARCH) && random_unit(&game->random) < search_share;
    if (!game->scripted)
        return;
    // Its own best route, varied; or that of another program, which has gained most of two.
    const Route *one = &training->bests[random_below(&game->random, training->count)],
                *other = &training->bests[random_below(&game->random, training->count)],
                *own = &training->bests[specimen];
    const Route *taken = own->gain > 0 && random_below(&game->random, 2) ? own
                         : one->gain > other->gain                       ? one
                                                                         : other;
    game->route = taken->gain > 0 ? *taken : (Route){{ACTION_ALL}, 1};
    if (taken == own || taken->gain <= 0 || random_below(&game->random, 2))
        game->route = route_vary(game->route, &training->policy, &game->random);
}

// Each update's batch depends on its number alone.
static void learn(Round *round) {
    Training *training = round->training;
    Agent *agent = &training->agent;
    while (agent->adam.steps < (int)(updates_per_episode * agent->seen)) {
        Random random = {hash_number(~training->course->seed, (uint64_t)agent->adam.steps)};
        round->stretch->losses += (float)agent_learn(agent, &random);
        round->stretch->updates++;
    }
}

// The job of a program's first game plays all of its games, so that no two workers share its memo.
static bool work(void *context, int job, Bench *bench, Error *error) {
    Round *round = context;
    Training *training = round->training;
    if (job-- == 0) {
        learn(round);
        return true;
    }
    for (int i = 0; i < job; i++)
        if (round->specimens[i] == round->specimens[job])
            return true;
    Specimen *specimen = training->specimens[round->specimens[job]];
    Environment environment = {bench, specimen};
    bool done = specimen_prepare(specimen, bench, error);
    for (int i = job; done && !specimen->unusable && i < round->count; i++)
        if (round->specimens[i] == round->specimens[job])
            done = game_play(&round->games[i], &training->policy, training->course->reward,
                             &environment, error);
    if (specimen->memo.count > MEMO_STATES / training->count)
        memo_release(&specimen->memo);
    environment_release(&environment);
    return done;
}

static void take_game(Round *round, int index) {
    Training *training = round->training;
    Game *game = &round->games[index];
    Route *best = &training->bests[round->specimens[index]];
    training->policy.episodes++;
    training->policy.programs += !best->length;
    if (!best->length)
        *best = (Route){{ACTION_ALL}, 1};
    if (game->route.length && game->route.gain > best->gain)
        *best = game->route;
    round->stretch->failures += game->failed;
    if (game->chance == 0 && !game->failed) {
        round->stretch->greedy++;
        round->stretch->gains += game->route.gain;
        round->stretch->wins += game->route.gain > 0;
    }
    if (game->episode.length) {
        agent_remember(&training->agent, &game->episode);
        game->episode.observations = NULL;
    }
}

static Stretch *present_stretch(Training *training) {
    return &training->record
                .curve[training->policy.episodes * CURVE_POINTS / training->course->episodes];
}

static void announce(Training *training, Stretch *stretch) {
    long episodes = training->policy.episodes;
    stretch->episodes = (float)episodes;
    progress_standing("%ld of %d episodes", episodes, training->course->episodes);
    if (stretch != present_stretch(training) && stretch->greedy > 0)
        progress_note("%ld episodes: greedy orders gain %.3f×, and %.0f%% of them beat clang's",
                      episodes, stretch_gain(stretch), 100 * stretch->wins / stretch->greedy);
}

// A round that fails leaves no trace but the updates, which a resumed training then has behind it.
static bool play_round(Training *training, Error *error) {
    Round round = {
        training,
        .count = (int)fmin(ROUND, (double)(training->course->episodes - training->policy.episodes)),
        .stretch = present_stretch(training)};
    for (int i = 0; i < round.count; i++, training->draws++) {
        round.specimens[i] = (int)(training->draws % training->count);
        plan_game(training, round.specimens[i], &round.games[i]);
    }
    bool done = lab_run(training->lab, 1 + round.count, work, &round, error);
    for (int i = 0; i < round.count; i++) {
        if (done && round.games[i].played)
            take_game(&round, i);
        free(round.games[i].episode.observations);
    }
    if (!done) {
        training->draws -= round.count;
        return false;
    }
    network_copy(&training->policy.network, &training->agent.network);
    announce(training, round.stretch);
    return true;
}

static bool any_usable(const Training *training) {
    for (int i = 0; i < training->count; i++)
        if (!training->specimens[i]->unusable)
            return true;
    return false;
}

static bool play_all(Training *training, const char *checkpoint, Error *error) {
    bool done = true;
    progress_phase("training");
    for (double saved = clock_now();
         done && training->policy.episodes < training->course->episodes && any_usable(training);) {
        done = play_round(training, error);
        if (done && checkpoint && clock_now() - saved > checkpoint_seconds) {
            done = checkpoint_save(training, checkpoint, error);
            saved = clock_now();
        }
    }
    if (done) {
        learn(&(Round){training, .stretch = &(Stretch){0}});
        network_copy(&training->policy.network, &training->agent.network);
        done = !has(training->course, AID_REPERTOIRE) || repertoire_choose(training, error);
    }
    Error unsaved;
    if (!done && checkpoint && checkpoint_save(training, checkpoint, &unsaved))
        error_note(error, "%ld episodes are kept in %s; the same command goes on from there.",
                   training->policy.episodes, checkpoint);
    return done;
}

static bool begin(Training *training, Error *error) {
    const Course *course = training->course;
    Policy *policy = &training->policy;
    if (!induction_run(training->lab, training->specimens, training->count, course, policy, error))
        return false;
    Shape shape = {policy->observer.size + policy->actions.count, course->width, course->width,
                   policy->actions.count, !has(course, AID_MEMORY)};
    network_init(&policy->network, shape, &(Random){course->seed});
    training_start_agent(training);
    return true;
}

static void enrol(Training *training, Corpus *corpus, const char *left_out) {
    Random random = {training->course->seed};
    for (Specimen *specimen = corpus->specimens; specimen < corpus->specimens + corpus->count;
         specimen++) {
        if (text_equal(specimen->project, left_out))
            continue;
        Specimen **last = APPEND(training->specimens, training->count);
        Specimen **place = &training->specimens[random_below(&random, training->count)];
        *last = *place;
        *place = specimen;
    }
    training->bests = memory_new((size_t)training->count, sizeof(Route));
}

static Hash identify(const Lab *lab, const Corpus *corpus, const Course *course) {
    const uint64_t numbers[] = {
        lab->setup.cost,         course->parts,           course->space,
        course->reward,          course->without,         (uint64_t)course->episodes,
        (uint64_t)course->steps, (uint64_t)course->width, course->seed};
    Hash hash = hash_text(hash_text(corpus_hash(corpus), lab->setup.flags), lab->setup.args);
    return hash_bytes(hash_text(hash, lab->stock.late), numbers, sizeof numbers);
}

bool train_policy(Lab *lab, Corpus *corpus, const Course *course, const char *left_out,
                  const char *checkpoint, Policy *policy, Record *record, Error *error) {
    Training training = {lab, course, identify(lab, corpus, course)};
    lab->with_flow = course->parts >> PART_FLOW & 1;
    enrol(&training, corpus, left_out);
    bool resumes = checkpoint && file_exists(checkpoint);
    bool done = resumes ? checkpoint_load(&training, checkpoint, error) : begin(&training, error);
    training.record.resumed = training.policy.episodes;
    if (done && resumes)
        progress_note("going on after %ld episodes", training.policy.episodes);
    done = done && play_all(&training, checkpoint, error) &&
           (any_usable(&training) || corpus_refuse(corpus, error));
    *policy = training.policy;
    *record = training.record;
    agent_release(&training.agent);
    free(training.bests);
    free((void *)training.specimens);
    return done;
}
